"""Straight pieces keep the order and the range of their entries, at no cost in cycles."""

from collections.abc import Sequence

import numpy as np
import scipy

from gmdhgen.arrays import Flags, Floats, Values
from gmdhgen.data.lattice import Lattice
from gmdhgen.ir.axes import Axis
from gmdhgen.ir.result_bounds import at_piece_ends
from gmdhgen.ir.rounding import Arithmetic
from gmdhgen.ir.tables import Table, float_table, interpolated
from gmdhgen.signature import Range

_EDGE_ROUNDS = 4
# What is left at an edge for a float's rounding, as a share of the largest entry.
_FLOAT_ROOM = 2.0**-20


def ordered(grid: Floats, signs: Sequence[int]) -> Floats:
    """About the nearest that moves along each axis only as its sign says. 0 leaves it free."""
    for axis, sign in enumerate(signs):
        if sign and (sign * np.diff(grid, axis=axis) < 0).any():
            grid = sign * np.apply_along_axis(
                lambda line: scipy.optimize.isotonic_regression(line).x, axis, sign * grid
            )
    return grid


def is_in_order(grid: Values, signs: Sequence[int]) -> Flags:
    """For each entry, against its neighbours."""
    found = np.ones(grid.shape, bool)
    for axis, sign in enumerate(signs):
        lines, own = grid.swapaxes(0, axis), found.swapaxes(0, axis)
        steps = sign * (lines[1:] - lines[:-1]) >= 0
        own[1:] &= steps
        own[:-1] &= steps
    return found


def within_at_the_edges(grid: Values, axes: Sequence[Axis], edges: Floats, bounds: Range) -> Values:
    """Draws in the knots beyond the inputs' `edges`, until the values there keep `bounds`."""
    places = (axis.knots.clip(*own) for axis, own in zip(axes, edges, strict=True))
    operands = [each.ravel() for each in np.meshgrid(*places, indexing="ij")]
    is_float = axes[0].is_float
    located = [a.real_located(x) for a, x in zip(axes, operands, strict=True)]
    numbers = np.indices(grid.shape).reshape(len(axes), -1)
    # How much each entry counts at its own place.
    shares = np.prod([1 - np.abs(p + t - n) for (p, t), n in zip(located, numbers, strict=True)], 0)
    entries, ends = grid.ravel().copy(), np.array(bounds)
    if is_float:
        size = np.abs(entries).max()
        ends += _FLOAT_ROOM * size * np.array([1, -1])
    for _ in range(_EDGE_ROUNDS):
        if is_float:
            lines = Lattice(tuple(map(np.arange, grid.shape)), entries.reshape(grid.shape))
            values: Values = lines.at(np.transpose([p + t for p, t in located]))
        else:
            exact = [a.located(x.round()) for a, x in zip(axes, operands, strict=True)]
            values = interpolated(entries, axes, 1, exact)
        steps = (values - values.clip(*ends)) / shares.clip(min=1e-9)
        # No entry needs to come further in than the bound itself.
        room = entries - entries.clip(*bounds)
        steps = np.sign(room) * np.minimum(np.abs(steps), np.abs(room)) * (steps * room > 0)
        if not steps.any():
            break
        whole = np.sign(steps) * np.ceil(np.abs(steps))
        entries = (entries - (steps if is_float else whole)).astype(entries.dtype)
    return entries.reshape(grid.shape)


def between_its_knots(axis: Axis, knots: Floats, floats: Arithmetic) -> Table:
    """A float curve of straight pieces, none of which rounding takes past the value at a knot.

    So it keeps the knots' order and their range to the last bit.
    """
    knots = knots.astype(np.float32).astype(float)
    starts, rises, inset = knots[:-1], np.diff(knots), np.zeros(axis.pieces)
    low, high = np.sort([knots[:-1], knots[1:]], axis=0)
    while True:
        # A piece that is drawn in further than it rises is level, which nothing rounds.
        moved = np.sign(rises) * inset
        lines = np.where(2 * inset < np.abs(rises), [starts + moved, rises - 2 * moved], 0)
        lines[0] = np.where(lines[1] == 0, starts, lines[0])
        table = float_table((axis,), lines.T)
        first, last = np.sort(at_piece_ends(table, floats)).T
        beyond = np.maximum(low - first, last - high) * (lines[1] != 0)
        if beyond.max() <= 0:
            return table
        inset = np.where(beyond > 0, np.maximum(2 * inset, beyond), inset)
