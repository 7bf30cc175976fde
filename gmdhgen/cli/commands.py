"""From the words of a command line to a command and its flags."""

import argparse
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from gmdhgen.cli import (
    build,
    calibrate,
    export,
    fit,
    inspect,
    path,
    predict,
    refit,
    report,
    sample,
    show,
    targets,
    verify,
)
from gmdhgen.errors import GmdhgenError
from gmdhgen.version import VERSION

_NEGATIVE = re.compile(r"-(\.?\d|inf)")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviated flag would stop working once a later flag starts the same way.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise GmdhgenError(f"{message} (see {self.prog} --help)")


@cache
def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="gmdhgen",
        description="From a table to C that meets an error and time budget.",
        epilog="Exit status: 0 done; 1 the budget or a check is not met; 2 bad input or usage.",
    )
    root.add_argument("--version", action="version", version=f"gmdhgen {VERSION}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    on_models = (build, fit, export, verify, predict, show, report, refit)
    for command in (*on_models, inspect, sample, targets, calibrate, path):
        command.add_parser(commands)
    return root


def parsed(words: Sequence[str]) -> argparse.Namespace:
    root = parser()
    args, rest = root.parse_known_args(_with_values_joined(words))
    is_file = rest[:1] == ["--"] or not any(word.startswith("--") for word in rest[:1])
    rest = [word for word in rest if word != "--"]
    # Python 3.11 takes an optional TABLE for absent at the first flag after MODEL.
    if rest and is_file and getattr(args, "model", None) and getattr(args, "table", "") is None:
        args.table = Path(rest.pop(0))
    if rest:
        root.error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def _with_values_joined(words: Sequence[str]) -> list[str]:
    """In `--flags -O2` or `--clamp -40:125`, argparse would take the value for a flag of ours."""
    joined = [*words[:1]]
    for word in words[1:]:
        last = joined[-1]
        if last == "--flags" or (re.fullmatch(r"--[\w-]+", last) and _NEGATIVE.match(word)):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
