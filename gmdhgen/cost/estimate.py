"""What a Program costs on a chip."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from gmdhgen.arrays import Floats, Values
from gmdhgen.chips.price_names import added_names
from gmdhgen.chips.prices import FIGURES, Counts, PriceList
from gmdhgen.chips.target import Target
from gmdhgen.cost.division_counts import typical_division_counts
from gmdhgen.cost.operands import FloatCycles, operation_cycles, swapping_cycles
from gmdhgen.cost.shape import Shape
from gmdhgen.cost.table_counts import negative_factors
from gmdhgen.cost.timing_rows import timing_rows
from gmdhgen.cost.waits import lookup_reads, on_board
from gmdhgen.ir.operations import BITS
from gmdhgen.ir.program import WORDS, Program
from gmdhgen.ir.simulate import core_inputs, trace
from gmdhgen.ir.subnormals import flushed, subnormal_hazards

# `cycles` stands for the slowest of this many rows.
_ROWS_COVERED = 1000
# In cycles: a few instructions more or less are a large share of a short integer function.
_LEAST_MARGIN = 10
# In a long function the errors of the prices no longer average out.
_LEAST_SHARE = 0.075
_SPARE_RAM_BYTES = 4
# Those that a negative word has beyond the byte that the price of a table's product covers.
_SIGN_BITS = 24
# With more inputs, the function takes an array.
_USUAL_PARAMETERS = 6
# Fitted models mix what the samples hold one at a time, so they scatter more.
_DEVIATIONS, _UNSAMPLED = 2.0, 0.6
# What a subnormal number adds to a product where that was not measured, as a share of its time.
_ROUGH_SUBNORMAL = 5.5
_HALF_NORMAL_DEVIATION = math.sqrt(1 - 2 / math.pi)


class Cost(Struct, frozen=True, forbid_unknown_fields=True):
    cycles: int
    flash_bytes: int
    ram_bytes: int


class Size(NamedTuple):
    cycles: float
    flash_bytes: float


def typical_cycles(
    target: Target, adds: int, muls: int, arithmetic: str = "float32", inputs: int = 0
) -> float:
    """About what `price` gives for a function with these counts; linear in each."""
    if target.waits:
        return typical_size(target, arithmetic, {"adds": adds, "muls": muls, "inputs": inputs})[0]
    return _typical_core_cycles(target, adds, muls, arithmetic, inputs)


def _typical_core_cycles(
    target: Target, adds: int, muls: int, arithmetic: str, inputs: int
) -> float:
    prices = target.price_list(arithmetic)
    call, add, mul = map(prices.typical, ("call", "adds", "muls"))
    if arithmetic in WORDS:
        cycles = call + adds * add + muls * mul + inputs * prices.typical("inputs")
    else:
        cycles = call + (adds * (target.t_add + add) + muls * (target.t_mul + mul))
        # With an FPU, the least margin is much of a short function's price.
        cycles += 0 if prices.has_float_library else _LEAST_MARGIN
    return cycles * (1 + prices.tables.margin)


def typical_size(target: Target, arithmetic: str, counts: Counts) -> Size:
    """About what `price` gives for a function with these counts, by the names of their prices."""
    cycles, flash = _typical_core_size(target, arithmetic, counts)
    if target.waits:
        reads = lookup_reads(counts)
        table_bytes = reads * target.waits.line_bytes
        cycles = on_board(target, arithmetic, cycles, flash, table_bytes, reads)
    return Size(cycles, flash)


def _typical_core_size(target: Target, arithmetic: str, counts: Counts) -> Size:
    prices, added = target.price_list(arithmetic), dict(counts)
    adds, muls, inputs = (added.pop(name, 0) for name in ("adds", "muls", "inputs"))
    if quotients := added.pop("quotients", 0) if arithmetic in WORDS else 0:
        typical = typical_division_counts(BITS[WORDS[arithmetic]], prices.divider)
        added |= {name: added.get(name, 0) + quotients * each for name, each in typical.items()}
    steps = added.get("table_steps", 0)
    cycles = _typical_core_cycles(target, adds + steps, muls + steps, arithmetic, inputs)
    cycles += prices.total("glue", added) * (1 + prices.tables.margin)
    code = {**counts, **added, "call": 1, "literals": adds + 1}
    if quotients:
        del code["quotients"]
    if prices.family == "float":
        code |= {"library": 1, "add_routine": 1, "mul_routine": 1}
        code |= {"quotient_routine": 1} if code.get("quotients") else {}
    return Size(cycles, prices.total("flash", code))


def price(program: Program, target: Target, *, is_quick: bool = False) -> Cost:
    """Estimates that err on the safe side. `cycles` is that of the slowest input in range.

    If `is_quick`, `cycles` follows from the number of operations alone, and is approximate.
    """
    cost = _core_price(program, target, is_quick)
    return _on_board(cost, program, target) if target.waits else cost


def warm_cycles(program: Program, target: Target) -> int:
    """The estimate if every read hits the board's cache."""
    cycles = _core_price(program, target, is_quick=False).cycles
    return math.ceil(target.waits.warm(cycles)) if target.waits else cycles


