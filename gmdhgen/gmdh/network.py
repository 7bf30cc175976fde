"""A polynomial network: weighted sums and plain products over numbered signals.

Signal 0 is the constant one, the inputs follow, and then the nodes, each after its sources.
The last node is the output, and is always a sum.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats

ONE = 0

# The editable form: a sum maps its sources to weights, a product is a pair of sources.
Sum = dict[int, float]
Product = tuple[int, int]
Draft = dict[int, Sum | Product]


class Node(NamedTuple):
    is_product: bool
    sources: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Structure:
    first_node: int
    nodes: tuple[Node, ...]

    @property
    def output(self) -> int:
        return self.first_node + len(self.nodes) - 1

    @cached_property
    def terms(self) -> list[tuple[int, int]]:
        """The sum and the source of each weight, in the order of the weights."""
        return [
            (signal, source)
            for signal, node in enumerate(self.nodes, self.first_node)
            if not node.is_product
            for source in node.sources
        ]

    @cached_property
    def reader_counts(self) -> Counter[int]:
        return Counter(source for node in self.nodes for source in node.sources)

    @property
    def used_inputs(self) -> list[int]:
        return sorted(signal for signal in self.reader_counts if ONE < signal < self.first_node)

    @cached_property
    def operations(self) -> tuple[int, int]:
        """Additions and multiplications after lowering.

        A sum's scale can be handed on to its readers, so one of its terms needs no product.
        The scale that arrives at the output costs one.
        """
        adds, muls = 0, 1
        for is_product, sources in self.nodes:
            if is_product:
                muls += 1
            else:
                adds += len(sources) - 1
                muls += len(sources) - 1 - (ONE in sources)
        return adds, muls

    @property
    def coefficients(self) -> int:
        return self.operations[0] + 1

    @cached_property
    def degree(self) -> int:
        degrees = [0, *[1] * (self.first_node - 1)]
        for is_product, sources in self.nodes:
            degrees.append((sum if is_product else max)(degrees[source] for source in sources))
        return degrees[-1]

    @cached_property
    def fingerprint(self) -> int:
        """Equal for structures that differ only in the numbering of their nodes."""
        marks = list(range(self.first_node))
        for is_product, sources in self.nodes:
            marks.append(hash((is_product, *sorted(marks[source] for source in sources))))
        return hash((marks[-1], len(marks), self.operations))


@dataclass(frozen=True, eq=False)
class Network:
    structure: Structure
    weights: Floats

    @classmethod
    def constant(cls, inputs: int, value: float) -> "Network":
        return cls(Structure(inputs + 1, (Node(False, (ONE,)),)), np.array([value]))

    @cached_property
    def _draft(self) -> Draft:
        weights = iter(self.weights.tolist())
        return {
            signal: (sources[0], sources[1]) if is_product else {s: next(weights) for s in sources}
            for signal, (is_product, sources) in enumerate(
                self.structure.nodes, self.structure.first_node
            )
        }

    def draft(self) -> Draft:
        """A copy in which to replace nodes. The sums in it are shared: do not change them."""
        return dict(self._draft)

    def signals(self, inputs: Floats) -> list[Floats]:
        """The value of every signal, given a row of `inputs` for each input."""
        values = [np.ones(inputs.shape[1]), *inputs]
        for node in self._draft.values():
            if isinstance(node, tuple):
                values.append(values[node[0]] * values[node[1]])
            else:
                (source, weight), *others = node.items()
                total = weight * values[source]
                for source, weight in others:
                    total += weight if source == ONE else weight * values[source]
                values.append(total)
        return values

    def output(self, inputs: Floats) -> Floats:
        return self.signals(inputs)[-1]
