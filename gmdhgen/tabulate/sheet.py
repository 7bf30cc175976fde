"""The rows that plain tables are fitted to, and one table's fit."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.data.box import likely_box
from gmdhgen.data.dataset import Dataset, sample_indices, worst
from gmdhgen.ir.axes import Axis
from gmdhgen.ir.program import Program
from gmdhgen.ir.reach import OPEN, implied_ends, promised_ends
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.ir.tables import Table
from gmdhgen.model.front import PLAIN_TABLE, Description, Point
from gmdhgen.selection.evaluator import Evaluator
from gmdhgen.signature import Range
from gmdhgen.tabulate.assembly import Assembler, Unit
from gmdhgen.tabulate.entries import EntryFit
from gmdhgen.tabulate.flat_ends import live_counts
from gmdhgen.tabulate.monotone import between_its_knots, within_at_the_edges
from gmdhgen.tabulate.profile import Profile, profiles_of
from gmdhgen.tabulate.seams import Seam, tie_seams

_MOST_ROWS = 150_000
_FIRST_ACTIVE_ROWS = 9000
_WORST_ROWS = 600
_ROUNDS = 3
_PIN_PULL = 4
_FEEDBACK_ROUNDS = 5


class Design(NamedTuple):
    axes: tuple[Axis, ...]
    degree: int
    offsets: tuple[float, ...]
    unit: Unit


class Sheet:
    """Unless `is_free`, straight pieces get entries that keep the range and the implied order."""

    def __init__(self, evaluator: Evaluator, positions: Sequence[int], is_free: bool) -> None:
        self.evaluator, self.positions = evaluator, list(positions)
        self.for_largest = evaluator.goal.budget.limits_largest_error
        self._take(evaluator.audit.first_rows(_MOST_ROWS))
        checker, signature = evaluator.checker, evaluator.signature
        clamps: list[Range] = []
        if evaluator.word_bits:
            ranges: list[Range] = [signature.inputs[at].count_range for at in positions]
            clamps = live_counts(self.x, self.rows.y, self.weights, ranges)
        self.assembler = Assembler(signature, evaluator.arithmetic, positions, clamps)
        directions = checker.shape.directions if is_free else checker.directions
        self.signs = [directions.get(at, 0) for at in positions]
        lows, highs = zip(promised_ends(signature), implied_ends(signature), strict=True)
        # A float map's rounding passes its entries, so it needs a clamp in any case.
        is_clamped = is_free or (len(positions) > 1 and not evaluator.word_bits)
        self.bounds = OPEN if is_clamped else (max(lows), min(highs))
        self.pins = evaluator.pinned_rows(self.rows)
        self.active = sample_indices(len(self.rows), _FIRST_ACTIVE_ROWS)

    def _take(self, rows: Dataset) -> None:
        self.rows, evaluator, budget = rows, self.evaluator, self.evaluator.goal.budget
        x = evaluator.signature.counts_of(rows.x) if evaluator.word_bits else rows.x
        self.x = x[:, self.positions]
        deviation = float(rows.y.std())
        # One over the miss that a row is allowed or, with no limit, over the output's deviation.
        self.weights = np.full(len(rows), 1 / budget.peak_for_mean(deviation))
        if self.for_largest:
            self.weights = np.maximum(self.weights, evaluator.weights(rows))
        elif not budget.limits_mean_error:
            self.weights += 1 / deviation

    def profiles(self) -> list[Profile]:
        return profiles_of(self.assembler.clamped(self.x), self.rows.y, self.weights)

    def ends(self) -> list[Range]:
        """What each axis must cover. A float is not clamped, so its axis has room for more rows."""
        columns = [self.evaluator.signature.inputs[at] for at in self.positions]
        if self.evaluator.word_bits:
            return list(self.assembler.clamps)
        likely = likely_box(self.x).T.tolist()
        return [
            column.declared or (min(column.range[0], low), max(column.range[1], high))
            for column, (low, high) in zip(columns, likely, strict=True)
        ]

    def point(self, design: Design) -> Point | None:
        """With rows that break the limit fed back, if that can still help."""
        point = None
        for _ in range(_FEEDBACK_ROUNDS):
            program, largest = self._fitted(design)
            if program is None:
                break
            point = self.evaluator.point(program, Description(PLAIN_TABLE, 1, ()))
            if not (more := point and self.evaluator.breaking_rows(point)):
                break
            added = len(self.rows) + np.arange(len(more))
            self._take(self.rows.joined(more))
            self.active = np.append(self.active, added)
            if largest > 1:
                break
        return point

    def through(self, design: Design, values: Floats) -> Program:
        """With straight pieces between these values at its knots. May raise OverflowError."""
        entries = self.assembler.in_entries(values, design.unit).clip(*self._entry_ends(design))
        entries = entries if design.axes[0].is_float else entries.round().astype(np.int64)
        return self.assembler.program(self._table(design, entries), design.offsets, design.unit)

    def _fitted(self, design: Design) -> tuple[Program | None, float]:
        """The Program, unless it overflows, and its largest miss as a share of the allowed one."""
        axes, degree, offsets, unit = design
        assembler, is_float = self.assembler, axes[0].is_float
        operands, y = self._operands(self.rows, offsets), assembler.in_entries(self.rows.y, unit)
        weights = self.weights * (
            1 if is_float else 2.0**unit.bits * assembler.signature.output.step
        )
        pinned = np.c_[self._operands(self.pins, offsets), assembler.in_entries(self.pins.y, unit)]
        pinned = np.unique(pinned, axis=0)
        # Being a count off at a pin is as bad as the worst miss elsewhere.
        pull = np.full(len(pinned), max(_PIN_PULL * weights.max(), 0 if is_float else 1.5))
        try:
            for _ in range(_ROUNDS):
                rows = self.active
                given = (
                    np.vstack([operands[rows], pinned[:, :-1]]),
                    np.append(y[rows], pinned[:, -1] if is_float else pinned[:, -1].round()),
                )
                fit = EntryFit(axes, degree, *given, np.append(weights[rows], pull))
                table = self._table(design, self._entries(design, fit))
                misses: Floats = np.abs(table.value(ARITHMETIC["ieee"], *operands.T) - y) * weights
                is_settled = (
                    misses.max() <= max(1.02 * misses[rows].max(), 1) or misses[rows].max() > 1.5
                )
                if is_settled or not self.for_largest:
                    break
                self.active = np.union1d(rows, worst(misses, _WORST_ROWS))
            return assembler.program(table, offsets, unit), float(misses.max())
        except (OverflowError, ValueError):
            return None, np.inf

    def _operands(self, rows: Dataset, offsets: tuple[float, ...]) -> Values:
        if self.evaluator.word_bits:
            return self.assembler.clamped(
                self.evaluator.signature.counts_of(rows.x)[:, self.positions]
            )
        return rows.x[:, self.positions].astype(np.float32) + np.array(offsets, np.float32)

    def _entries(self, design: Design, fit: EntryFit) -> Values:
        real, ends = fit.real(self.for_largest), self._entry_ends(design)
        if seams := self._seams(design):
            turn = self.evaluator.goal.budget.turn
            per_unit = float(np.diff(self.assembler.in_entries(np.array([0, 1.0]), design.unit))[0])
            is_tied = tie_seams(fit, real, seams, turn and turn * per_unit)
            real = fit.real(self.for_largest) if is_tied else real
        if design.axes[0].is_float:
            return fit.confined(real, ends, self.signs)
        return fit.whole(real, ends, self.signs, self.for_largest)

    def _seams(self, design: Design) -> list[Seam]:
        """For each input that is an angle."""
        columns, edges = self.evaluator.checker.signature.inputs, self._edges(design)
        return [Seam(n, edges) for n, at in enumerate(self.positions) if columns[at].turn]

    def _table(self, design: Design, entries: Values) -> Table:
        axes, degree, _, unit = design
        if degree > 1 or (self.bounds == OPEN and not any(self.signs)):
            return self.assembler.table(axes, degree, entries)
        bounds = self.assembler.entry_bounds(self.bounds, unit)
        grid = entries.reshape([axis.pieces + 1 for axis in axes])
        grid = within_at_the_edges(grid, axes, self._edges(design), bounds)
        if axes[0].is_float and len(axes) == 1:
            floats = ARITHMETIC[self.evaluator.goal.target.float_rules]
            return between_its_knots(axes[0], grid, floats)
        return self.assembler.table(axes, degree, grid.ravel())

    def _edges(self, design: Design) -> Floats:
        """For each axis, the operands at the ends of its input's range."""
        box: Values = self.assembler.clamped(self.evaluator.checker.box[:, self.positions])
        if design.axes[0].is_float:
            box = box.astype(np.float32) + np.array(design.offsets, np.float32)
        return np.asarray(box.T, float)

    def _entry_ends(self, design: Design) -> Floats:
        """The least that each entry may be, and then the most. Entries keep a range for free."""
        ends = np.tile(
            self.assembler.ends(design.unit)[:, None],
            math.prod(a.pieces * design.degree + 1 for a in design.axes),
        )
        if design.degree == 1:
            # A knot beyond its input's range may have to lie beyond the output's too.
            pairs = zip(design.axes, self._edges(design), strict=True)
            inside = [a.knots == a.knots.clip(*edges) for a, edges in pairs]
            is_inside = reduce(np.logical_and.outer, inside).ravel()
            bounds = self.assembler.entry_bounds(self.bounds, design.unit)
            ends[:, is_inside] = ends[:, is_inside].clip(*bounds)
        ends[:, np.arange(ends.shape[1]) % design.degree > 0] = [[-np.inf], [np.inf]]
        return ends
