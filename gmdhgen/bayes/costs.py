"""A network's probabilities as costs, -ln P, and the classifier that adds them in floats."""

from dataclasses import dataclass

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.bayes.binning import Binning, binned
from gmdhgen.bayes.examples import Codes
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.tally import Tally

_PSEUDO_COUNT = 0.5


@dataclass(frozen=True, eq=False)
class Costs:
    """A table has a row for each of its node's cells, and a column for each class."""

    binning: Binning
    prior: Floats
    tables: dict[Node, Floats]

    def sums(self, x: Codes) -> Floats:
        """-ln P(row, class), for each row and class."""
        bins, sums = binned(x, self.binning), np.tile(self.prior, (len(x), 1))
        for node, table in self.tables.items():
            sums += table[node.cell(bins, self.binning)]
        return sums

    def predict(self, x: Codes) -> Indices:
        classes: Indices = self.sums(x).argmin(axis=1)
        return classes


def estimate(tally: Tally, network: Network, biases: Floats | None = None) -> Costs:
    """`biases` are taken off the classes' prior costs, so they are log-odds in their favour."""
    prior = prior_costs(tally) if biases is None else prior_costs(tally) - biases
    return Costs(tally.binning, prior, {node: node_costs(tally, node) for node in network.nodes})


def prior_costs(tally: Tally) -> Floats:
    return _costs(tally.class_counts.reshape(1, -1, 1)).ravel()


def node_costs(tally: Tally, node: Node) -> Floats:
    return _costs(tally.counts(node)).reshape(-1, tally.classes)


def _costs(counts: Indices) -> Floats:
    smoothed = counts + _PSEUDO_COUNT
    costs: Floats = np.log(smoothed.sum(axis=1, keepdims=True) / smoothed)
    return costs
