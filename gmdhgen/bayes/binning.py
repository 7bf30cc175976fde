"""From a feature's integers to its bins, with the missing ones filled in."""

from dataclasses import dataclass, replace

import numpy as np

from gmdhgen.arrays import Flags, Indices
from gmdhgen.bayes.discretise import thresholds
from gmdhgen.bayes.examples import MISSING, Codes, Examples


@dataclass(frozen=True)
class Bins:
    """One feature's bins. A nominal feature has no thresholds: its values are its bins."""

    size: int
    thresholds: tuple[int, ...] | None
    mode: int = 0

    def knows(self, codes: Codes) -> Flags:
        """An index that names no value counts as missing."""
        if self.thresholds is None:
            return (codes >= 0) & (codes < self.size)
        return np.not_equal(codes, MISSING)

    def of(self, codes: Codes) -> Indices:
        if self.thresholds is None:
            return np.where(self.knows(codes), codes, self.mode)
        passed = np.searchsorted(np.array(self.thresholds, np.int64), codes)
        return np.where(self.knows(codes), passed, self.mode)


Binning = tuple[Bins, ...]


def learn_binning(examples: Examples) -> Binning:
    return tuple(
        _learn_bins(codes, values, examples)
        for codes, values in zip(examples.x.T, examples.values, strict=True)
    )


def binned(x: Codes, binning: Binning) -> Indices:
    """The bins of rows `x`, with a feature along the first axis."""
    return np.array([bins.of(codes) for bins, codes in zip(binning, x.T, strict=True)])


def _learn_bins(codes: Codes, values: int | None, examples: Examples) -> Bins:
    if values is None:
        present = codes != MISSING
        cuts = thresholds(codes[present], examples.y[present], examples.classes)
        bins = Bins(len(cuts) + 1, cuts)
    else:
        bins = Bins(max(values, 1), None)
    frequencies = np.bincount(bins.of(codes[bins.knows(codes)]), minlength=1)
    return replace(bins, mode=int(frequencies.argmax()))
