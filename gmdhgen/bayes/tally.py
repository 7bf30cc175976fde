"""Counts binned rows. Scores, probabilities and measures all follow from these counts."""

import numpy as np

from gmdhgen.arrays import Indices
from gmdhgen.bayes.binning import binned, learn_binning
from gmdhgen.bayes.discretise import Cutter, thresholds
from gmdhgen.bayes.examples import Examples
from gmdhgen.bayes.network import Node


class Tally:
    """Training rows in the bins that were learned from them."""

    def __init__(self, examples: Examples, cutter: Cutter = thresholds) -> None:
        self.binning = learn_binning(examples, cutter)
        self.classes = examples.classes
        self.class_counts = np.bincount(examples.y, minlength=self.classes)
        self._bins = binned(examples.x, self.binning)
        self._y = examples.y

    @property
    def features(self) -> range:
        return range(len(self.binning))

    def counts(self, node: Node) -> Indices:
        """Rows by the state of the node's parents, its own bin, and class."""
        cell = node.cell(self._bins, self.binning)
        return self._count(cell, node.cells(self.binning), node.feature)

    def seen_counts(self, node: Node) -> Indices:
        """As `counts`, but may leave out states that no row has, which add to no score."""
        if node.cells(self.binning) * self.classes <= len(self._y) or not node.parents:
            return self.counts(node)
        state = Node(node.parents[-1], node.parents[:-1]).cell(self._bins, self.binning)
        rank = np.cumsum(np.bincount(state, minlength=1) > 0)
        size = self.binning[node.feature].size
        cell = (rank[state] - 1) * size + self._bins[node.feature]
        return self._count(cell, int(rank[-1]) * size, node.feature)

    def _count(self, cell: Indices, cells: int, feature: int) -> Indices:
        counts = np.bincount(cell * self.classes + self._y, minlength=cells * self.classes)
        return counts.reshape(-1, self.binning[feature].size, self.classes)
