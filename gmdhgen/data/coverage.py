"""Whether a table's rows fill the box of its input ranges, or keep to a part of it."""

from itertools import combinations

import numpy as np
import scipy

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points

_PROBES = 512
_THIN = (1 / 4, 1 / 20)
_MOST_ROWS = 10_000
# An empty block is measured by the rows that it would hold, were they uniform. The largest
# among random rows would hold about 10.
_MOST_MISSING_ROWS = 30
_MOST_EMPTY_SHARE = 0.2


def fills_box(shares: Floats) -> bool:
    """`shares` has a row for each of the table's, with how far along its range each input is."""
    random = np.random.default_rng(0)
    shares = random.permutation(shares)[:_MOST_ROWS]
    rows, inputs = shares.shape
    # A grid's row stands for its cell.
    cells = np.array([1 / len(np.unique(column)) for column in shares.T])
    jittered = shares * (1 - cells) + cells * random.random(shares.shape)
    probes = box_points(np.array([[0.0] * inputs, [1.0] * inputs]), _PROBES, random)
    # Cubes, and slabs that are thin along one input.
    shapes = [np.ones(inputs), *(thin**along for thin in _THIN for along in np.eye(inputs))]
    empty = max(_largest_empty(jittered, probes, sides) for sides in shapes)
    # Among many inputs, these would miss a corner that only two of them avoid.
    for pair in map(list, combinations(range(inputs), 2)):
        empty = max(empty, _largest_empty(jittered[:, pair], probes[:, pair], np.ones(2)))
    return empty < min(_MOST_MISSING_ROWS / rows, _MOST_EMPTY_SHARE)


def _largest_empty(shares: Floats, probes: Floats, sides: Floats) -> float:
    """The volume of a block of this shape around a probe."""
    reach = scipy.spatial.KDTree(shares / sides).query(probes / sides, p=np.inf)[0][:, None] * sides
    return float(((probes + reach).clip(max=1) - (probes - reach).clip(min=0)).prod(axis=1).max())
