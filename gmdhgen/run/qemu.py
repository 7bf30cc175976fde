"""The ESP8266: GCC, and QEMU, whose log of the code that it runs is charged modelled cycles."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gmdhgen.bound.wide import Line
from gmdhgen.chips.target_file import Toolchain
from gmdhgen.run.elf import Image, read_image
from gmdhgen.run.harness import DRIVER, ChipRun, Harness, MachineCode
from gmdhgen.run.timings import lx106
from gmdhgen.run.toolchain import Files, ToolFailure, c_names, compiled, require, run_tool, workshop
from gmdhgen.run.waits import JUMP_FETCHES, Traffic, accesses

_PROGRAM = "qemu-xtensa"
# As on the chip, the ROM lies too far from the flash for a short call.
_ROM, _DRIVER, _FLASH = 0x10000, 0x100000, 0x200000
_APART = ("-fno-lto", "-mlongcalls", "-mtext-section-literals")
# A row that logs more than this is taken for a hang.
_CHUNK_BYTES = 2**24
_VISIT = re.compile(rb"^Trace [^/]*/(\w+)", re.MULTILINE)
_LISTING = re.compile(rb"^IN:.*\n((?:0x.*\n)+)", re.MULTILINE)
_INSTRUCTION = re.compile(r"^(0x\w+): +(\S+)\s*?(.*)$", re.MULTILINE)

# The instructions that QEMU runs in one piece, by their addresses.
Block = Mapping[int, Line]


def check(toolchain: Toolchain) -> None:
    require(_PROGRAM, ["qemu-user"])


def run(toolchain: Toolchain, harness: Harness) -> tuple[ChipRun, MachineCode]:
    sources, driver = tuple(harness.sources.items()), harness.driver("qemu_main")
    model, elf = _built(toolchain, sources, harness.entry, driver, harness.needs_libc)
    with workshop({"firmware.elf": elf, "rows.bin": harness.feed("<")}) as folder:
        (folder / "firmware.elf").chmod(0o700)
        visits, blocks = _logged(toolchain.core, folder)
        outputs = harness.outputs(np.fromfile(folder / "results.bin", "<u4"))
    line_bytes = harness.waits.line_bytes if harness.waits else 4
    counts, stack = _counted(visits, blocks, line_bytes)
    stack += 4 * max(len(harness.takes) + harness.call().pointers - 6, 0)
    traffic = Traffic(counts[:, 1:], np.zeros((0, 2), np.uint8), _FLASH, model.footprint)
    sizes = model.flash_bytes, stack, stack + model.static_bytes
    ran = ChipRun(outputs, counts[:, 0], *sizes, elf, traffic=traffic)
    return ran, "the bound does not follow Xtensa instructions"


@lru_cache(4)
def _built(
    toolchain: Toolchain, given: Files, entry: str, driver: Files, libc: bool
) -> tuple[Image, bytes]:
    """The model alone, and the firmware's file. One build is run many times."""
    compiler, sources = [toolchain.compiler, *toolchain.flags, "-ffreestanding"], dict(given)
    objects = [f"{file_name[:-2]}.o" for file_name in c_names(sources)]
    link = [*compiler, "-nostdlib", f"-Wl,-Ttext={_FLASH:#x}", *objects]
    libraries = [*["-lm", "-lc"] * libc, "-lgcc"]
    rom = (files("gmdhgen.templates") / "verify" / "esp8266_rom.c").read_text(encoding="utf-8")
    made = compiled(
        (toolchain.compiler, "-O2", "-ffreestanding", *_APART), (("gmdhgen-rom.c", rom),)
    )
    with workshop(sources | made | compiled((*compiler, *_APART), driver)) as folder:
        run_tool([*compiler, "-c", *c_names(sources)], folder)
        alone = f"-Wl,-e,{entry},--unresolved-symbols=ignore-all"
        run_tool([*link, alone, *libraries, "-o", "model.elf"], folder)
        places = f"-Wl,--section-start=.rom={_ROM:#x},--section-start=.driver={_DRIVER:#x}"
        others = "gmdhgen-rom.o", f"{DRIVER}.o"
        run_tool([*link, places, *others, *libraries, "-o", "firmware.elf"], folder)
        return read_image(folder / "model.elf"), (folder / "firmware.elf").read_bytes()


