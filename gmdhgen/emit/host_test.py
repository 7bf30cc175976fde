"""A C program that tests a model's C, for a CI that has no Python."""

import numpy as np

from gmdhgen.arrays import Singles, Values
from gmdhgen.emit.c import banner
from gmdhgen.emit.rendering import render
from gmdhgen.emit.vectors import edge_counts, even_points, is_ordinary, listed
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.operations import DTYPES, limits
from gmdhgen.ir.outputs import parts
from gmdhgen.ir.program import IN_RANGE, IN_RANGE_FIXED, PREDICT, PREDICT_FIXED, Program
from gmdhgen.ir.simulate import core_inputs, margins, simulate
from gmdhgen.signature import Signature

_INSIDE = 200


def host_test_files(name: str, signature: Signature, program: Program) -> dict[str, str]:
    """The text of NAME_host_test.c."""
    suites = _suites(signature, program)
    text = render("c/host_test.c.j2", name=name, banner=banner(program), suites=suites)
    return {f"{name}_host_test.c": text}


def _suites(signature: Signature, program: Program) -> list[dict[str, object]]:
    if program.is_classifier:
        return [_suite(program, program.timed, None, edge_counts(program, signature, _INSIDE))]
    rows = _rows(signature)
    floats = _suite(program, PREDICT, IN_RANGE, rows)
    if not program.is_fixed:
        return [floats]
    inside = core_inputs(program, even_points(signature.input_box, _INSIDE), "ieee")
    counts = np.vstack([inside, _counts_outside(signature)])
    return [_suite(program, PREDICT_FIXED, IN_RANGE_FIXED, counts), floats]


def _suite(program: Program, function: str, check: str | None, rows: Values) -> dict[str, object]:
    """Each case has the result, and that of `check` or else a classifier's margin."""
    results = np.column_stack(
        [simulate(each.functions[function], rows, "ieee", each.core) for each in parts(program)]
    )
    other = simulate(program.functions[check], rows, "ieee") if check else margins(program, rows)
    usable = np.flatnonzero(is_ordinary(results).all(axis=1) & is_ordinary(rows).all(axis=1))
    if not len(usable):
        raise GmdhgenError("--host-test: the model overflows all over the ranges of its inputs")
    form = "{{{}}}" if program.outputs > 1 else "{}"
    return {
        "function": program.c_name(function),
        "outputs": program.outputs,
        "check": check,
        "integers": rows.dtype.kind == "i",
        "is_wrapper": function != program.timed,
        "cases": [
            f"{{{listed(rows[at])}}}, {form.format(listed(results[at]))}, {int(other[at])}"
            for at in usable
        ],
    }


def _rows(signature: Signature) -> Singles:
    """Points within the ranges, then each input in turn beyond either end of its own."""
    low, high = signature.input_box
    middle, beyond = low / 2 + high / 2, np.diag(0.6 * (high - low))
    inside = even_points(signature.input_box, _INSIDE)
    with np.errstate(over="ignore"):
        return np.vstack([inside, middle - beyond, middle + beyond]).astype(np.float32)


def _counts_outside(signature: Signature) -> Values:
    """Each input in turn one count beyond either end of its range, and at its type's limits."""
    # An array that is wider than 32 bits holds a uint32_t or an int32_t.
    least, most = np.clip(limits(signature.input_type), -(2**31), 2**32 - 1)
    middle = [column.middle_count for column in signature.inputs]
    rows = [
        [*middle[:at], count, *middle[at + 1 :]]
        for at, (low, high) in enumerate(column.count_range for column in signature.inputs)
        for count in (low - 1, high + 1, least, most)
    ]
    return np.clip(rows, least, most).astype(DTYPES[signature.input_type])
