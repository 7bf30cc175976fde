"""One decision tree, whose branches may meet again, and what its operations compute."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gmdhgen.arrays import Flags, Integers, Values

if TYPE_CHECKING:
    from gmdhgen.ir.operations import Op, Run

# A lone tree's leaf holds its class in the low byte, and above that its margin in whole nats.
CLASS_BITS = 8
# Up to so many tests, it is quicker to make each on all rows than to follow each row.
_FEW_NODES = 12


class Test(NamedTuple):
    """Whether an input lies in a range. No range holds the missing code or an unknown label."""

    position: int
    low: int
    high: int

    def holds(self, codes: Values) -> Flags:
        return (codes >= self.low) & (codes <= self.high)


class Node(NamedTuple):
    """A branch is the number of a later node or, for a leaf, the complement of its value."""

    test: Test
    inside: int
    outside: int

    @property
    def branches(self) -> tuple[int, int]:
        return self.inside, self.outside


class Tree(NamedTuple):
    nodes: tuple[Node, ...]
    # A branch: 0, unless the tree is a single leaf.
    root: int = 0

    @classmethod
    def leaf(cls, value: int) -> "Tree":
        return cls((), ~value)

    @classmethod
    def read(cls, numbers: Sequence[float], positions: Sequence[int]) -> "Tree":
        """From what `numbers` gave for the same `positions`."""
        root, *rest = map(int, numbers)
        fields = zip(*(rest[at::5] for at in range(5)), strict=True)
        nodes = (Node(Test(positions[at], low, high), a, b) for at, low, high, a, b in fields)
        return cls(tuple(nodes), root)

    def numbers(self, positions: Sequence[int]) -> tuple[int, ...]:
        """An operation's immediates, where its operands are the inputs at `positions`."""
        operand = {position: at for at, position in enumerate(positions)}
        fields = ((operand[at], low, high, a, b) for (at, low, high), a, b in self.nodes)
        return (self.root, *(number for each in fields for number in each))

    @property
    def branches(self) -> list[int]:
        return [self.root, *(branch for node in self.nodes for branch in node[1:])]

    @property
    def leaves(self) -> list[int]:
        return [~branch for branch in self.branches if branch < 0]

    @property
    def positions(self) -> list[int]:
        return sorted({node.test.position for node in self.nodes})

    @property
    def shared(self) -> list[int]:
        """The nodes that several branches lead to."""
        return sorted(at for at, uses in Counter(self.branches).items() if at > 0 and uses > 1)

    @property
    def heights(self) -> list[int]:
        """For each node, the tests on the longest path from it to a leaf."""
        found = [0] * len(self.nodes)
        for at in reversed(range(len(found))):
            found[at] = 1 + max(found[b] if b >= 0 else 0 for b in self.nodes[at].branches)
        return found

    @property
    def depth(self) -> int:
        return max(self.heights, default=0)

    def with_leaves(self, value_of: Callable[[int], int]) -> "Tree":
        def moved(branch: int) -> int:
            return branch if branch >= 0 else ~value_of(~branch)

        nodes = (Node(test, moved(a), moved(b)) for test, a, b in self.nodes)
        return Tree(tuple(nodes), moved(self.root))

    def reduced(self, merges: bool = True) -> "Tree":
        """Without idle tests and nodes, and if it `merges`, with equal parts written once."""
        same: dict[int, int] = {}
        known: dict[Node, int] = {}
        nodes = list(self.nodes)
        for at in reversed(range(len(nodes))):
            test, a, b = nodes[at]
            node = nodes[at] = Node(test, same.get(a, a), same.get(b, b))
            if node.inside == node.outside:
                same[at] = node.inside
            elif merges:
                same[at] = known.setdefault(node, at)
        root = same.get(self.root, self.root)
        needed = {root}
        for at, node in enumerate(nodes):
            needed.update(node.branches if at in needed else ())
        new = {old: at for at, old in enumerate(sorted(b for b in needed if b >= 0))}
        kept = (nodes[old] for old in new)
        return Tree(
            tuple(Node(test, new.get(a, a), new.get(b, b)) for test, a, b in kept), min(root, 0)
        )

    def values(self, rows: Values) -> Integers:
        """That of the leaf which each row of counts reaches."""
        positions = self.positions
        return _walk(self.numbers(positions), [rows[:, at] for at in positions], len(rows))


def _walk(numbers: Sequence[float], inputs: Sequence[Values], count: int) -> Integers:
    fields = np.array(numbers[1:], np.int64).reshape(-1, 5)
    if 0 < len(fields) <= _FEW_NODES:
        found: dict[int, Integers] = {}
        for at, (operand, low, high, a, b) in reversed([*enumerate(fields.tolist())]):
            holds = Test(operand, low, high).holds(inputs[operand])
            found[at] = np.where(holds, found.get(a, ~a), found.get(b, ~b))
        return found[0]
    operands, lows, highs = fields[:, :3].T.copy()
    starts, branches = operands * count, fields[:, 3:].ravel()
    reached, codes = np.full(count, numbers[0], np.int64), np.ravel(inputs)
    walking = np.flatnonzero(reached >= 0)
    nodes = reached[walking]
    while len(walking):
        own = codes[starts[nodes] + walking]
        holds = (own >= lows[nodes]) & (own <= highs[nodes])
        nodes = branches[2 * nodes + ~holds]
        if nodes.min() < 0:
            reached[walking], going = nodes, (nodes >= 0).nonzero()
            walking, nodes = walking[going], nodes[going]
    return ~reached


def _leaf(run: "Run", op: "Op", *inputs: Values) -> Values:
    return _walk(op.immediates, inputs, len(run.rows))


def _with_leaf(_: "Run", op: "Op", sums: Values, leaf: Values) -> Values:
    added = sums.copy()
    added[:, int(op.immediates[0])] += leaf.astype(sums.dtype)
    return added


VALUES: dict[str, Callable[..., Values]] = {
    "tree": _leaf,
    "tabled_tree": _leaf,
    "leaf_class": lambda _, op, leaf: leaf % (1 << CLASS_BITS),
    "leaf_margin": lambda _, op, leaf: leaf - leaf % (1 << CLASS_BITS),
    "add_leaf": _with_leaf,
}
