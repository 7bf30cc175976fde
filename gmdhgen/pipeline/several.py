"""A fit of several outputs: in turn, the simplest first, each free to read the others' signals."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from gmdhgen.chips.target import Target
from gmdhgen.cost.estimate import Cost, price
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.splits import deal, others
from gmdhgen.data.table import Table, matches
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.formula.source import Source
from gmdhgen.ir.assembly import whole_program
from gmdhgen.ir.packing import integer_core, packed
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import ModelFile, TableDigest
from gmdhgen.model.front import Basis, Point
from gmdhgen.model.outputs import each_output, whole_point
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.examiners.outputs import of_each_output
from gmdhgen.pipeline.inside import Stage
from gmdhgen.pipeline.one_output import OneOutput
from gmdhgen.pipeline.output_options import for_output
from gmdhgen.pipeline.searches import search_for
from gmdhgen.pipeline.solve import Aim, solve
from gmdhgen.pipeline.task import Task, opened_task
from gmdhgen.selection.allocation import Step, allocated, best_plan, step_for, steps_of
from gmdhgen.selection.evaluator import Job, Progress
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.runs import searched_points
from gmdhgen.selection.settling import Front
from gmdhgen.selection.sharing import Earlier
from gmdhgen.selection.thinning import stored_front, worthwhile
from gmdhgen.selection.validation import Validation
from gmdhgen.signature import Shape, Signature

_SCOUTED_ROWS = 2500
_SCOUTING_SHARE = 0.2
# Of a quick search's work, where that only settles the order of the outputs.
_ORDERING_SHARE = 0.3
# An output may search this far past its share of the time, and of the bytes for tables.
_OVERDRAFT = 1.5
_LEAST_HELD_ROWS = 20
_MOST_AIMS = 12
# Without a limit to go by, outputs are ordered by what this RRSE costs.
_USUAL_ERROR = 0.01


def opened_tasks(
    source: Table | Source,
    names: Sequence[str],
    options: FitOptions,
    target: Target,
    checking: Progress,
    stack: ExitStack,
) -> list[Task]:
    _check_options(options, names)

    def opened(options: FitOptions) -> list[Task]:
        each = (_one_of(source, names, number, options) for number in range(len(names)))
        return [stack.enter_context(opened_task(*own, target, checking, names)) for own in each]

    tasks = opened(options)
    # With noise in any output, the table is no data sheet.
    return (
        tasks if len({task.taken for task in tasks}) == 1 else opened(replace(options, exact=False))
    )


def _check_options(options: FitOptions, names: Sequence[str]) -> None:
    if options.has_classes:
        raise GmdhgenError("--predict: a classifier has one output; fit one for each")
    if options.per_unit is not None:
        raise GmdhgenError("--per-unit takes one output; fit a lot for each, or refit without one")
    if options.criterion not in (None, "ce"):
        raise GmdhgenError(f"--criterion {options.criterion} cannot weigh several outputs; drop it")
    for flag, given in (("--inputs", options.inputs or ()), ("--ignore", options.ignore)):
        for name in (name for name in given if matches(name, names)):
            raise GmdhgenError(f"{flag}: {name!r} is one of the outputs")


def _one_of(
    source: Table | Source, names: Sequence[str], number: int, options: FitOptions
) -> tuple[Table | Source, FitOptions]:
    own = replace(for_output(options, names, number), continuous=True)
    if isinstance(source, Source):
        return source.picking(names, number), own
    return source, replace(own, ignore=[*own.ignore, *names[:number], *names[number + 1 :]])


@contextmanager
def each_warning_once() -> Iterator[None]:
    """What is said of the table and the inputs comes up for every output."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", GmdhgenWarning)
            yield
    finally:
        for message in {str(each.message): each.message for each in caught}.values():
            warnings.warn(message, stacklevel=3)


