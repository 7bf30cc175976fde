"""Runs a Function on many rows at once, with the bits that the chip would give."""

from collections.abc import Sequence

import numpy as np

from gmdhgen.arrays import Flags, Floats, Singles, Values
from gmdhgen.ir.operations import DTYPES, OPERATIONS, Op, Run, count_turn
from gmdhgen.ir.outputs import parts
from gmdhgen.ir.program import IN_RANGE_FIXED, MARGIN, RESULT, Function, Program
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.signature import nearest_count, of_counts

# Rows simulated together: enough to hide Python's overhead, few enough to stay in the cache.
_BLOCK_ROWS = 16384


def answers(program: Program, rows: Floats | Singles, float_rules: str) -> Values:
    """What NAME_predict returns for each row or, for rows of counts, NAME_classify.

    With several outputs there is a column for each. Counts that outgrow a float pass it by.
    """
    if program.outputs > 1:
        return np.column_stack([answers(each, rows, float_rules) for each in parts(program)])
    if program.is_classifier:
        return simulate(program.core, rows, float_rules).astype(np.float32)
    if program.exact_scales and (step := program.exact_scales[-1]):
        counts = core_inputs(program, rows, float_rules)
        return of_counts(simulate(program.core, counts, float_rules), step)
    return simulate(program.predict, rows, float_rules, program.core)


def decisions(program: Program, rows: Values) -> tuple[Values, Values]:
    """The class and the margin that NAME_classify gives for each row of counts."""
    core = program.core
    blocks = (rows[at : at + _BLOCK_ROWS] for at in range(0, max(len(rows), 1), _BLOCK_ROWS))
    traces = (trace(core, block, "ieee") for block in blocks)
    found = np.hstack([[values[core.result], values[core.outputs[MARGIN]]] for values in traces])
    return found[0], found[1].astype(np.uint16)


def margins(program: Program, rows: Values) -> Values:
    return decisions(program, rows)[1]


def timed_results(program: Program, rows: Values, float_rules: str) -> Values:
    """One word for each row of `core_inputs`. A classifier's has the margin in its upper half."""
    if program.outputs > 1:
        return np.column_stack([simulate(each.core, rows, float_rules) for each in parts(program)])
    if program.is_classifier:
        classes, own = decisions(program, rows)
        return classes.astype(np.uint32) | own.astype(np.uint32) << 16
    return simulate(program.core, rows, float_rules)


def core_inputs(program: Program, rows: Floats | Singles, float_rules: str) -> Values:
    """What the timed function is given for each row: counts, in fixed point."""
    if program.is_classifier:
        return rows
    ops = program.predict.ops
    for at, op in enumerate(ops):
        if op.kind == "call":
            values = trace(Function(ops[:at], {RESULT: at - 1}), rows, float_rules)
            return _with_exact(np.column_stack([values[at] for at in op.operands]), rows, program)
    return rows.astype(np.float32)


def _with_exact(counts: Values, rows: Values, program: Program) -> Values:
    """The float wrapper's `counts`, but for the columns that outgrow a float."""
    ranges = (op.immediates for op in program.functions[IN_RANGE_FIXED].ops if op.kind == "within")
    core = program.core
    turns = {core.wrapped_input(op): count_turn(op) for op in core.ops if op.kind == "wrap"}
    for at, (ends, step) in enumerate(zip(ranges, program.exact_scales, strict=False)):
        if step:
            given = rows[:, at] / np.float64(step)
            if turn := turns.get(at):
                is_beyond = np.isfinite(given) & (given != given.clip(ends[0], ends[1]))
                given[is_beyond] = (given[is_beyond] - turn.low) % turn.size + turn.low
            counts[:, at] = nearest_count(np.fmin(np.fmax(given, ends[0]), ends[1]))
    return counts


def simulate(
    function: Function, rows: Values, float_rules: str, callee: Function | None = None
) -> Values:
    """The function's result for each row."""
    blocks = (rows[at : at + _BLOCK_ROWS] for at in range(0, max(len(rows), 1), _BLOCK_ROWS))
    traces = (trace(function, block, float_rules, callee) for block in blocks)
    return np.concatenate([values[function.result] for values in traces])


def trace(
    function: Function,
    rows: Values,
    float_rules: str,
    callee: Function | None = None,
    coefficients: Values | None = None,
) -> list[Values]:
    """The value of every operation, as an array with an entry for each row.

    `coefficients` gives each row its own, in a column.
    """

    def call(counts: Values) -> Values:
        assert callee is not None
        return trace(callee, counts, float_rules, None, coefficients)[callee.result]

    run, values = Run(rows, ARITHMETIC[float_rules], function.ops, call), list[Values]()
    own = iter(() if coefficients is None else coefficients)
    with np.errstate(all="ignore"):
        for op in function.ops:
            given = next(own, None) if op.kind == "coefficient" else None
            values.append(
                value_of(op, values, run) if given is None else given.astype(DTYPES[op.type])
            )
    return values


def value_of(op: Op, earlier: Sequence[Values], run: Run) -> Values:
    """Integers keep their own width, so an overflow here shows against C's wider ones."""
    value = OPERATIONS[op.kind].value(run, op, *map(earlier.__getitem__, op.operands))
    return value.astype(DTYPES[op.type], copy=False)


def differing(outputs: Values, expected: Values) -> Flags:
    """Rows whose bits differ. C leaves the bits of a NaN open, so any NaN matches another."""
    bits = f"u{outputs.itemsize}"
    differ = (outputs.view(bits) != expected.view(bits)) & ~(np.isnan(outputs) & np.isnan(expected))
    return np.asarray(differ.any(axis=1) if differ.ndim > 1 else differ)
