"""The small static functions that a model's C calls for operations that C has no sign for."""

from gmdhgen.emit.legend import callee_name
from gmdhgen.emit.pieces import named_tables
from gmdhgen.emit.rendering import render
from gmdhgen.emit.steps import steps_context
from gmdhgen.emit.tables import table_context
from gmdhgen.ir.operations import BITS, Op, Scale
from gmdhgen.ir.program import Program
from gmdhgen.signature import Signature


def helper_name(op: Op) -> str:
    """With the type in it, which also keeps clear of the macros that Arduino defines."""
    return callee_name(op).rstrip("0123456789") + str(BITS.get(op.type, "_float"))


def helper_text(program: Program, signature: Signature, name: str) -> str:
    core, is_fixed = program.core, program.is_fixed
    kinks = {helper_name(op): op for op in core.ops if op.rules.scale is Scale.KINK}
    tables = [table_context(named) for named in named_tables(core, signature)]
    bodies = [render("c/table.j2", is_fixed=is_fixed, table=each) for each in tables]
    read_types = {array["type"] for table in tables for array in table["arrays"]}
    for op in core.ops:
        if op.steps:
            bodies.append(render("c/steps.j2", steps=steps_context(op, name, signature)))
            read_types.add("uint8_t")
    if not (kinks or bodies):
        return ""
    return render(
        "c/helpers.j2",
        is_fixed=is_fixed,
        kinks=dict(sorted(kinks.items())),
        body="\n".join(bodies),
        read_types=sorted(read_types),
    )
