"""Rows that give one output for each value of one input, or for each pair of values of two."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset

_MOST_INPUTS = 2
# Fewer values of an input show nothing of how the output bends along it.
LEAST_BENT = 3


class Lattice(NamedTuple):
    """`values` has an axis for each input, along that input's rising `levels`."""

    levels: tuple[Floats, ...]
    values: Floats

    def lines(self, axis: int) -> Floats:
        """A row for each level of that input, and a column for each level of the other."""
        return np.moveaxis(self.values, axis, 0).reshape(len(self.levels[axis]), -1)

    def at(self, rows: Floats) -> Floats:
        """Straight between the levels and beyond them. The last axis of `rows` has the inputs."""
        corners, shares = [np.zeros(rows.shape[:-1], np.intp)], []
        for axis, levels in enumerate(self.levels):
            low = levels[1:-1].searchsorted(x := rows[..., axis], "right")
            shares.append((x - levels[low]) / (levels[low + 1] - levels[low]))
            corners = [each * len(levels) + low + step for each in corners for step in (0, 1)]
        found = [self.values.ravel()[each] for each in corners]
        for share in reversed(shares):
            pairs = zip(found[::2], found[1::2], strict=True)
            found = [low * (1 - share) + high * share for low, high in pairs]
        return np.asarray(found[0])


def crossed(levels: Iterable[Floats]) -> Floats:
    """The inputs at every crossing, along the last axis."""
    return np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1)


def lattice_of(data: Dataset, names: list[str], least: int = LEAST_BENT) -> Lattice | str:
    """Or else, why the rows are none. Each input must have `least` values."""
    if len(names) > _MOST_INPUTS:
        return f"it has {len(names)} inputs"
    levels = tuple(np.unique(x) for x in data.x.T)
    numbers = [np.searchsorted(own, x) for own, x in zip(levels, data.x.T, strict=True)]
    for name, own in zip(names, levels, strict=True):
        if len(own) < least:
            return f"{name!r} has fewer than {least} values"
    shape = [len(own) for own in levels]

    def place(cell: int) -> str:
        found = zip(names, levels, map(int, np.unravel_index(cell, shape)), strict=True)
        return ", ".join(f"{name}={own[at]:.7g}" for name, own, at in found)

    cells = np.asarray(np.ravel_multi_index(numbers, shape))
    filled, firsts, own_cells = np.unique(cells, return_index=True, return_inverse=True)
    if len(filled) < np.prod(shape):
        is_sound = np.append(filled == np.arange(len(filled)), False)
        return f"no row has {place(int(is_sound.argmin()))}"
    values = data.y[firsts]
    if (differs := values[own_cells] != data.y).any():
        return f"the rows with {place(int(cells[differs.argmax()]))} differ"
    return Lattice(levels, values.reshape(shape))


def moves_strictly(values: Floats) -> bool:
    """Whether all lines rise at every step, or all fall."""
    steps = np.diff(values, axis=0)
    return bool((steps > 0).all() or (steps < 0).all())


def is_one_sided(values: Floats) -> bool:
    """Whether a logarithm can be taken."""
    return bool(values.min() > 0 or values.max() < 0)
