"""Turns rows of text into columns of numbers, and keeps the cells that are none."""

import re
import warnings
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from gmdhgen.arrays import Flags, Floats, Indices
from gmdhgen.data.limits import check_shape
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.options import Reading

Row = tuple[int, list[str]]
Words = NDArray[Any]

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "-nan", "null"})
_NO_WORDS = (np.empty(0, np.intp), np.empty(0, StringDType()))
_BLOCK_CELLS = 20_000
HEX = re.compile(r"[-+]?0[xX][\da-fA-F]{1,8}")
_MINUS = "\N{MINUS SIGN}"
_FRACTION = re.compile(rf"[-+{_MINUS}]?[\d.,'\s]*([.,])\d+(?:[eE][-+]?\d+)?")
_LIKE_THOUSANDS = re.compile(rf"[-+{_MINUS}]?[1-9]\d{{0,2}}[.,]\d{{3}}")
_GROUPED = {
    mark: re.compile(rf"[-+{_MINUS}]?[1-9]\d{{0,2}}([{other}'\s]\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
# A number with a unit, brackets or separators, or two run together. Dates and times are none.
_DRESSED = re.compile(
    rf"(?!\d+\.\d\d?\.\d+$)[-+{_MINUS}(<>$€£]*\d(?:[\d.,'\s]|[;|]-?)*"
    r"(?:[eE][-+]?\d+)?[^\d]{0,6}[23]?"
)
_DATE_OR_TIME = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?/\d\d?/\d\d|\d\d?[-.]\d\d?[-.]\d{4}|\d\d?:\d\d:\d\d"
    r"|(?:\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,)[- ]\d\d"
)


@dataclass(frozen=True)
class Body:
    """The rows under a header.

    `declared` holds the values that a file lists for a column, and `mark` is the decimal mark
    of a format that has only one.
    """

    names: list[str]
    rows: Iterable[Row]
    delimiter: str | None = None
    declared: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    mark: str | None = None


@dataclass(frozen=True)
class Cells:
    """One column. `values` is NaN where a cell is missing, and at `word_rows`, where it is text.

    `texts` goes back to the source for the cells' own spelling, which is rarely needed.
    """

    values: Floats
    word_rows: Indices = field(default_factory=_NO_WORDS[0].copy)
    words: Words = field(default_factory=_NO_WORDS[1].copy)
    declared: tuple[str, ...] | None = None
    texts: Callable[[], Iterable[str]] = tuple

    @cached_property
    def is_empty(self) -> bool:
        return len(self.words) == 0 and bool(np.isnan(self.values).all())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether its words, if it has any, are slips among numbers."""
        if len(self.words) == 0:
            return not self.is_empty
        if self.declared is not None:
            return False
        numbers = self.values[~np.isnan(self.values)]
        some = self.words[:: len(self.words) // 1000 + 1].tolist()
        dressed = sum(_DRESSED.fullmatch(word) is not None for word in some) / len(some)
        if len(numbers) >= len(self.words) * (1 - 2 * dressed):
            return True
        # A sensor may have said ERR more often than it gave a reading.
        return len(set(some)) < min(len(np.unique(numbers)), 10)

    @property
    def holds_dates(self) -> bool:
        some = self.words[:: len(self.words) // 1000 + 1].tolist()
        dates = sum(_DATE_OR_TIME.match(word) is not None for word in some)
        return self.declared is None and not self.is_numeric and 2 * dates > len(some)

    def gaps(self) -> Flags:
        """Which cells are missing."""
        gaps = np.isnan(self.values)
        gaps[self.word_rows] = False
        return gaps

    def first(self, rows: int) -> "Cells":
        kept = self.word_rows < rows
        word_rows, words = self.word_rows[kept], self.words[kept]
        return replace(self, values=self.values[:rows], word_rows=word_rows, words=words)

    def labels(self) -> list[str | None]:
        """Every cell as text, or None if it is missing. 3 and 3.0 are one label."""
        found = [None if v != v else repr(v).removesuffix(".0") for v in self.values.tolist()]
        for row, word in zip(self.word_rows.tolist(), self.words.tolist(), strict=True):
            found[row] = word
        return found


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def missing_numbers(reading: Reading) -> Floats:
    marks = reading.missing_marks
    numbers = _numbers([mark.replace(",", ".") for mark in marks], ".")
    for mark in compress(marks, np.isnan(numbers)):
        if "," in mark:
            raise GmdhgenError(f"--missing: {mark!r} is a list; give the flag once for each value")
    return numbers


def cell_text(value: object, reading: Reading) -> str:
    """A value that has a type, as the text that reads back to it."""
    if isinstance(value, float | np.floating) and reading.decimal == "comma":
        return str(value).replace(".", ",")
    return "" if value is None else str(value)


def read_cells(body: Body, label: str, reading: Reading) -> tuple[list[Cells], Indices]:
    """The columns, and the line that each row starts on."""
    width, lines, flat = len(body.names), array("q"), array("d")
    kept: list[list[tuple[Indices, Words]]] = [[_NO_WORDS] for _ in body.names]
    missing = _MISSING | {mark.casefold() for mark in reading.missing_marks}
    rows, doubted = iter(body.rows), set[int]()
    mark = body.mark or {None: None, "point": ".", "comma": ","}[reading.decimal]
    while True:
        start, block = len(lines), list[str]()
        for line, row in islice(rows, _BLOCK_CELLS // width + 1):
            lines.append(line)
            block += row
        if not block:
            break
        check_shape(label, len(lines), width)
        mark = mark or _decimal_mark(block, lines[start:], label, body.delimiter)
        values = _numbers(block, mark or ".").reshape(-1, width)
        for at in sorted({*np.flatnonzero((values == values.round()).all(axis=0))} - doubted):
            if (place := _bare_hex(block[at::width])) is not None:
                doubted.add(at)
                message = (
                    f"{label}: line {lines[start + place]}: read {block[place * width + at]!r} as "
                    f"{values[place, at]:g}; if the column is hexadecimal, put 0x before each count"
                )
                warnings.warn(message, GmdhgenWarning, stacklevel=2)
        for at in np.flatnonzero(np.isnan(values).any(axis=0)).tolist():
            texts, declared = block[at::width], body.declared.get(at, ())
            values[:, at], words = _numbers_and_words(
                texts, mark or ".", missing, declared, reading
            )
            if words:
                found = np.array([*words.values()], StringDType())
                kept[at].append((start + np.array([*words]), found))
        values[np.isin(values, missing_numbers(reading))] = np.nan
        flat.frombytes(values.tobytes())
    cells = []
    for at, column_values in enumerate(np.frombuffer(flat).reshape(-1, width).T):
        word_rows, joined = (np.concatenate(parts) for parts in zip(*kept[at], strict=True))
        cells.append(Cells(column_values, word_rows, joined, body.declared.get(at)))
    return cells, np.array(lines, np.intp)


def _bare_hex(texts: list[str]) -> int | None:
    """The first cell like 3E8 among plain digits, if it is about as long as they are."""
    joined = "".join(texts).replace(" ", "")
    if joined.isdigit() or not joined.isalnum():
        return None
    plain = max((len(text.strip()) for text in texts if text.strip().isdigit()), default=0)
    like_hex = (at for at, text in enumerate(texts) if not text.strip().isdigit())
    return next((at for at in like_hex if abs(len(texts[at].strip()) - plain) < 2), None)


def _numbers_and_words(
    texts: list[str], mark: str, missing: Set[str], declared: Sequence[str], reading: Reading
) -> tuple[Floats, dict[int, str]]:
    """A column's values, and by row the cells that are neither a number nor missing."""
    values = _numbers(texts, mark)
    words = {
        row: word
        for row in np.flatnonzero(np.isnan(values)).tolist()
        if (word := texts[row].strip()).casefold() not in missing or word in declared
    }
    joined = "".join(words.values())
    if not declared and "0x" in joined.lower():
        for row in [row for row, word in words.items() if HEX.fullmatch(word)]:
            values[row] = int(words.pop(row), 16)
    if reading.decimal or _MINUS in joined:
        numbers = _numbers([_respelled(word, mark, reading) for word in words.values()], mark)
        values[[*words]] = numbers
        words = dict(compress(words.items(), np.isnan(numbers)))
    return values, words


def _numbers(cells: list[str], mark: str) -> Floats:
    """NaN stands for every cell that is not a finite number."""
    if mark == "," and cells:
        # One long string is respelled in half the time that its cells take.
        swapped = "\n".join(cells).replace(".", "#").replace(",", ".").split("\n")
        if len(swapped) != len(cells):
            return _numbers([" ".join(cell.split("\n")) for cell in cells], mark)
        cells = swapped
    if "_" in "".join(cells):
        # Python would read the label 1_2 as twelve.
        cells = [cell.replace("_", "#") for cell in cells]
    rest, numbers = iter(cells), array("d")
    while len(numbers) < len(cells):
        try:
            numbers.extend(map(float, rest))
        except ValueError:
            numbers.append(np.nan)
    values = np.array(numbers)
    values[np.isinf(values)] = np.nan
    return values


def _respelled(word: str, mark: str, reading: Reading) -> str:
    """With a plain minus sign and, if the user has named the decimal mark, no separators."""
    if reading.decimal and _GROUPED[mark].fullmatch(word):
        word = re.sub(rf"(?![{mark}])[.,'\s]", "", word)
    return word.replace(_MINUS, "-")


def _decimal_mark(
    block: list[str], lines: Sequence[int], label: str, delimiter: str | None
) -> str | None:
    """The mark that most fractions have. 1,234 and 1.234 count only if there is no other."""
    marked = (cell.strip() for cell in block if "." in cell or "," in cell)
    found = (m for m in map(_FRACTION.fullmatch, marked) if m and _DRESSED.fullmatch(m[0]))
    fractions, has_commas = [], "," in "".join(block)
    for match in found:
        if not (has_commas or _LIKE_THOUSANDS.fullmatch(match[0])):
            return "."
        fractions.append(match)
    sure = Counter(match[1] for match in fractions if not _LIKE_THOUSANDS.fullmatch(match[0]))
    if sure or not fractions:
        return max(sure, key=sure.__getitem__, default=None)
    mark = Counter(match[1] for match in fractions).most_common(1)[0][0]
    if (mark == ",") != (delimiter == ";"):
        cell = next(match[0] for match in fractions if match[1] == mark)
        line = lines[[each.strip() for each in block].index(cell) * len(lines) // len(block)]
        doubt = f"{label}: line {line}: {cell!r} may have a decimal mark or a thousands separator"
        if mark == ",":
            raise GmdhgenError(f"{doubt}; add --decimal=comma or --decimal=point")
        message = f"{doubt}; it is read as with --decimal=point"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return mark
