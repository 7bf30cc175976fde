"""Proves an interval for each step of a Routine, and leaves out what those make needless."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from gmdhgen.arrays import Integers
from gmdhgen.ir.scalar import RULES, Ends, Int, Routine, Scalar

# The narrowest product that an `add_part` is exact in: 8 by 8 bits, 16 by 8, 16 by 16, one with a
# result of 32 bits, or one of 64.
PartForm = Literal["byte", "short", "word", "long", "full"]
# The shifts of 16 bits that avr-gcc makes a loop of, and for which the C has a product.
LOOPED_SHIFTS = range(3, 7)


def narrowed(routine: Routine, cells: Sequence[Integers | None]) -> Routine:
    """`cells` has each integer argument's lowest values and then its highest, on axes of cells.

    Within a cell an index may be one number, so that the difference of two entries is known.
    """
    found: list[Integers | None] = []
    axes = (1,) * len(cells)
    proved = Routine(routine.name)
    for step in routine.steps:
        ends = None if step.ends is None else np.array(step.ends).reshape(2, *axes)
        rule = RULES[step.kind].interval if step.kind in RULES else None
        if step.kind == "argument":
            ends = cells[step.number]
        elif rule and (step.array is None or step.array.type):
            ends = rule(step, *(found[at] for at in step.operands))
            ends = ends if step.ends is None else ends.clip(*step.ends)
        found.append(ends)
        proved.append(
            step if ends is None or step.kind == "constant" else step._replace(ends=_hull(ends))
        )
    proved.results = routine.results
    return folded(proved)


def folded(routine: Routine) -> Routine:
    """The same results from fewer steps. Every integer step must have its ends."""
    new, moved = Routine(routine.name), list[int]()
    for step in routine.steps:
        step = step.moved(moved)
        simpler = _simpler(new, step)
        moved.append(simpler if isinstance(simpler, int) else new.append(simpler))
    new.results = [moved[at] for at in routine.results]
    needed = {*new.read(), *new.arguments}
    kept, places = Routine(routine.name), {old: at for at, old in enumerate(sorted(needed))}
    for step in (new.steps[old] for old in places):
        kept.append(step.moved(places))
    kept.results = [places[at] for at in new.results]
    return kept


def part_form(rise: Ends, fraction: Ends, point: int) -> PartForm:
    whole = product_ends(rise, fraction)
    if Int(16, True).holds(whole) or Int(16, False).holds(whole):
        return "byte"
    if point == 8 and Int(16, True).holds(rise):
        return "short"
    if point == 16 and Int(15, True).holds(rise):
        return "word"
    return "long" if Int(32, True).holds(whole) else "full"


def product_ends(a: Ends, b: Ends) -> Ends:
    corners = [each * other for each in a for other in b]
    return min(corners), max(corners)


def _hull(ends: Integers) -> Ends:
    return int(np.minimum.reduce(ends[0], None)), int(np.maximum.reduce(ends[1], None))


def _simpler(routine: Routine, step: Scalar) -> Scalar | int:
    """A step with the same value, or the position of one."""
    if step.ends is None or step.kind in ("argument", "constant", "bits_of"):
        return step
    if step.ends[0] == step.ends[1]:
        return routine.constant(step.ends[0])
    operands, ends = step.operands, [routine.steps[at].ends or (0, 0) for at in step.operands]
    match step.kind:
        case "add" | "subtract" if ends[1] == (0, 0):
            return _same_as(routine, step, operands[0])
        case "add" if ends[0] == (0, 0):
            return _same_as(routine, step, operands[1])
        case "multiply" if ends[1] == (1, 1):
            return _same_as(routine, step, operands[0])
        case "mask" if step.number & 1 and 0 <= ends[0][0] <= ends[0][1] <= step.number:
            return _same_as(routine, step, operands[0])
        case "add_part" if (0, 0) in ends[1:]:
            return operands[0]
        case "add_part" if ends[1][0] == ends[1][1]:
            return _with_fixed_rise(routine, step, ends[1][0])
        case "if_equal" if operands[0] == operands[1]:
            return operands[2]
        case "if_equal" if ends[0][1] < ends[1][0] or ends[1][1] < ends[0][0]:
            return operands[3]
        case "clamp":
            is_raised, is_lowered = ends[0][0] < ends[1][0], ends[0][1] > ends[2][0]
            if not (is_raised or is_lowered):
                return operands[0]
            # A network's prices count both ends, unless one is that of an input's type.
            is_input = routine.steps[operands[0]].kind == "argument"
            if is_raised != is_lowered and (is_input or step.is_bits):
                kind, end = ("max", operands[1]) if is_raised else ("min", operands[2])
                return step._replace(kind=kind, operands=(operands[0], end))
    return step


def _same_as(routine: Routine, step: Scalar, at: int) -> Scalar | int:
    if step.is_bits and not routine.steps[at].is_bits:
        return step._replace(kind="convert", operands=(at,), number=0)
    return routine.named(step.name, at)


def _with_fixed_rise(routine: Routine, step: Scalar, rise: int) -> Scalar:
    """A line's slope takes over the shift of its fraction, if the product then fits 16 bits."""
    start, _, fraction = step.operands
    point = step.number
    while routine.steps[fraction].kind == "shift_left":
        rise <<= routine.steps[fraction].number
        [fraction] = routine.steps[fraction].operands
    while point > 8 and rise % 2 == 0:
        point, rise = point - 1, rise // 2
    if point > 8 or part_form((rise, rise), routine.ends(fraction), point) != "byte":
        return step
    return step._replace(operands=(start, routine.constant(rise), fraction), number=point)
