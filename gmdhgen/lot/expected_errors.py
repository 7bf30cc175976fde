"""The errors to expect of a refitted unit, all over the range that its lot was measured on.

A few points cannot show the error between and beyond them, but the lot can: its variation says
what those points leave open, and its noise what no refit removes.
"""

import numpy as np
from msgspec.structs import replace

from gmdhgen.lot.prior import Posterior, Prior
from gmdhgen.lot.refittable import Refittable
from gmdhgen.lot.units import Units
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Errors, Variation
from gmdhgen.selection.criteria import measure

# The lot's noise counts for so many rows, beside the unit's own misses.
_LOT_ROWS = 3
# The largest error allows for this many standard deviations of what the points leave open.
_DEVIATIONS = 2.5


def prior_of(lot: Variation) -> Prior:
    return Prior(np.array(lot.mean), np.array(lot.factor), lot.noise)


def expected_errors(
    model: Refittable, lot: Variation, unit: Units, found: Posterior, probes: Units, budget: Budget
) -> Errors:
    prior = prior_of(lot)
    coefficients = prior.coefficients(found.z)
    squares = np.square((model.answers(unit, coefficients) - unit.y) * unit.weights).sum()
    spare = unit.y.size - found.freedom[0]
    noisier = np.sqrt(max((_LOT_ROWS + squares / lot.noise**2) / (_LOT_ROWS + spare), 1))
    slopes = model.smooth.linearised(model.inside(probes), coefficients).jacobian[0] @ prior.factor
    doubt = np.sqrt(np.einsum("nk,kl,nl->n", slopes, found.doubt[0], slopes).clip(min=0))
    true, sizes = probes.y[0], noisier / probes.weights[0]
    usual, peaks = (
        measure(true + sizes * misses, true, len(prior.mean), budget)
        for misses in (
            np.hypot(lot.noise, doubt),
            np.hypot(lot.peak * lot.noise, _DEVIATIONS * doubt),
        )
    )
    return replace(usual, max_abs_error=peaks.max_abs_error, max_rel_error=peaks.max_rel_error)
