"""Reading and writing users' files without losing any."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gmdhgen.errors import GmdhgenError

PathLike = str | os.PathLike[str]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise GmdhgenError(f"{path}: cannot read: {error.strerror}") from error


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse outputs that could only be written by destroying something else."""
    sources = list(inputs)
    for path in outputs:
        try:
            obstacle = _obstacle(path, sources)
        except OSError as error:
            obstacle = error.strerror
        if obstacle:
            raise GmdhgenError(f"{path}: cannot write: {obstacle}")


def _obstacle(path: Path, inputs: list[Path]) -> str | None:
    if not path.exists():
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        return None if folder.is_dir() else f"{folder} is not a folder"
    if any(source.exists() and path.samefile(source) for source in inputs):
        return "it is an input of this command"
    return None if path.is_file() else "it is not a regular file"


def write_files(texts: Mapping[Path, str], inputs: Iterable[Path] = ()) -> None:
    """Write every file in full before any replaces its predecessor."""
    check_outputs(texts, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            with draft.open("wb") as file:
                drafts[path] = draft
                file.write(text.encode())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise GmdhgenError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
