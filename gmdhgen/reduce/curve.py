"""A problem of one operand as a smooth curve, on which identities can be tested."""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.splines import spline
from gmdhgen.ir.axes import floats_of
from gmdhgen.reduce.problem import Problem

# An identity holds if nearly all its misses are under this share of the tolerance. Rows that were
# rounded to whole counts miss by up to one, and a spline rings beside a corner.
HOLDS = 0.75
_NEARLY_ALL = 0.95
_LEAST_ROWS = 16
_MOST_ROWS = 20_000
# Of two rows that are nearer than this share of the gaps around them, one is enough.
_SIDE_BY_SIDE = 1 / 8
# On no even stride, which a period could share.
PROBES = np.sort(np.arange(1, 65) * (5**0.5 - 1) / 2 % 1)


class Curve:
    """Raises ValueError if the rows are too few."""

    def __init__(self, problem: Problem, of_bits: bool = False) -> None:
        """With `of_bits`, it runs along the float whose bits the operand is."""
        is_live = np.isfinite(problem.tolerance)
        x, first = np.unique(problem.operand.real[is_live], return_index=True)
        # A mirror brings rows side by side that differ by its rounding, and a spline would ring.
        apart = np.unique(np.floor(x), return_index=True)[1]
        gaps = np.diff(x[apart], prepend=-np.inf)
        around = np.minimum(np.roll(gaps, 1), np.append(gaps[1:], 0))
        apart = apart[gaps > np.maximum(0.5, _SIDE_BY_SIDE * around)]
        x, first = x[apart], first[apart]
        x = floats_of(x.astype(np.int64)) if of_bits else x
        if len(x) < _LEAST_ROWS:
            raise ValueError("too few rows to test an identity on")
        # The ends keep all their rows, since that is where a curve is steep.
        kept = np.ones(len(x), bool)
        kept[_MOST_ROWS // 4 : -_MOST_ROWS // 4] = False
        kept[:: 1 + 2 * len(x) // _MOST_ROWS] = True
        rows = np.flatnonzero(is_live)[first[kept]]
        self.x, self.y, self._tolerance = x[kept], problem.y[rows], problem.tolerance[rows]
        self.low, self.high = float(x[0]), float(x[-1])
        self._spline = spline(self.x, self.y)

    @property
    def span(self) -> float:
        return self.high - self.low

    def __call__(self, x: Floats) -> Floats:
        return self._spline(x.clip(self.low, self.high))

    def tolerance(self, x: Floats) -> Floats:
        return np.asarray(np.interp(x, self.x, self._tolerance))

    def pieces(self, knots: Floats) -> Floats:
        """About how many straight ones it takes between each two knots."""
        middles, widths = (knots[1:] + knots[:-1]) / 2, np.abs(np.diff(knots))
        sags = np.abs(self(middles) - (self(knots[1:]) + self(knots[:-1])) / 2)
        # A slight sag may be the rows' own rounding.
        pieces = np.sqrt((sags / self.tolerance(middles) - 0.5).clip(min=0))
        return np.asarray(pieces.clip(max=widths))


def nearly_all(misses: Floats) -> Floats:
    """The size that nearly all along the last axis stay under."""
    ordered = np.sort(np.abs(misses), axis=-1)
    return ordered[..., int(_NEARLY_ALL * (ordered.shape[-1] - 1))]


def dips(values: Floats, most: int) -> list[int]:
    """The places of the deepest local minima."""
    padded = np.pad(values, 1, constant_values=np.inf)
    places = np.flatnonzero((values <= padded[:-2]) & (values < padded[2:]))
    return list(places[np.argsort(values[places], kind="stable")][:most].tolist())
