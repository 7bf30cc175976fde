"""Interval arithmetic on integer operations: the proof that no input makes one overflow.

The space of all inputs is cut into cells, and each value has an interval in each cell. That
is far tighter than one interval, which forgets that two values come from the same input.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

import numpy as np

from gmdhgen.arrays import Integers
from gmdhgen.ir.operations import LITERALS, Op, largest, limits
from gmdhgen.ir.outputs import coefficients_of, cone
from gmdhgen.ir.program import Function, wrapped_input

# Stored models are proved again on export, so the cells may be cut further but never moved.
_MOST_CELLS = 1024

# The least and the most that each coefficient of a function may be.
Bounds = Sequence[tuple[int, int]]
_Ends = tuple[tuple[int, tuple[int, int]], ...]


class Ranges:
    """`of[at]` is an operation's lowest value in each cell, and then its highest."""

    def __init__(self, working_ranges: Mapping[int, tuple[int, int]], input_type: str) -> None:
        """The cells divide each used input's working range, and the outer ones reach beyond."""
        positions = sorted(working_ranges)
        parts = cell_parts(len(positions))
        self._cells = math.prod(parts)
        self._inputs: dict[int, Integers] = {}
        self._working, self._ops = working_ranges, list[Op]()
        stride = 1
        for position, count in zip(positions, parts, strict=True):
            low, high = working_ranges[position]
            edges = low + (high - low) * np.arange(count + 1) // count
            edges[[0, -1]] = limits(input_type)
            part = np.arange(self._cells) // stride % count
            self._inputs[position] = edges[np.array([part, part + 1])]
            stride *= count
        # By position, for the coefficients that may be replaced.
        self.bounds: dict[int, tuple[int, int]] = {}
        self.of: list[Integers] = []
        self.ends: list[tuple[int, int]] = []

    def size(self, at: int) -> int:
        return max(-self.ends[at][0], self.ends[at][1])

    def append(self, op: Op) -> None:
        """Raises OverflowError unless the next operation is safe in every cell."""
        intervals = self._intervals(op)
        if op.kind in LITERALS:
            low, high = intervals[:, 0].tolist()
        else:
            low, high = int(np.minimum.reduce(intervals[0])), int(np.maximum.reduce(intervals[1]))
        # One spelling of the product cannot take the most negative number.
        factors = op.operands if op.kind == "mul_high" else ()
        most = largest(op.type)
        fits = -most - 1 <= low and high <= most
        if op.type == "i64" and op.operands:
            # The C has no such type, only uint32_t and int32_t.
            fits = (low >= 0 and high < 2**32) or (low >= -(2**31) and high < 2**31)
        if not fits or any(self.size(at) > most for at in factors):
            raise OverflowError(f"v{len(self.of)} ({op.kind}) may overflow")
        self._ops.append(op)
        self.of.append(intervals)
        self.ends.append((low, high))

    def _intervals(self, op: Op) -> Integers:
        if op.kind == "input":
            return self._inputs[int(op.immediates[0])]
        at = wrapped_input(op, self._ops)
        if at is not None and self._working[at] == op.immediates[:2]:
            # From here on the cells divide the turn, so nothing else may read the input itself.
            return self._inputs[at].clip(*self._working[at])
        if op.steps:
            return np.array(op.steps.ends).repeat(self._cells).reshape(2, -1)
        if op.kind in LITERALS:
            ends = self.bounds.get(len(self.of), [int(op.immediates[0])] * 2)
            return np.array(ends).repeat(self._cells).reshape(2, -1)
        return op.rules.interval(op, *(self.of[at] for at in op.operands))


@cache
def cell_parts(inputs: int) -> tuple[int, ...]:
    """How many parts each input's range is cut into, as evenly as the cells allow."""
    parts = [1] * inputs
    while parts and math.prod(parts) // min(parts) * (min(parts) + 1) <= _MOST_CELLS:
        parts[parts.index(min(parts))] += 1
    return tuple(parts)


def prove_safe(
    function: Function, working_ranges: list[tuple[int, int]], input_type: str, bounds: Bounds = ()
) -> dict[int, tuple[int, int]]:
    """Each value's ends. Raises OverflowError unless they fit its type, whatever the inputs.

    With `bounds`, that holds for any coefficients within them. Each output is proved by itself.
    """
    if len(function.results) > 1:
        ends: dict[int, tuple[int, int]] = {}
        for number, at in enumerate(function.results):
            own = [bounds[each] for each in coefficients_of(function, number)] if bounds else ()
            proved = prove_safe(cone(function, at), working_ranges, input_type, own)
            ends.update(zip(sorted(function.needed_by(at)), proved.values(), strict=True))
        return ends
    _check_wraps(function)
    return dict(enumerate(ranges_of(function, working_ranges, input_type, bounds).ends))


def ranges_of(
    function: Function, working_ranges: list[tuple[int, int]], input_type: str, bounds: Bounds = ()
) -> Ranges:
    """Raises OverflowError unless it is safe. The result is shared, and must not be changed."""
    loaded = tuple((at, tuple(working_ranges[at])) for at in function.loaded_inputs())
    varying = tuple(zip(function.coefficient_places(), map(tuple, bounds), strict=False))
    return _ranges(function.ops, loaded, input_type, varying)


@lru_cache(8)
def _ranges(ops: tuple[Op, ...], loaded: _Ends, input_type: str, varying: _Ends) -> Ranges:
    """A candidate's lowering, its clamp, its shapes and its price all ask in turn."""
    ranges = Ranges(dict(loaded), input_type)
    ranges.bounds = dict(varying)
    for op in ops:
        ranges.append(op)
    return ranges


def _check_wraps(function: Function) -> None:
    ops = function.ops
    for at, op in enumerate(ops):
        if (position := function.wrapped_input(op)) is not None:
            readers, loads = function.reader_counts(), Op("input", (), (position,), op.type)
            before = function.needed_by(at) - {at}
            if ops.count(loads) > 1 or any(readers[each] > 1 for each in before):
                raise OverflowError(f"v{at} wraps an input that is also read as it is")
