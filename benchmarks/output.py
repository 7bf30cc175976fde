"""Keeps figures in results/. A run replaces only its own part of a file, so two can share one."""

import csv
import fcntl
import io
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

RESULTS = Path(__file__).resolve().parent / "results"
Row = dict[str, str]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in [header, *rows]]
    lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
    return "\n".join(lines)


def publish(name: str, title: str, *parts: str, command: str | None = None) -> None:
    """Prints a section and stores it in results/NAME.md, with the command that gave it."""
    words = ("PATH" if Path(word).is_absolute() else word for word in sys.orig_argv[1:])
    command = command or shlex.join(["python", *words])
    section = "\n\n".join([f"## {title}", f"From `{command}`.", *parts])
    print(section, end="\n\n", flush=True)

    def replaced(text: str) -> str:
        found = (each.strip() for each in re.split(r"(?m)^(?=## )", text)[1:])
        sections = {each.partition("\n")[0]: each for each in [*found, section]}
        return "\n\n".join(sections.values()) + "\n"

    _edit(RESULTS / f"{name}.md", replaced)


def read_rows(path: Path) -> list[Row]:
    return [*csv.DictReader(path.read_text().splitlines())] if path.exists() else []


def store_rows(path: Path, key: Sequence[str], new: Iterable[dict]) -> None:
    """Replaces the rows that agree with a new one in the columns of `key`."""

    def replaced(text: str) -> str:
        rows = [*csv.DictReader(text.splitlines()), *new]
        # Padding sorts numbers by their value.
        by_key = {tuple(str(row[each]).zfill(8) for each in key): row for row in rows}
        writer = csv.DictWriter(written := io.StringIO(), rows[-1], lineterminator="\n")
        writer.writeheader()
        writer.writerows(row for _, row in sorted(by_key.items()))
        return written.getvalue()

    _edit(path, replaced)


def _edit(path: Path, change: Callable[[str], str]) -> None:
    with path.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        text = change(file.read())
        file.truncate(0)
        file.write(text)
