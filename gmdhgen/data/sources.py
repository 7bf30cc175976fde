"""Opens a table, wherever it comes from."""

import os
import sys
import warnings
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from gmdhgen.arrays import Indices
from gmdhgen.data import text
from gmdhgen.data.arff import arff_body, is_arff
from gmdhgen.data.cells import Body, Cells, read_cells
from gmdhgen.data.delimited import DelimitedText
from gmdhgen.data.layout import find_body
from gmdhgen.data.limits import MOST_MB, check_shape
from gmdhgen.data.table import Table, tidy
from gmdhgen.errors import GmdhgenError
from gmdhgen.files import PathLike, read_bytes, read_stream
from gmdhgen.options import Reading

_ZIP_MARK = b"PK\x03\x04"
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean", "min", "max", "stdev"}


def open_table(source: PathLike | Table, reading: Reading | None = None) -> Table:
    """The path `-` is standard input. The content tells the format, not the file's name."""
    if isinstance(source, Table):
        return source
    reading, is_piped = reading or Reading(), os.fspath(source) == "-"
    label = "standard input" if is_piped else os.fspath(source)
    try:
        if is_piped:
            content = read_stream(sys.stdin.buffer, label, MOST_MB)
        else:
            content = read_bytes(Path(source), MOST_MB)
        body = _body(content, label, reading)
        columns, lines = read_cells(body, label, reading)
    except UnicodeError as error:
        raise GmdhgenError(f"{label}: --encoding {reading.encoding} is wrong: {error}") from None
    except MemoryError:
        raise GmdhgenError(f"{label}: too large for this computer's memory") from None
    for at, column in enumerate(columns):
        columns[at] = replace(column, texts=partial(_texts, content, label, reading, at))
    return _without_summary(assembled(label, body.names, columns, lines))


def assembled(
    label: str, names: list[str], columns: list[Cells], lines: Indices, place: str = "line"
) -> Table:
    """A column without a name gets its number, or is left out if it is empty too."""
    if len(lines) == 0:
        raise GmdhgenError(f"{label}: there are no rows under the header")
    names = [tidy(name) for name in names]
    kept = [at for at, column in enumerate(columns) if names[at] or not column.is_empty]
    unnamed = frozenset(str(at + 1) for at in kept if not names[at])
    final = [names[at] or str(at + 1) for at in kept]
    return Table(label, final, [columns[at] for at in kept], lines, unnamed, place)


def _body(content: bytes, label: str, reading: Reading) -> Body:
    if content.startswith(_ZIP_MARK):
        from gmdhgen.data.workbook import sheet_rows

        return find_body(sheet_rows(content, label, reading), label, None, reading.header)
    count = text.counted_lines(content, label)
    encoding = reading.encoding or text.encoding_of(content, label)
    lines = partial(text.lines_of, content, encoding, label)
    if is_arff(lines()):
        body = arff_body(lines(), label)
    else:
        from_header = islice(lines(), min(max((reading.header or 0) - 1, 0), count), None)
        delimiter = reading.separator or text.delimiter_of(from_header, label)
        source = DelimitedText(lines(), delimiter, label)
        body = find_body(source.rows(), label, delimiter, reading.header)
        body = replace(body, plain_blocks=source.plain_blocks)
    check_shape(label, count - 1, len(body.names))
    return body


def _texts(content: bytes, label: str, reading: Reading, at: int) -> list[str]:
    with warnings.catch_warnings(action="ignore"):  # The first reading has given them.
        return [cells[at] for _, cells in _body(content, label, reading).rows]


def _without_summary(table: Table) -> Table:
    """Leaves out last rows such as Total, which a first column of text would let pass as data."""
    if not table.columns or table.columns[0].declared is not None:
        return table
    first, end = table.columns[0], len(table.lines)
    last = dict(zip(first.word_rows[-9:].tolist(), first.words[-9:].tolist(), strict=True))
    while end > 1 and last.get(end - 1, "").casefold().rstrip(":") in _SUMMARIES:
        if np.count_nonzero(first.words == last[end - 1]) > 1:
            break
        end -= 1
        table.warn(f"skipped line {table.lines[end]}, the row {last[end]!r}")
    if end == len(table.lines):
        return table
    columns = [column.first(end) for column in table.columns]
    return replace(table, columns=columns, lines=table.lines[:end])
