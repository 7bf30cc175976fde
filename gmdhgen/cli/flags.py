"""Flags that several commands share."""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import fields
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.formula.source import Source
from gmdhgen.options import (
    ARITHMETICS,
    BETWEEN,
    CRITERIA,
    DECIMALS,
    EFFORTS,
    FAMILIES,
    METHODS,
    PLACES,
    SCORES,
    TYPES,
    FitOptions,
    Reading,
    split_names,
)

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, purpose: str, add_help: bool = True
) -> argparse.ArgumentParser:
    description = f"{purpose[0].upper()}{purpose[1:]}."
    return commands.add_parser(name, help=purpose, description=description, add_help=add_help)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file")


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The flags that say how to read a table. The command adds the argument `table` itself."""
    add = parser.add_argument_group("reading the table").add_argument
    add("--missing", action="append", metavar="VALUE", help="marks a missing value, as in -200")
    add("--grid", metavar="ROW,COLUMN,VALUE", help="a two-way table: names for its axes and cells")
    add("--sheet", metavar="NAME", help="of an .xlsx file (default: the first with numbers)")
    add("--header", type=int, metavar="LINE", help="the line of the column names, or 0 for none")
    add("--delimiter", metavar="CHAR", help="between cells: a character, tab or space")
    add("--decimal", choices=DECIMALS, help="the decimal mark; allows thousands separators")
    add("--encoding", metavar="cp1250", help="if not UTF-8, UTF-16 or Windows-1252")


def table(args: argparse.Namespace) -> Table | None:
    """The opened table of a command that has called `add_reading`, if one was given."""
    return None if args.table is None else open_table(args.table, reading(args))


def reading(args: argparse.Namespace) -> Reading:
    given = {field.name: getattr(args, field.name) for field in fields(Reading)}
    return Reading(**{name: value for name, value in given.items() if value is not None})


def add_fit_options(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """The table and the target are not `required` where a recipe can give them."""
    add, count = parser.add_argument, None if required else "?"
    add(
        "table",
        type=Path,
        nargs=count,
        metavar="TABLE",
        help="CSV, .xlsx or ARFF; - is standard input; or a formula, as in ntc.py:t_c",
    )
    add = parser.add_argument_group("chip").add_argument
    add("--target", required=required, help="a name from `gmdhgen targets`, or your own TOML file")
    add("--clock", metavar="8MHz", help="default: the target's")
    add(
        "--on",
        choices=PLACES,
        help="target measures the costs, and host estimates them. Default: target, if installed",
    )
    add_compiler(add)

    add = parser.add_argument_group(
        "budget", "An error limit holds for every output or, as in bx=2, for one."
    ).add_argument
    add(
        "--max-rrse",
        action="append",
        metavar="1%",
        help="RMS error, as a share of the output's standard deviation",
    )
    add("--max-rmse", action="append", metavar="V", help="RMS error, in the output's units")
    add(
        "--max-abs-error",
        action="append",
        metavar="V",
        help="largest error: 0.3, or 0.05%%FS of the output's range",
    )
    add(
        "--max-rel-error",
        action="append",
        metavar="0.1%",
        help="largest error, as a share of the reading",
    )
    add(
        "--rel-floor",
        action="append",
        metavar="V",
        help="take that share of V where the reading is smaller",
    )
    add("--max-time", metavar="0.5ms", help="time of one call")
    add("--max-cycles", metavar="N", help="the same, in oscillator clocks")
    add("--max-flash", metavar="2KB", help="with the library routines that the model needs")
    add("--max-ram", metavar="BYTES", help="stack included")

    add = parser.add_argument_group(
        "shape of the output", "For one output of several: --rising bx=mx"
    ).add_argument
    for flag, never in (("--rising", "falls"), ("--falling", "rises")):
        purpose = f"it never {never} as these inputs grow"
        add(flag, type=_shaped_inputs, action="extend", metavar="A,B", help=purpose)
    add("--clamp", action="append", metavar="LO:HI", help="it never leaves this range")
    add("--pin", action="append", metavar="A=0,B=5:VALUE", help="it is exactly VALUE there")
    add("--continuous", action=argparse.BooleanOptionalAction, help="no step tables, which jump")
    purpose = "it keeps the range and directions of a formula or exact rows (default)"
    add("--auto-shape", action=argparse.BooleanOptionalAction, help=purpose)

    add = parser.add_argument_group("data").add_argument
    add(
        "--predict",
        action=_OneOutput,
        metavar="A,B",
        help="the output, or several (default: the last numeric column)",
    )
    add(
        "--inputs", type=split_names, action="extend", metavar="A,B", help="default: all the others"
    )
    add_ignore(add)
    add(
        "--range",
        type=_range,
        action="append",
        dest="ranges",
        metavar="COLUMN=LO:HI",
        help="a column's working range, where it differs from the data's",
    )
    add(
        "--scale",
        type=_scale,
        action="append",
        dest="scales",
        metavar="COLUMN=0.01",
        help="what one count of an input or the output is worth",
    )
    add(
        "--type",
        type=_type,
        action="append",
        dest="types",
        metavar="COLUMN=uint8",
        help=f"its type in the C: {', '.join(TYPES)}",
    )
    add(
        "--wrap",
        type=_turn,
        action="append",
        metavar="COLUMN=360",
        help="it is an angle with this turn, such as 360, 2pi or 4096",
    )
    add("--validation", metavar="TABLE", help="choose the model, and state its errors, on this")
    add("--folds", type=int, metavar="K", help="default: 5 up to 2000 rows, else a split")
    add(
        "--exact",
        action=argparse.BooleanOptionalAction,
        help="the rows are a data sheet's, or noisy (default: judged from them)",
    )
    add("--between", choices=BETWEEN, help="straight lines between the rows are the truth")
    add("--group", metavar="COLUMN", help="hold out rows with the same value here together")
    add("--per-unit", metavar="COLUMN", help="names each row's unit: fit a lot, for gmdhgen refit")
    add("--seed", type=int, metavar="N", help="default: 0")
    add_reading(parser)

    add = parser.add_argument_group("a formula, with a --range for each input").add_argument
    add_log(add)
    add("--rows", type=int, metavar="N", help="points to fit, if the inputs cannot be listed")

    add = parser.add_argument_group("search").add_argument
    add(
        "--arithmetic",
        choices=ARITHMETICS,
        help="default: the quickest, with floats in and out unless columns have --type or --scale",
    )
    add("--method", choices=METHODS, help="default: grow")
    add("--polynomial", action=argparse.BooleanOptionalAction, help="only sums and products")
    add("--criterion", choices=CRITERIA, help="what ranks models (default: follows the limits)")
    add("--weight", type=float, metavar="W", help="of error against time in ce (default: 0.5)")
    add("--effort", choices=EFFORTS, help="default: normal")
    add("--jobs", type=int, metavar="N", help="processes for folds and restarts")

    add = parser.add_argument_group("classifiers").add_argument
    add("--classify", metavar="COLUMN", help="the output, as a class (implied if it is text)")
    add("--family", choices=FAMILIES, help="only bayes or tree for a class; gmdh for a quantity")
    add("--max-error-rate", metavar="5%", help="share of rows that get a wrong class")
    add(
        "--min-recall",
        type=_recall,
        action="append",
        metavar="CLASS=99%",
        help="share of that class's rows that must be recognised",
    )
    add_nominal(add)
    add("--score", choices=SCORES, help="K2's (default: bayes; under a limit, each in turn)")
    add("--max-parents", type=int, metavar="P", help="the class included (default: 2, or searched)")


def add_compiler(add: Callable[..., object]) -> None:
    add("--compiler", metavar="PROGRAM", help="with --on target: your own, instead of the target's")
    add("--flags", metavar='"-O2 -flto"', help="with --on target: yours, after the target's")


def add_ignore(add: Callable[..., object]) -> None:
    add("--ignore", type=split_names, action="extend", metavar="A,B", help="columns to leave out")


def add_log(add: Callable[..., object]) -> None:
    purpose = "inputs to sample evenly over their decades"
    add("--log", type=split_names, action="extend", metavar="A,B", help=purpose)


def add_nominal(add: Callable[..., object]) -> None:
    add(
        "--nominal",
        type=split_names,
        action="extend",
        metavar="A,B",
        help="numbers that are labels",
    )


def fit_options(args: argparse.Namespace) -> FitOptions:
    given = {field.name: getattr(args, field.name, None) for field in fields(FitOptions)}
    by_name = [field.name for field in fields(FitOptions) if field.default_factory is dict]
    given |= {name: dict(given[name] or ()) for name in by_name}
    return FitOptions(**{name: value for name, value in given.items() if value is not None})


class _OneOutput(argparse.Action):
    def __call__(self, _: object, args: argparse.Namespace, name: object, *__: object) -> None:
        if args.predict not in (None, name):
            message = f"--predict: {name!r} replaces {args.predict!r}"
            warnings.warn(f"{message}; for both, write --predict A,B", GmdhgenWarning, stacklevel=1)
        args.predict = name


def _shaped_inputs(text: str) -> list[str]:
    """In bx=mx,my both inputs are for bx."""
    first, *others = split_names(text) or [""]
    output = first[: first.find("=") + 1]
    return [first, *(name if "=" in name else output + name for name in others)]


def formula(text: str) -> Source:
    if (source := Source.parsed(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not like FILE.py:FUNCTION")
    return source


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.rpartition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like COLUMN=0:100") from None
    return name.strip(), (low, high)


def _recall(text: str) -> tuple[str, str]:
    label, equals, share = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like CLASS=99%")
    return label.strip(), share


def _type(text: str) -> tuple[str, str]:
    name, equals, type = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like COLUMN=uint8")
    return name.strip(), type.strip()


def _turn(text: str) -> tuple[str, str]:
    name, equals, turn = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like COLUMN=360")
    return name.strip(), turn.strip()


def _scale(text: str) -> tuple[str, float]:
    name, _, size = text.rpartition("=")
    try:
        return name.strip(), float(Fraction(size))
    except (ValueError, ArithmeticError):
        raise argparse.ArgumentTypeError(f"{text!r} is not like COLUMN=0.01 or 1/256") from None
