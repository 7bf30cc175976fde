"""Measures of a table's difficulty."""

import math
from dataclasses import dataclass
from statistics import fmean

import scipy

from gmdhgen.arrays import Indices
from gmdhgen.bayes.network import Node
from gmdhgen.bayes.tally import Tally


@dataclass(frozen=True)
class TableMeasures:
    """After discretising and filling. Entropy and information are in bits."""

    class_entropy: float
    mutual_information: tuple[float, ...]
    # For each feature, the share of rows that a majority vote on it alone gets right.
    affinity: tuple[float, ...]

    @property
    def mean_mutual_information(self) -> float:
        return fmean(self.mutual_information)

    @property
    def amfds(self) -> float:
        return fmean(self.affinity)


def measure_table(tally: Tally) -> TableMeasures:
    counts = [tally.counts(Node(feature))[0] for feature in tally.features]
    entropy = _entropy(tally.class_counts)
    return TableMeasures(
        entropy,
        tuple(max(entropy + _entropy(each.sum(axis=1)) - _entropy(each), 0.0) for each in counts),
        tuple(float(each.max(axis=1).sum() / each.sum()) for each in counts),
    )


def _entropy(counts: Indices) -> float:
    return float(scipy.special.entr(counts / counts.sum()).sum() / math.log(2))
