"""Encloses what a Program returns, with all its rounding, under any chip's rules for floats."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from gmdhgen.ir.axes import FLOAT_FRACTION, Axis, bits_of, floats_of
from gmdhgen.ir.operations import BITS, LITERALS, Op
from gmdhgen.ir.program import Function
from gmdhgen.ir.steps import Steps
from gmdhgen.ir.tables import Table, stored_fractions
from gmdhgen.proof.enclosure import ROUNDING, Enclosure, chosen, is_negative, is_zero, select
from gmdhgen.proof.expression import Expression, Step
from gmdhgen.proof.piecewise import Pieces, Piecewise
from gmdhgen.signature import FLOAT32_MAX

# The share by which a float32 result is off. SDCC's sums are the worst: they are cut, not rounded.
SINGLE = 1.25 * 2.0**-23
# Libraries differ on numbers smaller than this.
_SMALLEST = 2.0**-125
# The knots of segments are kept to six decimals.
_KNOT_SLACK = 2e-6


def enclosing(function: Function) -> Expression | None:
    """None if an operation has no rule here. Integers were proved not to overflow."""
    steps = [Step(None, (at,)) for at in range(max(function.used_inputs(), default=-1) + 1)]
    inputs = len(steps)
    for op in function.ops:
        if op.kind == "input":
            steps.append(steps[int(op.immediates[0])])
        elif op.steps:
            work = op.steps.count * (op.steps.depth + op.steps.entries.shape[1] // 8) // 2
            counts = dict(zip(op.steps.positions, op.operands, strict=False))
            given = (inputs + counts[at] if at in counts else at for at in range(inputs))
            steps.append(Step(partial(_stepped, op.steps), tuple(given), work))
        elif rule := _rule(op):
            work = 2 + 8 * len(op.table.axes) ** 3 if op.table else 2
            steps.append(Step(rule, tuple(inputs + at for at in op.operands), work))
        else:
            return None
    return Expression(steps, inputs + function.result)


def _rule(op: Op) -> Callable[..., Enclosure] | None:
    if op.kind in LITERALS:
        return cache(lambda: Enclosure.of(op.immediates[0]))
    if op.table:
        return _lookup(op.table)
    rules: dict[str, Callable[..., Enclosure]] = {
        "add": Enclosure.__add__ if op.type in BITS else lambda a, b: _single(a + b, 1.0),
        "mul": lambda a, b: _single(a * b, 1 + a.size + b.size),
        "div": lambda a, b: _ratio(a, b, op.immediates[0]),
        "mul_high": lambda a, b: _shifted((a * b).blurred(ROUNDING), BITS[op.type]),
        "divide": lambda a, b: _quotient(a, b, *op.immediates),
        "shift_left": lambda a: a * Enclosure.of(2.0 ** op.immediates[0]),
        "shift_right": lambda a: _shifted(a, op.immediates[0]),
        "clamp": lambda a: a.clamped(*op.immediates),
        "flush": lambda a: a.moved(-op.immediates[0], op.immediates[0]),
        "resize": lambda a: a,
        "unpack": lambda a: _unpacked(a, *op.immediates),
        "bits_of": lambda a: _bits(a, *op.immediates),
        "pack": lambda a: _packed(a, *op.immediates),
        "wrap": partial(_wrapped, op),
        "min": Enclosure.lesser,
        "max": Enclosure.greater,
        "abs": abs,
        "if_equal": lambda a, b, then, otherwise: select(is_zero(a - b), then, otherwise),
        "if_above": lambda a, b, then, otherwise: select(is_negative(b - a), then, otherwise),
        "subtract": Enclosure.__sub__,
        "multiply": Enclosure.__mul__,
        "multiply_low": lambda a, b: _low_bits(a * b, 32),
        "distance": lambda a, b: abs(a - b),
        "mask": lambda a: _low_bits(a, op.immediates[0]),
        "octaves": lambda a: _octaves(a, op.immediates[0]),
        "shift_right_by": _shifted_by,
    }
    return rules.get(op.kind)


def _wrapped(op: Op, a: Enclosure) -> Enclosure:
    """It is followed within its turn, and within the one before or after."""
    (low, high, last), is_whole = op.immediates, op.type in BITS
    turn, end = (high - low + 1, high + 1) if is_whole else (last, high)
    found = Enclosure(0 * a.low + low, 0 * a.low + high)
    for turns in (-1, 1) if not (is_whole and last) else ():
        moved = a + Enclosure.of(turns * turn)
        moved = moved if is_whole else _single(moved, 1.0)
        is_out = (a.high < low) if turns > 0 else (a.low >= end)
        found = chosen(is_out & (moved.low >= low) & (moved.high < end), moved, found)
    return chosen((a.low >= low) & (a.high < end), a, found)


def _single(exact: Enclosure, reach: float) -> Enclosure:
    """`reach` is how much a misread subnormal operand is magnified."""
    slack = SINGLE * exact.size + _SMALLEST * reach
    return exact.moved(-slack, slack).unless(exact.size > FLOAT32_MAX / 2)


def _shifted(whole: Enclosure, bits: float) -> Enclosure:
    return (whole * Enclosure.of(0.5**bits)).rounded(np.floor, 0.5**bits - 1, 0.0)


def _ratio(a: Enclosure, b: Enclosure, nearest: float) -> Enclosure:
    end = Enclosure.of(nearest)
    held = b.greater(end) if nearest > 0 else b.lesser(end)
    return _single(a / held, 1 + 1 / abs(nearest))


def _quotient(a: Enclosure, b: Enclosure, shift: float, most: float) -> Enclosure:
    exact = a.within(0.0, np.inf) * Enclosure.of(2.0**shift) / b.within(1.0, np.inf)
    return exact.blurred(ROUNDING).rounded(np.floor, -1.0, 0.0).clamped(0.0, most)


def _shifted_by(whole: Enclosure, bits: Enclosure) -> Enclosure:
    factor = Enclosure(0.5**bits.high, 0.5**bits.low)
    return (whole * factor).rounded(np.floor, factor.low - 1, 0.0)


def _low_bits(whole: Enclosure, bits: float) -> Enclosure:
    first, last = (np.floor(end * 0.5**bits) * 2.0**bits for end in (whole.low, whole.high))
    return chosen(
        first == last, whole - Enclosure.of(first), Enclosure(0 * first, 0 * first + 2.0**bits - 1)
    )


def _octaves(whole: Enclosure, bits: float) -> Enclosure:
    """Within an octave it is a line, rounded down."""
    (low, first), (high, last) = (np.frexp(np.maximum(end, 0)) for end in (whole.low, whole.high))
    ends = (
        np.floor((e + 2 * m - 1).clip(min=0) * 2**bits) for m, e in ((low, first), (high, last))
    )
    across = Enclosure(next(ends), next(ends))
    slope = 2.0 ** (bits + 1 - first)
    line = whole * Enclosure.of(slope) + Enclosure.of((first - 1) * 2.0**bits)
    within = line.rounded(np.floor, np.minimum(slope - 1, 0), 0.0)
    return chosen((first == last) & (low > 0), within, across)


def _unpacked(a: Enclosure, low: float, high: float, point: float) -> Enclosure:
    scaled = (a * Enclosure.of(2.0**point)).clamped(low, high)
    return scaled.rounded(lambda end: np.trunc(end + np.copysign(0.5, end)), -0.5, 0.5)


def _bits(a: Enclosure, low: float, high: float) -> Enclosure:
    """Within an octave they follow the float in a straight line."""
    held = a.clamped(*floats_of(np.array([low, high], np.int64)).tolist())
    least, most = (bits_of(np.asarray(end, np.float32)) for end in (held.low, held.high))
    octave = least >> FLOAT_FRACTION
    scale = np.maximum(octave, 1)
    line = held * Enclosure.of(2.0 ** (150 - scale)) + Enclosure.of((scale - 1) * 2.0**23)
    ends = least.astype(float), most.astype(float)
    return chosen(octave == most >> FLOAT_FRACTION, Enclosure(*ends, line.form), Enclosure(*ends))


def _packed(count: Enclosure, point: float) -> Enclosure:
    exact = count * Enclosure.of(2.0**-point)
    return chosen(count.size <= 2**24, exact, exact.blurred(2.0**-23))


def _stepped(tables: Steps, *inputs: Enclosure) -> Enclosure:
    """A level moves one way along its input, so a box's ends tell which sides it takes."""
    levels = [
        each.levels(
            np.array([inputs[each.position].low, inputs[each.position].high]), tables.input_type
        )
        for each in tables.quantisers
    ]
    total = np.full(levels[0].shape, float(tables.first))
    for tests, entries in zip(tables.tests.tolist(), tables.entries, strict=True):
        # The most that an entry can be is the least of their negatives.
        least = np.outer([1, -1], entries).astype(np.int16)[..., None]
        for quantiser, level in tests:
            is_over, (under, over) = levels[quantiser] > level, np.split(least, 2, axis=1)
            both = np.where(is_over.any(axis=0), np.minimum(under, over), under)
            least = np.where(is_over.all(axis=0), over, both)
        total += least[:, 0] * [[1], [-1]]
    return Enclosure(total[0], total[1])