def _on_board(cost: Cost, program: Program, target: Target) -> Cost:
    core, counts = program.core, Shape(program, {}).plain
    table_bytes = counts.get("data_bytes", core.table_bytes)
    reads = (
        lookup_reads(counts) if table_bytes == sum(t.bytes for t in core.stored_tables) else None
    )
    return _with_waits(cost, target, program.works_in, table_bytes, reads)


def _with_waits(
    cost: Cost, target: Target, arithmetic: str, table_bytes: int, reads: int | None = None
) -> Cost:
    code_bytes = cost.flash_bytes - table_bytes
    cycles = on_board(target, arithmetic, cost.cycles, code_bytes, table_bytes, reads)
    copied = table_bytes if target.waits and target.waits.tables_in_ram else 0
    return Cost(math.ceil(cycles), cost.flash_bytes, cost.ram_bytes + copied)


def _core_price(program: Program, target: Target, is_quick: bool) -> Cost:
    core, prices = program.core, target.price_list(program.works_in)
    shape = Shape.on(program, prices)
    glue, flash, ram = (shape.total(prices, figure) for figure in FIGURES)
    glue = (glue or _bare_call(target)) + _long_products(program, target)
    # A float model's code is mostly the library's. No sample of a lone table is scaled.
    is_steady = prices.has_float_library or program.is_classifier
    doubt = 1.5 if shape.is_lone_table else 0.3 if is_steady else 1
    flash += doubt * _allowance(flash, prices.tables.scatter[1]) + core.table_bytes
    if any(prices.tables.scatter):
        ram += _SPARE_RAM_BYTES + _parameter_bytes(program) * (target.float_rules != "ieee")
    if program.is_classifier or shape.is_lone_table:
        cycles = _with_margin(glue, prices)
    elif not is_quick:
        cycles = slowest_operands(program, prices) + glue
        if prices.family == "float" and (each := _subnormal_price(prices)):
            cycles += each * subnormal_hazards(program)
        cycles = _with_margin(cycles, prices)
    else:
        counts = {"adds": core.adds, "muls": core.muls, "inputs": len(core.loaded_inputs())}
        cycles = _typical_core_size(
            target, program.works_in, counts | _added_counts(shape, prices)
        ).cycles
    cost = _rounded_up(cycles, flash, ram)
    if not program.external:
        return cost
    extras, count = astuple(target.external_prices(program.works_in)), core.count("coefficient")
    pairs = zip(astuple(cost), extras, strict=True)
    return Cost(*(own + math.ceil(once + each * count) for own, (once, each) in pairs))


def classifier_cost(counts: Counts, target: Target) -> Cost:
    """For a search, which can count a classifier before it has its Program."""
    prices = target.price_list("tables")
    cycles, flash, ram = (prices.total(figure, counts) for figure in FIGURES)
    cost = _rounded_up(_with_margin(cycles, prices), flash, ram)
    return _with_waits(cost, target, "tables", counts["data_bytes"])


def rough_prices(program: Program, target: Target) -> list[str]:
    """The added prices that `program` needs and the target lacks. Any makes its cost rough."""
    prices = target.price_list(program.works_in)
    needed = _added_counts(Shape.on(program, prices), prices)
    tables = [getattr(prices.tables, figure) for figure in FIGURES]
    return [name for name in needed if any(name not in table for table in tables)]


def routine_bytes(program: Program, target: Target) -> dict[str, float]:
    """The flash of the library routines in its price, by the names of their prices."""
    prices = target.price_list(program.works_in)
    counts = Shape.on(program, prices).plain
    return {
        name: prices.total("flash", {name: 1})
        for name, count in counts.items()
        if count and (name == "library" or name.endswith("_routine"))
    }


def for_chip(program: Program, target: Target, is_sparing: bool = False) -> Program:
    """With values flushed that are too small to matter, if that shortens its time on this chip."""
    prices = target.price_list(program.works_in)
    if prices.family != "float" or not (each := _subnormal_price(prices)):
        return program
    if not subnormal_hazards(program):
        return program
    safer = flushed(program, is_sparing)
    if not (added := safer.core.count("flush") - program.core.count("flush")):
        return program
    saved = each * (subnormal_hazards(program) - subnormal_hazards(safer))
    return safer if saved > prices.total("glue", {"flushes": added}) else program


