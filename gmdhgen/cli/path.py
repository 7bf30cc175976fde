"""`gmdhgen path`: where the files for a build tool are installed."""

import argparse

from gmdhgen.cli import flags
from gmdhgen.emit.depfile import make_word
from gmdhgen.emit.rendering import SHIPPED


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "path", "print where the files for a build tool are")
    parser.add_argument(
        "what",
        choices=("cmake", "make", "templates"),
        help="the folder for -Dgmdhgen_DIR, the file for Make's include, or the templates' folder",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    places = {
        "cmake": (SHIPPED / "cmake").as_posix(),
        "make": make_word(SHIPPED / "make" / "gmdhgen.mk"),
        "templates": SHIPPED,
    }
    print(places[args.what])
    return 0