class SeveralOutputs:
    """To the loop it is as `OneOutput`. Its search runs that loop for each output in turn."""

    share = 1.0

    def __init__(self, tasks: Sequence[Task], progress: Progress) -> None:
        self.tasks, self.task, self.progress, self.done = tasks, tasks[0], progress, 0.0
        names = [task.signature.output.name for task in tasks]
        self.budget = Budget.of_outputs(names, [task.goal.budget for task in tasks])
        self.goal = replace(self.task.goal, budget=self.budget)
        self.outputs = [*map(OneOutput, tasks)]
        self.examiners = of_each_output([each.examiners for each in self.outputs])
        self.signature, self.table = _signature([task.signature for task in tasks]), _table(tasks)
        self.steps: dict[int, list[Step]] = {}
        self.start = Earlier(((),), self.task.options.coefficients != "external")
        self.stage: Stage | None = None
        self.plans: list[Point] = []

    def _scout(self) -> None:
        for number in range(count := len(self.tasks)):
            goal = self._goal(number, self.start, Cost(0, 0, 0), self.budget, [], count)
            self.steps[number] = steps_of(self._scouted(number, goal), goal)
        self.order = self._ordered()
        if self.budget.limits_cost:
            # Sharing changes what each output adds, and with that its fair share.
            self._in_turn(self.budget, is_final=False)

    def _scouted(self, number: int, goal: Goal) -> Sequence[Point]:
        assert self.stage is not None
        return _scouted(self.tasks[number], self.stage.of_output(number), goal, self._part(0.5))

    def search(self, stage: Stage, aim: Aim) -> list[Point]:
        if stage is not self.stage:
            self.stage = stage
            self._scout()
        found = self._in_turn(aim.goal.budget, is_final=True)
        choices, fronts = zip(*(found[number] for number in sorted(found)), strict=True)
        self.plans.append(self._whole(choices))
        return [self.plans[-1], *map(self._whole, self._alternatives(choices, fronts))]

    def choose(self, points: Sequence[Point]) -> Point:
        """The goal sees only the output that binds, so it cannot share out what that one leaves."""
        free = [number for number in self.order if not self._is_limited(number)]
        programs = [each.program for each in self.plans] if free else []
        planned = [p for p in points if p.program in programs and self.goal.accepts(p)]

        def rank(point: Point) -> tuple[float, int]:
            worst = max(point.misfit.outputs[number].rrse for number in free)
            return worst * point.shape_burden, point.cost.cycles

        return min(planned, key=rank) if planned else self.goal.choose(points)

    def model_of(self, point: Point) -> ModelFile:
        return self.outputs[0].model_of(
            point, signature=self.signature, budget=self.budget, table=self.table
        )

    def warn(self, model: ModelFile) -> None:
        for output, own in zip(self.outputs, each_output(model), strict=True):
            output.warn(own)

    def _part(self, weight: float, is_final: bool = False) -> Progress:
        share = (1 - _SCOUTING_SHARE if is_final else _SCOUTING_SHARE * weight) / len(self.tasks)
        start, self.done = self.done, self.done + share
        return lambda part: self.progress(min(start + share * part, 1))

    def _is_limited(self, number: int) -> bool:
        return self.tasks[number].goal.budget.limits_error

    def _ordered(self) -> list[int]:
        """An output with a shape reads no signals, and one with no limit gets what is left."""

        def rank(number: int) -> tuple[bool, bool, int]:
            aim = 1.0 if self._is_limited(number) else _USUAL_ERROR
            step = step_for(self.steps[number], aim)
            has_shape = (self.tasks[number].signature.output.shape or Shape()).needs_real_inputs
            # What the quick search could not reach may come cheaply after the others.
            cycles = step.cycles * max(step.error / aim, 1) ** 0.3
            return not self._is_limited(number), not has_shape, round(cycles)

        return sorted(range(len(self.tasks)), key=rank)

    def _goal(
        self,
        number: int,
        earlier: Earlier,
        spent: Cost,
        budget: Budget,
        later: Sequence[int],
        left: int,
    ) -> Goal:
        """`later` are the outputs that this one shares the time with, and `left` all to come."""
        goal = Goal(budget.of_output(number), self.goal.target, earlier=earlier)
        taken = spent.flash_bytes if budget.max_flash else earlier.core.table_bytes
        room = max(goal.table_allowance - taken, 0) * min(_OVERDRAFT / left, 1)
        if budget.max_cycles and later:
            own, *rest = best_plan(goal, spent, 0, [self.steps[n] for n in (number, *later)]).later
            share = (own.cycles + 1) / sum(step.cycles + 1 for step in (own, *rest))
            spare = max(budget.max_cycles - spent.cycles, 0)
            most = min(spent.cycles + min(_OVERDRAFT * share, 1) * spare, budget.max_cycles)
            goal = replace(goal, budget=msgspec.structs.replace(goal.budget, max_cycles=most))
        return replace(goal, table_room=room)

    def _in_turn(self, budget: Budget, is_final: bool) -> dict[int, tuple[Point, list[Point]]]:
        """Each output's choice, and its other points. Their costs include the earlier outputs'."""
        earlier, spent, found = self.start, Cost(0, 0, 0), {}
        worst = {True: 0.0, False: 0.0}
        for turn, number in enumerate(self.order):
            kind, rest = self._is_limited(number), self.order[turn + 1 :]
            later = [each for each in rest if self._is_limited(each) == kind]
            goal = self._goal(number, earlier, spent, budget, later, len(rest) + 1)
            front = self._front(number, goal, is_final)
            whole = replace(goal, budget=budget.of_output(number))
            if budget.limits_cost and (later or budget.max_cycles):
                steps = [self.steps[each] for each in later]
                chosen = front.favourite(
                    partial(allocated, goal=whole, worst=worst[kind], later=steps)
                )
            else:
                chosen = front.favourite()
            points = [entry.point for entry in front.entries]
            points = stored_front(worthwhile(points, goal), chosen, goal) if is_final else points
            self.steps[number] = steps_of(points, goal)
            worst[kind] = max(worst[kind], goal.error(chosen.errors))
            earlier, spent = earlier.then(chosen.program), chosen.cost
            found[number] = chosen, points
        return found

    def _front(self, number: int, goal: Goal, is_final: bool) -> Front:
        assert self.stage is not None
        output = self.outputs[number]
        front = Front(goal, output.examiners if is_final else [], output.model_of)
        if is_final:
            output.progress = self._part(1, is_final)
            search = partial(output.search, self.stage.of_output(number))
            solve(search, front, Aim(goal, output.share), output.task.options.effort)
        else:
            front.add(self._scouted(number, goal))
        if not front.entries:
            raise output.task.no_model()
        return front

    def _alternatives(
        self, choices: Sequence[Point], fronts: Sequence[Sequence[Point]]
    ) -> Iterator[list[Point]]:
        """Any point of one output goes with any of another. These have like errors."""
        is_free = [self._is_limited(n) == self.budget.limits_error for n in range(len(fronts))]
        errors = [
            [task.goal.error(point.errors) for point in front]
            for task, front in zip(self.tasks, fronts, strict=True)
        ]
        least = max(min(own) for own, free in zip(errors, is_free, strict=True) if free)
        aims = sorted({max(error, least) for own in errors for error in own})
        for aim in {1.0, *aims[:: math.ceil(len(aims) / _MOST_AIMS)], aims[-1]}:
            yield [
                front[min(range(len(own)), key=lambda at: max(own[at], aim))] if free else chosen
                for chosen, front, own, free in zip(choices, fronts, errors, is_free, strict=True)
            ]
        last = self.order[-1]
        for point in fronts[last] if is_free[last] else ():
            yield [*choices[:last], point, *choices[last + 1 :]]

    def _whole(self, points: Sequence[Point]) -> Point:
        cores, shares = [point.program.core for point in points], self.start.shares_coefficients
        if self.stage and self.stage.word:
            counts = _signature(self.stage.counts)
            inner = whole_program([*map(integer_core, cores)], counts, self.stage.word, shares)
            program = packed(inner, counts, self.signature)
        else:
            program = whole_program(
                cores, self.signature, self.task.options.used_arithmetic, shares
            )
        return whole_point(points, program, price(program, self.goal.target), self.budget)


