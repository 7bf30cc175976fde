"""AVR chips: avr-gcc, and libsimavr behind a small runner."""

from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile

from gmdhgen.bound.avr import Avr, avrxt_change, stacked_bytes
from gmdhgen.chips.target_file import Toolchain
from gmdhgen.run.elf import Image, read_image
from gmdhgen.run.harness import CYCLE_LIMIT, DRIVER, ChipRun, Harness, MachineCode
from gmdhgen.run.runner import built_runner, run_runner
from gmdhgen.run.toolchain import Files, c_names, compiled, run_tool, workshop

_DATA_SPACE = 0xFFFF  # the linker adds an offset to RAM addresses
# The bytes of a return address, by the architecture's number in an ELF header: avr2 to avr6.
_CLASSIC_CORES = dict.fromkeys((2, 25, 3, 31, 35, 4, 5, 51), 2) | {6: 3}
_ARCHITECTURE = 0x7F
# simavr has no such core. Its code runs on a classic one whose RAM covers the same addresses, and
# each instruction is charged the difference. Its flash can also be read as data, from this address.
AVRXT, _STAND_IN, _MAPPED_FLASH = "avrxt", "atmega1284p", 0x8000


def check(toolchain: Toolchain) -> None:
    _runner()


def run(toolchain: Toolchain, harness: Harness) -> tuple[ChipRun, MachineCode]:
    is_xt = toolchain.core == AVRXT
    sources, driver = tuple(harness.sources.items()), harness.driver("avr_main", is_xt=is_xt)
    model, firmware, flash = _built(toolchain, sources, harness.entry, driver)
    change = partial(avrxt_change, reads_flash=is_xt and max(model.constants) >= _MAPPED_FLASH)
    with workshop({"flash.bin": flash}) as folder:
        if is_xt:
            words = np.frombuffer(flash, "<u2", len(flash) // 2).tolist()
            np.array([*map(change, words)], np.int8).tofile(folder / "changes.bin")
        symbols = firmware.symbols
        arguments = [
            _STAND_IN if is_xt else toolchain.core,
            _MAPPED_FLASH * is_xt,
            len(harness.rows),
            symbols[harness.entry],
            symbols["gmdhgen_in_port"],
            symbols["gmdhgen_out_port"],
            symbols["_end"] & _DATA_SPACE,
            CYCLE_LIMIT,
        ]
        ran, _ = run_runner([_runner(), *arguments], folder, harness, model, flash)
    stacked = stacked_bytes(harness.call())
    ran = ran._replace(stack_bytes=ran.stack_bytes + stacked, ram_bytes=ran.ram_bytes + stacked)
    ram_end, entry = symbols["__stack"] & _DATA_SPACE, symbols[harness.entry]
    if is_xt:
        return ran, lambda: (Avr(firmware.constants, ram_end, change=change), entry)
    if (architecture := firmware.flags & _ARCHITECTURE) not in _CLASSIC_CORES:
        return ran, f"the timings of the architecture avr{architecture} are not modelled"
    return ran, lambda: (Avr(firmware.constants, ram_end, _CLASSIC_CORES[architecture]), entry)


@lru_cache(4)
def _built(
    toolchain: Toolchain, files: Files, entry: str, driver: Files
) -> tuple[Image, Image, bytes]:
    """The model alone, the firmware, and its flash. A search runs one build many times."""
    compiler, sources = [toolchain.compiler, *toolchain.flags], dict(files)
    if toolchain.core == AVRXT:
        # Older releases of avr-libc have neither for these chips, so the driver starts itself.
        compiler += ["-nostartfiles", "-nodevicelib"]
    objects = [f"{file_name[:-2]}.o" for file_name in c_names(sources)]
    with workshop(sources | compiled((*compiler, "-fno-lto"), driver)) as folder:
        run_tool([*compiler, "-c", *c_names(sources)], folder)
        # Under -flto or --gc-sections, nothing else would keep the entry, or keep it a call.
        alone = ["-nostartfiles", f"-Wl,-u,{entry}"]
        run_tool([*compiler, *alone, *objects, "-lm", "-o", "model.elf"], folder)
        run_tool([*compiler, f"{DRIVER}.o", *objects, "-lm", "-o", "firmware.elf"], folder)
        firmware = folder / "firmware.elf"
        return read_image(folder / "model.elf"), read_image(firmware), _flash(firmware)


def _flash(firmware: Path) -> bytes:
    flash = bytearray()
    for segment in ELFFile(BytesIO(firmware.read_bytes())).iter_segments("PT_LOAD"):
        # The RAM, the EEPROM and the fuses have higher addresses.
        if segment["p_filesz"] and segment["p_paddr"] < 0x800000:
            flash += bytes(segment["p_paddr"] - len(flash)) + segment.data()
    return bytes(flash)


def _runner() -> Path:
    return built_runner("simavr", ("-lsimavr", "-lelf"), ("libsimavr-dev", "libelf-dev"))
