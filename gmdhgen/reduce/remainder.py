"""What the reductions leave, as an ordinary job of one input for a search."""

from dataclasses import replace

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import Dataset, sample_indices
from gmdhgen.data.trends import directions_of
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.axes import BYTE, Axis
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import largest
from gmdhgen.ir.program import WORDS, Program
from gmdhgen.ir.tables import Table
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis
from gmdhgen.options import Arithmetic
from gmdhgen.reduce.problem import SHORT_SPAN, Problem
from gmdhgen.selection.evaluator import Evaluator
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import Column, Implied, IntegerType, Range, Signature

_BINS = 256
# A row that may be missed by this many times as much as its neighbours says little of the curve.
_LAX = 2.2
_MOST_ROWS, _END_ROWS, _KNOT_BITS = 3500, 150, 10
# Under a tolerance of so few counts, the rounding of every single row matters.
_TIGHT, _MOST_TIGHT_ROWS = 2.0, 2**15 + 1
# Rows seldom reach the very ends of what the operand can be.
_END_SLACK = 0.02
_STAND_IN_BITS, _SURVEYED_PIECES = 4, 128


class Remainder:
    """Raises OverflowError if the roundings leave no tolerance, or the values need over 32 bits."""

    def __init__(self, problem: Problem, arithmetic: Arithmetic, is_complete: bool) -> None:
        """For float32, it gets the narrowest integers that will do."""
        self.is_complete = is_complete
        at, real, blur = problem.operand
        x, y, tolerance = problem.to.values[at].astype(float), problem.y, problem.tolerance
        if blur:
            # Each row moves to where its operand is, and the worst such move is allowed for.
            slopes, steepest = problem.slopes(real)
            y, tolerance = y + slopes * (x - real), tolerance - steepest * blur
        if not 0 < tolerance.min() < np.inf:
            raise OverflowError("the roundings take all of the tolerance")
        is_tight = tolerance.min() < _TIGHT and not blur
        rows = _telling_rows(x, y, tolerance)
        x, y, tolerance = x[rows], y[rows], tolerance[rows]
        proved, seen = np.array(problem.to.ends(at)), x[[0, -1]]
        low, high = np.where(np.abs(proved - seen) < _END_SLACK * np.ptp(seen), proved, seen)
        self.ends = int(low), int(high)
        kept = _sample(len(x), _MOST_TIGHT_ROWS if is_tight else _MOST_ROWS)
        knots = _likely_knots(*self.ends) if len(kept) < len(x) or blur else x[:0]
        values, allowed = np.interp(knots, x, y, np.nan, np.nan), np.interp(knots, x, tolerance)
        if problem.between_rows:
            values = problem.between_rows(knots)
        x, y, tolerance = np.hstack(
            [np.array([x, y, tolerance])[:, kept], [knots, values, allowed]]
        )
        order = np.flatnonzero(~np.isnan(y))
        order = order[np.argsort(x[order], kind="stable")]
        self.rows, self.tolerance = Dataset(x[order, None], y[order]), tolerance[order]
        if max(np.abs(self.rows.y).max(), -low, high) >= largest("i32") or low == high:
            raise OverflowError("what is left does not fit 32 bits")
        is_short = np.ptp(self.rows.y) < SHORT_SPAN * max(self.tolerance.min() / _TIGHT, 1)
        own: Arithmetic = "fixed16" if is_short else "fixed32"
        self.arithmetic = own if arithmetic == "float32" else arithmetic

    @property
    def straight_bytes(self) -> float:
        """About what a table of straight pieces would take, with its knots at their best."""
        x, y = self.rows.x[:, 0], self.rows.y
        knots = np.linspace(x[0], x[-1], 2 * _SURVEYED_PIECES + 1)
        values, allowed = np.interp(knots, x, y), np.interp(knots[1::2], x, self.tolerance)
        sags = np.abs(values[1::2] - (values[:-1:2] + values[2::2]) / 2)
        return float(np.sqrt(sags / allowed).sum()) * (2 if np.ptp(y) < SHORT_SPAN else 4)

    def stand_in(self) -> Program:
        """A small table of about these values, by which a reduction is priced."""
        (low, high), builder = self.ends, Builder()
        bits = max((high - low).bit_length() - _STAND_IN_BITS, 0)
        axis = Axis("even", low, bits, BYTE, ((high - low >> bits) + 1,))
        signature = self._signature(Implied())
        most = largest(WORDS[self.arithmetic]) // 2 if self.arithmetic == "fixed16" else 2**22
        y = np.interp(axis.knots, self.rows.x[:, 0], self.rows.y).clip(-most, most)
        table = Table(WORDS[self.arithmetic], (axis,), 1, tuple(y.astype(int).tolist()))
        at = builder.look_up(
            table, builder.clamp(builder.input(0, signature.input_type), low, high)
        )
        return integer_program(builder.finish(at), signature, self.arithmetic)

    def _signature(self, implied: Implied) -> Signature:
        ends = float(self.rows.y.min()), float(self.rows.y.max())
        return Signature((_column("place", self.ends),), (_column("rest", ends, implied),))

    def evaluator(self, goal: Goal, share: float, keeps_direction: bool) -> Evaluator:
        """`goal` has no limit on the error yet. It gets that share of the tolerance."""
        y = self.rows.y
        way = directions_of(self.rows, True).get(0, 0) if keeps_direction else 0
        signature = self._signature(Implied((0,) * (way > 0), (0,) * (way < 0)))
        budget = _budget(y, share * self.tolerance, goal.budget.max_flash)
        rows, basis = self.rows, Basis("training", len(y))
        return Evaluator(
            signature,
            replace(goal, budget=budget),
            rows,
            rows,
            basis,
            self.arithmetic,
            is_complete=self.is_complete,
        )


