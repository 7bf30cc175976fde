"""How a table's operand finds its piece, and how far along that piece it lies."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Integers, Values
from gmdhgen.ir.scalar import Array, Ends, Routine

# As model files name them. "zones" is an axis in segments.
Spacing = Literal["even", "zones", "listed"]
BYTE = 8
FLOAT_FRACTION = 23
MOST_PIECES = 4096
# Segments and listed pieces are numbered in a byte.
MOST_UNEVEN_PIECES = 255
_INFINITY = 0x7F800000
_ONE = 0x3F800000


class Located(NamedTuple):
    """Two steps of a Routine. An integer fraction has `point` bits."""

    piece: int
    fraction: int
    point: int


@dataclass(frozen=True)
class Axis:
    """An operand's place is its count, or a float's bits, less `start`.

    even    `sizes[0]` pieces of 2^`bits` places. On a float's bits that divides each octave.
    zones   a segment of 2^`bits` places for each of `sizes`, cut evenly into so many pieces.
    listed  pieces that are `sizes` places wide.

    The fraction of a piece that lies below the operand is cut to `fraction` bits.
    """

    spacing: Spacing
    start: int
    bits: int
    fraction: int
    sizes: tuple[int, ...]

    def __post_init__(self) -> None:
        is_even = self.spacing == "even"
        is_sound = (
            self.spacing in ("even", "zones", "listed")
            and min(self.sizes, default=0) > 0
            and (len(self.sizes) == 1 or not is_even)
            and 0 <= self.bits <= {"even": 31, "zones": 24, "listed": 0}[self.spacing]
            and self.pieces <= (MOST_PIECES if is_even else MOST_UNEVEN_PIECES)
            and self.places <= 2**32
        )
        if is_sound and self.is_float:
            # No piece may straddle two octaves, and none holds a zero, an infinity or a NaN.
            is_sound = self.spacing != "zones" and self.bits <= FLOAT_FRACTION
            is_sound &= self.start % (1 << self.bits) == 0 and self.pieces <= 512
            is_sound &= 1 << FLOAT_FRACTION <= self.start < self.start + self.places < _INFINITY
        if not is_sound:
            raise ValueError("a table has an invalid axis")

    @property
    def is_float(self) -> bool:
        return self.fraction == FLOAT_FRACTION

    @property
    def pieces(self) -> int:
        return len(self.sizes) if self.spacing == "listed" else sum(self.sizes)

    @property
    def places(self) -> int:
        if self.spacing == "listed":
            return sum(self.sizes)
        return (self.pieces if self.spacing == "even" else len(self.sizes)) << self.bits

    @cached_property
    def firsts(self) -> Integers:
        """Each segment's first piece or each listed piece's first place, and then the total."""
        return np.array([*accumulate(self.sizes, initial=0)])

    @property
    def gain_bits(self) -> int:
        return 16 if self.fraction == BYTE and self.places <= 2**16 else 32

    @cached_property
    def gains(self) -> Integers:
        """For each listed piece, a product that stands in for dividing by its width."""
        most = (1 << self.gain_bits) - 1
        return np.array([min((most + 1) // width, most) for width in self.sizes])

    @cached_property
    def knots(self) -> Floats:
        """The operand at which each piece starts, and at which the last would end."""
        if self.spacing == "listed":
            places = self.firsts.astype(float)
        else:
            cuts = self.sizes if self.spacing == "zones" else [1] * self.pieces
            places = np.cumsum([0, *np.repeat(2.0**self.bits / np.array(cuts), cuts)]).round(6)
        return (
            floats_of(self.start + places.astype(np.int64))
            if self.is_float
            else self.start + places
        )

    @cached_property
    def arrays(self) -> tuple[Array, ...]:
        if self.spacing == "zones":
            note = f"The first piece of each segment of {1 << self.bits} counts, then the total."
            return (Array("segments", self.firsts, note),)
        if self.spacing == "even":
            return ()
        starts = Array("starts", self.firsts[:-1], "The place at which each piece starts.")
        if self.is_float:
            return (starts,)
        note = f"2^{self.gain_bits} over the width of each piece."
        return starts, Array("gains", self.gains, note)

    def cells(self, operand: Ends) -> Integers:
        """The first count of each piece that the operand reaches, and then the last."""
        low, high = max(operand[0], self.start), min(operand[1], self.start + self.places - 1)
        edges = np.unique(np.ceil(self.knots).astype(np.int64).clip(low, high + 1))
        return np.array([edges[:-1], edges[1:] - 1])

    def located(self, operand: Values) -> tuple[Integers, Values]:
        """Each one's piece and fraction. A float is clamped, and its fraction runs from 1 to 2."""
        piece, fraction = self._locating.run([operand if self.is_float else whole(operand)])
        return piece, fraction

    @cached_property
    def _locating(self) -> Routine:
        routine = Routine()
        piece, fraction, point = self.locate(routine, routine.apply("argument"))
        routine.results = [piece, routine.shifted(fraction, self.fraction - point)]
        return routine

    def locate(self, to: Routine, value: int, side: str = "", bytewise: bool = False) -> Located:
        """Appends the steps, whose names end in `side`. `bytewise` ones suit an 8-bit chip."""
        with to.on_bits():
            if self.is_float:
                return self._locate_float(to, value, side)
            place = _less(to, value, self.start)
            if self.spacing == "listed":
                piece, position, bits = self._listed(to, to.named(f"place{side}", place), side)
            else:
                piece, position, bits = self._cut(to, place, side, bytewise)
            kept = point = min(bits, self.fraction)
            if bytewise:
                point = BYTE if kept <= BYTE else 2 * BYTE if self.fraction == 15 else kept
            if point > bits:
                fraction = to.shifted(_low_bits(to, position, bits), point - bits)
            else:
                mask = (1 << kept) - 1 << point - kept
                fraction = to.apply("mask", to.shifted(position, point - bits), number=mask)
            return Located(piece, to.named(f"fraction{side}", fraction), point)

    def _arrays_of(self, side: str) -> list[Array]:
        return [replace(array, name=array.name + side) for array in self.arrays]

    def _cut(self, to: Routine, place: int, side: str, bytewise: bool) -> tuple[int, int, int]:
        """The piece, a position whose low bits are the fraction, and how many of those."""
        # A shift that puts the piece or the segment in one byte, and the rest in the other.
        lift = BYTE - self.bits if bytewise and self.places <= 2**16 else 0
        if self.spacing == "zones":
            lift = max(lift, 0)
        elif (
            not self.bits or not 1 < self.pieces <= 2**BYTE or min(self.bits, self.fraction) > BYTE
        ):
            lift = 0
        position, bits = to.named(f"place{side}", to.shifted(place, lift)), self.bits + lift
        piece = to.apply("shift_right", position, number=bits)
        if self.spacing == "zones":
            segment, [segments] = piece, self._arrays_of(side)
            first = to.apply("load", segment, array=segments, name=f"first{side}")
            after = to.apply("load", segment, array=segments, number=1, name=f"after{side}")
            count = to.apply("subtract", after, first, name=f"count{side}")
            within = _low_bits(to, position, bits)
            position = to.apply("multiply", within, count, name=f"position{side}")
            piece = to.apply("add", first, to.shifted(position, -bits))
        return to.named(f"piece{side}", piece), position, bits

    def _listed(self, to: Routine, place: int, side: str) -> tuple[int, int, int]:
        starts, gains = self._arrays_of(side)
        piece = to.apply("search", place, array=starts, name=f"piece{side}")
        start = to.apply("load", piece, array=starts)
        within = to.apply("subtract", place, start, name=f"within{side}")
        gain = to.apply("load", piece, array=gains)
        return piece, to.apply("multiply", within, gain, name=f"position{side}"), self.gain_bits

    def _locate_float(self, to: Routine, value: int, side: str) -> Located:
        bits = to.apply("bits_of", value, name=f"bits{side}", ends=(0, 2**32 - 1))
        first, last = to.constant(self.start), to.constant(self.start + self.places - 1)
        clamped, infinity = to.apply("clamp", bits, first, last), to.constant(_INFINITY)
        # The bits of negative numbers and of NaN lie above those of infinity.
        inside = to.apply("if_above", bits, infinity, first, clamped, name=f"inside{side}")
        place = _less(to, inside, self.start)
        if self.spacing == "listed":
            piece = to.apply("search", place, array=self._arrays_of(side)[0])
        else:
            position = to.named(f"place{side}", to.shifted(place, FLOAT_FRACTION - self.bits))
            piece = to.shifted(position, -FLOAT_FRACTION)
            inside = to.apply("add", _low_bits(to, position, FLOAT_FRACTION), to.constant(_ONE))
        to.named(f"piece{side}", piece)
        return Located(piece, to.apply("float_of", inside, name=f"t{side}"), FLOAT_FRACTION)

    def real_located(self, operand: Floats) -> tuple[Integers, Floats]:
        """The same with no rounding, and with every fraction from 0 to 1."""
        position = np.interp(operand, self.knots, np.arange(self.pieces + 1))
        piece = np.minimum(np.nan_to_num(position).astype(np.int64), self.pieces - 1)
        return piece, position - piece


def bits_of(floats: Values | float) -> Integers:
    return np.asarray(floats, np.float32).view(np.uint32).astype(np.int64)


def floats_of(bits: Integers) -> Floats:
    return bits.astype(np.uint32).view(np.float32).astype(float)


def whole(operand: Values) -> Integers:
    return operand.astype(np.int64, copy=False)


def _less(to: Routine, at: int, start: int) -> int:
    return to.apply("subtract", at, to.constant(start))


def _low_bits(to: Routine, at: int, bits: int) -> int:
    return to.apply("mask", at, number=(1 << bits) - 1)
