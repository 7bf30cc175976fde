"""Holds a model against the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.ir.simulate import answers
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import Basis, Errors
from gmdhgen.model.ratios import error_ratio
from gmdhgen.pipeline.refit import Refitter
from gmdhgen.selection.audit import with_largest_of
from gmdhgen.selection.criteria import errors_of, worst_row
from gmdhgen.selection.settling import Examiner, Finding, Look


@dataclass(frozen=True)
class TableExaminer(Examiner):
    """These rows alone count."""

    rows: Dataset

    def examine(self, model: ModelFile, look: Look) -> Finding:
        rows, program, signature = self.rows, model.point.program, model.signature
        predicted = answers(program, rows.x, model.target.float_rules)
        errors = errors_of(predicted, rows.y, program, signature, model.budget)
        basis = Basis("table", len(rows))
        if not signature.has_classes:
            worst = signature.written(worst_row(predicted, rows, model.budget))
            scope = "all_inputs" if signature.is_covered_by(rows.x) else "rows"
            basis = replace(basis, scope=scope, worst=worst)
        return Finding(replace(model.point, errors=errors, basis=basis))


@dataclass(frozen=True)
class FittedRowsExaminer(TableExaminer):
    """A limit must hold on the rows that were held out of the fit, and on all the rows too."""

    def examine(self, model: ModelFile, look: Look) -> Finding:
        point, budget, own = model.point, model.budget, super().examine(model, look).point
        if not isinstance(point.errors, Errors):
            is_lucky = error_ratio(point.errors, budget) <= 1 < error_ratio(own.errors, budget)
            found = replace(own, basis=Basis("training", len(self.rows))) if is_lucky else point
            return Finding(found)
        basis = replace(point.basis, scope=own.basis.scope, worst=own.basis.worst)
        if basis.kind in ("split", "folds"):
            basis = replace(basis, held_out=basis.held_out or point.errors, all_rows=own.misfit)
        if basis.kind == "split":
            basis = replace(basis, checked=len(self.rows))
        return Finding(replace(point, errors=_worse(point.errors, own.misfit, budget), basis=basis))


@dataclass(frozen=True)
class LotExaminer(Examiner):
    """Every row of every unit, of which the search saw only some."""

    units: Sequence[Dataset]

    def examine(self, model: ModelFile, look: Look) -> Finding:
        refitter, errors = Refitter(model), model.point.misfit
        for unit in self.units:
            misses = model.budget.misses(refitter.left_out_answers(unit), unit.y)
            errors = with_largest_of(errors, misses, unit.y, model.budget)
        return Finding(replace(model.point, errors=errors))


def _worse(held_out: Errors, own: Errors, budget: Budget) -> Errors:
    """With no limit on them, the held-out means stay: they alone tell which model overfits."""
    names = ["max_abs_error", *["max_rel_error"] * (own.max_rel_error is not None)]
    names += ["rmse", "rrse", "rae"] * budget.limits_mean_error
    found = {name: float(np.maximum(getattr(held_out, name), getattr(own, name))) for name in names}
    if found.get("rmse", 0) > held_out.rmse:
        found["sse"] = own.sse
    return replace(held_out, **found)
