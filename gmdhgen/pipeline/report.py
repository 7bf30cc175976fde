"""From a model, and perhaps a table, to the page that reports on it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gmdhgen.data.dataset import Dataset, spread
from gmdhgen.data.model_rows import model_rows
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.modelfile import ModelFile, read_model
from gmdhgen.pipeline.chips import stand_in_rows
from gmdhgen.report.misses import Misses
from gmdhgen.report.page import Subject, page
from gmdhgen.report.verdict import verdict

_MOST_TIMED_ROWS = 5000


def report(
    path: Path,
    table: Table | None,
    reading: Sequence[str],
    way_out: Callable[[ModelFile], str],
) -> str:
    """`reading` holds the flags that the table was opened with."""
    stored = read_model(path)
    model = stored
    subject = Subject(model, path.name, stored.chosen, stand_in_rows(model.signature))
    if table is not None:
        subject = _with_table(subject, table, reading)
    found = verdict(model, None if subject.misses is None else subject.misses.errors)
    if not found.met:
        place = f" on {table.label}" if table is not None and found.met_at_fit else ""
        warnings.warn(f"{path} does not meet its budget{place}", GmdhgenWarning, stacklevel=2)
    return page(subject, found, None if stored.met else way_out(stored))


def _with_table(subject: Subject, table: Table, reading: Sequence[str]) -> Subject:
    model, output = subject.model, subject.model.signature.output.name
    rows, misses = model_rows(table, model.signature), None
    if rows.y is None:
        message = f"{table.label}: no column {output!r}, so the error is not measured"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    else:
        model.budget.check_readings(rows.y, f"{table.label}: {output!r}")
        misses = Misses(model, Dataset(rows.x, rows.y), rows.lines)
    timed = rows.x[spread(len(rows.x), _MOST_TIMED_ROWS)]
    name = Path(table.label).name
    return replace(subject, timed_rows=timed, table_name=name, reading=reading, misses=misses)
