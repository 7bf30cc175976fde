"""Which arithmetics a job with a float interface is searched in, if it names none.

The cheapest that has bits enough comes first, and another follows only if it may do better.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import typical_size
from gmdhgen.fixed.inside import counts_inside
from gmdhgen.ir.program import Word
from gmdhgen.model.front import Point
from gmdhgen.pipeline.task import Task
from gmdhgen.selection.settling import Front
from gmdhgen.signature import Column, Signature

# Arithmetics are compared on a network of so many sums, and as many products.
_OPERATIONS = 12
# Fewer bits must save this share of the time.
_LEAST_SAVING = 0.15
# A limit on time that allows so many float sums, and as many products, holds no search back.
_AMPLE_OPERATIONS = 50
# A limit on the largest error must be so many counts. The RMS error's may be a quarter of that.
_LEAST_COUNTS = 2
# Between these shares of an input's values there must be so many counts.
_SHARES, _LEAST_COUNTS_BETWEEN = (0.15, 0.3, 0.5, 0.7, 0.85), 32
# Under this RRSE, rounding is a good part of the error.
_ROUNDING_RRSE = {"fixed16": 2e-3, "fixed32": 1e-7}
# More bits are tried for a model that is within this factor of its limit, or of the best.
_NEAR_LIMIT, _NEAR_BEST = 1.5, 3
# Tables and reductions serve so many inputs.
_TABLE_INPUTS = 2


class Stage(NamedTuple):
    """One arithmetic to search in: floats, or integers with their counts for each output."""

    word: Word | None = None
    counts: tuple[Signature, ...] = ()
    # Points that keep the budget already, so that it need only try to be quicker.
    rivals: tuple[Point, ...] = ()
    # Reductions come first. They pick their own counts, or take a float's bits.
    reduces: bool = False

    def of_output(self, number: int) -> "Stage":
        return self._replace(counts=self.counts[number : number + 1])


FLOATS = Stage()


def stages(tasks: Sequence[Task], front: Front) -> Iterator[Stage]:
    """The caller fills the front after each."""
    task, goal, words = tasks[0], front.goal, _cheaper_words(tasks)
    has_tables = not tasks[1:] and np.count_nonzero(np.ptp(task.data.x, axis=0)) <= _TABLE_INPUTS
    # Of the ways to work in counts, only a reduction's result is wrapped.
    has_angles = any(each.signature.has_angles for each in tasks)
    offered = [*_with_counts(tasks, [] if has_angles else words), FLOATS]
    offered[0] = offered[0]._replace(reduces=bool(words and has_tables))
    for stage, following in pairwise(offered):
        yield stage
        if not front.entries or _may_gain(tasks, front, stage, following):
            continue
        chosen, least = front.favourite(), typical_size(goal.target, "float32", {"muls": 1}).cycles
        is_met = goal.budget.limits_error and goal.accepts(chosen)
        if has_tables and is_met and chosen.cost.cycles > least:
            yield Stage(rivals=(chosen,))
        return
    yield offered[-1]


def _cheaper_words(tasks: Sequence[Task]) -> list[Word]:
    """Those that this job may use, and that are quicker than floats on its chip."""
    task, budgets = tasks[0], [each.goal.budget for each in tasks]
    options, target, most = task.options, task.goal.target, task.goal.budget.max_cycles
    is_open = not (options.arithmetic or options.polynomial or task.units)
    # No count holds a float's every turn.
    is_open &= not any(column.turn for column in task.signature.inputs)
    is_open &= (options.family, options.method) == ("gmdh", "grow")
    if not is_open or options.coefficients == "external":
        return []
    if not any(budget.limits_error for budget in budgets):
        ample = typical_size(target, "float32", dict.fromkeys(("adds", "muls"), _AMPLE_OPERATIONS))
        if not budgets[0].limits_cost or (most and most >= len(tasks) * ample.cycles):
            return []
    offered = filter(target.offers, get_args(Word))
    return [word for word in offered if _is_cheaper(tasks, word, None)]


def _with_counts(tasks: Sequence[Task], words: Sequence[Word]) -> list[Stage]:
    found: list[Stage] = []
    for word in reversed(words):
        if not found or _is_cheaper(tasks, word, found[0].word):
            with suppress(OverflowError):
                found.insert(0, Stage(word, tuple(_counts(each, word) for each in tasks)))
    return found


def _is_cheaper(tasks: Sequence[Task], word: Word, wider: Word | None) -> bool:
    return _cycles(tasks, word) < (1 - _LEAST_SAVING) * _cycles(tasks, wider)


def _cycles(tasks: Sequence[Task], word: Word | None) -> float:
    inputs = min(len(tasks[0].signature.inputs), _OPERATIONS // 2)
    counts = {"adds": _OPERATIONS, "muls": _OPERATIONS, "inputs": inputs}
    counts |= {"unpacks": inputs, "packs": 1} if word else {}
    return typical_size(tasks[0].goal.target, word or "float32", counts).cycles


def _counts(task: Task, word: Word) -> Signature:
    """Raises OverflowError if they are too coarse for the rows or the limits."""
    x, y, budget = task.data.x, task.data.y, task.goal.budget
    counts = counts_inside(task.signature, x, word, has_room=not task.sheet)
    limits = [4 * budget.most_rmse(y.std())] * budget.limits_mean_error
    limits += [budget.tolerances(y).min()] if budget.limits_largest_error else []
    is_fine = min(limits, default=np.inf) >= _LEAST_COUNTS * counts.output.step
    if not (is_fine and all(map(_tells_apart, counts.inputs, x.T))):
        raise OverflowError(f"{word} has too few bits")
    return counts


def _tells_apart(column: Column, values: Floats) -> bool:
    """Over many decades, most values would share a few counts."""
    distinct = np.unique(values)
    gaps = np.diff(np.quantile(distinct, _SHARES))
    return len(distinct) == 1 or bool(gaps.min() >= _LEAST_COUNTS_BETWEEN * column.step)


def _may_gain(tasks: Sequence[Task], front: Front, last: Stage, following: Stage) -> bool:
    """Judged by the best model so far of a size that the following arithmetic could afford."""
    goal, chosen = front.goal, front.favourite()
    budget, is_accepted = goal.budget, goal.accepts(chosen)
    if is_accepted and budget.limits_error:
        return False
    if not (goal.affords(chosen.cost) and chosen.keeps_shapes):
        return True
    share = _cycles(tasks, last.word) / _cycles(tasks, following.word)
    most = share * (budget.max_cycles or np.inf)
    points = [entry.point for entry in front.entries if entry.point.cost.cycles <= most]
    if not points:
        return False
    peer = min(points, key=lambda point: goal.error(point.errors))
    error, each = goal.error(peer.errors), peer.misfit.outputs or [peer.misfit]
    lacks_bits = any(own.rrse < _ROUNDING_RRSE[str(last.word)] for own in each)
    if lacks_bits and error <= _NEAR_BEST * goal.error(chosen.errors):
        return True
    # A few rows can break a limit on the largest error, where the counts are too coarse for them.
    is_exact = tasks[0].formula or tasks[0].sheet
    is_local = bool(is_exact and budget.max_cycles is None) and budget.limits_largest_error
    return budget.limits_error and (error <= _NEAR_LIMIT or is_local)
