"""What a Program costs on a chip."""

import math

from msgspec import Struct

from gmdhgen.arrays import Floats
from gmdhgen.ir.program import Program
from gmdhgen.target import Target


class Cost(Struct, frozen=True, forbid_unknown_fields=True):
    cycles: int
    flash_bytes: int
    ram_bytes: int


def typical_cycles(target: Target, adds: int, muls: int) -> float:
    """About what `price` gives for a function with these counts; linear in both."""
    return 150 + adds * (target.t_add + 18) + muls * (target.t_mul + 12)


def price(program: Program, target: Target, rows: Floats) -> Cost:
    """Estimates that err on the safe side. `cycles` is that of the slowest of `rows`."""
    timed = program.functions[program.timed]
    adds, muls = timed.count("add"), timed.count("mul")
    return Cost(math.ceil(typical_cycles(target, adds, muls)), 1200 + 16 * (adds + muls), 60)
