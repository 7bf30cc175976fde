"""Gives a finished Program its clamp and its pins, wherever it does not keep them by itself."""

import itertools

import numpy as np
from msgspec.structs import replace

from gmdhgen.ir.builder import Builder
from gmdhgen.ir.inner_shapes import unpacked_with_shapes
from gmdhgen.ir.operations import Op, limits
from gmdhgen.ir.packing import repacked
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.reach import (
    OPEN,
    clamped,
    implied_ends,
    is_within,
    promised_ends,
    reach,
    reach_in_range,
)
from gmdhgen.selection.shape_checks import ShapeChecker
from gmdhgen.signature import Pin, Range

# A clamp adds a third to a line's time, and little to a larger model's.
_LINE_COEFFICIENTS = 2
# The share of the output's size that is a matter of last bits, and the moves to try, in those.
_HAIR = 2.0**-19
_NUDGES = (0, 1, -1, 4, -4, 16, -16, 64, -64)


def shaped(program: Program, checker: ShapeChecker, keeps_implied: bool = True) -> Program:
    """The very same Program, if it lacks nothing. One with integers inside may overflow."""
    if program.inside:
        return _shaped_inside(program, checker, keeps_implied)
    signature, ends = checker.signature, OPEN
    wanted = [(promised_ends, reach), *[(implied_ends, reach_in_range)] * keeps_implied]
    for ends_of, reach_of in wanted:
        if (own := ends_of(signature)) != OPEN:
            ends = _with_needed(ends, own, reach_of(program, signature, checker.float_rules, own))
    if ends != OPEN:
        program = _with_core(program, clamped(program.core, ends))
    for pin in checker.shape.pins:
        if not checker.surely_keeps(program, pin):
            program = _with_core(program, _pinned(program.core, pin, checker))
    return program


def _shaped_inside(program: Program, checker: ShapeChecker, keeps_implied: bool) -> Program:
    inner, counts = unpacked_with_shapes(program, checker.signature)
    held = shaped(inner, ShapeChecker(counts, checker.float_rules), keeps_implied)
    return program if held is inner else repacked(program, checker.signature, held)


def drawn_in(program: Program, checker: ShapeChecker) -> Program | None:
    """A float line that only its last bits take out of range, with those moved to spare a clamp."""
    core, signature = program.core, checker.signature
    ends, values = implied_ends(signature), np.array(core.coefficients(), np.float32)
    if program.is_fixed or program.inside or core.table_bytes or len(values) > _LINE_COEFFICIENTS:
        return None

    def reached(each: Program) -> Range:
        return reach_in_range(each, signature, checker.float_rules)

    own = np.array(reached(program))
    if not 0 < np.abs(own - own.clip(*ends)).max() < _HAIR * np.abs(own).max():
        return None
    moves = sorted(itertools.product(_NUDGES, repeat=len(values)), key=np.linalg.norm)
    moved = (
        (values + np.array(each, np.float32) * np.spacing(values) * (values != 0)).tolist()
        for each in moves
    )
    tried = map(program.with_coefficients, moved)
    return next((each for each in tried if is_within(reached(each), ends)), None)


def _with_needed(ends: Range, wanted: Range, reached: Range) -> Range:
    return (
        wanted[0] if reached[0] < wanted[0] else ends[0],
        wanted[1] if reached[1] > wanted[1] else ends[1],
    )


def _with_core(program: Program, core: Function) -> Program:
    return replace(program, functions=program.functions | {program.timed: core})


def _pinned(core: Function, pin: Pin, checker: ShapeChecker) -> Function:
    builder, signature, type = Builder(), checker.signature, core.type
    result, (places, value) = builder.copy(core), checker.in_counts(pin)
    chosen = builder.constant(value, type)
    for position, place in reversed(places.items()):
        given = builder.input(position, signature.input_type)
        if type != "f32" and (ends := signature.inputs[position].count_range) != limits(
            signature.input_type
        ):
            given = builder.clamp(given, *ends)
        at = builder.constant(place, signature.input_type)
        chosen = builder.append(Op("if_equal", (given, at, chosen, result), (), type))
    return builder.finish(chosen)
