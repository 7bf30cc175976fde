"""Prices each reduction that a job allows, and has a search fit what the promising ones leave."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import Cost, price
from gmdhgen.data.dataset import Dataset, sample_indices
from gmdhgen.ir.program import Function, Program
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Point
from gmdhgen.reduce.interface import Interface, interfaces
from gmdhgen.reduce.problem import Problem
from gmdhgen.reduce.reductions import reductions
from gmdhgen.reduce.remainder import Remainder
from gmdhgen.selection.evaluator import Job, Search
from gmdhgen.selection.goal import Goal

_MOST_INPUTS = 2
_MOST_ROWS, _NEWEST_ROWS = 170_000, 2048
# The share of the tolerance that each rounding may take: at first, and if that fails.
_ROUNDING_SHARES = (0.25, 0.1)
_TRIES = {"quick": 2, "normal": 3, "thorough": 4}
# The tolerance is what is left if every rounding is at its worst, which may never be.
_NEARLY = 1.15
_LEAST_MEASURED, _LEAST_ROOM, _ROOMIER = 0.5, 60, 3
# Where not every input can be tried, some room under the limit lets a proof through.
# This is the most of it that a model should use, by the number of inputs.
_PROVABLE = {1: 0.93, 2: 0.8}
# With no limit on the error: shares of the best model's so far, for as long as they are reached.
_CLOSER, _MOST_CLOSER = 0.3, 5
# A frame's estimate is that of a table of one kind, and the quickest kind takes this share of it.
_HOPE = 0.85
_SMALLER = 0.6
# The share of a straight table's time that curved pieces add.
_CURVED = 0.7
# Where a limit is out of reach, the nearest miss is looked for at so many times that.
_LOOSER = (1, 3, 20)


class _Frame(NamedTuple):
    """`cost` is that with a small table, and `bytes` what it takes beside any table."""

    interface: Interface
    problem: Problem
    remainder: Remainder
    cost: Cost = Cost(0, 0, 0)
    bytes: int = 0

    def around(self, inner: Function) -> Program:
        """Raises OverflowError unless that is proved safe."""
        ends, arithmetic = self.remainder.ends, self.remainder.arithmetic
        return self.interface.program(self.problem, inner, ends, arithmetic)


def reduced(search: Search, job: Job) -> list[Point]:
    """None, unless the rows have one or two inputs that vary, and keep an identity."""
    train = job.evaluator.train
    positions = np.flatnonzero(np.ptp(train.x, axis=0)).tolist()
    if not (1 <= len(positions) <= _MOST_INPUTS and np.ptp(train.y)):
        return []
    return _Reducer(search, job, positions).run()


class _Reducer:
    def __init__(self, search: Search, job: Job, positions: list[int]) -> None:
        self.search, self.job, self.positions = search, job, positions
        self.evaluator = evaluator = replace(job.evaluator)
        self.goal, self.points = evaluator.goal, list[Point]()
        rows = evaluator.audit.rows if evaluator.is_complete else evaluator.train
        # Those that a check has fed back are the last.
        is_kept = np.arange(len(rows)) >= len(rows) - _NEWEST_ROWS
        is_kept[sample_indices(len(rows), _MOST_ROWS)] = True
        self.rows: Dataset = rows.rows(np.flatnonzero(is_kept))

    def run(self) -> list[Point]:
        budget, y = self.goal.budget, self.rows.y
        if budget.limits_error:
            tolerance = np.full(len(y), budget.peak_for_mean(y.std()))
            if budget.limits_largest_error:
                tolerance = np.minimum(tolerance, budget.tolerances(y))
            for factor in _LOOSER:
                errors = (self.goal.error(p.errors) for p in (*self.job.rivals, *self.points))
                if factor > 1 and min(errors, default=math.inf) < _NEARLY * factor:
                    break
                if not self._reach(factor * tolerance, factor):
                    break
        elif budget.limits_cost:
            self._come_closer()
        return self.points

    def _come_closer(self) -> None:
        output, last = self.evaluator.signature.output, math.inf
        for _ in range(_MOST_CLOSER):
            best = self.goal.best_affordable([*self.job.rivals, *self.points])
            error = best.misfit.max_abs_error if best else 0.01 * np.ptp(self.rows.y)
            aim = max(_CLOSER * error, output.step * bool(output.type))
            if not 0 < aim < min(0.9 * last, error):
                return
            self._reach(np.full(len(self.rows), last := aim))

    def _reach(self, tolerance: Floats, looseness: float = 1) -> bool:
        """Whether there is any reduction. `looseness` is the tolerance over the goal's own."""
        for share in _ROUNDING_SHARES if looseness == 1 else _ROUNDING_SHARES[:1]:
            if not (reduced := self._reduced(tolerance, share)):
                return False
            frames = [frame for each in reduced if (frame := self._frame(*each))]
            frames.sort(key=lambda frame: frame.cost.cycles)
            tried = [self._fit(frame, looseness) for frame in frames if self._is_promising(frame)]
            if any(tried) or (frames and not tried):
                break
        return True

    def _reduced(self, tolerance: Floats, share: float) -> list[tuple[Interface, Problem]]:
        found, turn = [], self.evaluator.checker.signature.output.turn
        with suppress(OverflowError):
            for way in interfaces(
                self.evaluator.signature, self.positions, self.rows, tolerance, share
            ):
                whole = way.problem(self.rows, tolerance, share, turn)
                found += [(way, problem) for problem in reductions(whole, way.reads_bits)]
        return found

    def _frame(self, interface: Interface, problem: Problem) -> _Frame | None:
        evaluator, target = self.evaluator, self.goal.target
        with suppress(OverflowError):
            remainder = Remainder(problem, evaluator.arithmetic, evaluator.knows_the_function)
            frame, table = _Frame(interface, problem, remainder), remainder.stand_in()
            if target.offers((program := frame.around(table.core)).works_in):
                cost, alone = evaluator.cost(program), price(table, target)
                room = self.goal.table_allowance - cost.flash_bytes * bool(
                    self.goal.budget.max_flash
                )
                curved = _CURVED * alone.cycles * (remainder.straight_bytes > room)
                cost = Cost(round(cost.cycles + curved), cost.flash_bytes, cost.ram_bytes)
                return frame._replace(cost=cost, bytes=cost.flash_bytes - alone.flash_bytes)
        return None

    def _is_promising(self, frame: _Frame) -> bool:
        """It could be quicker than all that keeps the budget, or else much smaller."""
        goal, cycles, flash = self.goal, _HOPE * frame.cost.cycles, frame.cost.flash_bytes
        if not goal.budget.limits_error:
            return cycles <= (goal.budget.max_cycles or math.inf)
        found = [point for point in (*self.job.rivals, *self.points) if goal.accepts(point)]
        is_quicker = all(cycles < goal.burdened_cycles(point) for point in found)
        return is_quicker or all(flash < _SMALLER * point.cost.flash_bytes for point in found)

    def _fit(self, frame: _Frame, looseness: float) -> bool:
        """Whether it reached the error."""
        goal, share, has_reached = self.goal, 1.0, False
        needs_room = self.evaluator.is_sampled and goal.budget.limits_largest_error
        rooms = self._rooms(frame)
        for _ in range(_TRIES[self.job.effort]):
            while rooms and not (points := self._points(frame, share, rooms[0])):
                rooms = rooms[1:] * (share == 1)
            if not rooms:
                break
            self.points += [point for point in points if point not in self.points]
            if not goal.budget.limits_error or looseness > 1:
                return True
            # That of the quickest, for which a closer fit is worth another try.
            error = goal.error(points[0].errors)
            has_reached |= any(goal.reaches(point.errors) for point in points)
            if error > 1:
                share *= max(0.9 / error, 0.5)
            elif needs_room and share == 1 and error > _PROVABLE[len(self.positions)]:
                share = 0.85 * _PROVABLE[len(self.positions)]
            elif goal.budget.limits_mean_error and error < 0.75 and share >= 1:
                share *= 0.9 / error
            else:
                break
        return has_reached

    def _rooms(self, frame: _Frame) -> list[Goal]:
        """The bytes that the frame leaves. It may measure less than its estimate."""
        goal, limit = self.goal, self.goal.budget.max_flash
        if limit is None:
            return [Goal(Budget(), goal.target, table_room=goal.table_allowance)]
        left = [limit - share * frame.bytes for share in (1, _LEAST_MEASURED)]
        rooms = [room for room in left if room > _LEAST_ROOM]
        # A model that is too large still shows what the error limit would take.
        if not any(goal.reaches(point.errors) for point in (*self.job.rivals, *self.points)):
            rooms.append(_ROOMIER * limit)
        return [Goal(Budget(max_flash=room), goal.target) for room in rooms]

    def _points(self, frame: _Frame, share: float, room: Goal) -> list[Point]:
        """The quickest and the smallest that fit what is left, inside the frame."""
        evaluator = frame.remainder.evaluator(room, share, bool(self.evaluator.checker.directions))
        found = self.search(Job(evaluator, self.job.effort, self.job.seed), lambda _: None)
        points, words = [], "; ".join(frame.problem.words)
        for inner in _worth_framing(found, evaluator.goal):
            with suppress(OverflowError):
                network = msgspec.structs.replace(inner.network, reduction=words)
                points.append(self.evaluator.point(frame.around(inner.program.core), network))
        return [*filter(None, points)]


def _worth_framing(points: list[Point], goal: Goal) -> list[Point]:
    """The two quickest and the smallest that reach the error, or else one that nearly does."""
    kept: list[Point] = []
    for point in sorted(points, key=lambda p: (not goal.accepts(p), p.cost.cycles)):
        is_new = all(
            point.cost.flash_bytes < each.cost.flash_bytes or point.shape_burden < each.shape_burden
            for each in kept
        )
        kept += [point] * (goal.reaches(point.errors) and is_new)
    nearest = sorted(points, key=lambda point: goal.error(point.errors))[:1]
    return kept[:2] + kept[2:][-1:] or [p for p in nearest if goal.error(p.errors) < _NEARLY]