def _logged(core: str, folder: Path) -> tuple[NDArray[np.int64], dict[int, Block]]:
    """Runs the firmware. Gives the address of each block in turn, and the blocks."""
    command = [_PROGRAM, "-cpu", core, "-xtensa-abi-call0", "-d", "in_asm,exec,nochain"]
    visits, listings = list[int](), list[bytes]()
    with (
        (folder / "rows.bin").open("rb") as rows,
        (folder / "results.bin").open("wb") as results,
        subprocess.Popen(
            [*command, "firmware.elf"],
            cwd=folder,
            stdin=rows,
            stdout=results,
            stderr=subprocess.PIPE,
        ) as qemu,
    ):
        assert qemu.stderr
        last = b""
        while log := qemu.stderr.read(_CHUNK_BYTES):
            # A listing stays whole.
            while (line := qemu.stderr.readline()) and not line.startswith(b"Trace"):
                log += line
            last = log = log + line
            found = [int(address, 16) for address in _VISIT.findall(log)]
            if len(log) >= _CHUNK_BYTES and not any(_DRIVER <= at < _FLASH for at in found):
                qemu.kill()
                raise ToolFailure(f"{_PROGRAM} failed: the model did not return")
            visits += found
            listings += _LISTING.findall(log)
    if qemu.returncode:
        cause = b"".join(last.splitlines()[-1:]).decode(errors="replace")
        raise ToolFailure(f"{_PROGRAM} failed: {cause}")
    parsed = (_INSTRUCTION.findall(listing.decode()) for listing in listings)
    blocks = [{int(at, 16): (name, rest.strip()) for at, name, rest in lines} for lines in parsed]
    return np.array(visits), {min(block): block for block in blocks}


def _counted(
    visits: NDArray[np.int64], blocks: Mapping[int, Block], line_bytes: int
) -> tuple[NDArray[np.int64], int]:
    """Each row's cycles, fetches and reads, and the deepest stack."""
    is_inside = (visits < _DRIVER) | (visits >= _FLASH)
    starts = np.flatnonzero((is_inside & ~np.roll(is_inside, 1))[is_inside])
    steps, order = np.unique((visits << 32 | np.roll(visits, -1))[is_inside], return_inverse=True)
    each = [_step(blocks[step >> 32], step & 0xFFFFFFFF, line_bytes) for step in steps.tolist()]
    table = np.array(each)[order]
    moved, deepest = table[:, 3], table[:, 4]
    return np.add.reduceat(table[:, :3], starts), int((moved.cumsum() - moved + deepest).max())


def _step(block: Block, following: int, line_bytes: int) -> Sequence[int]:
    """Its cycles, fetches and reads, and what it adds to the stack: in the end, and at the most."""
    lines, addresses = [*block.values()], np.array([*block])
    sizes = np.array([2 if name.endswith(".n") else 3 for name, _ in lines], np.uint8)
    jumps = following != addresses[-1] + sizes[-1]
    cycles = sum(lx106(line).cycles for line in lines) + jumps * lx106(lines[-1]).taken
    loads = (
        [name == "l32r", bool(re.match(r"l\d+[su]?i", name)) and ", a1," not in rest]
        for name, rest in lines
    )
    literals, reads = np.array([*loads], np.uint8).T
    counts = accesses(addresses, sizes, literals, reads, line_bytes).sum(axis=0).tolist()
    counts = [counts[0] + JUMP_FETCHES * jumps, counts[1]] if addresses[0] >= _FLASH else [0, 0]
    depths = [*accumulate(_stack_growth(lines), initial=0)]
    return cycles, *counts, depths[-1], max(depths)


def _stack_growth(lines: Sequence[Line]) -> list[int]:
    """A large frame's size is first put in a register."""
    constants, growth = dict[str, int](), []
    for name, operands in lines:
        words = operands.split(", ")
        if name.startswith("movi"):
            constants[words[0]] = _signed(words[1])
        elif words[:2] == ["a1", "a1"] and name.startswith(("add", "sub")):
            if words[2].startswith("a") and words[2] not in constants:
                raise ToolFailure("the size of a stack frame was not found; it may be over 2 KB")
            size = constants[words[2]] if words[2] in constants else _signed(words[2])
            growth.append(size if name == "sub" else -size)
    return growth


def _signed(number: str) -> int:
    return (int(number, 0) + 2**31) % 2**32 - 2**31
