"""A quick look at how well a table's rows foretell their neighbours."""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset, sample_indices

_ASKED_ROWS = 200
_MOST_ROWS = 20_000
_MOST_QUADRATIC_INPUTS = 6
_MOST_INPUTS = 12
_ROWS_A_TERM = 2.5


def local_misses(data: Dataset) -> Floats | None:
    """Of some rows, each by a polynomial through its nearest others. None with too many inputs."""
    data = data.at_most(_MOST_ROWS)
    x = data.x[:, np.ptp(data.x, axis=0) > 0]
    inputs = x.shape[1]
    if not 0 < inputs <= _MOST_INPUTS:
        return None
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    first, second = np.triu_indices(inputs if inputs <= _MOST_QUADRATIC_INPUTS else 0)
    count = min(round(_ROWS_A_TERM * (1 + inputs + len(first))), len(x) - 1)
    asked = sample_indices(len(x), _ASKED_ROWS)
    distances = np.square(x).sum(axis=1) - 2 * x[asked] @ x.T
    distances[np.arange(len(asked)), asked] = np.inf
    near = distances.argpartition(count - 1, axis=1)[:, :count]
    offsets = x[near] - x[asked, None]
    offsets /= np.abs(offsets).max(axis=(1, 2), keepdims=True) + 1e-300
    ones = np.ones((*near.shape, 1))
    terms = np.concatenate([ones, offsets, offsets[..., first] * offsets[..., second]], axis=2)
    gram = terms.mT @ terms + 1e-6 * np.eye(terms.shape[2])
    y = data.y - data.y.mean()
    return np.asarray(y[asked] - np.linalg.solve(gram, terms.mT @ y[near, None])[:, 0, 0])
