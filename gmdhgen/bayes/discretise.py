"""Fayyad and Irani's supervised discretisation, on integers."""

import math

import numpy as np
from scipy.special import xlogy

from gmdhgen.arrays import Floats, Indices
from gmdhgen.bayes.examples import Codes

# Entropies this close, in nats a row, differ by rounding alone.
_SAME_ENTROPY = 1e-12


def thresholds(values: Codes, y: Indices, classes: int) -> tuple[int, ...]:
    """The cuts, rising. Each is a midpoint rounded down, and a bin's highest value."""
    distinct, rank = np.unique(values, return_inverse=True)
    counts = np.bincount(y * len(distinct) + rank, minlength=classes * len(distinct))
    # below[c, v] counts the rows of class c under the v-th distinct value.
    below = np.zeros((classes, len(distinct) + 1), np.intp)
    np.cumsum(counts.reshape(classes, -1), axis=1, out=below[:, 1:])
    sizes = np.arange(len(values) + 1)
    n_log_n = xlogy(sizes, sizes)

    cuts, runs = [], [(0, len(distinct))]
    while runs:
        start, stop = runs.pop()
        run = below[:, start : stop + 1] - below[:, start, None]
        if lower_values := _split(run, n_log_n):
            at = start + lower_values
            cuts.append((int(distinct[at - 1]) + int(distinct[at])) // 2)
            runs += [(start, at), (at, stop)]
    return tuple(sorted(cuts))


def _split(below: Indices, n_log_n: Floats) -> int:
    """How many of a run's values go under its cut, or 0 if no cut pays for itself."""
    if below.shape[1] <= 2:
        return 0

    def information(counts: Indices) -> Floats:
        nats: Floats = n_log_n[counts.sum(axis=0)] - n_log_n[counts].sum(axis=0)
        return nats

    whole, lower = below[:, -1:], below[:, 1:-1]
    rows = int(whole.sum())
    remaining = (information(lower) + information(whole - lower)) / rows
    best = int(np.argmax(remaining <= remaining.min() + _SAME_ENTROPY))

    parts = np.column_stack([whole, lower[:, best], whole[:, 0] - lower[:, best]])
    entropy, present = information(parts) / parts.sum(axis=0), np.count_nonzero(parts, axis=0)
    gain = entropy[0] - remaining[best]
    delta = math.log(3 ** int(present[0]) - 2) - (present * entropy) @ (1, -1, -1)
    return best + 1 if gain > max(_SAME_ENTROPY, (math.log(rows - 1) + delta) / rows) else 0
