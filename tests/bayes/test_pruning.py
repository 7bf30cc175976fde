import math

import numpy as np
import pytest

from gmdhgen.bayes.held_out import HeldOut
from gmdhgen.bayes.limits import Limits
from gmdhgen.bayes.loss import Loss
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.pruning import Pruner
from tests.bayes.samples import table


def tried(max_price):
    """The sets of features tried, of six that get weaker. The strongest is by far the dearest."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 8000)
    flips = random.random((6, 8000)) < np.linspace(0.15, 0.4, 6)[:, None]
    held_out = HeldOut(table(y ^ flips, y), 0)

    def price(network):
        return 1 + sum(1000 if node.feature == 0 else 1 for node in network.nodes)

    pruner = Pruner(held_out, Loss(held_out.y, 2, Limits()), price, max_price)
    pruner.prune(Network(tuple(map(Node, range(6)))))
    return {tuple(node.feature for node in network.nodes) for network in pruner.trials}


def test_what_is_worth_least_for_its_price_goes_first():
    sets = tried(math.inf)
    assert {tuple(range(1, last)) for last in range(1, 7)} <= sets
    assert (0,) not in sets


def test_every_step_that_comes_within_the_limit_is_tried():
    assert {(1, 2), (1, 3), (2, 3)} <= tried(max_price=3)
    assert (2, 3) not in tried(math.inf)


def test_a_row_weighs_what_missing_it_uses_of_the_limits():
    y = np.array([0] * 980 + [1] * 20)
    loss = Loss(y, 2, Limits(0.05, {1: 0.9}))

    def missing(row):
        odds = np.where(np.arange(2)[:, None] == y, 0, -99).astype(np.float32)
        odds[1 - y[row], row] = 99
        return loss(odds)

    # The limits allow 50 misses, of which 2 may be faults.
    assert missing(999) / missing(0) == pytest.approx((1 / 50 + 1 / 2) / (1 / 50))
