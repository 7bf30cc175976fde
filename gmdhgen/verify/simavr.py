"""AVR chips: avr-gcc, and libsimavr behind a small runner."""

import re
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from gmdhgen.emit.rendering import render
from gmdhgen.target_file import Toolchain
from gmdhgen.verify.elf import read_image
from gmdhgen.verify.run import CYCLE_LIMIT, ChipRun, Job
from gmdhgen.verify.toolchain import (
    MissingToolchain,
    ToolFailure,
    c_names,
    host_compiler,
    install_hint,
    run_tool,
    workshop,
)

_RUNNER = "simavr-runner"
_DATA_SPACE = 0xFFFF  # the linker adds an offset to RAM addresses


def check(toolchain: Toolchain) -> None:
    _runner_folder()


def run(toolchain: Toolchain, job: Job) -> ChipRun:
    driver = render("verify/avr_main.c.j2", name=job.name, inputs=job.rows.shape[1])
    compiler = [toolchain.compiler, *toolchain.flags]
    objects = [f"{file_name[:-2]}.o" for file_name in c_names(job.sources)]
    with workshop({**job.sources, "gmdhgen-main.c": driver}) as folder:
        run_tool([*compiler, "-c", *c_names(job.sources)], folder)
        run_tool([*compiler, "-nostartfiles", *objects, "-lm", "-o", "model.elf"], folder)
        run_tool([*compiler, "gmdhgen-main.c", *objects, "-lm", "-o", "firmware.elf"], folder)
        model, symbols = (
            read_image(folder / "model.elf"),
            read_image(folder / "firmware.elf").symbols,
        )
        numbers = [
            len(job.rows),
            symbols[job.entry],
            symbols["gmdhgen_in_port"],
            symbols["gmdhgen_out_port"],
            symbols["_end"] & _DATA_SPACE,
            CYCLE_LIMIT,
        ]
        runner = str(Path(_runner_folder().name, _RUNNER))
        command = [runner, "firmware.elf", toolchain.core, *map(str, numbers)]
        printed = run_tool(command, folder, job.rows.astype("<f4").tobytes(), job.seconds)
    lines = re.findall(rb"^R (\d+) (\d+) (\d+)$", printed, re.MULTILINE)
    bits, cycles, stack = np.array(lines).astype(np.int64).T
    outputs, deepest = bits.astype(np.uint32).view(np.float32), int(stack.max())
    return ChipRun(outputs, cycles, model.flash_bytes, deepest, deepest + model.static_bytes)


@cache
def _runner_folder() -> tempfile.TemporaryDirectory[str]:
    """The runner is built once, and lasts as long as this process."""
    source = (files("gmdhgen.templates") / "verify" / "simavr_runner.c").read_bytes()
    command = [*host_compiler(), "-O2", "-x", "c", "-", "-o", _RUNNER, "-lsimavr", "-lelf"]
    folder = tempfile.TemporaryDirectory(prefix="gmdhgen-")
    try:
        run_tool(command, Path(folder.name), source)
    except ToolFailure as failure:
        folder.cleanup()
        hint = install_hint(["libsimavr-dev", "libelf-dev"])
        raise MissingToolchain(f"libsimavr was not found ({failure}); {hint}") from failure
    return folder
