"""Turns a grown network into float32 operations, with as few products as it allows.

Each sum divides itself by the weight of one term, which then needs no product, and hands
that scale on to its readers.
"""

import math

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.front import Description
from gmdhgen.gmdh.network import ONE, Network, Sum
from gmdhgen.gmdh.scaling import Scaling
from gmdhgen.ir.program import Builder, Function

# Values and literals stay within 2^-100..2^100, clear of overflow and of subnormal numbers.
_WIDEST_EXPONENT = 100


def lower(network: Network, scaling: Scaling, inputs: Floats) -> Function | None:
    """The network as a Function, unless no float32 can hold it on these sample `inputs`.

    Powers of a very large or small input leave the range of float32. Such inputs are then
    scaled in the C, the most extreme first, at one product each.
    """
    sizes = [float(np.abs(values).max()) for values in network.signals(inputs)]
    extreme_first = sorted(
        network.structure.used_inputs, key=lambda s: -abs(math.log2(scaling.scales[s - 1]))
    )
    for count in range(len(extreme_first) + 1):
        try:
            return _Lowering(network, scaling, sizes, extreme_first[:count]).function()
        except (OverflowError, ZeroDivisionError):
            continue
    return None


def describe(network: Network, scaling: Scaling, function: Function) -> Description:
    lines = scaling.lines([signal - 1 for signal in network.structure.used_inputs])
    for signal, node in network.draft().items():
        if isinstance(node, tuple):
            lines.append(f"s{signal} = s{node[0]} * s{node[1]}")
        else:
            terms = (f"{w!r}" if s == ONE else f"{w!r} * s{s}" for s, w in node.items())
            lines.append(f"s{signal} = {' + '.join(terms)}")
    output = f"y = {scaling.output_scale!r} * s{signal}"
    nodes = len(function.shared_signals()) + 1 if function.used_inputs() else 0
    return Description("gmdh-grow", nodes, (*lines, output))


class _Lowering:
    """Each signal equals its entry in `scales` times the float at its entry in `values`."""

    def __init__(
        self, network: Network, scaling: Scaling, sizes: list[float], prescaled: list[int]
    ) -> None:
        self.network, self.scaling, self.sizes = network, scaling, sizes
        self.builder = Builder()
        self.values: dict[int, int] = {}
        self.scales: dict[int, float] = {}
        for signal in network.structure.used_inputs:
            value, scale = scaling.load(self.builder, signal - 1), 1 / scaling.scales[signal - 1]
            if signal in prescaled:
                value, scale = self.builder.mul(self.builder.constant(scale), value), 1.0
            self.values[signal], self.scales[signal] = value, float(scale)

    def function(self) -> Function:
        *inner, (_, output) = self.network.draft().items()
        for signal, node in inner:
            if isinstance(node, tuple):
                # The plainer factor goes first, which reads as Horner's form.
                left, right = sorted(node, key=self._is_nested)
                self.values[signal] = self.builder.mul(self.values[left], self.values[right])
                self.scales[signal] = self.scales[left] * self.scales[right]
            else:
                self._inner_sum(signal, node)
            _check_size(self.sizes[signal] / self.scales[signal])
        assert isinstance(output, dict)
        return self.builder.finish(self._output(output))

    def _is_nested(self, signal: int) -> bool:
        structure = self.network.structure
        return signal >= structure.first_node and structure.reader_counts[signal] == 1

    def _inner_sum(self, signal: int, node: Sum) -> None:
        weights = {s: w * self.scales[s] for s, w in node.items() if s != ONE}
        # Of the terms that could go without a product, take the one that keeps the sum nearest 1.
        lead = min(
            weights, key=lambda s: abs(math.log(abs(weights[s] / self.sizes[signal]) or 1e-300))
        )
        scale = self.scales[signal] = weights.pop(lead)
        total = self.values[lead]
        if ONE in node:
            total = self.builder.add(self._literal(node[ONE] / scale), total)
        for source, weight in weights.items():
            total = self.builder.add(total, self._term(weight / scale, source))
        self.values[signal] = total

    def _output(self, node: Sum) -> int:
        unit = self.scaling.output_scale
        terms = [self._term(unit * w * self.scales[s], s) for s, w in node.items() if s != ONE]
        if ONE in node:
            # A large offset goes last, so that it rounds the sum only once.
            offset = self.builder.coefficient(unit * node[ONE])
            terms = [offset, *terms] if len(terms) < 2 else [*terms, offset]
        total, *others = terms
        for term in others:
            total = self.builder.add(total, term)
        return total

    def _term(self, weight: float, source: int) -> int:
        return self.builder.mul(self._literal(weight), self.values[source])

    def _literal(self, value: float) -> int:
        return self.builder.coefficient(_check_size(value))


def _check_size(value: float) -> float:
    if value and not abs(math.log2(abs(value))) <= _WIDEST_EXPONENT:
        raise OverflowError
    return value
