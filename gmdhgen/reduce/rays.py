"""Finds a centre from which two inputs' output is constant, or grows evenly, along every ray."""

from typing import NamedTuple

import numpy as np
import scipy

from gmdhgen.angles import short_way
from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import sample_indices
from gmdhgen.reduce.curve import HOLDS, nearly_all
from gmdhgen.reduce.problem import Problem

_LEAST_ROWS, _MOST_ROWS = 200, 8000
_PATCHES, _PATCH_ROWS = 160, 16
# Euler's identity may miss by this share of its terms, as the slopes are only estimated.
_ROUGHLY = 0.02
_SMOOTH_SHARE = 0.8


class Rays(NamedTuple):
    """The output is `rest` + distance from `centre` ^ `power` * a curve of the angle."""

    centre: Floats
    power: int
    rest: float


def rays_of(problem: Problem) -> Rays | None:
    rows = sample_indices(len(problem.y), _MOST_ROWS)
    x = np.column_stack([each.real[rows] for each in problem.operands])
    y, tolerance = problem.y[rows], problem.tolerance[rows]
    if len(rows) < _LEAST_ROWS or not (guess := _by_euler(x, y, problem.turn)):
        return None
    spans = np.append(np.ptp(x, axis=0), np.ptp(y))

    def moved(steps: Floats) -> Rays:
        shifts = np.append(steps, 0)[:3] * spans
        return Rays(guess.centre + shifts[:2], guess.power, guess.rest + shifts[2])

    def roughness(steps: Floats) -> float:
        misses = np.sort(np.abs(_misses(moved(steps), x, y, problem.turn) / tolerance))
        return float(misses[: int(_SMOOTH_SHARE * len(misses))].mean())

    start = np.zeros(2 + guess.power)
    simplex = np.vstack([start, 1e-3 * np.eye(len(start))])
    options = {"initial_simplex": simplex, "xatol": 1e-3 / spans[:2].max(), "fatol": np.inf}
    found = moved(
        scipy.optimize.minimize(roughness, start, method="Nelder-Mead", options=options).x
    )
    return found if nearly_all(_misses(found, x, y, problem.turn) / tolerance) <= HOLDS else None


def _by_euler(x: Floats, y: Floats, turn: float | None) -> Rays | None:
    """Along a ray, the distance times the slope is the power times the output less its rest."""
    at, slopes, value = _slopes(x, y, turn)
    sizes = np.abs(slopes) @ np.ptp(x, axis=0) + 1e-300
    # A plane has every point for a centre, and needs no reduction.
    if np.median(np.abs(slopes - np.median(slopes, axis=0)) @ np.ptp(x, axis=0) / sizes) < _ROUGHLY:
        return None
    for power in (0,) if turn else (0, 1):
        terms = np.column_stack([slopes, -np.ones(len(at))])[:, : 2 + power] / sizes[:, None]
        wanted, kept = ((at * slopes).sum(axis=1) - power * value) / sizes, slice(None)
        for _ in range(4):
            found = np.linalg.lstsq(terms[kept], wanted[kept], rcond=None)[0]
            misses = np.abs(terms @ found - wanted)
            kept = np.argsort(misses)[: 2 * len(at) // 3]  # type: ignore[assignment]
        parts = np.abs((at - found[:2]) * slopes).sum(axis=1) / sizes
        if np.median(misses) < _ROUGHLY * np.median(parts):
            return Rays(found[:2], power, float(found[2]) if power else 0.0)
    return None


def _slopes(x: Floats, y: Floats, turn: float | None) -> tuple[Floats, Floats, Floats]:
    """Some rows, the slopes there by a quadratic through their neighbours, and their values."""
    spans, middles = np.ptp(x, axis=0), sample_indices(len(y), _PATCHES)
    near = scipy.spatial.KDTree(x / spans).query(x[middles] / spans, _PATCH_ROWS)[1]
    a, b = np.moveaxis((x[near] - x[middles, None]) / spans, -1, 0)
    terms = np.stack([a, b, a * a, a * b, b * b], axis=-1)
    rises = short_way(y[near] - y[middles, None], turn)
    slopes = (np.linalg.pinv(terms) @ rises[..., None])[:, :2, 0] / spans
    # A row on an edge has neighbours only along it.
    is_inner = np.linalg.matrix_rank(terms) == terms.shape[-1]
    is_inner |= not is_inner.any()
    return x[middles][is_inner], slopes[is_inner], y[middles][is_inner]


def _misses(rays: Rays, x: Floats, y: Floats, turn: float | None) -> Floats:
    """Of each row, from the straight line between its two neighbours by angle."""
    a, b = (x - rays.centre).T
    angles, sizes = np.arctan2(b, a), np.hypot(a, b).clip(min=1e-9) ** rays.power
    order = np.argsort(angles)
    angles, values = angles[order], ((y - rays.rest) / sizes)[order]
    rises, widths = short_way(np.diff(values), turn), np.diff(angles) + 1e-12
    misses = np.zeros(len(y))
    misses[order[1:-1]] = rises[:-1] - (rises[:-1] + rises[1:]) * widths[:-1] / (
        widths[:-1] + widths[1:]
    )
    return np.asarray(misses * sizes)
