"""A Function as equations in the table's own column names."""

import re

from gmdhgen.emit.expressions import Spelling, statements
from gmdhgen.emit.names import printable
from gmdhgen.ir.listing import float_text
from gmdhgen.ir.program import Function
from gmdhgen.signature import Signature


def equations(function: Function, signature: Signature) -> list[str]:
    """One line for each equation, in the order of evaluation. Odd names are in backquotes."""
    *inputs, output = names = [
        column.name if column.name.isidentifier() else f"`{printable(column.name)}`"
        for column in (*signature.inputs, signature.output)
    ]

    def unused(prefix: str) -> str:
        while any(re.fullmatch(rf"{prefix}\d+", name) for name in names):
            prefix += "_"
        return prefix

    spelling = Spelling(inputs, float_text, unused("n"), unused("part"))
    return [
        f"{statement.name or output} = {' + '.join(statement.addends)}"
        for statement in statements(function, spelling)
    ]
