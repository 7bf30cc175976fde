"""Finds the float products that can meet a subnormal number, and flushes what is to blame.

A float library takes up to seven times as long over such a product.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import LITERALS, Op
from gmdhgen.ir.program import Function, Program
from gmdhgen.signature import Range

_LEAST_FLOAT, _LEAST_NORMAL = 2.0**-149, 2.0**-126
# A sum that is not 0 is at least this share of its larger operand.
_CANCELLED = 2.0**-25
# Nothing is flushed that is more than this share of its value's largest size.
_NEGLIGIBLE = 2.0**-32


class _Sizes:
    """For inputs within `box`: each value's ends, and the least size that it has, other than 0."""

    def __init__(self, box: Floats) -> None:
        self._box = box.T.tolist()
        self.ends: list[Range] = []
        self.least: list[float] = []

    def catch_up(self, ops: Sequence[Op]) -> None:
        for op in ops[len(self.ends) :]:
            ends = self._ends(op)
            self.least.append(max(self._least(op, ends), ends[0], -ends[1], _LEAST_FLOAT))
            self.ends.append(ends)

    def most(self, at: int) -> float:
        return max(-self.ends[at][0], self.ends[at][1], _LEAST_FLOAT)

    def hazards(self, a: int, b: int) -> int:
        """Of a product: how many operands may be subnormal, or else 1 if the result may."""
        one, other = self.least[a], self.least[b]
        operands = sum(each < _LEAST_NORMAL for each in (one, other))
        return operands or int(one * other < _LEAST_NORMAL)

    def _ends(self, op: Op) -> Range:
        given = [self.ends[at] for at in op.operands]
        # Every candidate comes here, and NumPy is slow on single sums and products.
        if op.kind == "add":
            return given[0][0] + given[1][0], given[0][1] + given[1][1]
        if op.kind == "mul":
            corners = [a * b for a in given[0] for b in given[1]]
            least = 0.0 if op.operands[0] == op.operands[1] else -math.inf
            return max(min(corners), least), max(corners)
        if op.kind == "input":
            low, high = self._box[int(op.immediates[0])]
        elif op.steps or op.kind in LITERALS:
            low, high = op.steps.ends if op.steps else op.immediates * 2
        else:
            with np.errstate(all="ignore"):
                low, high = op.rules.interval(op, *np.array(given)[..., None])[:, 0]
        return float(low), float(high)

    def _least(self, op: Op, ends: Range) -> float:
        given = [self.least[at] for at in op.operands]
        if op.kind in LITERALS:
            return abs(op.immediates[0]) or math.inf
        if op.steps:
            return 1.0
        if op.table:
            return _CANCELLED * max(map(abs, ends))
        if op.kind == "flush":
            return max(*given, *op.immediates)
        if op.kind == "mul":
            return math.prod(given)
        if op.kind == "div":
            return given[0] / max(self.most(op.operands[1]), abs(op.immediates[0]))
        if op.kind == "add":
            spans_zero = [self.ends[at][0] <= 0 <= self.ends[at][1] for at in op.operands]
            alone = [own for own, other in zip(given, spans_zero[::-1], strict=True) if other]
            return min([_CANCELLED * max(given), *alone])
        # The others give one of their operands, and if_equal one of its last two.
        return min(given[-2:], default=0.0)


def subnormal_hazards(program: Program) -> int:
    """How many subnormal numbers the products of one call may meet, for inputs in range."""
    return _hazards(program.core.ops, program.input_box.tobytes())


@lru_cache(8)
def _hazards(ops: tuple[Op, ...], box: bytes) -> int:
    sizes = _Sizes(np.frombuffer(box).reshape(2, -1))
    sizes.catch_up(ops)
    quotients = ((at, op.operands[0]) for at, op in enumerate(ops) if op.kind == "div")
    slow = sum(min(sizes.least[at] for at in pair) < _LEAST_NORMAL for pair in quotients)
    return slow + sum(sizes.hazards(*op.operands) for op in ops if op.kind == "mul")


def flushed(program: Program, is_sparing: bool = False) -> Program:
    """A float Program whose products meet no subnormal number, where flushing can do no harm.

    An input is flushed once, for all its products. If `is_sparing`, each product's operands are
    instead flushed no further than it needs, which keeps a relative error near 0.
    """
    ops, builder, sizes = program.core.ops, Builder(), _Sizes(program.input_box)
    factors = {at for op in ops if op.kind in ("mul", "div") for at in op.operands}
    moved: list[int] = []
    safe: dict[int, int] = {}

    def flush(at: int, size: float) -> int:
        """Below the next power of two from `size` up, if that is negligible and changes any."""
        limit = 2.0 ** math.frexp(max(size, _LEAST_NORMAL) * (1 - 2.0**-40))[1]
        is_of_use = sizes.least[at] < limit <= min(2 * _NEGLIGIBLE * sizes.most(at), 1e30)
        return builder.apply("flush", at, immediates=(limit,)) if is_of_use else at

    for at, op in enumerate(ops):
        operands = [moved[each] for each in op.operands]
        has_literal = any(ops[each].kind in LITERALS for each in op.operands)
        # A literal hides a very small addend, or else was chosen to tell such addends apart.
        if op.kind in ("mul", "div") or (op.kind == "add" and not has_literal):
            operands = [safe.get(each, each) for each in operands]
        if op.kind == "mul" and sizes.hazards(*operands):
            # Each may go down to the same share of its size, or further if the other does not.
            share = math.sqrt(_LEAST_NORMAL / math.prod(map(sizes.most, operands)))
            fair = [max(share * sizes.most(each), sizes.least[each]) for each in operands]
            operands = [flush(operands[side], _LEAST_NORMAL / fair[1 - side]) for side in (0, 1)]
        moved.append(builder.append(op._replace(operands=tuple(operands))))
        sizes.catch_up(builder.ops)
        is_open = op.kind == "input" and at in factors and sizes.least[moved[at]] < _LEAST_NORMAL
        if is_open and not is_sparing:
            safe[moved[at]] = flush(moved[at], _NEGLIGIBLE * sizes.most(moved[at]))
            sizes.catch_up(builder.ops)
    if len(builder.ops) <= len(ops):
        return program
    core = Function(builder.ops, {name: moved[at] for name, at in program.core.outputs.items()})
    return replace(program, functions=program.functions | {program.timed: core})
