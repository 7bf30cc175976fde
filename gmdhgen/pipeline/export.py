"""From a model to the files that hold it and its C."""

import hashlib
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gmdhgen.emit.arduino import arduino_library
from gmdhgen.emit.c import c_files
from gmdhgen.emit.claims import header_lines
from gmdhgen.emit.host_test import host_test_files
from gmdhgen.emit.house_style import template_context, with_banners
from gmdhgen.emit.options import ExportOptions
from gmdhgen.emit.rendering import own_templates, shared_context
from gmdhgen.emit.self_test import self_test_files
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.model.file import ModelFile, judged, read_model, to_json
from gmdhgen.pipeline.coefficients import exported_model


def sources(model: ModelFile, name: str) -> dict[str, str]:
    """The text of NAME.h and NAME.c, by file name."""
    return _rendered(model, name, header_lines(model, is_as_measured(model)))


def is_as_measured(model: ModelFile) -> bool:
    """Whether any measurement was made on the very C that is written now."""
    return model.measured is None or model.measured.code == code_digest(bare_sources(model))


def bare_sources(model: ModelFile) -> dict[str, str]:
    """Those that are measured: of the name `model`, and with no figures in the header."""
    return _rendered(model, "model", [])


def code_digest(texts: Mapping[str, str]) -> str:
    """Of `bare_sources`, whatever their comments."""
    text = re.sub(r"/\*.*?\*/", " ", "".join(texts.values()), flags=re.S)
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def _rendered(model: ModelFile, name: str, evidence: list[str]) -> dict[str, str]:
    program = model.point.program
    dialect = model.target.dialect(program.works_in)
    with shared_context(template_context(model, name)):
        return with_banners(c_files(name, model.signature, program, evidence, dialect))


def c_outputs(model: ModelFile, folder: Path, name: str, options: ExportOptions) -> dict[Path, str]:
    model = exported_model(model, options.coefficients)
    parts, is_library = (name, model.signature, model.point.program), options.layout == "arduino"
    with own_templates(options.templates), shared_context(template_context(model, name)):
        texts = sources(model, name)
        if options.self_test or is_library:
            texts |= with_banners(self_test_files(*parts, model.target))
        tests = with_banners(host_test_files(*parts)) if options.host_test else {}
        texts = arduino_library(model, name, texts, tests) if is_library else texts | tests
    return {folder / file_name: text for file_name, text in texts.items()}


def at_point(model: ModelFile, number: int | None) -> ModelFile:
    """The model with another point of its front chosen, counted from 1 as `show` lists them."""
    if number is None:
        return model
    if not 1 <= number <= len(model.front):
        raise GmdhgenError(
            f"--point: there is no point {number}; the shortlist runs from 1 to {len(model.front)}"
        )
    return judged(replace(model, chosen=number - 1))


def model_output(model: ModelFile, path: Path) -> dict[Path, str]:
    """The model file's text, with a warning if callers of the one there now would break."""
    if path.is_file():
        with suppress(GmdhgenError):
            if change := model.signature.change_from(read_model(path).signature):
                message = f"{path}: {change}; check its callers"
                warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return {path: to_json(model)}
