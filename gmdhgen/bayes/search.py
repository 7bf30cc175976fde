"""From training rows to classifiers: K2's own, or a front of them for a budget.

Nothing here is given the rows that certify a model. Its choices rest on folds of its own rows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.bayes.biases import Verdicts, tilt
from gmdhgen.bayes.binning import Binning
from gmdhgen.bayes.costs import Costs, estimate
from gmdhgen.bayes.examples import Examples
from gmdhgen.bayes.held_out import HeldOut
from gmdhgen.bayes.k2 import k2
from gmdhgen.bayes.limits import Limits
from gmdhgen.bayes.loss import Loss
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.pruning import Pruner
from gmdhgen.bayes.scores import SCORES
from gmdhgen.bayes.tally import Tally

# The largest array that a compiler for an 8-bit chip takes.
_LARGEST_TABLE = (1 << 15) - 1

# Positive, and quick: it is asked of thousands of networks.
Price = Callable[[Network, Binning], float]
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Candidate:
    network: Network
    costs: Costs
    # The log-odds that each class was granted, on top of its prior.
    biases: Floats
    # The K2 run that gave the network, or the one that it was pruned from.
    score: str
    max_parents: int
    # On the search's own folds. They chose the network, so this certifies nothing.
    expected_error: float | None = None


def plain_k2(train: Examples, score: str = "bayes", max_parents: int = 2) -> Candidate:
    tally = Tally(train)
    network = k2(tally, score, max_parents)
    return Candidate(network, estimate(tally, network), np.zeros(train.classes), score, max_parents)


def search_front(
    train: Examples,
    price: Price,
    limits: Limits,
    *,
    scores: Sequence[str] = tuple(SCORES),
    max_parents: int = 4,
    seed: int = 0,
    progress: Callable[[float], object] = lambda _: None,
) -> list[Candidate]:
    """By rising price, each better than the last, whether `limits` allow its price or not.

    K2 runs with each score and each parent limit up to `max_parents`, and every network that it
    gives is pruned.
    """
    tally, held_out = Tally(train), HeldOut(train, seed)
    loss = Loss(held_out.y, train.classes, limits)
    pruner = Pruner(held_out, loss, lambda network: price(network, tally.binning), limits.max_price)
    origins: dict[Network, tuple[str, int]] = {}
    starts = _starts(tally, scores, max_parents)
    for done, (start, run) in enumerate(starts.items(), 1):
        pruner.prune(start)
        progress(done / len(starts))
        origins |= {network: run for network in pruner.trials if network not in origins}

    trials = pruner.trials
    shortlist = _improving(sorted(trials, key=trials.__getitem__), lambda n: (trials[n].loss,))

    def finish(network: Network) -> tuple[Candidate, tuple[float, float]]:
        folds = Verdicts(held_out.odds(network), held_out.y)
        biases, concessions = np.zeros(train.classes), 0
        if limits.min_recall:
            # The folds are honest, but their cuts differ from the model's, so both must agree.
            own = -estimate(tally, network).sums(train.x).T.astype(np.float32)
            biases, concessions = tilt([folds, Verdicts(own, train.y)], limits)
        costs, expected = estimate(tally, network, biases), folds.misses(biases) / len(train)
        candidate = Candidate(network, costs, biases, *origins[network], expected)
        return candidate, (concessions, expected)

    return [candidate for candidate, _ in _improving(map(finish, shortlist), lambda pair: pair[1])]


def _starts(
    tally: Tally, scores: Sequence[str], max_parents: int
) -> dict[Network, tuple[str, int]]:
    """K2's distinct networks, naive Bayes first, each with the first run that gives it."""
    networks = {score: k2(tally, score, max_parents, _LARGEST_TABLE) for score in scores}
    starts: dict[Network, tuple[str, int]] = {}
    for limit in range(1, max_parents + 1):
        for score, network in networks.items():
            nodes = network.limited(limit).nodes
            # The order of parents changes nothing, and a feature with one bin tells nothing.
            useful = (Node(f, tuple(sorted(p))) for f, p in nodes if tally.binning[f].size > 1)
            starts.setdefault(Network(tuple(useful)), (score, limit))
    return starts


def _improving(items: Iterable[Item], fault: Callable[[Item], tuple[float, ...]]) -> list[Item]:
    kept: list[Item] = []
    for item in items:
        if not kept or fault(item) < fault(kept[-1]):
            kept.append(item)
    return kept
