"""`gmdhgen build`: fit, export and check on the host."""

import argparse

from gmdhgen.cli import flags, jobs
from gmdhgen.cli.check import check_build
from gmdhgen.cli.fit import fitted
from gmdhgen.cli.short_help import add_help
from gmdhgen.cli.summary import print_result
from gmdhgen.cli.writing import output_paths, written
from gmdhgen.emit.rendering import check_templates, own_templates
from gmdhgen.errors import GmdhgenError
from gmdhgen.formula.source import file_of, formula_in
from gmdhgen.recipe import FILE_NAME


def add_parser(commands: flags.Commands) -> None:
    purpose = "fit a table or a formula, write its C and check that here"
    parser = flags.add_command(commands, "build", purpose, add_help=False)
    add_help(parser, "build")
    flags.add_fit_options(parser, required=False)
    jobs.add_output_flags(parser, "TABLE")
    add = parser.add_argument_group("with a recipe").add_mutually_exclusive_group().add_argument
    purpose = "fit and write nothing; exit with 1 if anything is stale or over its budget"
    add("--check", action="store_true", help=purpose)
    add("--force", action="store_true", help="fit unchanged models too")
    flags.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    planned = jobs.jobs(args, args.table, "TABLE")
    if args.check and planned[0].place is None:
        raise GmdhgenError(f"--check holds a {FILE_NAME} against its files, so it takes no TABLE")
    for job in planned:
        with jobs.naming_place(job):
            _check_job(job)
    if args.check:
        return check_build(planned)
    if planned[0].place:
        from gmdhgen.cli.firmware import build_all

        return build_all(planned)
    [job] = planned
    with own_templates(job.templates):
        model = fitted(job, output_paths(job))
    model, notes, is_sound = written(job, model)
    print_result(model, output_paths(job)[0], args.json, notes)
    return 0 if model.met and is_sound else 1


def _check_job(job: argparse.Namespace) -> None:
    """Finds a slip in the last model's settings before the first one's long search."""
    if jobs.request(job).options.has_classes and job.coefficients == "external":
        raise GmdhgenError("--coefficients external needs --family gmdh")
    if job.place and not file_of(job.table).exists():
        raise GmdhgenError(
            f"{file_of(job.table)}: no such {'file' if formula_in(job.table) else 'table'}"
        )
    check_templates(job.templates)
