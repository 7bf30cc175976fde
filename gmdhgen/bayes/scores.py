"""The seven scores of a node given its parents. Higher is better.

Each takes counts by parent state, value and class, and the number of joint states that the
parents have, the class and unseen states included.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from gmdhgen.arrays import Indices
from gmdhgen.bayes.network import Node
from gmdhgen.bayes.tally import Tally

# The constants of Carvalho et al. (2011).
_ALPHA = (math.pi**2 + 6) / 24
_BETA = (math.pi**2 - 18) / 24
_LAMBDA = math.pi**2 / 6


def _n_log_n(counts: Indices) -> float:
    seen = counts[counts > 1]
    return float((seen * np.log(seen)).sum())


def _log_rising(counts: Indices, prior: float) -> float:
    gammaln = scipy.special.gammaln
    return float((gammaln(counts[counts > 0] + prior) - gammaln(prior)).sum())


def _dirichlet(counts: Indices, prior: float) -> float:
    return _log_rising(counts, prior) - _log_rising(counts.sum(axis=1), prior * counts.shape[1])


def _likelihood(counts: Indices) -> float:
    return _n_log_n(counts) - _n_log_n(counts.sum(axis=1))


def _parameters(counts: Indices, states: int) -> int:
    return states * (int(counts.shape[1]) - 1)


def _mdl(counts: Indices, states: int) -> float:
    return _likelihood(counts) - _parameters(counts, states) * math.log(counts.sum()) / 2


def _fcll(counts: Indices, _: int) -> float:
    with_class = _likelihood(counts)
    information = with_class - _likelihood(counts.sum(axis=2))
    return (_ALPHA + _BETA) * with_class - _BETA * _LAMBDA * information


SCORES: dict[str, Callable[[Indices, int], float]] = {
    "bayes": lambda counts, _: _dirichlet(counts, 0.5),
    "bdeu": lambda counts, states: _dirichlet(counts, 1 / (counts.shape[1] * states)),
    "entropy": lambda counts, _: _likelihood(counts),
    "aic": lambda counts, states: _likelihood(counts) - _parameters(counts, states),
    "mdl": _mdl,
    "fcll": _fcll,
    "npfldf": lambda counts, _: float(counts.max(axis=2).sum() / counts.shape[2]),
}


def node_score(tally: Tally, node: Node, score: str) -> float:
    states = tally.classes * node.cells(tally.binning) // tally.binning[node.feature].size
    return SCORES[score](tally.seen_counts(node), states)


def npfldf_weight(tally: Tally, feature: int) -> float:
    """How well the feature's values tell the class, less how well the classes tell its value."""
    (counts,) = tally.counts(Node(feature))
    by_value, by_class = (
        (counts.max(axis) / np.maximum(counts.sum(axis), 1)).sum() for axis in (1, 0)
    )
    return float(by_value - by_class)
