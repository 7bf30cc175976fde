"""Shares the cycles and the bytes between a network and step tables, for several sizes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.cache import cached
from gmdhgen.cost.step_counts import step_counts
from gmdhgen.ir.program import Function
from gmdhgen.ir.steps import (
    MOST_BYTES,
    MOST_TABLES,
    TOP_LEVEL,
    Quantiser,
    Steps,
    table_size,
)
from gmdhgen.model.front import STEPS, Description, Point
from gmdhgen.selection.evaluator import Job, Progress
from gmdhgen.selection.joining import joined
from gmdhgen.selection.jumps import LEAST_GAIN
from gmdhgen.signature import Shape
from gmdhgen.steps.growing import Ensemble
from gmdhgen.steps.quantisers import quantisers_for
from gmdhgen.steps.teacher import Teacher, TransferSet, small_table_teacher, teacher_for
from gmdhgen.steps.trend import Trend


class _Effort(NamedTuple):
    rows: int
    teacher_size: float
    points: int  # in the transfer set, for tables of the usual allowance
    passes: int


_EFFORTS = {
    "quick": _Effort(4000, 0.3, 3000, 1),
    "normal": _Effort(16_000, 1.0, 12_000, 5),
    "thorough": _Effort(40_000, 1.5, 20_000, 8),
}
# What a fold's run gets of the teacher's size, the points and the passes.
_MINOR_SHARE = 0.6
# One fold without step tables would spoil their error, so a fold is slower to rule them out.
_MINOR_LENIENCY = 1.4
_NEAR_TEACHER = 1.02
_USUAL_BYTES = 2048
# The smooth part may take these shares of the cycles and of the bytes.
_TREND_SHARES = (0.12, 0.27, 0.55)
_QUANTISERS_SHARE = 0.35
_MOST_INPUTS = 12
_LEAST_IMPORTANCE = 0.001
# By the bits that its comparisons tell, how many of the smallest tables one table is worth.
_WORTH = {2: 1, 3: 2.4, 4: 4.6, 5: 8, 6: 13, 7: 19, 8: 27}
_LEAST_TABLES = 2
_ENTRIES_A_ROW = 24
_CUTS = 1300
# Fewer tables than this get more passes, and more get fewer.
_USUAL_TABLES = 30
# A sum of zero would be quicker to scale and add than a real one.
_ANY_OFFSET = 154.0
_TRIAL_CUTS, _TRIAL_TABLES = 64, 24
# The passes after a trial gain more where there are more tables, by up to this share of the loss.
_TRIAL_HANDICAP = 0.25
# Each smaller model has this share of the cycles: with an error limit to meet, and with none.
_FINE_RUNG, _COARSE_RUNG = 0.7, 0.4
_COARSE_RUNGS = 3
# Of the unit that fits the widest table into a byte. A finer one cuts off rare entries.
_UNIT_SHARES = (2.0, 1.0, 0.5, 0.25)


@dataclass(frozen=True)
class _Plan:
    base: Point | None
    quantisers: list[int]
    depth: int
    count: int
    inputs: int

    @property
    def worth(self) -> float:
        """Comparisons of one input depend on each other, so some cells can never be reached."""
        each, more = divmod(self.depth, self.inputs)
        bits = math.log2((each + 1) ** (self.inputs - more) * (each + 2) ** more)
        return self.count * float(np.interp(bits, [*_WORTH], [*_WORTH.values()]))


def step_teacher(job: Job) -> Teacher | None:
    """None unless step tables are worth trying."""
    evaluator, effort = job.evaluator, _effort(job)
    budget, signature = evaluator.goal.budget, evaluator.signature
    # With no limit, the description length chooses, and that never pays for so many entries.
    if evaluator.is_complete or not (budget.limits_error or budget.limits_cost):
        return None
    # Their levels and their sum are signed.
    if "i64" in (signature.input_type, signature.output_type):
        return None
    if len((signature.output.shape or Shape()).directions) == len(signature.inputs):
        return None
    random = np.random.default_rng([*job.seed, 1])
    if evaluator.teacher:
        return small_table_teacher(evaluator.teacher, random)
    rows = evaluator.train.at_most(effort.rows)
    leniency = _MINOR_LENIENCY if _is_minor(job) else 1
    return cached(teacher_for, rows, effort.teacher_size, random, leniency)


def with_steps(
    job: Job, teacher: Teacher, networks: Sequence[Point], progress: Progress
) -> list[Point]:
    """Models that add step tables to one of `networks`, or to a constant."""
    if (shared := job.evaluator.teacher) and not (goal := job.evaluator.goal).budget.limits_error:
        # No model gets under the teacher's error, so the steps could not earn their place.
        errors = (p.misfit.rmse for p in networks if goal.accepts(p))
        if (1 - LEAST_GAIN) * min(errors, default=math.inf) < _NEAR_TEACHER * shared.rmse:
            return []
    return [*_Search(job, teacher, networks).points(progress)]


def _is_minor(job: Job) -> bool:
    return job.share < 0.5


def _effort(job: Job) -> _Effort:
    rows, size, points, passes = _EFFORTS[job.effort]
    share = _MINOR_SHARE if _is_minor(job) else 1.0
    return _Effort(rows, share * size, round(share * points), math.ceil(share * passes))


class _Search:
    def __init__(self, job: Job, teacher: Teacher, networks: Sequence[Point]) -> None:
        self.evaluator, self.effort = job.evaluator, _effort(job)
        self.signature, self.goal = job.evaluator.signature, job.evaluator.goal
        self.teacher, self.random = teacher, np.random.default_rng([*job.seed, 2])
        self.networks = [
            point for point in networks if point.keeps_shapes and point.program.core.used_inputs()
        ]
        self.allowance = min(self.goal.table_allowance, MOST_BYTES)
        self.quantisers = self._quantisers()
        self.middle = float(teacher.data.y.mean()) / self.signature.output.step

    def _given(self, x: Floats) -> Values:
        return self.signature.counts_of(x) if self.evaluator.word_bits else x

    def _quantisers(self) -> list[Quantiser]:
        """The most telling first. A step along an input could break a shape that it is to keep."""
        importance, given = self.teacher.importance, self._given(self.teacher.data.x)
        shaped = (self.signature.output.shape or Shape()).directions
        order = np.argsort(-importance, kind="stable").tolist()
        free = [at for at in order if at not in shaped and importance[at] > _LEAST_IMPORTANCE]
        kind = self.signature.input_type
        return [
            each for at in free[:_MOST_INPUTS] for each in quantisers_for(at, given[:, at], kind)
        ]

    def points(self, progress: Progress) -> Iterator[Point]:
        budget = self.goal.budget
        cycles = budget.max_cycles or math.inf
        plans = self._plans(cycles, self.allowance)
        if not plans:
            return
        largest = max(plan.count * table_size(plan.depth) for plan in plans)
        self._study(round(self.effort.points * np.clip(largest / _USUAL_BYTES, 0.5, 9) ** 0.5))
        rung, room, done = _FINE_RUNG if budget.limits_error else _COARSE_RUNG, self.allowance, 0
        # Under a small table's teacher, the networks fill the shortlist well enough.
        rungs = 1 if self.evaluator.teacher else _COARSE_RUNGS
        while plans and (budget.limits_error or done < rungs):
            # With no error limit the smaller models only fill the shortlist, so they get less care.
            is_minor = done > 0 and not budget.limits_error
            plan = plans[:2][-1] if is_minor else self._best_of(plans)
            point = self._fitted(plan, 1 if is_minor else self.effort.passes)
            if point is None:
                return
            yield point
            done += 1
            progress(1 - rung**done)
            cycles = rung * min(cycles, point.cost.cycles)
            # Without a limit on flash, every byte counts against a model.
            room *= 1 if budget.max_flash else rung**0.5
            plans = self._plans(cycles, room)

    def _study(self, points: int) -> None:
        transfer = self.teacher.transfer_set(points, self.random)
        self.transfer = TransferSet(
            self._given(transfer.x), transfer.y / self.signature.output.step, transfer.weights
        )
        kind, x = self.signature.input_type, self.transfer.x
        self.levels = np.array([each.levels(x[:, each.position], kind) for each in self.quantisers])

    def _plans(self, cycles: float, room: float) -> list[_Plan]:
        """One for each share of the smooth part. `room` is the bytes for all tables."""
        if not self.quantisers:
            return []
        whole = self._plan(None, cycles, room)
        if whole is None:
            return []
        cycles_used = min(cycles, self._size(whole.quantisers, whole.depth, whole.count)[0] * 1.5)
        least = min((point.cost.flash_bytes for point in self.networks), default=0)
        bases: list[Point] = []
        for share in _TREND_SHARES:
            fitting = [
                point
                for point in self.networks
                if point.cost.cycles <= share * (cycles if cycles < math.inf else cycles_used)
                and point.cost.flash_bytes - least <= share * room
            ]
            best = min(fitting, key=lambda point: point.misfit.rmse, default=None)
            bases += [best] if best and not any(best is each for each in bases) else []
        return [whole, *filter(None, (self._plan(base, cycles, room) for base in bases))]

    def _plan(self, base: Point | None, cycles: float, room: float) -> _Plan | None:
        """The depth at which the tables that fit are worth the most."""
        quantisers = [*range(len(self.quantisers))]
        spare = cycles - (base.cost.cycles if base else 0)
        while (
            len(quantisers) > 1 and self._quantisers_cycles(quantisers) > _QUANTISERS_SHARE * spare
        ):
            quantisers.pop()
        smooth = base.program.core if base else self.middle
        blank = partial(self._blank, quantisers, 1, 1)
        try:
            program = joined(
                smooth, blank, 2.0, _ANY_OFFSET, self.signature, self.evaluator.arithmetic
            )
        except OverflowError:
            return None
        cost, budget = (
            self.evaluator.cost(program),
            self.goal.budget,
        )
        if cost.ram_bytes > min(budget.max_ram or math.inf, self.goal.target.ram_bytes or math.inf):
            return None
        flash = min(budget.max_flash or math.inf, self.goal.target.flash_bytes or math.inf)
        left = np.array([cycles - cost.cycles, flash - cost.flash_bytes]) + self._size(
            quantisers, 1, 1
        )
        room = min(room - program.core.table_bytes, _ENTRIES_A_ROW * len(self.teacher.data))
        plans, inputs = [], len({self.quantisers[at].position for at in quantisers})
        for depth in _WORTH:
            one, two = (self._size(quantisers, depth, count) for count in (1, 2))
            count = min(*(1 + (left - one) / (two - one)), room / table_size(depth), MOST_TABLES)
            if count >= _LEAST_TABLES:
                plans.append(_Plan(base, quantisers, depth, int(count), inputs))
        return max(plans, key=lambda plan: plan.worth, default=None)

    def _blank(self, quantisers: list[int], depth: int, count: int, first: int = 0) -> Steps:
        chosen = tuple(self.quantisers[at] for at in quantisers)
        cells = bytes(count * table_size(depth))
        return Steps(self.signature.input_type, chosen, depth, first, cells)

    def _size(self, quantisers: list[int], depth: int, count: int) -> Floats:
        """In cycles and in bytes."""
        blank = self._blank(quantisers, depth, count)
        cycles, code = self.evaluator.estimate(**step_counts(blank))
        return np.array([cycles, code + len(blank.cells)])

    def _quantisers_cycles(self, quantisers: list[int]) -> float:
        return float((self._size(quantisers, 1, 1) - self._size(quantisers[:1], 1, 1))[0])

    def _start(
        self, plan: _Plan, rows: Values, cuts: int
    ) -> tuple[TransferSet, Trend | None, Ensemble]:
        transfer = self.transfer.rows(rows)
        trend = Trend(plan.base.program.core, self.signature, transfer.x) if plan.base else None
        misses = transfer.y - (trend.values if trend else self.middle)
        levels = self.levels[plan.quantisers][:, rows]
        return transfer, trend, Ensemble(levels, transfer.weights, misses, plan.depth, cuts)

    def _best_of(self, plans: list[_Plan]) -> _Plan:
        """By a rough fit to a part of the transfer set, judged on the rest of it."""
        order = self.random.permutation(len(self.transfer.y))
        own, other = np.split(order, [3 * len(order) // 4])
        most = max(plan.worth for plan in plans)

        def loss(plan: _Plan) -> float:
            _, trend, tables = self._start(plan, own, _TRIAL_CUTS)
            tables.grow_to(math.ceil(min(_TRIAL_TABLES / plans[0].count, 1) * plan.count))
            _refit(tables, trend, 2)
            judged = self.transfer.rows(other)
            misses = judged.y - tables.sums(self.levels[plan.quantisers][:, other])
            handicap = _TRIAL_HANDICAP * (1 - plan.worth / most)
            misses -= trend.at(judged.x) if trend else self.middle
            return judged.loss(misses) * (1 + handicap)

        return min(plans, key=loss) if len(plans) > 1 else plans[0]

    def _fitted(self, plan: _Plan, passes: int) -> Point | None:
        cuts = int(np.clip(_CUTS / len(plan.quantisers), 48, TOP_LEVEL))
        transfer, trend, tables = self._start(plan, np.arange(len(self.transfer.y)), cuts)
        tables.grow_to(plan.count)
        for _ in range(round(passes * np.clip(_USUAL_TABLES / plan.count, 0.6, 1.6))):
            _refit(tables, trend, 2)
            tables.regrow(self.random)
        _refit(tables, trend, 6)
        # The plan's cycles did not know the tables' values, which the float library's follow.
        while point := self._point(plan, transfer, trend, tables):
            if (excess := self.goal.cost_ratio(point.cost) - 1) <= 0:
                return point
            surplus = math.ceil(excess * len(tables.tables))
            if len(tables.tables) - surplus < _LEAST_TABLES:
                break
            tables.drop(surplus)
        return None

    def _point(
        self, plan: _Plan, transfer: TransferSet, trend: Trend | None, tables: Ensemble
    ) -> Point | None:
        if not 0 < (widest := tables.widest_span / TOP_LEVEL) < math.inf:
            return None
        widest = 2.0 ** math.ceil(math.log2(widest)) if self.evaluator.word_bits else widest
        rounded = {share * widest: tables.in_bytes(share * widest) for share in _UNIT_SHARES}
        unit = min(rounded, key=lambda unit: transfer.loss(rounded[unit][1]))
        quantisers = [self.quantisers[at] for at in plan.quantisers]
        steps = partial(
            Steps.of, self.signature.input_type, quantisers, tables.tests, rounded[unit][0]
        )
        smooth: Function | float = trend.core if trend else self.middle
        with suppress(OverflowError):
            rest = (
                transfer.y
                - (trend.values if trend else self.middle)
                - unit * steps(0).sums(transfer.x)
            )
            offset = float(np.average(rest, weights=transfer.weights))
            program = joined(smooth, steps, unit, offset, self.signature, self.evaluator.arithmetic)
            nodes = 1 + (plan.base.network.nodes if plan.base else 0)
            return self.evaluator.point(program, Description(STEPS, nodes, ()))
        return None


def _refit(tables: Ensemble, trend: Trend | None, rounds: int) -> None:
    for _ in range(rounds):
        if trend:
            tables.misses = trend.refit(tables.misses, tables.weights)
        tables.refit()
