"""How large a table may be."""

from gmdhgen.errors import GmdhgenError

MOST_MB = 500
MOST_LINE_BYTES = 1_000_000
MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 50_000_000


def check_shape(label: str, rows: int, columns: int) -> None:
    for count, most, what in (
        (columns, MOST_COLUMNS, "columns"),
        (rows, MOST_ROWS, "rows"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise GmdhgenError(f"{label}: more than the limit of {most:,} {what}")
