"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterable, Iterator

from gmdhgen.data.cells import Body, Row
from gmdhgen.data.limits import check_shape
from gmdhgen.errors import GmdhgenError
from gmdhgen.quantities import counted

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s{},%]+""")
_TYPES = ("numeric", "real", "integer", "string", "date")


def is_arff(lines: Iterable[str]) -> bool:
    first = next((line for line in map(str.strip, lines) if line[:1] not in ("", "%")), "")
    return first.casefold().startswith("@relation")


def arff_body(lines: Iterable[str], label: str) -> Body:
    rows = ((at, tokens) for at, line in enumerate(lines, 1) if (tokens := _tokens(line)))
    names: list[str] = []
    declared: dict[int, tuple[str, ...]] = {}
    for line, (keyword, *tokens) in rows:
        match keyword.casefold(), tokens:
            case "@relation", _:
                continue
            case "@data", [] if names:
                return Body(names, _data(rows, len(names), declared, label), ",", declared, ".")
            case "@attribute", [name, "{", *values, "}"] if values:
                declared[len(names)] = tuple(map(_unquoted, values))
            case "@attribute", [name, kind, *_] if kind.casefold() in _TYPES:
                pass
            case _:
                raise GmdhgenError(
                    f"{label}: line {line}: expected @data, or @attribute with a name and "
                    f"{{values}} or one of {', '.join(_TYPES)}"
                )
        names.append(_unquoted(name))
        check_shape(label, 0, len(names))
    raise GmdhgenError(f"{label}: there is no @data line")


def _data(
    rows: Iterable[Row], width: int, declared: dict[int, tuple[str, ...]], label: str
) -> Iterator[Row]:
    allowed = {at: {*values, "?", ""} for at, values in declared.items()}
    # A sparse row leaves out zeros, and the first of a column's declared values.
    blank = [declared.get(at, "0")[0] for at in range(width)]
    for line, tokens in rows:
        if tokens[-1] != "}":
            cells = [_unquoted(token) for token in tokens]
        elif tokens[0] == "{" and tokens.count("{") == 1 and _are_places(tokens[1:-1], width):
            cells = blank.copy()
            for place, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
                cells[int(place)] = _unquoted(token)
        else:
            raise GmdhgenError(f"{label}: line {line}: a weighted row, or a damaged sparse one")
        if len(cells) != width:
            found = f"{counted(len(cells), 'value')} for {counted(width, 'attribute')}"
            raise GmdhgenError(f"{label}: line {line}: {found}")
        for at, values in allowed.items():
            if cells[at] not in values:
                raise GmdhgenError(
                    f"{label}: line {line}: {cells[at][:40]!r} is no declared value of "
                    f"attribute {at + 1}"
                )
        yield line, cells


def _are_places(pairs: list[str], width: int) -> bool:
    places = (re.fullmatch(r"\d{1,9}", at) and int(at) < width for at in pairs[::2])
    return len(pairs) % 2 == 0 and all(places)


def _tokens(line: str) -> list[str]:
    """Commas and spaces both separate values, as in Weka."""
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1])
