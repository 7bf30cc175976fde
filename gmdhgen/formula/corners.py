"""Corners that a data sheet's rows imply: where the lines through the rows on each side meet."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from gmdhgen.arrays import Flags, Floats

# The two rows of a gap must bend so many times as much as the rows on both sides,
_SHARPER = 2.5
# or so many times as much as a straight stretch on one side.
_STRAIGHTER = 30
# A smooth curve is straight for a moment between two opposite bends, so the next row counts too.
_FAR_SHARE = 0.7
# Towards an end, a smooth curve may bend ever more, as a root does. A corner must then be so many
# times sharper, and a smooth curve through the other rows must miss this share of it,
# unless a straight stretch leads up to it.
_AT_AN_END, _UNFORESEEN = 3, 0.05
# In a sheet that has a corner, it is enough to bend so many times as much as most rows do.
_UNUSUAL = 6
# Rows further out than a gap's own that are looked at.
_REACH = 2
# A corner within this share of a gap has its row.
_ON_A_ROW = 0.02

_Rows = TypeVar("_Rows", Floats, Flags)


class Bends:
    """Second divided differences. Each array has a row for each of `places`."""

    def __init__(self, places: Floats, lines: Floats, digits: Floats, misses: Floats) -> None:
        """`misses` are those of a smooth curve at each row, when that row is left out."""
        self._places, self._lines, self._widths = places, lines, np.diff(places)[:, None]
        self._slopes = np.diff(lines, axis=0) / self._widths
        self._bends = _padded(np.diff(self._slopes, axis=0) / (places[2:] - places[:-2])[:, None])
        self._rounding = self._as_bends(digits)
        self._is_corner = self._corner_gaps(misses)

    def cornered(self, wanted: Floats) -> Iterator[Floats]:
        """The lines of each corner, at the `wanted` places in its gap and the next ones, or NaN."""
        x, y, is_corner = self._places, self._lines, self._is_corner
        for gap in np.flatnonzero(is_corner.any(axis=1)):
            span = slice(*np.searchsorted(wanted, x[[gap - 1, gap + 2]]))
            at = wanted[span, None]
            before, own, after = (
                y[row] + (at - x[row]) * self._slopes[row] for row in (gap - 1, gap, gap + 1)
            )
            turn = np.sign(self._slopes[gap + 1] - self._slopes[gap - 1])
            # Lines that meet outside the gap leave it its own.
            met = turn * np.minimum(np.maximum(turn * before, turn * after), turn * own)
            found = np.full((len(wanted), y.shape[1]), np.nan)
            found[span] = np.where(at < x[gap], before, np.where(at > x[gap + 1], after, met))
            yield np.where(is_corner[gap], found, np.nan)

    def meetings(self) -> Floats:
        """Where the lines of a corner meet between two rows."""
        gaps, line = np.nonzero(self._is_corner)
        before, own, after = (self._slopes[gaps + side, line] for side in (-1, 0, 1))
        with np.errstate(all="ignore"):
            shares = (own - after) / (before - after)
        places = self._places[gaps] + shares * self._widths[gaps, 0]
        return np.asarray(places[np.abs(shares - 0.5) < 0.5 - _ON_A_ROW])

    def straight_gaps(self, rows: int) -> Flags:
        """Those among three or four rows on one line, in a sheet that bends far more elsewhere."""
        starts = range(3 - rows, 2)
        return np.asarray(np.any([self._are_flat(at, rows - 2) for at in starts], axis=0))

    def _are_flat(self, first: int, count: int) -> Flags:
        """Whether so many rows, from that one on, each lie on the line of their neighbours."""
        sizes = np.abs(self._bends)
        is_flat = sizes <= np.minimum(self._rounding, np.nanmax(sizes, axis=0) / _STRAIGHTER**2)
        return np.asarray(np.all([self._at(first + at, is_flat) for at in range(count)], axis=0))

    def _corner_gaps(self, misses: Floats) -> Flags:
        first, second = self._at(0, self._bends), self._at(1, self._bends)
        sharp = np.abs(first + second)
        rounding, unforeseen = (
            np.maximum(self._at(0, each), self._at(1, each))
            for each in (self._rounding, self._as_bends(misses))
        )
        sides = [[self._at(row, self._bends) for row in rows] for rows in ((-1, -2), (2, 3))]
        left, right = (
            np.maximum(np.abs(near), -_FAR_SHARE * np.nan_to_num(far * np.sign(first + second)))
            for near, far in sides
        )
        is_between_bends = sharp > _SHARPER * (left + right) + rounding
        is_at_end = np.isnan(left + right) & (
            sharp > 2 * _AT_AN_END * _SHARPER * np.fmax(left, right) + rounding
        )
        quiet = np.fmin(*np.abs(sides).max(axis=1))
        is_beside_line = (sharp > _STRAIGHTER * quiet) & (first * second >= 0)
        is_real = (unforeseen > _UNFORESEEN * sharp) | self._are_flat(-2, 2) | self._are_flat(2, 2)
        is_clear = is_between_bends | (is_at_end | is_beside_line) & is_real
        # Corners that lie close together blur each other, and are known by a clear one elsewhere.
        is_unusual = sharp > _UNUSUAL * np.nanmedian(np.abs(self._bends), axis=0) + rounding
        return np.asarray(is_clear | is_unusual & is_clear.any(axis=0))

    def _as_bends(self, offsets: Floats) -> Floats:
        """What it adds to a row's bend to move the row so far."""
        return _padded(offsets[1:-1] / (self._widths[1:] * self._widths[:-1]))

    def _at(self, row: int, values: _Rows) -> _Rows:
        """For each gap: that of the row so far from its first one, or NaN at the ends."""
        return values[_REACH + row : _REACH + row + len(self._slopes)]


def _padded(inner: Floats) -> Floats:
    return np.pad(inner, ((1 + _REACH, 1 + _REACH), (0, 0)), constant_values=np.nan)
