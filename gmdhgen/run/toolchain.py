"""Runs compilers and simulators, and turns their failures into one line."""

import os
import shlex
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.run.install_hints import install_hint

IS_WINDOWS = os.name == "nt"
COMPILE_SECONDS = 300.0
_HOSTED_PROGRAM = '#include <stdio.h>\nint main(void) { return fopen("probe.c", "r") == NULL; }\n'

# The name and the text of each.
Files = tuple[tuple[str, str], ...]


class MissingToolchain(GmdhgenError):
    """A program or library is not installed. The message says how to install it."""


class ToolFailure(GmdhgenError):
    """A compiler or simulator failed or hung."""


def host_program(folder: Path, name: str) -> str:
    """Where to build one. Clang on Windows adds no suffix, and none is run without it."""
    return str(folder / f"{name}{'.exe' * IS_WINDOWS}")


def posix_flag(flag: str) -> list[str]:
    """For -fPIC and -lm, which no compiler needs on Windows, and which Clang refuses there."""
    return [] if IS_WINDOWS else [flag]


def require(program: str, packages: Sequence[str]) -> None:
    if shutil.which(program) is None:
        raise MissingToolchain(f"{program} was not found; {install_hint(packages)}")


def command_words(text: str, is_windows: bool = IS_WINDOWS) -> list[str]:
    """As a shell splits them. On Windows a backslash parts folders, and escapes nothing."""
    return shlex.split(text.replace("\\", "\\\\") if is_windows else text)


def host_compiler() -> list[str]:
    """The command that compiles C for this computer."""
    try:
        chosen = command_words(os.environ.get("CC", ""))
    except ValueError as error:
        raise MissingToolchain(f"CC is no command: {str(error).lower()}") from None
    if chosen:
        if shutil.which(chosen[0]) is None:
            raise MissingToolchain(f"{chosen[0]}, named by CC, was not found; {install_hint([])}")
        if (fault := _host_fault(tuple(chosen), Path.cwd())) is None:
            return chosen
        # A firmware build often exports its cross compiler as CC.
        message = f"CC is passed over, as it builds no program for this computer ({fault})"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    for program in ("cc", "gcc", "clang"):
        if shutil.which(program):
            return [program]
    raise MissingToolchain(f"no C compiler (cc, gcc or clang) was found; {install_hint(['gcc'])}")


@cache
def _host_fault(compiler: tuple[str, ...], here: Path) -> str | None:
    with workshop({"probe.c": _HOSTED_PROGRAM}) as folder:
        try:
            program = host_program(folder, "probe")
            run_tool([*compiler, str(folder / "probe.c"), "-o", program], here)
            run_tool([program], folder)
        except ToolFailure as failure:
            return str(failure)
    return None


@contextmanager
def workshop(sources: Mapping[str, str | bytes]) -> Iterator[Path]:
    """A temporary folder that holds `sources`."""
    # Windows cannot delete a library that is loaded.
    with tempfile.TemporaryDirectory(prefix="gmdhgen-", ignore_cleanup_errors=True) as folder:
        for file_name, content in sources.items():
            Path(folder, file_name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        yield Path(folder)


@lru_cache(64)
def compiled(compiler: tuple[str, ...], sources: Files) -> dict[str, bytes]:
    """What the compiler makes of the first file, by name. One driver serves many models."""
    with workshop(given := dict(sources)) as folder:
        run_tool([*compiler, "-c", sources[0][0]], folder)
        return {each.name: each.read_bytes() for each in folder.iterdir() if each.name not in given}


def c_names(sources: Mapping[str, str]) -> list[str]:
    return [file_name for file_name in sources if file_name.endswith(".c")]


def run_tool(
    command: Sequence[str], folder: Path, feed: bytes = b"", seconds: float = COMPILE_SECONDS
) -> bytes:
    """What the command prints, given `feed` as its input."""
    program = Path(command[0]).name
    try:
        done = subprocess.run(command, cwd=folder, input=feed, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise ToolFailure(f"{program} did not finish within {seconds:.0f} s") from None
    except OSError as error:
        raise ToolFailure(f"{program} cannot be run: {error.strerror}") from error
    if done.returncode:
        cause = _complaint(done.stderr or done.stdout) or f"exit status {done.returncode}"
        raise ToolFailure(f"{program} failed: {cause}")
    return done.stdout


def _complaint(output: bytes) -> str:
    """The line of a tool's output that most likely names the cause."""
    lines = [line.strip() for line in output.decode(errors="replace").splitlines() if line.strip()]
    marks = ("error", "undefined", "overflow", "will not fit", "not within", "cannot find")
    causes = [line for line in lines if any(mark in line.lower() for mark in marks)]
    return next(iter(causes or lines), "")
