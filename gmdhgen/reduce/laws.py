"""From one stretch of a curve to the next, the output gains a constant, or a constant factor."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.fixed.exact_builder import ExactBuilder
from gmdhgen.reduce.curve import HOLDS, nearly_all
from gmdhgen.reduce.problem import SHORT_SPAN, After, Problem

# A gain this near to a power of two is taken for it, if the rows agree.
_NEAR = 0.01
_KEPT_SHARE = 0.85


class Law(NamedTuple):
    """The next stretch is `gain` times this one, plus `offset`."""

    gain: float
    offset: float

    @property
    def rest(self) -> float:
        """The value that the law leaves as it is."""
        return self.offset / (1 - self.gain)


def misfits(first: Floats, second: Floats, tolerance: Floats) -> Floats:
    """Of the best law, for each set of pairs along the last axis."""
    gain, offset = _line(first, second, tolerance)
    return nearly_all((gain * first + offset - second) / tolerance)


def law_of(first: Floats, second: Floats, tolerance: Floats) -> Law | None:
    """`tolerance` is that of `second`, with what `first` adds to it."""
    gain, offset = (float(each[0]) for each in _line(first, second, tolerance))
    if gain <= 0 or not (own := nearly_all((gain * first + offset - second) / tolerance)) <= HOLDS:
        return None
    if abs((plain := 2.0 ** round(math.log2(gain))) / gain - 1) < _NEAR:
        rest = float(np.median(second - plain * first))
        if nearly_all((plain * first + rest - second) / tolerance) <= max(2 * float(own), 0.01):
            return Law(plain, rest)
    return None if gain == 1 else Law(gain, offset)


def _line(first: Floats, second: Floats, tolerance: Floats) -> tuple[Floats, Floats]:
    """By least squares, and again without the pairs that fit worst."""
    weights = tolerance**-2.0
    for _ in range(3):
        total = weights.sum(-1, keepdims=True)
        a, b = ((weights * each).sum(-1, keepdims=True) / total for each in (first, second))
        moment, variance = (
            (weights * (first - a) * each).sum(-1, keepdims=True)
            for each in (second - b, first - a)
        )
        gain = moment / (variance + 1e-300)
        misses = np.abs(gain * (first - a) + b - second) / tolerance
        is_kept = misses <= np.sort(misses)[..., [int(_KEPT_SHARE * (misses.shape[-1] - 1))]]
        weights = is_kept * tolerance**-2.0
    return gain, b - gain * a


def under_law(problem: Problem, index: int, law: Law) -> Iterator[Problem]:
    """Ways to leave one stretch. `index` is the value that numbers them."""
    if law.gain == 1:
        yield from _by_sums(problem, index, law.offset)
        return
    is_live = np.isfinite(problem.tolerance)
    sign = 1 if np.median(problem.y[is_live] - law.rest) > 0 else -1
    problem, rest = problem.less(round(law.rest), sign), sign * (law.rest - round(law.rest))
    if (bits := math.log2(law.gain)).is_integer():
        yield _by_shift(problem, index, int(bits), rest)
    else:
        yield from _by_factors(problem, index, law.gain, rest)


def _by_sums(problem: Problem, index: int, rise: float) -> Iterator[Problem]:
    """With a product, and with a table of what each stretch adds."""
    (first, last), numbers = problem.to.ends(index), problem.to.values[index]
    for is_listed in (False, True):
        own, step = problem, rise
        while (
            (off := abs(step - round(step)))
            and (0.5 if is_listed else off * (last - first) / 2) > own.share * own.least_tolerance
            and abs(step) < 2**31
        ):
            own, step = own.finer(1), 2 * step
        left = own.y - step * numbers
        base = math.floor(left[np.isfinite(own.tolerance)].min())
        every = np.arange(first, last + 1)
        middle = round((step - round(step)) * (first + last) / 2)
        sums = (step * every).round() + base if is_listed else round(step) * every + base + middle
        error = np.abs(sums - step * every - base).max()
        yield own.then(
            _adding(index, sums.astype(int).tolist(), is_listed), left - base, own.tolerance - error
        )
        if abs(round(step)).bit_count() == 1:
            return


def _adding(index: int, sums: list[int], is_listed: bool) -> After:
    def after(to: ExactBuilder, at: int) -> int:
        if is_listed:
            return to.add(to.entry(index, sums), at)
        step = sums[1] - sums[0]
        part = to.scaled(index, abs(step))
        total = to.add(at, part) if step > 0 else to.apply("subtract", at, part)
        return to.offset(total, sums[0] - step * to.ends(index)[0])

    return after


def _by_shift(problem: Problem, index: int, bits: int, rest: float) -> Problem:
    to, (first, last) = problem.to, problem.to.ends(index)
    count = to.scaled(to.distance(index, last if bits > 0 else first), abs(bits))
    # A shift rounds down. With a bit to spare, and half a count added, it rounds to nearest.
    finer = 0 if problem.share * problem.least_tolerance >= 1 else 1 if abs(rest) < 0.05 else 3
    problem = problem.finer(finer).less(round((rest + 0.5) * 2**finer - 1e-3))
    unit = 2.0 ** to.values[count]
    return problem.then(
        lambda to, at: to.apply("shift_right_by", at, count),
        problem.y * unit + (unit - 1) / 2,
        problem.tolerance * unit - (unit - 1) / 2,
    )


def _by_factors(problem: Problem, index: int, gain: float, rest: float) -> Iterator[Problem]:
    to, (first, last) = problem.to, problem.to.ends(index)
    shares = gain ** (np.arange(first, last + 1.0) - (last if gain > 1 else first))
    own = shares[to.values[index] - first]
    inner, room = np.abs(problem.y - rest) / own, _room(problem)
    # Half a count of a factor is worth so much of the tolerance.
    bits = math.ceil(math.log2((inner / (2 * problem.share * room)).max()))
    factors = np.minimum((shares * 2.0**bits).round(), 2**bits - 1)
    factor = to.entry(index, factors.astype(int).tolist())
    error = np.abs(to.values[factor] / (2.0**bits * own) - 1) * np.abs(problem.y - rest)
    return as_product(problem, factor, 2.0**bits * own, rest, error)


def as_product(
    problem: Problem, factor: int, real: Floats, rest: float, error: Floats | float = 0.0
) -> Iterator[Problem]:
    """The output is `rest` plus a factor, which stands for `real`, times what is left."""
    is_live = np.isfinite(problem.tolerance) & (real > 0)
    coarsest = math.log2((real / _room(problem)).max())
    usual = max(math.ceil(coarsest - math.log2(problem.share)), 1)
    # A product that fits 32 bits is far quicker, and so is a table that fits 16.
    size, span = (
        np.abs(problem.y[is_live]).max(),
        np.ptp((problem.y - rest)[is_live] / real[is_live]),
    )
    product = 31 + (problem.y.min() >= 0) - math.frexp(1.01 * size)[1]
    table = math.floor(math.log2(SHORT_SPAN / (span + 1e-300)))
    fewer = {bits for bits in (product, min(product, table)) if coarsest + 0.5 < bits < usual}
    for bits in sorted(fewer | ({usual} if product not in fewer else set())):
        gain = 2.0**bits / np.where(is_live, real, 1)
        yield problem.then(
            partial(_times, factor, bits, round((rest + 0.5) * 2**bits)),
            np.where(is_live, (problem.y - rest) * gain, 0),
            np.where(is_live, (problem.tolerance - 0.5 - error) * gain, np.inf),
        )


def _times(factor: int, bits: int, added: int, to: ExactBuilder, at: int) -> int:
    return to.product(factor, at, bits, added)


def _room(problem: Problem) -> Floats:
    """What the rounding of a product leaves of the tolerance."""
    return np.asarray(np.maximum(problem.tolerance - 0.5, 1e-3))
