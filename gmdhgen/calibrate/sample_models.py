"""Seeded networks and rows, shaped like fitted models, on which prices are measured."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.emit.c import c_files
from gmdhgen.ir.assembly import float_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.simulate import core_inputs, timed_results
from gmdhgen.signature import Column, Signature

NAME = "specimen"

# Products stay between the inverse of this and this, far from the ends of float32.
_LARGEST_PRODUCT = 1e15
_PILOT_ROWS = 16
# A fitted network has no signal that is nearly always far below its peak.
_HIGHEST_CREST = 6


class _Parts(NamedTuple):
    signature: Signature
    program: Program
    rows: Floats


class SampleModel(_Parts):
    @cached_property
    def core_rows(self) -> Values:
        if self.program.is_classifier:
            return self.rows.astype(DTYPES[self.signature.input_type])
        return core_inputs(self.program, self.rows, "ieee")

    @cached_property
    def ieee_results(self) -> Values:
        return timed_results(self.program, self.core_rows, "ieee")

    @property
    def sources(self) -> dict[str, str]:
        return c_files(NAME, self.signature, self.program)


def sample_of(function: Function, rows: Floats) -> SampleModel:
    """`function` as a whole model, with the ranges that `rows` span."""
    columns = [
        Column(f"x{position}", (float(values.min()), float(values.max())))
        for position, values in enumerate(rows.T)
    ]
    signature = Signature(tuple(columns), (Column("y", (0.0, 1.0)),))
    return SampleModel(signature, float_program(function, signature), rows)


def grown(seed: int, operations: int, inputs: int, rows: int, centred: bool = False) -> SampleModel:
    """Terms added one at a time, anywhere in the network, as the grow search adds them."""
    network = _Network(seed, inputs, rows, centred)
    random = network.random
    reuse = random.uniform(0.25, 0.75)
    # Where sums are far cheaper than products, a search buys more of them.
    shifting = random.uniform(0.3, 1) if centred else 0.0
    unread: list[_Signal] = []
    read: list[_Signal] = []
    unused = list(network.inputs)

    def operand(fresh: float) -> _Signal:
        if unread and random.random() < fresh:
            read.append(unread.pop(-1 if random.random() < 0.7 else random.integers(len(unread))))
            return read[-1]
        if unused and random.random() < 0.6:
            return unused.pop(random.integers(len(unused)))
        choices = read if read and random.random() < reuse else network.inputs
        return choices[random.integers(len(choices))]

    while not unread or network.operations + 2 * len(unread) < operations:
        first, kind = operand(0.75), random.random()
        if kind < 0.3:
            unread.append(network.offset(first))
        elif kind < (0.5 if centred else 0.62):
            unread.append(network.plus_term(first, operand(0.5)))
        else:
            factors = [first, operand(0.4)]
            if shifting:
                factors = [network.offset(f) if random.random() < shifting else f for f in factors]
            unread.append(network.product(*factors))
    total = unread.pop()
    for rest in unread:
        total = network.plus_term(total, rest)
    return network.finish(network.offset(network.scaled(total, 1.0)))


def chained(
    seed: int, operations: int, inputs: int, rows: int, centred: bool = False
) -> SampleModel:
    """Many shared signals, each soon done with, as in a close fit to a smooth curve."""
    network = _Network(seed, inputs, rows, centred)
    earlier, latest = network.inputs[-1], network.inputs[0]
    while network.operations < operations:
        factor = network.plus_term(network.offset(latest), earlier)
        earlier, latest = latest, network.product(latest, factor)
    return network.finish(latest)


def layered(
    seed: int, operations: int, inputs: int, rows: int, centred: bool = False
) -> SampleModel:
    """Six-coefficient nodes on inputs and earlier nodes, as the layered search builds them."""
    network = _Network(seed, inputs, rows, centred)
    random = network.random
    unread: list[_Signal] = []
    signals = list(network.inputs)
    for left in range(max(operations // 10, 1), 0, -1):
        pair = [
            unread.pop(0)
            if unread and (len(unread) >= left or random.random() < 0.4)
            else signals[random.integers(len(signals))]
            for _ in range(2)
        ]
        unread.append(network.node(*pair))
        signals.append(unread[-1])
    return network.finish(unread[-1])


def degenerate(rows: int) -> list[SampleModel]:
    """A constant, a lone sum and a lone product, which show the size of each library routine."""
    first, second, third = (_Network(seed, 2 + seed, rows) for seed in range(3))
    return [
        first.finish(first.coefficient(2.5)),
        second.finish(second.offset(second.inputs[0])),
        third.finish(third.scaled(third.inputs[0], 1.0)),
    ]


class _Signal(NamedTuple):
    at: int
    values: Floats  # on the pilot rows

    @property
    def size(self) -> float:
        return float(np.sqrt(np.mean(self.values**2))) or 1.0


class _Network:
    """Builds a Function whose coefficients suit the sizes of the signals that they meet."""

    def __init__(self, seed: int, inputs: int, rows: int, centred: bool = False) -> None:
        self.random = np.random.default_rng([seed, 0])
        self.operations = 0
        self._builder = Builder()
        table = np.column_stack(
            [
                _column(np.random.default_rng([seed, 1, at]), rows + _PILOT_ROWS, centred)
                for at in range(inputs)
            ]
        )
        pilot, self._rows = np.split(table, [_PILOT_ROWS])
        if centred:
            # Integers need signals that stay in scale on every row.
            pilot = self._rows
        self._centred, self._pilot_rows = centred, len(pilot)
        self.inputs = [_Signal(self._builder.input(at), pilot[:, at]) for at in range(inputs)]

    def offset(self, signal: _Signal) -> _Signal:
        share = self._share(-1.0, 0.7 if self._centred else 1.5)
        return self._add(self.coefficient(signal.size * share), signal)

    def scaled(self, signal: _Signal, size: float) -> _Signal:
        return self._mul(self.coefficient(size / signal.size * self._share(-0.3, 0.3)), signal)

    def plus_term(self, signal: _Signal, term: _Signal) -> _Signal:
        # In integers a very small term would get the factor 0 or 1, and a compiler would drop it.
        share = self._share(-1.3, 0.3) if self._centred else self._share(-3.0, 1.0)
        return self._add(signal, self.scaled(term, signal.size * share))

    def product(self, left: _Signal, right: _Signal) -> _Signal:
        values = left.values * right.values
        is_even = np.abs(values).max() <= _HIGHEST_CREST * _Signal(0, values).size
        is_even |= not self._centred
        if is_even and 1 / _LARGEST_PRODUCT < left.size * right.size < _LARGEST_PRODUCT:
            return self._mul(left, right)
        return self.plus_term(left, right)

    def node(self, first: _Signal, second: _Signal) -> _Signal:
        def factor(signal: _Signal, *others: _Signal) -> _Signal:
            total = self.coefficient(self._share(-1.0, 0.5) / signal.size)
            for other in (signal, *others):
                total = self.plus_term(total, other)
            return self._mul(signal, total)

        return self._add(self.offset(factor(first, second)), factor(second))

    def coefficient(self, value: float) -> _Signal:
        # Six digits hide the last bits of pow(), which differ from one computer to another.
        value = float(f"{value:.6g}")
        return _Signal(self._builder.coefficient(value), np.full(self._pilot_rows, value))

    def finish(self, result: _Signal) -> SampleModel:
        return sample_of(self._builder.finish(result.at), self._rows)

    def _share(self, low: float, high: float) -> float:
        """A factor of either sign, between two powers of ten."""
        return float(self.random.choice([-1, 1]) * 10 ** self.random.uniform(low, high))

    def _add(self, left: _Signal, right: _Signal) -> _Signal:
        self.operations += 1
        return _Signal(self._builder.add(left.at, right.at), left.values + right.values)

    def _mul(self, left: _Signal, right: _Signal) -> _Signal:
        self.operations += 1
        return _Signal(self._builder.mul(left.at, right.at), left.values * right.values)


def _column(random: np.random.Generator, rows: int, centred: bool) -> Floats:
    """A sensor's readings: far from zero, from zero up, of both signs, often zero, or counts."""
    if centred:
        return random.uniform(-1, 1, rows)
    scale = 10.0 ** random.integers(-1, 4) * random.uniform(0.2, 1.0)
    kind, unit = random.integers(8), random.random(rows)
    if kind < 3:
        return scale * (1 + 0.4 * unit)
    if kind < 5:
        return scale * (0.02 + unit)
    if kind == 5:
        return scale * (unit - 0.3)
    if kind == 6:
        return scale * np.maximum(unit - 0.4, 0.0)
    return np.floor(1024 * unit)
