"""Looks for a model's worst input, where there are too many to try them all."""

from collections.abc import Callable, Sequence

import numpy as np

from gmdhgen.arrays import Flags, Floats, Integers, Values
from gmdhgen.formula.sampling import Axis, points_at, shares_of
from gmdhgen.ir.program import Function
from gmdhgen.ir.simulate import trace

_HALVINGS = 24
_STEPS = 24
_TRIES = 8
# Climbers start from different cells of a grid with about so many.
_CELLS = 4096


def piece_edges(
    core: Function,
    core_rows: Callable[[Floats], Values],
    axes: Sequence[Axis],
    count: int,
    random: np.random.Generator,
) -> Floats:
    """Inputs on both sides of where a curve or a map changes its piece, found by halving."""

    def pieces(shares: Floats) -> Integers:
        values = trace(core, core_rows(points_at(axes, shares)), "ieee")
        return np.column_stack(
            [
                axis.located(values[operand])[0]
                for op in core.ops
                if op.table
                for axis, operand in zip(op.table.axes, op.operands, strict=True)
            ]
        )

    if not core.tables:
        return np.zeros((0, len(axes)))
    # Some start on a face, where the misses are largest.
    near = random.uniform(-0.1, 1.1, (count, len(axes))).clip(0, 1)
    far = near.copy()
    far[np.arange(count), random.integers(len(axes), size=count)] = random.random(count)
    own = pieces(near)
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        is_same = (pieces(middle) == own).all(axis=1, keepdims=True)
        near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
    return np.unique(points_at(axes, np.vstack([near, far])), axis=0)


def fold_points(
    core: Function, core_rows: Callable[[Floats], Values], axes: Sequence[Axis]
) -> Floats:
    """Inputs where a reduction's mirrors cross, as at the centre of an angle."""
    folds = [op.operands for op in core.ops if op.kind == "distance"]
    if not folds:
        return np.zeros((0, len(axes)))

    def sides(position: int, along: Floats) -> Flags:
        """Each fold's side, at its own share of that input."""
        shares = np.where(np.arange(len(axes)) == position, along[:, None], 0.5)
        values = trace(core, core_rows(points_at(axes, shares)), "ieee")
        return np.array([values[a][at] > values[b][at] for at, (a, b) in enumerate(folds)])

    places = []
    for position, axis in enumerate(axes):
        near, far = np.zeros(len(folds)), np.ones(len(folds))
        own = sides(position, near)
        for _ in range(2 * _HALVINGS):
            is_same = sides(position, middle := (near + far) / 2) == own
            near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
        places.append(np.unique(axis.at(np.append(near, far))))
    return np.stack(np.meshgrid(*places), -1).reshape(-1, len(axes))


def climb(
    height: Callable[[Floats], Floats],
    axes: Sequence[Axis],
    x: Floats,
    heights: Floats,
    climbers: int,
    random: np.random.Generator,
) -> None:
    """From the highest of `x`, asks for the `height` of ever nearer neighbours."""
    best = np.argsort(-heights, kind="stable")[: 64 * climbers]
    shares = shares_of(axes, x[best])
    cells = np.floor(shares * max(_CELLS ** (1 / len(axes)), 2) * 0.999)
    starts = np.sort(np.unique(cells, axis=0, return_index=True)[1])[:climbers]
    at, reached, each = shares[starts], heights[best][starts], np.arange(len(starts))
    for reach in 2 ** -np.linspace(3, 8 + 12 / len(axes), _STEPS):
        shape = len(at), _TRIES, len(axes)
        moves = random.normal(size=shape) * reach * 2 ** -random.uniform(0, 4, (*shape[:2], 1))
        # A move along some inputs only can follow a face, or a piece's edge.
        moves *= random.random(shape) < 1 / np.sqrt(len(axes))
        tried = (at[:, None] + moves).clip(0, 1)
        found = height(points_at(axes, tried.reshape(-1, len(axes)))).reshape(shape[:2])
        top = found.argmax(axis=1)
        is_higher = found[each, top] > reached
        at[is_higher], reached[is_higher] = tried[each, top][is_higher], found[each, top][is_higher]
