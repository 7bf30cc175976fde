"""Gives a finished Program its clamp and its pins, wherever it does not keep them by itself."""

from msgspec.structs import replace

from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import Op, limits
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.reach import OPEN, clamped, implied_ends, promised_ends, reach, reach_in_range
from gmdhgen.selection.shape_checks import ShapeChecker
from gmdhgen.signature import Pin, Range


def shaped(program: Program, checker: ShapeChecker, keeps_implied: bool = True) -> Program:
    """The very same Program, if it lacks nothing."""
    signature, ends = checker.signature, OPEN
    wanted = [(promised_ends, reach), *[(implied_ends, reach_in_range)] * keeps_implied]
    for ends_of, reach_of in wanted:
        if (own := ends_of(signature)) != OPEN:
            ends = _with_needed(ends, own, reach_of(program, signature, checker.float_rules))
    if ends != OPEN:
        program = _with_core(program, clamped(program.core, ends))
    for pin in checker.shape.pins:
        if not checker.surely_keeps(program, pin):
            program = _with_core(program, _pinned(program.core, pin, checker))
    return program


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
