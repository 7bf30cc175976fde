"""Proves, from a function's operations, where its result lies and which way it moves.

The inputs' ranges are cut into cells, as for the proof against overflow. Every float library here
rounds so that a larger operand never gives a smaller sum, or a smaller product with a positive
number. So the chip's own arithmetic on an interval's ends encloses its results to the last bit.
"""

from functools import cached_property

import numpy as np

from gmdhgen.arrays import Flags, Floats, Values
from gmdhgen.ir.axes import floats_of
from gmdhgen.ir.operations import LITERALS, Op
from gmdhgen.ir.program import Function
from gmdhgen.ir.ranges import Bounds, cell_parts, ranges_of
from gmdhgen.ir.rounding import ARITHMETIC, Arithmetic
from gmdhgen.ir.tables import Table, stored_fractions
from gmdhgen.signature import Range, Signature

# The operations whose result never falls as any operand rises.
_RISING = ("add", "shift_left", "shift_right", "clamp", "resize", "min", "max", "flush", "octaves")
# No float library's sum or product is off by more than this share of its operands' size.
_ROUNDING = 2.0**-22

# In each cell, or in all at once.
_Ways = tuple[Flags | bool, Flags | bool]
# Of a value that does not depend on the input.
_LEVEL: _Ways = True, True


class ResultBounds:
    """Integers may be any of their type, and floats any in range. `bounds` are coefficients'."""

    def __init__(
        self, core: Function, signature: Signature, float_rules: str, bounds: Bounds = ()
    ) -> None:
        self.core, self.signature, self.bounds = core, signature, bounds
        self.floats = ARITHMETIC[float_rules]

    @property
    def ends(self) -> Range:
        low, high = self._intervals[self.core.result].astype(float)
        if np.isnan([low, high]).any():
            return -np.inf, np.inf
        return float(low.min()), float(high.max())

    def way(self, position: int) -> int:
        """1 if the result never falls along that input, -1 if it never rises, and else 0."""
        ways: list[_Ways] = []
        for op in self.core.ops:
            ways.append(self._ways(op, [ways[at] for at in op.operands], position))
        never_falls, never_rises = map(np.all, ways[self.core.result])
        way = 1 if never_falls else -1 if never_rises else 0
        return way if way and self._is_number else 0

    @cached_property
    def _is_number(self) -> bool:
        return all(each.dtype.kind == "i" or np.isfinite(each).all() for each in self._intervals)

    def is_monotone(self, position: int, sign: int) -> bool:
        return position not in self.core.used_inputs() or self.way(position) == sign

    def _ways(self, op: Op, given: list[_Ways], position: int) -> _Ways:
        """For each cell, whether the value never falls along the input, and whether it never rises.

        Cells share their edges, so what holds in each holds across them.
        """
        if op.kind == "input" and op.immediates[0] == position:
            return True, False
        if op.steps and position in op.steps.positions:
            return False, False
        if all(each is _LEVEL for each in given):
            return _LEVEL
        never_falls, never_rises = _LEVEL
        for ways, response in zip(given, self._responses(op), strict=True):
            if ways is _LEVEL:
                continue
            (up, down), (is_with, is_against) = ways, response
            if not (is_with is True and is_against is False):
                is_level = (up & down) | (is_with & is_against)
                up, down = (
                    is_level | (is_with & up) | (is_against & down),
                    is_level | (is_with & down) | (is_against & up),
                )
            never_falls, never_rises = never_falls & up, never_rises & down
        return never_falls, never_rises

    def _responses(self, op: Op) -> list[_Ways]:
        """For each operand: whether the result never falls as that rises, and never rises."""
        if op.kind in ("mul", "mul_high", "multiply", "abs"):
            return [*map(self._signs, op.operands[::-1])]
        if op.kind == "div":
            is_positive = op.immediates[0] > 0
            return [(is_positive, not is_positive), self._signs(op.operands[0])[::-1]]
        if op.kind == "divide":
            return [(True, False), (False, True)]
        if op.kind == "subtract":
            return [(True, False), (False, True)]
        if op.kind in ("distance", "if_above"):
            a, b = (self._intervals[at] for at in op.operands[:2])
            if op.kind == "distance":
                return [(a[0] >= b[1], a[1] <= b[0]), (a[1] <= b[0], a[0] >= b[1])]
            is_first, is_second = a[0] > b[1], a[1] <= b[0]
            is_decided = is_first | is_second
            return [(is_decided, is_decided)] * 2 + [
                (is_decided, is_second),
                (is_decided, is_first),
            ]
        if op.table:
            return [*_table_responses(op.table, self.floats)]
        return [(op.kind in _RISING, False)] * len(op.operands)

    def _signs(self, at: int) -> _Ways:
        ends = self._intervals[at]
        return ends[0] >= 0, ends[1] <= 0

    @cached_property
    def _intervals(self) -> list[Values]:
        """Each operation's lowest value in each cell, and then its highest."""
        inputs, used = self.signature.inputs, self.core.loaded_inputs()
        if self.core.type != "f32":
            counts = [column.count_range for column in inputs]
            try:
                return ranges_of(self.core, counts, self.signature.input_type, self.bounds).of
            except OverflowError:
                # Of a damaged file nothing is proved.
                return [np.full((2, 1), np.nan)] * len(self.core.ops)
        parts, cells = cell_parts(len(used)), {}
        numbers = np.indices(parts).reshape(len(parts), int(np.prod(parts)))
        for position, count, own in zip(used, parts, numbers, strict=True):
            edges = np.linspace(*inputs[position].reached, count + 1)
            cells[position] = edges[np.array([own, own + 1])]
        found: list[Values] = []
        with np.errstate(all="ignore"):
            for op in self.core.ops:
                ends = (
                    cells[int(op.immediates[0])]
                    if op.kind == "input"
                    else self._float_interval(op, [found[at] for at in op.operands])
                )
                found.append(np.broadcast_to(ends, (2, numbers.shape[1])).astype(np.float32, "C"))
        return found

    def _float_interval(self, op: Op, given: list[Values]) -> Values:
        if op.kind in LITERALS:
            return np.array(op.immediates[0])
        if op.steps or op.table:
            ends = table_ends(op.table, self.floats) if op.table else op.steps and op.steps.ends
            return np.array(ends)[:, None]
        if not all(np.isfinite(each).all() for each in given):
            return np.array(np.nan)
        if op.kind == "add":
            return self.floats.add(*given)
        if op.kind == "mul":
            corners = self.floats.mul(given[0][[0, 0, 1, 1]], given[1][[0, 1, 0, 1]])
            least = 0 if op.operands[0] == op.operands[1] else -np.inf
            return np.array([corners.min(axis=0).clip(min=least), corners.max(axis=0)])
        return op.rules.interval(op, *given)


