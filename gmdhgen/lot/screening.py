"""Predicts which steps would help a lot most, without fitting them."""

from functools import reduce

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.lot.gradients import Smooth
from gmdhgen.lot.structure import LotStructure, Step
from gmdhgen.lot.units import Units
from gmdhgen.lot.variation import LotFit, orthonormal_basis

# A step whose effect the present coefficients can mimic all but this share of is no new step.
_LEAST_NOVELTY = 1e-9
_BLOCK = 256


def gains(structure: LotStructure, fit: LotFit, units: Units, steps: list[Step]) -> Floats:
    """For each step, the fall in the squared misses, in units of the noise."""
    smooth = Smooth(structure.function)
    values = smooth.values(units.x, fit.coefficients)
    slopes = smooth.slopes(values, units.weights)
    jacobian = fit.linear.jacobian @ orthonormal_basis(fit.linear)
    own_slopes = fit.linear.jacobian @ fit.prior.factor / fit.noise
    precision = np.eye(len(fit.mean)) + own_slopes.mT @ own_slopes
    absorbing = np.linalg.solve(precision, own_slopes.mT)

    def unabsorbed(effects: Floats) -> Floats:
        return np.asarray(effects - own_slopes @ (absorbing @ effects))

    def effect(step: Step) -> Floats:
        factors = [units.x[..., -1 - at] if at < 0 else values[at] for at in step.factors]
        return reduce(np.multiply, factors + [values[step.place]] * step.scales, slopes[step.place])

    pooled, left = jacobian.reshape(-1, len(fit.mean)), unabsorbed(jacobian)
    mean_shifts = np.linalg.pinv(pooled.T @ left.reshape(pooled.shape), 1e-14, hermitian=True)
    found = []
    for start in range(0, len(steps), _BLOCK):
        effects = np.stack([effect(step) for step in steps[start : start + _BLOCK]], axis=-1)
        flat = effects.reshape(len(pooled), -1)
        # What the lot's mean can mimic is taken out first, and then what each unit can.
        novel = flat - pooled @ (pooled.T @ flat) / len(units)
        is_new = np.square(novel).sum(axis=0) > _LEAST_NOVELTY * np.square(flat).sum(axis=0)
        effects = novel.reshape(effects.shape)
        effects -= jacobian @ (mean_shifts @ (left.reshape(pooled.shape).T @ novel))
        pulls = np.einsum("uns,un->us", effects, fit.linear.misses) / fit.noise
        sizes = np.einsum("uns,uns->us", effects, unabsorbed(effects)).clip(min=1e-300)
        alike = np.square(pulls.sum(axis=0)) / sizes.sum(axis=0)
        each_its_own = (np.square(pulls) / sizes).sum(axis=0) - 1.5 * len(units)
        found.append(np.where(is_new, np.maximum(alike, each_its_own), 0.0))
    return np.asarray(np.nan_to_num(np.concatenate(found), posinf=0.0))