def _signature(of_each: Sequence[Signature]) -> Signature:
    columns = [each.output for each in of_each]
    type = max((column.type for column in columns if column.type), default=None)
    outputs = tuple(msgspec.structs.replace(column, type=type) for column in columns)
    return msgspec.structs.replace(of_each[0], outputs=outputs)


def _table(tasks: Sequence[Task]) -> TableDigest:
    """A formula is sampled anew for each output, so there the first stands for all."""
    outputs = [task.given.y for task in (tasks[:1] if tasks[0].formula else tasks)]
    data = Dataset(tasks[0].given.x, np.column_stack(outputs))
    return TableDigest(len(data), data.digest())


def _scouted(task: Task, stage: Stage, goal: Goal, progress: Progress) -> Sequence[Point]:
    """A quick search, which only tells what the output is likely to cost."""
    data = task.data.at_most(_SCOUTED_ROWS)
    held = deal(np.arange(len(data)), 5, task.options.seed)[0]
    validation = Validation(Basis("training", len(data)), data, data)
    if len(held) >= _LEAST_HELD_ROWS:
        train = data.rows(others(held, len(data)))
        validation = Validation(Basis("split", len(held)), train, data.rows(held))
    options = replace(task.options, effort="quick")
    share = 1.0 if goal.budget.limits_cost else _ORDERING_SHARE

    def search(job: Job, progress: Progress) -> list[Point]:
        return search_for(options, stage)(replace(job, share=share * job.share), progress)

    if not (points := searched_points(search, validation, task.signature, goal, options, progress)):
        raise task.no_model()
    return points
