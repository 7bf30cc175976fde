"""Prints a Routine: decides which steps become variables, and which stand inside the next."""

from collections import Counter
from collections.abc import Mapping

from gmdhgen.emit.block import Block
from gmdhgen.emit.helpers import OWN
from gmdhgen.emit.operators import Operators
from gmdhgen.emit.reads import READS, Reads, with_reads_between
from gmdhgen.emit.typed import ATOM, Expression, assigned, atom, call, literal, variable_type
from gmdhgen.ir.scalar import Int, Routine, Scalar

_WIDTH = 72


def printed(
    routine: Routine, arguments: Mapping[int, Expression], block: Block, table: str
) -> list[Expression]:
    """Its results, with all else declared in `block`. `table` starts the arrays' names."""
    if block.helpers.dialect.family == "avr":
        routine = with_reads_between(routine)
    return _Printer(routine, arguments, block, table).results()


class _Printer:
    def __init__(
        self, routine: Routine, arguments: Mapping[int, Expression], block: Block, table: str
    ) -> None:
        self._routine, self._arguments, self._block = routine, arguments, block
        self._helpers, self._dialect = block.helpers, block.helpers.dialect
        self._operators, self._reads = Operators(block.helpers), Reads(routine, block, table)
        self._values: dict[int, Expression] = {}

    def results(self) -> list[Expression]:
        routine = self._routine
        steps = {at: routine.steps[at] for at in sorted(routine.read())}
        # The reads of one array share a pointer, and so take their index once.
        uses = {
            (step.array if step.kind in READS and not side else at, side, operand)
            for at, step in steps.items()
            for side, operand in enumerate(step.operands)
        }
        readers = Counter([*(operand for *_, operand in uses), *routine.results])
        for at, step in steps.items():
            value = self._values[at] = self._expression(at, step)
            is_shared = readers[at] > 1 and not value.text().isidentifier()
            is_returned = readers[at] == 1 and at in routine.results
            is_apart = (step.name or self._reads.walks(step)) and not is_returned
            if value.literal is None and (is_shared or is_apart):
                self._declare(at, step.name or self._block.numbered("n"))
        return [self._values[at] for at in routine.results]

    def _declare(self, at: int, name: str = "") -> None:
        routine, value = self._routine, self._values[at]
        is_entry = routine.steps[at].kind in READS and self._dialect.is_bytewise
        # An input's clamp keeps the caller's unsigned type, which spares two casts.
        inputs = [routine.steps[each].kind == "argument" for each in routine.steps[at].operands[:1]]
        type = routine.type(at, self._dialect.least_bits)
        is_input = any(inputs) and type and value.type == Int(type.bits, False)
        type = value.type if is_entry or is_input else type
        differences = (
            step for step in routine.steps if step.kind == "subtract" and not step.is_bits
        )
        is_subtracted = any(step.operands[1] == at for step in differences)
        kept = self._helpers.specifier("IN_MEMORY") if is_subtracted else ""
        name = name or self._block.numbered("part")
        name = self._block.declare(f"{kept}{variable_type(type)} ", name, assigned(value, type))
        self._values[at] = atom(name, type, value.ends)

    def _expression(self, at: int, step: Scalar) -> Expression:
        """An operand that would make a line too long is set apart."""
        if step.kind in READS:
            return self._reads.read(step, *(self._values[each] for each in step.operands))
        # SDCC 4.2 cannot inline a call in an arm of ?:.
        is_choice = step.kind in ("if_equal", "if_above")
        for each in step.operands[2:] if is_choice and self._dialect.has_sdcc else ():
            if OWN in self._values[each].text():
                self._declare(each)
        value = self._spelled(at, step)
        for each in sorted(step.operands, key=lambda each: -len(self._values[each].text())):
            operand = self._values[each]
            is_nested = operand.literal is None and "(" in operand.text(ATOM)
            # The left side of a sum is not nested: its addends get a line each.
            is_left = step.kind == "add" and operand.addends == value.addends[:-1]
            if is_nested and not is_left and max(map(len, value.addends)) > _WIDTH:
                self._declare(each)
                value = self._spelled(at, step)
        return value

    def _spelled(self, at: int, step: Scalar) -> Expression:
        operands, ends = [self._values[each] for each in step.operands], step.ends or (0, 0)
        least_bits = self._dialect.least_bits
        if step.kind == "argument":
            return self._arguments[step.number]._replace(ends=ends)
        if step.kind == "constant":
            return literal(step.number)
        if step.callee:
            callee = OWN + step.callee.name
            types = [step.callee.type(each, least_bits) for each in step.callee.arguments]
        elif step.array:
            type = self._operators.common(True, operands[0].ends, (0, int(step.array.values[-1])))
            callee = self._helpers.search(self._reads.name(step.array), step.array, type)
            types = [type]
        else:
            return self._operators.spelled(step, operands)
        return call(callee, operands, types, self._routine.type(at, least_bits), ends)
