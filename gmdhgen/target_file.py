"""Target files: the shipped ones, and a user's own."""

from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.files import read_bytes


class Toolchain(Struct, frozen=True, forbid_unknown_fields=True):
    compiler: str
    flags: tuple[str, ...]
    simulator: str
    core: str
    packages: tuple[str, ...] = ()
    rows: int = 1000


class TargetFile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    clock_hz: int
    t_add: float
    t_mul: float
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    built_with: str = ""
    toolchain: Toolchain | None = None


def shipped_names() -> list[str]:
    names = (entry.name for entry in files("gmdhgen.targets").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def read_target_file(name: str) -> TargetFile:
    if name.endswith(".toml"):
        return msgspec.toml.decode(read_bytes(Path(name)), type=TargetFile)
    if name not in shipped_names():
        raise GmdhgenError(f"unknown target {name!r}; {suggestion(name, shipped_names())}")
    source = files("gmdhgen.targets") / f"{name}.toml"
    return msgspec.toml.decode(source.read_bytes(), type=TargetFile)
