"""The inputs on which a Program is priced. A time must hold for all in range, not for a table's."""

from functools import lru_cache

import numpy as np

from gmdhgen.arrays import Values
from gmdhgen.data.box import box_points
from gmdhgen.ir.operations import DTYPES, limits
from gmdhgen.ir.program import IN_RANGE_FIXED, Program

_ROWS = 600
_MOST_HALVINGS = 24


def timing_rows(program: Program) -> Values:
    """Arguments of the timed function: from all over the ranges, on their ends, and small ones."""
    type = program.functions[IN_RANGE_FIXED].ops[0].type if program.is_fixed else "f32"
    return _rows(program.timed_box.tobytes(), type)


@lru_cache(16)
def _rows(ends: bytes, type: str) -> Values:
    box, random = np.frombuffer(ends).reshape(2, -1), np.random.default_rng(0)
    rows = box[0] + (box[1] - box[0]) * random.random((_ROWS, box.shape[1]))
    small, on_ends = rows[: _ROWS // 4], rows[-_ROWS // 6 :]
    halved = np.ldexp(small, -random.integers(_MOST_HALVINGS, size=small.shape))
    is_halved = (random.random(small.shape) < 0.5) & (halved == halved.clip(*box))
    small[is_halved], on_ends[:] = halved[is_halved], box_points(box, len(on_ends), random)
    return np.asarray(rows if type == "f32" else np.clip(rows, *limits(type)), DTYPES[type])
