"""One record for each operation that a Program is made of. Every pass reads these.

Stored models rely on an operation's meaning never changing; see docs/reference/model-file.md.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, NoReturn

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.ir import scores, tree
from gmdhgen.ir.rounding import Arithmetic
from gmdhgen.ir.scalar import RULES, Scalar, quotient, quotient_ends
from gmdhgen.ir.steps import Steps
from gmdhgen.ir.tables import Table
from gmdhgen.ir.turns import CountTurn, FloatTurn
from gmdhgen.signature import integer_limits, nearest_count

DTYPES: dict[str, type] = {"f32": np.float32, "i16": np.int16, "i32": np.int32, "bool": np.bool_}
DTYPES |= {"index": np.intp, "sums": np.uint16, "u16": np.uint16}
DTYPES |= {"i64": np.int64}
BITS = {"i16": 16, "i32": 32, "i64": 64}
LITERALS = ("coefficient", "constant")
SHIFTS = ("shift_left", "shift_right")
# What turns a float input into a count, for a function with integers inside.
READERS = ("unpack", "bits_of")
# The least and the most bits after a count's point. Any count is then a normal float.
POINTS = (-95, 95)


class Op(NamedTuple):
    """One assignment. Operands are the positions of earlier operations."""

    kind: str
    operands: tuple[int, ...] = ()
    immediates: tuple[float, ...] = ()
    type: str = "f32"
    table: Table | None = None
    steps: Steps | None = None

    @property
    def rules(self) -> "Operation":
        """Raises KeyError for an unknown kind."""
        return OPERATIONS[self.kind]

    def moved(self, places: Sequence[int] | Mapping[int, int]) -> "Op":
        """With each operand at its new place."""
        operands = tuple(map(places.__getitem__, self.operands))
        return self if operands == self.operands else Op(self.kind, operands, *self[2:])


class Run(NamedTuple):
    """What an operation may read besides its operands."""

    rows: Values
    floats: Arithmetic
    ops: Sequence[Op]
    call: Callable[[Values], Values] | None = None


class Scale(Enum):
    """How a factor on the operands comes out in the result."""

    SUM = auto()  # all share it
    PRODUCT = auto()  # the operands' factors multiply
    QUOTIENT = auto()  # the first operand's factor, over the second's
    KINK = auto()  # all share it, if it is positive; see `mirror`
    TABLE = auto()  # the table fixes the operands' scales, and can give its result any


def _no_rule(op: Op, *_: object) -> NoReturn:
    raise NotImplementedError(f"{op.kind} has no place in a network")


@dataclass(frozen=True)
class Operation:
    """Each rule takes the Op and then its operands. An operation outside the network lacks most."""

    # Each entry is an allowed result's type, followed by those of the operands.
    types: frozenset[tuple[str, ...]]
    # The chip's own bits. It takes the Run first.
    value: Callable[..., Values]
    immediates: int = 0
    # On real numbers, with the rounding averaged out, and the slopes of that by each operand.
    real: Callable[..., Floats] = _no_rule
    slopes: Callable[..., Sequence[Floats | float]] = _no_rule
    # From each operand's lowest values and then its highest, to those of the result.
    interval: Callable[..., Values] = _no_rule
    scale: Scale | None = None
    # The kind that gives minus the result for negated operands; none if signs do not matter.
    mirror: str | None = None
    commutes: bool = False
    # The name of the count that it is priced by. None is free, and no price has the default name.
    price: str | None = "unpriced"
    # How equations write it, and what that means. The C calls a helper named after the same.
    notation: str = ""
    meaning: str = ""
    # The types of network that may hold it.
    networks: tuple[str, ...] = ()

    @property
    def arity(self) -> int:
        return len(next(iter(self.types))) - 1


limits = integer_limits


def largest(integer_type: str) -> int:
    return limits(integer_type)[1]


def scaled_kink(kind: str, scale: float) -> tuple[str, float]:
    """What to apply to operands that are held at this scale, and the scale of its result."""
    mirror = OPERATIONS[kind].mirror
    return (mirror, scale) if scale < 0 and mirror else (kind, abs(scale))


def _types(*forms: str) -> frozenset[tuple[str, ...]]:
    """N stands for any one type of number, and I for any one type of integer to compute in.

    W is an integer too, or the "i64" in which a uint32_t comes and goes.
    """
    return frozenset(
        tuple(form.replace("N", number).replace("I", integer).replace("W", wide).split())
        for form in forms
        for number in ("f32", "i16", "i32")
        for integer in ("i16", "i32")
        for wide in BITS
    )


def _product_ends(op: Op, a: Values, b: Values) -> Values:
    alike, across = a * b, a * b[::-1]
    lows, highs = np.minimum(alike, across), np.maximum(alike, across)
    low, high = np.minimum(lows[0], lows[1]), np.maximum(highs[0], highs[1])
    ends = np.array([np.maximum(low, 0) if op.operands[0] == op.operands[1] else low, high])
    return ends.reshape(2, -1)


def _high_product(_: Run, op: Op, a: Values, b: Values) -> Values:
    product: Values = np.multiply(a, b, dtype=f"int{2 * BITS[op.type]}")
    product >>= BITS[op.type]
    return product


def _clamp(_: Run, op: Op, a: Values) -> Values:
    """NaN gives the low end."""
    low, high = op.immediates
    raised = np.maximum(a, low) if op.type in BITS else np.where(a > low, a, low)
    return np.asarray(np.minimum(raised, high))


def _if_equal(_: Op, a: Values, b: Values, then: Values, otherwise: Values) -> Values:
    return np.where(a == b, then, otherwise)


def _flush(op: Op, a: Values) -> Values:
    return np.where(np.abs(a) < op.immediates[0], 0, a)


def _unpack(_: Run, op: Op, a: Values) -> Values:
    low, high, point = op.immediates
    scaled = a.astype(np.float64) * 2.0**point
    return nearest_count(np.minimum(np.where(scaled > low, scaled, low), high))


def _held_bits(_: Run, op: Op, a: Values) -> Values:
    bits = np.where(a > 0, a, np.float32(0)).view(np.int32)
    return np.clip(bits, int(op.immediates[0]), int(op.immediates[1]))


def cut_to_float(exact: Values) -> Values:
    """Towards zero. A double has 29 bits more."""
    return np.asarray((exact.astype(np.float64).view(np.int64) >> 29 << 29).view(np.float64))


def _pack(_: Run, op: Op, a: Values) -> Values:
    return cut_to_float(a * np.float64(2.0 ** -_bits(op)))


def _step_sums(run: Run, op: Op, *counts: Values) -> Values:
    assert op.steps
    rows = np.zeros(run.rows.shape, np.int32) if counts else run.rows
    for position, own in zip(op.steps.positions, counts, strict=False):
        rows[:, position] = own
    return op.steps.sums(rows)


def _bits(op: Op) -> int:
    return int(op.immediates[0])


def _held_divisor(op: Op, b: Values) -> Values:
    nearest = op.immediates[0]
    return np.asarray(np.maximum(b, nearest) if nearest > 0 else np.minimum(b, nearest))


def _ratio(op: Op, a: Values, b: Values) -> Values:
    return a / _held_divisor(op, b)


def _ratio_slopes(op: Op, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    held = _held_divisor(op, b)
    return 1 / held, -a / held**2 * (b == held)


def _ratio_ends(op: Op, a: Values, b: Values) -> Values:
    corners = _ratio(op, a[:, None], b).reshape(4, -1)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _real_quotient(op: Op, a: Floats, b: Floats) -> Floats:
    return np.minimum(a * 2.0 ** _bits(op) / b - 0.5, op.immediates[1])


def _quotient_slopes(op: Op, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    slope = 2.0 ** _bits(op) / b * (_real_quotient(op, a, b) < op.immediates[1])
    return slope, -slope * a / b


def count_turn(op: Op) -> CountTurn:
    low, high, drift = map(int, op.immediates)
    return CountTurn(low, high, drift, op.type == "i16")


def _wrap(run: Run, op: Op, a: Values) -> Values:
    if op.type in BITS:
        return count_turn(op).of(a)
    return FloatTurn(*op.immediates).of(a, run.floats)


def _real_wrap(op: Op, a: Floats) -> Floats:
    low, high, last = op.immediates
    start, turn = (low - 0.5, high - low + 1) if op.type in BITS else (low, last)
    return np.asarray((a - start) % turn + start)


def _wrap_ends(op: Op, a: Values) -> Values:
    if op.type in BITS:
        return count_turn(op).interval(a)
    low, high, _ = op.immediates
    return np.where((low <= a[0]) & (a[1] < high), a, [[low], [high]])


def _extreme(kind: str, mirror: str, word: str, pick: np.ufunc, prefers: np.ufunc) -> Operation:
    """`min` or `max`. Among floats -0 counts as under 0, and a NaN always wins."""

    def value(_: Run, op: Op, a: Values, b: Values) -> Values:
        if op.type in BITS:
            return np.asarray(pick(a, b))
        bits = np.array([a, b]).view(np.uint32)
        order = np.where(bits >> 31, ~bits, bits | 1 << 31)
        order = order + 0x7FFFFF if kind == "min" else order - 0x7FFFFF
        return np.where(prefers(*order), a, b)

    return Operation(
        _types("N N N", "W W W"),
        value,
        real=lambda _, a, b: pick(a, b),
        slopes=lambda _, a, b: (first := prefers(a, b) * 1.0, 1 - first),
        interval=lambda _, a, b: pick(a, b),
        scale=Scale.KINK,
        mirror=mirror,
        commutes=True,
        price="choices",
        notation=f"{kind}(a, b)",
        meaning=f"the {word} of the two",
        networks=_ANY,
    )


def _interpolation(operands: int, notation: str, meaning: str) -> Operation:
    """`curve` or `map`."""
    return Operation(
        _types(*(result + f" {each}" * operands for result, each in _TABLE_TYPES)),
        lambda run, op, *given: op.table.value(run.floats, *given),
        real=lambda op, *given: op.table.real(*given),
        slopes=lambda op, *given: [op.table.real(*given, along=at) for at in range(operands)],
        interval=lambda op, *ends: op.table.interval(*ends),
        scale=Scale.TABLE,
        price=f"{notation.partition('(')[0]}s",
        notation=notation,
        meaning=meaning,
        networks=_ANY,
    )


def step_number(op: Op) -> int:
    """That of the scalar step to which an integer operation is lowered."""
    number = int(sum(op.immediates[:1]))
    return {"mul_high": BITS[op.type], "mask": (1 << number) - 1}.get(op.kind, number)


def _exact(
    kind: str,
    arity: int,
    notation: str,
    meaning: str,
    real: Callable[..., Floats],
    slopes: Callable[..., Sequence[Floats | float]],
    immediates: int = 0,
) -> Operation:
    """One that is just a scalar step, on integers whose width follows from their intervals."""
    value, interval = RULES[kind]
    assert interval

    def step(op: Op) -> Scalar:
        return Scalar(kind, number=step_number(op))

    def ends(op: Op, *given: Values) -> Values:
        sizes = [float(np.abs(each).max()) for each in given]
        if kind.startswith("multiply") and sizes[0] * sizes[1] >= 2.0**53:
            raise OverflowError("a product may overflow")
        if kind == "octaves" and given[0].min() < 0:
            raise OverflowError("a number under 0 has no octave")
        if kind == "shift_right_by" and not 0 <= given[1].min() <= given[1].max() < 32:
            raise OverflowError("a shift may be by too many bits")
        return np.asarray(interval(step(op), *given))

    return Operation(
        _types("i64" + " i64" * arity),
        lambda _, op, *given: value(step(op), *given),
        immediates,
        real,
        slopes,
        ends,
        price=None,
        notation=notation,
        meaning=meaning,
        networks=_INTEGER,
    )


def _real_octaves(op: Op, a: Floats) -> Floats:
    mantissa, exponent = np.frexp(a)
    return np.where(a >= 1, exponent + 2 * mantissa - 1, 0) * 2.0 ** _bits(op)


_TABLE_TYPES = (("f32", "f32"), ("I", "i16"), ("I", "i32"), ("I", "i64"))
_FLOAT, _INTEGER = ("float",), ("integer",)
_ANY = _FLOAT + _INTEGER
_LITERAL = Operation(
    _types("N", "W"),
    lambda run, op: np.full(len(run.rows), op.immediates[0], DTYPES[op.type]),
    immediates=1,
    price="literals",
    networks=_ANY,
)

OPERATIONS = {
    "input": Operation(
        _types("N", "W"),
        lambda run, op: run.rows[:, int(op.immediates[0])],
        1,
        price="inputs",
        networks=_ANY,
    ),
    "coefficient": _LITERAL,
    "constant": _LITERAL,
    "add": Operation(
        _types("N N N", "W W W"),
        lambda run, op, a, b: a + b if op.type in BITS else run.floats.add(a, b),
        real=lambda _, a, b: a + b,
        slopes=lambda *_: (1.0, 1.0),
        interval=lambda _, a, b: a + b,
        scale=Scale.SUM,
        commutes=True,
        price="adds",
        networks=_ANY,
    ),
    "mul": Operation(
        _types("f32 f32 f32"),
        lambda run, _, a, b: run.floats.mul(a, b),
        real=lambda _, a, b: a * b,
        slopes=lambda _, a, b: (b, a),
        interval=_product_ends,
        scale=Scale.PRODUCT,
        commutes=True,
        price="muls",
        networks=_FLOAT,
    ),
    # Always by IEEE 754, so a search offers it only where the chip's library is.
    "div": Operation(
        _types("f32 f32 f32"),
        lambda _, *given: _ratio(*given),
        immediates=1,
        real=_ratio,
        slopes=_ratio_slopes,
        interval=_ratio_ends,
        scale=Scale.QUOTIENT,
        price="quotients",
        notation="div(a, b, t)",
        meaning="a / b, where b is held at t if it falls short of that towards 0",
        networks=_FLOAT,
    ),
    "mul_high": Operation(
        _types("I I I"),
        _high_product,
        real=lambda op, a, b: a * b / 2.0 ** BITS[op.type] - 0.5,
        slopes=lambda op, a, b: (b / 2.0 ** BITS[op.type], a / 2.0 ** BITS[op.type]),
        interval=lambda op, a, b: _product_ends(op, a, b) >> BITS[op.type],
        commutes=True,
        price="muls",
        notation="mul{bits}(a, b)",
        meaning="a * b / 2^{bits}, rounded down",
        networks=_INTEGER,
    ),
    "divide": Operation(
        _types(*(f"W {a} {b}" for a in BITS for b in BITS)),
        lambda _, op, a, b: quotient(a, b, _bits(op), int(op.immediates[1])),
        immediates=2,
        real=_real_quotient,
        slopes=_quotient_slopes,
        interval=lambda op, a, b: quotient_ends(a, b, _bits(op), int(op.immediates[1])),
        price="divisions",
        notation="divide(a, b, n, most)",
        meaning="a * 2^n / b, rounded down, or most if that is less",
        networks=_INTEGER,
    ),
    "shift_left": Operation(
        _types("W W"),
        lambda _, op, a: a << _bits(op),
        immediates=1,
        real=lambda op, a: a * 2.0 ** _bits(op),
        slopes=lambda op, _: (2.0 ** _bits(op),),
        interval=lambda op, a: a << _bits(op),
        price="shifts",
        networks=_INTEGER,
    ),
    "shift_right": Operation(
        _types("W W"),
        lambda _, op, a: a >> _bits(op),
        immediates=1,
        real=lambda op, a: (a + 0.5) / 2.0 ** _bits(op) - 0.5,
        slopes=lambda op, _: (0.5 ** _bits(op),),
        interval=lambda op, a: a >> _bits(op),
        price="shifts",
        notation="a >> n",
        meaning="a / 2^n, rounded down",
        networks=_INTEGER,
    ),
    "clamp": Operation(
        _types("N N", "W W"),
        _clamp,
        immediates=2,
        real=lambda op, a: a.clip(*op.immediates),
        slopes=lambda op, a: (a == a.clip(*op.immediates),),
        interval=lambda op, a: a.clip(*map(int, op.immediates)),
        price="clamp_ends",
        notation="clamp(a, lo, hi)",
        meaning="a, or the end that it lies beyond",
        networks=_INTEGER,
    ),
    "wrap": Operation(
        _types("N N", "W W"),
        _wrap,
        immediates=3,
        real=_real_wrap,
        slopes=lambda *_: (1.0,),
        interval=_wrap_ends,
        price=None,
        notation="wrap(a, lo, hi)",
        meaning="a, brought between those ends by whole turns",
        networks=_ANY,
    ),
    "resize": Operation(
        _types("i16 i32", "i32 i16", "I i64", "i64 I"),
        lambda _, op, a: a,
        real=lambda _, a: a,
        slopes=lambda *_: (1.0,),
        interval=lambda _, a: a,
        price=None,
        networks=_INTEGER,
    ),
    "min": _extreme("min", "max", "lesser", np.minimum, np.less),
    "max": _extreme("max", "min", "greater", np.maximum, np.greater),
    "abs": Operation(
        _types("N N"),
        lambda _, op, a: np.abs(a),
        real=lambda _, a: np.abs(a),
        slopes=lambda _, a: (np.sign(a),),
        interval=lambda _, a: np.array(
            [np.maximum(a[0], -a[1]).clip(min=0), np.abs(a).max(axis=0)]
        ),
        scale=Scale.KINK,
        price="signs",
        notation="abs(a)",
        meaning="a without its sign",
        networks=_ANY,
    ),
    "flush": Operation(
        _types("f32 f32"),
        lambda _, op, a: _flush(op, a),
        immediates=1,
        real=_flush,
        slopes=lambda *_: (1.0,),
        interval=_flush,
        price="flushes",
        notation="flush(a, t)",
        meaning="a, or 0 if that is nearer to 0 than t",
        networks=_FLOAT,
    ),
    "curve": _interpolation(1, "curve(a)", "the piece of that curve in which a lies, at a"),
    "map": _interpolation(2, "map(a, b)", "between the corners of the cell in which a and b lie"),
    # It reads the inputs by itself, as `input` does, unless its operands are their counts.
    "steps": Operation(
        _types("N"),
        _step_sums,
        price=None,
        notation="steps(...)",
        meaning="the sum of the step tables, each at the entry that its comparisons pick",
        networks=_ANY,
    ),
    "if_equal": Operation(
        _types("f32 f32 f32 f32 f32", "W i16 i16 W W", "W i32 i32 W W", "W i64 i64 W W"),
        lambda _, *given: _if_equal(*given),
        real=_if_equal,
        slopes=lambda _, a, b, *values: (0.0, 0.0, a == b, a != b),
        interval=lambda _, a, b, c, d: np.array([np.minimum(c[0], d[0]), np.maximum(c[1], d[1])]),
        price="equalities",
        notation="a == b ? c : d",
        meaning="c if a equals b, and else d",
        networks=_ANY,
    ),
    # What reductions are made of. `cost/exact_counts.py` prices them by their widths.
    "subtract": _exact("subtract", 2, "", "", lambda _, a, b: a - b, lambda *_: (1.0, -1.0)),
    "multiply": _exact("multiply", 2, "", "", lambda _, a, b: a * b, lambda _, a, b: (b, a)),
    "multiply_low": _exact(
        "multiply_low",
        2,
        "low32(a, b)",
        "what is left of a * b after whole multiples of 2^32, from 0 up",
        lambda _, a, b: a * b % 2.0**32,
        lambda _, a, b: (b, a),
    ),
    "distance": _exact(
        "distance",
        2,
        "distance(a, b)",
        "a - b without its sign",
        lambda _, a, b: np.abs(a - b),
        lambda _, a, b: (np.sign(a - b), np.sign(b - a)),
    ),
    "mask": _exact(
        "mask",
        1,
        "low_bits(a, n)",
        "what is left of a after whole multiples of 2^n, from 0 up",
        lambda op, a: a % 2.0 ** _bits(op),
        lambda *_: (1.0,),
        immediates=1,
    ),
    "octaves": _exact(
        "octaves",
        1,
        "octaves(a, n)",
        "the number of bits in a, times 2^n, plus the n bits after its leading one",
        _real_octaves,
        lambda op, a: (2.0 ** (_bits(op) + 1 - np.frexp(a)[1]) * (a >= 1),),
        immediates=1,
    ),
    "shift_right_by": _exact(
        "shift_right_by",
        2,
        "a >> n",
        "a / 2^n, rounded down",
        lambda _, a, bits: (a + 0.5) / 2.0**bits - 0.5,
        lambda _, a, bits: (0.5**bits, -np.log(2) * (a + 0.5) / 2.0**bits),
    ),
    "if_above": _exact(
        "if_above",
        4,
        "a > b ? c : d",
        "c if a is above b, and else d",
        lambda _, a, b, then, otherwise: np.asarray(np.where(a > b, then, otherwise), float),
        lambda _, a, b, *values: (0.0, 0.0, a > b, a <= b),
    ),
    # Around integers inside floats. `ir/packing.py` gives the passes the function between them.
    "unpack": Operation(_types("I f32"), _unpack, immediates=3),
    "bits_of": Operation(_types("i32 f32"), _held_bits, immediates=2),
    "pack": Operation(_types("f32 I"), _pack, immediates=1),
    # Around the network: the float wrapper and the range checks.
    "call": Operation(frozenset(), lambda run, _, *counts: run.call(np.array(counts).T)),
    "round": Operation(_types("W f32"), lambda _, op, a: nearest_count(a)),
    "to_float": Operation(
        _types("f32 W"), lambda run, _, a: run.floats.to_float(a.astype(np.int64))
    ),
    "within": Operation(
        _types("bool N", "bool W"),
        lambda _, op, a: (a >= op.immediates[0]) & (a <= op.immediates[1]),
        2,
    ),
    "and": Operation(_types("bool bool bool"), lambda _, op, a, b: a & b, commutes=True),
    # A classifier's. They are checked and priced together, as a `Classifier`.
    **{
        kind: Operation(frozenset(), value) for kind, value in (scores.VALUES | tree.VALUES).items()
    },
}
LOOKUPS = (*scores.VALUES, *tree.VALUES)
KINKS = tuple(kind for kind, rules in OPERATIONS.items() if rules.scale is Scale.KINK)
