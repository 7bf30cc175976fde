"""`gmdhgen export`: the C only."""

import argparse
import warnings

from gmdhgen.cli import flags
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.files import write_files
from gmdhgen.modelfile import read_model
from gmdhgen.pipeline.export import c_outputs


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "export", "write a model's C")
    flags.add_model(parser)
    flags.add_c_output(parser, "model file")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = read_model(args.model)
    outputs = c_outputs(model, args.out_dir, flags.c_name(args, args.model), args.self_test)
    write_files(outputs, [args.model])
    if not model.met:
        warnings.warn(f"{args.model} does not meet its budget", GmdhgenWarning, stacklevel=1)
    print(f"Wrote {', '.join(map(str, outputs))}.")
    return 0
