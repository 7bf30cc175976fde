"""Target files: the shipped ones, and a user's own. Only these ever name a command."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from gmdhgen.chips.names import advice, bare
from gmdhgen.chips.prices import ExternalPrices, FixedPoint, LookupPrices, Prices, unknown_key
from gmdhgen.chips.stalls import Stalls
from gmdhgen.chips.toml_text import parse_toml, read_toml_text
from gmdhgen.errors import GmdhgenError

FORMAT_VERSION = 1
_ALIAS = re.compile(r'\n\[aliases\."?([\w+-]+)')

FloatRules = Literal["ieee", "sdcc", "sdcc-mcs51"]
Timing = Literal["exact", "modelled", "hardware"]


class Toolchain(Struct, frozen=True, forbid_unknown_fields=True):
    compiler: Annotated[str, Meta(min_length=1)]
    flags: tuple[str, ...]
    simulator: Literal["qemu", "simavr", "ucsim", "unicorn"]
    core: str
    packages: tuple[str, ...] = ()
    rows: Annotated[int, Meta(ge=1)] = 1000


class Board(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What may differ between two boards with the same processor."""

    clock: str | float | None = None
    flash_bytes: str | int | None = None
    ram_bytes: str | int | None = None
    note: str | None = None
    stalls: Stalls | None = None
    toolchain: Toolchain | None = None
    # Why the core's timing table is not the board's: at any clock, or only above this one.
    no_bound: str | None = None
    no_bound_above: str | float | None = None


class TargetFile(Board, frozen=True, kw_only=True):
    format_version: Literal[1] = 1
    name: str | None = None
    like: str | None = None  # a shipped name, which gives the keys that are left out
    clock_hz: float | None = None
    t_add: str | float | None = None
    t_mul: str | float | None = None
    float_rules: FloatRules = "ieee"
    reentrant: bool = True
    timing: Timing | None = None
    built_with: str = ""
    aliases: dict[str, Board] = {}
    prices: Prices | None = None
    fixed16: FixedPoint | None = None
    fixed32: FixedPoint | None = None
    classifier: LookupPrices | None = None
    external: dict[Literal["float32", "fixed16", "fixed32"], ExternalPrices] = {}


class Source(NamedTuple):
    """A target file's text. `path` is None for a shipped one."""

    label: str
    text: str
    path: Path | None = None
    alias: str | None = None


_TABLES: dict[str, type[Struct]] = {
    "": TargetFile,
    "toolchain": Toolchain,
    "stalls": Stalls,
    "prices": Prices,
    "classifier": LookupPrices,
    **dict.fromkeys(("fixed16", "fixed32"), FixedPoint),
}


def shipped_names() -> list[str]:
    return list(_shipped_texts())


def aliases_of(name: str) -> tuple[str, ...]:
    """From the headings alone, as parsing every file would slow each command."""
    return tuple(dict.fromkeys(_ALIAS.findall(_shipped_texts()[name])))


def find_source(name: str) -> Source:
    """The file that `name` stands for: a shipped chip, one of its aliases, or a path."""
    path, folded = Path(name), name.casefold()
    if path.suffix.casefold() == ".toml" or path.name != name:
        return Source(name, read_toml_text(path), path)
    texts = _shipped_texts()
    if folded in texts:
        return Source(folded, texts[folded])
    boards = {alias: chip for chip in texts for alias in aliases_of(chip)}
    for alias, chip in boards.items():
        if bare(alias) == bare(name):
            return Source(chip, texts[chip], alias=alias)
    raise GmdhgenError(f"unknown target {name!r}; {advice(name, [*texts, *boards])}")


@lru_cache(64)
def parse(source: Source) -> TargetFile:
    content = parse_toml(source.text, source.label)
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise GmdhgenError(
            f"{source.label}: format version {version} is newer than this gmdhgen reads "
            f"({FORMAT_VERSION}); upgrade gmdhgen"
        )
    try:
        file = msgspec.convert(content, TargetFile)
    except msgspec.ValidationError as error:
        raise GmdhgenError(f"{source.label}: {_explained(str(error))}") from None
    if file.like is not None:
        return _completed(file, content.keys(), source.label)
    if source.alias is None:
        return file
    board = asdict(file.aliases[source.alias])
    return replace(file, **{key: value for key, value in board.items() if value is not None})


def _completed(file: TargetFile, given: Collection[str], label: str) -> TargetFile:
    try:
        if (source := find_source(str(file.like))).path:
            raise GmdhgenError("it must name a shipped chip or board")
    except GmdhgenError as error:
        raise GmdhgenError(f"{label}: like: {error}") from None
    own = {*given, "name", "note", "aliases", *["clock"] * ("clock_hz" in given)}
    return replace(parse(source), **{key: getattr(file, key) for key in own})


def _explained(complaint: str) -> str:
    unknown = re.fullmatch(r".*unknown field `(.*?)`(?: - at `\$\.(.*)`)?", complaint, re.DOTALL)
    if unknown is None:
        return complaint.replace("`$.", "`")
    key, table = unknown[1], unknown[2] or ""
    known = _TABLES.get(table.rpartition(".")[2], Board).__struct_encode_fields__
    return unknown_key(key, table, [*known])


@cache
def _shipped_texts() -> dict[str, str]:
    entries = sorted(files("gmdhgen.targets").iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".toml"): entry.read_text(encoding="utf-8")
        for entry in entries
        if entry.name.endswith(".toml")
    }
