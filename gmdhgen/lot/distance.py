"""How far a unit lies from its lot."""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.lot.prior import Prior
from gmdhgen.lot.refittable import Refittable
from gmdhgen.lot.units import Units
from gmdhgen.lot.variation import orthonormal_basis

# Where coefficients move almost in step, the remaining variation has long tails, and sound units
# would seem far out. So each way of moving the outputs gets this share of its variance alone.
_OWN_SHARE = 0.01


def distances_from_lot(model: Refittable, lot: Units, prior: Prior, z: Floats) -> Floats:
    """In standard deviations, for each row of `z`. `lot` has rows from all over the inputs."""
    linear = model.smooth.linearised(model.inside(lot), np.tile(prior.mean, (len(lot), 1)))
    factor = np.linalg.solve(orthonormal_basis(linear), prior.factor)
    covariance = factor @ factor.T * (1 + _OWN_SHARE * np.eye(len(factor)))
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), factor @ z.T)
    return np.asarray(np.linalg.norm(whitened, axis=0))
