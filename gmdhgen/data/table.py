"""Reads a CSV file: a header line of names, then a row of numbers on each line."""

import csv
import io
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.files import read_bytes
from gmdhgen.signature import FLOAT32_MAX


class Table:
    """Cells are parsed on request, so a column that is not in use may hold anything."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content = read_bytes(path)
        line, header = next(self._lines(), (0, []))
        if not header:
            raise GmdhgenError(f"{path}: the file is empty")
        self.names = [name.strip() for name in header]
        if all(_fault(name) is None for name in self.names):
            raise GmdhgenError(f"{path}: line {line}: expected column names, found only numbers")

    @property
    def label(self) -> str:
        """What messages call the table."""
        return str(self.path)

    @property
    def lines(self) -> Indices:
        return np.array([line for line, _ in self._rows()], np.intp)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise GmdhgenError(f"{self.path}: no column {name!r}; {suggestion(name, self.names)}")
        position = self.names.index(name)
        if not name:
            raise GmdhgenError(f"{self.path}: column {position + 1} has no name in the header")
        if self.names.count(name) > 1:
            raise GmdhgenError(f"{self.path}: two columns are named {name!r}")
        return position

    def numbers(self, names: Sequence[str]) -> Floats:
        """The named columns, with a row for each row of the file."""
        positions = [self.position(name) for name in names]
        flat = array("d")
        try:
            for _, cells in self._rows():
                flat.extend([float(cells[position]) for position in positions])
        except ValueError:
            raise self._first_fault(positions) from None
        values = np.frombuffer(flat).reshape(-1, len(positions))
        if len(values) == 0:
            raise GmdhgenError(f"{self.path}: there are no rows under the header")
        if not -FLOAT32_MAX <= values.min() <= values.max() <= FLOAT32_MAX:
            raise self._first_fault(positions)
        return values

    def labels(self, name: str) -> list[str]:
        position = self.position(name)
        return [cells[position].strip() for _, cells in self._rows()]

    def _first_fault(self, positions: Sequence[int]) -> GmdhgenError:
        return next(
            GmdhgenError(f"{self.path}: line {line}, column {self.names[position]!r}: {fault}")
            for line, cells in self._rows()
            for position in positions
            if (fault := _fault(cells[position]))
        )

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = self._lines()
        next(lines)
        for line, cells in lines:
            if len(cells) != len(self.names):
                raise GmdhgenError(
                    f"{self.path}: line {line}: {len(cells)} comma-separated cells, "
                    f"but the header has {len(self.names)}"
                )
            yield line, cells

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        text = io.TextIOWrapper(io.BytesIO(self._content), encoding="utf-8-sig", newline="")
        reader = csv.reader(text, skipinitialspace=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader if any(cells))
        except UnicodeDecodeError:
            raise GmdhgenError(f"{self.path}: not UTF-8 text; save it as CSV UTF-8") from None
        except csv.Error as error:
            raise GmdhgenError(f"{self.path}: line {reader.line_num}: {error}") from None


def _fault(cell: str) -> str | None:
    """Why a cell cannot go to the chip, if it cannot."""
    try:
        value = float(cell)
    except ValueError:
        return f"{cell[:40]!r} is not a number" if cell.strip() else "the cell is empty"
    if not np.isfinite(value):
        return f"{cell!r} is not a finite number"
    return f"{cell} is too large for a 32-bit float" if abs(value) > FLOAT32_MAX else None
