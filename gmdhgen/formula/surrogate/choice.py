"""Fits ever dearer functions to the rows, until one is sure enough of the corners."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cache import cached
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.lattice import is_one_sided
from gmdhgen.formula.sampling import Axis, design, shares_of
from gmdhgen.formula.surrogate.perceptron import Perceptron
from gmdhgen.formula.surrogate.polynomial import Polynomial
from gmdhgen.formula.surrogate.posterior import Fit

_MOST_ROWS = 4000
_PROBES = 1024
_BLOCK_ROWS = 512
_FEW_TERMS, _MANY_TERMS = 300, 1000
# The perceptron's, by whether the effort is quick.
_STEPS = {True: 60, False: 120}
# As shares of the output's standard deviation: the RMS miss that rounding to three digits leaves,
# and that of a function which has not yet come down to the rows' noise.
_MOST_ROUNDING, _MOST_MISFIT = 0.0015, 0.01
# With an allowance of this share of the output's span, the rows say nothing of some corner.
_MOST_ALLOWANCE = 0.25
# An output that spans this factor is tried as a logarithm too.
_WIDE = 4


@dataclass(frozen=True)
class _Scale:
    """From an output to a target with a mean of zero and a variance of one, and back."""

    sign: float  # zero, unless the target is a logarithm
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def of(cls, y: Floats, sign: float) -> "_Scale":
        raw = cls(sign).targets(y)
        return cls(sign, float(raw.mean()), float(raw.std()))

    def targets(self, y: Floats) -> Floats:
        return np.asarray(
            ((np.log(self.sign * y) if self.sign else y) - self.mean) / self.deviation
        )

    def outputs(self, targets: Floats, doubts: Floats) -> tuple[Floats, Floats]:
        values, doubts = self.mean + self.deviation * targets, self.deviation * doubts
        if not self.sign:
            return values, doubts
        sizes = np.exp(values.clip(-200, 200))
        return self.sign * sizes, sizes * np.expm1(doubts.clip(max=50))


@dataclass(frozen=True)
class Surrogate:
    axes: Sequence[Axis]
    scale: _Scale
    fit: Fit

    @property
    def misfit(self) -> float:
        """The RMS miss on rows that it was not fitted to, as a share of their deviation."""
        return self.fit.doubt.left_out

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The output, and its allowance: how far the rows' own function may lie from that."""
        blocks = np.array_split(_places(self.axes, x), 1 + len(x) // _BLOCK_ROWS, axis=1)
        targets, doubts = np.hstack([self.fit.at(block) for block in blocks])
        return self.scale.outputs(targets, doubts)


def surrogate_of(
    rows: Dataset, axes: Sequence[Axis], slight: Callable[[Floats], Floats], is_quick: bool
) -> Surrogate | None:
    """None if the rows are noisy, or too few for their function.

    The rows lie within `axes`. `slight` gives the allowance that would not matter, by output.
    """
    probes, best, least = design(axes, _PROBES, 0), None, np.inf
    for each in _surrogates(_outermost(rows, axes), axes, is_quick):
        values, allowance = each.at(probes)
        doubt = (allowance / slight(values.clip(rows.y.min(), rows.y.max()))).max()
        if doubt < least and allowance.max() < _MOST_ALLOWANCE * np.ptp(rows.y):
            best, least = each, doubt
        if least <= 1:
            break
    return best


def _surrogates(rows: Dataset, axes: Sequence[Axis], is_quick: bool) -> Iterator[Surrogate]:
    places, sizes = _places(axes, rows.x), np.abs(rows.y)
    is_wide = is_one_sided(rows.y) and sizes.max() > _WIDE * sizes.min()
    scales = [_Scale.of(rows.y, sign) for sign in (0.0, np.sign(rows.y[0]))[: 1 + is_wide]]
    tried = [
        (scale, cached(Polynomial, places, scale.targets(rows.y), _FEW_TERMS)) for scale in scales
    ]

    def typical_miss(scale: _Scale, fit: Fit) -> float:
        unit = np.exp(scale.mean) if scale.sign else 1.0
        return float(fit.doubt.left_out * scale.deviation * unit)

    scale, polynomial = min(tried, key=lambda pair: typical_miss(*pair))
    targets, surrogate = scale.targets(rows.y), partial(Surrogate, axes, scale)

    def is_exact(fit: Fit) -> bool:
        return fit.doubt.left_out < (_MOST_ROUNDING if polynomial.has_stalled else _MOST_MISFIT)

    yield from map(surrogate, filter(is_exact, [polynomial]))
    if not (is_quick or polynomial.has_stalled or polynomial.is_full):
        polynomial = cached(Polynomial, places, targets, _MANY_TERMS)
        yield from map(surrogate, filter(is_exact, [polynomial]))
    if not polynomial.has_stalled:
        leverage = polynomial.doubt.leverage
        perceptron = cached(Perceptron, places, targets, leverage, _STEPS[is_quick])
        yield from map(surrogate, filter(is_exact, [perceptron]))


def _outermost(rows: Dataset, axes: Sequence[Axis]) -> Dataset:
    """Of a large table, a sample that crowds towards the ends as Chebyshev's nodes do."""
    chances = np.prod(1.01 - np.square(_places(axes, rows.x)), axis=0) ** -0.5
    lots = np.random.default_rng(0).exponential(size=len(rows)) / chances
    return rows.rows(np.sort(np.argsort(lots)[:_MOST_ROWS]))


def _places(axes: Sequence[Axis], x: Floats) -> Floats:
    return np.ascontiguousarray(2 * shares_of(axes, x).T - 1)
