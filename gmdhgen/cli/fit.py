"""`gmdhgen fit`: the model file only."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from gmdhgen.cli import flags
from gmdhgen.cli.progress import stage
from gmdhgen.cli.short_help import add_help
from gmdhgen.cli.startup import importing
from gmdhgen.cli.summary import print_result
from gmdhgen.files import check_outputs, write_files
from gmdhgen.formula.source import file_of, formula_in
from gmdhgen.model.file import ModelFile
from gmdhgen.pipeline.export import model_output


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands, "fit", "fit a table or a formula, and write the model file", add_help=False
    )
    add_help(parser, "fit")
    flags.add_fit_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = fitted(args, [args.output])
    write_files(model_output(model, args.output))
    print_result(model, args.output, args.json, [f"Wrote {args.output}."])
    return 0 if model.met else 1


def fitted(args: argparse.Namespace, outputs: Sequence[Path]) -> ModelFile:
    """Fits, once it is known that `outputs` can take the result."""
    with importing():
        from gmdhgen.pipeline.fit import fit

    options = flags.fit_options(args)
    check_outputs(outputs, [file_of(args.table), *options.files])
    stages = map(stage, ("Searching", "Checking", "Measuring"))
    return fit(formula_in(args.table) or args.table, options, *stages)
