"""Two-way tables: one axis down the first column, and the other in the headings."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile, zip_longest
from statistics import median_high

import numpy as np

from gmdhgen.data.cells import Cells, Row, is_missing
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.options import Reading

_NUMBER = re.compile(r"([-+]?(?:0x[\da-f]+|(?:\d+|[.,]\d+)(?:[.,]\d+)*(?:e[-+]?\d+)?))", re.I)
_FIGURE = re.compile(r"[-+\u2212]?[.,]?\d")
_ZEROS_FIRST = re.compile(r"0\d\d")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
_HOLE = re.compile(r"[-\u2013\u2014]*")
_PLAIN_MINUS = str.maketrans("\u2212\u2013", "--")
# Thousands separators that cannot be a decimal mark.
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[\s'\u2019`\u00b4_]\d{3})+(?!\d)")
# Words that end in a number of their own, before the one that varies: CO2 400, bank 1 100.
_NUMBERED_NAME = re.compile(r"\D*[^\W\d_]\D*\d+[ _](?=[1-9]|0(?!\d))")


def grid_rows(
    rows: Iterable[Row], label: str, delimiter: str | None, reading: Reading
) -> Iterator[Row]:
    """For each cell that is filled: its row's number, its column's number and its own text."""
    is_summed = reading.grid_names[0] == reading.grid_names[1]
    grid = _from_headings(rows, delimiter, reading.header)
    if not grid:
        raise GmdhgenError(
            f"{label}: --grid: found no line of headings that each hold another number in the "
            "same words, as 20kPa and 40kPa do; see --header"
        )
    first, (corner, *_) = grid[0]
    if _NUMBER.fullmatch(corner) and not reading.header:
        message = f"{label}: took line {first} as the grid's headings; see --header"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    grid = [row for row in grid if row[0] == first or not _is_remark(row[1])]
    repeats = {at for at, cells in grid if cells[0] == corner and not _FIGURE.match(corner)}
    data = [row for row in grid[1:] if row[0] not in repeats]
    names = [cells[0] for _, cells in data]
    _refuse_doubtful_thousands(names, f"{label}: the first column")
    row_numbers = dict(zip(dict(data), _axis(names), strict=True))
    seen = dict[tuple[str, str], int]()
    for line, (name, *cells) in grid:
        place = f"{label}: line {line}"
        if line == first or line in repeats:
            if line > first and not corner and not is_summed and cells != grid[0][1][1:]:
                raise GmdhgenError(f"{place}: the row has no number in the first column")
            _refuse_doubtful_thousands(cells, place)
            top, headings, columns = line, cells, _axis(cells)
            continue
        if (row := row_numbers[line]) is None:
            raise GmdhgenError(f"{place}: {name[:40]!r} is no number like the other rows'")
        is_split = delimiter == " " and len(cells) > len(columns)
        if is_split and (split := _GROUPED.search(" ".join([name, *cells]))):
            raise GmdhgenError(
                f"{place}: there are too many cells; if {split[0]!r} is one number, write it "
                "without spaces"
            )
        if delimiter == " " and (lacking := len(columns) - len(cells)) > 0:
            if not is_summed:
                raise GmdhgenError(
                    f"{place}: a cell is blank, and spaces hide which; write - there"
                )
            cells = [""] * lacking * (columns[0] != "0" and "0" in columns) + cells
        for column, heading, cell in zip_longest(columns, headings, cells, fillvalue=""):
            if _HOLE.fullmatch(cell):
                continue
            if column:
                if not is_summed and seen.setdefault((row, column), top) != top:
                    raise GmdhgenError(f"{place}: a second grid; give each a file or a sheet")
                axes = [row, column]
                if delimiter is None and not reading.decimal:  # A sheet's own numbers have points.
                    axes = [re.sub(r",(?!\d{3}$)", ".", each) for each in axes]
                yield line, [*axes, cell]
            elif _FIGURE.match(cell):
                raise GmdhgenError(
                    f"{place}: {cell[:40]!r} stands under {heading[:40]!r}, which is no number "
                    "like the other headings"
                )


def summed(table: Table) -> Table:
    """Adds the two axes, as in a thermocouple's table, and keeps each point once."""
    table = replace(table, names=[f"{table.names[0]} (row)", *table.names[1:]])
    points = table.numbers(table.names)
    kept = table.complete_rows(table.names)
    (rows, columns, values), lines = points[kept].T, table.lines[kept]
    # Some tables count away from zero in their negative rows, under headings without a sign.
    ways = [rows + columns, rows + np.where(np.signbit(rows), -np.abs(columns), columns)]
    upwards, outwards = (np.abs(np.diff(values[np.argsort(way)])).sum() for way in ways)
    if is_outwards := bool(outwards < upwards):
        table.warn("in the negative rows, the headings are taken to count downwards")
    sums = ways[is_outwards].round(12) + 0.0
    sums, first, same = np.unique(sums, return_index=True, return_inverse=True)
    for at in np.flatnonzero(values != values[first][same])[:1]:
        raise GmdhgenError(
            f"{table.label}: line {lines[at]}: {table.names[1]} = {sums[same[at]]:g} has the value "
            f"{values[at]:g}, but {values[first[same[at]]]:g} on line {lines[first[same[at]]]}"
        )
    both = [Cells(each, texts=each.astype(str).tolist) for each in (sums, values[first])]
    return replace(table, names=table.names[1:], columns=both, lines=lines[first])


