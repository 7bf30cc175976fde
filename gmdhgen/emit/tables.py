"""Decides the arrays and the functions of the C for a model's curves and maps."""

from gmdhgen.emit.block import Block
from gmdhgen.emit.helpers import OWN, Helpers
from gmdhgen.emit.literals import float_literal, wrapped
from gmdhgen.emit.names import comment_text
from gmdhgen.emit.scalars import printed
from gmdhgen.emit.typed import assigned, atom, c_type, variable_type
from gmdhgen.ir.scalar import Array, Routine


def add_arrays(helpers: Helpers, routine: Routine, name: str, description: str) -> None:
    """Those that `routine` reads, under a comment on the table."""
    arrays = dict.fromkeys(step.array for step in routine.steps if step.array)
    contexts = [_array(f"{OWN}{name}_{array.name}", array) for array in arrays]
    comment = wrapped(comment_text(description))
    helpers.tables.append(helpers.render("arrays", comment=comment, arrays=contexts))


def add_lookup(helpers: Helpers, routine: Routine, description: str) -> None:
    """A function of its own. A lone table's steps stand in the model's function instead."""
    add_arrays(helpers, routine, routine.name, description)
    least_bits, read = helpers.dialect.least_bits, routine.read()
    names = ["value"] if len(routine.arguments) == 1 else ["value_a", "value_b"]
    types = [routine.type(at, least_bits) for at in routine.arguments]
    arguments = {n: atom(name, types[n], (0, 0)) for n, name in enumerate(names)}
    block = Block(helpers)
    [result] = printed(routine, arguments, block, routine.name)
    type = routine.type(routine.results[0], least_bits)
    unread = [name for name, at in zip(names, routine.arguments, strict=True) if at not in read]
    text = helpers.render(
        "lookup",
        callee=OWN + routine.name,
        type=variable_type(type),
        parameters=[f"{variable_type(types[n])} {name}" for n, name in enumerate(names)],
        declarations=block.declarations,
        result=[
            *(f"(void){name};" for name in unread),
            *block.lines("return", assigned(result, type)),
        ],
    )
    helpers.tables.append(text)


def _array(name: str, array: Array) -> dict[str, object]:
    """No line ends inside a row, unless that is longer than a line."""
    if array.type:
        words = [f"{value}{'u' * (not array.type.signed)}," for value in array.values.tolist()]
    else:
        words = [f"{float_literal(value)}," for value in array.values.tolist()]
    runs = [" ".join(words[at : at + array.row]) for at in range(0, len(words), array.row)]
    if array.row > 4:
        lines = [line for run in runs for line in wrapped(run)]
    else:
        lines = wrapped(" ".join(run.replace(" ", "_") for run in runs))
    return {
        "name": name,
        "type": c_type(array.type),
        "length": len(words),
        "lines": [line.replace("_", " ") for line in lines],
        "note": array.note,
    }
