"""Judges many networks on folds of the training rows, without fitting each one.

A network's costs are the sum of its nodes', so each node is fitted once in each fold, and a
change to a network costs one pass over the rows.
"""

from functools import lru_cache, partial

import numpy as np

from gmdhgen.arrays import Floats, Indices, Singles
from gmdhgen.bayes.binning import binned
from gmdhgen.bayes.costs import node_costs, prior_costs
from gmdhgen.bayes.discretise import Cutter, thresholds
from gmdhgen.bayes.examples import Examples
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.tally import Tally
from gmdhgen.data.folds import stratified_folds
from gmdhgen.data.splits import others

_FOLDS = 5
_CACHED_BYTES = 1 << 27


class HeldOut:
    """Gives odds: for each class and row, the log-odds of that class against the row's own.

    They come from cuts and tables that were learned without the row.
    """

    def __init__(self, examples: Examples, seed: int, cutter: Cutter = thresholds) -> None:
        groups = examples.groups
        if groups is not None and not np.ptp(groups):
            groups = None
        dealt = stratified_folds(examples.y, _FOLDS, seed, groups)
        folds = [held for held in dealt if len(held)]
        self.y = examples.y[np.concatenate(folds)]
        tallies = [Tally(examples.rows(others(held, len(examples))), cutter) for held in folds]
        parts = [(t, binned(examples.x[h], t.binning)) for t, h in zip(tallies, folds, strict=True)]
        own = self.y * len(self.y) + np.arange(len(self.y))
        priors = [prior_costs(tally) for tally in tallies]
        self._prior = _odds(np.repeat(priors, [len(held) for held in folds], axis=0), own)
        cached = lru_cache(_CACHED_BYTES // self._prior.nbytes)
        self._node_odds = cached(partial(_node_odds, parts, own))

    def odds(self, network: Network) -> Singles:
        return self.changed(self._prior, Network(()), network)

    def changed(self, odds: Singles, old: Network, new: Network) -> Singles:
        """The odds of `new`, given those of `old`."""
        before, after, odds = set(old.nodes), set(new.nodes), odds.copy()
        for node in sorted(before - after):
            odds -= self._node_odds(node)
        for node in sorted(after - before):
            odds += self._node_odds(node)
        return odds


def _node_odds(parts: list[tuple[Tally, Indices]], own: Indices, node: Node) -> Singles:
    """`parts` holds each fold's training rows, and the bins of its held rows."""
    costs = [node_costs(t, node).take(node.cell(bins, t.binning), axis=0) for t, bins in parts]
    return _odds(np.concatenate(costs), own)


def _odds(costs: Floats, own: Indices) -> Singles:
    """`own` gives the flat position of each row's own class in the result."""
    by_class = np.ascontiguousarray(costs.T, np.float32)
    odds: Singles = by_class.take(own) - by_class
    return odds