def row_cycles(program: Program, target: Target, rows: Floats) -> Floats:
    """The likeliest cycles of each row of a table, with no margin."""
    prices = target.price_list(program.works_in)
    glue = Shape.on(program, prices).total(prices, "glue") or _bare_call(target)
    cycles = operand_cycles(program, prices, core_inputs(program, rows, "ieee")) + glue
    if not target.waits:
        return cycles
    flash = _core_price(program, target, is_quick=True).flash_bytes
    ends = [math.floor(cycles.min()), math.ceil(cycles.max())]
    cold = [_on_board(Cost(end, flash, 0), program, target).cycles for end in ends]
    return np.asarray(np.interp(cycles, ends, cold))


def operand_cycles(program: Program, prices: PriceList, rows: Values) -> Floats:
    """For each row of the timed function's arguments: the float library's cycles, or those of
    integer products beyond their mean.
    """
    if prices.family != "float" and not prices.tables.mul:
        return np.zeros(len(rows))
    # A last bit does not change the time, and IEEE is the quickest to simulate.
    values = trace(program.core, rows, "ieee")
    if prices.family == "integer":
        return operation_cycles(program.core, values, "mul_high", prices.tables.mul)
    return FloatCycles(program.core, values, prices).rows


def slowest_operands(program: Program, prices: PriceList) -> float:
    """`operand_cycles` for the slowest input in range."""
    rows = timing_rows(program)
    if prices.family == "integer":
        if not prices.tables.mul:
            return 0.0
        values = trace(program.core, rows, "ieee")
        cycles = operation_cycles(program.core, values, "mul_high", prices.tables.mul)
        return slowest(cycles) + swapping_cycles(program.core, values, prices.tables.mul)
    library = FloatCycles(program.core, trace(program.core, rows, "ieee"), prices)
    return slowest(library.rows) + library.cancelling()


def _long_products(program: Program, target: Target) -> float:
    """With no multiplier, libgcc loops over a word's bits, and GCC gives it the stored factor's."""
    tables = [table for table in program.core.tables if not table.is_float]
    if not tables or target.dialect("fixed16").is_bytewise or not target.offers("fixed16"):
        return 0.0
    each_bit = float(target.price_list("fixed16").tables.mul.get("second_width", 0))
    return each_bit and each_bit * _SIGN_BITS * sum(map(negative_factors, tables))


def _bare_call(target: Target) -> float:
    """Beside a slow float library, the price of the call itself can be lost in the fit."""
    return target.price_list("fixed16").total("glue", {"call": 1})


def _parameter_bytes(program: Program) -> int:
    """SDCC passes them on the stack, those that are not read too."""
    inputs = min(program.input_box.shape[1], _USUAL_PARAMETERS)
    return inputs * timing_rows(program).itemsize


def _subnormal_price(prices: PriceList) -> float:
    return float(prices.tables.mul.get("subnormal", _ROUGH_SUBNORMAL * prices.t_mul))


def _added_counts(shape: Shape, prices: PriceList) -> dict[str, int]:
    return {name: shape.plain[name] for name in added_names(prices.family) if shape.plain.get(name)}


def _with_margin(cycles: float, prices: PriceList) -> float:
    least = 0 if prices.has_float_library else _LEAST_MARGIN
    spare = cycles * prices.tables.margin + _allowance(cycles, prices.tables.scatter[0])
    return cycles + max(spare, least, _LEAST_SHARE * cycles * any(prices.tables.scatter))


def _allowance(figure: float, scatter: float) -> float:
    """Older and rough prices have no scatter."""
    return (_DEVIATIONS * scatter + _UNSAMPLED * bool(scatter)) * math.sqrt(max(figure, 0))


def _rounded_up(*figures: float) -> Cost:
    return Cost(*(max(math.ceil(figure), 1) for figure in figures))


def slowest(cycles: Floats) -> float:
    """The largest of `cycles`, raised by as much as more rows would raise it, if they are few."""

    def largest_of(count: int) -> float:
        return NormalDist().inv_cdf(count / (count + 1))

    unseen = max(largest_of(_ROWS_COVERED) - largest_of(len(cycles)), 0.0)
    # Rows with zeros can be far quicker than the rest, which says nothing of the slow side.
    above_median = cycles[cycles >= np.median(cycles)]
    return float(cycles.max() + unseen * above_median.std() / _HALF_NORMAL_DEVIATION)
