"""Takes networks apart, each time by the link or feature that is worth least for its price."""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gmdhgen.arrays import Singles
from gmdhgen.bayes.held_out import HeldOut
from gmdhgen.bayes.loss import Loss
from gmdhgen.bayes.network import Network

_WHOLE_FEATURE = -1
# What a drop is taken to save, as a share of the price, where the price does not show it.
_LEAST_SAVING = 1e-6


class Trial(NamedTuple):
    price: float
    loss: float


class _Drop(NamedTuple):
    feature: int
    parent: int

    def applied(self, network: Network) -> Network:
        if self.parent == _WHOLE_FEATURE:
            return network.without_feature(self.feature)
        return network.without_link(self.parent, self.feature)


class Pruner:
    """Keeps every network that it has tried, in `trials`."""

    def __init__(
        self, held_out: HeldOut, loss: Loss, price: Callable[[Network], float], max_price: float
    ) -> None:
        self.trials: dict[Network, Trial] = {}
        self._held_out, self._loss = held_out, loss
        self._price, self._max_price = price, max_price
        self._pruned: set[Network] = set()

    def prune(self, network: Network) -> list[Network]:
        """The path down to no features, or to where it joins the path of an earlier call."""
        path = [network]
        odds = self._held_out.odds(network)
        self._record(network, odds)
        queue = self._ranked(network, odds)
        while network.nodes and network not in self._pruned:
            self._pruned.add(network)
            smaller = self._least_missed(queue, network, odds)
            if self.trials[smaller].price <= self._max_price < self.trials[network].price:
                # The step that comes within the limit decides the model, so try them all.
                self._ranked(network, odds)
            network, odds = smaller, self._held_out.changed(odds, network, smaller)
            path.append(network)
        return path

    def _ranked(self, network: Network, odds: Singles) -> list[tuple[float, _Drop]]:
        return sorted((self._worth(network, d.applied(network), odds), d) for d in _drops(network))

    def _least_missed(
        self, queue: list[tuple[float, _Drop]], network: Network, odds: Singles
    ) -> Network:
        """A part's worth mostly rises as others go, so only the queue's head is judged anew."""
        while True:
            drop = heapq.heappop(queue)[1]
            smaller = drop.applied(network)
            if smaller == network:
                continue
            worth = self._worth(network, smaller, odds)
            if not queue or worth <= queue[0][0]:
                return smaller
            heapq.heappush(queue, (worth, drop))

    def _worth(self, network: Network, smaller: Network, odds: Singles) -> float:
        if smaller not in self.trials:
            self._record(smaller, self._held_out.changed(odds, network, smaller))
        before, after = self.trials[network], self.trials[smaller]
        harm = after.loss - before.loss
        saving = max(before.price - after.price, _LEAST_SAVING * before.price)
        return harm / saving if harm > 0 else harm

    def _record(self, network: Network, odds: Singles) -> None:
        self.trials[network] = Trial(self._price(network), self._loss(odds))


def _drops(network: Network) -> Iterator[_Drop]:
    for node in network.nodes:
        for parent in (_WHOLE_FEATURE, *node.parents):
            yield _Drop(node.feature, parent)
