"""A curve that is the same, or upside down, on the two sides of a centre: half of it will do."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.zoom import least_near
from gmdhgen.reduce.curve import HOLDS, PROBES, Curve, dips, nearly_all
from gmdhgen.reduce.problem import Operand, Problem

# A centre nearer to an end than this share of the range saves too little.
_LEAST_SIDE = 0.28
_LEAST_SPARED = 0.15
_CENTRES = 121
_MOST_CENTRE_BITS = 4


class Mirror(NamedTuple):
    centre: float
    is_odd: bool


def mirrored(problem: Problem, curve: Curve) -> Problem | None:
    side = _LEAST_SIDE * curve.span
    if not (mirror := mirror_between(curve, curve.low + side, curve.high - side)):
        return None
    # Any line is its own mirror image, but a table would spend nothing on it.
    reach = min(mirror.centre - curve.low, curve.high - mirror.centre)
    spared = max(curve.pieces(mirror.centre + np.linspace(0, reach, n)).sum() for n in (4, 32))
    if spared <= max(_LEAST_SPARED * curve.pieces(np.linspace(curve.low, curve.high, 64)).sum(), 2):
        return None
    to, (at, real, blur) = problem.to, problem.operand
    misfit = partial(_misfits, curve, mirror.is_odd, np.inf)
    enough = max(problem.share / 2, 1.5 * misfit(np.array([mirror.centre]))[0])
    for bits in range(_MOST_CENTRE_BITS + 1):
        centre = round(mirror.centre * 2**bits)
        if misfit(np.array([centre / 2**bits]))[0] <= enough:
            break
    at = to.shifted(at, bits)
    is_below = to.values[at] < centre
    away = np.where(is_below, -1, 1) * (real * 2**bits - centre)
    if mirror.is_odd:
        lower, upper, _ = _pairs(curve, np.array([mirror.centre]), np.inf)
        # What is left is then the higher side, which often needs no sign.
        sides = (at, to.number(centre))
        where = sides if upper.mean() < lower.mean() else (sides[1], sides[0])
        problem = problem.reflected(where, float(np.median(lower + upper)))
    return problem.on(Operand(to.distance(at, centre), away, blur * 2**bits))


def mirror_between(curve: Curve, first: float, last: float, reach: float = np.inf) -> Mirror | None:
    """The one nearest to the middle of those ends. It must hold for `reach` on either side."""
    centres, found = np.linspace(first, last, _CENTRES), []
    for is_odd in (False, True):
        misfit = partial(_misfits, curve, is_odd, reach)
        for at in dips(misfit(centres), 3):
            centre = least_near(misfit, centres[at], centres[1] - centres[0])
            if misfit(np.array([centre]))[0] <= HOLDS:
                found.append(Mirror(centre, is_odd))
    return min(found, key=lambda each: abs(2 * each.centre - first - last), default=None)


def _pairs(curve: Curve, centres: Floats, reach: float) -> tuple[Floats, Floats, Floats]:
    """For each centre: values below it, as far above it, and their tolerances."""
    room = np.minimum(centres - curve.low, curve.high - centres).clip(max=reach)
    below, above = (centres[:, None] + sign * room[:, None] * PROBES for sign in (-1, 1))
    return curve(below), curve(above), curve.tolerance(above)


def _misfits(curve: Curve, is_odd: bool, reach: float, centres: Floats) -> Floats:
    lower, upper, tolerance = _pairs(curve, centres, reach)
    if is_odd:
        lower = np.median(lower + upper, axis=1, keepdims=True) - lower
    return nearly_all((upper - lower) / tolerance)
