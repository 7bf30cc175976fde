"""The chip's answers for rows that a user brings."""

from typing import Any

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.data.cells import missing_numbers
from gmdhgen.data.frames import frame_table, is_named_row
from gmdhgen.data.model_rows import input_rows, warn_outside
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.simulate import answers
from gmdhgen.labels import label_key
from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import each_output
from gmdhgen.options import Reading


def table_answers(model: ModelFile, table: Table) -> Values:
    used = model.point.program.core.used_inputs()
    return _answers(model, input_rows(table, model.signature, used))


def array_answers(model: ModelFile, x: Any, reading: Reading) -> Values:
    """`x` holds rows in the order of `x[]`, or is one such row, or the values of a lone input."""
    names = model.signature.input_names
    if len(names) > 1 and is_named_row(x):
        return table_answers(model, frame_table(dict(x), None, reading))
    if model.signature.has_classes:
        cells = x if isinstance(x, np.ndarray) else np.array(x, object)
        if cells.ndim < 2:
            cells = cells.reshape((-1, 1) if len(names) == 1 else (1, -1))
        return table_answers(model, frame_table(cells, None, reading, [*names, ""]))
    try:
        rows: Floats = np.ma.filled(np.ma.asarray(x, float), np.nan)
    except (TypeError, ValueError) as error:
        raise GmdhgenError(f"expected rows of numbers for {names}: {error}") from None
    if rows.ndim < 2:
        rows = rows.reshape((-1, 1) if len(names) == 1 else (1, -1))
    if rows.shape[1:] != (len(names),):
        raise GmdhgenError(f"expected rows of {names}, not an array of shape {rows.shape}")
    rows = np.where(np.isin(rows, missing_numbers(reading)), np.nan, rows)
    warn_outside(rows, model.signature, "", "row {}".format)
    return _answers(model, rows)


def as_labels(model: ModelFile, found: Values) -> Values:
    """A classifier's answers as its classes: numbers if all of those are, and else text."""
    labels = model.signature.output.labels
    if not labels:
        return found
    keys = np.array([label_key(label) for label in labels])
    if keys.dtype.kind != "f":
        keys = np.array(labels)
    elif (keys % 1 == 0).all() and np.abs(keys).max() < 2**53:
        keys = keys.astype(np.int64)
    return keys[found.astype(np.intp)]


def _answers(model: ModelFile, rows: Floats) -> Values:
    """A gap in an input that the model does not read changes nothing, as in the C."""
    program = model.point.program
    complete = ~np.isnan(rows[:, program.core.used_inputs()]).any(axis=1)
    if program.outputs > 1:
        return np.column_stack([_answers(each, rows) for each in each_output(model)])
    known = answers(program, rows[complete], model.target.float_rules)
    found = np.full(len(rows), np.nan, known.dtype)
    found[complete] = known
    return found
