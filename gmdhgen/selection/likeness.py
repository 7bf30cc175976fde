"""Tells a model's own misses from the rows' noise, by how alike they are on neighbouring rows."""

import numpy as np
import scipy

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset

_MOST_ROWS = 4000
# Between the misses of neighbours. It is at most the share of their variance that is no noise.
_LEAST_CORRELATION = 0.35


class Likeness:
    """A miss that the nearest row shares is the model's own. `rows` is a sample of the table."""

    def __init__(self, table: Dataset) -> None:
        self.rows = table.at_most(_MOST_ROWS)
        points = self.rows.x / (np.ptp(self.rows.x, axis=0) + 1e-300)
        nearest, second = (
            scipy.spatial.KDTree(points).query(points, 2)[1].clip(max=len(points) - 1).T
        )
        # Among repeats of one input, a row need not be its own nearest.
        self._neighbours = np.where(nearest == np.arange(len(points)), second, nearest)

    def is_shared(self, misses: Floats) -> bool:
        return bool(misses @ misses[self._neighbours] > _LEAST_CORRELATION * misses @ misses)
