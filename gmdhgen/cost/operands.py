"""Counts what sums and products spend their time on, from the operands of each row."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Floats, Values
from gmdhgen.chips.prices import OperandOrder, PriceList, Table
from gmdhgen.ir.operations import LITERALS
from gmdhgen.ir.program import Function
from gmdhgen.ir.rounding import ARITHMETIC

# By the name of its price: a count for each operation (first axis) and row (second axis).
RowCounts = dict[str, NDArray[Any]]

_FRACTION = (1 << 23) - 1
_LOW_BITS = (1 << 13) - 1
_WIDEST_GAP = 26
# A sum that loses so many bits on some row can lose them all on another.
_TELLING_LOSS = 8
# The slowest sums: neighbours of opposite signs, in each order, and what is left of them.
_NEAR = np.array([[1.5, -1.5, 2**-23 - 1.5, 1.5 - 2**-23]], np.float32)
_CANCELLED = np.array([_NEAR, np.roll(_NEAR, 2), _NEAR + np.roll(_NEAR, 2)]).view(np.uint32)
# What such a sum adds where it was not measured, as a share of an ordinary one's time.
_ROUGH = 2.0


def operation_cycles(
    function: Function, values: Sequence[Values], kind: str, prices: Table
) -> Floats:
    """For each row of a trace, what the operations of one kind take beyond their mean time."""
    if kind == "mul_high":
        operands = _factors(function, values)
    else:
        operands = _operands_and_results(function, values, kind, prices.get("order", "written"))
    return np.asarray(np.zeros(len(values[0])) + _cycles(operands, kind, prices).sum(axis=0))


def swapping_cycles(function: Function, values: Sequence[Values], prices: Table) -> float:
    """The most that one integer product can add, if the compiler exchanges its factors."""
    if not (factors := _factors(function, values)).size:
        return 0.0
    written, swapped = (_cycles(each, "mul_high", prices) for each in (factors, factors[::-1]))
    return float((swapped.max(axis=1) - written.max(axis=1)).max(initial=0))


def _factors(function: Function, values: Sequence[Values]) -> Values:
    pairs = [op.operands for op in function.ops if op.kind == "mul_high"]
    return np.array([[values[pair[side]] for pair in pairs] for side in (0, 1)])


class FloatCycles:
    """The float library's whole time for each row of a trace, inside the tables too."""

    def __init__(self, function: Function, values: Sequence[Values], prices: PriceList) -> None:
        self._function, self._prices = function, prices
        inner, tables = _inner_operands(function, values), prices.tables
        self.rows = np.zeros(len(values[0]))
        for kind, mean, table in (
            ("mul", prices.t_mul, tables.mul),
            ("add", prices.t_add, tables.add),
        ):
            own = _operands_and_results(function, values, kind, table.get("order", "written"))
            bits, each = own, _cycles(own, kind, table)
            if inner[kind]:
                # The compiler may hand either operand to the library first.
                more = np.concatenate(inner[kind], axis=1)
                orders = [_cycles(pair, kind, table) for pair in (more, more[[1, 0, 2]])]
                bits, each = np.hstack([own, more]), np.vstack([each, np.maximum(*orders)])
            self.rows += mean * len(each) + each.sum(axis=0)
        self._sums, self._sum_cycles = bits, each

    def cancelling(self) -> float:
        """How much longer the slowest row takes, if each input is moved to make a sum cancel."""
        table, results = self._prices.tables.add, self._sums[2].view(np.float32)
        cancels = (results.min(axis=1) < 0) & (results.max(axis=1) > 0)
        cancels |= sum_counts(self._sums)["lost_bits"].max(axis=1) >= _TELLING_LOSS
        if not (most := min(len(self._function.loaded_inputs()), int(cancels.sum()))):
            return 0.0
        worst = _cycles(_CANCELLED, "add", table).max() if table else _ROUGH * self._prices.t_add
        gains = np.sort((worst - self._sum_cycles[cancels]).clip(min=0), axis=0)[-most:]
        return float((self.rows + gains.sum(axis=0)).max() - self.rows.max())


def _inner_operands(function: Function, values: Sequence[Values]) -> dict[str, list[NDArray[Any]]]:
    """The bits of the operands and results of the sums and products inside the tables."""
    found: dict[str, list[NDArray[Any]]] = {"add": [], "mul": []}

    def noted(kind: str, apply: np.ufunc, a: Values, b: Values) -> Values:
        result = apply(a, b)
        singles = np.array(np.broadcast_arrays(a, b, result), np.float32)
        found[kind].append(singles.view(np.uint32).reshape(3, -1, len(values[0])))
        return np.asarray(result)

    add, mul = partial(noted, "add", np.add), partial(noted, "mul", np.multiply)
    floats = ARITHMETIC["ieee"]._replace(add=add, mul=mul)
    with np.errstate(all="ignore"):
        for op in function.ops:
            if op.table:
                op.table.value(floats, *(values[at] for at in op.operands))
    return found


