"""What a data sheet says between its rows: a curve or a surface, and how far off that may be."""

from collections.abc import Sequence

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.lattice import Lattice, crossed

_MOST_KNOTS = {1: 100, 2: 150}


class Curve:
    """The truth lies within `allowance_at` of `at`, and is likeliest to be `guess_at`.

    These take rows of inputs, and are straight between the `places` of each input.
    """

    def __init__(
        self, places: Sequence[Floats], lows: Floats, highs: Floats, guess: Floats
    ) -> None:
        self.places = places
        self.values, self.allowances = (lows + highs) / 2, np.abs(highs - lows) / 2
        self.at, self.allowance_at, self.guess_at = (
            Lattice(tuple(places), np.ascontiguousarray(grid)).at
            for grid in (self.values, self.allowances, guess)
        )

    def knots(self, rows: Lattice, tolerances: Floats) -> Lattice:
        """The rows, and points between them until straight pieces keep close to the guess."""
        found = rows
        while (finer := self._halved(found)).values.size <= _MOST_KNOTS[len(self.places)]:
            straight = found.at(crossed(finer.levels))
            if np.abs(straight - finer.values).max() <= tolerances.min():
                break
            found = finer
        return found

    def _halved(self, knots: Lattice) -> Lattice:
        """The places crowd where the curve is steep, so halves are counted in those."""
        levels = []
        for own, places in zip(knots.levels, self.places, strict=True):
            numbers = np.arange(len(places))
            at = np.interp(own, places, numbers)
            levels.append(np.union1d(own, np.interp((at[1:] + at[:-1]) / 2, numbers, places)))
        return Lattice(tuple(levels), self.guess_at(crossed(levels)))


class StraightLines(Curve):
    """The user has declared them to be the truth, so they need no allowance."""

    def __init__(self, lattice: Lattice) -> None:
        super().__init__(lattice.levels, lattice.values, lattice.values, lattice.values)
