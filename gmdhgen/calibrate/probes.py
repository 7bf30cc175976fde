"""Times single sums, products and shifts on chosen operands."""

import numpy as np

from gmdhgen.arrays import Floats, Singles, Values
from gmdhgen.calibrate.fitting import nearest, priced
from gmdhgen.calibrate.meter import Meter
from gmdhgen.chips.prices import ProductSpelling, ShiftCycles, Table
from gmdhgen.cost.operands import COUNTERS
from gmdhgen.emit.helpers import Helpers
from gmdhgen.emit.rendering import render
from gmdhgen.ir.operations import BITS, DTYPES, largest
from gmdhgen.run.harness import Harness

_ORDINARY_PAIRS = 200
_VARIED_PAIRS = 600
_FACTOR_PAIRS = 200


def ordinary_pairs(count: int) -> Singles:
    """The operands that define t_add and t_mul: uniform between -1 and 1."""
    return np.random.default_rng(0).uniform(-1, 1, (count, 2)).astype(np.float32)


def float_prices(meter: Meter) -> list[tuple[float, Table]]:
    """For a sum and a product: the time on ordinary operands, and the prices on top of it."""
    pairs = np.vstack([ordinary_pairs(_ORDINARY_PAIRS), _varied_pairs(_VARIED_PAIRS)])

    def timed(expression: str, rows: Singles) -> Floats:
        sources = {
            "probe.c": render("verify/probe.c.j2", expression=expression),
            "nothing.c": render("verify/probe.c.j2", expression=None),
        }
        return meter.measure(Harness.on_floats(sources, "probe", rows)).cycles

    empty_call, found = timed("nothing(x[0], x[1])", pairs[:1]), []
    for kind, sign, results in (("add", "+", pairs.sum(axis=1)), ("mul", "*", pairs.prod(axis=1))):
        cycles = timed(f"x[0] {sign} x[1]", pairs) - empty_call
        ordinary = float(cycles[:_ORDINARY_PAIRS].mean())
        bits = np.vstack([pairs.T, results]).view(np.uint32)
        # An FPU is quicker than the empty call.
        found.append((max(round(ordinary, 1), 1.0), _operand_prices(kind, bits, cycles - ordinary)))
    subnormal, hazards = _subnormal_pairs()
    slower = timed("x[0] * x[1]", subnormal) - empty_call - cycles.max()
    found[1][1]["subnormal"] = round(max(float((slower / hazards).max()), 0.0), 1)
    return found


def _subnormal_pairs() -> tuple[Singles, Floats]:
    """Factors with a subnormal among them or as their product, and the hazards of each pair."""
    small, large = np.ldexp(1.7, [-149, -148, -140, -128]), (1.7, 1.7e9)
    pairs = [(a, b, 1) for a in small for b in large] + [(b, a, 1) for a in small for b in large]
    pairs += [(a, a, 2) for a in small] + [(a * 2**70, 1.7 * 2**-70, 1) for a in small]
    return np.array(pairs, np.float32)[:, :2], np.array(pairs)[:, 2]


def factor_prices(meter: Meter, word: str, product: ProductSpelling) -> Table:
    pairs = _factor_pairs(word)
    helpers = Helpers("probe", meter.dialect(product))
    callee = helpers.spelled(helpers.product(BITS[word]))
    source = render("verify/product.c.j2", bits=BITS[word], callee=callee, helpers=helpers.text())
    cycles = meter.measure(Harness({"probe.c": source}, "probe", pairs, pairs.dtype)).cycles
    return _operand_prices("mul_high", np.ascontiguousarray(pairs.T), cycles - cycles.mean())


def shift_cycles(meter: Meter, word: str) -> ShiftCycles:
    tables = {}
    for type in sorted({word, "i32"}):
        left = [f"value * {2**bits}" for bits in range(1, BITS[type] - 1)]
        right = [f"value >> {bits}" for bits in range(1, BITS[type])]
        source = render("verify/shifts.c.j2", bits=BITS[type], expressions=left + right)
        rows: Values = np.array([(at, 1) for at in range(len(left + right))], DTYPES[type])
        cycles = meter.measure(Harness({"probe.c": source}, "probe", rows, rows.dtype)).cycles
        extras = np.split(cycles - cycles.min(), [len(left)])
        for kind, table in zip(("left", "right"), extras, strict=True):
            if table.any():
                tables[f"shift_{kind}_{type}"] = tuple(map(int, table))
    return tables


def _operand_prices(kind: str, operands: Values, cycles: Floats) -> Table:
    counts = {"each": np.ones(len(cycles)), **COUNTERS[kind](operands)}
    return priced([*counts], nearest(np.column_stack([*counts.values()]), cycles, signed=True))


def _factor_pairs(word: str) -> Values:
    """Factors of both signs, most of them near the word's size and some far smaller."""
    random, shape = np.random.default_rng(0), (_FACTOR_PAIRS, 2)
    shifts = np.minimum(random.geometric(5 / BITS[word], shape) - 1, BITS[word] - 2)
    return (random.integers(-largest(word), largest(word), shape) >> shifts).astype(DTYPES[word])


def _varied_pairs(count: int) -> Singles:
    """Pairs that take every path: wide gaps, cancellation, short significands and zeros."""
    random = np.random.default_rng(1)
    digits = np.where(random.random((count, 2)) < 0.3, random.integers(1, 24, (count, 2)), 24)
    pairs = np.floor(np.ldexp(1 + random.random((count, 2)), digits - 1))
    pairs = np.ldexp(pairs, 1 - digits) * random.choice([-1, 1], (count, 2))
    kind = random.random(count)
    gaps = random.integers(0, np.where(kind < 0.55, 10, 36))
    close = -pairs[:, 0] * (1 + np.ldexp(random.random(count), -random.integers(0, 24, count)))
    pairs[:, 1] = np.select([kind < 0.2, kind < 0.25], [close, 0], np.ldexp(pairs[:, 1], -gaps))
    return random.permuted(pairs, axis=1).astype(np.float32)
