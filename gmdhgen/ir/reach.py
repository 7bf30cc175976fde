"""The range that a Program's output is proved to keep, and the clamp that narrows it."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import DTYPES, cut_to_float, limits
from gmdhgen.ir.packing import unpacked
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.result_bounds import ResultBounds, table_ends
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.ir.simulate import simulate
from gmdhgen.signature import Range, Signature

QUICKLY_LISTED = 2**17
BLOCK_ROWS = 2**18
OPEN = -math.inf, math.inf


def reach(
    program: Program, signature: Signature, float_rules: str = "ieee", enough: Range | None = None
) -> Range:
    """Of one output, in counts or floats: for any input, and any external coefficients.

    Once it is known to lie within `enough`, no work is spent on narrowing it.
    """
    core = program.core
    if program.inside:
        inner, counts = unpacked(program, signature)
        step = counts.output.step
        own = reach(inner, counts, enough=enough and (enough[0] / step, enough[1] / step))
        low, high = cut_to_float(np.multiply(own, step)).tolist()
        return low, high
    if not program.is_fixed:
        return _held_by_last(program, core.result, float_rules)
    box = np.array([column.count_range for column in signature.inputs], float).T
    if (key := box.tobytes()) in core.listed_ends and not program.external:
        return core.listed_ends[key]
    enclosure, used = ResultBounds(core, signature, float_rules, program.bounds), core.used_inputs()
    if program.external or core.steps or enclosure.ends == OPEN:
        return enclosure.ends
    if enough and is_within(enclosure.ends, enough):
        return enclosure.ends
    if all(ways := [enclosure.way(at) for at in used]):
        box[:, used] = np.where(np.array(ways) > 0, box[:, used], box[::-1, used])
        rows = box
    elif input_count(box, used) <= QUICKLY_LISTED:
        [rows] = every_input(box, used, {})
    else:
        return enclosure.ends
    # Integer inputs are clamped to their ranges, so there are no other results.
    results = simulate(core, rows.astype(DTYPES[signature.input_type]), float_rules)
    return core.listed_ends.setdefault(key, (int(results.min()), int(results.max())))


def reach_in_range(
    program: Program, signature: Signature, float_rules: str, enough: Range | None = None
) -> Range:
    """The same for inputs within their ranges, to which floats are not clamped."""
    low, high = reach(program, signature, float_rules, enough)
    is_known = enough and is_within((low, high), enough)
    if is_known or program.is_fixed or program.inside or program.external:
        return low, high
    least, most = ResultBounds(program.core, signature, float_rules).ends
    return max(low, least), min(high, most)


def _held_by_last(program: Program, at: int, float_rules: str) -> Range:
    """By a float function's last operations alone."""
    op = program.core.ops[at]
    if op.kind == "constant" or (op.kind == "coefficient" and not program.external):
        return op.immediates[0], op.immediates[0]
    if op.table:
        return table_ends(op.table, ARITHMETIC[float_rules])
    if op.kind not in ("min", "max", "if_equal"):
        return OPEN
    given = (np.array(_held_by_last(program, each, float_rules)) for each in op.operands)
    low, high = op.rules.interval(op, *given).tolist()
    return low, high


def input_count(box: Floats, positions: Sequence[int]) -> float:
    return float(np.prod(np.diff(box, axis=0)[0, list(positions)] + 1))


def every_input(
    box: Floats, free: list[int], fixed: Mapping[int, float], block: int = BLOCK_ROWS
) -> Iterator[Floats]:
    """Blocks of rows with all counts of the `free` inputs. Others are `fixed`, or least."""
    sizes = (np.diff(box, axis=0)[0, free] + 1).astype(int)
    total = int(sizes.prod())
    for start in range(0, total, block):
        numbers = np.arange(start, min(start + block, total))
        rows = box[0].repeat(len(numbers)).reshape(-1, len(numbers)).T
        for position, size in zip(free[::-1], sizes[::-1], strict=True):
            rounds = numbers // size
            rows[:, position] += numbers - rounds * size
            numbers = rounds
        rows[:, list(fixed)] = list(fixed.values())
        yield rows


def promised_ends(signature: Signature) -> Range:
    """Those of --clamp, the output's --range and its type, rounded inwards to counts or floats."""
    output = signature.output
    if output.turn:
        # Its wrap keeps it within its type.
        return OPEN
    low, high = (output.shape and output.shape.clamp) or OPEN
    if output.type:
        counts = np.clip(np.array([low, high]) / output.step, *output.scalar_limits)
        rounded = math.ceil(counts[0] - 1e-6), math.floor(counts[1] + 1e-6)
        # An end that nothing asks for is open, unless the caller's type is the narrower.
        own = np.clip(rounded, *limits(output.type)).tolist()
        sides = zip(own, (low, high), limits(output.type), strict=True)
        low, high = (
            asked if math.isinf(asked) and end == last else end for end, asked, last in sides
        )
        return low, high
    if (low, high) == OPEN:
        return OPEN
    ends, inward = np.array([low, high], np.float32), np.array([np.inf, -np.inf], np.float32)
    is_outside = np.array([float(ends[0]) < low, float(ends[1]) > high])
    low, high = np.where(is_outside, np.nextafter(ends, inward), ends).tolist()
    return low + 0.0, high + 0.0


def implied_ends(signature: Signature) -> Range:
    """Those of the formula or the rows, as the nearest counts or floats within the promise."""
    output, (least, most) = signature.output, promised_ends(signature)
    given = (output.implied.low, output.implied.high) if output.implied else (None, None)

    def nearest(end: float) -> float:
        if not output.type:
            return min(max(float(np.float32(end)) + 0.0, least), most)
        count = np.clip(np.round(end / output.step), *limits(output.type))
        return int(min(max(count, least), most))

    low, high = (own if end is None else nearest(end) for end, own in zip(given, OPEN, strict=True))
    return low, high


def is_within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def clamped(core: Function, ends: Range) -> Function:
    """An infinite end costs nothing."""
    builder = Builder()
    builder.ops, at = list(core.ops), core.result
    if core.type == "f32":
        for kind, end in zip(("max", "min"), ends, strict=True):
            at = builder.apply(kind, at, builder.constant(end)) if math.isfinite(end) else at
    elif ends != OPEN:
        # The C spends nothing on an end that is the type's own.
        at = builder.clamp(at, *np.clip(ends, *limits(core.type)).astype(int).tolist())
    return builder.finish(at)


def last_clamp(core: Function, signature: Signature) -> tuple[int, Range]:
    """The place of the result before any clamp to the output's range, and that clamp's ends."""
    at, found = core.result, [*OPEN]
    known = [*zip(promised_ends(signature), implied_ends(signature), strict=True)]
    if (op := core.ops[at]).kind == "clamp":
        pairs = zip(op.immediates, limits(op.type), OPEN, strict=True)
        low, high = (free if end == own else end for end, own, free in pairs)
        is_ours = low in (*known[0], OPEN[0]) and high in (*known[1], OPEN[1])
        return (op.operands[0], (low, high)) if is_ours else (at, OPEN)
    for side, kind in ((1, "min"), (0, "max")):
        if (op := core.ops[at]).kind == kind:
            end = core.ops[op.operands[1]]
            if end.kind == "constant" and end.immediates[0] in known[side]:
                at, found[side] = op.operands[0], end.immediates[0]
    return at, (found[0], found[1])
