"""The caller's contract: what goes into a model, in which order, and what comes out."""

import math
from functools import cached_property
from typing import Annotated, Literal, cast

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from gmdhgen.arrays import Floats, Integers, Singles, Values

FLOAT32_MAX = float(np.finfo(np.float32).max)

Range = tuple[float, float]
# Only a uint32_t needs "i64", and no value of the C has it.
IntegerType = Literal["i16", "i32", "i64"]
ScalarType = Literal["u8", "i8", "u16", "i16", "u32", "i32"]

MOST_CLASSES = 255
MOST_LABELS = 4096
_FEW_INPUTS = 6

# Short of 32 bits' room, so that no float library's rounding can carry a count past the end.
_MOST_FLOAT_COUNTS = 2**31 - 2**10

# Rows seldom lie on the very ends of a range, so this share of it may be left at each.
_END_SLACK = 0.02
# A gap takes this share of the range, and is this many times as wide as a step beside it.
_GAP_SHARE, _GAP_STEPS = 0.2, 5
# Rows go all round a turn if the gap at its end is at most so many of their widest others.
SEAM_STEPS = 2.5


def single(value: float) -> float:
    """The nearest float32."""
    if not abs(value) <= FLOAT32_MAX:
        raise OverflowError(f"{value} does not fit a float")
    # Adding zero turns -0.0, which SDCC's library mishandles, into 0.0.
    return float(np.float32(value)) + 0.0


def shortest(value: float) -> float:
    """A float32 as it would be written: 0.1, not 0.10000000149011612."""
    return min(max(float(str(np.float32(value))), -FLOAT32_MAX), FLOAT32_MAX)


def nearest_count(values: Singles | Floats) -> Integers:
    """Halves go away from zero."""
    exact = values.astype(np.float64)
    exact += np.copysign(0.5, exact)
    return exact.astype(np.int64)


