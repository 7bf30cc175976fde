"""Decides whether a small table's searches imitate a teacher, or fit the rows and run in folds."""

import math
from collections.abc import Callable

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import Dataset
from gmdhgen.model.front import Point
from gmdhgen.options import FitOptions
from gmdhgen.selection.distillation import Teacher
from gmdhgen.selection.evaluator import Evaluator

_LEAST_CELLS = 60
_MOST_INPUTS = 16
# RRSEs of the teacher. Under the first the rows are as good as exact, and under the second they
# may be, as they may if noise is a small share of what it misses.
_EXACT, _NEARLY_EXACT = 0.003, 0.01
_LEAST_NOISE_SHARE = 0.3
# A search of exact rows can find their formula, and then leaves the teacher behind.
_AHEAD = 0.85
_MOST_LEVELS = 25
_MEASURED_DIGITS, _INSPECTED_ROWS = 6, 500


def teacher_for(
    judge: Evaluator, held: Indices, fold_search: Callable[[], list[Point]], options: FitOptions
) -> Teacher | None:
    """`judge` has all the rows. `fold_search` does without the `held` ones, and settles a doubt."""
    data = judge.train
    if not _may_distil(judge, options):
        return None
    # Equal weights are then the same to the bit under any limit, and so is the teacher.
    weights = judge.weights(data)
    teacher = Teacher(data, judge.signature, weights / weights.max(), options.effort, options.seed)
    rrse = teacher.rmse / data.y.std()
    if not _EXACT < rrse < math.inf:
        return None
    if rrse > _NEARLY_EXACT and teacher.noise_share > _LEAST_NOISE_SHARE:
        return teacher
    is_designed = max(len(np.unique(column)) for column in data.x.T) <= _MOST_LEVELS
    if not (is_designed or has_few_digits(data)):
        return None
    rows, bar = data.rows(held), _AHEAD * _sizes(teacher.misses[held])
    misses = (judge.predictions(point.program, rows) - rows.y for point in fold_search())
    return None if any((_sizes(each) < bar).all() for each in misses) else teacher


def has_few_digits(data: Dataset) -> bool:
    """As readings have, and computed outputs seldom do."""
    outputs = data.at_most(_INSPECTED_ROWS).y.tolist()
    return all(float(f"{each:.{_MEASURED_DIGITS}g}") == each for each in outputs)


def _sizes(misses: Floats) -> Floats:
    """A few rows can hold most of the squares, so the plain sizes must agree."""
    return np.array([np.linalg.norm(misses), np.abs(misses).sum()])


def _may_distil(judge: Evaluator, options: FitOptions) -> bool:
    data = judge.train
    if options.folds or options.group or options.method != "grow" or judge.signature.has_classes:
        return False
    # A later output's folds need the earlier outputs' own.
    if judge.goal.earlier or options.wrap or judge.knows_the_function or judge.lattice:
        return False
    # Rows beyond the table's own were made up, which is done only for exact ones.
    if len(data) > judge.basis.rows or len(judge.signature.inputs) > _MOST_INPUTS:
        return False
    cells = np.unique(data.x, axis=0, return_inverse=True)[1]
    means = np.bincount(cells, data.y) / np.bincount(cells)
    return len(means) >= _LEAST_CELLS and bool(np.ptp(means) > 1e-9 * np.abs(data.y).max())
