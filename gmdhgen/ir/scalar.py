"""The scalar form below the fitted nodes: what a chip does, one value at a time.

Integer steps are exact, and have no width of their own. Each gets the `Int` that holds its proved
interval, so nothing wraps round. Float steps are rounded one by one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from gmdhgen.arrays import Integers, Values
from gmdhgen.ir.rounding import Arithmetic

Ends = tuple[int, int]


class Int(NamedTuple):
    bits: int
    signed: bool

    @classmethod
    def named(cls, name: str) -> "Int":
        """Such as u8 or i16."""
        return cls(int(name[1:]), name[0] == "i")

    @classmethod
    def holding(cls, *ends: Ends, least_bits: int = 8, signed: bool = False) -> "Int":
        """The narrowest that holds them all. `signed` decides where either sign would do."""
        for bits in (8, 16, 32):
            for type in (cls(bits, signed), cls(bits, not signed)):
                if bits >= least_bits and all(map(type.holds, ends)):
                    return type
        raise OverflowError("a value needs more than 32 bits")

    @property
    def ends(self) -> Ends:
        low = -(1 << self.bits - 1) * self.signed
        return low, low + (1 << self.bits) - 1

    def holds(self, ends: Ends) -> bool:
        low, high = self.ends
        return low <= ends[0] and ends[1] <= high


@lru_cache(4096)
def held(ends: Ends, is_bits: bool, least_bits: int = 8) -> Int:
    """The type of a value. A quantity is signed where that is free, but for a byte."""
    type = Int.holding(ends, least_bits=least_bits)
    return (
        type if is_bits or type.bits == 8 else Int.holding(ends, least_bits=type.bits, signed=True)
    )


@dataclass(frozen=True, eq=False)
class Array:
    """Constants in flash. `note` says what they are, and `row` how many belong together."""

    name: str
    values: Values
    note: str = ""
    row: int = 1
    is_bits: bool = True

    @cached_property
    def type(self) -> Int | None:
        """None for floats."""
        if self.values.dtype.kind == "f":
            return None
        return held((int(self.values.min()), int(self.values.max())), self.is_bits)

    @property
    def entry_bytes(self) -> int:
        return self.type.bits // 8 if self.type else 4

    @property
    def bytes(self) -> int:
        return len(self.values) * self.entry_bytes


class Scalar(NamedTuple):
    """One step. Operands are the positions of earlier steps."""

    kind: str
    operands: tuple[int, ...] = ()
    number: int = 0
    array: Array | None = None
    callee: "Routine | None" = None
    # For a reader. A step without one may be written inside the next.
    name: str = ""
    # The proved interval, as far as it is known yet. A float has none.
    ends: Ends | None = None
    # It is a position that will be cut into bits, and no quantity.
    is_bits: bool = False

    def moved(self, places: Sequence[int] | Mapping[int, int]) -> "Scalar":
        """With each operand at its new place."""
        operands = tuple(map(places.__getitem__, self.operands))
        return self if operands == self.operands else Scalar(self.kind, operands, *self[2:])


class Rule(NamedTuple):
    """Each takes the step and then its operands."""

    value: Callable[..., Any]
    # From each operand's lowest values and then its highest, to those of the result.
    interval: Callable[..., Any] | None = None


def search_steps(pieces: int) -> int:
    """Of a `search` among so many, after its first comparison."""
    return max((pieces - 1).bit_length() - 1, 0)


def _rising(value: Callable[..., Any]) -> Rule:
    """It never falls as an operand rises, so ends give ends."""
    return Rule(value, value)


def _product_ends(a: Integers, b: Integers) -> Integers:
    corners = np.concatenate([a * b, a * b[::-1]])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _mask_ends(step: Scalar, a: Integers) -> Integers:
    stays_together = np.equal(*(a >> step.number.bit_length()))
    whole = np.reshape([0, step.number], (2,) + (1,) * (a.ndim - 1))
    return np.where(stays_together, a & step.number, whole)


def _load_ends(step: Scalar, index: Integers) -> Integers:
    assert step.array
    values = step.array.values[step.number :]
    whole = np.reshape([values.min(), values.max()], (2,) + (1,) * (index.ndim - 1))
    return np.where(np.equal(*index), values[index], whole)


def quotient(a: Any, b: Any, shift: int, most: Any) -> Any:
    """a * 2^shift / b, rounded down, or `most` if that is less."""
    return np.minimum((np.asarray(a, np.int64) << shift) // b, most)


def quotient_ends(a: Integers, b: Integers, shift: int, most: Any) -> Any:
    """Raises OverflowError unless the operands are proved to be what a division takes."""
    if b.min() < 1:
        raise OverflowError("a divisor may be under 1")
    if a.min() < 0:
        raise OverflowError("a dividend may be negative")
    return quotient(a, b[::-1], shift, most)


def _either_ends(_: Scalar, a: Integers, b: Integers, c: Integers, d: Integers) -> Integers:
    return np.array([np.minimum(c[0], d[0]), np.maximum(c[1], d[1])])


def _if_above_ends(step: Scalar, a: Integers, b: Integers, c: Integers, d: Integers) -> Integers:
    return np.where(a[0] > b[1], c, np.where(a[1] <= b[0], d, _either_ends(step, a, b, c, d)))


def _distance_ends(_: Scalar, a: Integers, b: Integers) -> Integers:
    low, high = a - b[::-1]
    return np.array([np.maximum(low, -high).clip(min=0), np.maximum(-low, high)])


def _shifted_by_ends(_: Scalar, a: Integers, bits: Integers) -> Integers:
    corners = np.concatenate([a >> bits, a >> bits[::-1]])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _octaves(step: Scalar, a: Integers) -> Integers:
    """As a float's bits are: the exponent, and `number` bits of the mantissa."""
    mantissa, exponent = np.frexp(a)
    return np.asarray(np.ldexp((exponent + 2 * mantissa - 1).clip(min=0), step.number), np.int64)


