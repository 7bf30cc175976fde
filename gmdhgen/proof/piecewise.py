"""Encloses a polynomial in pieces over one operand or two: a Program's table, or np.interp."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.proof.elementary import LIBRARY
from gmdhgen.proof.enclosure import ROUNDING, Each, Enclosure, Form, chosen, either

_BEYOND = 0.25
# A box across more of a curve's pieces than this keeps no slope.
_MOST_CROSSED = 32


class Pieces(NamedTuple):
    """Along one operand, which is clamped to `ends`. The arrays have an entry for each piece.

    The fraction is `(operand - origins) * rates`, less anything up to `cuts`.
    """

    ends: tuple[float, float]
    firsts: Floats
    origins: Floats
    rates: Floats
    cuts: Floats

    @classmethod
    def between(cls, knots: Floats) -> "Pieces":
        starts, widths = knots[:-1], np.diff(knots)
        return cls((knots[0], knots[-1]), starts, starts, 1 / widths, 0 * widths)

    def at(self, operand: Each) -> Indices:
        return np.asarray(np.searchsorted(self.firsts[1:], operand, "right"))

    def fraction(self, operand: Enclosure, piece: Indices) -> Enclosure:
        """It holds for those of a box's inputs that fall into the piece."""
        exact = (operand - Enclosure.of(self.origins[piece])) * Enclosure.of(self.rates[piece])
        # Cut off at the very knot, a box that barely enters the piece would lose its slopes.
        return exact.moved(-self.cuts[piece], 0.0).within(-_BEYOND, 1 + _BEYOND)


@dataclass(frozen=True)
class Piecewise:
    """`polynomials` has an axis for each operand's pieces, then one for its fraction's powers.

    `noise` is the least and the most that rounding adds in each piece.
    """

    axes: Sequence[Pieces]
    polynomials: Floats
    noise: tuple[Floats, Floats]

    @property
    def work(self) -> int:
        """About how many additions it takes as long as."""
        return 2 * math.prod(3 + 2 * terms for terms in self.polynomials.shape[len(self.axes) :])

    def __call__(self, operands: Sequence[Enclosure]) -> Enclosure:
        with np.errstate(all="ignore"):
            return self._at(operands)

    def _at(self, operands: Sequence[Enclosure]) -> Enclosure:
        given = [each.clamped(*axis.ends) for axis, each in zip(self.axes, operands, strict=True)]
        spans = [
            (a.at(each.low), a.at(each.high)) for a, each in zip(self.axes, given, strict=True)
        ]
        # A box across a knot gets the pieces on both sides, and one across more a rougher bound.
        sides = [span if np.any(span[0] != span[1]) else span[:1] for span in spans]
        found = reduce(either, (self._in(cell, given) for cell in itertools.product(*sides)))
        is_wide = reduce(np.logical_or, (last > first + 1 for first, last in spans))
        if np.any(is_wide):
            wide = self._over(*spans[0])
            if len(given) == 1 and given[0].form:
                wide = Enclosure(wide.low, wide.high, self._across(*spans[0], given[0].form))
            found = chosen(is_wide, wide, found)
        return found.unless(reduce(np.logical_or, (each.fails > 0 for each in operands)))

    def _in(self, cell: Sequence[Indices], given: Sequence[Enclosure]) -> Enclosure:
        fractions = [*map(Pieces.fraction, self.axes, given, cell)]

        def horner(terms: Floats, along: int) -> Enclosure:
            if along < 0:
                return Enclosure.of(terms)
            parts = (horner(term, along - 1) for term in np.moveaxis(terms, -1, 0)[::-1])
            return reduce(lambda total, part: total * fractions[along] + part, parts)

        least, most = (end[tuple(cell)] for end in self._noise)
        return horner(self.polynomials[tuple(cell)], len(cell) - 1).moved(least, most)

    @cached_property
    def _noise(self) -> tuple[Floats, Floats]:
        """With that of the doubles here."""
        own = LIBRARY * np.abs(self.polynomials).reshape(*self.noise[0].shape, -1).sum(axis=-1)
        return self.noise[0] - own, self.noise[1] + own

    def _across(self, first: Indices, last: Indices, operand: Form) -> Form:
        """One line for these pieces of a curve, and how far their own lines stray from it."""
        x, y = self._lines
        slope, least, most = np.zeros(len(first)), *np.full((2, len(first)), np.nan)
        due = np.flatnonzero((last > first + 1) & (last < first + _MOST_CROSSED))
        if len(due):
            start, end = first[due], last[due]
            at = np.minimum(start + np.arange((end - start).max() + 1)[:, None], end)
            slope[due] = own = (y.centre[end] - y.centre[start]) / (x.centre[end] - x.centre[start])
            middle = y.centre[at] - own * x.centre[at]
            reach = np.abs(y.slopes[0, at] - own * x.slopes[0, at])
            reach += y.rest[at] + np.abs(own) * x.rest[at]
            least[due], most[due] = (middle - reach).min(axis=0), (middle + reach).max(axis=0)
        slack = ROUNDING * np.abs(slope) * (np.abs(operand.centre) + operand.radius)
        return operand.scaled(slope).moved(least - slack, most + slack)

    @cached_property
    def _lines(self) -> tuple[Form, Form]:
        """The operand and the curve over each whole piece, with room for the roundings above."""
        [axis] = self.axes
        knots = np.array([axis.ends[0], *axis.firsts[1:], axis.ends[1]], float).clip(*axis.ends)
        given = Enclosure.along(0, 1, knots[:-1], knots[1:])

        def spelled_out(each: Enclosure) -> Form:
            (centre, slopes, rest), zeros = each.linear, np.zeros(len(axis.firsts))
            return Form(centre + zeros, slopes + zeros, rest + zeros + ROUNDING * each.size)

        return spelled_out(given), spelled_out(self._in([np.arange(len(axis.firsts))], [given]))

    def _over(self, first: Indices, last: Indices) -> Enclosure:
        """Over these pieces of the first operand, and all those of the second."""
        level = np.frexp(last - first + 1)[1] - 1
        low, high = self._runs
        tail = last + 1 - (1 << level)
        return Enclosure(
            np.minimum(low[level, first], low[level, tail]),
            np.maximum(high[level, first], high[level, tail]),
        )

    @cached_property
    def _runs(self) -> tuple[Floats, Floats]:
        """The ends over 1, 2, 4 ... pieces from each on, by their Bernstein coefficients."""
        hull, size = self.polynomials, range(self.polynomials.shape[-1])
        mix = np.array([[math.comb(k, j) / math.comb(size[-1], j) for k in size] for j in size])
        for _ in self.axes:
            hull = np.moveaxis(hull @ mix, -1, len(self.axes))
        hull, found = hull.reshape(*self.noise[0].shape, -1), []
        for pick, noise in zip((np.minimum, np.maximum), self._noise, strict=True):
            runs = [pick.reduce((pick.reduce(hull, -1) + noise).reshape(len(hull), -1), -1)]
            while 1 << len(runs) <= len(hull):
                runs.append(pick(runs[-1], np.roll(runs[-1], -(1 << len(runs) - 1))))
            found.append(np.array(runs))
        return found[0], found[1]


def straight(places: Sequence[Floats], values: Floats) -> Piecewise:
    """Straight lines between the values on a grid, which stay level beyond it."""
    terms = np.asarray(values, float)
    for at in range(len(places)):
        terms = np.stack([np.delete(terms, -1, at), np.diff(terms, axis=at)], axis=-1)
    exact = np.zeros(terms.shape[: len(places)])
    return Piecewise([Pieces.between(np.asarray(p, float)) for p in places], terms, (exact, exact))
