"""What is learned from one set of rows before any limit on cost has a say."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Indices, Integers
from gmdhgen.cache import cached
from gmdhgen.signature import Signature
from gmdhgen.trees.boosting import Ensemble, Style, boosted
from gmdhgen.trees.growing import Grower, Grown
from gmdhgen.trees.teaching import beliefs, made_up_rows

# Stumps that are held back suit noisy tables, and deeper trees those with exact rules.
STYLES = (
    Style(leaves=2, most_tests=50, rate=0.5, ridge=8.0, choice=0.4),
    Style(leaves=4, most_tests=260, rate=0.7, ridge=0.5, choice=0.4),
    Style(leaves=8, most_tests=350, rate=0.7, ridge=0.3, choice=0.4),
)
_FEW_LEAVES, _MOST_LEAVES = 16, 400
# No model is grown beyond so many tests for each real row.
_TESTS_A_ROW = 0.4
_MOST_REAL_ROWS = 12_000
_MOST_MADE_UP, _MADE_UP_A_ROW = 5000, 8


class Rows(NamedTuple):
    """`mass` says how much each row weighs for each class."""

    x: Integers
    mass: Floats


class Lessons:
    """`work` multiplies the sizes of the ensembles and the number of made-up rows."""

    def __init__(self, x: Integers, y: Indices, signature: Signature, seed: int, work: float):
        self._x, self._y, self._signature = x, y, signature
        self._classes, self._seed, self._work = len(signature.output.labels), seed, work

    @cached_property
    def ensembles(self) -> dict[Style, list[Ensemble]]:
        return cached(_ensembles, self._x, self._y, self._signature, self._seed, self._work)

    @cached_property
    def real(self) -> Rows:
        """Of a long table, a sample that keeps the rare classes' rows."""
        chances = np.ones(len(self._y))
        if len(chances) > _MOST_REAL_ROWS:
            counts = np.bincount(self._y)
            chances = (_MOST_REAL_ROWS / np.count_nonzero(counts) / counts[self._y]).clip(max=1)
        drawn = self._random(len(STYLES)).random(len(chances)) < chances
        return Rows(self._x[drawn], np.eye(self._classes)[self._y[drawn]] / chances[drawn, None])

    @cached_property
    def taught(self) -> Rows:
        """The real rows, and made-up ones that together weigh as much."""
        real, random = self.real, self._random(len(STYLES) + 1)
        count = round(self._work * min(_MOST_MADE_UP, _MADE_UP_A_ROW * len(real.x)))
        x = made_up_rows(self._x, self._signature, count, random)
        teachers = [self.ensembles[style][-1] for style in STYLES[1:]]
        mass = np.vstack([real.mass, beliefs(teachers, x) * len(self._y) / count])
        distinct, which = np.unique(np.vstack([real.x, x]), axis=0, return_inverse=True)
        summed = np.array([np.bincount(which.ravel(), each) for each in mass.T], float).T
        return Rows(distinct, summed.round(6))

    def grown(self, rows: Rows, weights: Floats, criterion: str) -> Grown:
        """`weights` says what a miss of each class costs."""
        leaves = min(_MOST_LEAVES, _FEW_LEAVES + round(_TESTS_A_ROW * len(self._y) / 2))
        weighed = rows._replace(mass=rows.mass * weights)
        return cached(_grown, weighed, self._signature, criterion, leaves, self._seed)

    def _random(self, use: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, use])


def _ensembles(
    x: Integers, y: Indices, signature: Signature, seed: int, work: float
) -> dict[Style, list[Ensemble]]:
    grower, classes, found = Grower(x, signature), len(signature.output.labels), {}
    for at, style in enumerate(STYLES):
        most = min(work * style.most_tests, _TESTS_A_ROW * len(y))
        own = style._replace(most_tests=math.ceil(most))
        found[style] = [*boosted(grower, y, classes, own, np.random.default_rng([seed, at]))]
    return found


def _grown(rows: Rows, signature: Signature, criterion: str, leaves: int, seed: int) -> Grown:
    return Grower(rows.x, signature).grow(
        rows.mass.argmax(axis=1),
        rows.mass.sum(axis=1),
        np.arange(len(rows.x)),
        criterion=criterion,
        max_leaf_nodes=leaves,
        random_state=seed,
    )
