"""Which of a table's rows belong to which unit."""

import numpy as np

from gmdhgen.arrays import Indices
from gmdhgen.data.table import Table


def rows_by_unit(table: Table, column: str, rows: Indices) -> dict[str, Indices]:
    """For each unit in the order of its name, its places among the table's `rows`.

    A row that names no unit is left out.
    """
    names, found = table.as_written(column), dict[str, list[int]]()
    for at, row in enumerate(rows.tolist()):
        if (name := names[row]) is not None:
            found.setdefault(name.strip(), []).append(at)
    return {name: np.array(found[name]) for name in sorted(found)}
