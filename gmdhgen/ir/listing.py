"""A Function as lines of text, the form in which model files store it."""

import re
from collections.abc import Sequence

import numpy as np

from gmdhgen.ir.program import FORMS, RESULT, Function, Op
from gmdhgen.signature import FLOAT32_MAX

_ASSIGNMENT = re.compile(r"v(\d+): (\w+) = (\w+)((?: v\d+)*)((?: [-+.\de]+)*)")
_RETURN = re.compile(r"return (\w+) v(\d+)")


def float_text(value: float) -> str:
    """The fewest digits that read back as the same float32."""
    single = np.float32(value)
    text = str(single)
    # A few shortest forms round the other way when they are read through a double.
    return text if np.float32(float(text)) == single else f"{float(single):.9g}"


def to_listing(function: Function) -> list[str]:
    lines = []
    for at, op in enumerate(function.ops):
        spell = str if op.kind == "input" else float_text
        words = [op.kind, *(f"v{operand}" for operand in op.operands), *map(spell, op.immediates)]
        lines.append(f"v{at}: {op.type} = {' '.join(words)}")
    return lines + [f"return {name} v{at}" for name, at in function.outputs.items()]


def from_listing(lines: Sequence[str]) -> Function:
    """Raises ValueError, quoting the line, unless the listing is a well-typed function."""
    ops: list[Op] = []
    outputs = {}
    for line in lines:
        if (returned := _RETURN.fullmatch(line)) and int(returned[2]) < len(ops):
            outputs[returned[1]] = int(returned[2])
        elif op := _parse_op(line, ops):
            ops.append(op)
        else:
            raise ValueError(f"invalid operation {line[:80]!r}")
    if RESULT not in outputs:
        raise ValueError("a function returns no result")
    return Function(ops, outputs)


def _parse_op(line: str, earlier: Sequence[Op]) -> Op | None:
    match = _ASSIGNMENT.fullmatch(line)
    if match is None or int(match[1]) != len(earlier) or match[3] not in FORMS:
        return None
    kind, words = match[3], match[5].split()
    operands = tuple(int(word[1:]) for word in match[4].split())
    if any(operand >= len(earlier) for operand in operands):
        return None
    if FORMS[kind] != (match[2], tuple(earlier[at].type for at in operands), len(words)):
        return None
    if kind == "input":
        return Op(kind, immediates=(int(words[0]),)) if words[0].isdecimal() else None
    if any(abs(float(word)) > FLOAT32_MAX * (1 + 2**-26) for word in words):
        return None
    return Op(kind, operands, tuple(float(np.float32(float(word))) for word in words))