def _telling_rows(x: Floats, y: Floats, tolerance: Floats) -> Indices:
    """In order, the strictest of each part of the operand's range, with none twice."""
    bins = ((x - x.min()) * (_BINS / (np.ptp(x) + 1))).astype(int)
    strictest = np.full(_BINS, np.inf)
    np.minimum.at(strictest, bins, tolerance)
    rows = np.flatnonzero(np.isfinite(tolerance) & (tolerance <= _LAX * strictest[bins]))
    steps = np.round(y[rows] / (0.05 * tolerance.min()))
    return np.asarray(rows[np.unique(x[rows] + 1j * steps, return_index=True)[1]])


def _sample(rows: int, most: int) -> Indices:
    """With all those at the ends, where a curve is steep."""
    return np.union1d(sample_indices(rows, most), np.arange(-_END_ROWS, _END_ROWS) % rows)


def _likely_knots(low: int, high: int) -> Floats:
    """And the counts before them. There all of a table's roundings are at their worst together."""
    step = 1 << max((high - low).bit_length() - _KNOT_BITS, 1)
    starts = np.union1d(
        np.arange(low, high + 2, step), np.arange(-(-low // step) * step, high + 2, step)
    )
    return np.union1d(starts, starts - 1).clip(low, high).astype(float)


def _column(name: str, ends: Range, implied: Implied | None = None) -> Column:
    is_short = 1.25 * max(map(abs, ends)) < largest("i16")
    type: IntegerType = "i16" if is_short else "i32"
    return Column(name, ends, ends, scale=1.0, type=type, implied=implied, exact=True)


def _budget(y: Floats, tolerance: Floats, max_flash: float | None) -> Budget:
    """One limit for all rows, or a share of the value where that allows them more."""
    floor = max(float(np.abs(y[tolerance.argmin()])), 1.0)
    readings = np.maximum(np.abs(y), floor)
    share = float((tolerance / readings).min())
    if np.log(share * readings).mean() > np.log(1.1 * tolerance.min()):
        return Budget(max_rel_error=share, rel_floor=floor, max_flash=max_flash)
    return Budget(max_abs_error=float(tolerance.min()), max_flash=max_flash)
