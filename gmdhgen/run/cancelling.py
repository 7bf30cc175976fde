"""Moves inputs until several sums of a float function cancel at once, which is their slow path."""

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Floats, Singles
from gmdhgen.ir.gradients import real_values
from gmdhgen.ir.program import Function
from gmdhgen.ir.simulate import trace

_STEPS = 9
_MOST_AT_ONCE = 12
# A sum that is this share of its operands has begun to cancel, and at the second it is done.
_BEGUN, _DONE = 2.0**-8, 2.0**-22


def cancelling_rows(
    core: Function, box: Floats, starts: Singles, random: np.random.Generator
) -> Singles:
    """Each start keeps the sums that it cancels and takes on some more, by Newton's method."""
    # A table ends in a sum.
    places = [at for at, op in enumerate(core.ops) if op.kind == "add" or op.table]
    if not places or not (used := core.loaded_inputs()):
        return starts
    sums, shares = _sums(core, places, starts)
    crosses = (sums.min(axis=0) < 0) & (sums.max(axis=0) > 0)
    if not (most := min(len(used), int(crosses.sum()), _MOST_AT_ONCE)):
        return starts
    ranks = random.random(sums.shape) - 0.9 * (shares < _BEGUN) + 2 * ~crosses
    picked = np.argsort(ranks, axis=1)[:, :most]
    begun = (shares < _BEGUN).sum(axis=1, keepdims=True)
    is_active = np.arange(most) < begun + random.integers(1, most + 1, begun.shape)
    rows, widths = starts.copy(), np.zeros(box.shape[1])
    widths[used] = (box[1] - box[0])[used]
    for _ in range(_STEPS):
        sums, shares = (np.take_along_axis(a, picked, 1) for a in _sums(core, places, rows))
        slopes = np.take_along_axis(_slopes(core, places, rows, widths), picked[..., None], 1)
        norms = np.linalg.norm(slopes, axis=2) + 1e-300
        slopes *= (is_active / norms)[..., None]
        misses = (sums * is_active * (shares > _DONE) / norms).clip(-1, 1)
        gram = slopes @ slopes.swapaxes(1, 2) + 1e-9 * np.eye(most)
        step = (np.linalg.solve(gram, misses[..., None]) * slopes).sum(axis=1)
        rows[:, used] = (rows[:, used] - step.clip(-0.5, 0.5) * widths[used]).clip(*box[:, used])
    return rows


def _sums(core: Function, places: list[int], rows: Singles) -> tuple[Floats, Floats]:
    """By row and place: the result as the chip rounds it, and its share of the first operand."""
    values = trace(core, rows, "ieee")
    sums = np.nan_to_num(np.array([values[at] for at in places]).T).astype(float)
    sizes = np.abs(np.array([values[core.ops[at].operands[0]] for at in places], float).T)
    is_table: NDArray[np.bool_] = np.array([core.ops[at].table is not None for at in places])
    sizes[:, is_table] = np.abs(sums[:, is_table]).max(axis=0)
    with np.errstate(all="ignore"):
        return sums, np.abs(sums) / sizes


def _slopes(core: Function, places: list[int], rows: Singles, widths: Floats) -> Floats:
    """By row, place and used input, for a move by the width of that input's range."""
    nudge, moves = 1e-7, np.diag(widths)[core.loaded_inputs()]
    x = rows + nudge * np.vstack([0 * widths, moves])[:, None]
    with np.errstate(all="ignore"):
        values = real_values(core.ops, x, map(np.array, core.coefficients()))
        sums = np.stack([np.broadcast_to(values[at], x.shape[:2]) for at in places], axis=-1)
        slopes = np.moveaxis(sums[1:] - sums[0], 0, -1) / nudge
    return np.asarray(np.nan_to_num(slopes).clip(-1e100, 1e100))
