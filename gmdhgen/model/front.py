"""The points of the error/time front: each a finished Program with its evidence."""

import sys
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from gmdhgen.cost.estimate import Cost
from gmdhgen.ir.program import Program
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.measurement import Measurement
from gmdhgen.quantities import counted

PLAIN_TABLE = "table"
STEPS = "steps"
TREES = "tree"
Scope = Literal["rows", "estimated", "searched", "proved", "all_inputs"]
NotNegative = Annotated[float, Meta(ge=0)]
# What a model's cycles or error count for, by the shape that it lacks.
_UNPROVED, _BROKEN, _OVERSHOOTING = 1.5, 2.0, 10.0


class Errors(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    sse: NotNegative
    rmse: NotNegative
    rrse: NotNegative
    rae: NotNegative
    max_abs_error: NotNegative
    mdl: float
    max_rel_error: NotNegative | None = None
    # With several outputs: those of each. The figures above are then of the one that binds.
    outputs: tuple["Errors", ...] = ()
    # For a small table: the share by which the true RMSE and RRSE may well be higher.
    margin: NotNegative | None = None

    @property
    def caution(self) -> float:
        """The factor from the RMSE, or the RRSE, to its upper confidence limit."""
        return 1 + (self.margin or 0)

    @property
    def rmse_upper(self) -> float:
        return self.rmse * self.caution


AnyErrors = Errors | Confusion


class Gaps(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """For exact rows: the largest miss on them, and the most allowed for between them."""

    on_rows: NotNegative
    allowance: NotNegative
    # Straight lines between the rows were declared to be the truth.
    is_straight: bool = False
    # The error on the rows alone, over what is allowed there, if it is more.
    rows_ratio: NotNegative = 0.0


class Basis(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The rows that errors rest on."""

    kind: Literal[
        "split", "validation", "table", "folds", "training", "units", "expected", "formula", "sheet"
    ]
    rows: int
    folds: int | None = None
    group: str | None = None
    units: int | None = None
    # How many rows the largest errors hold for, where those are more than `rows`.
    checked: int | None = None
    # What the largest errors were looked for on, and the inputs at which the model is worst.
    scope: Scope = "rows"
    worst: tuple[float, ...] | None = None
    # At how many of the inputs that were tried the formula has no answer.
    failed: int = 0
    # The model takes floats, but the formula only whole numbers.
    is_whole: bool = False
    gaps: Gaps | None = None
    # Where rows were held out: the errors on those, and the written model's on all the rows.
    held_out: Errors | None = None
    all_rows: Errors | None = None
    # The rows were held out of the teacher that the model imitates, one at a time.
    is_distilled: bool = False

    def __post_init__(self) -> None:
        # The default is left out of a file only if it is this very object, and a worker's is not.
        force_setattr(self, "scope", sys.intern(self.scope))

    @property
    def is_straight(self) -> bool:
        return self.gaps is not None and self.gaps.is_straight

    def __str__(self) -> str:
        """The rows that the mean errors are on."""
        match self.kind:
            case "formula" if self.scope == "all_inputs" and not self.checked:
                return f"all {self.rows} inputs"
            case "formula":
                return f"{self.rows} points of the formula"
            case "sheet" if self.is_straight:
                return f"all {self.rows} rows, and on straight lines between them"
            case "sheet":
                return f"all {self.rows} rows, and on a smooth curve between them"
            case "split":
                return f"{self.rows} rows held out of the fit"
            case "validation":
                return f"the {self.rows} rows of the validation table"
            case "table":
                return f"the {self.rows} rows of the table"
            case "training":
                return f"the {self.rows} training rows (none held out)"
            case "units":
                return (
                    f"the worst of {self.units} units, each refitted without the point in question"
                )
            case "expected":
                rows = counted(self.rows, "row")
                return f"the lot's whole range: expected, from the lot and this unit's {rows}"
        if self.is_distilled:
            return f"new rows, estimated by leaving out each of the {self.rows} in turn"
        by_group = "" if self.group is None else f" of whole {self.group} groups"
        return f"all {self.rows} rows, held out in turn in {self.folds} folds{by_group}"


class ClassGraph(Struct, frozen=True, forbid_unknown_fields=True):
    """A Bayesian network, and the K2 run that gave it or that it was pruned from."""

    score: str
    max_parents: Annotated[int, Meta(ge=1)]
    # Those of each feature in the network, besides the class.
    parents: dict[str, tuple[str, ...]]

    @property
    def links(self) -> int:
        return sum(1 + len(parents) for parents in self.parents.values())

    def link_density(self, features: int) -> float:
        """The share of the links that K2 could have made. It says nothing of the tables' sizes."""
        return self.links / maximum_links(features, self.max_parents)


def maximum_links(features: int, max_parents: int) -> int:
    return sum(min(earlier + 1, max_parents) for earlier in range(features))


class Description(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A model family's own account of the network. No answer is computed from its lines."""

    family: str
    nodes: int
    lines: tuple[str, ...]
    graph: ClassGraph | None = None
    # In words, how the problem was made smaller before it was fitted.
    reduction: str = ""

    @property
    def is_plain_table(self) -> bool:
        return self.family == PLAIN_TABLE


class UnitErrors(Struct, frozen=True, forbid_unknown_fields=True):
    unit: str
    errors: Errors


class Variation(Struct, frozen=True, forbid_unknown_fields=True):
    """How a network's coefficients vary over a lot: as `mean + factor @ z`, for normal z."""

    mean: tuple[float, ...]
    factor: tuple[tuple[float, ...], ...]
    noise: Annotated[float, Meta(gt=0)]  # the RMS miss that no refit removes
    peak: NotNegative  # a typical unit's largest miss, over its RMS miss
    far: NotNegative  # the distance beyond which a unit is not of this lot
    typical: UnitErrors
    worst: UnitErrors


class ShapeCheck(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """By input: 1 if the output should rise along it or -1, and any row where it does not."""

    scope: Literal["all_inputs", "searched"]
    directions: dict[int, int]
    broken: dict[int, tuple[float, ...]]
    # Whether all hold that the user asked for. The others are only the rows' own.
    is_kept: bool = True
    # Where only a search found a direction unbroken: the largest move back, which is rounding's.
    dips: dict[int, float] = {}
    # The output is not proved to stay within the range of the formula or the rows.
    overshoots: bool = False

    def is_proved(self, position: int) -> bool:
        """For every input. Earlier releases stored one scope for all, and no `dips`."""
        is_searched = position in self.dips if self.dips else self.scope == "searched"
        return not is_searched and position not in self.broken

    @property
    def burden(self) -> float:
        """The factor by which the model must be quicker, or closer, than one that keeps all."""
        each = [
            _BROKEN if at in self.broken else 1.0 if self.is_proved(at) else _UNPROVED
            for at in self.directions
        ]
        return (sum(each) / len(each) if each else 1.0) * (_OVERSHOOTING if self.overshoots else 1)


class OutputFit(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a Point holds for each of several outputs, beside its errors."""

    basis: Basis
    network: Description
    shapes: ShapeCheck | None = None


class Point(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    errors: AnyErrors
    basis: Basis
    cost: Cost
    network: Description
    program: Program
    variation: Variation | None = field(default=None, name="spread")
    shapes: ShapeCheck | None = None
    # What `cost` rests on, if it is no estimate.
    measured: Measurement | None = None
    # The same for the C whose coefficients are moved to memory, or for a lot to literals.
    relocated: Measurement | None = None
    outputs: tuple[OutputFit, ...] = ()

    def __post_init__(self) -> None:
        several = self.program.outputs if self.program.outputs > 1 else 0
        if {len(self.outputs), len(getattr(self.errors, "outputs", ()))} != {several}:
            raise ValueError("a point's outputs do not match its program")
        if self.variation is not None:
            mean, factor = self.variation.mean, self.variation.factor
            sizes = {len(mean), len(factor), *map(len, factor)}
            if sizes != {self.program.core.count("coefficient")} or not self.program.external:
                raise ValueError("a variation does not match its program")

    @property
    def keeps_shapes(self) -> bool:
        found = (self.shapes, *(each.shapes for each in self.outputs))
        return all(each.is_kept for each in found if each)

    @property
    def shape_burden(self) -> float:
        found = (self.shapes, *(each.shapes for each in self.outputs))
        return max((each.burden for each in found if each), default=1.0)

    @property
    def misfit(self) -> Errors:
        """The errors, where the point is known to fit a quantity."""
        assert isinstance(self.errors, Errors)
        return self.errors
