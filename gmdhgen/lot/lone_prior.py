"""A prior for a model that was fitted to one unit, so that nothing is known of their variation.

It is a guess: another unit differs most in offset and gain, less in their drifts, and least
in all else. It steadies a refit, but is no evidence.
"""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.lot.prior import Prior
from gmdhgen.lot.refittable import Refittable
from gmdhgen.lot.units import Units

_POINTS = 400
# Against a change of offset or gain.
_DRIFT = 0.2
_ANY_CHANGE = 0.01
# How much a unit may differ, in ranges of the output, and how much noisier it may be.
_SIZES = np.geomspace(0.3, 3e-4, 7)
_NOISES = np.geomspace(1, 1e4, 17)


def lone_prior(model: Refittable, unit: Units, rmse: float) -> Prior:
    """`rmse` is the model's own. The size of the change is the one that explains `unit` best."""
    mean = np.array(model.program.core.coefficients(), float)
    span = float(np.ptp(model.signature.output.observed)) or float(np.ptp(unit.y)) or 1.0
    shape = _shape(model, mean, span)
    misses, jacobian = (each[0] for each in model.smooth.linearised(model.inside(unit), mean[None]))
    directions, strengths, _ = np.linalg.svd(jacobian @ shape, full_matrices=False)
    along = directions.T @ misses
    rest = max(misses @ misses - along @ along, 0.0)
    least = max(rmse, 1e-7 * span) * float(np.median(unit.weights))

    def surprise(size: float, noise: float) -> float:
        variances = noise**2 + np.square(size * strengths)
        beside = rest / noise**2 + (len(misses) - len(along)) * np.log(noise**2)
        return float((np.square(along) / variances + np.log(variances)).sum() + beside)

    # A large change is not quite linear, which would pass for noise. So noise is settled after.
    size = min(_SIZES, key=lambda size: min(surprise(size, least * more) for more in _NOISES))
    prior = Prior(mean, size * shape, least)
    for _ in range(2):
        found = model.posterior(unit, prior)
        left = model.smooth.misses(model.inside(unit), prior.coefficients(found.z))
        noise = np.sqrt(np.square(left).sum() / max(left.size - found.freedom[0], 1))
        prior = prior._replace(noise=max(least, float(noise)))
    return prior


def _shape(model: Refittable, mean: Floats, span: float) -> Floats:
    """The prior's factor, for a change as large as the output's range."""
    low, high = box = np.array([column.observed for column in model.signature.inputs]).T
    x = box_points(box, _POINTS, np.random.default_rng(0))
    probes = model.inside(Units(x[None], np.zeros((1, len(x))), np.ones((1, len(x)))))
    outputs, jacobian = (each[0] for each in model.smooth.linearised(probes, mean[None]))
    level = ((outputs - np.median(outputs)) / span).clip(-1, 1)[:, None]
    inputs = (2 * x - low - high) / np.where(high > low, high - low, np.inf)
    changes = np.hstack([level**0, level, _DRIFT * np.hstack([inputs, level * inputs, level**2])])
    # A coefficient that hardly shows in the output would otherwise run far for a small gain.
    shown = span / (np.sqrt(np.square(jacobian).mean(axis=0)) + 1e-300)
    widths = np.minimum(np.minimum(5 * np.abs(mean) + shown, 1e3 * shown), model.high - model.low)
    slopes = jacobian * widths / (span * _ANY_CHANGE * np.sqrt(len(x)))
    doubt = np.linalg.inv(np.eye(len(mean)) + slopes.T @ slopes)
    moves = doubt @ slopes.T @ changes / (_ANY_CHANGE * np.sqrt(len(x)))
    root = np.linalg.cholesky((doubt + doubt.T) / 2 + moves @ moves.T)
    return np.asarray(widths[:, None] * root)
