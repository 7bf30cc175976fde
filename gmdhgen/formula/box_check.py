"""Holds a finished Program against a table's surrogate, over the whole box of its input ranges."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.data.coverage import fills_box
from gmdhgen.data.dataset import Dataset
from gmdhgen.formula import sampling
from gmdhgen.formula.check import Check, Checked, Core
from gmdhgen.formula.python import Answers, Formula
from gmdhgen.formula.sampling import Axis
from gmdhgen.formula.sheet_check import widened_within
from gmdhgen.formula.surrogate.choice import Surrogate, surrogate_of
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Gaps, Point
from gmdhgen.model.ratios import error_ratio
from gmdhgen.selection.settling import Look
from gmdhgen.signature import Column, Signature
from gmdhgen.threads import one_thread

_INPUTS = range(2, 13)
_LEAST_ROWS_AN_INPUT = 40
# Between fewer values of an input, its effect is anyone's guess.
_LEAST_LEVELS = 6
# A row on an end of its range may lie beyond it by a float's rounding.
_SLACK = 2.0**-23
# An input that spans this factor may have been sampled by its logarithm.
_WIDE = 4
# An allowance hardly matters below this share of a limit, or else of the output's deviation.
_SLIGHT_SHARE, _SLIGHT_DEVIATION = 0.1, 2e-4
# The figure is an estimate, so a longer search would add nothing to it.
_DENSE_ROWS, _CLIMBERS = 2**13, 12
_ROWS_AN_OUTER_ROW, _MOST_OUTER_ROWS = 12, 600
_UNSEEN_SHARE = 0.02
# A model with no curves that beats the surrogate by this factor has found the formula itself.
_FAR_BETTER = 5
# If it misses a row by this share of a limit, the surrogate is no judge of that limit.
_COARSE_SHARE, _SAMPLE_ROWS = 0.5, 4000


class BoxCheck(Check):
    """It takes a point that has its figures on the rows, and raises the largest errors."""

    def __init__(
        self, rows: Dataset, surrogate: Surrogate, axes: list[Axis], budget: Budget
    ) -> None:
        super().__init__(Formula("", self._answers), axes, lambda _: None)
        self.rows, self.surrogate, self.budget = rows, surrogate, budget
        self.is_kept = self.count <= _DENSE_ROWS
        self.climbers = dict.fromkeys((False, True), _CLIMBERS)
        self.survey(lambda x: self._answers(x).values, _DENSE_ROWS)
        self.allowances = self._last[1]

    def _answers(self, x: Floats) -> Answers:
        values, allowance = self.surrogate.at(x)
        self._last = x, allowance
        return Answers(x, values, None)

    def allowance(self, x: Floats) -> Floats:
        """It comes with the answers, and is asked for right after them."""
        if x is self.dense.x:
            return self.allowances
        return self._last[1] if x is self._last[0] else self.surrogate.at(x)[1]

    @property
    def too_thin_at(self) -> int | None:
        """The point of `dense` at which the allowance alone breaks the limit most, if any."""
        if not self.budget.limits_largest_error:
            return None
        shares = self.allowances / self.budget.tolerances(self.dense.y)
        return int(shares.argmax()) if shares.max() >= 1 else None

    @property
    def can_steer(self) -> bool:
        """Whether there is a limit on the largest error, and one that a fit could keep."""
        return self.budget.limits_largest_error and self.too_thin_at is None

    def outer_rows(self) -> Dataset:
        """Corners, edges and faces, to be fitted beside the table's own rows."""
        inputs, rows = len(self.axes), len(self.rows)
        count = min(max(rows // _ROWS_AN_OUTER_ROW, 2 * 2**inputs), rows // 3, _MOST_OUTER_ROWS)
        unit = np.array([[0.0] * inputs, [1.0] * inputs])
        x = sampling.points_at(self.axes, box_points(unit, count, np.random.default_rng(0)))
        with one_thread():
            guessed = Dataset(x, self._answers(x).values)
        # Where no model can keep the limit, the best one still follows the surrogate.
        return self.to_fit(guessed) if self.can_steer else super().to_fit(guessed)

    def to_fit(self, rows: Dataset) -> Dataset:
        """A slight allowance is left out, as it would hide the search's last gains."""
        if not (rows and self.can_steer):
            return rows.rows(slice(0))
        allowance = self.allowance(rows.x)
        is_wide = allowance > _UNSEEN_SHARE * self.budget.tolerances(rows.y)
        narrow, wide = rows.rows(np.flatnonzero(~is_wide)), rows.rows(np.flatnonzero(is_wide))
        return super().to_fit(narrow.joined(widened_within(allowance[is_wide], wide, self.budget)))

    def of(
        self, point: Point, core: Core, signature: Signature, budget: Budget, look: Look
    ) -> Checked:
        own, basis = point.misfit, point.basis
        if not point.program.core.tables and _FAR_BETTER * own.rrse < self.surrogate.misfit:
            return Checked(own, basis, self.rows.rows(slice(0)))
        with one_thread():
            found = super().of(point, core, signature, budget, "short")
        share = own.max_rel_error
        errors = replace(
            own,
            max_abs_error=max(own.max_abs_error, found.errors.max_abs_error),
            max_rel_error=None if share is None else max(share, found.errors.max_rel_error or 0),
        )
        gaps = Gaps((basis.all_rows or own).max_abs_error, float(self.allowances.max()))
        if (ratio := error_ratio(own, budget)) > 1 and self.too_thin_at is not None:
            gaps = replace(gaps, rows_ratio=ratio)
        worst = found.basis.worst if errors != own else basis.worst
        return Checked(
            errors, replace(basis, scope="estimated", worst=worst, gaps=gaps), found.worst
        )


def box_check(rows: Dataset, signature: Signature, budget: Budget, effort: str) -> BoxCheck | None:
    """None unless the rows are exact, and fill the box."""
    inputs = len(signature.inputs)
    if inputs not in _INPUTS or len(rows) < _LEAST_ROWS_AN_INPUT * inputs:
        return None
    low, high = signature.input_box + _SLACK * np.abs(signature.input_box) * [[-1], [1]]
    inside = rows.rows(np.flatnonzero(((low <= rows.x) & (rows.x <= high)).all(axis=1)))
    if min(len(np.unique(values)) for values in inside.x.T) < _LEAST_LEVELS or not np.ptp(inside.y):
        return None
    axes = [*map(_axis, signature.inputs, inside.x.T)]
    if not fills_box(sampling.shares_of(axes, inside.x)):
        return None

    def slight(y: Floats) -> Floats:
        deviation = float(rows.y.std())
        least = np.full(len(y), _SLIGHT_DEVIATION * deviation)
        # Under a limit on the time, the model may be far better than its limit on the error.
        is_cheapest = budget.max_cycles is None
        if budget.limits_largest_error:
            share = _SLIGHT_SHARE * budget.tolerances(y)
            return share if is_cheapest else np.minimum(share, least)
        return least.clip(min=is_cheapest * budget.most_rmse(deviation))

    with one_thread():
        surrogate = surrogate_of(inside, axes, slight, effort == "quick")
        if surrogate is None or _is_coarse(surrogate, inside.at_most(_SAMPLE_ROWS), budget):
            return None
        return BoxCheck(rows, surrogate, axes, budget)


def _is_coarse(surrogate: Surrogate, rows: Dataset, budget: Budget) -> bool:
    """It rounds off a kink or a jump, which a model can follow."""
    if not budget.limits_largest_error:
        return False
    shares = (surrogate.at(rows.x)[0] - rows.y) / budget.tolerances(rows.y)
    return bool(np.abs(shares).max() > _COARSE_SHARE)


def _axis(column: Column, values: Floats) -> Axis:
    """Of counts if the rows are; and linear or logarithmic, as they lie more evenly."""
    counts = values / column.step
    is_counted = column.scale is not None and np.abs(counts - counts.round()).max() < 0.01
    kinds = [Axis(column.name, *column.range, step=column.step if is_counted else None)]
    if 0 < _WIDE * kinds[0].low < kinds[0].high:
        kinds.append(dataclasses.replace(kinds[0], is_logarithmic=True))
    ordered, even = np.sort(values), np.linspace(0, 1, len(values))
    return min(kinds, key=lambda kind: np.abs(kind.share_of(ordered) - even).max())
