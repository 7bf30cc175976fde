"""Runs a Function on many rows at once, with the bits that the chip would give."""

from collections.abc import Sequence

import numpy as np

from gmdhgen.arrays import Floats, Singles, Values
from gmdhgen.ir.classifier import LARGEST_WORD, MARGIN_SHIFT, bins_of, rows_of
from gmdhgen.ir.operations import BITS, DTYPES, LOOKUPS, Op, limits
from gmdhgen.ir.program import MARGIN, RESULT, Function, Program
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.signature import nearest_count

# Rows simulated together: enough to hide Python's overhead, few enough to stay in the cache.
_BLOCK_ROWS = 16384


def answers(program: Program, rows: Floats | Singles, float_rules: str) -> Singles:
    """What NAME_predict returns for each row or, for rows of counts, NAME_classify."""
    if program.is_classifier:
        return simulate(program.core, rows, float_rules).astype(np.float32)
    return simulate(program.predict, rows, float_rules, program.core)


def margins(program: Program, rows: Values) -> Values:
    """The margin that NAME_classify gives for each row of counts."""
    core = program.core
    return simulate(Function(core.ops, {RESULT: core.outputs[MARGIN]}), rows, "ieee")


def timed_results(program: Program, rows: Values, float_rules: str) -> Values:
    """One word for each row of `core_inputs`. A classifier's has the margin in its upper half."""
    results = simulate(program.core, rows, float_rules)
    if program.is_classifier:
        return results.astype(np.uint32) | margins(program, rows).astype(np.uint32) << 16
    return results


def core_inputs(program: Program, rows: Floats | Singles, float_rules: str) -> Values:
    """What NAME_predict hands to the timed function for each row: counts, in fixed point."""
    if program.is_classifier:
        return rows
    ops = program.predict.ops
    for at, op in enumerate(ops):
        if op.kind == "call":
            values = trace(Function(ops[:at], {RESULT: at - 1}), rows, float_rules)
            return np.column_stack([values[operand] for operand in op.operands])
    return rows.astype(np.float32)


def simulate(
    function: Function, rows: Values, float_rules: str, callee: Function | None = None
) -> Values:
    """The function's result for each row."""
    blocks = (rows[at : at + _BLOCK_ROWS] for at in range(0, max(len(rows), 1), _BLOCK_ROWS))
    traces = (trace(function, block, float_rules, callee) for block in blocks)
    return np.concatenate([values[function.result] for values in traces])


def trace(
    function: Function, rows: Values, float_rules: str, callee: Function | None = None
) -> list[Values]:
    """The value of every operation, as an array with an entry for each row."""
    values: list[Values] = []
    with np.errstate(all="ignore"):
        for op in function.ops:
            operands = [values[at] for at in op.operands]
            if op.kind == "call" and callee is not None:
                values.append(simulate(callee, np.array(operands).T, float_rules))
            elif op.kind in LOOKUPS:
                inner = [function.ops[at] for at in op.operands]
                values.append(_looked_up(op, inner, operands, len(rows)))
            else:
                values.append(value_of(op, operands, rows, float_rules))
    return values


def _looked_up(op: Op, inner: Sequence[Op], operands: Sequence[Values], rows: int) -> Values:
    """`inner` holds the operations that gave the operands. Sums have a column for each class."""
    value: Values
    match op.kind:
        case "bin" | "label":
            value = bins_of(op).of(operands[0].astype(np.int64), limits(inner[0].type)[0])
        case "prior":
            value = np.tile(op.immediates, (rows, 1))
        case "add_row":
            sums, *digits = operands
            row = np.ravel_multi_index(digits, [bins_of(each).size for each in inner[1:]])
            value = sums + rows_of(op, sums.shape[1]).astype(np.uint16)[row]
        case "argmin":
            value = operands[0].argmin(axis=1)
        case _:
            least, second = np.partition(operands[0].astype(np.int64), 1, axis=1).T[:2]
            product = (second - least) * int(op.immediates[0]) + (1 << MARGIN_SHIFT - 1)
            value = np.minimum(product >> MARGIN_SHIFT, LARGEST_WORD)
    return value.astype(DTYPES[op.type], copy=False)


def value_of(op: Op, operands: Sequence[Values], rows: Values, float_rules: str) -> Values:
    """Integers keep their own width, so an overflow here shows against C's wider ones."""
    arithmetic, dtype = ARITHMETIC[float_rules], DTYPES[op.type]
    value: Values
    numbers = op.immediates
    match op.kind:
        case "input":
            value = rows[:, int(numbers[0])]
        case "coefficient" | "constant":
            value = np.full(len(rows), numbers[0], dtype)
        case "add":
            value = operands[0] + operands[1] if op.type in BITS else arithmetic.add(*operands)
        case "mul":
            value = arithmetic.mul(*operands)
        case "mul_high":
            value = operands[0].astype(np.int64) * operands[1] >> BITS[op.type]
        case "shift_left":
            value = operands[0] << int(numbers[0])
        case "shift_right":
            value = operands[0] >> int(numbers[0])
        case "clamp":
            low, high = numbers
            value = np.minimum(np.where(operands[0] > low, operands[0], low), high)
        case "resize":
            value = operands[0]
        case "round":
            value = nearest_count(operands[0])
        case "to_float":
            value = arithmetic.to_float(operands[0].astype(np.int64))
        case "within":
            low, high = numbers
            value = (operands[0] >= low) & (operands[0] <= high)
        case "and":
            value = operands[0] & operands[1]
        case _:
            raise NotImplementedError(op.kind)
    return value.astype(dtype, copy=False)