def table_ends(table: Table, floats: Arithmetic) -> Range:
    """What a float table cannot leave, whatever its operands."""
    if table.kind == "curve" and table.degree == 1:
        values = at_piece_ends(table, floats)
        return float(values.min()), float(values.max())
    shape = [axis.pieces for axis in table.axes] + [table.degree + 1] * len(table.axes)
    sizes = np.abs(table.array.astype(float)).reshape(shape)
    for at, axis in enumerate(table.axes):
        factors = np.ones(len(shape), int)
        factors[[at, len(table.axes) + at]] = axis.pieces, table.degree + 1
        powers = np.add(*stored_fractions(axis))[:, None] ** np.arange(table.degree + 1)
        sizes = sizes * powers.reshape(factors)
    low, high = table.piece_ends
    roundings = 2 * table.degree * len(table.axes) + 1
    slack = roundings * _ROUNDING * sizes.reshape(len(low), -1).sum(axis=1)
    return float((low - slack).min()), float((high + slack).max())


def at_piece_ends(table: Table, floats: Arithmetic) -> Floats:
    """A float curve's values at the first and the last operand of each piece."""
    [axis] = table.axes
    starts = axis.knots.astype(np.float32).view(np.uint32).astype(np.int64)
    places = np.column_stack([starts[:-1], starts[1:] - 1]).ravel()
    return table.value(floats, floats_of(places).astype(np.float32)).astype(float).reshape(-1, 2)


def _table_responses(table: Table, floats: Arithmetic) -> list[tuple[bool, bool]]:
    """A straight piece moves one way. So does an integer map, whose products all round down."""
    if table.degree > 1 or (table.is_float and table.kind == "map"):
        return [(False, False)] * len(table.axes)
    grid = (
        at_piece_ends(table, floats).ravel()
        if table.is_float
        else table.array.reshape([axis.pieces + 1 for axis in table.axes])
    )
    steps = (np.diff(grid, axis=at) for at in range(grid.ndim))
    return [(bool(each.min() >= 0), bool(each.max() <= 0)) for each in steps]
