"""Whether fixed point would meet a budget that floats have missed."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from gmdhgen.cost.estimate import price, typical_size
from gmdhgen.cost.table_counts import typical_table_counts
from gmdhgen.ir.operations import BITS, LITERALS
from gmdhgen.ir.packing import unpacked
from gmdhgen.ir.program import WORDS, Function
from gmdhgen.model.file import ModelFile
from gmdhgen.selection.goal import Goal

# The RRSE down to which each arithmetic does about as well as float with the same operations.
_LEAST_RRSE = {"fixed16": 1e-3, "fixed32": 1e-6}
# A lone table rounds its result only once.
_LEAST_TABLE_RRSE = 4e-5
_SAFETY = 1.15


class Prospect(NamedTuple):
    arithmetic: str
    cycles: float


def fixed_point_prospect(model: ModelFile) -> Prospect | None:
    """Judged by the smallest float model that reaches the error, if only its time is over."""
    budget, target = model.budget, model.target
    goal = Goal(budget, target)
    point = goal.cheapest_reaching(model.front)
    if point is None or point.program.arithmetic != "float32" or budget.max_cycles is None:
        return None
    if not goal.affords(replace(point.cost, cycles=1)):
        return None
    if point.program.inside:
        cycles: float = price(unpacked(point.program).program, target).cycles
        return Prospect(point.program.inside, cycles) if cycles <= budget.max_cycles else None
    # The error that the limits allow, which may be far above what this point has.
    allowed = point.misfit.rrse / max(goal.error(point.errors), 1e-9) if budget.limits_error else 1
    core = point.program.core
    is_table = len(core.tables) == len(core.used_inputs()) == 1
    for arithmetic, least in _LEAST_RRSE.items():
        has_bits = allowed >= least or (is_table and allowed >= _LEAST_TABLE_RRSE)
        if target.offers(arithmetic) and has_bits:
            counts = _counts_in_integers(core, BITS[WORDS[arithmetic]])
            cycles = _SAFETY * typical_size(target, arithmetic, counts).cycles
            if cycles <= budget.max_cycles:
                return Prospect(arithmetic, cycles)
    return None


def _counts_in_integers(function: Function, word_bits: int) -> Counter[str]:
    counts = Counter(adds=len(function.used_inputs()))
    for op in function.ops:
        # An integer is never subnormal, so it needs no flush.
        if op.rules.price and op.kind not in (*LITERALS, "flush"):
            counts[op.rules.price] += 1
        if op.table:
            counts.update(typical_table_counts(op.table.degree, word_bits, len(op.operands)))
    return counts
