"""Finds one quotient of the inputs' own counts, with whole factors, as an engineer would write it.

A network's products keep only their high halves, which a small divisor would magnify.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.fixed.output_stage import output_limits
from gmdhgen.fixed.quotients import Quotient, Whole
from gmdhgen.gmdh.rational import Polynomial, Ratio, RatioFitter, combined, term_values, value_of
from gmdhgen.ir.assembly import integer_program
from gmdhgen.model.front import Description, Point
from gmdhgen.selection.evaluator import Job

_ROWS, _NEWEST_ROWS, _BOX_POINTS = 300, 100, 256
_MOST_INPUTS = 6
# With no limit on the error and no table to compare with, it must come so near.
_USEFUL_RRSE = 0.01
# In counts: a change that shows on no result, and one that hardly does.
_EXACT, _SLIGHT = 1e-4, 0.1
# What the divisor's least factor is tried as, until the others are near enough to whole numbers.
_MULTIPLES = [*range(1, 17), 25, *(2**bits for bits in range(5, 21))]
# How q is rounded: down, to nearest by half the divisor, or to nearest by one more bit.
_ROUNDINGS = ((0.0, False), (0.5, False), (0.0, True))


def whole_quotients(job: Job) -> list[Point]:
    """None, unless the model is of integers and the rows are such a quotient, or nearly."""
    evaluator = job.evaluator
    positions = np.flatnonzero(np.ptp(evaluator.train.x, axis=0))
    has_angle = any(column.turn for column in evaluator.signature.columns)
    if not evaluator.word_bits or has_angle or not 1 <= len(positions) <= _MOST_INPUTS:
        return []
    return _Search(job, positions.tolist()).points()


class _Search:
    """It works in counts. A miss times its row's weight is at most 1 where that has a limit."""

    def __init__(self, job: Job, positions: list[int]) -> None:
        self.job, self.evaluator, self.positions = job, job.evaluator, positions
        self.signature, train = job.evaluator.signature, job.evaluator.train
        # Those that a check has fed back are the last.
        chosen = np.linspace(0, len(train) - 1, _ROWS).astype(int)
        rows = train.rows(np.union1d(chosen, np.arange(len(train))[-_NEWEST_ROWS:]))
        box = box_points(self.signature.input_box, _BOX_POINTS, np.random.default_rng(0))
        self.counts, self.box = (
            self.signature.counts_of(x)[:, positions].T.astype(float) for x in (rows.x, box)
        )
        self.step = self.signature.output.step
        self.targets, self.weights = rows.y / self.step, self.evaluator.weights(rows) * self.step
        self.fitter = RatioFitter(self.counts, self.targets, self.weights)

    def points(self) -> list[Point]:
        """Of the shortest ratio that is of use, and of the closest."""
        ratios = [
            each for each in map(self.fitter.refitted, self.fitter.ratios()) if self._serves(each)
        ]
        functions, points = [], []
        for ratio in ratios[:1] + ratios[1:][-1:]:
            for quotient in self._quotients(ratio):
                with suppress(OverflowError):
                    if (function := quotient.function(self.signature)) not in functions:
                        functions.append(function)
                        program = integer_program(
                            function, self.signature, self.evaluator.arithmetic
                        )
                        points.append(self.evaluator.point(program, Description("quotient", 1, ())))
        return [*filter(None, points)]

    def _misses(self, ratio: Ratio) -> Floats:
        above, below = (value_of(each, self.counts) for each in ratio[:2])
        return above / below - self.targets

    def _serves(self, ratio: Ratio) -> bool:
        """A plane that is above 0 on the rows is so between them too, but a curve may dip."""
        goal, budget, misses = self.evaluator.goal, self.evaluator.goal.budget, self._misses(ratio)
        if max(map(len, ratio.below)) > 1 and value_of(ratio.below, self.box).min() < 0:
            return False
        rms, deviation = math.sqrt(np.square(misses).mean()), self.targets.std()
        if not budget.limits_error:
            best = goal.best_affordable(self.job.rivals)
            return bool(rms <= (best.misfit.rrse if best else _USEFUL_RRSE) * deviation)
        is_near = not budget.limits_largest_error or np.abs(misses * self.weights).max() <= 1
        return bool(
            is_near and rms * self.step <= (budget.most_rmse(deviation * self.step) or math.inf)
        )

    def _quotients(self, ratio: Ratio) -> Iterator[Quotient]:
        """For each change that whole factors may make, and each rounding, the simplest."""
        count, peak = self.weights.max(), np.abs(self._misses(ratio) * self.weights).max()
        changes = [_EXACT * count + peak / 4, _SLIGHT * count + peak / 4]
        if self.evaluator.goal.budget.limits_largest_error and (room := 1 - peak - count / 2) > 0:
            changes.append(0.45 * room)
        for change in changes:
            if whole := self._with_whole_divisor(ratio, change):
                for half, is_doubled in _ROUNDINGS:
                    forms = self._forms(*whole, change, half, is_doubled)
                    yield from sorted(forms, key=lambda each: (each.operations, each.most))[:2]

    def _with_whole_divisor(
        self, ratio: Ratio, change: float
    ) -> tuple[Polynomial, Polynomial] | None:
        """The least that moves no result by more than `change`, and the dividend that suits it."""
        terms = term_values([*ratio.above], self.counts)
        wanted = (self._misses(ratio) + self.targets) * self.weights
        unit = min(map(abs, ratio.below.values()))
        for multiple in _MULTIPLES:
            below = {term: float(round(multiple * f / unit)) for term, f in ratio.below.items()}
            if (divisors := value_of(below, self.counts)).min() > 0:
                columns = terms * (self.weights / divisors)
                sizes = np.linalg.norm(columns, axis=1)
                factors = np.linalg.lstsq(columns.T / sizes, wanted)[0] / sizes
                if np.abs(factors @ columns - wanted).max() <= change:
                    return dict(zip(ratio.above, factors.tolist(), strict=True)), below
        return None

    def _forms(
        self, above: Polynomial, below: Polynomial, change: float, half: float, is_doubled: bool
    ) -> Iterator[Quotient]:
        """A base beside the quotient may spare the dividend a term, and must keep it from 0 up."""
        points = np.hstack([self.counts, self.box])
        points = points[:, value_of(below, points) > 0]
        values = value_of(above, points) / value_of(below, points)
        low, high = np.clip([values.min(), values.max()], *output_limits(self.signature)).tolist()
        shared = (round(above[term] / below[term]) for term in below if term in above)
        bases = dict.fromkeys([0, *shared, math.floor(low), math.ceil(high)])
        for base, sign in product(bases, (1, -1)):
            least, most = sorted(
                sign * (end - base) * (1 + is_doubled) + half for end in (low, high)
            )
            if least > -0.5 and most < 2**32 - 1:
                own = combined({}, sign * (1 + is_doubled), combined(above, -base, below))
                whole = self._whole(combined(own, half, below), below, change * (1 + is_doubled))
                if whole:
                    divisor = {term: int(factor) for term, factor in below.items()}
                    top = math.floor(most + 0.5)
                    dividend, shift = self._placed(whole[0]), whole[1]
                    yield Quotient(
                        dividend, self._placed(divisor), shift, top, base, sign, is_doubled
                    )

    def _whole(
        self, above: Polynomial, below: Polynomial, change: float
    ) -> tuple[Whole, int] | None:
        """The shortest factors that will do, and the power of two that they are then short of."""
        factors, terms = np.array([*above.values()]), term_values([*above], self.counts)
        effects = terms * (self.weights / value_of(below, self.counts))
        shifts = np.arange(31, -25, -1)
        tried = np.round(factors / 2.0 ** shifts[:, None])
        is_near = np.abs((tried * 2.0 ** shifts[:, None] - factors) @ effects).max(axis=1) <= change
        if not is_near.any() or not (found := tried[is_near.argmax()]).any():
            return None
        shift = int(shifts[is_near.argmax()])
        whole = {term: int(factor) for term, factor in zip(above, found, strict=True) if factor}
        # A factor that takes a product anyway takes the shift too, if the sum has room for it.
        size = np.abs(found) @ np.abs(term_values([*above], self.box)).max(axis=1) * 2.0**shift
        is_free = all(abs(factor) > 1 or not term for term, factor in whole.items())
        if shift > 0 and is_free and size < 2 ** (31 + (found.min() >= 0)):
            return {term: factor << shift for term, factor in whole.items()}, 0
        return whole, shift

    def _placed(self, polynomial: Whole) -> Whole:
        """By the positions of the inputs, of which some may not vary."""
        return {tuple(self.positions[at] for at in term): f for term, f in polynomial.items()}
