"""Labelled rows of integers, as the chip would be given them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Indices
from gmdhgen.data.dataset import Dataset
from gmdhgen.signature import Signature

Codes = NDArray[np.int64]

MISSING = int(np.iinfo(np.int64).min)


@dataclass(frozen=True)
class Examples:
    """`x` holds counts for a numeric feature, value indices for a nominal one, or MISSING."""

    x: Codes
    y: Indices
    # For each feature, how many values it declares, or None if it is numeric.
    values: tuple[int | None, ...]
    classes: int
    # Rows with one number here are never split between fitting and judging.
    groups: Indices | None = None

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, chosen: Indices) -> "Examples":
        groups = None if self.groups is None else self.groups[chosen]
        return replace(self, x=self.x[chosen], y=self.y[chosen], groups=groups)


def examples_of(data: Dataset, signature: Signature) -> Examples:
    counts = np.asfortranarray(data.x, np.int64)
    counts[counts == signature.inputs[0].missing_code] = MISSING
    values = tuple(len(column.labels) or None for column in signature.inputs)
    classes = len(signature.output.labels)
    return Examples(counts, data.y.astype(np.intp), values, classes, data.groups)
