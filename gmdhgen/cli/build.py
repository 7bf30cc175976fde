"""`gmdhgen build`: fit, export and check on the host."""

import argparse
import warnings

from gmdhgen.cli import flags
from gmdhgen.cli.fit import fitted
from gmdhgen.cli.summary import print_result
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.files import write_files
from gmdhgen.modelfile import ModelFile
from gmdhgen.pipeline.export import c_outputs, model_output


def add_parser(commands: flags.Commands) -> None:
    parser = flags.add_command(commands, "build", "fit a table, write its C and check that here")
    flags.add_fit_options(parser)
    flags.add_c_output(parser, "table")
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    name = flags.c_name(args, args.table)
    paths = [args.out_dir / f"{name}.{suffix}" for suffix in ("json", "c", "h")]
    model = fitted(args, paths)
    outputs = model_output(model, paths[0]) | c_outputs(model, args.out_dir, name, args.self_test)
    write_files(outputs, [args.table])
    notes = [f"Wrote {', '.join(map(str, outputs))}."]
    is_sound = _check_on_host(model, notes)
    print_result(model, args.json, notes)
    return 0 if model.met and is_sound else 1


def _check_on_host(model: ModelFile, notes: list[str]) -> bool:
    from gmdhgen.pipeline.verify import verify
    from gmdhgen.verify.toolchain import MissingToolchain, ToolFailure

    try:
        verdict = verify(model)
    except MissingToolchain as missing:
        warnings.warn(f"skipped the compile check: {missing}", GmdhgenWarning, stacklevel=1)
        return True
    except ToolFailure as failure:
        problem = str(failure)
    else:
        if verdict.mismatches == 0:
            notes.append(f"Compiled here, it gives the simulator's bits on {verdict.rows} rows.")
            return True
        problem = f"{verdict.mismatches} of {verdict.rows} rows differ from the simulator"
    warnings.warn(f"the compile check FAILED: {problem}", GmdhgenWarning, stacklevel=1)
    return False
