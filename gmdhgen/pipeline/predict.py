"""The chip's answers for rows that a user brings."""

from typing import Any

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.data.cells import missing_numbers
from gmdhgen.data.model_rows import input_rows, warn_outside
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.simulate import answers
from gmdhgen.modelfile import ModelFile
from gmdhgen.options import Reading


def table_answers(model: ModelFile, table: Table) -> Singles:
    return _answers(model, input_rows(table, model.signature))


def array_answers(model: ModelFile, x: Any, reading: Reading) -> Singles:
    """`x` holds rows in the order of `x[]`, or is one such row, or the values of a lone input."""
    names = model.signature.input_names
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


def _answers(model: ModelFile, rows: Floats) -> Singles:
    complete, found = ~np.isnan(rows).any(axis=1), np.full(len(rows), np.nan, np.float32)
    found[complete] = answers(model.point.program, rows[complete], model.target.float_rules)
    return found
