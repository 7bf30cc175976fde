"""Step tables: a sum of bytes, each picked from its table by a few comparisons of the inputs.

A Steps cannot be made unless every read stays within its arrays, and every sum within 16 bits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Integers, Values

MOST_DEPTH = 8
MOST_TABLES = 255
MOST_QUANTISERS = 32
# avr-gcc refuses a larger array.
MOST_BYTES = 32767
MOST_SUM = 32767
TOP_LEVEL = 255
SIGN_BIT = 1 << 31
_INFINITY = 0x7F800000
# By the inputs' type: the least and the most that a quantiser may start at, and its longest shift.
_QUANTISER_LIMITS = {
    "f32": (0, 2**32 - 1, 24),
    "i16": (-(2**15) + 1, 2**15 - 1, 8),
    "i32": (-(2**31) + 1, 2**31 - 1, 24),
}


class Quantiser(NamedTuple):
    """Turns an input into a byte, its level: how many times 2^shift it lies beyond `start`.

    A float counts by its bits, away from zero. NaN and the other sign have the level 0.
    """

    position: int
    start: int
    shift: int

    def levels(self, column: Values, input_type: str) -> Values:
        if input_type == "f32":
            keys = column.astype(np.float32).view(np.uint32).astype(np.int64)
            keys[keys > (self.start & SIGN_BIT | _INFINITY)] = 0
        else:
            keys = column.astype(np.int64)
        return np.asarray((keys - self.start >> self.shift).clip(0, TOP_LEVEL), np.uint8)

    def edge(self, level: int, input_type: str) -> float:
        """The first input whose level is over `level`."""
        key = self.start + (level + 1 << self.shift)
        if input_type != "f32":
            return key
        return float(np.uint32(min(key, self.start & SIGN_BIT | _INFINITY)).view(np.float32))

    def is_falling(self, input_type: str) -> bool:
        return input_type == "f32" and self.start >= SIGN_BIT


@dataclass(frozen=True)
class Steps:
    """`first` plus an entry of each table.

    In `cells`, a table is `depth` pairs of a quantiser's number and a level, then 2^depth entries.
    Each pair gives a bit of the index, the highest first: 1 if the quantiser is over that level.
    """

    input_type: str
    quantisers: tuple[Quantiser, ...]
    depth: int
    first: int
    cells: bytes

    def __post_init__(self) -> None:
        low, high, longest = _QUANTISER_LIMITS.get(self.input_type, (0, -1, 0))
        is_sound = (
            1 <= self.depth <= MOST_DEPTH
            and 0 < len(self.cells) <= min(MOST_BYTES, MOST_TABLES * table_size(self.depth))
            and len(self.cells) % table_size(self.depth) == 0
            and self.tests[..., 0].max() < len(self.quantisers) <= MOST_QUANTISERS
            and self.tests[..., 1].max() < TOP_LEVEL
            and all(
                position >= 0 and low <= start <= high and 0 <= shift <= longest
                for position, start, shift in self.quantisers
            )
        )
        if not is_sound:
            raise ValueError("step tables do not match their quantisers")
        if not -MOST_SUM <= self.first <= self.ends[1] <= MOST_SUM:
            raise OverflowError("the sum of the step tables may overflow")

    @classmethod
    def of(
        cls,
        input_type: str,
        quantisers: Sequence[Quantiser],
        tests: Values,
        entries: Values,
        first: int,
    ) -> "Steps":
        """Without the quantisers that no test names."""
        used, numbers = np.unique(tests[..., 0].ravel(), return_inverse=True)
        pairs = np.column_stack([numbers, tests[..., 1].ravel()]).reshape(len(tests), -1)
        cells = bytes(np.hstack([pairs, entries]).astype(int).ravel().tolist())
        return cls(input_type, tuple(quantisers[at] for at in used), tests.shape[1], first, cells)

    @cached_property
    def _rows(self) -> Values:
        return np.frombuffer(self.cells, np.uint8).reshape(-1, table_size(self.depth))

    @property
    def count(self) -> int:
        return len(self._rows)

    @property
    def tests(self) -> Values:
        """For each table and comparison, a quantiser's number and a level."""
        return self._rows[:, : 2 * self.depth].reshape(-1, self.depth, 2)

    @property
    def entries(self) -> Values:
        return self._rows[:, 2 * self.depth :]

    @property
    def positions(self) -> list[int]:
        return sorted({quantiser.position for quantiser in self.quantisers})

    @cached_property
    def ends(self) -> tuple[int, int]:
        """What the sum cannot leave."""
        low, high = (int(pick(self.entries, axis=1).sum()) for pick in (np.min, np.max))
        return self.first + low, self.first + high

    def sums(self, rows: Values) -> Integers:
        """The last axis of `rows` is that of the inputs."""
        levels = [
            each.levels(rows[..., each.position], self.input_type) for each in self.quantisers
        ]
        total = np.full(rows.shape[:-1], self.first, np.int64)
        for tests, entries in zip(self.tests.tolist(), self.entries, strict=True):
            total += entries.take(indices(levels, tests))
        return total

    def words(self) -> list[str]:
        """What a listing holds."""
        quantisers = (number for quantiser in self.quantisers for number in quantiser)
        parts = self.input_type, "rulers", *quantisers, "depth", self.depth, "first", self.first
        return [*map(str, parts), "tables", *map(str, self.cells)]

    @classmethod
    def read(cls, words: Sequence[str]) -> "Steps":
        """Raises ValueError or OverflowError unless these are the words of sound tables."""
        input_type, *rest = words
        runs = [list(run) for _, run in groupby(rest, str.isalpha)]
        if runs[::2] != [["rulers"], ["depth"], ["first"], ["tables"]]:
            raise ValueError("step tables lack a part")
        numbers, [depth], [first], cells = ([*map(int, run)] for run in runs[1::2])
        triples = zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)
        return cls(
            input_type, tuple(Quantiser(*each) for each in triples), depth, first, bytes(cells)
        )


def table_size(depth: int) -> int:
    return 2 * depth + (1 << depth)


def indices(levels: Sequence[Values] | Values, tests: Sequence[Sequence[int]]) -> Values:
    """Each row's place in a table with these tests."""
    index = np.zeros(levels[0].shape, np.uint8)
    for quantiser, level in tests:
        index += index
        index += levels[quantiser] > level
    return index
