"""Counts what a curve or a map spends its time on, by the names of the prices."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache

from gmdhgen.cost.exact_counts import is_exact
from gmdhgen.ir.axes import BYTE, FLOAT_FRACTION, Axis
from gmdhgen.ir.narrowing import LOOPED_SHIFTS, part_form
from gmdhgen.ir.operations import LITERALS, SHIFTS, limits
from gmdhgen.ir.program import Function
from gmdhgen.ir.scalar import Routine, Scalar, search_steps
from gmdhgen.ir.tables import Table, entry_count

_AROUND_A_TABLE = {"input", "clamp", "wrap", "resize", "if_equal", "add", *LITERALS, *SHIFTS}
# These are priced as in a network.
_OFFSETS = ("offsets", "long_offsets", "large_offsets")
_SCALING = (*_OFFSETS, "shifts", "long_shifts", "lone_shifts", "shift_cycles")


def table_counts(table: Table) -> Counter[str]:
    """For a table in a network, beyond the one that its kind counts."""
    return Counter(_lookup_counts(table))


@lru_cache(512)
def _lookup_counts(table: Table) -> Counter[str]:
    """From the steps of an 8-bit chip. Those of a wider one differ too little to be counted."""
    whole_axes = [(axis.start, axis.start + axis.places - 1) for axis in table.axes]
    routine, counts = table.lowered(whole_axes, bytewise=True), Counter(inner_tables=1)
    counts.update(f"{axis.spacing}_axes" for axis in table.axes)
    counts["long_axes"] = sum(axis.places > 2**16 and not axis.is_float for axis in table.axes)
    for at, step in enumerate(routine.steps):
        counts.update(_step_counts(routine, at, step, table.type))
    return +counts


@lru_cache(512)
def negative_factors(table: Table) -> int:
    """Its products by a stored number that may be negative, such as a concave curve's bend."""
    whole_axes = [(axis.start, axis.start + axis.places - 1) for axis in table.axes]
    routine = table.lowered(whole_axes, bytewise=False)
    rises = [step.operands[1] for step in routine.steps if step.kind == "add_part"]
    stored = (at for at in rises if routine.steps[at].kind in ("load", "constant"))
    return sum(routine.ends(at)[0] < 0 for at in stored)


def _step_counts(routine: Routine, at: int, step: Scalar, word: str) -> Mapping[str, int]:
    if step.kind == "float_multiply":
        return {"table_steps": 1}
    if step.kind == "add_part":
        rise, fraction = map(routine.ends, step.operands[1:])
        return {f"{part_form(rise, fraction, step.number)}_parts": 1}
    if step.kind == "load" and step.array and step.array.name == "entries":
        return {"entry_bytes": step.array.entry_bytes * (word != "f32")}
    if not (step.is_bits and step.ends and step.operands) or step.kind == "bits_of":
        return {}
    is_long = max(routine.ends(at)[1], routine.ends(step.operands[0])[1]) >= 2**16
    other = routine.steps[step.operands[-1]]
    if step.kind in SHIFTS:
        size, long = step.number % BYTE, "long_" * is_long
        return {
            f"{long}place_shifts": size > 0,
            f"{long}place_bits": size if long or size < 7 else 2,
            "place_loops": not long and step.number in LOOPED_SHIFTS,
        }
    if step.kind == "search" and step.array:
        steps = search_steps(len(step.array.values))
        long_steps = steps * (is_long and word != "f32")
        return {"search_loops": steps > 0, "search_steps": steps, "long_search_steps": long_steps}
    if step.kind == "multiply" and step.name.startswith("position"):
        # Long segments are too rare in fixed16 to sample. A listed axis has the same product.
        is_listed = word == "i16" or other.kind == "load"
        return {"long_listed_axes" if is_listed else "long_zones_axes": is_long}
    if other.kind == "constant" and step.kind == "multiply":
        return {"odd_strides": other.number.bit_count() > 1}
    return {"moved_axes": step.kind == "subtract" and other.kind == "constant" and word != "f32"}


@cache
def typical_table_counts(degree: int, word_bits: int | None, operands: int = 1) -> Counter[str]:
    """Those of an evenly spaced table that has yet to be made. A float one has no `word_bits`."""
    axis = Axis("even", 127 << FLOAT_FRACTION, 19, FLOAT_FRACTION, (16,))
    if word_bits:
        axis = Axis("even", 0, word_bits - 5, word_bits - 1, (16,))
    axes = (axis,) * operands
    entries = tuple(999 * (at % 2) for at in range(entry_count(axes, degree)))
    return table_counts(Table(f"i{word_bits}" if word_bits else "f32", axes, degree, entries))


def routine_counts(function: Function, counts: Counter[str]) -> Counter[str]:
    """The routines that the tables of an integer function may pull in, each of them once."""
    long = ("long_zones_axes", "long_listed_axes", "long_parts", "word_parts")
    return Counter(
        table_routines=int(bool(function.tables)),
        long_routine=int(any(counts[name] for name in long)),
        full_routine=int(counts["full_parts"] > 0 and not counts["muls"]),
    )


def is_lone_table(function: Function) -> bool:
    """One integer table, with clamps, scaling, pins and any reduction's steps and tables.

    It is too short for a network's prices.
    """
    ops = [op for op in function.ops if not (is_exact(op) or op.kind == "divide")]
    most = 2 if any(map(is_exact, function.ops)) else 1
    if not 0 < len(function.tables) <= most or len(function.results) > 1 or function.type == "f32":
        return False
    offsets = all(
        any(function.ops[at].kind in LITERALS for at in op.operands)
        for op in ops
        if op.kind == "add"
    )
    return offsets and all(op.table or op.kind in _AROUND_A_TABLE for op in ops)


def lone_counts(function: Function, integer_counts: Counter[str]) -> Counter[str]:
    tables = function.tables
    counts = sum(map(table_counts, tables), Counter[str]())
    counts.update([*(f"{table.kind}s" for table in tables), "lone_call"])
    del counts["inner_tables"]
    counts["lone_maps"] = tables[0].kind == "map"
    counts += Counter(more_tables=len(tables) - 1, divisions=function.count("divide"))
    counts["equalities"] = function.count("if_equal")
    counts.update({name: integer_counts[name] for name in _SCALING})
    for op in function.ops:
        if op.kind == "clamp" and not is_exact(op):
            ends = [end for end in op.immediates if end not in limits(op.type)]
            counts["lone_long_inputs"] += op.type == "i32"
            counts["lone_ends"] += sum(end != 0 for end in ends)
            counts["lone_large_ends"] += sum(abs(end) >= 2**BYTE for end in ends)
    return counts + routine_counts(function, counts)
