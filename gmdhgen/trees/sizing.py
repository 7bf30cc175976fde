"""Offers trees and ensembles in many sizes, and most densely where the limits lie."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import Cost, classifier_cost
from gmdhgen.cost.tree_counts import tree_counts
from gmdhgen.ir.class_trees import ClassTrees
from gmdhgen.ir.tree import Tree
from gmdhgen.selection.goal import Goal
from gmdhgen.trees.boosting import Ensemble
from gmdhgen.trees.pruning import Pruner

# A compiler merges much of a tree, so a model may keep a limit that its estimate is this far over.
_NEAR = (0.85, 1.4)
# Near the limit on flash, sizes are at most this far apart.
_CLOSE = 1.09
_MOST_BETWEEN = 3
# About what two steps in size make an ensemble dearer by.
_GROWTH = 1.4
# The worth of a byte falls by this factor from one size to the next, down to the least.
_WORTH_STEP, _LEAST_WORTH = 3.0, 0.005
# The time of the slowest path falls by this share from one size to the next.
_TIME_STEP = 0.96
_SIZES_A_TIME = 2
# Tables take at least so many times as long as branches.
_SLOWER_TABLES = 2


class Offer(NamedTuple):
    model: ClassTrees
    cost: Cost
    # On the rows that it was grown on. It ranks only trees from the same rows.
    loss: float = 0.0


class Sizer:
    def __init__(self, goal: Goal, input_type: str) -> None:
        self._goal, self._type, budget = goal, input_type, goal.budget
        self._cycles = budget.max_cycles or math.inf
        self._flash = min(budget.max_flash or math.inf, goal.target.flash_bytes or math.inf)
        self.constant = self._offer(ClassTrees(input_type, (Tree.leaf(0),)))

    def ensembles(self, grown: Sequence[Ensemble], biases: Floats, stride: int) -> Iterator[Offer]:
        """Away from the limits, only each `stride`th."""
        share = 0.0
        for left, ensemble in zip(reversed(range(len(grown))), grown, strict=True):
            # A model that is too dear is only of use to say what a limit on the error would take.
            if share > _NEAR[1] and not self._goal.budget.limits_error:
                return
            is_due = left % stride == 0 or _NEAR[0] / _GROWTH <= share <= _NEAR[1]
            if is_due and (model := ensemble.rounded(self._type, biases)):
                offers = self._forms(model)
                share = min(self._goal.cost_ratio(offer.cost) for offer in offers)
                yield from offers * (share <= _NEAR[1] or self._goal.budget.limits_error)

    def trees(self, pruner: Pruner) -> list[Offer]:
        spare = self._cycles - self.constant.cost.cycles
        longest = _NEAR[1] * max(spare, 0) if self._cycles < math.inf else math.inf
        found = self._by_worth(pruner, longest)
        offers = [offer for own in found.values() for offer in own]
        # The largest that may fit, and then smaller ones, are cut to ever shorter paths.
        worths = [w for w in sorted(found) if self._share(found[w]) <= _NEAR[1]]
        worths = worths[:1] + [w for w in worths[1:] if self._share(found[w]) <= 1.25][::2]
        shortest = 0 if self._goal.budget.limits_error else min(0.85 * spare, longest)
        for worth in worths[:_SIZES_A_TIME]:
            time = longest
            while (time := _TIME_STEP * min(time, pruner.pruned(time, worth).cycles)) > shortest:
                offers += self._pruned(pruner, time, worth)
                if time < 0.85 * spare:
                    time *= _TIME_STEP**5
        pruner.free_memory()
        return offers

    def _by_worth(self, pruner: Pruner, time: float) -> dict[float, list[Offer]]:
        found: dict[float, list[Offer]] = {}
        worth = _LEAST_WORTH * _WORTH_STEP ** math.ceil(math.log(pruner.loss + 1, _WORTH_STEP))
        while worth >= 0.9 * _LEAST_WORTH:
            found[worth] = self._pruned(pruner, time, worth)
            if self._share(found[worth]) > _NEAR[1]:
                break
            worth /= _WORTH_STEP
        for _ in range(_MOST_BETWEEN):
            gaps = [
                (min(large, _NEAR[1]) / max(small, _NEAR[0]), math.sqrt(low * high))
                for low, high in pairwise(sorted(found))
                for large, small in [(self._share(found[low]), self._share(found[high]))]
                if high > 1.1 * low
            ]
            gap, worth = max(gaps, default=(0, 0))
            if gap < _CLOSE:
                break
            found[worth] = self._pruned(pruner, time, worth)
        return found

    def _share(self, forms: list[Offer]) -> float:
        return min(offer.cost.flash_bytes for offer in forms) / self._flash

    def _pruned(self, pruner: Pruner, time: float, worth: float) -> list[Offer]:
        tree, loss, _ = pruner.pruned(time, worth)
        return [offer._replace(loss=loss) for offer in self._forms(ClassTrees(self._type, (tree,)))]

    def _forms(self, model: ClassTrees) -> list[Offer]:
        """As branches, and as tables too where only the bytes stand in the way."""
        own = self._offer(model)
        has_time = _SLOWER_TABLES * own.cost.cycles <= self._cycles
        if own.cost.flash_bytes <= self._flash or not (model.tests and has_time):
            return [own]
        tabled = self._offer(replace(model, is_tabled=True))
        is_better = self._goal.cost_ratio(tabled.cost) < self._goal.cost_ratio(own.cost)
        return [own, tabled] if is_better and tabled.cost.cycles <= 1.2 * self._cycles else [own]

    def _offer(self, model: ClassTrees) -> Offer:
        return Offer(model, classifier_cost(tree_counts(model), self._goal.target))


def undominated(offers: Iterable[Offer]) -> list[Offer]:
    kept: list[Offer] = []
    for offer in sorted(offers, key=lambda o: (o.loss, o.cost.cycles, o.cost.flash_bytes)):
        cycles, flash = offer.cost.cycles, offer.cost.flash_bytes
        if all(cycles < each.cost.cycles or flash < each.cost.flash_bytes for each in kept):
            kept.append(offer)
    return kept
