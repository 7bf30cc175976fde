"""Ways to cut one input's range into pieces, each as coarse as a given miss allows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.ir.axes import BYTE, FLOAT_FRACTION, MOST_UNEVEN_PIECES, Axis, bits_of
from gmdhgen.signature import Range, single
from gmdhgen.tabulate.flat_ends import line_ends
from gmdhgen.tabulate.profile import Profile

_SEGMENT_CUTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64, 96, 128, 192)
_MOST_SEGMENTS = 64
_MOST_LISTED = 48
_GUESSES = 4
_TIGHTENINGS = (0.95, 0.6, 0.25, 0.05)
# How near to a float input's low end, in shares of its range, the finest octave may start.
_OCTAVE_STARTS = (2.0**-4, 2.0**-9)


class Layout(NamedTuple):
    axis: Axis
    miss: float  # predicted


@dataclass(frozen=True)
class Spacer:
    """The table's operand is the input plus `offset`. `ends` and `profile` are the input's."""

    profile: Profile
    ends: Range
    degree: int
    fraction: int
    offset: float = 0.0

    def layout(self, miss: float) -> Layout | None:
        """The coarsest that is predicted to keep within `miss`, or else the finest."""
        raise NotImplementedError

    def _misses(self, axis: Axis) -> Floats:
        misses, rises = self.profile.pieces(axis.knots - self.offset, self.degree)
        return misses + rises * self._cut_share(axis.spacing, axis.bits, np.diff(axis.knots))

    def _cut_share(self, spacing: str, bits: int, widths: Floats | float) -> Floats | float:
        """The share of a piece's rise that is lost to the fraction's last bit, either way."""
        if self.fraction == FLOAT_FRACTION:
            return 0.0
        if spacing == "listed":
            return 0.5**self.fraction / 2 + 2**16 % widths / 2**17 * (self.fraction == BYTE)
        return max(0.5**self.fraction - 0.5**bits, 0) / 2

    @property
    def _places(self) -> tuple[int, int]:
        """The first and the last."""
        if self.fraction != FLOAT_FRACTION:
            return int(self.ends[0]), int(self.ends[1])
        low, high = bits_of(np.array(self.ends, np.float32) + np.float32(self.offset)).tolist()
        return low, high


class Even(Spacer):
    @cached_property
    def _axes(self) -> list[Axis]:
        (low, high), found = self._places, []
        is_float = self.fraction == FLOAT_FRACTION
        for bits in range(FLOAT_FRACTION if is_float else (high - low).bit_length(), -1, -1):
            # A map's own cells are likeliest to start at a round number.
            starts = (
                [low >> bits << bits] if is_float else dict.fromkeys([low, low >> bits << bits])
            )
            for start in starts:
                with suppress(ValueError):
                    pieces = (high - start >> bits) + 1
                    found.append(Axis("even", start, bits, self.fraction, (pieces,)))
        return sorted(found, key=lambda axis: axis.pieces)

    @cached_property
    def _layouts(self) -> list[Layout]:
        """Of the first `_axes`. The finest take longest to judge, and are seldom needed."""
        return []

    def layout(self, miss: float) -> Layout | None:
        known = self._layouts
        for at, axis in enumerate(self._axes):
            if at == len(known):
                known.append(Layout(axis, float(self._misses(axis).max())))
            if known[at].miss <= miss:
                return known[at]
        return known[-1] if known else None


@dataclass(frozen=True)
class Segments(Spacer):
    bits: int = BYTE

    @cached_property
    def _cuts(self) -> list[int]:
        """The numbers of pieces that a segment may have."""
        cuts = [each for each in _SEGMENT_CUTS if each <= 1 << self.bits]
        # A segment's place times its pieces is far quicker if it fits 16 bits.
        return [each for each in cuts if each << self.bits <= 2**16 or self.bits > 13]

    @cached_property
    def _known(self) -> list[Floats]:
        """For the first `_cuts`, the miss in every segment. The finest are seldom needed."""
        return [self._segment_misses(1)]

    def _segment_misses(self, cuts: int) -> Floats:
        low, high = self._places
        segments = (high - low >> self.bits) + 1
        knots = low + np.arange(segments * cuts + 1) * 2.0**self.bits / cuts
        misses, rises = self.profile.pieces(knots, self.degree)
        misses = misses + rises * self._cut_share("zones", self.bits, knots)
        return np.asarray(misses.reshape(segments, cuts).max(axis=1))

    def layout(self, miss: float) -> Layout | None:
        known, cuts = self._known, self._cuts
        misses = np.array(known)
        while (least := misses.min(axis=0).max()) > miss and len(known) < len(cuts):
            known.append(self._segment_misses(cuts[len(known)]))
            misses = np.array(known)
        miss = max(miss, least, 1e-12)
        while True:
            chosen = (misses <= miss).argmax(axis=0)
            sizes = np.array(cuts)[chosen].tolist()
            if sum(sizes) <= MOST_UNEVEN_PIECES:
                axis = Axis("zones", self._places[0], self.bits, self.fraction, tuple(sizes))
                return Layout(axis, float(misses[chosen, range(len(sizes))].max()))
            miss *= 1.2


class Listed(Spacer):
    @cached_property
    def _known(self) -> dict[float, Layout | None]:
        return {}

    @cached_property
    def _too_fine(self) -> list[float]:
        """Misses that take too many pieces."""
        return []

    def layout(self, miss: float) -> Layout | None:
        miss = 2 ** (math.floor(12 * math.log2(max(miss, 1e-12))) / 12)
        if miss not in self._known:
            best = self._greedy(miss)
            # If as many pieces keep a smaller miss, their knots lie nearer to the true corners.
            for share in _TIGHTENINGS if best else ():
                assert best
                if (tighter := self._greedy(share * miss, best.axis.pieces)) is None:
                    break
                best = tighter
            self._known[miss] = best
        return self._known[miss]

    def stand_in(self) -> Axis:
        """An axis that costs about as much, since a true layout takes long."""
        low, high = self._places
        width = max((high + 1 - low) // 8, 1)
        sizes = (*[width] * min(7, high - low), max(high + 1 - low - 7 * width, 1))
        return Axis("listed", low, 0, self.fraction, sizes)

    def _piece(self, first: int, last: int) -> tuple[float, int]:
        """Its miss and its end. That comes a little sooner if the width then divides 2^16 well."""
        places, ends = self.profile.places, {last}
        if self.fraction == BYTE and 2**BYTE < (width := places[last] - places[first]) < 2**16:
            even = places[first] + 2**16 // math.ceil(2**16 / width)
            ends.add(max(int(np.searchsorted(places, even, "right")) - 1, first + 1))

        def miss(end: int) -> float:
            found, rise = self.profile.piece(first, end, self.degree)
            return found + rise * float(self._cut_share("listed", 0, places[end] - places[first]))

        return min((miss(end), end) for end in (ends if last < len(places) - 1 else [last]))

    def _greedy(self, miss: float, most: int = _MOST_LISTED) -> Layout | None:
        """Each piece reaches as far as it can."""
        if any(miss <= tried for tried in self._too_fine):
            return None
        places, knots, reached = self.profile.places, [0], 0.0
        while (first := knots[-1]) < len(places) - 1:
            if len(knots) > most:
                self._too_fine.extend([miss] * (most == _MOST_LISTED))
                return None
            good, bad, worst, end = first + 1, len(places), 0.0, first + 1
            tried, guesses = min(2 * first - knots[max(len(knots) - 2, 0)] + 2, bad - 1), _GUESSES
            while bad - good > (slack := 1 + (good - first) // 200):
                total, last = self._piece(first, tried)
                if total <= miss:
                    good, worst, end = tried, total, last
                else:
                    bad = tried
                # A smooth curve's miss grows as a power of the width. A corner is found by halving.
                reach = (tried - first) * (miss / (total + 1e-3 * miss)) ** (1 / (self.degree + 1))
                tried = min((good + bad) // 2, good + 2 * (good - first))
                if (guesses := guesses - 1) >= 0 and good - slack <= first + reach <= bad + slack:
                    tried = min(max(first + int(reach), good + slack), bad - 1)
            knots.append(end if bad < len(places) else len(places) - 1)
            reached = max(reached, worst)
        inner: Values = places[knots[1:-1]]
        if self.fraction == FLOAT_FRACTION:
            inner = bits_of(inner.astype(np.float32) + np.float32(self.offset))
        low, high = self._places
        knots = [low, *inner.clip(low, high).astype(int).tolist(), high + 1]
        widths = np.diff(np.unique(knots)).tolist()
        if len(widths) < 2:
            return None
        return Layout(Axis("listed", low, 0, self.fraction, tuple(widths)), reached)


class Line(Spacer):
    """One piece of floats. Its axis is the clamp."""

    def layout(self, miss: float) -> Layout | None:
        low, high = self._places
        axis = Axis("listed", low, 0, self.fraction, (high + 1 - low,))
        return Layout(axis, float(self._misses(axis).max()))


def integer_spacers(profile: Profile, ends: Range, degree: int, word_bits: int) -> Iterator[Spacer]:
    width = int(ends[1] - ends[0]).bit_length()
    segment_bits = {width - 4, width - 3} | (
        {BYTE} if 2 <= 2 ** (width - BYTE) <= _MOST_SEGMENTS else set()
    )
    for fraction in (BYTE, word_bits - 1):
        if fraction == BYTE or width > BYTE:
            yield Even(profile, ends, degree, fraction)
        for bits in sorted(segment_bits):
            if 1 <= bits <= 24 and (fraction == BYTE or bits > BYTE):
                yield Segments(profile, ends, degree, fraction, bits=bits)
        yield Listed(profile, ends, degree, fraction)


def float_spacers(profile: Profile, ends: Range, degree: int) -> Iterator[Spacer]:
    offsets = _float_offsets(ends)
    for offset in offsets:
        yield Even(profile, ends, degree, FLOAT_FRACTION, offset)
    if degree > 1 or not offsets or ends[1] + offsets[0] >= 1e30:
        return
    yield Listed(profile, ends, degree, FLOAT_FRACTION, offsets[0])
    if profile.values.shape[1] == 1:
        line = line_ends(profile.places, profile.values[:, 0], profile.weights[:, 0], ends)
        for offset in _float_offsets(line)[:1] if line and line != ends else ():
            yield Line(profile, line or ends, degree, FLOAT_FRACTION, offset)


def _float_offsets(ends: Range) -> list[float]:
    """An input above zero needs none, and is then cut by octaves."""
    low, span = ends[0], ends[1] - ends[0]
    octave = 2.0 ** math.ceil(math.log2(span * 1.001))
    shares = (1.0, *_OCTAVE_STARTS)
    offsets = [0.0] * (low > 1e-30) + [single(s * octave * (1 + 2**-20) - low) for s in shares]
    # Far from zero, a small start is lost in rounding.
    return [each for each in offsets if np.float32(low) + np.float32(each) > 1e-30]
