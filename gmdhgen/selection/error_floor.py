"""The error that the counts alone leave, which no search can get under."""

from collections.abc import Sequence

import numpy as np

from gmdhgen.data.dataset import Dataset
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Point
from gmdhgen.selection.evaluator import Evaluator
from gmdhgen.signature import Signature

# More than the margin that a search keeps under the user's limit.
_OUT_OF_REACH = 1.05
_NEARLY = 1.03


def is_at_the_floor(points: Sequence[Point], judge: Evaluator) -> bool:
    """Whether no model can keep the limit, and one of these comes about as near as any can."""
    goal = judge.goal
    if not (judge.word_bits and goal.budget.limits_largest_error) or judge.angles:
        return False
    best = goal.best_affordable(points)
    if best is None or not best.keeps_shapes or goal.error(best.errors) <= _OUT_OF_REACH:
        return False
    floor = least_error_ratio(judge.judged, judge.signature, goal.budget)
    return floor > _OUT_OF_REACH and goal.error(best.errors) <= _NEARLY * floor


def least_error_ratio(rows: Dataset, signature: Signature, budget: Budget) -> float:
    """Rows whose inputs round to the same counts get one answer, and that is a whole count."""
    counts = np.array([c.counts_of(x) for c, x in zip(signature.inputs, rows.x.T, strict=True)])
    order = np.lexsort([rows.y, *counts])
    starts = np.flatnonzero(np.r_[True, np.diff(counts[:, order]).any(axis=0)])
    low, high = rows.y[order[starts]], rows.y[order[np.roll(starts, -1) - 1]]
    below, above, step = budget.tolerances(low), budget.tolerances(high), signature.output.step
    best = (low * above + high * below) / (below + above) / step
    answers = step * np.array([np.floor(best), np.ceil(best)])
    return float(np.maximum(abs(answers - low) / below, abs(answers - high) / above).min(0).max())
