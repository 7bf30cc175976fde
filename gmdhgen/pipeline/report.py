"""From a model, and perhaps a table, to the page that reports on it."""

import warnings
from dataclasses import replace
from pathlib import Path

from gmdhgen.data.dataset import sample_indices
from gmdhgen.data.model_rows import model_rows, no_outputs_text
from gmdhgen.data.table import Table
from gmdhgen.emit.evidence import VOID_TEXT
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import each_output
from gmdhgen.options import Reading
from gmdhgen.pipeline.chips import stand_in_rows
from gmdhgen.pipeline.export import at_point
from gmdhgen.pipeline.refit import lot_answers
from gmdhgen.report.decisions import Decisions
from gmdhgen.report.misses import Misses
from gmdhgen.report.page import page
from gmdhgen.report.subject import Subject
from gmdhgen.report.verdict import verdict

_MOST_TIMED_ROWS = 5000


def report(
    stored: ModelFile, name: str, point: int | None, table: Table | None, reading: Reading | None
) -> str:
    """`name` is the model file's. `reading` is how the table was opened, if it is a file."""
    subject = Subject(stored, at_point(stored, point), name, stand_in_rows(stored.signature))
    if table is not None:
        subject = _with_table(subject, table, reading)
    found = verdict(subject.model, subject.errors)
    if stored.is_void:
        warnings.warn(f"{name}: {VOID_TEXT}", GmdhgenWarning, stacklevel=3)
    elif not found.met:
        place = f" on {table.label}" if table is not None and found.met_at_fit else ""
        which = name if subject.is_fitted_point else f"point {point} of {name}"
        warnings.warn(f"{which} does not meet its budget{place}", GmdhgenWarning, stacklevel=3)
    return page(subject, found)


def _with_table(subject: Subject, table: Table, reading: Reading | None) -> Subject:
    model = subject.model
    rows, answers = model_rows(table, model.signature), list[Misses | Decisions]()
    if rows.y is None:
        table.warn(f"{no_outputs_text(table, model.signature)}, so the error is not measured")
    else:
        for one, data in zip(each_output(model), rows.of_each_output(), strict=True):
            one.budget.check_readings(data.y, f"{table.label}: {one.signature.output.name!r}")
            if model.signature.has_classes:
                answers.append(Decisions(one, data, rows.lines))
            else:
                refitted = lot_answers(one, table, rows) if one.point.variation else None
                answers.append(Misses(one, data, rows.lines, refitted))
    return replace(
        subject,
        timed_rows=rows.x[sample_indices(len(rows.x), _MOST_TIMED_ROWS)],
        table_name=Path(table.label).name,
        place=table.place,
        reading=reading,
        by_output=answers,
        is_fitted_table=rows.have_digest(model.table.digest, model.signature),
    )
