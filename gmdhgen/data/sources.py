"""Opens a table, wherever it comes from."""

from pathlib import Path

from gmdhgen.data.table import Table
from gmdhgen.files import PathLike


def open_table(source: PathLike | Table) -> Table:
    return source if isinstance(source, Table) else Table(Path(source))
