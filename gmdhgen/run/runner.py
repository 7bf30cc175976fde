"""The small host programs that drive a simulator's library over many rows."""

import re
import tempfile
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gmdhgen.cache import cached_by
from gmdhgen.run.elf import Image
from gmdhgen.run.harness import ChipRun, Harness
from gmdhgen.run.install_hints import install_hint
from gmdhgen.run.toolchain import (
    MissingToolchain,
    ToolFailure,
    host_compiler,
    host_program,
    run_tool,
)


@cache
def built_runner(library: str, flags: tuple[str, ...], packages: tuple[str, ...]) -> Path:
    """The runner for `library`. It is built once, and lasts as long as this process."""
    source = (files("gmdhgen.templates") / "verify" / f"{library}_runner.c").read_bytes()
    runner = Path(host_program(Path(_runner_folder().name), library))
    # Sanitizers in CC are meant for the models. The simulators' libraries leak.
    compiler = [*host_compiler(), "-O2", "-fno-sanitize=all"]
    command = [*compiler, "-x", "c", "-", "-x", "none", *flags]

    def built() -> bytes:
        run_tool([*command, "-o", str(runner)], runner.parent, source)
        return runner.read_bytes()

    try:
        # With the library's headers, which an upgrade may change.
        expanded = run_tool([*command, "-E", "-P", "-w"], runner.parent, source)
        runner.write_bytes(cached_by((command, expanded), built))
    except ToolFailure as failure:
        hint = install_hint(packages)
        raise MissingToolchain(f"lib{library} was not found ({failure}); {hint}") from failure
    runner.chmod(0o700)
    return runner


def run_runner(
    command: Sequence[object], folder: Path, harness: Harness, model: Image, code: bytes
) -> tuple[ChipRun, NDArray[np.int64]]:
    """Feeds the rows to a runner, and reads its line for each. Also gives any further columns."""
    # In a file, since Windows reads the standard input as text.
    (folder / "rows.bin").write_bytes(harness.feed("<"))
    printed = run_tool([str(word) for word in command], folder, seconds=harness.seconds)
    lines = np.loadtxt(re.findall(rb"^R ([\d ]+)", printed, re.MULTILINE), np.int64, ndmin=2)
    bits, cycles, stack = lines.T[:3]
    outputs, deepest = harness.outputs(bits), int(stack.max())
    run = ChipRun(outputs, cycles, model.flash_bytes, deepest, deepest + model.static_bytes, code)
    return run, lines[:, 3:]


@cache
def _runner_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="gmdhgen-")
