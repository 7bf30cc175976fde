"""Decides which rows fit the exported model, and which rows its errors rest on."""

from dataclasses import dataclass

import numpy as np

from gmdhgen.arrays import Indices
from gmdhgen.data.dataset import Dataset, read_dataset
from gmdhgen.data.model_rows import named_as
from gmdhgen.data.splits import deal, others
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError
from gmdhgen.front import Basis
from gmdhgen.options import FitOptions
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature

_LEAST_ROWS = 4
_SMALL_TABLE_ROWS = 2000
_DEFAULT_PARTS = 5
_MOST_HELD_ROWS = 50_000


@dataclass(frozen=True)
class Validation:
    """The exported model is fitted to `train`. With folds, that is every row."""

    basis: Basis
    train: Dataset
    judged: Dataset
    folds: tuple[Indices, ...] = ()


def plan_validation(
    table: Table,
    data: Dataset,
    kept: Indices,
    signature: Signature,
    options: FitOptions,
    other: Table | None,
) -> Validation:
    """`data` holds the rows `kept` of the table. `other` is the validation table."""
    rows = len(data)
    if rows < _LEAST_ROWS:
        raise GmdhgenError(f"{table.label}: {counted(rows, 'row')}; a fit needs {_LEAST_ROWS}")
    if other is not None:
        other = named_as(other, signature)
        judged, _ = read_dataset(other, signature.input_names, signature.output.name)
        return Validation(Basis("validation", len(judged)), data, judged)
    if options.folds is None and options.group is None:
        if options.criterion == "mdl":
            return Validation(Basis("training", rows), data, data)
        if rows > _SMALL_TABLE_ROWS:
            parts = max(_DEFAULT_PARTS, rows // _MOST_HELD_ROWS)
            held = deal(np.arange(rows), parts, options.seed)[0]
            basis = Basis("split", len(held))
            return Validation(basis, data.rows(others(held, rows)), data.rows(held))

    group = None if options.group is None else table.spelling(options.group)
    groups = _groups(table, data, kept, group)
    count = int(groups.max()) + 1
    parts = options.folds or min(_DEFAULT_PARTS, count)
    if not 2 <= parts <= count:
        unit = "distinct row" if group is None else f"{group!r} group"
        raise GmdhgenError(
            f"{table.label}: {counted(count, unit)} cannot fill {max(parts, 2)} folds"
        )
    basis = Basis("folds", rows, int(parts), group)
    return Validation(basis, data, data, tuple(deal(groups, parts, options.seed)))


def _groups(table: Table, data: Dataset, kept: Indices, column: str | None) -> Indices:
    """Repeats of one set of inputs stay together too, or each would vouch for the other."""
    keys = (
        data.x
        if column is None
        else np.array(table.column(column).labels(), object)[kept].astype(str)
    )
    return np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1)
