"""Holds a finished Program against a data sheet: on its rows, and on the curve between them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset
from gmdhgen.formula.check import Check, Checked, Core, core_rows
from gmdhgen.formula.curve import Curve, StraightLines
from gmdhgen.formula.python import Answers, Formula
from gmdhgen.formula.sampling import Axis
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis, Errors, Gaps, Point
from gmdhgen.model.ratios import error_ratio
from gmdhgen.proof.piecewise import straight
from gmdhgen.selection.audit import with_largest_of
from gmdhgen.selection.criteria import measure, worst_row
from gmdhgen.selection.settling import Look
from gmdhgen.signature import FLOAT32_MAX, Signature, of_counts

_FITTED_PLACES = {1: 2**11, 2: 2**7}
# Where the allowance leaves no room, the search still follows the interpolation.
_MOST_FITTED_SHARE = 0.85
# With an allowance of so many limits, the middle of a gap's band is no curve that anyone wants.
_HOPELESS = 2
# No model can then keep the limit, and the best is one that misses no row by this share of it.
_THROUGH = 0.01


class SheetCheck(Check):
    """`between` holds evenly many points of each gap, for the fit and for the means."""

    # Straight lines hide nothing, so a bound is far above the error only where both are rounding.
    loosest = math.inf

    def __init__(
        self,
        rows: Dataset,
        curve: Curve,
        signature: Signature,
        counted: list[bool],
        budget: Budget,
        progress: Callable[[float], None],
    ) -> None:
        """`counted` tells the inputs that have no values between their counts."""
        # An angle's curve goes on beyond its turn.
        pairs = zip(signature.inputs, curve.places, strict=True)
        places = [np.unique(own.clip(*c.reached)) if c.turn else own for c, own in pairs]
        axes = [
            Axis(column.name, own[0], own[-1], False, column.step if is_whole else None, own)
            for column, own, is_whole in zip(signature.inputs, places, counted, strict=True)
        ]
        super().__init__(Formula("", lambda x: Answers(x, curve.at(x), None)), axes, progress)
        self.rows, self.curve, self.budget = rows, curve, budget
        self.is_hopeless = budget.limits_largest_error and bool(
            (curve.allowances.ravel() > _HOPELESS * budget.tolerances(curve.values.ravel())).any()
        )
        # Nothing can be proved of a guess.
        is_straight = isinstance(curve, StraightLines)
        self.truth = straight(curve.places, curve.values) if is_straight else None
        self.survey(curve.at)
        x = np.stack(np.meshgrid(*self._fitted_places(), indexing="ij"), -1).reshape(-1, len(axes))
        self.between = Dataset(x, curve.at(x))

    def _fitted_places(self) -> Iterator[Floats]:
        for axis, levels in zip(self.axes, self.rows.x.T, strict=True):
            gaps = len(np.unique(levels)) - 1
            parts = max(_FITTED_PLACES[len(self.axes)] // gaps, 2)
            yield np.unique(axis.at(np.linspace(0, 1, gaps * parts + 1)))

    def allowance(self, x: Floats) -> Floats:
        if isinstance(self.curve, StraightLines):
            return super().allowance(x)
        return np.asarray(np.abs(self.curve.allowance_at(x)))

    def to_fit(self, rows: Dataset) -> Dataset:
        if self.is_hopeless:
            return super().to_fit(Dataset(rows.x, self.curve.guess_at(rows.x)))
        return super().to_fit(widened_within(self.allowance(rows.x), rows, self.budget))

    def of(
        self, point: Point, core: Core, signature: Signature, budget: Budget, look: Look
    ) -> Checked:
        found = super().of(point, core, signature, budget, look)
        numbers = point.program.core.fitted_numbers

        def answers(rows: Dataset) -> Floats:
            results = core(core_rows(rows.x, signature))
            if signature.output.exact:
                return of_counts(results, signature.output.step)
            scaled = results.astype(np.float32) * np.float32(signature.output.step)
            return np.asarray(np.nan_to_num(scaled, nan=FLOAT32_MAX), float)

        both = _widened_by(self.allowance(self.between.x), self.between)
        on_rows = answers(self.rows)
        own = measure(on_rows, self.rows.y, numbers, budget)
        means = _worse_means(own, measure(answers(both), both.y, numbers, budget))
        # The points between the rows are no further evidence for a larger model.
        count, square = len(self.rows), max(means.rmse**2, 1e-90)
        errors = replace(
            means,
            sse=count * square,
            mdl=(count * math.log(square) + numbers * math.log(count)) / 2,
            max_abs_error=found.errors.max_abs_error,
            max_rel_error=found.errors.max_rel_error,
        )
        errors = with_largest_of(errors, budget.misses(on_rows, self.rows.y), self.rows.y, budget)
        if isinstance(self.curve, StraightLines):
            basis = replace(found.basis, kind="sheet", rows=count, is_whole=False)
            gaps = Gaps(own.max_abs_error, 0.0, is_straight=True)
            return Checked(errors, replace(basis, gaps=gaps), found.worst)
        gaps = Gaps(own.max_abs_error, float(self.curve.allowances.max()))
        if (ratio := error_ratio(own, budget) / (_THROUGH if self.is_hopeless else 1)) > 1:
            gaps = replace(gaps, rows_ratio=ratio)
        worst = signature.written(worst_row(on_rows, self.rows, budget))
        basis = Basis("sheet", count, worst=worst, gaps=gaps)
        return Checked(errors, basis, found.worst)


def widened_within(allowance: Floats, rows: Dataset, budget: Budget) -> Dataset:
    """Each row stands at both ends of its allowance, so that any search keeps to both."""
    if budget.limits_largest_error:
        allowance = allowance.clip(max=_MOST_FITTED_SHARE * budget.tolerances(rows.y))
    return _widened_by(allowance, rows)


def _widened_by(allowance: Floats, rows: Dataset) -> Dataset:
    if not allowance.any():
        return rows
    return Dataset(rows.x, rows.y - allowance).joined(Dataset(rows.x, rows.y + allowance))


def _worse_means(one: Errors, other: Errors) -> Errors:
    names = ("rmse", "rrse", "rae")
    return replace(one, **{name: max(getattr(one, name), getattr(other, name)) for name in names})
