"""Draws inputs that a further row of a table might have.

Columns that move together, such as the sizes of one specimen, form a factor. A new row takes each
factor's setting from another row, as the empty cells of a designed experiment do.
"""

import numpy as np
import scipy

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.box import likely_box
from gmdhgen.data.neighbours import points_around

_MOST_BINS = 6
# In standard deviations of what independent columns show.
_SURE = 4.0
_NEIGHBOURS = 12


def factors_of(x: Floats) -> list[Indices]:
    """The columns of each factor, by a chi-squared test and the rank correlation of each pair."""
    rows, ranks = len(x), _ranks(x)
    bins = min(_MOST_BINS, int(np.sqrt(rows / 4)))
    members = []
    for column in ranks.T:
        cells = np.unique((column * bins).astype(int), return_inverse=True)[1]
        members.append(np.eye(cells.max() + 1)[cells])

    def excess(one: Floats, other: Floats) -> float:
        expected = np.outer(one.sum(axis=0), other.sum(axis=0)) / rows
        freedom = max((one.shape[1] - 1) * (other.shape[1] - 1), 1)
        chi_squared = (np.square(one.T @ other - expected) / expected).sum()
        return float(np.sqrt(2 * chi_squared) - np.sqrt(2 * freedom - 1))

    tied = np.array([[excess(one, other) for other in members] for one in members])
    tied = np.maximum(tied, np.abs(np.corrcoef(ranks.T)) * np.sqrt(rows))
    count, labels = scipy.sparse.csgraph.connected_components(tied > _SURE)
    return [np.flatnonzero(labels == each) for each in range(count)]


def rows_like(x: Floats, count: int, between: float, random: np.random.Generator) -> Floats:
    """A share `between` of them may also lie between the settings that the rig was run at."""
    found, ranks = np.empty((count, x.shape[1])), _ranks(x)
    is_free = random.random(count) < between
    for columns in factors_of(x):
        _, first, repeats = np.unique(x[:, columns], True, False, True, axis=0)
        own = x[:, columns]
        found[:, columns] = own[random.permutation(max(count, len(x)))[:count] % len(x)]
        # Good and Turing: a setting is new about as often as the rows have one only once.
        is_new = random.random(count) < np.count_nonzero(repeats == 1) / len(x)
        is_new |= is_free & (random.random(count) < 0.5)
        if is_new.any():
            near = min(_NEIGHBOURS, max(len(first) // 4, 3))
            new = points_around(own[first], ranks[first][:, columns], is_new.sum(), random, near)
            found[np.ix_(is_new, columns)] = new.clip(*likely_box(own))
    return found


def _ranks(x: Floats) -> Floats:
    """From 0 to 1, and equal for equal values."""
    ordered = np.sort(x, axis=0)
    ends = [
        [np.searchsorted(known, column, side) for known, column in zip(ordered.T, x.T, strict=True)]
        for side in ("left", "right")
    ]
    return np.asarray(np.mean(ends, axis=0).T / len(x))
