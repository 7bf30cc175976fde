"""Test vectors that let firmware check its own build of a model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from gmdhgen.arrays import Values
from gmdhgen.chips.target import Target
from gmdhgen.emit.c import banner
from gmdhgen.emit.literals import wrapped
from gmdhgen.emit.rendering import render
from gmdhgen.emit.vectors import edge_counts, even_points, is_ordinary, listed, table_row
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.program import IN_RANGE, IN_RANGE_FIXED, WORDS, Program
from gmdhgen.ir.simulate import core_inputs, margins, simulate, timed_results
from gmdhgen.signature import Signature

_VECTORS = 16
_CANDIDATES = 256


def self_test_files(
    name: str, signature: Signature, program: Program, target: Target
) -> dict[str, str]:
    """The text of NAME_self_test.h and NAME_self_test.c."""
    if program.is_classifier:
        vectors = _classifier_vectors(signature, program)
    else:
        vectors = _vectors(signature, program, target)
    context = {"name": name, "banner": banner(program), "outputs": program.outputs, **vectors}
    context["dialect"] = target.dialect(program.works_in)
    context["flash_bytes"] = _VECTORS * 8 * (len(signature.inputs) + program.outputs + 1)  # at most
    context["function"] = program.c_name(program.timed)
    return {
        f"{name}_self_test.{suffix}": render(f"c/self_test.{suffix}.j2", **context)
        for suffix in "hc"
    }


def _vectors(signature: Signature, program: Program, target: Target) -> dict[str, object]:
    rows = core_inputs(program, even_points(signature.input_box, _CANDIDATES), "ieee")
    rules = "ieee" if program.works_in in WORDS else target.float_rules
    results = np.array([timed_results(program, rows, each) for each in ("ieee", rules)])
    results = results.reshape(2, len(rows), program.outputs)
    chosen = np.flatnonzero(is_ordinary(results).all(axis=(0, 2)))[:_VECTORS]
    if not len(chosen):
        raise GmdhgenError("--self-test: the model overflows all over the ranges of its inputs")

    def lines(values: Values) -> list[str]:
        if program.outputs == 1:
            return wrapped(listed(values[:, 0]))
        return [line for row in values for line in table_row(row)]

    on_host, on_chip = results[:, chosen]
    return {
        "integers": program.is_fixed,
        "is_long": "i64" in (signature.input_type, signature.output_type),
        "check": IN_RANGE_FIXED if program.is_fixed else IN_RANGE,
        "inputs": [table_row(row) for row in rows[chosen]],
        "results": lines(on_host),
        "sdcc_results": None if rules == "ieee" else lines(on_chip),
        "margins": None,
    }


def _classifier_vectors(signature: Signature, program: Program) -> dict[str, object]:
    """Rows with distinct margins come first, and the classes take turns, however rare."""
    rows = edge_counts(program, signature, _CANDIDATES)
    rows = rows[np.argsort(np.arange(len(rows)) * np.sqrt(2) % 1)]
    rows = rows[np.argsort(_turns(timed_results(program, rows, "ieee")), kind="stable")]
    classes = simulate(program.core, rows, "ieee")
    chosen = np.argsort(_turns(classes), kind="stable")[:_VECTORS]
    return {
        "integers": True,
        "inputs": [table_row(row) for row in rows[chosen]],
        "results": wrapped(listed(classes[chosen])),
        "sdcc_results": None,
        "margins": wrapped(listed(margins(program, rows[chosen]))),
    }


def _turns(values: Values) -> list[int]:
    """How often each value has come before."""
    counters: defaultdict[int, Iterator[int]] = defaultdict(count)
    return [next(counters[value]) for value in values.tolist()]
