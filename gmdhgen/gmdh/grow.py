"""The grow search: works up through the sizes, and hands each size's best to the evaluator."""

import math

from gmdhgen.gmdh.adapting import Adapter
from gmdhgen.gmdh.archive import WINDOW, Archive, Candidate
from gmdhgen.gmdh.breeding import PRUNING
from gmdhgen.gmdh.finishing import finish, with_finer_curves
from gmdhgen.gmdh.pacing import EFFORTS, OVERSHOOT, Pacing
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.quotients import Divider
from gmdhgen.gmdh.replay import Replay
from gmdhgen.model.front import Point
from gmdhgen.selection.evaluator import Job, Progress
from gmdhgen.selection.thinning import worthwhile

_FIRST_LEVELS = 8
_MOST_TRIMS = 6
# With no error to reach, one evaluated network in so many levels is enough.
_SPARSE_LEVELS = 6
# Luck will not bring an error down by this factor.
_FAR_FROM_LIMIT = 2.5
# A network this near its limit is finished again, once rows that break it have joined the fit.
_NEAR_MISS = 2.0
_FEEDBACK_ROUNDS = 2
# This near a teacher's own error, no gain is left.
_NEAR_TEACHER = 1.015
_RIVALLED_OVERSHOOT = 1
_MOST_SLOWDOWN = 8
# Pruning seldom leaves less than this share of a network's cycles.
_TRIMMED = 0.8
# The bytes of finer curves count as this factor on the cost, at least.
_REFINED = 1.1
_MOST_REFINED = 3
# Finer curves are unlikely to divide the error by more.
_REFINING_GAIN = 8


def grow(job: Job, progress: Progress) -> list[Point]:
    return _Growth(job).run(progress)


