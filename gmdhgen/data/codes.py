"""A table's cells as the integers that a classifier's C is given."""

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.nominal import positions
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.quantities import counted
from gmdhgen.signature import Column, Signature

# A value that lies halfway between two counts must not be tipped by its last bit.
_SETTLED_DIGITS = 4


def counts_of(values: Floats, column: Column) -> Floats:
    """Halves go away from zero, the type's ends saturate, and NaN becomes the missing code."""
    most = -column.missing_code - 1
    with np.errstate(over="ignore"):
        exact = (values / column.step).clip(-most, most).round(_SETTLED_DIGITS)
    counts = np.trunc(exact + np.copysign(0.5, exact)) + 0.0
    return np.where(np.isnan(values), column.missing_code, counts)


def input_codes(table: Table, signature: Signature) -> Floats:
    """A row of `x[]` for every row of the table. A label that the model lacks counts as missing."""
    numeric = [column.name for column in signature.inputs if not column.labels]
    numbers = dict(zip(numeric, table.numbers(numeric).T, strict=True))
    codes = []
    for column in signature.inputs:
        if not column.labels:
            codes.append(counts_of(numbers[column.name], column))
            continue
        places = positions(table.column(column.name), column.labels)
        if len(unknown := np.flatnonzero(places < 0)):
            table.warn(
                f"{column.name!r} has a value that the model does not know in "
                f"{counted(len(unknown), 'row')}, first {_cell(table, column, unknown[0])!r} on "
                f"{table.place} {table.lines[unknown[0]]}; it counts as missing"
            )
        codes.append(np.where(places >= 0, places, column.missing_code))
    return np.column_stack(codes)


def class_codes(table: Table, output: Column, group: str | None = None) -> tuple[Floats, Indices]:
    """The class of each row that has one, and those rows."""
    places = positions(table.column(output.name), output.labels)
    for row in np.flatnonzero(places < 0)[:1]:
        label = _cell(table, output, row)
        raise GmdhgenError(
            f"{table.label}: {table.place} {table.lines[row]}, column {output.name!r}: "
            f"{label!r} is no class of the model; {suggestion(label, output.labels)}"
        )
    rows = table.complete_rows([output.name, *([] if group is None else [group])])
    return places[rows], rows


def _cell(table: Table, column: Column, row: int) -> str:
    return str(table.column(column.name).labels()[row])[:40]
