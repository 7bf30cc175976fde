"""The last word on a model's largest errors: every row that the user gave."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.emit.evidence import error_figures
from gmdhgen.ir.simulate import answers
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import Basis, Errors, Point
from gmdhgen.pipeline.refit import Refitter
from gmdhgen.selection.audit import with_largest_of


def on_every_row(model: ModelFile, parts: Sequence[Dataset]) -> list[Point]:
    """The front, with no largest error below a row's. `parts` are a lot's units, or the table."""

    def audited(at: int, point: Point) -> Point:
        if point.basis.kind == "split" and isinstance(point.errors, Errors):
            basis = replace(point.basis, checked=len(parts[0]))
            return replace(point, errors=_raised(model, point, point.errors, parts[0]), basis=basis)
        if point.basis.kind == "units" and model.budget.limits_largest_error:
            refitter, errors = Refitter(replace(model, chosen=at)), point.misfit
            for unit in parts:
                misses = refitter.left_out_answers(unit) - unit.y
                errors = with_largest_of(errors, misses, unit.y, model.budget)
            return replace(point, errors=errors)
        # Folds have been held against the model's own rows, and a validation table stands alone.
        return point

    return [audited(at, point) for at, point in enumerate(model.front)]


def with_scopes(model: ModelFile, front: Sequence[Point], rows: Dataset) -> list[Point]:
    """Each point with the row that it misses most, and with whether there is any other input."""
    is_complete = model.signature.is_covered_by(rows.x)

    def scoped(point: Point) -> Point:
        basis = basis_on(model, point, rows, is_complete)
        errors = _raised(model, point, point.misfit, rows) if is_complete else point.errors
        return replace(point, errors=errors, basis=basis)

    return [*map(scoped, front)]


def basis_on(model: ModelFile, point: Point, rows: Dataset, is_complete: bool) -> Basis:
    misses = np.abs(answers(point.program, rows.x, model.target.float_rules) - rows.y)
    if model.budget.limits_largest_error:
        misses /= model.budget.tolerances(rows.y)
    worst = model.signature.written(rows.x[misses.argmax()])
    return replace(point.basis, scope="all_inputs" if is_complete else "rows", worst=worst)


def fitted_rows_breach(model: ModelFile, fitted: Dataset) -> str | None:
    """A warning, if a validation table vouches for a model whose own rows break the limit."""
    point = model.point
    if point.basis.kind != "validation" or not model.budget.limits_largest_error:
        return None
    least = replace(point.misfit, rmse=0, rrse=0, max_abs_error=0)
    least = replace(least, max_rel_error=least.max_rel_error and 0)
    figures = error_figures(_raised(model, point, least, fitted), model.budget)
    over = [
        f"the {f.name} is {f.reached}, over the limit of {f.limit}" for f in figures if f.is_over
    ]
    if not over:
        return None
    return f"on the fitted rows {' and '.join(over)}; only the validation table's rows are judged"


def _raised(model: ModelFile, point: Point, errors: Errors, rows: Dataset) -> Errors:
    misses = answers(point.program, rows.x, model.target.float_rules) - rows.y
    return with_largest_of(errors, misses, rows.y, model.budget)
