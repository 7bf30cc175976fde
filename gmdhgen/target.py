"""A chip: its clock, memory, float rules and prices."""

import msgspec
from msgspec import Struct

from gmdhgen.target_file import read_target_file, shipped_names

__all__ = ["Target", "load_target", "shipped_names"]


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
    fields = msgspec.structs.asdict(read_target_file(name))
    del fields["toolchain"]
    return Target(**fields)
