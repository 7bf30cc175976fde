"""The 8051, STM8 and Z80: SDCC, and its simulator ucsim."""

import re
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from intelhex import IntelHex

from gmdhgen.chips.target_file import Toolchain
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.run.harness import DRIVER, ChipRun, Harness, MachineCode
from gmdhgen.run.toolchain import Files, ToolFailure, c_names, compiled, require, run_tool, workshop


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
_FIRST_ROW_SECONDS, _ROW_SECONDS = 10.0, 0.3
_FEW_ROWS = 32
_RAM_AREAS = re.compile(r"_?(DATA|INITIALIZED)|(D|O|I|P|X|XI)SEG|BSEG_BYTES|BIT_BANK")


def check(toolchain: Toolchain) -> None:
    if toolchain.core not in _PORTS:
        raise GmdhgenError(f"unknown core {toolchain.core!r}; {suggestion(toolchain.core, _PORTS)}")
    require(_program(_PORTS[toolchain.core]), ["sdcc-ucsim"])


def _program(port: _Port) -> str:
    """Newer versions install sz80 as ucsim_z80."""
    renamed = f"ucsim_{port.simulator.removeprefix('s')}"
    return renamed if shutil.which(renamed) else port.simulator


class _Firmware(NamedTuple):
    hex: bytes
    # The model's entry, and where it returns to.
    breaks: tuple[int, int]


def run(toolchain: Toolchain, harness: Harness) -> tuple[ChipRun, MachineCode]:
    port, rows = _PORTS[toolchain.core], len(harness.rows)
    compiler, sources = (toolchain.compiler, *toolchain.flags), tuple(harness.sources.items())
    _, flash_bytes, static_bytes = _built(compiler, sources)
    driver = harness.driver("ucsim_main", rows=rows, port=port)
    firmware = _linked(compiler, sources, driver, harness.entry)
    with workshop(
        {"firmware.ihx": firmware.hex, "rows.bin": harness.feed(port.byte_order)}
    ) as folder:
        clocks = _simulate(toolchain.core, rows, firmware, folder)
        words = np.fromfile(folder / "results.bin", f"{port.byte_order}u4").astype(np.uint32)
    if len(words) != rows + 1 or len(clocks) != 2 * rows:
        raise ToolFailure(f"{_program(port)} failed: the firmware crashed or its stack overflowed")
    stack_bytes = int(words[-1])
    outputs, cycles = harness.outputs(words[:-1]), np.diff(clocks)[::2]
    ran = ChipRun(
        outputs, cycles, flash_bytes, stack_bytes, stack_bytes + static_bytes, firmware.hex
    )
    return ran, "bounds are proved only for AVR, Cortex-M and RV32"


@lru_cache(4)
def _built(compiler: tuple[str, ...], files: Files) -> tuple[dict[str, str], int, int]:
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


@lru_cache(4)
def _linked(compiler: tuple[str, ...], sources: Files, driver: Files, entry: str) -> _Firmware:
    objects = _built(compiler, sources)[0]
    linked = [name for name in objects if name.endswith(".rel")]
    with workshop(objects | compiled(compiler, driver)) as folder:
        # -j has the linker list every symbol, with its whole name.
        run_tool([*compiler, "-Wl-j", f"{DRIVER}.rel", *linked, "-o", "firmware.ihx"], folder)
        return _Firmware((folder / "firmware.ihx").read_bytes(), _entry_and_return(entry, folder))


def _simulate(core: str, rows: int, firmware: _Firmware, folder: Path) -> list[int]:
    """The clock at each entry to the model and each return from it."""
    port = _PORTS[core]
    breaks = "".join(f"break {address:#x}\n" for address in firmware.breaks)
    interface = f"if={port.memory}[{port.address:#x}],in=rows.bin,out=results.bin"
    command = [_program(port), "-t", core, "-b", "-I", interface, "firmware.ihx"]

    def printed(script: str, seconds: float) -> bytes:
        try:
            return run_tool(command, folder, f"{breaks}{script}run\nquit\n".encode(), seconds)
        except ToolFailure as failure:
            raise ToolFailure(f"{failure}: the model hangs, or its stack overflows") from None

    # A stack that overflows is likely to hang, and that shows on the first row. Starting the
    # simulator twice would double the time of a few rows.
    if rows > _FEW_ROWS:
        printed("run\n", _FIRST_ROW_SECONDS)
    lines = printed("run\nstate\n" * (2 * rows), _FIRST_ROW_SECONDS + _ROW_SECONDS * rows)
    return [int(clock) for clock in re.findall(rb"last reset= \S+ sec \((\d+) clks", lines)]


def _entry_and_return(entry: str, folder: Path) -> tuple[int, int]:
    symbols = dict(re.findall(r"DEF (\w+) (\w+)", (folder / "firmware.noi").read_text()))
    listing = (folder / f"{DRIVER}.lst").read_text()
    main, call = (
        int(re.findall(rf"^ +([0-9A-F]{{4,}}) {line}", listing, re.MULTILINE)[0], 16)
        for line in (r" *\d+ _main:", rf".*call\s+_{entry}$")
    )
    back = int(symbols["_main"], 16) + call - main + _CALL_BYTES
    return int(symbols[f"_{entry}"], 16), back


def _flash_bytes(folder: Path) -> int:
    return len(IntelHex(str(folder / "model.ihx")))


def _static_bytes(folder: Path, objects: list[str]) -> int:
    linked = re.findall(r"^(\w+) +\w+ +(\w+) = ", (folder / "model.map").read_text(), re.MULTILINE)
    sizes = {area: int(size, 16) for area, size in linked}
    # The map gives the 8051's DSEG as all of direct RAM, so its use is read from the objects.
    declared = "".join((folder / each).read_text() for each in objects)
    sizes["DSEG"] = sum(int(size, 16) for size in re.findall(r"A DSEG size (\w+)", declared))
    return sum(size for area, size in sizes.items() if _RAM_AREAS.fullmatch(area))