class _Growth:
    def __init__(self, job: Job) -> None:
        self.effort = EFFORTS[job.effort]
        self.problem = Problem(job, self.effort.rows)
        self.evaluator, self.goal = job.evaluator, job.evaluator.goal
        is_minor = job.share < 0.5
        self.divider, self.replay = Divider(self.problem), Replay(job)
        self.points: list[Point] = []
        self.finished: list[Candidate] = []
        # A plain table may already do the job. A network can then be only quicker, or smaller.
        self.rivals = [
            point
            for point in job.rivals
            if self.goal.accepts(point) and self.goal.budget.limits_error
        ]
        self.has_table = any(point.network.is_plain_table for point in self.rivals)
        self.pacing = Pacing(job, self.problem, self.has_table)
        self.polish_steps = 0 if is_minor else self.effort.polish_steps
        self.adapter = Adapter(self.problem, self.effort.teacher_rows * (2 if is_minor else 3) // 3)
        # Only a rival whose error can be believed ends the search.
        self.is_rivalled = bool(self.rivals) and (
            self.evaluator.holds_rows_out or self.evaluator.is_complete
        )
        self.first_expansions = 2 if is_minor and job.effort == "quick" else 3

    @property
    def archive(self) -> Archive:
        return self.adapter.breeder.archive

    def run(self, progress: Progress) -> list[Point]:
        self._finish(self.archive.best(1))
        if not self.problem.scaling.columns:
            return self.points
        for level in range(1, self.pacing.most_levels + 1):
            self.adapter.adapt(level, self.effort.trial_rows // (2 if self.pacing.is_ample else 1))
            self.divider.offer(self.adapter.breeder, level)
            is_past = self._is_outrun(self.problem.free_cycles + level * self.problem.level_cycles)
            self._breed(level, is_past)
            ripe = level - (_RIVALLED_OVERSHOOT if is_past else OVERSHOOT)
            if ripe > 0 and self._is_worth_finishing(ripe):
                self._finish_level(ripe)
            self.pacing.owes_error_limit &= not self._reaching()
            progress((level / self.pacing.planned) ** 2)
            leader = self.archive.best(level)
            is_far = self._likely_error(leader) > _FAR_FROM_LIMIT
            is_too_late = self.has_table and not self._may_count(leader)
            if is_too_late or self.pacing.has_stalled(self.archive, level, is_far):
                break
            if self._has_enough():
                break
        # The window may have improved since it was evaluated.
        for late in range(max(level - WINDOW, 1), level + 1):
            leader = self.archive.best(late)
            if (late == level or self._is_near_a_limit(leader)) and self._may_count(leader):
                self._finish_level(late)
        if self.goal.budget.limits_error or not self.pacing.is_ample:
            self._trim()
        self._refine_curves()
        return self.points

    def _trim(self) -> None:
        """Prunes the model that would be chosen, for as long as that gives a better choice."""
        trimmed = None
        for _ in range(_MOST_TRIMS):
            chosen = self.goal.choose(worthwhile(self.points, self.goal))
            level = self.finished[self.points.index(chosen)].level
            if chosen is trimmed or level == 1 or self._is_beaten(chosen, _TRIMMED):
                return
            trimmed = chosen
            breeder = self.adapter.breeder
            breeder.expand(self.archive.best(level), breeder.slope(level), PRUNING)
            for smaller in range(max(level - 3, 1), level + 1):
                self._finish_level(smaller)

    def _refine_curves(self) -> None:
        """Those of the choice, and of the quicker networks that might then take its place."""
        chosen = self.goal.choose(worthwhile(self.points, self.goal))
        pairs = zip(self.points, self.finished, strict=True)
        curved = [
            (self.goal.error(point.errors), candidate)
            for point, candidate in pairs
            if candidate.network.curves
            and not self._is_beaten(point, _REFINED)
            and (point.cost.cycles <= chosen.cost.cycles or self.goal.affords(point.cost))
        ]
        for error, candidate in sorted(curved, key=lambda pair: pair[0])[:_MOST_REFINED]:
            is_near = error < _REFINING_GAIN * self.goal.error(chosen.errors)
            if is_near and (finer := with_finer_curves(candidate, self.adapter.rows, self.problem)):
                self._finish(finer)

    def _breed(self, level: int, is_outrun: bool) -> None:
        due = self.pacing.start(level)
        # Whatever the debt, the line must go on, and the cheap first steps must be sound.
        is_last = min(map(self.archive.leading_score, (level, level + 1))) == math.inf
        first = 1 if is_outrun else self.first_expansions
        owed = first if level <= _FIRST_LEVELS else int(is_last)
        polish_steps = 0 if self.pacing.is_ample else self.polish_steps
        self.replay.breed(self.adapter.breeder, level, due, owed, polish_steps)

    def _reaching(self) -> list[Point]:
        # Training errors are too low, so without held rows the search goes well past.
        needed = 1.0 if self.evaluator.holds_rows_out or self.evaluator.is_complete else 0.25
        return [p for p in self.points if self.goal.error(p.errors) <= needed and p.keeps_shapes]

    def _has_enough(self) -> bool:
        goal, last = self.goal, self.points[-1]
        teacher, held_out = self.evaluator.teacher, last.basis.held_out
        is_near = teacher and held_out and held_out.rmse < _NEAR_TEACHER * teacher.rmse
        if is_near and last.keeps_shapes and not goal.budget.limits_error:
            return True
        if self._is_outrun(last.cost.cycles):
            # From so far off, the error takes at least twice the size.
            growth = 2 if goal.error(last.errors) > _REFINING_GAIN else 1
            most = _MOST_SLOWDOWN * goal.choose(self.rivals).cost.cycles
            if growth * last.cost.cycles > most or self._is_beaten(last, 1, growth):
                return True
        if goal.budget.limits_error:
            if not (reaching := self._reaching()):
                return goal.cost_ratio(last.cost) > 8 and len(self.points) > 20
            if not goal.could_prefer(last.cost.cycles, reaching):
                return True
        return not goal.affords(last.cost)

    def _is_outrun(self, cycles: float) -> bool:
        """Whether a rival would be chosen over any network this slow."""
        if not self.is_rivalled or self.goal.could_prefer(cycles, self.rivals):
            return False
        return cycles > self.goal.burdened_cycles(self.goal.choose(self.rivals))

    def _is_beaten(self, point: Point, share: float = 1, growth: float = 1) -> bool:
        """Whether, at this `share` of its cost, it is no choice and no way to save flash either."""
        cost = point.cost
        return self._is_outrun(share * cost.cycles) and self._is_large(
            share * growth * cost.flash_bytes
        )

    def _is_large(self, flash_bytes: float) -> bool:
        return not self.has_table or flash_bytes > min(p.cost.flash_bytes for p in self.rivals)

    def _may_count(self, candidate: Candidate) -> bool:
        """By its estimated size, before the work of finishing it."""
        cycles, flash_bytes = self.problem.size(candidate.network.structure)
        return not (self._is_outrun(_TRIMMED * cycles) and self._is_large(_TRIMMED * flash_bytes))

    def _is_worth_finishing(self, level: int) -> bool:
        leader = self.archive.best(level)
        is_dense = self.goal.budget.limits_error and not self.pacing.is_ample
        stride = 0 if is_dense else level // _SPARSE_LEVELS
        is_due = level >= self.finished[-1].level + max(stride, self.effort.stride)
        return is_due or self._is_near_a_limit(leader)

    def _is_near_a_limit(self, leader: Candidate) -> bool:
        """Judged by scaling the last evaluated point by the leader's size and score."""
        last, point, goal = self.finished[-1], self.points[-1], self.goal
        cycles_a_level = self.problem.level_cycles / point.cost.cycles
        growth = 1 + (leader.level - last.level) * cycles_a_level
        if abs(goal.cost_ratio(point.cost) * growth - 1) < 3 * self.problem.level_cycles / (
            point.cost.cycles * growth
        ):
            return True
        return goal.budget.limits_error and 0.7 < self._likely_error(leader) < 1.3

    def _likely_error(self, leader: Candidate) -> float:
        fall = math.exp(min(leader.score - self.finished[-1].score, 50) / 2)
        return self.goal.error(self.points[-1].errors) * fall

    def _finish_level(self, level: int) -> None:
        """The best network up to this size or, if that cannot be had, a runner-up."""
        leader = self.archive.best(level)
        if leader in self.finished:
            return
        for candidate in self.archive.levels[leader.level][:3]:
            point = self._finish(candidate)
            # Networks of one size differ by a few percent in cycles.
            if point and not 1 < self.goal.cost_ratio(point.cost) < 1.015:
                return

    def _finish(self, candidate: Candidate) -> Point | None:
        meter = self.problem.meter
        work = meter.work
        point = finish(candidate, self.adapter.rows, self.problem, self.is_rivalled)
        for _ in range(_FEEDBACK_ROUNDS):
            is_fed = point is not None and self.problem.learn_from(point)
            if not (point and is_fed and self.goal.error(point.errors) < _NEAR_MISS):
                break
            point = finish(candidate, self.adapter.rows, self.problem, self.is_rivalled) or point
        meter.work = work
        if point:
            self.points.append(point)
            self.finished.append(candidate)
        return point