def integer_limits(type: str) -> tuple[int, int]:
    size = 1 << int(type[1:])
    return (0, size - 1) if type[0] == "u" else (-size // 2, size // 2 - 1)


def type_name(type: str) -> str:
    return f"{'u' * (type[0] == 'u')}int{type[1:]}_t"


def scalar_named(name: str) -> ScalarType:
    """From a name such as uint8."""
    return cast(ScalarType, name[0] + name.partition("int")[2])


def of_counts(counts: Values, step: float) -> Floats:
    """35 counts of 0.01 are 0.35, which their product is not."""
    per_unit, exact = round(1 / step), counts.astype(float)
    return np.asarray(exact / per_unit if per_unit and 1 / per_unit == step else exact * step)


def outgrows_float(ends: Range, step: float) -> bool:
    """Whether a float32 may take one of these counts for another. A power of two scales exactly."""
    return max(map(abs, ends)) / step > (2**24 if math.frexp(step)[0] == 0.5 else 2**21)


class Pin(Struct, frozen=True, forbid_unknown_fields=True):
    """The output's value wherever these inputs, by position, have these values."""

    inputs: tuple[tuple[int, float], ...]
    value: float


class Shape(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What an output must keep, whatever its error. Inputs are given by position."""

    rising: tuple[int, ...] = ()
    falling: tuple[int, ...] = ()
    clamp: Range | None = None
    pins: tuple[Pin, ...] = ()

    @property
    def directions(self) -> dict[int, int]:
        return dict.fromkeys(self.rising, 1) | dict.fromkeys(self.falling, -1)

    @property
    def needs_real_inputs(self) -> bool:
        """Whether a search must be steered along them. A clamp comes after any search."""
        return bool(self.directions or self.pins)


class Implied(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The shapes of the formula or the rows, which a model keeps where the budget allows."""

    rising: tuple[int, ...] = ()
    falling: tuple[int, ...] = ()
    low: float | None = None
    high: float | None = None
    is_waived: bool = False

    @property
    def directions(self) -> dict[int, int]:
        return Shape(self.rising, self.falling).directions


class Column(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, dict=True):
    name: str
    observed: Range
    declared: Range | None = None
    kind: Literal["real", "nominal"] = "real"
    # The values of a nominal column. The C is given their positions.
    labels: tuple[str, ...] = ()
    unit: str = ""
    description: str = ""
    # In fixed point: what one count is worth, the type that holds the counts, and the range
    # of an input that has no declared one.
    scale: Annotated[float, Meta(ge=1e-30, le=1e30)] | None = None
    type: IntegerType | None = None
    widened: Range | None = None
    shape: Shape | None = None
    # None in the models of 0.1.0 and 0.2.0.
    implied: Implied | None = None
    # The stretches of an input's declared range that have no rows.
    uncovered: tuple[Range, ...] = ()
    # Its counts outgrow a float32, so only the C's float wrapper takes them through one.
    exact: bool = False
    # Its type in NAME_eval, if that is not `type`.
    scalar: ScalarType | None = None
    # It is an angle, which repeats after this. Its declared range is then the turn that it is
    # brought into: in fixed point, from the first count to the last.
    turn: Annotated[float, Meta(gt=0, le=1e30)] | None = None

    def __post_init__(self) -> None:
        if (self.kind == "nominal") != bool(self.labels) or len({*self.labels}) < len(self.labels):
            raise ValueError("a nominal column, and no other, has distinct labels")
        if self.turn and not self.range[0] <= 0 <= self.range[1]:
            raise ValueError("an angle's turn must hold 0")
        for low, high in (self.observed, self.range):
            if not -FLOAT32_MAX <= low <= high <= FLOAT32_MAX:
                raise ValueError(f"{low:g} to {high:g} is no range of floats")

    @property
    def range(self) -> Range:
        """Where the model is meant to work."""
        return self.declared or self.widened or self.observed

    @property
    def accepted(self) -> Range:
        """The values of an input that are in range."""
        return (-FLOAT32_MAX, FLOAT32_MAX) if self.turn else self.range

    @property
    def reached(self) -> Range:
        """The first and the last value in range that the model works on."""
        low, high = self.range
        if self.turn and not self.scale:
            # The end of a turn is its start again.
            high = float(np.nextafter(np.float32(high), np.float32(0)))
        return low, high

    @property
    def float_turn(self) -> tuple[float, float, float]:
        """The ends between which an angle is brought before any rounding, and its turn."""
        assert self.turn
        start = self.range[0] - (self.scale or 0) / 2
        return single(start), single(start + self.turn), single(self.turn)

    def in_turn(self, values: Floats) -> Floats:
        """An angle's values, less whole turns."""
        if not self.turn:
            return values
        start = self.range[0] - (self.scale or 0) / 2
        return np.asarray(values - self.turn * np.floor((values - start) / self.turn))

    def with_uncovered(self, values: Floats) -> "Column":
        if self.declared is None:
            return self
        (low, high), (first, last) = self.declared, self.observed
        ends = (low, min(first, high)), (max(last, low), high)
        # Over many decades, a whole one can be a very small share.
        bare = [(a, b) for a, b in ends if b - a > _END_SLACK * (high - low) or 0 < 2 * a < b]
        levels = np.unique(values.clip(low, high))
        if self.turn and first + self.turn - last <= SEAM_STEPS * np.diff(levels).max(initial=0):
            bare = []
        steps = np.diff(levels, prepend=-np.inf, append=np.inf)
        least = np.maximum(
            _GAP_STEPS * np.minimum(steps[:-2], steps[2:]), _GAP_SHARE * (high - low)
        )
        gaps = [
            (float(levels[at]), float(levels[at + 1])) for at in np.flatnonzero(steps[1:-1] > least)
        ]
        return replace(self, uncovered=tuple(sorted(bare + gaps)))

    @property
    def step(self) -> float:
        return self.scale or 1.0

    @property
    def counts_per_unit(self) -> float:
        return single(1 / self.step)

    @cached_property
    def count_range(self) -> tuple[int, int]:
        low, high = self.counts_of(np.array(self.range, float)).tolist()
        return low, high

    @property
    def float_range(self) -> Range:
        """What the float wrapper clamps a value to."""
        is_limited = self.exact and self.type != "i64"
        most = _MOST_FLOAT_COUNTS * self.step if is_limited else math.inf
        low, high = np.clip(self.range, -most, most).tolist()
        return low, high

    @property
    def scalar_type(self) -> str:
        return self.scalar or ("i32" if self.type == "i64" else self.type or "f32")

    @property
    def scalar_limits(self) -> tuple[int, int]:
        return integer_limits(self.scalar_type)

    def held(self, values: Floats) -> Floats:
        """The values with no more bits than reach the model."""
        with np.errstate(over="ignore"):
            return values if self.exact else values.astype(np.float32).astype(float)

    def counts_of(self, values: Floats) -> Integers:
        inside = self.in_turn(values).clip(*self.range)
        if self.exact:
            return nearest_count(inside / self.step)
        return nearest_count(inside.astype(np.float32) * np.float32(self.counts_per_unit))

    def written(self, value: float) -> float:
        return float(value) if self.exact else shortest(value)

    @property
    def missing_code(self) -> int:
        """What a classifier is given for a value that is not known."""
        return -(2**15) if self.type == "i16" else -(2**31)

    @property
    def middle_count(self) -> int:
        return (sum(self.count_range) + 1) // 2


class Signature(Struct, frozen=True, forbid_unknown_fields=True):
    inputs: Annotated[tuple[Column, ...], Meta(min_length=1)]
    outputs: Annotated[tuple[Column, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if len({column.type for column in self.outputs}) > 1:
            raise ValueError("the outputs are one array, so they share a type")
        for column in self.outputs:
            shape, implied = column.shape or Shape(), column.implied or Implied()
            named = {*shape.directions, *(at for pin in shape.pins for at, _ in pin.inputs)}
            named |= {*implied.directions}
            if not named <= {*range(len(self.inputs))}:
                raise ValueError("a shape names no input")

    @property
    def output(self) -> Column:
        return self.outputs[0]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.inputs + self.outputs

    @property
    def output_names(self) -> list[str]:
        return [column.name for column in self.outputs]

    @property
    def names(self) -> list[str]:
        """Those of the inputs, and then of the outputs."""
        return [*self.input_names, *self.output_names]

    def of_output(self, number: int) -> "Signature":
        return replace(self, outputs=(self.outputs[number],))

    @property
    def has_angles(self) -> bool:
        return any(column.turn for column in self.columns)

    @property
    def has_classes(self) -> bool:
        return self.output.kind == "nominal"

    @property
    def has_eval(self) -> bool:
        """Whether the timed function takes each input as a parameter, and not in an array."""
        is_typed = any(column.scalar for column in self.columns)
        return not self.has_classes and (len(self.inputs) <= _FEW_INPUTS or is_typed)

    @property
    def input_type(self) -> str:
        """The inputs are one array, so they share a type."""
        return self.inputs[0].type or "f32"

    @property
    def output_type(self) -> str:
        return self.output.type or "f32"

    @property
    def input_names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def input_box(self) -> Floats:
        """The low ends of the inputs' ranges, then the high ends."""
        return np.array([column.range for column in self.inputs]).T

    @property
    def accepted_box(self) -> Floats:
        """The same with any value of an angle."""
        return np.array([column.accepted for column in self.inputs]).T

    def with_uncovered(self, x: Floats) -> "Signature":
        # A classifier's rows hold codes and counts, so only its observed ends are in its units.
        rows = np.array([column.observed for column in self.inputs]) if self.has_classes else x.T
        return replace(self, inputs=tuple(map(Column.with_uncovered, self.inputs, rows)))

    def counts_of(self, x: Floats) -> Floats:
        """In fixed point: rows of inputs as counts within their ranges."""
        return np.column_stack([*map(Column.counts_of, self.inputs, x.T)]).astype(float)

    def held(self, x: Floats) -> Floats:
        """Rows of inputs with no more bits than reach the model. A classifier's are counts."""
        return x if self.has_classes else np.column_stack([*map(Column.held, self.inputs, x.T)])

    def written(self, row: Values) -> tuple[float, ...]:
        return tuple(map(Column.written, self.inputs, row))

    def is_covered_by(self, x: Floats) -> bool:
        """Whether the inputs are integers, and `x` has a row for every one that they can be."""
        if self.input_type == "f32" or self.has_classes:
            return False
        low, high = np.array([column.count_range for column in self.inputs]).T
        if np.prod(high - low + 1, dtype=float) > len(x):
            return False
        counts, steps = self.counts_of(x), [column.step for column in self.inputs]
        whole = counts[(np.abs(x / steps - counts) < 0.01).all(axis=1)].astype(np.int64)
        places = np.ravel_multi_index(tuple((whole - low).T), high - low + 1)
        return bool(np.bincount(places, minlength=np.prod(high - low + 1)).all())

    def change_from(self, old: "Signature") -> str | None:
        """The first difference that would break a caller written for `old`."""
        if old.input_names != self.input_names:
            return f"x[] was {old.input_names} and is now {self.input_names}"
        if old.output_names != self.output_names and len(old.outputs + self.outputs) > 2:
            return f"the outputs were {old.output_names} and are now {self.output_names}"
        pairs = zip(old.inputs + old.outputs, self.inputs + self.outputs, strict=True)
        for before, after in pairs:
            if before.labels != after.labels[: len(before.labels) or None]:
                return f"{after.name!r} was {_counts_text(before)} and is now {_counts_text(after)}"
            if before.turn and (before.turn, before.range[0]) != (after.turn, after.range[0]):
                return f"{after.name!r} was an angle from {before.range[0]:g}, and its turn differs"
            if before.type != after.type and before.labels and before.type:
                return f"x[] held int{before.type[1:]}_t, and no longer does"
            if before.scale is not None and _counts_text(before) != _counts_text(after):
                return f"{after.name!r} was {_counts_text(before)} and is now {_counts_text(after)}"
        return None


def _counts_text(column: Column) -> str:
    if column.labels:
        return f"one of {list(column.labels)}"
    return f"{type_name(column.scalar_type)} counts of {column.scale}" if column.type else "a float"
