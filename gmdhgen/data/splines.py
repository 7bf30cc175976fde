"""Cubic pieces through rows. scipy.interpolate takes longer to load than a small fit to run.

`places` rise, and `values` has one entry or one row for each.
"""

import numpy as np
from scipy.linalg.lapack import dgtsv

from gmdhgen.arrays import Floats


class Cubics:
    """With these slopes at the places. The outer pieces go on beyond the ends."""

    def __init__(self, places: Floats, values: Floats, slopes: Floats) -> None:
        widths, secants = _gaps(places, values)
        excess = (slopes[:-1] + slopes[1:] - 2 * secants) / widths
        self._places = places
        self._terms = values, slopes, (secants - slopes[:-1]) / widths - excess, excess / widths

    def __call__(self, wanted: Floats) -> Floats:
        piece = self._places[1:-1].searchsorted(wanted, "right")
        start, slope, square, cube = (each.take(piece, axis=0) for each in self._terms)
        along = wanted - self._places[piece]
        along = along[..., None] if self._terms[0].ndim > 1 else along
        return np.asarray(start + along * (slope + along * (square + along * cube)))


def spline(places: Floats, values: Floats) -> Cubics:
    return Cubics(places, values, spline_slopes(places, values))


def spline_slopes(places: Floats, values: Floats) -> Floats:
    """The bend is continuous, and the two outer pieces at each end are one cubic (not-a-knot)."""
    widths, secants = _gaps(places, values)
    if len(places) == 2:
        return secants[[0, 0]]
    sums = np.empty(values.shape)
    sums[1:-1] = 3 * (widths[1:] * secants[:-1] + widths[:-1] * secants[1:])
    if len(places) == 3:
        middle = sums[1] / (3 * widths.sum(axis=0))
        return np.array([2 * secants[0] - middle, middle, 2 * secants[1] - middle])
    gaps = widths.ravel()
    first, last = gaps[0] + gaps[1], gaps[-1] + gaps[-2]
    for end, inner, both in ((0, 1, first), (-1, -2, last)):
        own = (gaps[end] + 2 * both) * gaps[inner] * secants[end]
        sums[end] = (own + gaps[end] ** 2 * secants[inner]) / both
    diagonal = np.concatenate([gaps[1:2], 2 * (gaps[:-1] + gaps[1:]), gaps[-2:-1]])
    below, above = np.append(gaps[1:], last), np.append(first, gaps[:-1])
    return np.asarray(dgtsv(below, diagonal, above, sums)[3])


def pchip_slopes(places: Floats, values: Floats) -> Floats:
    """Fritsch and Butland's, with which each piece stays between its two rows."""
    widths, secants = _gaps(places, values)
    if len(places) == 2:
        return secants[[0, 0]]
    slopes, before, after = np.empty(values.shape), secants[:-1], secants[1:]
    first, second = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    with np.errstate(all="ignore"):
        harmonic = (first + second) / (first / before + second / after)
    slopes[1:-1] = np.where(np.sign(before) * np.sign(after) > 0, harmonic, 0)
    for end, inner in ((0, 1), (-1, -2)):
        own = secants[end]
        parabola = own + (own - secants[inner]) * widths[end] / (widths[end] + widths[inner])
        slopes[end] = np.clip(parabola, np.minimum(3 * own, 0), np.maximum(3 * own, 0))
    return slopes


def polynomial_at(places: Floats, values: Floats, wanted: float) -> Floats:
    """Lagrange's polynomial through a few rows, whose places may be in any order."""
    is_own = np.eye(len(places), dtype=bool)
    shares = (wanted - places) / np.where(is_own, 1, places[:, None] - places)
    return np.asarray(np.where(is_own, 1, shares).prod(axis=1) @ values)


def _gaps(places: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Their widths and their secants' slopes."""
    widths = (places[1:] - places[:-1]).reshape(-1, *[1] * (values.ndim - 1))
    if not (widths > 0).all():
        raise ValueError("a spline's places must rise")
    return widths, (values[1:] - values[:-1]) / widths
