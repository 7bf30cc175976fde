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
    return c_files(name, model.signature, model.point.program, header_evidence(model))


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
            before, after = read_model(path).signature.input_names, model.signature.input_names
            if before != after:
                message = f"{path}: x[] was {before} and is now {after}; check its callers"
                warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return {path: to_json(model)}