RULES = {
    "convert": _rising(lambda _, a: a),
    "add": _rising(lambda _, a, b: a + b),
    "subtract": Rule(lambda _, a, b: a - b, lambda _, a, b: a - b[::-1]),
    "multiply": Rule(lambda _, a, b: a * b, lambda _, a, b: _product_ends(a, b)),
    "multiply_high": Rule(
        lambda step, a, b: a * b >> step.number,
        lambda step, a, b: _product_ends(a, b) >> step.number,
    ),
    # The last operand is a fraction, of `number` bits.
    "add_part": Rule(
        lambda step, start, rise, fraction: start + (rise * fraction >> step.number),
        lambda step, start, rise, fraction: start + (_product_ends(rise, fraction) >> step.number),
    ),
    "divide": Rule(
        lambda step, a, b, most: quotient(a, b, step.number, most),
        lambda step, a, b, most: quotient_ends(a, b, step.number, most),
    ),
    "shift_left": _rising(lambda step, a: a << step.number),
    "shift_right": _rising(lambda step, a: a >> step.number),
    "mask": Rule(lambda step, a: a & step.number, _mask_ends),
    "min": _rising(lambda _, a, b: np.minimum(a, b)),
    "max": _rising(lambda _, a, b: np.maximum(a, b)),
    "clamp": _rising(lambda _, a, low, high: np.minimum(np.maximum(a, low), high)),
    "abs": Rule(
        lambda _, a: np.abs(a),
        lambda _, a: np.array([np.maximum(a[0], -a[1]).clip(min=0), np.abs(a).max(axis=0)]),
    ),
    "if_equal": Rule(lambda _, a, b, c, d: np.where(a == b, c, d), _either_ends),
    "if_above": Rule(lambda _, a, b, c, d: np.where(a > b, c, d), _if_above_ends),
    "distance": Rule(lambda _, a, b: np.abs(a - b), _distance_ends),
    "multiply_low": Rule(
        lambda _, a, b: a * b & 2**32 - 1,
        lambda step, a, b: _mask_ends(step._replace(number=2**32 - 1), _product_ends(a, b)),
    ),
    "octaves": _rising(_octaves),
    "shift_right_by": Rule(lambda _, a, bits: a >> bits, _shifted_by_ends),
    # The entry `number` places after the index.
    "load": Rule(lambda step, index: step.array.values[step.number :].take(index), _load_ends),
    # The index of the last entry that is not above the operand.
    "search": _rising(lambda step, a: np.searchsorted(step.array.values[1:], a, "right")),
    "bits_of": Rule(lambda _, a: np.asarray(a, np.float32).view(np.uint32).astype(np.int64)),
    "float_of": Rule(lambda _, a: a.astype(np.uint32).view(np.float32)),
}
# Besides those, a step may be an "argument", a "constant", a "call", or one of these.
FLOAT_KINDS = {"float_add": "add", "float_multiply": "mul"}


