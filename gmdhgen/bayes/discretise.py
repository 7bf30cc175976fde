"""Where to cut a numeric feature: by Fayyad and Irani's rule, or into even shares."""

import heapq
import math
from collections.abc import Callable

import numpy as np
import scipy

from gmdhgen.arrays import Floats, Indices
from gmdhgen.bayes.examples import Codes
from gmdhgen.signature import MOST_LABELS

# Entropies this close, in nats a row, differ by rounding alone.
_SAME_ENTROPY = 1e-12


# From a feature's values, their classes and the number of classes, to its cuts.
Cutter = Callable[[Codes, Indices, int], tuple[int, ...]]


def thresholds(
    values: Codes, y: Indices, classes: int, most_bins: int = MOST_LABELS
) -> tuple[int, ...]:
    """The cuts, rising. Each is a midpoint rounded down, and a bin's highest value.

    The cuts that tell most are made first, so those are what `most_bins` leaves.
    """
    distinct, rank = np.unique(values, return_inverse=True)
    counts = np.bincount(y * len(distinct) + rank, minlength=classes * len(distinct))
    # below[c, v] counts the rows of class c under the v-th distinct value.
    below = np.zeros((classes, len(distinct) + 1), np.intp)
    np.cumsum(counts.reshape(classes, -1), axis=1, out=below[:, 1:])
    sizes = np.arange(len(values) + 1)
    n_log_n = scipy.special.xlogy(sizes, sizes)

    cuts: list[int] = []
    offers: list[tuple[float, int, int, int]] = []

    def consider(start: int, stop: int) -> None:
        if found := _split(below[:, start : stop + 1] - below[:, start, None], n_log_n):
            lower_values, nats = found
            heapq.heappush(offers, (-nats, start, start + lower_values, stop))

    consider(0, len(distinct))
    while offers and len(cuts) + 1 < most_bins:
        _, start, at, stop = heapq.heappop(offers)
        cuts.append((int(distinct[at - 1]) + int(distinct[at])) // 2)
        consider(start, at)
        consider(at, stop)
    return tuple(sorted(cuts))


def even_thresholds(values: Codes, y: Indices, classes: int, bins: int) -> tuple[int, ...]:
    """Cuts into even shares of the rows, where every class weighs the same however rare.

    A rare class pays for few of Fayyad and Irani's cuts, and its last rows then share a bin with
    most of all others. These cuts are made only in a feature that has one of those.
    """
    if not thresholds(values, y, classes, most_bins=2):
        return ()
    distinct, rank = np.unique(values, return_inverse=True)
    below = np.cumsum(np.bincount(rank, 1 / np.bincount(y)[y]))
    last = np.searchsorted(below, below[-1] * np.arange(1, bins) / bins)
    last = np.unique(last.clip(max=len(distinct) - 2))
    return tuple(((distinct[last] + distinct[last + 1]) // 2).tolist())


def _split(below: Indices, n_log_n: Floats) -> tuple[int, float] | None:
    """How many of a run's values go under its cut, and the gain, if a cut pays for itself."""
    if below.shape[1] <= 2:
        return None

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
    pays = gain > max(_SAME_ENTROPY, (math.log(rows - 1) + delta) / rows)
    return (best + 1, float(gain * rows)) if pays else None
