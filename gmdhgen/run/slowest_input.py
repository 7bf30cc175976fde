"""Searches for the slowest input of a model within its ranges. What it finds is no bound."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Values
from gmdhgen.chips.target import Target
from gmdhgen.chips.target_file import Toolchain
from gmdhgen.cost.estimate import operand_cycles
from gmdhgen.cost.timing_rows import timing_rows
from gmdhgen.ir.program import Program
from gmdhgen.run.cancelling import cancelling_rows
from gmdhgen.run.chip import run_with
from gmdhgen.run.harness import Harness

# An input is near zero if it is not zero, and less than this share of its range's larger end.
_NEAR_ZERO = 2.0**-24
_LEAST_NORMAL = 2.0**-126
# The most rounds, and after how many without a gain the search ends.
_ROUNDS, _PATIENCE = 12, 3
# A gain is more than this share of the time.
_GAIN = 0.002
_GUESSES = 1200
_CANCELLING = 150
_PARENTS = 16


class Slowest(NamedTuple):
    row: Values  # as the timed function takes it
    cycles: int
    usual: int  # the cycles of the slowest row that has no value near zero
    tried: int
    stack_bytes: int  # the deepest of all that were tried


def slowest_input(
    toolchain: Toolchain,
    harness: Harness,
    program: Program,
    target: Target,
    effort: int = 1,
    seed: int = 0,
) -> Slowest:
    """It starts from the harness's rows. `effort` multiplies the rounds.

    The estimate picks among many guesses, the simulator judges, and the slowest rows are varied.
    """
    random, count = np.random.default_rng(seed), max(toolchain.rows // 40, 20)
    guesser = (_Mixer if program.is_classifier else _Guesser)(program, harness.rows, random)
    prices = target.price_list(program.works_in)

    def promising(guesses: Values) -> Values:
        """A quarter are drawn by lot, since the estimate does not know every slow path."""
        guesses = random.permutation(guesses)
        if program.is_classifier:
            return guesses[:count]
        likely = operand_cycles(program, prices, guesses)
        best = _leaders(likely, count * 3 // 4)
        return guesses[np.r_[best, : count - len(best)]]

    rows, cycles, stack = harness.rows[:0], np.zeros(0, np.int64), 0
    parents, records = guesser.starts, list[int]()
    for _ in range(_ROUNDS * effort):
        # A tree's slowest path is among those that a classifier's first rows take.
        is_given = program.is_classifier and not records
        tried = (parents if is_given else promising(guesser.guesses(parents))).astype(rows.dtype)
        run = run_with(toolchain, harness._replace(rows=tried))
        rows, cycles = np.vstack([tried, rows]), np.r_[run.cycles, cycles]
        stack, parents = max(stack, run.stack_bytes), rows[_leaders(cycles, _PARENTS)]
        records.append(int(cycles.max()))
        if records[-1] <= (1 + _GAIN) * ([0, *records[: -_PATIENCE * effort]])[-1]:
            break
    usual = int(cycles[~guesser.has_near_zero(rows)].max(initial=0))
    return Slowest(parents[0], records[-1], usual, len(rows), stack)


def _leaders(cycles: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The first with each of the longest times, as rows that tie are likely to be near twins."""
    return np.unique(-cycles, return_index=True)[1][:count]


class _Mixer:
    """A classifier's inputs are codes, so guesses take each from one of the rows given."""

    def __init__(self, program: Program, starts: Values, random: np.random.Generator) -> None:
        self.starts, self._random = starts, random

    def has_near_zero(self, rows: Values) -> NDArray[np.bool_]:
        return np.zeros(len(rows), bool)

    def guesses(self, parents: Values) -> Values:
        rows, others = (self._random.choice(each, _GUESSES) for each in (parents, self.starts))
        return np.where(self._random.random(rows.shape) < 1.5 / rows.shape[1], others, rows)


class _Guesser:
    def __init__(self, program: Program, starts: Values, random: np.random.Generator) -> None:
        self._core, self._random, self._is_float = program.core, random, not program.is_fixed
        self._box, self._type = program.timed_box, starts.dtype
        self._sizes = np.maximum(np.abs(self._box).max(axis=0), _LEAST_NORMAL)
        self.starts = self._inside(np.vstack([starts, timing_rows(program)]))

    def has_near_zero(self, rows: Values) -> NDArray[np.bool_]:
        is_small = (rows != 0) & (
            np.abs(rows) < np.maximum(_NEAR_ZERO * self._sizes, _LEAST_NORMAL)
        )
        return np.asarray(is_small.any(axis=1) & self._is_float)

    def guesses(self, parents: Values) -> Values:
        random, (low, high) = self._random, self._box
        anywhere = self._inside(random.uniform(low, high, (_GUESSES // 6, len(self._sizes))))
        found = [parents, anywhere, self._varied(random.choice(parents, _GUESSES))]
        if self._is_float:
            starts = np.vstack([self._varied(random.choice(parents, _CANCELLING // 2)), anywhere])
            rows = cancelling_rows(self._core, self._box, starts[:_CANCELLING], random)
            # A sum that is exactly 0 is quick, and its neighbours are the slowest.
            near = rows.repeat(4, axis=0)
            steps = random.integers(-2, 3, near.shape) * (random.random(near.shape) < 0.5)
            found += [rows, self._inside(near * (1 + steps * 2.0**-23))]
            # Further off, it is small but no longer negligible, and later sums shift it the most.
            far = 2 ** random.uniform(-22, -10, (len(near), 1))
            found.append(self._inside(near * (1 + steps * far)))
        return np.vstack(found)

    def _inside(self, rows: NDArray[Any]) -> Any:
        inside = rows.clip(*self._box)
        return (inside if self._is_float else inside.round()).astype(self._type)

    def _varied(self, given: Values) -> Values:
        """Some inputs move: by steps of every size, to an end, or to any small size."""
        random, rows, (low, high) = self._random, given.astype(float), self._box
        shape, signs = rows.shape, self._random.choice([-1, 1], rows.shape)
        least = np.log2(_NEAR_ZERO * self._sizes)
        if self._is_float:
            least = np.where(random.random((len(rows), 1)) < 0.4, -149, least)
        moves = [
            rows + signs * (high - low) * 2 ** random.uniform(-26, 0, shape),
            rows * 2 ** random.normal(0, 3, shape),
            signs * 2 ** (least + (np.log2(self._sizes) - least) * random.random(shape)),
            np.where(signs < 0, low, high),
            rows * (1 + signs * 2 ** random.uniform(-24, 0, shape)),
            random.permutation(rows),
        ]
        moved = np.choose(random.choice(6, shape, p=[0.25, 0.1, 0.25, 0.05, 0.25, 0.1]), moves)
        is_moved = random.random(shape) < random.uniform(1 / shape[1], 1, (len(rows), 1))
        return np.asarray(self._inside(np.where(is_moved, moved, rows)))
