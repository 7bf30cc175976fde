"""Holds Programs against every row of a table, whether it was fitted, held out or left over."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats, Singles
from gmdhgen.data.dataset import Dataset, sample_indices, worst
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Errors
from gmdhgen.selection.criteria import measure

_FED_AT_ONCE = 12
_SUSPECTS_AT_ONCE = 32
# Most of the held rows stay held, whatever breaks.
_MOST_FED_SHARE = 0.25

Answers = Callable[[Dataset], Singles]


def with_largest_of(errors: Errors, misses: Floats, true: Floats, budget: Budget) -> Errors:
    """The largest errors raised to those of these rows. The means stay as they are."""
    if not len(misses):
        return errors
    sizes = np.nan_to_num(np.abs(misses), nan=np.finfo(float).max)
    errors = replace(errors, max_abs_error=max(errors.max_abs_error, float(sizes.max())))
    if errors.max_rel_error is None:
        return errors
    share = float((sizes / budget.readings(true)).max())
    return replace(errors, max_rel_error=max(errors.max_rel_error, share))


class Audit:
    """One search's record of which rows it has fitted. `held` is None if none are held out."""

    def __init__(self, train: Dataset, held: Dataset | None, budget: Budget) -> None:
        self.budget, self.first_held = budget, len(train)
        self.rows = train if held is None else train.joined(held)
        self.is_fitted = np.zeros(len(self.rows), bool)
        # Rows that a Program has missed most. They are tried first, as all the rows take long.
        self.suspects = np.zeros(0, np.intp)

    @property
    def unfitted_held_rows(self) -> int:
        return int(np.count_nonzero(~self.is_fitted[self.first_held :]))

    def first_rows(self, most: int) -> Dataset:
        """What a fit starts with."""
        self.is_fitted[sample_indices(self.first_held, most)] = True
        return self.rows.rows(np.flatnonzero(self.is_fitted))

    def held_errors(self, predicted: Singles, coefficients: int) -> Errors:
        """A row that was fed back can make the means worse, but is no evidence for them."""
        true, is_fed = self.rows.y[self.first_held :], self.is_fitted[self.first_held :]
        errors = measure(predicted, true, coefficients, self.budget)
        if not is_fed.any():
            return errors
        unfitted = measure(predicted[~is_fed], true[~is_fed], coefficients, self.budget)
        worse = max(errors, unfitted, key=lambda each: each.rmse)
        return with_largest_of(worse, self.budget.misses(predicted, true), true, self.budget)

    def checked(self, errors: Errors, answers: Answers) -> Errors:
        """If these errors keep the limits on the largest one, then so does every row."""
        for rows in (self.rows.rows(self.suspects), self.rows):
            if rows is self.rows and not self._keeps(errors):
                break
            misses = self.budget.misses(answers(rows), rows.y)
            errors = with_largest_of(errors, misses, rows.y, self.budget)
            if rows is self.rows:
                more = worst(self._shares(misses, rows), _SUSPECTS_AT_ONCE)
                self.suspects = np.union1d(self.suspects, more)
        return errors

    def breaking_rows(self, answers: Answers) -> Dataset:
        """The worst rows that break the limit only for want of being fitted. Fit them now."""
        if self.is_fitted.all():
            return self.rows.rows(slice(0))
        held = np.arange(self.first_held, len(self.rows))
        # With none held out, the errors are those of all the rows already.
        is_tried = self.is_fitted | (len(held) == 0)
        is_tried[self.suspects] = is_tried[held] = True
        places = np.flatnonzero(is_tried)
        rows, is_fitted = self.rows.rows(places), self.is_fitted[places]
        shares = self._shares(self.budget.misses(answers(rows), rows.y), rows)
        is_breaking = ~is_fitted & (shares > max(shares[is_fitted].max(), 1))
        if self.unfitted_held_rows - _FED_AT_ONCE < (1 - _MOST_FED_SHARE) * len(held):
            is_breaking &= places < self.first_held
        order = np.argsort(-shares[is_breaking], kind="stable")
        fed = places[is_breaking][order[:_FED_AT_ONCE]]
        self.is_fitted[fed] = True
        return self.rows.rows(fed)

    def _keeps(self, errors: Errors) -> bool:
        limits = self.budget.max_abs_error, self.budget.max_rel_error
        pairs = zip((errors.max_abs_error, errors.max_rel_error or 0), limits, strict=True)
        return all(limit is None or error <= limit for error, limit in pairs)

    def _shares(self, misses: Floats, rows: Dataset) -> Floats:
        return np.asarray(np.abs(misses) / self.budget.tolerances(rows.y))
