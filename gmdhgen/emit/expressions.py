"""Folds a Function's operations into nested expressions, in their own order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gmdhgen.ir.program import LITERALS, Function

_SUM, _PRODUCT, _ATOM = range(3)
_BINDINGS = {"add": _SUM, "mul": _PRODUCT}


@dataclass(frozen=True)
class Spelling:
    """How one notation writes the leaves of an expression."""

    inputs: Sequence[str]
    literal: Callable[[float], str]
    node_prefix: str = "n"
    part_prefix: str = "part"
    width: int = 72


@dataclass(frozen=True)
class Statement:
    """`name` is the sum of `addends`, taken from left to right. The result has no name."""

    name: str | None
    addends: tuple[str, ...]


@dataclass(frozen=True)
class _Expression:
    addends: tuple[str, ...]
    binding: int
    # It is a literal, or one takes part in its outermost run of sums or of products.
    has_literal: bool = False

    def text(self, context: int) -> str:
        """The text, in brackets unless it binds at least as tightly as `context`."""
        joined = " + ".join(self.addends)
        return joined if self.binding >= context else f"({joined})"


def statements(function: Function, spelling: Spelling) -> list[Statement]:
    """A statement for each shared signal, each part too long to nest, and the result."""
    node_numbers = {at: number for number, at in enumerate(function.shared_signals(), 1)}
    done: list[Statement] = []
    expressions: list[_Expression] = []
    parts = 0

    def named(expression: _Expression, name: str) -> _Expression:
        done.append(Statement(name, expression.addends))
        return _Expression((name,), _ATOM)

    for at, op in enumerate(function.ops):
        if op.kind == "input":
            expression = _Expression((spelling.inputs[int(op.immediates[0])],), _ATOM)
        elif op.kind in LITERALS:
            expression = _Expression((spelling.literal(op.immediates[0]),), _ATOM, True)
        else:
            operands = [expressions[operand] for operand in op.operands]
            for side in (0, 1):
                # SDCC merges two literals in one run, brackets or not, but never through a name.
                inner, other = operands[side], function.ops[op.operands[1 - side]]
                same_run = inner.binding == _BINDINGS[op.kind]
                if other.kind in LITERALS and same_run and inner.has_literal:
                    parts += 1
                    operands[side] = named(inner, f"{spelling.part_prefix}{parts}")
            expression = _combine(op.kind, *operands)
            longest_first = sorted((0, 1), key=lambda side: -len(operands[side].text(_SUM)))
            for side in longest_first:
                too_long = max(map(len, expression.addends)) > spelling.width
                # The left side of a sum is not nested: its addends get a line each.
                if too_long and operands[side].binding != _ATOM and (op.kind, side) != ("add", 0):
                    parts += 1
                    operands[side] = named(operands[side], f"{spelling.part_prefix}{parts}")
                    expression = _combine(op.kind, *operands)
        if at in node_numbers:
            expression = named(expression, f"{spelling.node_prefix}{node_numbers[at]}")
        expressions.append(expression)
    return [*done, Statement(None, expressions[function.result].addends)]


def _combine(kind: str, left: _Expression, right: _Expression) -> _Expression:
    run = (_ATOM, _BINDINGS[kind])
    has_literal = any(side.has_literal and side.binding in run for side in (left, right))
    # Float arithmetic is not associative, so a right operand of equal rank keeps its brackets.
    if kind == "add":
        return _Expression((*left.addends, right.text(_PRODUCT)), _SUM, has_literal)
    return _Expression((f"{left.text(_PRODUCT)} * {right.text(_ATOM)}",), _PRODUCT, has_literal)
