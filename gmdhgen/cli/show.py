"""`gmdhgen show`: a model's equations, errors, cost and front."""

import argparse
from pathlib import Path

from gmdhgen.cli import flags, jobs
from gmdhgen.cli.layout import columns, print_json
from gmdhgen.cli.pieces import table_lines
from gmdhgen.cli.steps import step_lines
from gmdhgen.cli.summary import advice_lines, summary
from gmdhgen.emit.equations import equations
from gmdhgen.emit.knots import shown_tables
from gmdhgen.emit.legend import legend
from gmdhgen.emit.step_effects import step_figures
from gmdhgen.errors import GmdhgenError
from gmdhgen.model.file import ModelFile, read_model
from gmdhgen.pipeline.chips import clocked_target, repriced
from gmdhgen.pipeline.export import at_point
from gmdhgen.pipeline.sources_nearby import staleness_of
from gmdhgen.selection.advice import export_command
from gmdhgen.selection.figures import figures
from gmdhgen.selection.front_rows import front_rows


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "show", "print a model's equations, errors and cost")
    flags.add_model(parser)
    parser.add_argument(
        "table", type=Path, nargs="?", metavar="TABLE", help="tell if the model is stale"
    )
    parser.add_argument("--target", help="price the model on this chip instead of its own")
    parser.add_argument("--clock", metavar="8MHz", help="that chip's clock")
    jobs.add_point(parser)
    flags.add_reading(parser)
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    stored = read_model(args.model)
    model = at_point(stored, args.point)
    fitted_for, is_approximate = model.target, False
    if args.target is not None:
        target = clocked_target(args.target, args.clock)
        if is_approximate := target != fitted_for:
            model = repriced(model, target)
    elif args.clock is not None:
        raise GmdhgenError("--clock needs --target")
    lines = equations(model.point.program, model.signature)
    found = staleness_of(stored, args.model, flags.reading(args), args.table)
    found.warn(args.model)
    tables = shown_tables(model.point.program, model.signature)
    if args.json:
        more = {"approximate": is_approximate, "equations": lines, "stale": found.is_stale}
        steps = step_figures(model.point.program, model.signature)
        listed = {"tables": [each.figures() for each in tables], "steps": steps}
        print_json(figures(model) | more | listed)
        return 0
    print(*summary(model, args.model), *advice_lines(model), sep="\n")
    if is_approximate:
        print("These figures are approximate: without the table, the time rests on points from all")
        print(f"over the input ranges, and the errors are those on {fitted_for.name}.")
    print("\nEquations:", *(f"  {line}" for line in lines), sep="\n")
    if notation := legend(model.point.program, model.signature):
        print("\nNotation:", *columns(notation), sep="\n")
    for each in tables:
        print("", *table_lines(each), sep="\n")
    for line in step_lines(model.point.program, model.signature):
        print(line)
    print("\nThe shortlist, from quickest to slowest (* is this model):", *_front(model), sep="\n")
    if len(model.front) > 1:
        command = export_command(args.model, "N")
        print(f"For the C of another point, without fitting again: {command}")
    return 0


def _front(model: ModelFile) -> list[str]:
    front, width = front_rows(model), len(str(len(model.front)))
    rows = [
        (
            f"{'*' if at == model.chosen else ' '} {at + 1:{width}}",
            *(figure.reached for figure in row.figures),
            "void" if model.is_void else "met" if row.keeps_limits else "not met",
        )
        for at, row in enumerate(front)
    ]
    return columns([("point", *(figure.name for figure in front[0].figures), "budget"), *rows])
