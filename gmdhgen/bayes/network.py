"""Which features a classifier reads, and which of them depend on which."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gmdhgen.arrays import Indices
from gmdhgen.bayes.binning import Binning


class Node(NamedTuple):
    """A feature with its parents other than the class, which is a parent of every feature."""

    feature: int
    parents: tuple[int, ...] = ()

    @property
    def members(self) -> tuple[int, ...]:
        """The digits of the index into this node's table, the most significant first."""
        return (*self.parents, self.feature)

    def cells(self, binning: Binning) -> int:
        """The rows of this node's table. Each has an entry for each class."""
        return math.prod(binning[member].size for member in self.members)

    def cell(self, bins: Indices, binning: Binning) -> Indices:
        """The row of this node's table that each example reads."""
        first, *rest = self.members
        index: Indices = bins[first]
        for member in rest:
            index = index * binning[member].size + bins[member]
        return index


@dataclass(frozen=True)
class Network:
    """The nodes stand in the features' order. A feature with no node is not read."""

    nodes: tuple[Node, ...]

    @property
    def links(self) -> int:
        """Those from the class included."""
        return sum(1 + len(node.parents) for node in self.nodes)

    def table_bytes(self, binning: Binning, classes: int) -> int:
        """The prior and the tables. A feature with one bin needs no table."""
        tabled = (node for node in self.nodes if binning[node.feature].size > 1)
        return classes * (1 + sum(node.cells(binning) for node in tabled))

    def limited(self, max_parents: int) -> "Network":
        """With each node's first parents only. The limit counts the class."""
        return Network(tuple(Node(f, parents[: max_parents - 1]) for f, parents in self.nodes))

    def without_link(self, parent: int, feature: int) -> "Network":
        return Network(tuple(_cut(n, parent) if n.feature == feature else n for n in self.nodes))

    def without_feature(self, feature: int) -> "Network":
        return Network(tuple(_cut(n, feature) for n in self.nodes if n.feature != feature))


def _cut(node: Node, parent: int) -> Node:
    if parent not in node.parents:
        return node
    return Node(node.feature, tuple(other for other in node.parents if other != parent))
