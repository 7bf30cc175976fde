"""The points of the error/time front: each a finished Program with its evidence."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gmdhgen.ir.cost import Cost
from gmdhgen.ir.program import Program

NotNegative = Annotated[float, Meta(ge=0)]


class Errors(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    sse: NotNegative
    rmse: NotNegative
    rrse: NotNegative
    rae: NotNegative
    max_abs_error: NotNegative
    mdl: float
    max_rel_error: NotNegative | None = None


class Basis(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The rows that errors rest on."""

    kind: Literal["split", "validation", "folds", "training"]
    rows: int
    folds: int | None = None
    group: str | None = None

    def __str__(self) -> str:
        match self.kind:
            case "split":
                return f"{self.rows} rows held out of the fit"
            case "validation":
                return f"the {self.rows} rows of the validation table"
            case "training":
                return f"the {self.rows} training rows (none held out)"
        by_group = "" if self.group is None else f" of whole {self.group} groups"
        return f"all {self.rows} rows, held out in turn in {self.folds} folds{by_group}"


class Description(Struct, frozen=True, forbid_unknown_fields=True):
    """A model family's own account of the network. Nothing is computed from its lines."""

    family: str
    nodes: int
    lines: tuple[str, ...]


class Point(Struct, frozen=True, forbid_unknown_fields=True):
    errors: Errors
    basis: Basis
    cost: Cost
    network: Description
    program: Program
