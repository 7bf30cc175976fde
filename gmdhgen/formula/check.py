"""Holds a finished Program against a formula: on every input, by a proof, or in a search."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats, Values
from gmdhgen.data.dataset import Dataset
from gmdhgen.formula import sampling
from gmdhgen.formula.proving import LOOSEST, Misses, Truth, truth_of
from gmdhgen.formula.python import Formula
from gmdhgen.formula.sampling import Axis
from gmdhgen.formula.worst_input import climb, fold_points, piece_edges
from gmdhgen.ir.operations import DTYPES, limits
from gmdhgen.ir.program import Program
from gmdhgen.ir.simulate import simulate
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis, Errors, Point
from gmdhgen.selection.criteria import measure
from gmdhgen.selection.settling import Look
from gmdhgen.signature import Signature, of_counts, single

# Up to so many inputs are listed for any formula, and their answers kept for all Programs.
MOST_KEPT = 2**21
_MOST_COMPILED = 2**25
_DENSE_ROWS = {False: 2**16, True: 2**18}
_CLIMBERS = {False: 24, True: 256}
_FED_ROWS = 256
_LARGEST = float(np.finfo(float).max)

# The timed function's results for rows of its own inputs.
Core = Callable[[Values], Values]


class Checked(NamedTuple):
    """`worst` holds the rows that the Program misses most, for the next fit."""

    errors: Errors
    basis: Basis
    worst: Dataset


@dataclass
class _Tally:
    """The largest misses so far of one Program."""

    budget: Budget
    worst: Dataset
    shares: Floats = field(default_factory=lambda: np.zeros(0))
    largest: Floats = field(default_factory=lambda: np.zeros(2))  # absolute, then relative
    rows: int = 0

    def add(self, rows: Dataset, misses: Floats) -> Floats:
        """Returns each miss as a share of the allowed one."""
        if not len(rows):
            return misses
        shares, relative = misses, np.zeros(1)
        with np.errstate(all="ignore"):
            if self.budget.max_rel_error is not None:
                relative = np.nan_to_num(misses / self.budget.readings(rows.y))
            if self.budget.limits_largest_error:
                shares = np.nan_to_num(misses / self.budget.tolerances(rows.y))
        self.largest = np.maximum(self.largest, [misses.max(), relative.max()])
        self.rows += len(rows)
        least = self.shares[-1] if len(self.shares) == _FED_ROWS else -1
        new = np.flatnonzero(shares > least)
        if len(new) > _FED_ROWS:
            new = new[np.argpartition(-shares[new], _FED_ROWS)[:_FED_ROWS]]
        pooled = np.append(self.shares, shares[new])
        order = np.argsort(-pooled, kind="stable")[:_FED_ROWS]
        self.worst, self.shares = self.worst.joined(rows.rows(new)).rows(order), pooled[order]
        return shares


class Check:
    """`even` holds rows for the means: every input or else, as `dense` does, a sample."""

    loosest = LOOSEST

    def __init__(
        self,
        formula: Formula,
        axes: Sequence[Axis],
        progress: Callable[[float], None],
        every_float: bool = False,
    ) -> None:
        self.formula, self.axes, self.progress = formula, axes, progress
        self.count = sampling.input_count(axes)
        self.is_kept = self.count <= MOST_KEPT
        self.every_float = every_float and formula.is_compiled and len(axes) == 1
        self.every_float &= axes[0].step is None
        self.failed, self.climbers = 0, _CLIMBERS
        # The worst inputs that proofs have come upon, where a search would not look.
        self.suspects = np.zeros((0, len(axes)))

    @cached_property
    def truth(self) -> Truth | None:
        """What encloses the formula's answers, if anything does."""
        return truth_of(self.formula, self.axes, self.dense, self.even)

    def survey(self, evaluated: Callable[[Floats], Floats], rows: int = 0) -> None:
        """Asks `evaluated` for the formula's answers that all Programs are held against."""
        random, rows = np.random.default_rng(0), rows or _DENSE_ROWS[self.formula.is_compiled]
        if self.is_kept:
            x = np.vstack([*sampling.every_count(self.axes)])
        else:
            even = sampling.inside(self.axes, rows // 2, random)
            outer = sampling.design(self.axes, rows * 3 // 8, 0)
            x = np.vstack([even, outer, sampling.near_ends(self.axes, rows // 8, random)])
        y = evaluated(x)
        self.dense, self.failed = answered(x, y), int(np.isnan(y).sum())
        self.even = self.dense if self.is_kept else answered(x[: rows // 2], y[: rows // 2])

    def allowance(self, x: Floats) -> Floats:
        """How far the formula itself may be off."""
        return np.zeros(len(x))

    def to_fit(self, rows: Dataset) -> Dataset:
        """An end's count may lie just outside the range, whose end is then what stands for it."""
        return Dataset(np.column_stack([*map(Axis.held, self.axes, rows.x.T)]), rows.y)

    def of(
        self, point: Point, core: Core, signature: Signature, budget: Budget, look: Look
    ) -> Checked:
        program, tally = point.program, _Tally(budget, self.dense.rows(slice(0)))
        in_full = look != "short"

        def misses(rows: Dataset) -> Floats:
            found = _misses(core(core_rows(rows.x, signature)), rows.y, signature, budget)
            return found + self.allowance(rows.x)

        def shares(x: Floats) -> Floats:
            y = self.formula.evaluate(x).values
            found, rows = np.full(len(x), -1.0), answered(x, y)
            found[~np.isnan(y)] = tally.add(rows, misses(rows))
            return found

        def search(climbers: int) -> None:
            random, given = np.random.default_rng(0), partial(core_rows, signature=signature)
            edges = piece_edges(program.core, given, self.axes, 16 * climbers, random)
            edges = np.vstack([edges, fold_points(program.core, given, self.axes), self.suspects])
            if point.basis.worst:
                known = sampling.shares_of(self.axes, np.array([point.basis.worst]))
                edges = np.vstack([edges, sampling.points_at(self.axes, known)])
            x, heights = np.vstack([self.dense.x, edges]), np.append(dense_shares, shares(edges))
            climb(shares, self.axes, x, heights, climbers, random)

        on_dense = misses(self.dense)
        dense_shares = tally.add(self.dense, on_dense)
        true = self.even.y
        with np.errstate(all="ignore"):
            off = on_dense[: len(true)].clip(max=1e100)
            errors = measure(true + off, true, program.core.fitted_numbers, budget)
        is_whole = signature.input_type == "f32" and math.isfinite(self.count)
        basis = Basis(
            "formula", len(true), scope="all_inputs", failed=self.failed, is_whole=is_whole
        )
        if in_full and not self.is_kept and (listed := self._listed()):
            blocks, total = listed
            before, done = tally.rows, 0
            for block in blocks:
                shares(block)
                self.progress((done := done + len(block)) / total)
            checked = tally.rows - before
            basis = replace(basis, checked=checked, failed=done - checked)
        elif not self.is_kept:
            # A proof finds the worst input itself, so the long search waits until one fails.
            search(self.climbers[in_full and not self.truth])
            basis = replace(basis, checked=tally.rows, scope="searched")
        largest = tally.largest
        if in_full and basis.scope == "searched" and self.truth:

            def most(x: Floats, low: Floats, high: Floats) -> Floats:
                results = core(core_rows(x, signature))
                ends = (_misses(results, end, signature, budget) for end in (low, high))
                # Round a circle, the furthest answer may lie between the ends.
                between = np.nan_to_num(high - low, nan=np.inf) if budget.turn else 0
                return np.maximum(*ends) + between

            is_brief = look == "listed" or (budget.limits_largest_error and tally.shares[0] > 1)
            bound = Misses(
                self.truth,
                self.axes,
                program,
                signature,
                budget,
                most,
                shares,
                lambda: tally.largest,
            ).bound(self.loosest, is_brief)
            self.suspects = np.vstack([self.suspects, tally.worst.x[:1]])
            if bound is None:
                search(self.climbers[True])
                largest, basis = tally.largest, replace(basis, checked=tally.rows)
            else:
                largest, basis = bound, replace(basis, checked=None, scope="proved")
        absolute, relative = largest.tolist()
        errors = replace(
            errors,
            max_abs_error=absolute,
            max_rel_error=None if budget.max_rel_error is None else relative,
        )
        return Checked(errors, replace(basis, worst=tuple(tally.worst.x[0].tolist())), tally.worst)

    def _listed(self) -> tuple[Iterable[Floats], float] | None:
        if self.formula.is_compiled and self.count <= _MOST_COMPILED:
            return sampling.every_count(self.axes), self.count
        if self.every_float:
            return sampling.every_float(self.axes[0]), sampling.float_count(self.axes[0])
        return None


def simulated(program: Program, float_rules: str) -> Core:
    return lambda rows: simulate(program.core, rows, float_rules)


def answered(x: Floats, y: Floats) -> Dataset:
    has_failed = np.isnan(y)
    return Dataset(x[~has_failed], y[~has_failed]) if has_failed.any() else Dataset(x, y)


def core_rows(x: Floats, signature: Signature) -> Values:
    """Counts are not found by the float wrapper, which cannot reach all of 32 bits."""
    if signature.input_type != "f32":
        x = np.rint(x / [column.step for column in signature.inputs])
        x = x.clip(*limits(signature.input_type))
    return x.astype(DTYPES[signature.input_type])


def _misses(results: Values, true: Floats, signature: Signature, budget: Budget) -> Floats:
    """For counts: the worse of what they stand for, and of the float wrapper's answer."""
    misses: Floats = np.abs(budget.misses(results * np.float64(signature.output.step), true))
    if signature.output.exact:
        return np.abs(budget.misses(of_counts(results, signature.output.step), true))
    if signature.output_type != "f32":
        wrapped = results.astype(np.float32) * np.float32(single(signature.output.step))
        return np.maximum(misses, np.abs(budget.misses(wrapped, true)))
    return misses if np.isfinite(misses).all() else np.nan_to_num(misses, nan=_LARGEST)
