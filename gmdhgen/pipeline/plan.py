"""Which rows a search fits and is judged on, and what its points are then checked against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gmdhgen.data.dataset import Dataset
from gmdhgen.formula.box_check import BoxCheck
from gmdhgen.formula.check import Check
from gmdhgen.selection.validation import Validation


class Plan(NamedTuple):
    """`check` knows the output between the rows. The first search aims at `share` of the limits."""

    validation: Validation
    check: Check | None = None
    share: float = 1.0
    # It adds to what the rows say, where `check` takes their place.
    box: BoxCheck | None = None

    def with_rows(self, more: Sequence[Dataset]) -> Validation:
        validation, train = self.validation, self.validation.train
        for rows in more:
            train = train.joined(rows)
        is_one = validation.judged is validation.train
        return replace(validation, train=train, judged=train if is_one else validation.judged)
