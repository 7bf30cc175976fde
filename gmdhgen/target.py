"""A chip: its clock, memory, float rules and prices."""

from importlib.resources import files

import msgspec
from msgspec import Struct

from gmdhgen.errors import GmdhgenError, suggestion


class Target(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """All that a model file keeps of a chip. It holds no command."""

    name: str
    clock_hz: int
    t_add: float
    t_mul: float
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    float_rules: str = "ieee"
    reentrant: bool = True
    built_with: str = ""
    note: str = ""

    @property
    def provenance(self) -> str:
        """How the prices were obtained, as a phrase for the summary and the header."""
        return "counted by a cycle-exact simulator"


def load_target(name: str) -> Target:
    source = files("gmdhgen.targets") / f"{name}.toml"
    if not source.is_file():
        raise GmdhgenError(f"unknown target {name!r}; {suggestion(name, ['atmega328p'])}")
    return msgspec.toml.decode(source.read_bytes(), type=Target)
