"""The grow search: works up through the sizes, and hands each size's best to the evaluator."""

import math
from dataclasses import dataclass

from gmdhgen.front import Point
from gmdhgen.gmdh.archive import Candidate
from gmdhgen.gmdh.breeding import Breeder
from gmdhgen.gmdh.knobs import K
from gmdhgen.gmdh.lower import describe, lower
from gmdhgen.gmdh.minimax import evened_out
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.tape import Bench
from gmdhgen.selection.evaluator import Job, Progress


@dataclass(frozen=True)
class _Effort:
    work: float  # in the meter's units, for a search that ends at _USUAL_LEVELS
    rows: int  # the most that any fit uses
    spacing: float  # the fall in score between evaluated networks, away from any limit


_EFFORTS = {
    "quick": _Effort(0.7e6, 4000, 0.5),
    "normal": _Effort(6e6, 20_000, 0.1),
    "thorough": _Effort(12e6, 40_000, 0.05),
}
_USUAL_LEVELS = 60
_MOST_LEVELS = 200
_UNLIMITED_LEVELS = 100
_MOST_EXPANSIONS = 6


def grow(job: Job, progress: Progress) -> list[Point]:
    return _Growth(job).run(progress)


class _Growth:
    def __init__(self, job: Job) -> None:
        self.effort = _EFFORTS[job.effort]
        self.problem = Problem(job, self.effort.rows)
        self.evaluator, self.goal = job.evaluator, job.evaluator.goal
        self.breeder = Breeder(self.problem)
        self.all_rows = Bench(self.problem.rows, self.problem.meter)
        self.points: list[Point] = []
        self.finished: set[int] = set()
        self.last: Candidate | None = None
        self.planned = self._planned_levels()
        total = K.work * job.share * self.effort.work * math.sqrt(self.planned / _USUAL_LEVELS)
        self.work_unit = total / sum(map(_level_weight, range(1, self.planned + 1)))

    def _planned_levels(self) -> int:
        cycles, problem = self.goal.budget.max_cycles, self.problem
        if cycles is None:
            return _USUAL_LEVELS
        affordable = (cycles - problem.free_cycles) / problem.level_cycles
        return min(max(round(affordable) + K.window, 10), _MOST_LEVELS)

    def run(self, progress: Progress) -> list[Point]:
        """A size is final once the search is a window past it: pruning no longer reaches it."""
        budget = self.goal.budget
        most = _MOST_LEVELS if budget.limits_error or budget.limits_cost else _UNLIMITED_LEVELS
        self._finish_level(1)
        level = 0
        while level < most and len(self.problem.rows.inputs):
            level += 1
            self._breed(level)
            self._finish_level(level - K.window)
            progress(min(level / self.planned, 1.0) ** 2)
            if self._has_stalled(level) or self._has_enough():
                break
        for last_level in range(level - K.window + 1, level + 1):
            self._finish_level(last_level, closely=True)
        return self.points

    def _breed(self, level: int) -> None:
        meter, breeder = self.problem.meter, self.breeder
        # Beyond the plan, the search only looks for the way out of a missed budget.
        weight = _level_weight(min(level, self.planned)) * (1 if level <= self.planned else 0.4)
        until = meter.work + self.work_unit * weight
        if level > 6:
            breeder.widen_if_needed(level)
        while True:
            slope = max(breeder.archive.slope(level), K.minslope * K.n1 / breeder.trial_rows)
            parent = breeder.archive.next_parent(level, K.window, K.fat * slope)
            if parent.expansions >= _MOST_EXPANSIONS:
                return
            breeder.expand(parent, slope, _MOST_LEVELS)
            if meter.work >= until:
                return

    def _has_stalled(self, level: int) -> bool:
        archive = self.breeder.archive
        if level <= K.patience:
            return False
        return archive.best(level - K.patience).score - archive.best(level).score < 1e-3

    def _has_enough(self) -> bool:
        goal, last = self.goal, self.points[-1]
        if goal.budget.limits_error:
            # Training rows flatter a model, so without held rows the search goes well past.
            needed = 1.0 if self.evaluator.holds_rows_out else 0.25
            if min(goal.error(point.errors) for point in self.points) > needed:
                return goal.cost_ratio(last.cost) > 4
            if goal.budget.max_cycles is None:
                return True
        return not goal.affords(last.cost)

    def _finish_level(self, level: int, closely: bool = False) -> None:
        if level < 1:
            return
        leader = self.breeder.archive.best(level)
        if self.last is not None and self.points:
            gain = self.last.score - leader.score
            if gain < self.effort.spacing and not (closely or self._is_near_a_limit(leader)):
                return
        work = self.problem.meter.work
        for candidate in self.breeder.archive.levels[leader.level][:3]:
            fingerprint = candidate.network.structure.fingerprint
            if candidate is leader and fingerprint in self.finished:
                break
            self.finished.add(fingerprint)
            if point := self._finish(candidate):
                self.points.append(point)
                self.last = candidate
                break
        self.problem.meter.work = work

    def _is_near_a_limit(self, leader: Candidate) -> bool:
        assert self.last is not None
        last = self.points[-1]
        growth = (leader.level + 3) / self.last.level
        fall = math.exp((leader.score - self.last.score) / 2)
        error = self.goal.error(last.errors) if self.goal.budget.limits_error else 0.0
        return (
            self.goal.cost_ratio(last.cost) * growth > 1
            or (error > 1 > error * fall / 1.3)
            or len(self.problem.rows) <= 2000
        )

    def _finish(self, candidate: Candidate) -> Point | None:
        """Refits on all rows until tame, and evaluates what the limits call for."""
        problem, network = self.problem, candidate.network
        for _ in range(3):
            fit, _loss = problem.fit_tamely(network, self.all_rows, candidate.damping, 6, 2e-3)
            network = fit.network
            if problem.guard.is_tame(network):
                break
        else:
            return None
        networks = [network]
        if self.goal.budget.limits_largest_error:
            networks += filter(problem.guard.is_tame, evened_out(network, problem))
        points = filter(None, map(self._evaluate, networks))
        return min(points, key=lambda point: self.goal.error(point.errors), default=None)

    def _evaluate(self, network: Network) -> Point | None:
        scaling = self.problem.scaling
        function = lower(network, scaling, self.problem.rows.inputs[:, :2000])
        if function is None:
            return None
        return self.evaluator.evaluate(function, describe(network, scaling, function))


def _level_weight(level: int) -> int:
    return level + 10
