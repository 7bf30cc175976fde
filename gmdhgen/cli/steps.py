"""What each input contributes to a model's step tables, for the terminal."""

from gmdhgen.cli.layout import columns
from gmdhgen.emit.names import printable
from gmdhgen.emit.step_effects import effects, steps_text
from gmdhgen.ir.program import Program
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature


def step_lines(program: Program, signature: Signature) -> list[str]:
    if (steps := program.core.steps) is None:
        return []
    rows = [
        (
            printable(e.column.name),
            str(e.comparisons),
            f"{e.mean_effect:.3g}",
            f"{e.largest_jump:g}",
        )
        for e in effects(program, signature)
    ]
    return [
        "",
        f"steps, {counted(len(steps.cells), 'byte')}: {steps_text(steps)}.",
        *columns([("input", "comparisons", "mean effect", "largest jump"), *rows]),
        f"  The mean effect is how far the tables move {printable(signature.output.name)} "
        "as that input alone crosses its range.",
        "  The C and --json list every table.",
    ]
