"""Where to sample a formula: corners, edges and faces of the ranges, and Halton points inside."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gmdhgen.arrays import Floats, Integers
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.axes import bits_of, floats_of
from gmdhgen.signature import FLOAT32_MAX, Column, of_counts, outgrows_float

BLOCK_ROWS = 2**18
# The corners get at most one row in four, and the edges and the faces one in eight each.
_ROWS_PER_CORNER = 4
_ROWS_PER_BOUNDARY_POINT = 8


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    is_logarithmic: bool = False
    # What one count is worth, if the input is one of whole counts.
    step: float | None = None
    # Points are shared evenly over these, if there are any, as they are over a data sheet's rows.
    places: Floats | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        given = f"{self.name}={self.low:.15g}:{self.high:.15g}"
        if not self.name:
            raise GmdhgenError(f"--range: {given[1:]} needs a name, as in p{given}")
        if not self.low < self.high:
            raise GmdhgenError(f"--range: {given} must run from low to high")
        size = max(-self.low, self.high)
        if size > FLOAT32_MAX or (not self.step and np.float32(self.low) == np.float32(self.high)):
            raise GmdhgenError(f"--range: {given} is too wide or too narrow for a 32-bit float")
        if self.is_logarithmic and self.low <= 0:
            raise GmdhgenError(f"--log: {given} must lie above zero")
        if self.step is not None and not size / 2**32 <= self.step <= self.high - self.low:
            raise GmdhgenError(
                f"--scale: {given} must hold two counts of {self.step:g}, and fit in 32 bits"
            )

    @cached_property
    def _column(self) -> Column:
        ends = self.low, self.high
        is_exact = self.step is not None and outgrows_float(ends, self.step)
        return Column(self.name, ends, scale=self.step, exact=is_exact)

    @cached_property
    def count_range(self) -> tuple[int, int]:
        return self._column.count_range

    def held(self, values: Floats) -> Floats:
        return self._column.held(values.clip(self.low, self.high))

    def of_counts(self, counts: Floats) -> Floats:
        return of_counts(counts, self.step or 1.0)

    def at(self, shares: Floats) -> Floats:
        """The counts' values, or the float32s, that far along the range. The ends are exact."""
        if self.places is not None:
            values = np.interp(shares, np.linspace(0, 1, len(self.places)), self.places)
        elif self.is_logarithmic:
            values = self.low ** (1 - shares) * self.high**shares
        else:
            values = self.low * (1 - shares) + self.high * shares
        if self.step:
            return self.of_counts(np.rint(values / self.step).clip(*self.count_range) + 0.0)
        singles = values.astype(np.float32).astype(float).clip(self.low, self.high)
        return np.select([shares == 0, shares == 1], [self.low, self.high], singles)

    def share_of(self, values: Floats) -> Floats:
        ends = np.array([self.low, self.high]) if self.places is None else self.places
        if self.is_logarithmic:
            values, ends = np.log(values.clip(*ends)), np.log(ends)
        return np.asarray(np.interp(values, ends, np.linspace(0, 1, len(ends))))

    def as_written(self, values: Floats) -> Floats:
        """With no more digits than a float32 has."""
        if self.step:
            return values
        short = values.astype(np.float32).astype(str).astype(float).clip(self.low, self.high)
        return np.where((values == self.low) | (values == self.high), values, short)


def points_at(axes: Sequence[Axis], shares: Floats) -> Floats:
    return np.column_stack([axis.at(along) for axis, along in zip(axes, shares.T, strict=True)])


def shares_of(axes: Sequence[Axis], x: Floats) -> Floats:
    return np.column_stack([axis.share_of(own) for axis, own in zip(axes, x.T, strict=True)])


