"""`gmdhgen verify`: compile and run the C, and compare with the simulator and the budget."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from gmdhgen.cli import flags, jobs
from gmdhgen.cli.layout import print_json
from gmdhgen.cli.progress import progress_bar
from gmdhgen.cli.summary import limits_table
from gmdhgen.emit.evidence import (
    VOID_TEXT,
    both_lines,
    by_output,
    chip_text,
    scope_lines,
    scope_text,
)
from gmdhgen.emit.measured import time_texts
from gmdhgen.emit.names import printable
from gmdhgen.emit.rendering import own_templates
from gmdhgen.formula.source import formula_in
from gmdhgen.model.file import read_model
from gmdhgen.options import PLACES
from gmdhgen.pipeline.export import at_point
from gmdhgen.pipeline.staleness import difference, is_stale
from gmdhgen.selection.front_rows import main_errors

if TYPE_CHECKING:
    from gmdhgen.pipeline.verify import Verification


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "verify", "run a model's C and check it")
    flags.add_model(parser)
    add = parser.add_argument
    add("table", type=Path, nargs="?", metavar="TABLE", help="default: points within the ranges")
    add(
        "--against",
        type=flags.formula,
        metavar="FILE:FUNCTION",
        help="a formula, in place of a table",
    )
    add("--on", choices=PLACES, default="host", help="this computer, or the chip")
    add("--target", help="with --on target: your own TOML file, or another chip")
    flags.add_compiler(add)
    jobs.add_point(parser)
    jobs.add_templates(parser)
    jobs.add_coefficients(parser)
    flags.add_reading(parser)
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from gmdhgen.pipeline.verify import verify

    if args.against is None and (formula := formula_in(args.table)):
        args.table, args.against = None, formula
    model, table = at_point(read_model(args.model), args.point), flags.table(args)
    with own_templates(args.templates), progress_bar() as stage:
        verdict = verify(
            model,
            table,
            args.on,
            args.target,
            args.coefficients,
            args.against,
            stage("Checking"),
            args.compiler,
            args.flags,
        )
    same_table = None if table is None else difference(model, table) is None
    stale = is_stale(
        model, args.model, flags.reading(args), args.against if model.formula else None
    )
    if args.json:
        print_json(verdict.figures() | {"same_table": same_table, "stale": stale})
    else:
        print(*_report(verdict, table.label if table else "", same_table), sep="\n")
    return 0 if verdict.passed else 1


def _report(verdict: "Verification", table: str, same_table: bool | None) -> list[str]:
    model, stored, run = verdict.model, verdict.stored, verdict.run
    place = "this computer" if run is None else f"a simulated {chip_text(model.target)}"
    outcome = f"the budget is {'met' if model.met else 'NOT met'}"
    lines = [
        f"{'Passed' if verdict.passed else 'FAILED'} on {place}: "
        f"{verdict.mismatches} of {verdict.rows} rows differ from the simulator, "
        f"and {'the figures are void' if model.is_void else outcome}.",
        *limits_table(model),
        *_error_lines(verdict, table, same_table),
    ]
    if not model.point.keeps_shapes:
        lines.append("The model does not keep the shapes that it was asked for.")
    if stored.is_void:
        lines.append(
            VOID_TEXT
            if model.is_void
            else "The model file was edited, so its figures are void; these are worked out anew."
        )
    if verdict.is_in_doubt:
        lines.append("The refit left this unit in doubt, and only more rows than it had clear it.")
    return [*map(printable, [*lines, *_cost_lines(verdict)])]


def _error_lines(verdict: "Verification", table: str, same_table: bool | None) -> list[str]:
    model, found = verdict.model, verdict.found
    if found is None:
        own = f"Errors are the model file's, on {model.point.basis}."
        return [own, *by_output(model, scope_lines)]
    which = "the table that the model was fitted to"
    if not same_table:
        which = f"which is not {which}: a held-out one, or one that has changed"
    if model.point.basis.kind == "units":
        which += ". They are the worst unit's, refitted without the point in question"
    rows = f"all rows of {table}, {which}" if table else found.basis
    lines = [f"Errors are on {rows}."]
    if verdict.is_own_table:
        lines += by_output(verdict.stored, both_lines)
    if found.errors != model.point.errors:
        figures = ", ".join(
            f"{f.name} {f.reached}" for f in main_errors(found.errors, model.budget)
        )
        lines = [f"Errors are the fit's, on {model.point.basis}. On {rows}: {figures}."]
    bases = [each.basis for each in found.outputs] or [found.basis]
    for basis, name in zip(bases, model.signature.output_names, strict=True):
        if basis.worst:
            lines.append(f"{name}: " * (len(bases) > 1) + scope_text(basis, model.signature))
    return lines


def _cost_lines(verdict: "Verification") -> list[str]:
    model, run = verdict.model, verdict.run
    if (measured := model.point.measured) is None:
        return ["Time and memory are the model file's estimates; --on target measures them."]
    if run is None:
        return [f"Time and memory are the model file's, measured with {measured.built_with}."]
    held = "the proved bound" if measured.bound is not None else "that of the slowest input found"
    return [
        f"Time is {held}; the mean is {run.cycles.mean():.0f} cycles, and the estimate was "
        f"{measured.estimate.cycles}. The stack takes {measured.stack_bytes} bytes.",
        *time_texts(measured),
        f"All is measured with {measured.built_with}.",
        f"Prices {model.target.provenance}.",
    ]
