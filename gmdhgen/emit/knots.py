"""A model's curves and maps as knots and values, in the user's units where they have any."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.emit.pieces import named_tables
from gmdhgen.ir.axes import bits_of, floats_of
from gmdhgen.ir.lines import Line, lines
from gmdhgen.ir.packing import as_computed, read_as_bits
from gmdhgen.ir.program import Program
from gmdhgen.ir.tables import Table
from gmdhgen.signature import FLOAT32_MAX, Column, Signature


class Side(NamedTuple):
    """An operand or the result. Within the network it has no column, and keeps its own numbers."""

    column: Column | None = None
    gain: float = 1.0
    offset: float = 0.0
    # The gain and the offset lead to the bits of the column's float.
    is_bits: bool = False

    def shown(self, raw: Floats) -> Floats:
        line = raw * self.gain + self.offset
        if not self.is_bits:
            return line
        return floats_of(line.round().clip(0, bits_of(FLOAT32_MAX)).astype(np.int64))

    def raw(self, shown: Floats) -> Floats:
        return ((bits_of(shown) if self.is_bits else shown) - self.offset) / self.gain

    @property
    def is_converted(self) -> bool:
        return self.is_bits or (self.gain, self.offset) != (1, 0)


@dataclass(frozen=True)
class ShownTable:
    name: str
    description: str
    table: Table
    operands: list[Side]
    result: Side

    @property
    def knots(self) -> list[Floats]:
        pairs = zip(self.operands, self.table.axes, strict=True)
        return [side.shown(axis.knots) for side, axis in pairs]

    @property
    def raw_values(self) -> Floats:
        """At each knot, or at each crossing of a map's."""
        return self.table.real(*np.ix_(*(axis.knots for axis in self.table.axes)))

    @property
    def values(self) -> Floats:
        return self.result.shown(self.raw_values)

    @property
    def polynomials(self) -> Floats:
        """As `Table.polynomials`, in the units of `values`."""
        terms = self.table.polynomials * self.result.gain
        constants = terms[..., 0] if self.table.kind == "curve" else terms[..., 0, 0]
        constants += self.result.offset
        return terms

    def at(self, *operands: Floats) -> Floats:
        return self.result.shown(self.table.real(*map(Side.raw, self.operands, operands)))

    def figures(self) -> dict[str, object]:
        *inputs, output = (s.column and s.column.name for s in (*self.operands, self.result))
        return {
            "name": self.name,
            "inputs": inputs,
            "output": output,
            "degree": self.table.degree,
            "bytes": self.table.bytes,
            "knots": [each.tolist() for each in self.knots],
            "values": self.values.tolist(),
            "pieces": self.polynomials.tolist(),
        }


def shown_tables(program: Program, signature: Signature) -> list[ShownTable]:
    as_bits = {at: signature.inputs[at] for at in read_as_bits(program)}
    program, signature = as_computed(program, signature)
    core = program.core
    if not core.tables:
        return []
    straight = lines(core)

    def step(column: Column) -> float:
        return column.step if program.is_fixed else 1.0

    def operand(line: Line) -> Side:
        if line.source is None or not line.gain or core.ops[line.source].kind != "input":
            return Side()
        column = signature.inputs[at := int(core.ops[line.source].immediates[0])]
        gain = step(column) / line.gain
        return Side(as_bits.get(at, column), gain, -line.offset * gain, at in as_bits)

    outputs = {
        straight[at].source: Side(column, *np.multiply(straight[at][1:], step(column)).tolist())
        for column, at in zip(signature.outputs[::-1], core.results[::-1], strict=True)
    }
    return [
        ShownTable(
            each.name,
            each.description,
            each.table,
            [operand(straight[at]) for at in core.ops[each.at].operands],
            outputs.get(each.at, Side()),
        )
        for each in named_tables(core, signature)
    ]
