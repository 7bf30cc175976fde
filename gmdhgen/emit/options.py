"""What a user can ask of an export. Flags, recipe keys and `Model.export` share these names."""

from dataclasses import dataclass
from typing import Literal, get_args

from gmdhgen.errors import GmdhgenError
from gmdhgen.files import PathLike

Layout = Literal["flat", "arduino"]
LAYOUTS = get_args(Layout)
Coefficients = Literal["literal", "external"]
COEFFICIENTS = get_args(Coefficients)


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    self_test: bool = False
    host_test: bool = False
    layout: Layout = "flat"
    templates: PathLike | None = None
    coefficients: Coefficients | None = None

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise GmdhgenError(f"--layout: {self.layout!r} is not one of {', '.join(LAYOUTS)}")
