"""Tells the rounded rows of a smooth curve from noisy measurements.

Differences of high order remove a smooth curve, and leave rounding and noise as they are.
"""

import itertools
import math
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gmdhgen.arrays import Floats
from gmdhgen.data.lattice import Lattice, is_one_sided, moves_strictly

_MOST_ORDER = 8
_LEAST_DIFFERENCES = 3
# Scatter is a standard deviation, in units of a column's last digit. Rounding gives about 0.3.
_ROUNDED = 0.5
# A long curve that moves one way may have been read off a plot.
_READ_OFF, _LEAST_READ_OFF_ROWS = 1.2, 8
# Scatter below this share of the step from row to row is taken for the curve's own.
_NEGLIGIBLE = 0.006
# A column whose steps are smaller than so many last digits was chosen, and not read.
_LEAST_STEP = 3
# The largest differences are left out, as they may be the curve's sharpest bends.
_KEPT_SHARE = 0.7


class Exactness(NamedTuple):
    """For each value: what a last digit is worth, and its standard deviation beyond rounding."""

    is_exact: bool
    digits: Floats
    scatter: Floats


def exactness_of(lattice: Lattice) -> Exactness:
    exact = [each for each in _readings(lattice) if each.is_exact]
    unknown = Exactness(False, _last_digits(lattice.values), np.zeros_like(lattice.values))
    return min(exact, key=lambda each: (each.scatter.mean(), each.digits.mean()), default=unknown)


def _readings(lattice: Lattice) -> Iterator[Exactness]:
    """The output along each input. A lone input may be what was read, for chosen outputs."""
    digits = Lattice(lattice.levels, _last_digits(lattice.values))
    for axis, levels in enumerate(lattice.levels):
        is_exact, scatter = _judged(levels, lattice.lines(axis), digits.lines(axis))
        yield Exactness(is_exact, digits.values, scatter * digits.values)
    if len(lattice.levels) == 1 and moves_strictly(y := lattice.values):
        [x] = lattice.levels
        own = _last_digits(x.astype(np.float32))
        is_exact, scatter = _judged(y, x[:, None], own[:, None])
        worth = own / np.abs(np.gradient(x, y))
        yield Exactness(is_exact, worth, scatter * worth)


def _judged(places: Floats, lines: Floats, digits: Floats) -> tuple[bool, float]:
    steps = np.abs(np.diff(lines, axis=0)) / np.maximum(digits[1:], digits[:-1])
    if (step := float(steps.mean())) < _LEAST_STEP or np.median(steps[steps > 0]) < _LEAST_STEP:
        return False, 0.0
    alongs = [places, *([np.log(np.abs(places))] if is_one_sided(places) else [])]
    values = [(lines, digits)]
    if is_one_sided(lines):
        values.append((np.log(np.abs(lines)), digits / np.abs(lines)))
    scatter = min(
        (
            _scatter(along, known, units, order)
            for along, (known, units) in itertools.product(alongs, values)
            for order in range(2, min(_MOST_ORDER, len(places) - 1) + 1)
            if (len(places) - order) * lines.shape[1] >= _LEAST_DIFFERENCES
        ),
        default=np.inf,
    )
    is_long = len(places) >= _LEAST_READ_OFF_ROWS and moves_strictly(lines)
    is_exact = scatter <= max(_READ_OFF if is_long else _ROUNDED, _NEGLIGIBLE * step)
    return is_exact, float(np.sqrt(max(scatter**2 - _ROUNDED**2, 0))) if is_exact else 0.0


def _scatter(places: Floats, lines: Floats, digits: Floats, order: int) -> float:
    """From divided differences, each scaled to what one last digit of noise would give it."""
    windows = sliding_window_view(places, order + 1)
    gaps = (windows[:, :, None] - windows[:, None]) / np.ptp(windows, axis=1)[:, None, None]
    values, units = (sliding_window_view(each, order + 1, axis=0) for each in (lines, digits))
    with np.errstate(all="ignore"):
        weights = 1 / (gaps + np.eye(order + 1)).prod(axis=2)[:, None]
        sizes = np.abs((weights * values).sum(axis=2)) / np.linalg.norm(weights * units, axis=2)
    kept = np.sort(sizes, axis=None)[: max(round(_KEPT_SHARE * sizes.size), _LEAST_DIFFERENCES)]
    return float(np.nan_to_num(np.linalg.norm(kept) / _norm(len(kept), sizes.size), nan=np.inf))


@lru_cache(64)
def _norm(kept: int, count: int) -> float:
    """That of the smallest of so many draws from the standard normal distribution."""
    quantile = NormalDist().inv_cdf
    return math.hypot(*(quantile(0.5 + (rank + 0.5) / count / 2) for rank in range(kept)))


def _last_digits(values: Floats) -> Floats:
    """What each was rounded to: so many decimals, a multiple of them, or significant digits."""
    written = [Decimal(str(each)).normalize() for each in values.ravel()]
    forms = [number.as_tuple() for number in written if number]
    if not forms:
        return np.ones(values.shape)
    last, most = min(int(form.exponent) for form in forms), max(len(f.digits) for f in forms)
    common = np.gcd.reduce(np.array([int(number.scaleb(-last)) for number in written], object))
    significant = [10.0 ** (number.adjusted() + 1 - most) * bool(number) for number in written]
    # The inputs are held as float32, so no value is known better than that.
    least = np.abs(values.ravel()) * 2.0**-24
    found = np.maximum(np.maximum(significant, least), float(Decimal(common).scaleb(last)))
    return np.asarray(found, float).reshape(values.shape)
