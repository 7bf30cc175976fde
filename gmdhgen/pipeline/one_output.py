"""From the task of one output to its model."""

import warnings
from collections.abc import Callable
from functools import partial

import msgspec

from gmdhgen.arrays import Indices
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.emit.evidence import uncovered_texts
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.gmdh.output_range import output_range
from gmdhgen.model.file import FORMAT_VERSION, SOUND, ModelFile, Search, TableDigest, judged
from gmdhgen.model.front import Point
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.bench import Bench
from gmdhgen.pipeline.classes import warn_of_classes
from gmdhgen.pipeline.every_row import fitted_rows_breach, on_every_row, with_scopes
from gmdhgen.pipeline.lot import describe_lot, lot_points
from gmdhgen.pipeline.measure import MeasuredFit
from gmdhgen.pipeline.original import original_cost
from gmdhgen.pipeline.rounds import Rounds
from gmdhgen.pipeline.searches import search_for
from gmdhgen.pipeline.shapes import checked
from gmdhgen.pipeline.sheet_fit import sheet_plan
from gmdhgen.pipeline.task import Task
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.runs import searched_points
from gmdhgen.selection.thinning import stored_front, worthwhile
from gmdhgen.selection.validation import Validation, plan_validation
from gmdhgen.signature import Signature


def fitted(
    task: Task,
    goal: Goal,
    progress: Progress,
    bench: Bench | None = None,
    measuring: Progress = lambda _: None,
) -> ModelFile:
    """`goal` is the task's own, or else its share of the budget of several outputs."""
    table, options, signature, data, kept, _, units, formula, taken, sheet, checking = task
    method = "k2" if signature.has_classes else options.method
    lot, judged_rows = None, data
    search: Callable[[Goal], list[Point]]
    plan: Rounds | Validation | None = None
    if formula:
        plan = formula.rounds(data, signature, goal.budget)
    elif sheet:
        plan = sheet_plan(sheet, table, data, signature, goal.budget, options, checking)
    elif options.per_unit is None:
        plan = _planned(table, data, kept, signature, goal, options)
        judged_rows = plan.judged if options.validation is not None else data
    if isinstance(plan, Rounds):
        search = partial(plan.front, progress=progress)
    elif plan:
        search = partial(
            searched_points,
            search_for(options),
            plan,
            signature,
            options=options,
            progress=progress,
        )
    else:
        lot = describe_lot(table.spelling(str(options.per_unit)), [*units.values()])
        search = partial(
            lot_points, units, lot.column, signature, options=options, progress=progress
        )
    if not (points := worthwhile(found := search(goal), goal)):
        raise GmdhgenError(f"{table.label}: no model of these numbers fits in {options.arithmetic}")
    front = stored_front(points, goal.choose(points), goal)
    model = ModelFile(
        format_version=FORMAT_VERSION,
        met=False,
        digest=SOUND,
        signature=signature,
        budget=goal.budget,
        table=TableDigest(len(data), data.digest()),
        search=Search(
            method,
            options.criterion,
            options.effort,
            int(options.seed),
            options.score,
            options.max_parents and int(options.max_parents),
            bool(options.polynomial),
            bool(options.continuous),
        ),
        target=goal.target,
        chosen=0,
        front=tuple(front),
        lot=lot,
        formula=formula.digest if formula else None,
        rows_taken=taken,
    )

    def vouched(model: ModelFile, in_full: bool) -> ModelFile:
        """With the last word on the errors and the shapes of its points."""
        front = on_every_row(model, [*units.values()] or [data])
        if isinstance(plan, Rounds) and bench:
            front = [plan.checked(point, goal, in_full) for point in front]
        if not (formula or lot or signature.has_classes or model.point.basis.is_straight):
            front = with_scopes(model, front, judged_rows)
        at = front.index(goal.choose(front))
        return judged(
            checked(msgspec.structs.replace(model, front=tuple(front), chosen=at), data, in_full)
        )

    if bench:
        measured = MeasuredFit(model, bench, data.x, vouched, options.coefficients, measuring)
        original = formula and original_cost(formula.source, signature.input_names, data.x, bench)
        model = msgspec.structs.replace(measured.chosen_from(found, search), original=original)
    else:
        model = vouched(model, True)
    chosen = model.point
    if not chosen.program.core.used_inputs() and data.y.min() < data.y.max():
        message = "the chosen model is a constant: it uses no input"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    for text in uncovered_texts(signature):
        table.warn(text)
    if signature.has_classes:
        warn_of_classes(table, chosen, goal)
    if breach := fitted_rows_breach(model, data):
        table.warn(breach)
    return model


def _planned(
    table: Table,
    data: Dataset,
    kept: Indices,
    signature: Signature,
    goal: Goal,
    options: FitOptions,
) -> Validation:
    other = None if options.validation is None else open_table(options.validation, options)
    validation = plan_validation(table, data, kept, signature, options, other, goal.budget)
    place = f"{(other or table).label}: {signature.output.name!r}"
    goal.budget.check_readings(validation.judged.y, place)
    is_grown = (options.family, options.method) == ("gmdh", "grow")
    if is_grown and (caveat := output_range(signature, validation.train).caveat):
        table.warn(caveat)
    return validation
