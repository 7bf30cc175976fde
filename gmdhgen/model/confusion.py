"""A classifier's errors: how often it takes each class for each other."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from gmdhgen.arrays import Values


class Confusion(NamedTuple):
    """`counts` holds rows by true class, then by predicted class."""

    labels: tuple[str, ...]
    counts: tuple[tuple[Annotated[int, Meta(ge=0)], ...], ...]

    @classmethod
    def of(cls, labels: Sequence[str], true: Values, predicted: Values) -> "Confusion":
        classes = len(labels)
        pairs = true.astype(np.intp) * classes + predicted.astype(np.intp)
        counts = np.bincount(pairs, minlength=classes * classes).reshape(classes, classes)
        return cls(tuple(labels), tuple(map(tuple, counts.tolist())))

    @property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.labels, map(sum, self.counts), strict=True))

    @property
    def misses(self) -> dict[str, int]:
        return {label: n - self.counts[at][at] for at, (label, n) in enumerate(self.rows.items())}

    @property
    def error_rate(self) -> float:
        return sum(self.misses.values()) / sum(self.rows.values())

    @property
    def recalls(self) -> dict[str, float | None]:
        """None for a class with no rows."""
        misses = self.misses
        return {label: (n - misses[label]) / n if n else None for label, n in self.rows.items()}

    @property
    def never_predicted(self) -> list[str]:
        """The classes that occur, yet are no row's answer."""
        answers = zip(self.rows.items(), zip(*self.counts, strict=True), strict=True)
        return [label for (label, rows), given in answers if rows and not any(given)]

    def recall_ratio(self, label: str, least: float) -> float:
        """At most 1 when the class's recall holds. With no rows, no recall is shown."""
        rows = self.rows[label]
        return self.misses[label] / allowed_misses(1 - least, rows) if rows else math.inf


def allowed_misses(share: float, rows: int) -> float:
    """Half a miss stands for none, so that a ratio to it stays finite."""
    # Rounded, or a recall of 0.9 would allow 9.999 misses in 100.
    return max(round(float(share * rows), 6), 0.5)