def grid_advice(head: Iterable[Row], delimiter: str | None, header: int | None) -> str | None:
    """What to tell a user whose table looks like a grid."""
    grid = _from_headings(head, delimiter, header) if header != 0 else []
    if not grid:
        return None
    line, (corner, *headings) = grid[0]
    columns = _axis(headings)
    # The last heading names an output, or the first column is one more of the same kind.
    if None in columns or None not in _axis([corner, *headings]):
        return None
    stem = _NUMBER.split(headings[0])[0]
    if stem and not re.search(r"(\bat|_at_|[@=])\s*$", stem):
        counts = [int(each) for each in columns if each and each.isdecimal() and len(each) < 9]
        if len(counts) == len(columns) and (max(counts) < 10 or {*np.diff(sorted(counts))} == {1}):
            return None  # Channels, such as s1, s2 and s3.
    block = takewhile(lambda cells: cells[0] != corner, (cells for _, cells in grid[1:]))
    like_a_row, *rows = _axis([corner, *(cells[0] for cells in block if not _is_remark(cells))])
    # Bare numbers in no order are the first row of a table without a header.
    is_data = _NUMBER.fullmatch(headings[-1]) and not _is_ordered(columns)
    if like_a_row or is_data or not _is_ordered(rows):
        return None
    return (
        f"this looks like a two-way table with its headings on line {line}; name its two axes and "
        "its values with --grid ROW,COLUMN,VALUE"
    )


