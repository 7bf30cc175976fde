"""What the loop needs to fit one output: its search, its examiners, and a model for its points."""

import shlex
import warnings
from typing import Any

import numpy as np
from msgspec.structs import replace

from gmdhgen.angles import turn_text
from gmdhgen.data.sources import open_table
from gmdhgen.data.unwrapping import likely_turn
from gmdhgen.emit.evidence import error_figures, uncovered_texts
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.gmdh.output_range import output_range
from gmdhgen.model.file import CLASS_METHODS, FORMAT_VERSION, SOUND, ModelFile, Search, TableDigest
from gmdhgen.model.front import Point
from gmdhgen.pipeline.box_fit import warn_of_thin_rows, with_box_check
from gmdhgen.pipeline.examiners.formula import BoxExaminer, FormulaExaminer
from gmdhgen.pipeline.examiners.rows import FittedRowsExaminer, LotExaminer, TableExaminer
from gmdhgen.pipeline.examiners.shapes import ShapesExaminer
from gmdhgen.pipeline.inside import Stage
from gmdhgen.pipeline.lot import describe_lot, lot_points
from gmdhgen.pipeline.plan import Plan
from gmdhgen.pipeline.searches import search_for
from gmdhgen.pipeline.sheet_fit import sheet_plan
from gmdhgen.pipeline.solve import Aim
from gmdhgen.pipeline.task import Task
from gmdhgen.selection.class_cautions import warn_of_classes
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.runs import searched_points
from gmdhgen.selection.settling import Examiner
from gmdhgen.selection.validation import plan_validation

_TORN_SHARE = 0.2


class OneOutput:
    choose = None

    def __init__(self, task: Task, progress: Progress = lambda _: None) -> None:
        self.task, self.goal, self.progress = task, task.goal, progress
        self._plan = None if task.units else _plan(task)
        self._table = TableDigest(len(task.data), task.given.digest())
        self._lot = None
        self._classes = None
        if task.options.has_classes:
            from gmdhgen.pipeline.classes import ClassSearch

            # It remembers what it has grown, for any later round.
            self._classes = ClassSearch(task.options)
        if task.units:
            column = task.table.spelling(str(task.options.per_unit))
            self._lot = describe_lot(column, [*task.units.values()])
        self.share = self._plan.share if self._plan else 1.0
        self.examiners = self._examiners()

    def search(self, stage: Stage, aim: Aim) -> list[Point]:
        task, signature, options = self.task, self.task.signature, self.task.options
        progress = self.progress
        if self._plan is None:
            assert self._lot
            return lot_points(task.units, self._lot.column, signature, aim.goal, options, progress)
        search = self._classes or search_for(options, stage)
        validation = self._plan.with_rows(aim.rows)
        return searched_points(search, validation, signature, aim.tightened, options, progress)

    def model_of(self, point: Point, **of_several: Any) -> ModelFile:
        """`of_several` are the signature, budget and table, where the point has more outputs."""
        task, options = self.task, self.task.options
        own: dict[str, Any] = {
            "signature": task.signature,
            "budget": self.goal.budget,
            "table": self._table,
        }
        return ModelFile(
            format_version=FORMAT_VERSION,
            met=False,
            digest=SOUND,
            search=Search(
                CLASS_METHODS[options.family] if options.has_classes else options.method,
                options.criterion,
                options.effort,
                int(options.seed),
                options.score,
                options.max_parents and int(options.max_parents),
                bool(options.polynomial),
                bool(options.continuous),
                times_all_inputs=True,
                keeps_to_floats=options.arithmetic == "float32",
            ),
            target=self.goal.target,
            chosen=0,
            front=(point,),
            lot=self._lot,
            formula=task.formula.digest if task.formula else None,
            rows_taken=task.taken,
            **own | of_several,
        )

    def warn(self, model: ModelFile) -> None:
        table, data, chosen = self.task.table, self.task.data, model.point
        if not chosen.program.core.used_inputs() and data.y.min() < data.y.max():
            message = "the chosen model is a constant: it uses no input"
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        for text in uncovered_texts(model.signature):
            table.warn(text)
        if self._plan and self._plan.box and chosen.basis.scope == "estimated":
            warn_of_thin_rows(self._plan.box, self.task)
        if not (model.signature.has_classes or model.signature.output.turn):
            self._warn_of_turn(model)
        if model.signature.has_classes:
            warn_of_classes(table, chosen, self.goal)
        elif chosen.basis.kind == "validation" and model.budget.limits_largest_error:
            own = TableExaminer(data).examine(model, "favourite").point.misfit
            for figure in error_figures(replace(own, rmse=0, rrse=0), model.budget):
                if figure.is_over:
                    table.warn(
                        f"on the fitted rows the {figure.name} is {figure.reached}, over the limit "
                        f"of {figure.limit}; only the validation table's rows are judged"
                    )

    def _warn_of_turn(self, model: ModelFile) -> None:
        """Where the budget is missed or, with no limit, some row is by much of the span."""
        errors, name = model.point.misfit, model.signature.output.name
        if model.met and model.budget.limits_error:
            return
        is_torn = errors.max_abs_error > _TORN_SHARE * np.ptp(self.task.data.y)
        if (is_torn or not model.met) and (turn := likely_turn(self.task.data)):
            wrap = shlex.quote(f"{name}={turn_text(turn)}")
            self.task.table.warn(f"{name!r} jumps by a turn; if it is an angle, give --wrap {wrap}")

    def _examiners(self) -> list[Examiner]:
        task, plan = self.task, self._plan
        if plan is None:
            return [LotExaminer([*task.units.values()])] * self.goal.budget.limits_largest_error
        # With a validation table, the user has named the rows that count.
        rows = task.data if task.options.validation is None else plan.validation.judged
        found: list[Examiner] = [
            FormulaExaminer(plan.check) if plan.check else FittedRowsExaminer(rows)
        ]
        if plan.box:
            found.append(BoxExaminer(plan.box))
        if not task.signature.has_classes:
            found.append(ShapesExaminer(task.signature))
        return found


def _plan(task: Task) -> Plan:
    table, data, signature, options = task.table, task.data, task.signature, task.options
    budget = task.goal.budget
    if task.formula:
        return task.formula.plan(data, budget)
    if task.sheet:
        return sheet_plan(task.sheet, table, data, signature, budget, options, task.checking)
    other = None if options.validation is None else open_table(options.validation, options)
    validation = plan_validation(table, data, task.kept, signature, options, other, budget)
    budget.check_readings(
        validation.judged.y, f"{(other or table).label}: {signature.output.name!r}"
    )
    is_grown = options.method == "grow" and not options.has_classes
    if is_grown and (caveat := output_range(signature, validation.train).caveat):
        table.warn(caveat)
    return with_box_check(Plan(validation), task)
