"""From a model to the files that hold it and its C."""

import warnings
from contextlib import suppress
from pathlib import Path

from gmdhgen.emit.c import c_files
from gmdhgen.emit.evidence import header_evidence
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.modelfile import ModelFile, read_model, to_json


def sources(model: ModelFile, name: str) -> dict[str, str]:
    """The text of each C file, by file name."""
    program = model.point.program
    product = model.target.product_spelling(program.arithmetic)
    return c_files(name, model.signature, program, header_evidence(model), product)


def c_outputs(model: ModelFile, folder: Path, name: str, self_test: bool) -> dict[Path, str]:
    texts = sources(model, name)
    if self_test:
        from gmdhgen.emit.self_test import self_test_files

        texts |= self_test_files(name, model.signature, model.point.program, model.target)
    return {folder / file_name: text for file_name, text in texts.items()}


def model_output(model: ModelFile, path: Path) -> dict[Path, str]:
    """The model file's text, with a warning if callers of the one there now would break."""
    if path.is_file():
        with suppress(GmdhgenError):
            if change := model.signature.change_from(read_model(path).signature):
                message = f"{path}: {change}; check its callers"
                warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return {path: to_json(model)}
