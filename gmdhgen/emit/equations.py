"""A Program as equations in the table's own column names."""

import re

from gmdhgen.emit.expressions import Spelling, statements
from gmdhgen.emit.names import printable
from gmdhgen.ir.listing import float_text
from gmdhgen.ir.program import Program
from gmdhgen.signature import Signature

_CALLS = {"mul_high": "mul{bits}({}, {})", "clamp": "clamp({}, {}, {})"}


def equations(program: Program, signature: Signature) -> list[str]:
    """One line for each equation, in the order of evaluation. Odd names are in backquotes."""
    *inputs, output = names = [
        column.name if column.name.isidentifier() else f"`{printable(column.name)}`"
        for column in (*signature.inputs, signature.output)
    ]

    def unused(prefix: str) -> str:
        while any(re.fullmatch(rf"{prefix}\d+", name) for name in names):
            prefix += "_"
        return prefix

    if program.is_fixed:
        factors = (float_text(column.counts_per_unit) for column in signature.inputs)
        inputs = [f"round({name} * {factor})" for name, factor in zip(inputs, factors, strict=True)]
    prepared = [f"{unused('in')}{position}" for position in range(len(inputs))]
    spelling = Spelling(inputs, float_text, unused("n"), unused("part"), prepared, _CALLS)
    *steps, last = statements(program.core, spelling)
    result = last.joined()
    if program.is_fixed:
        result = f"({result}) * {float_text(signature.output.step)}"
    return [*(f"{step.name} = {step.joined()}" for step in steps), f"{output} = {result}"]