def _from_headings(rows: Iterable[Row], delimiter: str | None, header: int | None) -> list[Row]:
    """The rows from the headings on, each with the first axis in its first cell."""
    grid: list[Row] = []
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        cells = [_ungrouped(cell) if _is_figure(cell) else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and line >= (header or 0):
            grid.append((line, cells))
    full = [cells for _, cells in grid if sum(map(_is_figure, cells)) > 1]
    if not full:
        return []
    left = median_high(next(at for at, cell in enumerate(cells) if cell) for cells in full)
    left = min(left, *(next(at for at, c in enumerate(cells) if _is_figure(c)) for cells in full))
    grid = [(line, cells[left:]) for line, cells in grid if cells[left:]]
    width = median_high(sum(map(_is_figure, cells[left + 1 :])) for cells in full)
    for at, (line, cells) in enumerate(grid[: 1 if header else 30]):
        cells = _heading_words(cells, width) if delimiter == " " else cells
        numbers = [each for each in _axis(cells[1:]) if each]
        if len(set(numbers)) == len(numbers) >= max(width - 1, 2):
            names = (own for _, own in grid[:at] if len({*own}) == len(own) == len(cells))
            if (_NUMBER.search(cells[0]) or is_missing(cells[0])) and any(names):
                break  # This is an ordinary table's first row.
            # NIST's files end with coefficients, under a line of stars.
            rest = list(takewhile(lambda row: not row[1][0].startswith("*****"), grid[at + 1 :]))
            for _, own in rest:
                if grid[at][1][-1] == cells[0] and own[1:][-1:] == own[:1]:
                    own.pop()  # Printed tables repeat the first column on the right.
                if delimiter == " " and (own == grid[at][1] or own[0] == cells[0]):
                    own[:] = _heading_words(own, width)
            return [(line, cells), *rest]
        if _is_figure(cells[0]) and len(cells) > width:
            break
    return []


def _heading_words(words: list[str], width: int) -> list[str]:
    """Spaces also split a corner such as `deg C`, part 20 from kPa, and hide an empty corner."""
    joined = _ungrouped(" ".join(words)).split(" ")
    if sum(map(_is_figure, words)) > sum(map(_is_figure, joined)) == width:
        # They part thousands too, unless the first heading is the corner.
        is_corner = _is_figure(words[0]) and len(words) == width + 1
        words = words if is_corner and not any(map(_ZEROS_FIRST.match, words)) else joined
    numbered = [word for word in words[1:] if _NUMBER.search(word)]
    has_corner = not _is_figure(words[0]) or len(numbered) >= width
    return [words[0], *numbered] if has_corner else ["", words[0], *numbered]


def _axis(cells: Sequence[str]) -> list[str | None]:
    """The number that varies among the cells, or None for a cell in other words than most."""
    name = _numbered_name(cells)
    cells = [(name + _ungrouped(cell[len(name) :])).translate(_PLAIN_MINUS) for cell in cells]
    if all(re.search(r"[^\W\d_]-\d", cell) and not _is_figure(cell) for cell in cells):
        cells = [cell.replace("-", " ", 1) for cell in cells]  # A hyphen, as in load-20.
    parts = [_NUMBER.split(cell) for cell in cells]
    frames = [tuple("".join(text.casefold().split()) for text in each[::2]) for each in parts]
    counts = Counter(frame for frame in frames if len(frame) > 1)
    usual = max(counts, key=counts.__getitem__, default=())
    alike = [each[1::2] for each, frame in zip(parts, frames, strict=True) if frame == usual]
    varying = [at for at, each in enumerate(zip(*alike, strict=True)) if len(set(each)) > 1]
    at = 2 * (varying or [0])[0] + 1
    return [
        each[at] if frame == usual and len(varying) < 2 else "0" if cell == "0" else None
        for cell, each, frame in zip(cells, parts, frames, strict=True)
    ]


def _ungrouped(text: str) -> str:
    return _GROUPED.sub(lambda match: re.sub(r"\D", "", match[0]), text)


def _numbered_name(cells: Sequence[str]) -> str:
    """The one that every cell starts with, if there is one."""
    names = {match[0] if (match := _NUMBERED_NAME.match(cell)) else "" for cell in cells}
    return names.pop() if len(names) == 1 else ""


def _refuse_doubtful_thousands(cells: Sequence[str], place: str) -> None:
    name = _numbered_name(cells)
    own = re.search(r"(?<![^\W_])\d+ $", name)
    if own and all(_GROUPED.match(cell, own.start()) for cell in cells):
        raise GmdhgenError(
            f"{place}: the space in {cells[0][:40]!r} may part thousands or two numbers; "
            "leave only the axis's number, without spaces"
        )


def _is_figure(cell: str) -> bool:
    return _FIGURE.match(cell) is not None


def _is_remark(cells: list[str]) -> bool:
    """A title, a comment or units, which may stand anywhere."""
    name, *rest = cells
    figures = sum(map(_is_figure, rest))
    words = sum(not (_is_figure(c) or is_missing(c) or _HOLE.fullmatch(c)) for c in rest)
    if _SPREADSHEET_ERROR.fullmatch(name):
        return False
    if name.startswith("#") or _NUMBER.fullmatch(name):
        return name.startswith("#")
    return figures <= words or (figures == len(rest) == 1 and not _NUMBER.search(name))


def _is_ordered(axis: list[str | None]) -> bool:
    try:
        numbers = [float((each or "").replace(",", ".")) for each in axis]
    except ValueError:
        return False
    return {np.sign(b - a) for a, b in pairwise(numbers) if a != b} in ({1}, {-1})
