"""A chip's price tables. Each price is for one unit of the count that has the same name."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

# Sums and products commute, so a compiler may hand either operand to the library first.
OperandOrder = Literal["written", "literal-first", "literal-last", "nested-first"]


class _Table(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    def __post_init__(self) -> None:
        for name, price in asdict(self).items():
            if isinstance(price, float) and not (math.isfinite(price) and abs(price) < 1e9):
                raise ValueError(f"{name} = {price} is no price")


class SumPrices(_Table, frozen=True):
    """Cycles of one sum, on top of t_add."""

    order: OperandOrder = "written"
    each: float = 0.0
    zero: float = 0.0  # an operand is 0
    negligible: float = 0.0  # an operand is too small to change the other
    vanishes: float = 0.0  # the operands cancel exactly
    first_zero: float = 0.0
    second_larger: float = 0.0
    negatives: float = 0.0  # operands below 0
    opposite: float = 0.0  # the signs differ
    unaligned: float = 0.0  # the exponents differ
    gap_bits: float = 0.0  # their difference, as whole bytes and the bits left over
    gap_bytes: float = 0.0
    carry: float = 0.0  # the exponent grows
    cancels: float = 0.0  # the exponent shrinks
    lost_bits: float = 0.0  # by so many bits,
    lost_bytes: float = 0.0  # which hold so many whole bytes


class ProductPrices(_Table, frozen=True):
    """Cycles of one product, on top of t_mul. Shift-and-add multipliers depend on every bit."""

    order: OperandOrder = "written"
    each: float = 0.0
    zero: float = 0.0  # an operand is 0
    carry: float = 0.0  # the significands' product reaches 2
    first_ones: float = 0.0  # bits set in the fraction
    second_ones: float = 0.0
    first_zero_bytes: float = 0.0  # of the two lower bytes
    second_zero_bytes: float = 0.0
    first_low_width: float = 0.0  # the length of the lowest 13 bits, which libgcc takes apart
    second_low_width: float = 0.0


class ShapePrices(_Table, frozen=True):
    """Cycles or bytes for what a function is made of, whatever its operands."""

    registers: Annotated[int, Meta(ge=0)] = 0  # floats that stay in registers across a call
    near_slots: Annotated[int, Meta(ge=0)] = 0  # floats on the stack that are cheap to reach
    inputs_first: bool = False  # all inputs are loaded before the first operation

    call: float = 0.0
    library: float = 0.0  # once, if there is any sum or product
    add_routine: float = 0.0  # once, if there is any sum
    subtract_routine: float = 0.0  # once, if some sums but not all have a negative literal
    mul_routine: float = 0.0
    adds: float = 0.0
    muls: float = 0.0
    literals: float = 0.0
    inputs: float = 0.0  # those that are used
    shared: float = 0.0  # computed values that are read more than once
    held: float = 0.0  # values that must outlast a call
    peak: float = 0.0  # the most that are held at once,
    saved: float = 0.0  # and how many of those are in registers
    frame: float = 0.0  # once, if any value is on the stack
    spills: float = 0.0  # stores and loads of values on the stack,
    far_spills: float = 0.0  # and those beyond near_slots
    checks: float = 0.0  # inputs that in_range tests,
    bounds: float = 0.0  # and their distinct bounds other than 0


class Prices(_Table, frozen=True, kw_only=True):
    margin: Annotated[float, Meta(gt=-1)]  # the share that is added to the slowest row's cycles
    add: SumPrices = SumPrices()
    mul: ProductPrices = ProductPrices()
    glue: ShapePrices  # cycles between the operations
    typical: ShapePrices  # cycles on top of t_add and t_mul, where there are no rows to price
    flash: ShapePrices
    ram: ShapePrices


def flat_prices(t_add: float, t_mul: float) -> Prices:
    """For a chip of which only two times are known. The sizes cover every shipped chip."""
    overhead = ShapePrices(call=t_add, adds=0.25 * t_add, muls=0.1 * t_mul)
    return Prices(
        margin=0.1,
        glue=overhead,
        typical=overhead,
        flash=ShapePrices(
            call=1000, add_routine=2600, mul_routine=1000, adds=50, muls=50, checks=180
        ),
        ram=ShapePrices(inputs_first=True, call=64, inputs=2, shared=3, peak=4),
    )
