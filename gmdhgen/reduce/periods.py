"""A curve that repeats: one period of it will do."""

import math
from functools import partial

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.zoom import least_near
from gmdhgen.reduce.curve import HOLDS, PROBES, Curve, nearly_all
from gmdhgen.reduce.mirrors import mirror_between
from gmdhgen.reduce.problem import Operand, Problem, in_whole_bytes

_SAMPLES = 2**13
_LEAST_PERIODS = 1.5
# A shift that leaves under this share of the variance is worth a closer look.
_ALIKE = 0.1
_MOST_TRIED = 4


def periodic(problem: Problem, curve: Curve) -> Problem | None:
    if not (period := _period(curve)):
        return None
    to, (at, real, blur), start = problem.to, problem.operand, curve.low
    # With a mirror in its middle, the period can be halved.
    if mirror := mirror_between(curve, start + period / 2, start + period, period / 2):
        start = mirror.centre - period / 2
    whole = 2 ** max(round(np.log2(period)), 1)
    # Seven times 512 is eight times 448, so the long shift alone would not do.
    if all(_misfits(curve, share, np.array([whole]))[0] <= HOLDS for share in (0.0, 1.0)):
        phase = to.low_bits(to.offset(at, -round(start)), whole.bit_length() - 1)
        turned = real - round(start)
    else:
        needed = problem.bits_for((real - start) / period % 1)
        whole, (low, high) = 2 ** in_whole_bytes(needed + 1), to.ends(at)
        # Whole periods before the range, so that the product has no sign.
        origin = round(start - period * math.ceil((start - low) / period))
        gain, away = whole / period, to.offset(at, -origin)
        drift = (high - origin) * abs(round(2**32 / period) / 2**32 * whole - gain)
        if drift <= 0.5 * whole / 2**needed:
            turns = to.apply("multiply_low", away, to.number(round(2**32 / period)))
            phase = to.shifted(turns, whole.bit_length() - 33)
        else:
            phase, drift = to.low_bits(to.scaled(away, gain), whole.bit_length() - 1), 0.25
        turned, blur = (real - origin) * gain - 0.5, blur * gain + 0.5 + drift
    counts = to.values[phase]
    near = counts + (turned - counts + whole / 2) % whole - whole / 2
    return problem.on(Operand(phase, near, blur), "one period")


def _period(curve: Curve) -> float | None:
    step = curve.span / (_SAMPLES - 1)
    y = curve(curve.low + step * np.arange(_SAMPLES))
    y -= y.mean()
    lags = np.arange(int(_SAMPLES / _LEAST_PERIODS))
    products = np.fft.irfft(np.abs(np.fft.rfft(y, 2 * _SAMPLES)) ** 2)[lags]
    squares = np.cumsum(y**2)
    overlap = squares[-1 - lags] + squares[-1] - np.append(0, squares)[lags]
    unlike = 1 - 2 * products / (overlap + 1e-300)
    is_dip = (unlike[1:-1] < np.minimum(unlike[:-2], _ALIKE)) & (unlike[1:-1] <= unlike[2:])
    # Every smooth curve is like itself a little further on.
    is_dip &= np.maximum.accumulate(unlike)[1:-1] > 0.5
    for lag in np.flatnonzero(is_dip)[:_MOST_TRIED] + 1:
        period = least_near(partial(_misfits, curve, 0.0), lag * step, step)
        if _misfits(curve, 0.0, np.array([period]))[0] <= HOLDS:
            return least_near(partial(_misfits, curve, 1.0), period, step * period / curve.span)
    return None


def _misfits(curve: Curve, share: float, periods: Floats) -> Floats:
    """A period on or, with a `share` of 1, as many periods on as the range has room for."""
    count = max(int(share * (curve.span / periods.max() - 0.5)), 1)
    shifts = count * periods[:, None]
    first = curve.low + (curve.span - shifts) * PROBES
    return nearly_all((curve(first + shifts) - curve(first)) / curve.tolerance(first))
