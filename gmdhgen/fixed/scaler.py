"""Gives each node of a Graph a scale, and spells it in integer operations.

A product keeps the high half of its bits, so values shrink as they go. A shift restores them
but takes time, so it is spent only where the rounding would otherwise be felt at the output.
Costs here are counted in shifts.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.fixed.graph import Graph, Input, Step, Sum
from gmdhgen.fixed.output_stage import output_limits, output_stage
from gmdhgen.fixed.proving_builder import ProvingBuilder
from gmdhgen.fixed.tables import finest_unit, integer_table, largest_rise, piece_width
from gmdhgen.ir.axes import BYTE, Axis
from gmdhgen.ir.operations import BITS, Scale, largest, limits, scaled_kink

# A sum's range is planned before its terms are rounded, so it leaves them some room.
_FULL = 0.98
# A long shift is dearer than a short one on an 8-bit chip.
_COST_A_BIT = 0.1
_STEPS_TRIED = 8
_SPARE_QUOTIENT_BITS = 1
# Times a byte, it must fit 32 bits.
_MOST_BYTE_RISE = 2**22
_OUTWARD = np.array([[-1.0], [1.0]])


class Needs(NamedTuple):
    """What the rows ask of each node."""

    values: list[Floats]
    reach: Floats  # the lowest and the highest value that a clamp must let through
    steps: Floats  # the count whose rounding costs as much as a shift


class _Signal(NamedTuple):
    at: int
    unit: float  # the node's value for one count; it may be negative


class _Term(NamedTuple):
    at: int
    gain: float  # what one count adds to the sum


class Scaler:
    """A node whose proved range is over `slack` times what it needs is clamped.

    `given` holds the places of the inputs that `builder` computes already.
    """

    def __init__(
        self,
        graph: Graph,
        needs: Needs,
        builder: ProvingBuilder,
        word: str,
        slack: float,
        given: Mapping[int, int],
    ) -> None:
        self.given = given
        self.graph, self.needs, self.builder, self.word = graph, needs, builder, word
        self.slack = slack
        # The least that would spare one of the clamps.
        self.next_slack = math.inf
        self.signals: list[_Signal] = []
        # For a table that one term reads: the same table, times a factor.
        self.rescaled: dict[int, Callable[[float], int]] = {}

    def result(self) -> int:
        *inner, output = self.graph.nodes
        for number, node in enumerate(inner):
            match node:
                case Input(position):
                    self.signals.append(self._input(position))
                case Sum():
                    self.signals.append(self._tightened(number, self._sum(number, node)))
                case Step(op):
                    spell = {
                        Scale.PRODUCT: self._product,
                        Scale.QUOTIENT: self._quotient,
                        Scale.KINK: self._kink,
                        Scale.TABLE: self._table,
                    }
                    assert op.rules.scale
                    self.signals.append(
                        self._tightened(number, spell[op.rules.scale](number, node))
                    )
        assert isinstance(output, Sum)
        return self._output(len(inner), output)

    def _input(self, position: int) -> _Signal:
        builder, signature = self.builder, self.graph.signature
        column = signature.inputs[position]
        if (at := self.given.get(position)) is None:
            at = builder.input(position, signature.input_type)
        at = builder.confined(at, *column.count_range)
        at = builder.offset(at, -column.middle_count)
        excess = max(builder.ranges.size(at).bit_length() + 1 - BITS[self.word], 0)
        # A right shift rounds down, which takes the lowest value a count further out.
        excess += -builder.ranges.ends[at][0] > largest(self.word) << excess
        return _Signal(builder.resized(builder.shifted(at, -excess), self.word), 2.0**excess)

    def _tightened(self, number: int, signal: _Signal) -> _Signal:
        low, high = sorted((self.needs.reach[number] / signal.unit).tolist())
        if (excess := self.builder.ranges.size(signal.at) / max(-low, high, 1)) <= self.slack:
            return signal
        self.next_slack = min(self.next_slack, excess)
        return signal._replace(at=self.builder.clamp(signal.at, math.floor(low), math.ceil(high)))

    def _product(self, number: int, node: Step) -> _Signal:
        builder = self.builder
        factors = [self.signals[source] for each in node.operands for source in each.weights]
        unit = factors[0].unit * factors[1].unit * 2.0 ** BITS[self.word]

        def cost(shifts: tuple[int, ...]) -> float:
            distinct = {(factor.at, bits) for factor, bits in zip(factors, shifts, strict=True)}
            spent = sum(self._shift_cost(*shift) for shift in distinct)
            return spent + self._rounding_cost(number, unit / 2 ** sum(shifts))

        shifts = min(itertools.product(*((0, builder.headroom(f.at)) for f in factors)), key=cost)
        operands = (builder.shifted(f.at, bits) for f, bits in zip(factors, shifts, strict=True))
        return _Signal(builder.apply("mul_high", *operands), unit / 2 ** sum(shifts))

    def _quotient(self, number: int, node: Step) -> _Signal:
        """Integers divide sizes, so a quotient that changes its sign is cut off at 0."""
        builder, (dividend, divisor), most = self.builder, node.operands, largest(self.word)
        nearest, (low, high) = node.op.immediates[0], self.needs.reach[number]
        b = self._size(divisor, nearest, abs(nearest), self._unfelt_bits(number, divisor))
        if dividend.weights:
            a = self._size(dividend, nearest * (low + high), 0.0)
        else:
            a = _Term(builder.coefficient(most // 2, self.word), dividend.constant / (most // 2))
        unit, reach = a.gain / b.gain, max(-low, high)
        if not 0 < abs(unit) < math.inf:
            raise OverflowError("a quotient has no scale")
        # Each bit takes time, so there are only so many as the rows can feel.
        wanted = math.ceil(math.log2(abs(unit) / self.needs.steps[number])) + _SPARE_QUOTIENT_BITS
        room = math.floor(math.log2(most * abs(unit) / max(reach, 1e-300)))
        shift = min(wanted, room, 31)
        unit /= 2**shift
        top = min((1 << math.ceil(reach / abs(unit)).bit_length()) - 1, most)
        operands = builder.shifted(a.at, min(shift, 0)), b.at
        return _Signal(builder.apply("divide", *operands, immediates=(max(shift, 0), top)), unit)

    def _unfelt_bits(self, number: int, divisor: Sum) -> int:
        """A divisor of more than 16 bits slows every method, so it keeps only those it needs."""
        [(at, gain)], values = self._terms(divisor), self.needs.values
        felt = np.abs(values[number] * gain / divisor.value(values, len(values[0]))).max()
        spare = math.log2(self.needs.steps[number] / (felt + 1e-300)) - _SPARE_QUOTIENT_BITS
        return max(math.floor(min(spare, self.builder.ranges.size(at).bit_length() - 15)), 0)

    def _size(self, operand: Sum, side: float, least: float, dropped: int = 0) -> _Term:
        """In counts from `least` up, of an operand whose sign is that of `side`."""
        builder, [(at, gain)], most = self.builder, self._terms(operand), largest(self.word)
        at, gain = builder.shifted(at, -dropped), gain * 2**dropped
        counts = min(math.ceil(least / abs(gain)), most)
        if gain * side > 0:
            return _Term(builder.confined(at, counts, most), gain)
        return _Term(builder.apply("abs", builder.confined(at, -most, -counts)), -gain)

    def _sum(self, number: int, node: Sum) -> _Signal:
        terms = self._terms(node)
        finest = self._finest_unit(terms, node.constant)
        parts, unit = self._in_one_unit(number, terms, finest, node.constant != 0)
        wanted = self.needs.values[number] / unit if node.constant else None
        return _Signal(self._total(parts, wanted), unit)

    def _kink(self, number: int, node: Step) -> _Signal:
        terms = [term for each in node.operands for term in self._terms(each)]
        constants = [each.constant for each in node.operands if not each.weights]
        finest = max(self._finest_unit([term], 0) for term in terms)
        finest = max([finest, *(abs(each) / (_FULL * largest(self.word)) for each in constants)])
        parts, unit = self._in_one_unit(number, terms, finest, bool(constants))
        parts += [self.builder.coefficient(round(each / unit), self.word) for each in constants]
        kind, unit = scaled_kink(node.op.kind, unit)
        return _Signal(self.builder.apply(kind, *parts), unit)

    def _table(self, number: int, node: Step) -> _Signal:
        table = node.op.table
        assert table
        is_coarse = largest_rise(table) / 2**BYTE <= self.needs.steps[number]
        fraction = BYTE if is_coarse else BITS[self.word] - 1
        placed = [
            self._on_axis(*pair, fraction) for pair in zip(node.operands, table.axes, strict=True)
        ]
        operands, axes = zip(*placed, strict=True)
        unit = finest_unit(table, self.word)
        if is_coarse:
            unit = max(unit, largest_rise(table) / _MOST_BYTE_RISE)

        def times(factor: float) -> int:
            return self.builder.look_up(
                integer_table(table, axes, unit / factor, self.word), *operands
            )

        at = times(1.0)
        if self.graph.readers(number) == 1:
            self.rescaled[at] = times
        return _Signal(at, unit)

    def _on_axis(self, operand: Sum, axis: Axis, fraction: int) -> tuple[int, Axis]:
        """The operand in a unit that makes a piece a power of two, and the axis in that unit."""
        builder, terms, width = self.builder, self._terms(operand), piece_width(axis)
        if not terms:
            raise OverflowError("a table reads a constant")
        most = BITS[self.word] - (axis.pieces - 1).bit_length()
        own = math.log2(width / abs(terms[0].gain))
        if (
            len(terms) == 1
            and terms[0].gain > 0
            and abs(own - round(own)) < 1e-6
            and 0 <= own <= most
        ):
            bits, at, bias = round(own), terms[0].at, 0.0
        else:
            least = min(self._exponents(self._finest_unit(terms, 0), terms, width))
            if (bits := min(-least, most, fraction)) < 0:
                raise OverflowError("a table's pieces are under a count wide")
            at = self._total([self._scaled(term, width / 2**bits) for term in terms], None)
            bias = len(terms) / 2
        start = round((axis.knots[0] - operand.constant) / width * 2**bits - bias)
        low, high = np.clip([start, start + (axis.pieces << bits) - 1], *limits(self.word)).tolist()
        return builder.confined(at, low, high), Axis("even", start, bits, fraction, (axis.pieces,))

    def _in_one_unit(
        self, number: int, terms: list[_Term], finest: float, has_constant: bool
    ) -> tuple[list[int], float]:
        """The unit is one term's gain times a power of two, which spares that term a product."""
        plans = []
        for position, lead in enumerate(terms):
            others = terms[:position] + terms[position + 1 :]
            lifted = abs(lead.gain) / 2 ** self.builder.headroom(lead.at)
            for bits in self._exponents(max(finest, lifted), others, lead.gain):
                unit = lead.gain * 2.0**bits
                cost = self._shift_cost(lead.at, -bits) + self._terms_cost(number, others, unit)
                cost += self._rounding_cost(number, unit) * (bits > 0 or has_constant)
                plans.append((cost, position, bits))
        _, position, bits = min(plans)
        lead = terms.pop(position)
        unit = lead.gain * 2.0**bits
        first = self.builder.shifted(lead.at, -bits)
        return [first, *(self._scaled(term, unit) for term in terms)], unit

    def _output(self, number: int, node: Sum) -> int:
        """The unit is the caller's count times a power of two."""
        builder, column = self.builder, self.graph.signature.output
        type, middle = self.graph.signature.output_type, column.middle_count
        low, high = output_limits(self.graph.signature)
        if not node.weights:
            # A coefficient has at most 32 bits, with its sign.
            literal = builder.constant if type == "i64" else builder.coefficient
            return literal(min(max(round(node.constant) + middle, low), high), type)
        terms = self._terms(node)

        def cost(bits: int) -> float:
            shift = (1 + _COST_A_BIT * abs(bits)) * (bits != 0)
            return shift + self._terms_cost(number, terms, 2.0**bits)

        exponents = self._exponents(self._finest_unit(terms, node.constant), terms, 1.0)
        bits = min((max(each, 2 - BITS[self.word]) for each in exponents), key=cost)
        # Half of what a right shift drops makes it round to nearest.
        wanted = self.needs.values[number] / 2.0**bits + max(2.0**-bits - 1, 0) / 2
        at = self._total([self._scaled(term, 2.0**bits) for term in terms], wanted)
        return output_stage(builder, at, bits, self.graph.signature)

    def _terms(self, node: Sum) -> list[_Term]:
        signals = ((self.signals[source], weight) for source, weight in node.weights.items())
        terms = [_Term(signal.at, weight * signal.unit) for signal, weight in signals]
        if not all(0 < abs(term.gain) < math.inf for term in terms):
            raise OverflowError("a term has no scale")
        return terms

    def _finest_unit(self, terms: list[_Term], constant: float) -> float:
        """With this unit the sum fits a word, whichever of its terms have been added."""
        # In each cell: how far below zero it may come, and then how far above.
        sizes = sum(
            np.maximum(self.builder.ranges.of[at][:: 1 if gain > 0 else -1] * (gain * _OUTWARD), 0)
            for at, gain in terms
        )
        below, above = np.maximum.reduce(sizes, axis=1).tolist()
        size = max(below - min(constant, 0), above + max(constant, 0))
        return float(size) / (_FULL * largest(self.word))

    def _exponents(self, finest: float, scaled: list[_Term], base: float) -> set[int]:
        """Powers of two of `base` to try as the unit. A coefficient is always under a half."""
        needed = [2.001 * abs(term.gain) / 2 ** self.builder.headroom(term.at) for term in scaled]
        least = math.ceil(math.log2(max([finest, *needed, 1e-300]) / abs(base)))
        unshifted = (math.ceil(math.log2(2.001 * abs(term.gain / base))) for term in scaled)
        tried = [*range(least, least + _STEPS_TRIED), 0, *unshifted]
        return {bits for bits in tried if bits >= least}

    def _terms_cost(self, number: int, terms: list[_Term], unit: float) -> float:
        lifted = (term for term in terms if 2.001 * abs(term.gain / unit) > 1)
        shifts = sum(self._shift_cost(at, self.builder.headroom(at)) for at, _ in lifted)
        return shifts + len(terms) * self._rounding_cost(number, unit)

    def _lift(self, term: _Term, unit: float) -> int:
        return self.builder.headroom(term.at) if 2.001 * abs(term.gain / unit) > 1 else 0

    def _scaled(self, term: _Term, unit: float) -> int:
        if term.at in self.rescaled:
            with suppress(OverflowError):
                return self.rescaled[term.at](term.gain / unit)
        builder, lift = self.builder, self._lift(term, unit)
        factor = round(term.gain / unit * 2.0 ** (BITS[self.word] - lift))
        source = builder.shifted(term.at, lift)
        return builder.apply("mul_high", builder.coefficient(factor, self.word), source)

    def _total(self, parts: list[int], wanted: Floats | None) -> int:
        """The constant is what the rows want on average, so it makes up for rounding down."""
        builder = self.builder
        if wanted is not None:
            reached = np.add.reduce([builder.values[part] for part in parts], dtype=float)
            if constant := round(float(np.add.reduce(wanted - reached)) / len(wanted)):
                parts = [builder.coefficient(constant, self.word), *parts]
        total, *others = parts
        for part in others:
            total = builder.add(total, part)
        return total

    def _shift_cost(self, at: int, bits: int) -> float:
        return 1 + _COST_A_BIT * abs(bits) if self.builder.is_new_shift(at, bits) else 0.0

    def _rounding_cost(self, number: int, unit: float) -> float:
        return min(abs(float(unit)) / float(self.needs.steps[number]), 1e100) ** 2
