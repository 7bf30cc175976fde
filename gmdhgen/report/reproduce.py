"""The command that fits a model again, from what its file holds."""

import csv
import io
import shlex
from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from gmdhgen.budget import Budget
from gmdhgen.modelfile import ModelFile
from gmdhgen.options import flag
from gmdhgen.target import Target, load_target, shipped_names
from gmdhgen.target_file import aliases_of

# A model file holds no path, so these stand for the files that the page was not given.
TABLE, VALIDATION, CHIP = "TABLE", "VALIDATION_TABLE", "CHIP.toml"

_LINE = 88


def command(*parts: Sequence[str]) -> str:
    """For a POSIX shell. The words of one part stay on one line."""
    lines = ["gmdhgen"]
    for text in map(shlex.join, filter(None, parts)):
        if len(lines[-1]) + len(text) >= _LINE:
            lines.append("   ")
        lines[-1] += f" {text}"
    return " \\\n".join(lines)


def file_word(name: str) -> str:
    return f"./{name}" if name.startswith("-") and name != "-" else name


def fit_flags(model: ModelFile) -> list[list[str]]:
    """Defaults are spelled out where a release, or another table's header, could change them."""
    settings = [*_chip(model), *_limits(model.budget), *_data(model), *_search(model)]
    return [
        [f"{flag(option)}={value}"] if value.startswith("-") else [flag(option), value]
        for option, value in settings
    ]


def _chip(model: ModelFile) -> Iterator[tuple[str, str]]:
    yield "target", _board(model.target) if model.target.shipped else CHIP
    yield "clock", f"{_exact(model.target.clock_hz, -6)}MHz"


def _board(target: Target) -> str:
    """A board's alias is stored as its chip, but may have less memory than the chip."""
    if target.name not in shipped_names():
        return target.name
    names = (target.name, *aliases_of(target.name))
    alike = (n for n in names if replace(load_target(n), clock_hz=target.clock_hz) == target)
    return next(alike, target.name)


def _limits(budget: Budget) -> Iterator[tuple[str, str]]:
    for option in ("max_rrse", "max_rel_error"):
        if (share := getattr(budget, option)) is not None:
            yield option, f"{_exact(share, 2)}%"
    for option in ("max_rmse", "max_abs_error", "rel_floor", "max_flash", "max_ram"):
        if (limit := getattr(budget, option)) is not None:
            yield option, _exact(limit)
    if budget.max_seconds is not None:
        yield "max_time", f"{_exact(budget.max_seconds, 3)}ms"
    elif budget.max_cycles is not None:
        yield "max_cycles", _exact(budget.max_cycles)
    if budget.weight != Budget().weight:
        yield "weight", _exact(budget.weight)


def _data(model: ModelFile) -> Iterator[tuple[str, str]]:
    signature, basis, names = model.signature, model.point.basis, io.StringIO()
    csv.writer(names).writerow(signature.input_names)
    yield "inputs", names.getvalue().removesuffix("\r\n")
    yield "predict", signature.output.name
    for column in (*signature.inputs, signature.output):
        if column.declared is not None:
            yield "range", f"{column.name}={':'.join(map(_exact, column.declared))}"
    if basis.kind == "validation":
        yield "validation", VALIDATION
    if basis.folds is not None:
        yield "folds", str(basis.folds)
    if basis.group is not None:
        yield "group", basis.group


def _search(model: ModelFile) -> Iterator[tuple[str, str]]:
    for option in ("method", "criterion", "effort", "seed"):
        if (value := getattr(model.search, option)) is not None:
            yield option, str(value)


def _exact(value: float, shift: int = 0) -> str:
    """`value` times ten to the `shift`, in digits that read back as the same float."""
    number = Decimal(repr(value)).scaleb(shift).normalize()
    return f"{number:f}" if abs(number.adjusted()) < 12 else str(number)
