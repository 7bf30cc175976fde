"""What a model's curves and maps are called, and what each maps."""

from collections import Counter
from typing import NamedTuple

from gmdhgen.ir.axes import Axis
from gmdhgen.ir.lines import lines
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import Function
from gmdhgen.ir.tables import Table
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature

_SHAPES = {1: "straight", 2: "quadratic", 3: "cubic"}


class NamedTable(NamedTuple):
    name: str
    at: int  # the first operation that reads it
    table: Table
    description: str


def table_names(function: Function) -> dict[Op, str]:
    counts: Counter[str] = Counter()
    names = {}
    for table in function.stored_tables:
        counts[table.kind] += 1
        names[table] = f"{table.kind}{counts[table.kind]}"
    return {op: names[op.table] for op in function.ops if op.table}


def named_tables(function: Function, signature: Signature) -> list[NamedTable]:
    found, straight = [], lines(function) if function.tables else []
    names = table_names(function)
    for table in function.stored_tables:
        places = {at for at, op in enumerate(function.ops) if op.table == table}
        op = function.ops[at := min(places)]
        stems = (straight[each].source or 0 for each in op.operands)
        sources = " and ".join(_source(function, each, signature) for each in stems)
        outputs = [*zip(signature.output_names, function.results, strict=True)]
        whole = [name for name, place in outputs if straight[place].source in places]
        served = [name for name, place in outputs if places & function.needed_by(place)]
        result = ", ".join(whole) if whole == served else f"a part of {', '.join(served)}"
        text = f"From {sources} to {result}: {pieces_text(table)}."
        found.append(NamedTable(names[op], at, table, text))
    return found


def pieces_text(table: Table) -> str:
    if table.kind == "map":
        cells = " by ".join(str(axis.pieces) for axis in table.axes)
        spacings = " and ".join(dict.fromkeys(map(_spacing, table.axes)))
        return f"{cells} cells, {spacings}"
    [axis] = table.axes
    if axis.places == axis.pieces:
        return "an entry for each count"
    if axis.pieces == table.degree == 1:
        return "a straight line"
    return f"{counted(axis.pieces, f'{_SHAPES[table.degree]} piece')}, {_spacing(axis)}"


def _spacing(axis: Axis) -> str:
    if axis.spacing == "zones":
        return f"in {counted(len(axis.sizes), 'segment')}"
    if axis.spacing == "listed":
        return "between listed knots"
    is_in_octaves = axis.is_float and axis.start >> 23 != axis.start + axis.places - 1 >> 23
    return "in octaves" if is_in_octaves else "evenly spaced"


def _source(function: Function, at: int, signature: Signature) -> str:
    if (op := function.ops[at]).kind == "input":
        return signature.input_names[int(op.immediates[0])]
    ops = (function.ops[place] for place in function.needed_by(at))
    positions = sorted(int(op.immediates[0]) for op in ops if op.kind == "input")
    return f"a signal of {', '.join(signature.input_names[each] for each in positions)}"