def design(axes: Sequence[Axis], rows: int, seed: int) -> Floats:
    """A row for each point, with a column for each axis."""
    inputs, random = len(axes), np.random.default_rng(seed)
    parts = [_corners(inputs, max(rows // _ROWS_PER_CORNER, 2), random)]
    # One input is free along an edge, and all but one on a face.
    for free in sorted({1, inputs - 1} - {0, inputs}):
        parts.append(_boundary(inputs, free, rows // _ROWS_PER_BOUNDARY_POINT, random))
    parts.append(_halton(inputs, rows - sum(map(len, parts)), random))
    return points_at(axes, np.vstack(parts))


def inside(axes: Sequence[Axis], rows: int, random: np.random.Generator) -> Floats:
    """Evenly placed points, for a mean."""
    return points_at(axes, _halton(len(axes), rows, random))


def near_ends(axes: Sequence[Axis], rows: int, random: np.random.Generator) -> Floats:
    """Points ever closer to the ends and to zero, where roots and poles hide from a sample."""
    shape = rows, len(axes)
    marks = shares_of(axes, np.array([[axis.low, axis.high, 0] for axis in axes]).T)
    near = np.take_along_axis(marks, random.integers(3, size=shape), axis=0)
    # Down to one count, or to the low end of a range of many decades.
    finest = [axis.step or max(axis.low, 0) / 4 or math.inf for axis in axes]
    halvings = np.log2(np.fmax([axis.high - axis.low for axis in axes] / np.array(finest), 2**26))
    near += random.choice([-1, 1], shape) * 2 ** -random.uniform(3, halvings, shape)
    is_near = random.random(shape) < 1 / np.sqrt(len(axes))
    return points_at(axes, np.where(is_near, near.clip(0, 1), random.random(shape)))


def input_count(axes: Sequence[Axis]) -> float:
    """How many rows of counts there are, which is infinite if an input has no counts."""
    ranges = [axis.count_range if axis.step else (0, math.inf) for axis in axes]
    return math.prod(high - low + 1 for low, high in ranges)


def every_count(axes: Sequence[Axis]) -> Iterator[Floats]:
    """All rows of counts, as values, in blocks."""
    lows, highs = np.array([axis.count_range for axis in axes]).T
    total = int(input_count(axes))
    for start in range(0, total, BLOCK_ROWS):
        places = np.unravel_index(
            np.arange(start, min(start + BLOCK_ROWS, total)), highs - lows + 1
        )
        columns = zip(axes, lows, places, strict=True)
        yield np.column_stack([axis.of_counts(1.0 * low + own) for axis, low, own in columns])


def float_count(axis: Axis) -> int:
    return int(np.ptp(float_ranks(np.array([axis.low, axis.high])))) + 1


def every_float(axis: Axis) -> Iterator[Floats]:
    """All float32s of the range, in blocks of rows."""
    first, last = float_ranks(np.array([axis.low, axis.high]))
    for start in range(first, last + 1, BLOCK_ROWS):
        ranks = np.arange(start, min(start + BLOCK_ROWS, last + 1))
        yield ranked_floats(ranks).clip(axis.low, axis.high)[:, None]


def float_ranks(values: Floats) -> Integers:
    """How many float32s each lies above zero."""
    return np.where(values < 0, -1, 1) * bits_of(np.abs(values))


def ranked_floats(ranks: Integers) -> Floats:
    return np.copysign(floats_of(np.abs(ranks)), ranks)


def _corners(inputs: int, most: int, random: np.random.Generator) -> Floats:
    if 2**inputs <= most:
        return np.array(list(itertools.product((0.0, 1.0), repeat=inputs)))
    # With its opposite, each corner gives every input both its ends.
    half = _halton(inputs, most // 2, random).round()
    return np.unique(np.vstack([half, 1 - half]), axis=0)


def _boundary(inputs: int, free: int, count: int, random: np.random.Generator) -> Floats:
    """Points with `free` inputs inside their ranges, and each of the others at an end."""
    shares = _halton(2 * inputs, count, random)
    places, lots = shares[:, :inputs], shares[:, inputs:]
    is_free = lots.argsort(axis=1).argsort(axis=1) < free
    return np.where(is_free, places, places.round())


def _halton(dimensions: int, count: int, random: np.random.Generator) -> Floats:
    """With every digit scrambled. scipy.stats takes longer to load than a small fit to run."""
    primes = (n for n in itertools.count(2) if all(n % d for d in range(2, math.isqrt(n) + 1)))
    columns = []
    for base in itertools.islice(primes, dimensions):
        shares, width = np.zeros(1), 1.0
        while len(shares) < count:
            digits = random.permutation(base)[: math.ceil(count / len(shares)), None]
            width /= base
            shares = (shares + width * digits).ravel()
        columns.append(shares[:count] + width * random.random(count))
    return np.column_stack(columns)
