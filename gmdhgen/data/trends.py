"""What a table's rows show of its output: the ways in which it only moves, and its bounds."""

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.lattice import Lattice

_LEAST_STEPS = 4
# A formula in floats moves back by rounding, up to this share of its largest value.
_ROUNDING = 2.0**-22
# An output saturates where this share of the rows, and many times more than at the next value, lie.
_LEVEL_SHARE, _LEVEL_TIMES = 0.02, 3
# Noise turns the rows at two steps in three.
_MOST_TURNS, _LEAST_SMOOTH_STEPS = 0.1, 50


def lines_along(x: Floats, position: int) -> tuple[Indices, Indices]:
    """The rows in order along this input, and for each the number of its line.

    Rows that differ in no other input are on one line.
    """
    others = np.delete(x, position, axis=1)
    order = np.lexsort((x[:, position], *others.T))
    is_new = (np.diff(others[order], axis=0) != 0).any(axis=1)
    return order, np.cumsum(np.append(0, is_new))


def directions_of(data: Dataset, is_exact: bool) -> dict[int, int]:
    """1 for each input along which every line of rows rises, and -1 if every one falls."""
    found, slack = {}, _ROUNDING * np.abs(data.y).max()
    for position in range(data.x.shape[1]):
        order, lines = lines_along(data.x, position)
        is_step = np.diff(lines) == 0
        steps, moves = (np.diff(each[order])[is_step] for each in (data.y, data.x[:, position]))
        least = max(2 if is_exact else _LEAST_STEPS, len(data) // 4)
        if np.count_nonzero(moves) < least or steps[moves == 0].any():
            continue
        for sign in (1, -1):
            # Many steps back, each as small as rounding, would add up to a real one.
            back = (-sign * steps).clip(min=0)
            if back.max() <= slack and back.sum() < 1e-3 * np.abs(steps).sum():
                found[position] = sign
    return found


def saturation(y: Floats) -> float | None:
    """The highest value, if the rows level off there."""
    values, counts = np.unique(y, return_counts=True)
    is_level = len(values) > 2 and counts[-1] >= max(
        _LEVEL_SHARE * len(y), _LEVEL_TIMES * counts[-2]
    )
    return float(values[-1]) if is_level else None


def is_smooth(lattice: Lattice) -> bool:
    """Whether the rows are many, and turn too seldom to be noisy."""
    for axis in range(len(lattice.levels)):
        steps = np.sign(np.diff(lattice.lines(axis), axis=0)).T
        moving = steps[steps != 0]
        turns = np.count_nonzero(np.diff(moving))
        if steps.size < _LEAST_SMOOTH_STEPS or turns > _MOST_TURNS * steps.size + 2 * len(steps):
            return False
    return True


def summit(lattice: Lattice) -> tuple[float, bool]:
    """The most that a smooth curve through the rows reaches, and whether that is at their edge.

    A peak may lie between rows, as high as the parabola through the three around it.
    """
    values = lattice.values
    heights, is_edge = values.copy(), np.zeros(values.shape, bool)
    for axis, levels in enumerate(lattice.levels):
        lines, widths = np.moveaxis(values, axis, -1), np.diff(levels)
        secants = np.diff(lines) / widths
        bends = np.diff(secants) / (widths[:-1] + widths[1:])
        slopes = secants[..., :-1] + bends * widths[:-1]
        rises = np.divide(slopes**2, -4 * bends, np.zeros(bends.shape), where=bends < 0)
        # Rows that never turn have no peak, however sharply they level off.
        turns = (secants.min(axis=-1) < 0) & (secants.max(axis=-1) > 0)
        offsets = np.divide(slopes, -2 * bends, np.zeros(bends.shape), where=bends < 0)
        is_near = (-widths[:-1] < offsets) & (offsets < widths[1:])
        np.moveaxis(heights, axis, -1)[..., 1:-1] += rises * (is_near & turns[..., None])
        own = np.moveaxis(is_edge, axis, -1)
        own[..., 0] |= secants[..., 0] < 0
        own[..., -1] |= secants[..., -1] > 0
    return float(heights.max()), bool(is_edge[values == values.max()].any())
