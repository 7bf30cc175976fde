"""The rows of a delimited text: one by one, or many at once where they hold no surprise."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Set
from itertools import islice

import numpy as np

from gmdhgen.data.cells import Block, Row
from gmdhgen.errors import GmdhgenError

_SWAPPED_MARKS = str.maketrans(".,", ",.")
# Quotes, comments, and the control characters that NumPy alone takes for spaces.
_NOT_PLAIN = '"#\x1c\x1d\x1e\x1f'


class DelimitedText:
    def __init__(self, lines: Iterator[str], delimiter: str, label: str) -> None:
        self._lines = (line.replace("\t", " ") for line in lines) if delimiter == " " else lines
        self._delimiter, self._label = delimiter, label
        self._declined: deque[str] = deque()
        self._reader = csv.reader(self._feed(), delimiter=delimiter, skipinitialspace=True)
        self._last_row = self._taken = 0

    def rows(self) -> Iterator[Row]:
        reader, line = self._reader, 1
        try:
            for cells in reader:
                if reader.line_num + self._taken > line and _hides_rows(cells, self._delimiter):
                    raise GmdhgenError(
                        f"{self._label}: line {line}: a quote opens and is not closed"
                    )
                self._last_row = line
                yield line, cells
                line = reader.line_num + self._taken + 1
        except csv.Error as error:
            message = f"{self._label}: line {line}: {error}; is a quote not closed?"
            raise GmdhgenError(message) from None

    def plain_blocks(
        self, after: int, shape: tuple[int, int], mark: str | None, as_text: Set[int]
    ) -> Iterator[Block]:
        """The rows that follow the one on line `after`, for as long as NumPy can read them.

        That is several times quicker. What it cannot read is left to `rows`, which has the rules
        and the messages.
        """
        if after != self._last_row:  # Rows were read ahead, in search of the header.
            return
        while not self._declined and (lines := list(islice(self._lines, shape[0]))):
            try:
                block = self._plain_block(lines, shape[1], mark, as_text)
            except ValueError:
                self._declined += lines
            else:
                self._taken += len(lines)
                yield block

    def _plain_block(
        self, lines: list[str], width: int, mark: str | None, as_text: Set[int]
    ) -> Block:
        text, delimiter = "".join(lines), self._delimiter
        needs_rules = any(sign in text for sign in _NOT_PLAIN) or (mark is None and "." in text)
        lacks_numbers = text.isspace() or len(as_text) == width
        if needs_rules or lacks_numbers or (delimiter == " " and not text.isascii()):
            raise ValueError
        first, count = self._reader.line_num + self._taken + 1, len(lines)
        if mark == ",":
            lines = [*io.StringIO(text.translate(_SWAPPED_MARKS), newline="")]
            delimiter = delimiter.translate(_SWAPPED_MARKS)
        kinds = [(str(at), object if at in as_text else float) for at in range(width)]
        found = np.loadtxt(
            lines, kinds, comments=None, delimiter=delimiter.strip(" ") or None, ndmin=1
        )
        values = np.zeros((len(found), width))
        for at in set(range(width)) - as_text:
            values[:, at] = found[str(at)]
        if len(found) < count or not np.isfinite(values).all():
            raise ValueError
        texts = {at: found[str(at)].tolist() for at in as_text}
        for at in as_text if mark == "," else ():
            texts[at] = "\n".join(texts[at]).translate(_SWAPPED_MARKS).split("\n")
        return Block(range(first, first + count), values, texts)

    def _feed(self) -> Iterator[str]:
        for line in self._lines:
            yield line
            while self._declined:
                yield self._declined.popleft()


def _hides_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines holds rows of the table, and not just a long remark."""
    later_lines = (line for cell in cells for line in cell.splitlines()[1:])
    least = max(len(cells) - 1, 1)
    return any(line.count(delimiter) >= least and re.search(r"\d", line) for line in later_lines)
