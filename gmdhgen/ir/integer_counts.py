"""Counts what an integer function spends its time on, by the names of the prices."""

from collections import Counter

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.ir.operations import BITS, LITERALS, SHIFTS
from gmdhgen.ir.program import IN_RANGE_FIXED, WORDS, Program
from gmdhgen.ir.simulate import core_inputs, trace
from gmdhgen.prices import FactorPrices, ShiftCycles

_LITERAL_BITS = {"large_literals": 8, "larger_literals": 12, "largest_literals": 16}


def integer_counts(program: Program, shifts: ShiftCycles) -> dict[str, int]:
    """What does not depend on the rows."""
    ops, word = program.core.ops, WORDS[program.arithmetic]
    counts: Counter[str] = Counter()
    readers = program.core.reader_counts()
    for op in ops:
        long = "long_" * (BITS[op.type] > BITS[word])
        literals = [ops[at].immediates[0] for at in op.operands if ops[at].kind in LITERALS]
        if op.kind == "add":
            counts[f"{long}offsets" if literals else "adds"] += 1
            shifted = (ops[at].kind in SHIFTS and readers[at] == 1 for at in op.operands)
            counts["shifts_into_sums"] += any(shifted) and not literals
        elif op.kind == "mul_high":
            counts["scalings" if literals else "muls"] += 1
            counts["negative_scalings"] += any(literal < 0 for literal in literals)
        elif op.kind == "clamp":
            counts[f"{long}clamps"] += 1
            literals = list(op.immediates)
        elif op.kind == "resize":
            counts["widenings"] += op.type == "i32"
        elif op.kind in SHIFTS:
            table, bits = getattr(shifts, f"{op.kind}_{op.type}"), int(op.immediates[0])
            counts["shifts"] += 1
            counts["shift_cycles"] += sum(table[bits - 1 : bits])
        for name, bits in _LITERAL_BITS.items():
            counts[name] += sum(abs(literal) >= 2 ** (bits - 1) for literal in literals)
    checks = program.functions[IN_RANGE_FIXED].ops
    counts["checks"] = sum(op.kind == "within" for op in checks)
    counts["bounds"] = counts["checks"] * (checks[0].type == "i32")
    counts["mul_routine"] = int(program.core.muls > 0)
    return dict(counts)


def factor_cycles(program: Program, prices: FactorPrices, rows: Floats) -> Floats:
    """For each row, what the products take beyond their mean."""
    pairs = [op.operands for op in program.core.ops if op.kind == "mul_high"]
    cycles = np.full(len(rows), prices.each * len(pairs))
    if pairs and prices != FactorPrices():
        values = trace(program.core, core_inputs(program, rows, "ieee"), "ieee")
        factors = np.array([[values[pair[side]] for pair in pairs] for side in (0, 1)])
        for name, count in factor_counts(factors).items():
            cycles += getattr(prices, name) * count.sum(axis=0, dtype=np.int32)
    return cycles


def factor_counts(factors: Values) -> dict[str, Values]:
    """`factors` holds the first factors, then the second ones."""
    half = 4 * factors.itemsize
    counts: dict[str, Values] = {}
    for side, signed in zip(("first", "second"), factors, strict=True):
        pattern = signed.view(f"u{factors.itemsize}")
        parts = {"": pattern, "low_": pattern & (1 << half) - 1, "high_": pattern >> half}
        counts |= {f"{side}_{part}width": np.frexp(bits)[1] for part, bits in parts.items()}
        counts[f"{side}_negative"] = signed < 0
        counts[f"{side}_ones"] = np.bitwise_count(pattern)
    return counts