class Routine:
    """A single-assignment list of steps. Each method appends one, and gives its position."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.steps: list[Scalar] = []
        self.results: list[int] = []
        self._is_bits = False

    def append(self, step: Scalar) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def apply(self, kind: str, *operands: int, **fields: Any) -> int:
        return self.append(Scalar(kind, operands, is_bits=self._is_bits, **fields))

    def constant(self, number: int) -> int:
        return self.apply("constant", number=number, ends=(number, number))

    def shifted(self, at: int, bits: int) -> int:
        """Left by `bits`, or right if that is negative."""
        kind = "shift_left" if bits > 0 else "shift_right"
        return self.apply(kind, at, number=abs(bits)) if bits else at

    def named(self, name: str, at: int) -> int:
        """The step keeps a name that it has."""
        self.steps[at] = self.steps[at]._replace(name=self.steps[at].name or name)
        return at

    @contextmanager
    def on_bits(self) -> Iterator[None]:
        self._is_bits = True
        yield
        self._is_bits = False

    def inlined(self, other: "Routine", arguments: Sequence[int]) -> int:
        """Appends all its steps, and gives the position of its result."""
        moved: list[int] = []
        for step in other.steps:
            own = step.moved(moved)
            moved.append(arguments[step.number] if step.kind == "argument" else self.append(own))
        return moved[other.results[0]]

    def ends(self, at: int) -> Ends:
        ends = self.steps[at].ends
        assert ends
        return ends

    def type(self, at: int, least_bits: int = 8) -> Int | None:
        """None for a float."""
        step = self.steps[at]
        return step.ends and held(step.ends, step.is_bits, least_bits)

    @property
    def arguments(self) -> list[int]:
        return [at for at, step in enumerate(self.steps) if step.kind == "argument"]

    def read(self) -> set[int]:
        """The steps that the results depend on."""
        needed = set(self.results)
        for at in reversed(range(len(self.steps))):
            needed.update(self.steps[at].operands if at in needed else ())
        return needed

    def run(self, arguments: Any, floats: Arithmetic | None = None) -> list[Values]:
        """The results, for an array of each argument. Integers come as int64."""
        last_readers = {each: at for at, step in enumerate(self.steps) for each in step.operands}
        last_readers.update(dict.fromkeys(self.results, -1))
        values: list[Any] = []
        for at, step in enumerate(self.steps):
            operands = [values[each] for each in step.operands]
            values.append(_value(step, operands, arguments, floats))
            # Memory that is freed early is used again while it is still in the cache.
            for each in step.operands:
                if last_readers[each] == at:
                    values[each] = None
        return [values[at] for at in self.results]


def _value(step: Scalar, operands: list[Any], arguments: Any, floats: Arithmetic | None) -> Any:
    if step.kind in RULES:
        return RULES[step.kind].value(step, *operands)
    if step.kind in FLOAT_KINDS:
        return getattr(floats, FLOAT_KINDS[step.kind])(*operands)
    if step.callee:
        return step.callee.run(operands, floats)[0]
    return arguments[step.number] if step.kind == "argument" else step.number
