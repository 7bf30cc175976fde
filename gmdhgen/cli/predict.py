"""`gmdhgen predict`: the chip's answers, as a CSV column for each output."""

import argparse
import csv
import sys
from pathlib import Path

from gmdhgen.cli import flags
from gmdhgen.data.sources import open_table
from gmdhgen.ir.listing import value_text
from gmdhgen.labels import label_key
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.predict import table_answers

_FORMULA_MARKS = ("=", "+", "-", "@")


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "predict", "print what the chip answers for each row")
    flags.add_model(parser)
    parser.add_argument("table", type=Path, metavar="TABLE", help="inputs are matched by name")
    flags.add_reading(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = read_model(args.model)
    values = table_answers(model, open_table(args.table, flags.reading(args)))
    output, writer = model.signature.output, csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_inert, model.signature.output_names))
    if cells := [[_inert(label)] for label in output.labels]:
        writer.writerows(cells[int(value)] for value in values)
    else:
        rows = values.reshape(len(values), len(model.signature.outputs))
        columns = model.signature.outputs
        sys.stdout.writelines(f"{','.join(map(value_text, row, columns))}\n" for row in rows)
    return 0


def _inert(text: str) -> str:
    """The apostrophe keeps a spreadsheet from running the text. A number or sign is no formula."""
    is_formula = text.startswith(_FORMULA_MARKS) and text.strip("+-") != ""
    return f"'{text}" if is_formula and isinstance(label_key(text), str) else text
