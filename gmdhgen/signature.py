"""The caller's contract: what goes into a model, in which order, and what comes out."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from gmdhgen.arrays import Floats

FLOAT32_MAX = float(np.finfo(np.float32).max)

Range = tuple[float, float]


class Column(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    observed: Range
    declared: Range | None = None
    kind: Literal["real"] = "real"
    unit: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        for low, high in (self.observed, self.range):
            if not -FLOAT32_MAX <= low <= high <= FLOAT32_MAX:
                raise ValueError(f"{low:g} to {high:g} is no range of floats")

    @property
    def range(self) -> Range:
        """Where the model is meant to work."""
        return self.declared or self.observed


class Signature(Struct, frozen=True, forbid_unknown_fields=True):
    inputs: Annotated[tuple[Column, ...], Meta(min_length=1)]
    outputs: tuple[Column]

    @property
    def output(self) -> Column:
        return self.outputs[0]

    @property
    def input_names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def input_box(self) -> Floats:
        """The low ends of the inputs' ranges, then the high ends."""
        return np.array([column.range for column in self.inputs]).T
