"""What a Program costs on a chip."""

import math
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from gmdhgen.arrays import Floats
from gmdhgen.ir.operands import operation_cycles
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.shape import Shape
from gmdhgen.ir.simulate import trace
from gmdhgen.target import Target

# `cycles` stands for the slowest of this many rows.
_ROWS_COVERED = 1000
_HALF_NORMAL_DEVIATION = math.sqrt(1 - 2 / math.pi)


class Cost(Struct, frozen=True, forbid_unknown_fields=True):
    cycles: int
    flash_bytes: int
    ram_bytes: int


def typical_cycles(target: Target, adds: int, muls: int) -> float:
    """About what `price` gives for a function with these counts; linear in both."""
    prices = target.price_tables
    typical = prices.typical
    cycles = adds * (target.t_add + typical.adds) + muls * (target.t_mul + typical.muls)
    return (typical.call + cycles) * (1 + prices.margin)


def price(program: Program, target: Target, rows: Floats | None) -> Cost:
    """Estimates that err on the safe side. `cycles` is that of the slowest row like `rows`.

    Without rows, `cycles` follows from the number of operations alone, and is approximate.
    """
    prices, shape = target.price_tables, Shape(program)
    timed = program.functions[program.timed]
    if rows is None:
        cycles = typical_cycles(target, timed.count("add"), timed.count("mul"))
    else:
        arithmetic = slowest(arithmetic_cycles(timed, target, rows))
        cycles = (arithmetic + shape.total(prices.glue)) * (1 + prices.margin)
    figures = cycles, shape.total(prices.flash), shape.total(prices.ram)
    return Cost(*(max(math.ceil(figure), 1) for figure in figures))


def row_cycles(program: Program, target: Target, rows: Floats) -> Floats:
    """The likeliest cycles of each row, with no margin."""
    timed = program.functions[program.timed]
    return arithmetic_cycles(timed, target, rows) + Shape(program).total(target.price_tables.glue)


def arithmetic_cycles(function: Function, target: Target, rows: Floats) -> Floats:
    """For each row, the cycles spent inside the float library."""
    prices = target.price_tables
    # A last bit does not change the time, and IEEE is the quickest to simulate.
    values = trace(function, rows, "ieee")
    ordinary = function.count("add") * target.t_add + function.count("mul") * target.t_mul
    sums, products = (operation_cycles(function, values, each) for each in (prices.add, prices.mul))
    return ordinary + sums + products


def slowest(cycles: Floats) -> float:
    """The largest of `cycles`, raised by as much as more rows would raise it, if they are few."""

    def largest_of(count: int) -> float:
        return NormalDist().inv_cdf(count / (count + 1))

    unseen = max(largest_of(_ROWS_COVERED) - largest_of(len(cycles)), 0.0)
    # Rows with zeros can be far quicker than the rest, which says nothing of the slow side.
    above_median = cycles[cycles >= np.median(cycles)]
    return float(cycles.max() + unseen * above_median.std() / _HALF_NORMAL_DEVIATION)
