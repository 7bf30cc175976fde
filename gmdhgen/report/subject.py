"""What a page is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from gmdhgen.arrays import Floats
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Errors
from gmdhgen.model.ratios import gathered
from gmdhgen.options import Reading
from gmdhgen.report.decisions import Decisions
from gmdhgen.report.misses import Misses


@dataclass(frozen=True)
class Subject:
    """Files go by their names alone, so that any folder gives the same page."""

    stored: ModelFile
    # The same, or with another point of its front chosen.
    model: ModelFile
    model_name: str
    timed_rows: Floats
    table_name: str | None = None
    # What the table's rows are counted in: lines or rows.
    place: str = "line"
    # How the table was opened, if it is a file that a command can name.
    reading: Reading | None = None
    # Those of each output on the table.
    by_output: Sequence[Misses | Decisions] = ()
    is_fitted_table: bool = False

    @property
    def answers(self) -> Misses | Decisions | None:
        return next(iter(self.by_output), None)

    @property
    def errors(self) -> AnyErrors | None:
        """On the table."""
        if isinstance(self.answers, Misses):
            each = [cast(Errors, own.errors) for own in self.by_output]
            return gathered(each, self.model.budget)
        return self.answers.errors if self.answers else None

    @property
    def is_fitted_point(self) -> bool:
        return self.model.chosen == self.stored.chosen
