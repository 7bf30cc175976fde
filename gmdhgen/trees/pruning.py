"""Cuts a grown tree down to a time for its slowest path, and to a worth for each byte."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Flags, Floats, Integers
from gmdhgen.cost.estimate import Size
from gmdhgen.cost.tree_counts import is_small
from gmdhgen.ir.class_trees import DEEPEST
from gmdhgen.ir.tree import CLASS_BITS, Node, Test, Tree
from gmdhgen.trees.growing import Grown

# What a test adds on the chip, given whether its path has read that input before.
Price = Callable[[Test, bool], Size]

_PSEUDO_COUNT = 0.5
# Margins in nats. Few of them make for few distinct leaves, which a compiler merges.
_MARGINS = np.array([0, 1, 2, 4, 6])
# A part is first kept if it would pay at this share of its bytes, as others may come to share it.
_HOPE = 0.3
_EAGER = 1.4
_WHOLE_LOSS = 1 << 30


class Pruned(NamedTuple):
    tree: Tree
    loss: float
    # Of the tests on its slowest path.
    cycles: float


class _Timing(NamedTuple):
    """For each node: what its test adds, and the cycles until that is made."""

    sizes: list[Size]
    times: list[float]
    # The cycles before the first test.
    start: float


class Pruner:
    """`mass` says how much each row weighs for each class, and `weights` what a miss costs.

    Only with made-up rows are there enough to tell whether it safely `shares` a similar part.
    """

    def __init__(
        self, grown: Grown, x: Integers, mass: Floats, weights: Floats, price: Price, shares: bool
    ):
        self._tree, self._weights, self._price, self._shares = grown.tree, weights, price, shares
        order = np.argsort(grown.leaves, kind="stable")
        self._x, self._mass = np.asfortranarray(x[order], np.int32), mass[order]
        weighed = self._mass * weights
        # For each class, what it costs each row to be given it. Integers add up exactly.
        self._unit = weighed.sum() / _WHOLE_LOSS
        misses = np.rint((weighed.sum(axis=1) - weighed.T) / self._unit)
        self._misses = np.ascontiguousarray(misses, np.int32)
        # The rows of a branch stand together.
        starts = np.searchsorted(grown.leaves[order], range(len(grown.tree.nodes) + 2)).tolist()
        self._rows = {~leaf: (starts[leaf], starts[leaf + 1]) for leaf in grown.tree.leaves}
        for at, (_, inside, outside) in reversed([*enumerate(grown.tree.nodes)]):
            self._rows[at] = self._rows[inside][0], self._rows[outside][1]
        sums = np.vstack([0 * weights, np.cumsum(weighed, axis=0)])
        totals = np.array([sums[stop] - sums[start] for start, stop in self._rows.values()]).round(
            6
        )
        self._classes = dict(zip(self._rows, totals.argmax(axis=1).tolist(), strict=True))
        losses = totals.sum(axis=1) - totals.max(axis=1)
        self._losses = dict(zip(self._rows, losses.tolist(), strict=True))
        self.loss = self._losses[grown.tree.root]
        self._known: dict[tuple[float, float], Pruned] = {}
        self._timings = [self._timing(grown.tree, is_eager) for is_eager in (False, True)]

    def pruned(self, cycles: float, worth: float) -> Pruned:
        """No path takes more than `cycles`, and each byte saves a loss of `worth`."""
        if (cycles, worth) not in self._known:
            lazy, eager = self._timings
            # With time for many tests of each input, the C reads them all at its start.
            is_eager = _EAGER * eager.start < min(cycles, max(eager.times, default=0))
            tree = self._of_classes(eager if is_eager else lazy, cycles, worth)
            slowest = max(self._timing(tree, is_eager).times, default=0)
            self._known[cycles, worth] = Pruned(*self._with_margins(tree), slowest)
        return self._known[cycles, worth]

    def free_memory(self) -> None:
        vars(self).pop("_workspace", None)

    def _timing(self, tree: Tree, is_eager: bool) -> _Timing:
        first = {n.test.position: n.test for n in self._tree.nodes if is_eager and is_small(n.test)}
        start = sum(
            self._price(t, False).cycles - self._price(t, True).cycles for t in first.values()
        )
        ways, found = {0: (start, frozenset(first))}, _Timing([], [], start)
        for at, (test, *branches) in enumerate(tree.nodes):
            time, read = ways[at]
            found.sizes.append(size := self._price(test, test.position in read))
            found.times.append(time := time + size.cycles)
            way = time, read | {test.position}
            ways |= {b: way for b in branches if b not in ways or ways[b][0] < time}
        return found

    def _of_classes(self, timing: _Timing, cycles: float, worth: float) -> Tree:
        kept = self._kept(timing, cycles, worth * (_HOPE if self._shares else 1))
        if not kept:
            return Tree.leaf(self._classes[self._tree.root])
        if self._shares:
            return self._shared(timing, kept, cycles, worth)
        nodes = (
            Node(test, *(b if b in kept else ~self._classes[b] for b in branches))
            for test, *branches in self._tree.nodes
        )
        return Tree(tuple(nodes)).reduced()

    def _kept(self, timing: _Timing, cycles: float, worth: float) -> set[int]:
        losses, kept = dict(self._losses), set()
        for at in reversed(range(len(timing.times))):
            _, inside, outside = self._tree.nodes[at]
            split = losses[inside] + losses[outside] + worth * timing.sizes[at].flash_bytes
            if timing.times[at] <= cycles and split < losses[at]:
                losses[at] = split
                kept.add(at)
        return kept if 0 in kept else set()

    def _shared(self, timing: _Timing, kept: set[int], cycles: float, worth: float) -> Tree:
        """A branch may also lead to a part that is there already, if that serves its rows."""
        classes = len(self._weights)
        # The parts so far, each after its own parts. The first are the leaves.
        (misses, holds), parts = self._workspace, list[Node]()
        times, depths = np.zeros((2, len(misses)))

        def part(at: int, depth: int) -> tuple[int, float]:
            """Its number, and its loss with the worth of its new bytes."""
            if at not in kept:
                return self._classes[at], self._losses[at]
            (test, *branches), size = self._tree.nodes[at], timing.sizes[at]
            there, rows = classes + len(parts), slice(*self._rows[at])
            losses = self._unit * misses[:there, rows].sum(axis=1, dtype=np.int32)
            losses[times[:there] > cycles - timing.times[at] + size.cycles] = np.inf
            losses[depths[:there] > DEEPEST - depth] = np.inf
            best = int(losses.argmin())
            if losses[best] <= worth * size.flash_bytes:
                return best, losses[best]
            # The larger branch goes first, as its rows say more about what the part should be.
            order = sorted(branches, key=lambda b: self._rows[b][0] - self._rows[b][1])
            found = {branch: part(branch, depth + 1) for branch in order}
            (inside, one), (outside, other) = (found[branch] for branch in branches)
            if inside == outside and one + other < losses[best]:
                return inside, one + other
            if losses[best] <= (loss := one + other + worth * size.flash_bytes):
                del parts[there - classes :]
                return best, losses[best]
            new = classes + len(parts)
            own = np.subtract(misses[inside], misses[outside], out=misses[new])
            own *= holds[at]
            own += misses[outside]
            times[new] = size.cycles + max(times[inside], times[outside])
            depths[new] = 1 + max(depths[inside], depths[outside])
            parts.append(Node(test, inside, outside))
            return new, loss

        root, last = part(0, 0)[0], classes + len(parts) - 1

        def branch(number: int) -> int:
            return ~number if number < classes else last - number

        nodes = (Node(test, branch(a), branch(b)) for test, a, b in reversed(parts))
        return Tree(tuple(nodes), branch(root)).reduced()

    @cached_property
    def _workspace(self) -> tuple[NDArray[np.int32], list[Flags]]:
        """Room for every part's misses, and each test on all rows. Fresh memory is slow."""
        holds = [test.holds(self._x[:, test.position]) for test, _, _ in self._tree.nodes]
        misses = np.empty((len(self._misses) + len(holds), len(self._x)), np.int32)
        misses[: len(self._misses)] = self._misses
        return misses, holds

    def _with_margins(self, tree: Tree) -> tuple[Tree, float]:
        """Each leaf gets the odds of its class among the rows that reach it. With its loss."""
        places = iter(range(len(tree.leaves)))
        numbered = tree.with_leaves(lambda _: next(places))
        reached, classes = numbered.values(self._x), np.empty(len(tree.leaves), np.intp)
        classes[numbered.leaves] = tree.leaves
        mass = np.array([np.bincount(reached, each, len(classes)) for each in self._mass.T]).T
        odds = np.log((mass + _PSEUDO_COUNT) * self._weights)
        is_own = classes[:, None] == np.arange(len(self._weights))
        gaps = odds[is_own] - np.where(is_own, -np.inf, odds).max(axis=1)
        nats = _MARGINS[np.abs(gaps[:, None].round(6) - _MARGINS).argmin(axis=1)]
        leaves = (classes + (nats << CLASS_BITS)).tolist()
        loss = float((mass * self._weights)[~is_own].sum().round(4))
        return numbered.with_leaves(leaves.__getitem__), loss
