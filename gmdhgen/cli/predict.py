"""`gmdhgen predict`: the chip's answers, as one CSV column."""

import argparse
import csv
import sys
from pathlib import Path

from gmdhgen.api import load
from gmdhgen.cli import flags
from gmdhgen.ir.listing import float_text

_FORMULA_MARKS = ("=", "+", "-", "@")


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "predict", "print what the chip answers for each row")
    flags.add_model(parser)
    parser.add_argument("table", type=Path, metavar="TABLE", help="inputs are matched by name")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = load(args.model)
    values, name = model.predict(args.table), model.figures()["output"]
    # The apostrophe keeps a spreadsheet from running the name as a formula.
    header = f"'{name}" if name.startswith(_FORMULA_MARKS) else name
    csv.writer(sys.stdout, lineterminator="\n").writerow([header])
    sys.stdout.writelines(f"{float_text(value)}\n" for value in values)
    return 0
