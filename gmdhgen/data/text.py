"""Text files: their encoding and their lines."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from gmdhgen.data.layout import NOISE
from gmdhgen.data.limits import MOST_LINE_BYTES, check_shape
from gmdhgen.errors import GmdhgenError

# Among all encodings, the few letters of a numeric table are no evidence: °C would pass as Big5.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_C_ARRAY = re.compile(r"\s*\w+ [\w *]+(\[[\w ]*\])+[\w ]*=\s*(\{|$)")
_SAMPLE_LINES = 30
_SAMPLE_CHARACTERS = 20_000


def encoding_of(content: bytes, label: str) -> str:
    from chardet import detect

    content = content.replace(b"\x1b", b" ")  # A terminal's colour codes would pass as binary.
    found = detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise _not_text(content, label)
    return found


def counted_lines(content: bytes, label: str) -> int:
    """Refuses too many lines or too long a one, before any is built."""
    count = max(content.count(b"\n"), content.count(b"\r"))
    check_shape(label, count - 1, 1)
    start = 0
    while (end := start + MOST_LINE_BYTES + 1) <= len(content):
        start = max(content.rfind(mark, start, end) for mark in (b"\n", b"\r")) + 1
        if not start:
            raise GmdhgenError(f"{label}: a line is longer than the limit of 1 MB")
    return count


def lines_of(content: bytes, encoding: str, label: str) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    first = text.readline().removeprefix("\ufeff")
    if "\0" in first:
        raise _not_text(content, label)
    return chain([first], text)


def refuse_c_source(lines: Iterable[str], label: str) -> None:
    for line, text in enumerate(islice(lines, _SAMPLE_LINES), 1):
        if _C_ARRAY.match(text[:200]):
            raise GmdhgenError(
                f"{label}: line {line}: this is a C array, not a table; keep only its numbers, a "
                "row to a line, under a line of names"
            )


def _not_text(content: bytes, label: str) -> GmdhgenError:
    lines = content[:_SAMPLE_CHARACTERS].splitlines()
    is_text = sum(bool(re.fullmatch(rb"[\t -~]+", line)) for line in lines) > len(lines) / 2
    if is_text and (noise := re.search(rb"[\0-\x08\x0e-\x19]", content)):
        line = len(content[: noise.end()].splitlines())
        return GmdhgenError(f"{label}: line {line}: {NOISE}")
    return GmdhgenError(
        f"{label}: neither an .xlsx file nor text in UTF-8, UTF-16 or Windows-1252; "
        "save it as one of these, or add --encoding"
    )
