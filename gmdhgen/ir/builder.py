"""Collects operations into a Function."""

from collections.abc import Callable, Iterable, Mapping

from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import RESULT, Function
from gmdhgen.ir.steps import Steps
from gmdhgen.ir.tables import Table
from gmdhgen.ir.turns import CountTurn
from gmdhgen.signature import Column


class Builder:
    """Equal operations are merged, except fitted coefficients. Literals are not rounded."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self._known: dict[Op, int] = {}

    def input(self, position: int, type: str = "f32") -> int:
        return self.append(Op("input", (), (position,), type))

    def coefficient(self, value: float, type: str = "f32") -> int:
        return self.append(Op("coefficient", (), (value,), type))

    def constant(self, value: float, type: str = "f32") -> int:
        return self.append(Op("constant", (), (value,), type))

    def add(self, left: int, right: int) -> int:
        return self.apply("add", left, right)

    def mul(self, left: int, right: int) -> int:
        return self.apply("mul", left, right)

    def clamp(self, value: int, low: float, high: float) -> int:
        return self.apply("clamp", value, immediates=(low, high))

    def resized(self, value: int, type: str) -> int:
        return value if self.ops[value].type == type else self.apply("resize", value, type=type)

    def wrap(self, value: int, angle: Column, may_drift: bool = True) -> int:
        """Into the column's turn: as counts, unless the value is a float."""
        assert angle.turn
        if (type := self.ops[value].type) == "f32":
            return self.apply("wrap", value, immediates=angle.float_turn)
        turn = CountTurn.of_counts(angle.count_range, angle.turn / angle.step, type == "i16")
        return self.apply("wrap", value, immediates=(turn.low, turn.high, turn.drift * may_drift))

    def look_up(self, table: Table, *operands: int) -> int:
        return self.append(Op(table.kind, operands, (), table.type, table))

    def sum_of(self, steps: Steps, type: str) -> int:
        return self.append(Op("steps", type=type, steps=steps))

    def apply(
        self, kind: str, *operands: int, immediates: tuple[float, ...] = (), type: str = ""
    ) -> int:
        """The result has the first operand's type, unless another is given."""
        return self.append(Op(kind, operands, immediates, type or self.ops[operands[0]].type))

    def append(self, op: Op) -> int:
        if op.kind == "coefficient" or (at := self._known.get(op)) is None:
            at = self._known[op] = len(self.ops)
            self.ops.append(op)
        return at

    def copy(self, function: Function) -> int:
        """Appends all its operations, and gives the place of its result."""
        moved: list[int] = []
        for op in function.ops:
            moved.append(self.append(op.moved(moved)))
        return moved[function.result]

    def branch(self, ops: Iterable[Op]) -> "Builder":
        """It goes on after `ops`, which start with this builder's, and merges only with those."""
        other = Builder()
        other.ops, other._known = list(ops), dict(self._known)
        return other

    def has(self, op: Op) -> bool:
        return op in self._known

    def finish(self, result: int) -> Function:
        """The function that returns `result`, without the operations it does not need."""
        return self.finish_all({RESULT: result})

    def finish_all(self, results: Mapping[str, int]) -> Function:
        whole = Function(self.ops, {})
        needed = {at for result in results.values() for at in whole.needed_by(result)}
        moved = {old: new for new, old in enumerate(sorted(needed))}
        ops = [self.ops[old] for old in moved]
        return Function(
            (op.moved(moved) for op in ops),
            {name: moved[at] for name, at in results.items()},
        )


def with_prepared_inputs(
    function: Function, prepare: Callable[[Builder, int, int], int]
) -> Function:
    """`prepare` takes an input's operation and its position in x, and builds what stands for it."""
    builder, moved = Builder(), list[int]()
    for op in function.ops:
        at = builder.append(op.moved(moved))
        moved.append(prepare(builder, at, int(op.immediates[0])) if op.kind == "input" else at)
    return builder.finish(moved[function.result])
