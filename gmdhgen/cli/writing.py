"""The last steps of `build` for one model: write its files, and check its C on this computer."""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

from gmdhgen.cli import flags, jobs
from gmdhgen.cli.progress import begin
from gmdhgen.emit.rendering import own_templates
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.files import write_files
from gmdhgen.formula.source import file_of
from gmdhgen.model.file import ModelFile
from gmdhgen.pipeline.coefficients import as_measured, exported_model
from gmdhgen.pipeline.export import c_outputs, model_output


class Written(NamedTuple):
    """`model` is the one to print."""

    model: ModelFile
    notes: list[str]
    is_sound: bool


def output_paths(job: argparse.Namespace) -> list[Path]:
    """The model file's comes first."""
    return [job.out_dir / f"{job.name}.{suffix}" for suffix in ("json", "c", "h")]


def input_paths(job: argparse.Namespace) -> list[Path]:
    return [file_of(job.table), *flags.fit_options(job).files]


def written(job: argparse.Namespace, model: ModelFile) -> Written:
    path = output_paths(job)[0]
    stored = model_output(model, path)
    try:
        exported = exported_model(model, job.coefficients)
        outputs = stored | c_outputs(exported, job.out_dir, job.name, jobs.export_options(job))
    except GmdhgenError as error:
        # The search is not lost to a slip in a template.
        write_files(stored, input_paths(job))
        raise GmdhgenError(f"{error} (wrote {path}, but no C)") from error
    write_files(outputs, input_paths(job))
    notes = [f"Wrote {', '.join(map(str, outputs))}."]
    if model.is_measured:
        model = as_measured(model, job.coefficients)
    still_fits = exported.met or not model.met
    if not still_fits:
        message = "with external coefficients the model is over its budget; see its header"
        warnings.warn(message, GmdhgenWarning, stacklevel=1)
    with own_templates(job.templates):
        is_sound = _check_on_host(exported, job.coefficients, notes)
    return Written(model, notes, is_sound and still_fits)


def _check_on_host(model: ModelFile, coefficients: str | None, notes: list[str]) -> bool:
    from gmdhgen.pipeline.verify import verify
    from gmdhgen.run.toolchain import MissingToolchain, ToolFailure

    begin("Compiling")
    try:
        verdict = verify(model, coefficients=coefficients)
    except MissingToolchain as missing:
        warnings.warn(f"skipped the compile check: {missing}", GmdhgenWarning, stacklevel=1)
        return True
    except ToolFailure as failure:
        problem = str(failure)
    else:
        if verdict.mismatches == 0:
            notes.append(f"On this computer, it matches the simulator on {verdict.rows} inputs.")
            return True
        problem = f"{verdict.mismatches} of {verdict.rows} rows differ from the simulator"
    warnings.warn(f"the compile check FAILED: {problem}", GmdhgenWarning, stacklevel=1)
    return False
