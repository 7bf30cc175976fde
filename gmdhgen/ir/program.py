"""The one intermediate form, which the C, the simulator and the cost all read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gmdhgen.signature import FLOAT32_MAX, Signature

PREDICT = "predict"
IN_RANGE = "in_range"
RESULT = "result"


class Form(NamedTuple):
    """What an operation takes and gives. Stored models rely on these never changing."""

    type: str
    operand_types: tuple[str, ...] = ()
    immediates: int = 0


FORMS = {
    "input": Form("f32", immediates=1),  # x[i]
    "coefficient": Form("f32", immediates=1),  # a fitted number
    "constant": Form("f32", immediates=1),  # a structural number, such as a centre
    "add": Form("f32", ("f32", "f32")),
    "mul": Form("f32", ("f32", "f32")),
    "within": Form("bool", ("f32",), immediates=2),  # low <= operand <= high
    "and": Form("bool", ("bool", "bool")),
}
LITERALS = ("coefficient", "constant")


class Op(NamedTuple):
    """One assignment. Operands are the positions of earlier operations."""

    kind: str
    operands: tuple[int, ...] = ()
    immediates: tuple[float, ...] = ()

    @property
    def type(self) -> str:
        return FORMS[self.kind].type


class Function:
    """A typed single-assignment list of operations, with no branch or loop."""

    def __init__(self, ops: Iterable[Op], outputs: Mapping[str, int]) -> None:
        self.ops = tuple(ops)
        self.outputs = dict(outputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and vars(self) == vars(other)

    @property
    def result(self) -> int:
        return self.outputs[RESULT]

    def count(self, kind: str) -> int:
        return sum(op.kind == kind for op in self.ops)

    def used_inputs(self) -> list[int]:
        return sorted({int(op.immediates[0]) for op in self.ops if op.kind == "input"})

    def reader_counts(self) -> Counter[int]:
        return Counter(operand for op in self.ops for operand in op.operands)

    def shared_signals(self) -> list[int]:
        """The computed values that are read more than once, and so need a name."""
        readers = self.reader_counts()
        return [at for at, op in enumerate(self.ops) if op.operands and readers[at] > 1]


class Program(Struct, frozen=True, forbid_unknown_fields=True):
    functions: dict[str, Function]
    timed: str

    def __post_init__(self) -> None:
        for name, result_type in ((PREDICT, "f32"), (IN_RANGE, "bool")):
            function = self.functions.get(name)
            if function is None or function.ops[function.result].type != result_type:
                raise ValueError(f"no function {name!r} that returns {result_type}")
        if self.timed not in self.functions:
            raise ValueError(f"the timed function {self.timed!r} is missing")

    @property
    def predict(self) -> Function:
        return self.functions[PREDICT]

    @property
    def core(self) -> Function:
        """The timed function, which holds the network."""
        return self.functions[self.timed]


class Builder:
    """Collects a Function. Equal operations are merged, except fitted coefficients."""

    def __init__(self) -> None:
        self._ops: list[Op] = []
        self._known: dict[Op, int] = {}

    def input(self, position: int) -> int:
        return self._append(Op("input", immediates=(position,)))

    def coefficient(self, value: float) -> int:
        return self._append(Op("coefficient", immediates=(_single(value),)))

    def constant(self, value: float) -> int:
        return self._append(Op("constant", immediates=(_single(value),)))

    def add(self, left: int, right: int) -> int:
        return self._append(Op("add", (left, right)))

    def mul(self, left: int, right: int) -> int:
        return self._append(Op("mul", (left, right)))

    def within(self, value: int, low: float, high: float) -> int:
        return self._append(Op("within", (value,), (_single(low), _single(high))))

    def both(self, left: int, right: int) -> int:
        return self._append(Op("and", (left, right)))

    def finish(self, result: int) -> Function:
        """The function that returns `result`, without the operations it does not need."""
        needed = {result}
        for at in range(result, -1, -1):
            if at in needed:
                needed.update(self._ops[at].operands)
        moved = {old: new for new, old in enumerate(sorted(needed))}
        ops = [self._ops[old] for old in moved]
        return Function(
            (op._replace(operands=tuple(moved[at] for at in op.operands)) for op in ops),
            {RESULT: moved[result]},
        )

    def _append(self, op: Op) -> int:
        if op.kind == "coefficient" or op not in self._known:
            self._known[op] = len(self._ops)
            self._ops.append(op)
        return self._known[op]


def float_program(predict: Function, signature: Signature) -> Program:
    """`predict`, joined by the range check that the signature calls for."""
    builder = Builder()
    verdict = None
    for position, column in enumerate(signature.inputs):
        inside = builder.within(builder.input(position), *column.range)
        verdict = inside if verdict is None else builder.both(verdict, inside)
    assert verdict is not None
    return Program({PREDICT: predict, IN_RANGE: builder.finish(verdict)}, timed=PREDICT)


def _single(value: float) -> float:
    if not abs(value) <= FLOAT32_MAX:
        raise OverflowError(f"{value} does not fit a float")
    # Adding zero turns -0.0, which SDCC's library mishandles, into 0.0.
    return float(np.float32(value)) + 0.0
