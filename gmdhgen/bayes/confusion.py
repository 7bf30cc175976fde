"""A classifier's hits and misses, and the limits that they must keep."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gmdhgen.arrays import Indices


@dataclass(frozen=True, eq=False)
class Confusion:
    """Rows by true class, then by predicted class."""

    counts: Indices

    @classmethod
    def of(cls, true: Indices, predicted: Indices, classes: int) -> "Confusion":
        counts = np.bincount(true * classes + predicted, minlength=classes * classes)
        return cls(counts.reshape(classes, classes))

    @property
    def rows(self) -> Indices:
        rows: Indices = self.counts.sum(axis=1)
        return rows

    @property
    def misses(self) -> Indices:
        return self.rows - self.counts.diagonal()

    @property
    def error_rate(self) -> float:
        return float(self.misses.sum() / self.rows.sum())

    @property
    def recalls(self) -> list[float | None]:
        """None for a class with no rows."""
        pairs = zip(self.counts.diagonal(), self.rows, strict=True)
        return [float(hits / rows) if rows else None for hits, rows in pairs]

    @property
    def never_predicted(self) -> list[int]:
        """The classes that occur, yet are no row's answer."""
        return [int(at) for at in np.flatnonzero((self.rows > 0) & ~self.counts.any(axis=0))]


@dataclass(frozen=True)
class Limits:
    max_error_rate: float | None = None
    min_recall: Mapping[int, float] = field(default_factory=dict)
    # In the unit of the search's `price`.
    max_price: float = math.inf

    def error_ratio(self, confusion: Confusion) -> float:
        """At most 1 when the error rate and every recall hold. No rows vouch for no recall."""
        rows, misses = confusion.rows, confusion.misses
        ratios = [
            misses[at] / allowed_misses(1 - recall, rows[at]) if rows[at] else math.inf
            for at, recall in self.min_recall.items()
        ]
        if self.max_error_rate is not None:
            ratios.append(misses.sum() / allowed_misses(self.max_error_rate, rows.sum()))
        return float(max(ratios, default=0.0))


def allowed_misses(share: float, rows: int) -> float:
    """Half a miss stands for none, so that a ratio to it stays finite."""
    # Rounded, or a recall of 0.9 would allow 9.999 misses in 100.
    return max(round(float(share * rows), 6), 0.5)
