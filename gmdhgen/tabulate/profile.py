"""How the output runs along one input, and how closely pieces of a polynomial could follow it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy.linalg.lapack import dposv

from gmdhgen.arrays import Floats, Indices, Values
from gmdhgen.data.dataset import sample_indices
from gmdhgen.ir.tables import MOST_DEGREE

_MOST_SAMPLES = 3000
_DENSE_AT_ENDS = 200
_SLICES = 20
_SCATTERED_SAMPLES = 200
_TRIANGULATED_ROWS = 4000
# What least squares leaves is a little more than the best fit would.
_MINIMAX_SHARE = 0.9
_RIDGES = [1e-11 * np.eye(degree + 1) for degree in range(MOST_DEGREE + 1)]


class Pieces(NamedTuple):
    """For each piece, in units of the miss that is allowed."""

    misses: Floats
    rises: Floats


@dataclass(frozen=True, eq=False)
class Profile:
    """`values` and `weights` have a row for each of `places`, and a column for each slice."""

    places: Floats
    values: Floats
    weights: Floats
    # Axes that differ only in the bits of their fractions have the same knots.
    _known: dict[tuple[bytes, int], Pieces] = field(default_factory=dict)
    _known_piece: dict[tuple[int, int, int], tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def _slices(self) -> Floats:
        """The values and then the weights, with a row for each slice, as sums are quickest so."""
        return np.ascontiguousarray([self.values.T, self.weights.T])

    def pieces(self, knots: Floats, degree: int) -> Pieces:
        """Each piece is fitted by itself, to the samples from its own knot through the next."""
        key = knots.tobytes(), degree
        if key not in self._known:
            self._known[key] = self._fitted(knots, degree)
        return self._known[key]

    def _fitted(self, knots: Floats, degree: int) -> Pieces:
        firsts = np.searchsorted(self.places, knots[:-1]).clip(max=len(self.places) - 1)
        counts = np.maximum(np.searchsorted(self.places, knots[1:], "right") - firsts, 1)
        starts = np.cumsum(counts) - counts
        piece = np.repeat(np.arange(len(counts)), counts)
        samples = firsts[piece] + np.arange(len(piece)) - starts[piece]
        along = 2 * (self.places[samples] - knots[piece]) / np.diff(knots)[piece] - 1
        powers = _powers(along.clip(-1, 1), 2 * degree)
        values, weights = self._slices.take(samples, axis=2)
        values -= values[:, starts].repeat(counts, axis=1)
        terms = np.arange(degree + 1)
        gram = np.add.reduceat(powers, starts, axis=1).T[:, terms[:, None] + terms]
        moments = np.add.reduceat(values[:, None] * powers[: degree + 1], starts, axis=2)
        fitted = np.linalg.solve(gram + _RIDGES[degree], moments.T).T.repeat(counts, axis=2)
        misses = values - np.einsum("skn,kn->sn", fitted, powers[: degree + 1])

        def spans(of: Floats) -> Floats:
            ends = np.maximum.reduceat(of, starts, axis=1) - np.minimum.reduceat(of, starts, axis=1)
            return np.asarray(ends.max(axis=0))

        return Pieces(_MINIMAX_SHARE / 2 * spans(misses * weights), spans(values * weights))

    def piece(self, first: int, last: int, degree: int) -> tuple[float, float]:
        """The same for one piece between two samples, in a fraction of the time."""
        if (key := (first, last, degree)) not in self._known_piece:
            places, slices = self.places[first : last + 1], self._slices[..., first : last + 1]
            low, high = float(places[0]), float(places[-1])
            basis = _powers((places - (low + high) / 2) * (2 / (high - low)), degree)
            both = np.empty(slices.shape)
            values = np.subtract(slices[0], slices[0, :, :1], both[1])
            fitted = dposv(basis.dot(basis.T) + _RIDGES[degree], basis.dot(values.T))[1]
            np.subtract(values, fitted.T.dot(basis), both[0])
            both *= slices[1]
            misses, rises = (np.maximum.reduce(both, 2) - np.minimum.reduce(both, 2)).tolist()
            self._known_piece[key] = _MINIMAX_SHARE / 2 * max(misses), max(rises)
        return self._known_piece[key]


def _powers(along: Floats, most: int) -> Floats:
    powers = np.empty((most + 1, len(along)))
    powers[0], powers[1] = 1.0, along
    for power in range(1, most):
        np.multiply(powers[power], along, powers[power + 1])
    return powers


def profiles_of(x: Floats, y: Floats, weights: Floats) -> list[Profile]:
    """One for each input. Raises ValueError if two inputs do not span a plane."""
    levels, numbers = zip(*(np.unique(each, return_inverse=True) for each in x.T), strict=True)
    shape = [len(each) for each in levels]
    if np.prod(shape, dtype=float) > 4 * len(y):
        return _of_scattered_rows(x, y, weights)
    cells, size = np.ravel_multi_index(numbers, shape), int(np.prod(shape))
    with np.errstate(invalid="ignore"):
        grids = [np.bincount(cells, v, size) / np.bincount(cells, None, size) for v in (y, weights)]
    return [
        _sliced(levels[at], *(np.moveaxis(grid.reshape(shape), at, 0) for grid in grids))
        for at in range(len(shape))
    ]


def _sliced(places: Floats, values: Floats, weights: Floats) -> Profile:
    kept = np.arange(len(places))
    if len(kept) > _MOST_SAMPLES:
        # A curve is likeliest to be steep at an end.
        middle = np.linspace(0, len(kept) - 1, _MOST_SAMPLES).astype(int)
        kept = np.unique([*kept[:_DENSE_AT_ENDS], *middle, *kept[-_DENSE_AT_ENDS:]])
    values, weights = (each.reshape(len(places), -1)[kept] for each in (values, weights))
    slices = np.unique(np.linspace(0, values.shape[1] - 1, _SLICES).astype(int))
    is_known = ~np.isnan(values[:, slices])
    if not is_known.all():
        # A hole is filled from the other slices, which leaves the bends along this one as they are.
        values = _filled(values, np.arange(values.shape[1]), slices)
    else:
        values = values[:, slices]
    return Profile(places[kept], values, np.where(is_known, weights[:, slices], 0))


def _filled(lines: Floats, places: Values, wanted: Indices) -> Floats:
    """Those columns, with straight lines in the place of NaN, also beyond the ends."""
    is_known = ~np.isnan(lines)
    counts, before = is_known.sum(axis=1)[:, None], (is_known.cumsum(axis=1) - is_known)[:, wanted]
    # The known ones of all lines in turn, and a zero for a line that has none.
    values, at = np.append(lines[is_known], 0), np.append(places[is_known.nonzero()[1]], 0)
    left = counts.cumsum(axis=0) - counts + np.maximum(np.minimum(before - 1, counts - 2), 0)
    left = np.where(counts > 0, left, -1)
    right = left + (counts > 1)
    slopes = (values[right] - values[left]) / np.where(counts > 1, at[right] - at[left], 1)
    return np.asarray(values[left] + slopes * (places[wanted] - at[left]))


def _of_scattered_rows(x: Floats, y: Floats, weights: Floats) -> list[Profile]:
    rows = sample_indices(len(y), _TRIANGULATED_ROWS)
    try:
        surface = scipy.interpolate.CloughTocher2DInterpolator(
            x[rows], np.c_[y, weights][rows], rescale=True
        )
    except scipy.spatial.QhullError:
        raise ValueError("the rows lie on a line") from None
    found = []
    for at in (0, 1):
        places = np.unique(np.quantile(x[:, at], np.linspace(0.005, 0.995, _SCATTERED_SAMPLES)))
        slices = np.quantile(x[:, 1 - at], np.linspace(0.04, 0.96, _SLICES // 2))
        both = surface(*[places[:, None], slices][:: 1 - 2 * at])
        sizes = np.nan_to_num(both[..., 1]).clip(0, weights.max())
        filled = _filled(both[..., 0].T, places, np.arange(len(places)))
        found.append(Profile(places, filled.T, sizes))
    return found