def _cycles(operands: NDArray[Any], kind: str, prices: Table) -> Floats:
    """For each operation and row."""
    cycles = np.full(operands.shape[1:], float(prices.get("each", 0.0)))
    for name, count in COUNTERS[kind](operands).items() if operands.size else ():
        if price := prices.get(name):
            cycles += price * count
    return cycles


def _operands_and_results(
    function: Function, values: Sequence[Values], kind: str, order: OperandOrder
) -> NDArray[np.uint32]:
    """The bits of first operands, second operands and results, in the operations of one kind."""
    readers = function.reader_counts()

    def rank(at: int) -> tuple[int, int]:
        op = function.ops[at]
        if op.kind in LITERALS:
            return {"written": 0, "literal-first": -1}.get(order, 2), 0
        age = int(op.immediates[0]) - 2**31 if op.kind == "input" else at
        if order == "nested-first" and op.operands and readers[at] == 1:
            return -1, 0
        return 0, age if order == "nested-first" else 0

    triples = [
        (*sorted(op.operands, key=rank), at)
        for at, op in enumerate(function.ops)
        if op.kind == kind
    ]
    stacked = np.array([[values[triple[part]] for triple in triples] for part in range(3)])
    return stacked.astype(np.float32, copy=False).reshape(3, -1, len(values[0])).view(np.uint32)


def sum_counts(bits: NDArray[np.uint32]) -> RowCounts:
    sizes = bits << 1
    first, second, result = (sizes >> 24).astype(np.uint8)
    first_sign, second_sign = bits[:2].view(np.int32) < 0
    larger = np.maximum(first, second)
    gap = larger - np.minimum(first, second)
    zero = (sizes[0] == 0) | (sizes[1] == 0)
    worked = ~zero & (gap <= _WIDEST_GAP)
    gap *= worked
    vanishes = worked & (sizes[2] == 0)
    lost = (larger - np.minimum(result, larger)) * ~vanishes
    return {
        "zero": zero,  # an operand is 0
        "negligible": ~(zero | worked),  # an operand is too small to change the other
        "vanishes": vanishes,  # the operands cancel exactly
        "first_zero": sizes[0] == 0,
        "second_larger": sizes[1] > sizes[0],
        "negatives": first_sign.view(np.uint8) + second_sign,
        "opposite": worked & (first_sign ^ second_sign),
        "unaligned": gap > 0,  # the exponents differ,
        "gap_bits": gap & 7,  # by so many whole bytes and bits left over
        "gap_bytes": gap >> 3,
        "carry": result > larger,  # the exponent grows
        "cancels": lost > 0,  # or shrinks,
        "lost_bits": lost,  # by so many bits
        "lost_bytes": lost >> 3,
    }


def product_counts(bits: NDArray[np.uint32]) -> RowCounts:
    """Shift-and-add multipliers depend on every bit, and libgcc takes the lowest 13 apart."""
    zero = (bits[0] << 1 == 0) | (bits[1] << 1 == 0)
    fractions = bits & _FRACTION
    fractions *= ~zero
    counts = {"zero": zero, "carry": fractions[2] < fractions[0]}
    if (is_subnormal := (bits << 1 >> 24 == 0) & (fractions != 0)).any():
        # In shares of the slowest case. A library shifts such a number bit by bit.
        depths = is_subnormal * (24 - np.frexp(fractions)[1]) / 23
        counts["subnormal"] = np.maximum(depths[0] + depths[1], depths[2])
    for side, fraction in zip(("first", "second"), fractions, strict=False):
        low = fraction.astype(np.uint16)
        width = ((low & _LOW_BITS).astype(np.float32).view(np.uint32) >> 23).astype(np.uint8)
        counts[f"{side}_ones"] = np.bitwise_count(fraction)
        counts[f"{side}_zero_bytes"] = (low < 0x100).view(np.uint8) + (low & 0xFF == 0)
        counts[f"{side}_low_width"] = np.maximum(width, 126) - 126
    return counts


def factor_counts(factors: Values) -> RowCounts:
    """`factors` holds the first integer factors, then the second ones."""
    half = 4 * factors.itemsize
    counts: RowCounts = {}
    for side, signed in zip(("first", "second"), factors, strict=True):
        pattern = signed.view(f"u{factors.itemsize}")
        parts = {"": pattern, "low_": pattern & (1 << half) - 1, "high_": pattern >> half}
        counts |= {f"{side}_{part}width": np.frexp(bits)[1] for part, bits in parts.items()}
        counts[f"{side}_negative"] = signed < 0
        counts[f"{side}_ones"] = np.bitwise_count(pattern)
    return counts


COUNTERS: dict[str, Callable[[Any], RowCounts]] = {
    "add": sum_counts,
    "mul": product_counts,
    "mul_high": factor_counts,
}
