"""New inputs among a table's own, at which a teacher can be asked."""

import numpy as np
import scipy

from gmdhgen.arrays import Floats
from gmdhgen.data.box import likely_box

_SWAPPED_SHARE = 0.6
_OUTWARD_SHARE = 0.3


def points_around(
    x: Floats, positions: Floats, count: int, random: np.random.Generator, neighbours: int = 50
) -> Floats:
    """Each mixes a row with a neighbour, input by input, or steps as far the other way."""
    start = random.permutation(max(count, len(x)))[:count] % len(x)
    distinct, repeats = np.unique(start, return_inverse=True)
    near = scipy.spatial.KDTree(positions).query(positions[distinct], min(neighbours, len(x)))[1]
    neighbour = near[repeats, random.integers(near.shape[1], size=count)]
    shares = random.random((count, x.shape[1]))
    # Whole swaps keep a column that has only a few settings mostly on those settings.
    shares = np.where(random.random(shares.shape) < _SWAPPED_SHARE, shares.round(), shares)
    shares *= np.where(random.random((count, 1)) < _OUTWARD_SHARE, -1, 1)
    low, high = likely_box(x)
    return np.asarray((x[start] + shares * (x[neighbour] - x[start])).clip(low, high))
