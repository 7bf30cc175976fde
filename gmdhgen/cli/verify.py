"""`gmdhgen verify`: compile and run the C, and compare with the simulator and the budget."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from gmdhgen.cli import flags
from gmdhgen.cli.layout import print_json
from gmdhgen.cli.summary import limits_table
from gmdhgen.emit.evidence import chip_text
from gmdhgen.modelfile import read_model

if TYPE_CHECKING:
    from gmdhgen.pipeline.verify import Verdict


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "verify", "run a model's C and check it")
    flags.add_model(parser)
    add = parser.add_argument
    add("table", type=Path, nargs="?", metavar="TABLE", help="default: points within the ranges")
    add("--on", choices=("host", "target"), default="host", help="this computer, or the chip")
    add("--target", help="with --on target: your own TOML file, or another chip")
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from gmdhgen.pipeline.verify import verify

    verdict = verify(read_model(args.model), args.table, args.on, args.target)
    if args.json:
        print_json(verdict.figures())
    else:
        print(*_report(verdict, args.table), sep="\n")
    return 0 if verdict.passed else 1


def _report(verdict: "Verdict", table: Path | None) -> list[str]:
    model, run = verdict.model, verdict.run
    place = "this computer" if run is None else f"a simulated {chip_text(model.target)}"
    lines = [
        f"{'Passed' if verdict.passed else 'FAILED'} on {place}: "
        f"{verdict.mismatches} of {verdict.rows} rows differ from the simulator, "
        f"and the budget is {'met' if verdict.met else 'NOT met'}.",
        *limits_table(verdict.errors or model.point.errors, verdict.cost, model),
        f"Errors are on all rows of {table}."
        if verdict.errors
        else f"Errors are the model file's, on {model.point.basis}.",
    ]
    if run is None:
        return [
            *lines,
            "Time and memory are the model file's estimates; --on target measures them.",
        ]
    return [
        *lines,
        f"Time is that of the slowest row; the mean is {run.cycles.mean():.0f} cycles, and the "
        f"estimate was {model.point.cost.cycles}. The stack takes {run.stack_bytes} bytes.",
        f"Prices {model.target.provenance}.",
    ]
