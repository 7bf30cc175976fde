"""How much work each level of the grow search gets, and when more would be wasted."""

from typing import NamedTuple

from gmdhgen.gmdh.archive import Archive
from gmdhgen.gmdh.problem import Problem
from gmdhgen.selection.evaluator import Job


class Effort(NamedTuple):
    work: float  # in the meter's units, for a search that ends at _USUAL_LEVELS
    rows: int  # the most that any fit uses
    trial_rows: int  # the most that moves are tried on
    teacher_rows: int
    stride: int  # levels between evaluated networks, away from any limit
    polish_steps: int
    # Where integers inside a float function make a limit on time go much further.
    inside_levels: int


EFFORTS = {
    "quick": Effort(0.36e6, 4000, 600, 200, 5, 0, 36),
    "normal": Effort(4.4e6, 20_000, 1200, 450, 3, 25, 110),
    "thorough": Effort(12e6, 40_000, 2400, 600, 1, 40, 200),
}
_USUAL_LEVELS = 56
_MOST_LEVELS = 200
_UNLIMITED_LEVELS = 100
# Past the last affordable level, since pruning from there still improves it.
OVERSHOOT = 4
# About so many levels at a limit on time get a large network's work on top of their own. They
# start on a coarse grid, so that searches under nearby limits are the same.
_FOCUSED_LEVELS, _FOCUS_GRID = 12, 8
# Integers inside floats can make time ample. One level more is then far cheaper than a better
# network of each size, so a level's work falls, down to this share.
_AMPLE_SHARE = 0.28
_RIVALLED_SHARE = 0.4
# A teacher's own error hides the last gains of a longer search.
_DISTILLED_SHARE = 0.4
_PATIENCE = 18
# What the score must gain in so many levels: within the plan, and past it.
_LEAST_GAIN, _NOTICEABLE_GAIN = 0.006, 0.06
# Once most of the loss is rounding, only luck is left to find.
_ROUNDED_PATIENCE, _ROUNDED_GAIN = 10, 0.25


class Pacing:
    """Searches under different limits start alike, so a larger budget goes on from a smaller."""

    def __init__(self, job: Job, problem: Problem, has_table: bool) -> None:
        budget, effort = job.evaluator.goal.budget, EFFORTS[job.effort]
        self._meter = problem.meter
        # Until the search says that a network keeps it.
        self.owes_error_limit = budget.limits_error
        self.most_levels = _most_levels(job)
        work = job.share * effort.work * (_DISTILLED_SHARE if job.evaluator.teacher else 1)
        affordable, self.planned, self._focused = 0.0, _USUAL_LEVELS, range(0)
        if budget.max_cycles:
            affordable = (budget.max_cycles - problem.free_cycles) / problem.level_cycles
            # With an error limit too, a generous time limit is unlikely to be used up.
            most = _USUAL_LEVELS + 2 * OVERSHOOT if budget.limits_error else _MOST_LEVELS
            last = round(affordable) + OVERSHOOT
            self.planned = min(max(last, 10), most, self.most_levels)
            first = _FOCUS_GRID * round((last - _FOCUSED_LEVELS) / _FOCUS_GRID)
            self._focused = range(first, last + 1)
        elif has_table:
            work *= _RIVALLED_SHARE
        self._work, self._due, self._spare_share = work, 0.0, 1.0
        if job.evaluator.outer and budget.max_cycles:
            self._spare_share = (_USUAL_LEVELS / max(affordable, _USUAL_LEVELS)) ** 2

    @property
    def is_ample(self) -> bool:
        return not self.owes_error_limit and self._spare_share < _AMPLE_SHARE

    def start(self, level: int) -> float:
        """The meter's reading at which the level ends. A debt carries over, but savings do not."""
        weight = _level_weight(level) + _level_weight(_USUAL_LEVELS) * (level in self._focused)
        share = 1 if level <= self.planned else 0.5
        work = self._work * (1 if self.owes_error_limit else max(self._spare_share, _AMPLE_SHARE))
        unit = work / sum(map(_level_weight, range(1, _USUAL_LEVELS + 1)))
        self._due = min(self._due, self._meter.work) + share * unit * weight
        return self._due

    def has_stalled(self, archive: Archive, level: int, is_far_from_the_error: bool) -> bool:
        """Past the plan, only a gain that a user would notice keeps the search going."""
        may_give_up = is_far_from_the_error or not self.owes_error_limit
        is_rounded = may_give_up and archive.best(level).is_mostly_rounding
        if is_rounded and archive.gain(level, _ROUNDED_PATIENCE) < _ROUNDED_GAIN:
            return True
        if level > _USUAL_LEVELS and self.is_ample and self._meter.work > self._work:
            return True
        least = _LEAST_GAIN if level <= self.planned else _NOTICEABLE_GAIN
        if level > _USUAL_LEVELS and not self.owes_error_limit:
            # A level takes ever longer.
            least = _NOTICEABLE_GAIN * (level / _USUAL_LEVELS) ** 2
        return level > _PATIENCE and archive.gain(level, _PATIENCE) < least


def _most_levels(job: Job) -> int:
    budget, outer = job.evaluator.goal.budget, job.evaluator.outer
    if outer and budget.max_cycles and not budget.limits_error:
        # Never fewer than floats could have had.
        pair = outer.estimate(adds=1, muls=1).cycles - outer.estimate().cycles
        levels = round(2 * budget.max_cycles / pair) + 2 * OVERSHOOT
        return min(max(levels, EFFORTS[job.effort].inside_levels), _MOST_LEVELS)
    return _MOST_LEVELS if budget.limits_error or budget.limits_cost else _UNLIMITED_LEVELS


def _level_weight(level: int) -> int:
    """Larger networks take more work for each move that is tried."""
    return min(level, _USUAL_LEVELS) + 10
