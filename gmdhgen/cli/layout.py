"""Columns and JSON on standard output."""

import json
from collections.abc import Sequence

import msgspec


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def print_json(value: object) -> None:
    """Strict JSON: a number that is not finite becomes null."""
    print(json.dumps(msgspec.json.decode(msgspec.json.encode(value)), indent=2))