def _lookup(table: Table) -> Callable[..., Enclosure]:
    if table.is_float:
        floats = _float_table(table)
        return lambda *operands: floats(operands)
    shape = table.polynomials.shape[: len(table.axes)]
    # Each product rounds down by under one. A map's first two are then weighed against each other.
    drop = table.degree if table.kind == "curve" else 2
    noise = np.full(shape, -1.0 * drop), np.zeros(shape)
    counts = Piecewise([*map(_integer_pieces, table.axes)], table.polynomials, noise)

    def value(*operands: Enclosure) -> Enclosure:
        found = counts(operands)
        return Enclosure(np.ceil(found.low), np.floor(found.high), found.form, found.fails)

    return value


def _float_table(table: Table) -> Piecewise:
    axes: Sequence[Pieces] = [
        Pieces.between(axis.knots)._replace(
            ends=(axis.knots[0], float(floats_of(np.array(axis.start + axis.places - 1))))
        )
        for axis in table.axes
    ]
    # Horner's rule takes the term of each power through twice as many roundings, and one more.
    sizes = np.abs(table.array.astype(float)).reshape(table.polynomials.shape) + _SMALLEST / SINGLE
    roundings, powers, count = np.zeros(()), np.arange(table.degree + 1), len(axes)
    for at, axis in enumerate(table.axes):
        reach = np.add(*stored_fractions(axis))[:, None] ** powers
        shape = np.ones(2 * count, int)
        shape[[at, count + at]] = reach.shape
        sizes = sizes * reach.reshape(shape)
        roundings = np.add.outer(roundings, np.minimum(2 * powers + 1, 2 * table.degree))
    noise = (SINGLE * sizes * roundings + _SMALLEST).sum(axis=tuple(range(count, 2 * count)))
    noise = np.where(noise < SINGLE * FLOAT32_MAX / 2, noise, np.inf)
    return Piecewise(axes, table.polynomials, (-noise, noise))


def _integer_pieces(axis: Axis) -> Pieces:
    origins, rates = axis.knots[:-1], 1 / np.diff(axis.knots)
    firsts, unit = np.ceil(origins), 0.5**axis.fraction
    if axis.spacing == "listed":
        rates = axis.gains / 2.0**axis.gain_bits
    elif axis.spacing == "zones":
        rates = np.repeat(axis.sizes, axis.sizes) / 2.0**axis.bits
    cuts = np.where(rates / unit % 1 == 0, 0.0, unit)
    if axis.spacing == "zones":
        origins, cuts = origins - _KNOT_SLACK, cuts + 2 * _KNOT_SLACK * rates
    return Pieces((axis.start, axis.start + axis.places - 1), firsts, origins, rates, cuts)
