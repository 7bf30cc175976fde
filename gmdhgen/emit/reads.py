"""Prints a Routine's reads of its arrays."""

from collections.abc import Sequence

from gmdhgen.chips.dialect import AVR
from gmdhgen.emit.block import Block
from gmdhgen.emit.helpers import OWN
from gmdhgen.emit.typed import ATOM, Expression, assigned, atom, c_type
from gmdhgen.ir.narrowing import folded
from gmdhgen.ir.scalar import Array, Int, Routine, Scalar

# By kind: how many entries in a row it reads. "between" is the printer's own.
READS = {"load": 1, "between": 2}
_BYTE = Int(8, False)


def with_reads_between(routine: Routine) -> Routine:
    """Two neighbours and the way between them become one step, which needs fewer registers."""
    fused = Routine(routine.name)
    fused.results = routine.results
    for step in routine.steps:
        if _is_between(routine.steps, step):
            start = routine.steps[step.operands[0]]
            operands = start.operands[0], step.operands[2]
            step = start._replace(kind="between", operands=operands, name=step.name, ends=step.ends)
        fused.append(step)
    return folded(fused)


def _is_between(steps: Sequence[Scalar], step: Scalar) -> bool:
    if step.kind != "add_part" or step.number != _BYTE.bits:
        return False
    start, rise = (steps[at] for at in step.operands[:2])
    if rise.kind != "subtract" or rise.operands[1] != step.operands[0]:
        return False
    end = steps[rise.operands[0]]
    are_neighbours = start.kind == end.kind == "load" and end.number == start.number + 1
    return are_neighbours and start.array is not None and start.array.entry_bytes <= 2


class Reads:
    """`table` starts the arrays' names."""

    def __init__(self, routine: Routine, block: Block, table: str) -> None:
        self._steps, self._block, self._table = routine.steps, block, table
        # For each array that is read more than once: its pointer, and where that stands.
        self._pointers: dict[Array, tuple[str, int]] = {}

    def name(self, array: Array) -> str:
        return f"{OWN}{self._table}_{array.name}"

    def walks(self, step: Scalar) -> bool:
        """On AVR a read from flash moves its pointer on for nothing."""
        is_integer = step.kind in READS and step.ends is not None
        return is_integer and self._block.helpers.dialect.family in AVR and self._count(step) > 1

    def read(self, step: Scalar, index: Expression, *fraction: Expression) -> Expression:
        array, helpers, ends = step.array, self._block.helpers, step.ends or (0, 0)
        assert array
        entry = f"{self.name(array)}[{index.text()}]"
        if step.number or self._count(step) > 1:
            if array not in self._pointers:
                name = "at" if array.name == "entries" else array.name
                self._pointers[array] = self._pointer(step, name, entry), 0
            name, passed = self._pointers[array]
            entry = f"{name}[{step.number - passed}]"
        if not self.walks(step):
            return Expression((helpers.read(c_type(array.type), entry),), ATOM, array.type, ends)
        if step.number > passed:
            name = self._pointer(step, "above", entry)
        self._pointers[array] = name, step.number + READS[step.kind]
        given = [f"&{name}", *(assigned(each, _BYTE).text() for each in fraction)]
        callee = helpers.typed("between" if fraction else "next", array.type)
        return atom(f"{callee}({', '.join(given)})", array.type, ends)

    def _count(self, step: Scalar) -> int:
        """Of the entries that are read from its array."""
        return sum(READS.get(each.kind, 0) for each in self._steps if each.array is step.array)

    def _pointer(self, step: Scalar, name: str, entry: str) -> str:
        assert step.array
        space, fixed = self._block.helpers.specifier("FLASH_SPACE"), not self.walks(step)
        type = f"{space}{c_type(step.array.type)} *{'const ' * fixed}"
        return self._block.declare(type, name, Expression((f"&{entry}",)))
