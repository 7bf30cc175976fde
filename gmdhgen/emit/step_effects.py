"""What a model's step tables do to its output: their jumps, and each input's part in them."""

from collections import defaultdict
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Integers
from gmdhgen.emit.vectors import even_points
from gmdhgen.ir.listing import float_text
from gmdhgen.ir.operations import LITERALS, SHIFTS
from gmdhgen.ir.packing import as_computed
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.steps import Steps
from gmdhgen.quantities import counted
from gmdhgen.signature import Column, Signature

_LINES = 128
_POINTS = 129


class Comparison(NamedTuple):
    """True from `edge` on: upwards, or else downwards. In fixed point the edge is in counts."""

    position: int
    edge: float
    is_falling: bool

    def value(self, signature: Signature) -> float:
        column = signature.inputs[self.position]
        return float(f"{self.edge * column.step:.12g}" if column.type else float_text(self.edge))

    def text(self, signature: Signature) -> str:
        name, sign = signature.input_names[self.position], "<=" if self.is_falling else ">="
        return f"{name} {sign} {self.value(signature):.10g}"


class Effect(NamedTuple):
    """One input's part in the step tables, in the output's units."""

    column: Column
    comparisons: int
    largest_jump: float
    # The tables' part of the output along the input, on lines with the others sampled evenly.
    along: Floats
    lines: Floats

    @property
    def mean_effect(self) -> float:
        return float(np.ptp(self.lines, axis=1).mean())


def comparisons(steps: Steps) -> list[list[Comparison]]:
    """Those of each table."""
    kind = steps.input_type

    def said(number: int, level: int) -> Comparison:
        quantiser = steps.quantisers[number]
        return Comparison(
            quantiser.position, quantiser.edge(level, kind), quantiser.is_falling(kind)
        )

    return [[said(*test) for test in tests] for tests in steps.tests.tolist()]


def jumps(program: Program, signature: Signature) -> dict[int, float]:
    """By input: the most that the output can jump where it alone passes a threshold."""
    program, signature = as_computed(program, signature)
    if (steps := program.core.steps) is None:
        return {}
    reach: defaultdict[Comparison, Integers] = defaultdict(lambda: np.zeros(2, np.int64))
    for tests, entries in zip(comparisons(steps), steps.entries.astype(int), strict=True):
        for test in set(tests):
            bits = sum(1 << bit for bit, each in enumerate(reversed(tests)) if each == test)
            before = _indices_before(tests, test)
            changes = entries[before | bits] - entries[before]
            reach[test] += changes.max(), -changes.min()
    found: dict[int, int] = {}
    for test, sizes in reach.items():
        found[test.position] = max(found.get(test.position, 0), int(sizes.max()))
    gain = abs(_gain(program.core))
    # In fixed point the smooth part may pass to its next step at the same place.
    rounding = max(gain, 1.0) * program.is_fixed
    step = signature.output.step if program.is_fixed else 1.0
    return {at: _rounded_up((size * gain + rounding) * step) for at, size in sorted(found.items())}


def largest_jump(program: Program, signature: Signature) -> float | None:
    return max(jumps(program, signature).values(), default=None)


def jump_lines(program: Program, signature: Signature) -> list[str]:
    if (jump := largest_jump(program, signature)) is None:
        return []
    output = signature.output
    unit = f" {output.unit}" if output.unit else ""
    return [
        f"Its step tables make {output.name} jump where an input passes a threshold. The largest "
        f"jump is at most {jump:g}{unit}. --continuous forbids them."
    ]


def effects(program: Program, signature: Signature) -> list[Effect]:
    """The largest first."""
    program, signature = as_computed(program, signature)
    if (steps := program.core.steps) is None:
        return []
    box = np.array([column.observed for column in signature.inputs]).T
    gain = _gain(program.core) * (signature.output.step if program.is_fixed else 1.0)
    tested = [test.position for tests in comparisons(steps) for test in tests]
    found = []
    for at, jump in jumps(program, signature).items():
        rows = np.repeat(signature.held(even_points(box, _LINES)), _POINTS, axis=0)
        along = np.linspace(float(box[0, at]), float(box[1, at]), _POINTS)
        rows[:, at] = np.tile(along, _LINES)
        sums = steps.sums(signature.counts_of(rows) if program.is_fixed else rows)
        lines: Floats = gain * sums.reshape(_LINES, _POINTS).astype(float)
        lines -= lines.mean(axis=1, keepdims=True)
        found.append(Effect(signature.inputs[at], tested.count(at), jump, along, lines))
    return sorted(found, key=lambda effect: -effect.mean_effect)


def steps_text(steps: Steps) -> str:
    return f"{counted(steps.count, 'table')} of {counted(steps.depth, 'comparison')} each"


def step_figures(program: Program, signature: Signature) -> dict[str, Any] | None:
    """Enough for a script to work out the sum that the equations call steps."""
    program, signature = as_computed(program, signature)
    if (steps := program.core.steps) is None:
        return None

    def figures(test: Comparison) -> dict[str, object]:
        side = "at_most" if test.is_falling else "at_least"
        return {"input": signature.input_names[test.position], side: test.value(signature)}

    tables = zip(comparisons(steps), steps.entries.tolist(), strict=True)
    return {
        "bytes": len(steps.cells),
        "inputs": {
            each.column.name: {
                "comparisons": each.comparisons,
                "swing": each.mean_effect,
                "largest_jump": each.largest_jump,
            }
            for each in effects(program, signature)
        },
        "first": steps.first,
        "tables": [{"comparisons": [*map(figures, t)], "entries": e} for t, e in tables],
    }


def _indices_before(tests: list[Comparison], passed: Comparison) -> Integers:
    """Those that a table can have just before an input reaches the edge of `passed`."""

    def index(position: int, value: float) -> int:
        return sum(
            1 << bit
            for bit, (at, edge, is_falling) in enumerate(reversed(tests))
            if at == position and (value <= edge if is_falling else value >= edge)
        )

    def before(test: Comparison) -> float:
        return float(np.nextafter(test.edge, np.inf if test.is_falling else -np.inf))

    parts: defaultdict[int, set[int]] = defaultdict(set)
    for test in tests:
        own = [before(passed)] if test.position == passed.position else [before(test), test.edge]
        parts[test.position] |= {index(test.position, value) for value in own}
    return np.ravel(reduce(np.add.outer, (np.array([*part]) for part in parts.values())))


def _gain(core: Function) -> float:
    """What one count of the tables' sum adds to the result, where no clamp or pin holds that."""
    gains: list[float] = []
    for op in core.ops:
        given = [gains[at] for at in op.operands]
        if op.kind in ("add", "mul", "mul_high", *SHIFTS):
            sources = (core.ops[at] for at in op.operands)
            values = [np.array(s.immediates[0] if s.kind in LITERALS else 0.0) for s in sources]
            gains.append(float(np.dot(np.array(op.rules.slopes(op, *values), float), given)))
        else:
            gains.append(1.0 if op.steps else max(given, key=abs, default=0.0))
    return gains[core.result]


def _rounded_up(value: float) -> float:
    """To three digits."""
    nearest = float(f"{value:.3g}")
    if nearest >= value:
        return nearest
    return float(f"{nearest + 10 ** (np.floor(np.log10(value)) - 2):.3g}")
