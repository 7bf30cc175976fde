"""A Function on real numbers, with the rounding averaged out, and how its result follows each."""

from collections.abc import Iterable, Sequence

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import Function


def real_values(ops: Sequence[Op], x: Floats, coefficients: Iterable[Floats]) -> list[Floats]:
    """Of every operation. The last axis of `x` is that of the inputs; the others broadcast."""
    values: list[Floats] = []
    given = iter(coefficients)
    for op in ops:
        if op.kind == "input":
            values.append(x[..., int(op.immediates[0])])
        elif op.kind == "coefficient":
            values.append(next(given))
        elif op.kind == "constant":
            values.append(np.full((1,) * (x.ndim - 1), float(op.immediates[0])))
        elif op.steps:
            values.append(op.steps.sums(x).astype(float))
        else:
            values.append(op.rules.real(op, *(values[at] for at in op.operands)))
    return values


def slopes_of(function: Function, values: Sequence[Floats], weights: Floats) -> list[Floats]:
    """How the result, times `weights`, follows every operation."""
    slopes = [none := np.zeros(weights.shape)] * len(function.ops)
    slopes[function.result] = weights
    for at, op in reversed(list(enumerate(function.ops))):
        if op.operands:
            factors = op.rules.slopes(op, *(values[each] for each in op.operands))
            for operand, factor in zip(op.operands, factors, strict=True):
                own = slopes[at] if op.kind == "add" else slopes[at] * factor
                slopes[operand] = own if slopes[operand] is none else slopes[operand] + own
    return slopes
