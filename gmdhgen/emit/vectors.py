"""Rows for the generated tests, the same with every release of NumPy, and their text in C."""

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Floats, Values
from gmdhgen.emit.literals import float_literal, with_least_int32, wrapped
from gmdhgen.ir.edges import edge_rows
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.program import Program
from gmdhgen.signature import Signature


def even_points(box: Floats, count: int) -> Floats:
    """The lowest corner, the highest, and then points that evenly fill the box."""
    low, high = box
    # Multiples of irrational numbers need no generator, whose stream a NumPy release may change.
    inside = np.outer(np.arange(1, count - 1), 100 * np.sqrt(np.arange(len(low)) + 1.5)) % 1
    shares = np.vstack([np.zeros(len(low)), np.ones(len(low)), inside])
    points: Floats = np.clip(low * (1 - shares) + high * shares, low, high)
    # Adding zero turns -0.0, which SDCC's library mishandles, into 0.0.
    return points + 0.0


def edge_counts(program: Program, signature: Signature, count: int) -> Values:
    """At least `count` rows for a classifier, on and beside the edges of its bins."""
    return edge_rows(program, signature, count).astype(DTYPES[signature.input_type])


def is_ordinary(values: Values) -> NDArray[np.bool_]:
    """Libraries and compilers disagree on infinite and subnormal values."""
    is_normal = np.isfinite(values) & (np.abs(values.astype(float)) >= np.finfo(np.float32).tiny)
    return np.asarray(is_normal | (values == 0))


def listed(values: Values) -> str:
    if values.dtype.kind == "f":
        return ", ".join(float_literal(float(value) + 0.0) for value in values)
    return with_least_int32(
        ", ".join(f"{int(value)}{'u' * bool(value >= 2**31)}" for value in values)
    )


def table_row(values: Values) -> list[str]:
    """The lines that give one row of a C table."""
    return wrapped(f"{{{listed(values)}}},", indent=" ")
