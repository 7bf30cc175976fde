"""A function of real numbers as weighted sums and plain products, whose scales are free."""

from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.ir.operations import LITERALS
from gmdhgen.ir.program import Function
from gmdhgen.signature import Signature


class Input(NamedTuple):
    """An input's counts, less those of its middle."""

    position: int


class Sum(NamedTuple):
    weights: dict[int, float]
    constant: float = 0.0

    def times(self, factor: float) -> "Sum":
        weights = {node: weight * factor for node, weight in self.weights.items()}
        return Sum(_nonzero(weights), self.constant * factor)

    def plus(self, other: "Sum") -> "Sum":
        weights = dict(self.weights)
        for node, weight in other.weights.items():
            weights[node] = weights.get(node, 0.0) + weight
        return Sum(_nonzero(weights), self.constant + other.constant)


def _nonzero(weights: dict[int, float]) -> dict[int, float]:
    """A term that weighs nothing could be given no scale."""
    return {node: weight for node, weight in weights.items() if weight}


class Product(NamedTuple):
    left: int
    right: int


Node = Input | Sum | Product


class Graph:
    """Each node follows its sources. The last is the output's counts, less their middle."""

    def __init__(self, function: Function, signature: Signature) -> None:
        self.nodes: list[Node] = []
        self.signature = signature
        shared = set(function.shared_signals())
        sums: list[Sum] = []
        for at, op in enumerate(function.ops):
            operands = [sums[operand] for operand in op.operands]
            if op.kind == "input":
                column = signature.inputs[int(op.immediates[0])]
                node = self._append(Input(int(op.immediates[0])))
                total = Sum({node: column.step}, column.middle_count * column.step)
            elif op.kind in LITERALS:
                total = Sum({}, op.immediates[0])
            elif op.kind == "add":
                total = operands[0].plus(operands[1])
            else:
                total = self._product(*operands)
            sums.append(self._single_term(total) if at in shared else total)
        output = signature.output
        counts = sums[function.result].times(1 / output.step)
        self.nodes.append(counts.plus(Sum({}, -output.middle_count)))

    def values(self, counts: Floats) -> list[Floats]:
        """Each node's value on each row of the inputs' counts."""
        values: list[Floats] = []
        for node in self.nodes:
            match node:
                case Input(position):
                    middle = self.signature.inputs[position].middle_count
                    values.append(counts[:, position] - float(middle))
                case Product(left, right):
                    values.append(values[left] * values[right])
                case Sum(weights, constant):
                    terms = (weight * values[source] for source, weight in weights.items())
                    values.append(sum(terms, np.full(len(counts), float(constant))))
        return values

    def slopes(self, values: list[Floats]) -> Floats:
        """How the output follows each node, on the rows that gave `values`."""
        slopes = np.zeros_like(values)
        slopes[-1] = 1.0
        for slope, node in zip(slopes[::-1], self.nodes[::-1], strict=True):
            match node:
                case Product(left, right):
                    slopes[left] += slope * values[right]
                    slopes[right] += slope * values[left]
                case Sum(weights):
                    for source, weight in weights.items():
                        slopes[source] += slope * weight
        return slopes

    def _product(self, left: Sum, right: Sum) -> Sum:
        for factor, other in ((left, right), (right, left)):
            if not factor.weights:
                return other.times(factor.constant)
        [(first, a)] = self._single_term(left).weights.items()
        [(second, b)] = self._single_term(right).weights.items()
        return Sum({self._append(Product(first, second)): a * b})

    def _single_term(self, total: Sum) -> Sum:
        if not total.weights or (len(total.weights) == 1 and total.constant == 0):
            return total
        return Sum({self._append(total): 1.0})

    def _append(self, node: Node) -> int:
        for at, known in enumerate(self.nodes):
            if type(known) is type(node) and known == node:
                return at
        self.nodes.append(node)
        return len(self.nodes) - 1
