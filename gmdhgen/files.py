"""Reading and writing users' files without losing any."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from gmdhgen.errors import GmdhgenError

PathLike = str | os.PathLike[str]


def read_bytes(path: Path, most_mb: int = 16) -> bytes:
    try:
        with path.open("rb") as file:
            _check_size(path.stat().st_size, str(path), most_mb)
            return read_stream(file, str(path), most_mb)
    except OSError as error:
        raise GmdhgenError(f"{path}: cannot read: {error.strerror}") from error


def read_stream(stream: BinaryIO, label: str, most_mb: int) -> bytes:
    """Reads piece by piece, since a pipe does not tell its size."""
    content = io.BytesIO()
    while content.write(stream.read(1 << 20)):
        _check_size(content.tell(), label, most_mb)
    return content.getvalue()


def _check_size(size: int, label: str, most_mb: int) -> None:
    if size > most_mb * 1_000_000:
        raise GmdhgenError(f"{label}: larger than the limit of {most_mb} MB")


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


def stale_files(texts: Mapping[Path, str]) -> list[Path]:
    """The files that do not hold their text. Git may have given them Windows line ends."""
    return [
        path
        for path, text in texts.items()
        if not path.is_file() or read_bytes(path).replace(b"\r\n", b"\n") != text.encode()
    ]


def touch(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError as error:
        raise GmdhgenError(f"{path}: cannot write: {error.strerror}") from error


def write_files(texts: Mapping[Path, str | bytes], inputs: Iterable[Path] = ()) -> None:
    """Write every file in full before any replaces its predecessor.

    A file that already holds its text keeps its timestamp, so that nothing is rebuilt from it.
    """
    check_outputs(texts, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            content = text.encode() if isinstance(text, str) else text
            if path.is_file() and path.read_bytes() == content:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            with draft.open("wb") as file:
                drafts[path] = draft
                file.write(content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise GmdhgenError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
