"""The 8051, STM8 and Z80: SDCC, and its simulator ucsim."""

import re
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from intelhex import IntelHex

from gmdhgen.chips.target_file import Toolchain
from gmdhgen.emit.rendering import render
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.run.harness import DRIVER, ChipRun, Harness, MachineCode
from gmdhgen.run.toolchain import ToolFailure, c_names, require, run_tool, workshop


class _Port(NamedTuple):
    """One of SDCC's processor families. The last four fields are C, for the driver."""

    simulator: str
    memory: str
    address: int  # of the byte through which the firmware talks to ucsim
    byte_order: Literal["<", ">"]
    stack_byte: str  # the address at `depth` beyond main's stack pointer
    stack_room: str
    data_space: str = ""
    stack_space: str = ""


_PORTS = {
    "8052": _Port("s51", "xram", 0xFFFF, "<", "SP + (depth)", "255 - SP", "__xdata", "__idata"),
    "STM8S208": _Port("sstm8", "rom", 0x7FFF, ">", "0x1800 - (depth)", "767"),
    "Z80": _Port("sz80", "rom", 0x7FFF, "<", "0xfffe - (depth)", "1024"),
}
_CALL_BYTES = 3
_FIRST_ROW_SECONDS = 10.0
_RAM_AREAS = re.compile(r"_?(DATA|INITIALIZED)|(D|O|I|P|X|XI)SEG|BSEG_BYTES|BIT_BANK")


def check(toolchain: Toolchain) -> None:
    if toolchain.core not in _PORTS:
        raise GmdhgenError(f"unknown core {toolchain.core!r}; {suggestion(toolchain.core, _PORTS)}")
    require(_program(_PORTS[toolchain.core]), ["sdcc-ucsim"])


def _program(port: _Port) -> str:
    """Newer versions install sz80 as ucsim_z80."""
    renamed = f"ucsim_{port.simulator.removeprefix('s')}"
    return renamed if shutil.which(renamed) else port.simulator


def run(toolchain: Toolchain, harness: Harness) -> tuple[ChipRun, MachineCode]:
    port = _PORTS[toolchain.core]
    rows = len(harness.rows)
    driver = render("verify/ucsim_main.c.j2", **harness.driver_context, rows=rows, port=port)
    compiler = [toolchain.compiler, *toolchain.flags]
    objects, flash_bytes, static_bytes = _built(tuple(compiler), tuple(harness.sources.items()))
    # Only a classifier's driver includes a header of the model's.
    headers = [
        each for each in harness.sources.items() if harness.classifier and each[0].endswith(".h")
    ]
    compiled = _compiled_driver(tuple(compiler), ((f"{DRIVER}.c", driver), *headers))
    linked = [name for name in objects if name.endswith(".rel")]
    with workshop(objects | compiled) as folder:
        # -j has the linker list every symbol, with its whole name.
        run_tool([*compiler, "-Wl-j", f"{DRIVER}.rel", *linked, "-o", "firmware.ihx"], folder)
        clocks = _simulate(toolchain.core, harness, folder)
        words = np.fromfile(folder / "results.bin", f"{port.byte_order}u4").astype(np.uint32)
    if len(words) != rows + 1 or len(clocks) != 2 * rows:
        raise ToolFailure(f"{_program(port)} failed: the firmware crashed or its stack overflowed")
    stack_bytes = int(words[-1])
    outputs, cycles = harness.outputs(words[:-1]), np.diff(clocks)[::2]
    ran = ChipRun(outputs, cycles, flash_bytes, stack_bytes, stack_bytes + static_bytes)
    return ran, "bounds are proved only for AVR, Cortex-M and RV32"


@lru_cache(4)
def _built(
    compiler: tuple[str, ...], files: tuple[tuple[str, str], ...]
) -> tuple[dict[str, str], int, int]:
    """Object files and listings, and bytes of flash and RAM. A search runs one build many times."""
    sources = dict(files)
    names = [f"{file_name[:-2]}.rel" for file_name in c_names(sources)]
    with workshop(sources) as folder:
        for file_name in c_names(sources):
            run_tool([*compiler, "-c", file_name], folder)
        run_tool([*compiler, "--no-std-crt0", *names, "-o", "model.ihx"], folder)
        kept = [*names, *(f"{name[:-4]}.lst" for name in names)]
        objects = {name: (folder / name).read_text("latin-1") for name in kept}
        return objects, _flash_bytes(folder), _static_bytes(folder, names)


@lru_cache(64)
def _compiled_driver(
    compiler: tuple[str, ...], sources: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    """Its object file and listing. SDCC takes about as long over a driver as over a model."""
    with workshop(dict(sources)) as folder:
        run_tool([*compiler, "-c", f"{DRIVER}.c"], folder)
        return {name: (folder / name).read_text() for name in (f"{DRIVER}.rel", f"{DRIVER}.lst")}


def _simulate(core: str, harness: Harness, folder: Path) -> list[int]:
    """The clock at each entry to the model and each return from it."""
    port = _PORTS[core]
    breaks = "".join(f"break {address:#x}\n" for address in _entry_and_return(harness, folder))
    (folder / "rows.bin").write_bytes(harness.feed(port.byte_order))
    interface = f"if={port.memory}[{port.address:#x}],in=rows.bin,out=results.bin"
    command = [_program(port), "-t", core, "-b", "-I", interface, "firmware.ihx"]
    try:
        # A stack that overflows is likely to hang, and that shows on the first row.
        run_tool(command, folder, f"{breaks}run\nrun\nquit\n".encode(), _FIRST_ROW_SECONDS)
    except ToolFailure as failure:
        raise ToolFailure(f"{failure}: the model hangs, or its stack overflows") from None
    script = breaks + "run\nstate\n" * (2 * len(harness.rows)) + "run\nquit\n"
    printed = run_tool(command, folder, script.encode(), harness.seconds)
    return [int(clock) for clock in re.findall(rb"last reset= \S+ sec \((\d+) clks", printed)]


def _entry_and_return(harness: Harness, folder: Path) -> tuple[int, int]:
    symbols = dict(re.findall(r"DEF (\w+) (\w+)", (folder / "firmware.noi").read_text()))
    listing = (folder / f"{DRIVER}.lst").read_text()
    main, call = (
        int(re.findall(rf"^ +([0-9A-F]{{4,}}) {line}", listing, re.MULTILINE)[0], 16)
        for line in (r" *\d+ _main:", rf".*call\s+_{harness.entry}$")
    )
    return int(symbols[f"_{harness.entry}"], 16), int(
        symbols["_main"], 16
    ) + call - main + _CALL_BYTES


def _flash_bytes(folder: Path) -> int:
    return len(IntelHex(str(folder / "model.ihx")))


def _static_bytes(folder: Path, objects: list[str]) -> int:
    linked = re.findall(r"^(\w+) +\w+ +(\w+) = ", (folder / "model.map").read_text(), re.MULTILINE)
    sizes = {area: int(size, 16) for area, size in linked}
    # The map gives the 8051's DSEG as all of direct RAM, so its use is read from the objects.
    declared = "".join((folder / each).read_text() for each in objects)
    sizes["DSEG"] = sum(int(size, 16) for size in re.findall(r"A DSEG size (\w+)", declared))
    return sum(size for area, size in sizes.items() if _RAM_AREAS.fullmatch(area))
