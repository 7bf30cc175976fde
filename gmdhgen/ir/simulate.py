"""Runs a Function on many rows at once, with the bits that the chip would give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Floats, Singles
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.rounding import ARITHMETIC

# Rows simulated together: enough to hide Python's overhead, few enough to stay in the cache.
_BLOCK_ROWS = 16384


def trace(function: Function, rows: Floats | Singles, float_rules: str) -> list[NDArray[Any]]:
    """The value of every operation, as an array with an entry for each row."""
    arithmetic = ARITHMETIC[float_rules]
    values: list[NDArray[Any]] = []
    with np.errstate(all="ignore"):
        for op in function.ops:
            operands = [values[at] for at in op.operands]
            match op.kind:
                case "input":
                    values.append(rows[:, int(op.immediates[0])].astype(np.float32))
                case "coefficient" | "constant":
                    values.append(np.full(len(rows), op.immediates[0], np.float32))
                case "add":
                    values.append(arithmetic.add(*operands))
                case "mul":
                    values.append(arithmetic.mul(*operands))
                case "within":
                    low, high = op.immediates
                    values.append((operands[0] >= low) & (operands[0] <= high))
                case "and":
                    values.append(operands[0] & operands[1])
                case _:
                    raise NotImplementedError(op.kind)
    return values


def simulate(function: Function, rows: Floats | Singles, float_rules: str) -> NDArray[Any]:
    """The function's result for each row."""
    blocks = (rows[at : at + _BLOCK_ROWS] for at in range(0, max(len(rows), 1), _BLOCK_ROWS))
    return np.concatenate([trace(function, part, float_rules)[function.result] for part in blocks])


def answers(program: Program, rows: Floats | Singles, float_rules: str) -> Singles:
    """What NAME_predict returns for each row."""
    return simulate(program.predict, rows, float_rules)
