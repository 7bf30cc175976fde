"""Cortex-M and RISC-V: GCC, and unicorn behind a small runner that counts modelled cycles."""

import re
import shutil
from functools import cache, lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from unicorn import arm_const, riscv_const

from gmdhgen.arrays import Values
from gmdhgen.bound.machine import Machine
from gmdhgen.bound.riscv import RiscV
from gmdhgen.bound.thumb import Thumb
from gmdhgen.bound.wide import DECODERS, NO_LINE
from gmdhgen.chips.target_file import Toolchain
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.run import timings
from gmdhgen.run.elf import Image, read_image
from gmdhgen.run.harness import CYCLE_LIMIT, ChipRun, Harness, MachineCode
from gmdhgen.run.runner import built_runner, run_runner
from gmdhgen.run.toolchain import Files, c_names, run_tool, workshop
from gmdhgen.run.waits import JUMP_FETCHES, Traffic, accesses

_IMAGE, _RESULTS = 0x10000, 0x20000000  # as in the runner
_HARD_FLOAT_CALLS = 0x400  # in an ELF header's flags


class _Core(NamedTuple):
    architecture: str
    cpu_model: int
    timer: timings.Timer
    may_be_slower: bool = False  # than the timer says, which a bound must cover


_CORES = {
    "cortex-m0plus": _Core("arm", arm_const.UC_CPU_ARM_CORTEX_M0, timings.cortex_m0plus),
    "cortex-m3": _Core("arm", arm_const.UC_CPU_ARM_CORTEX_M3, timings.cortex_m3, True),
    "cortex-m4f": _Core("arm", arm_const.UC_CPU_ARM_CORTEX_M4, timings.cortex_m4f, True),
    "rv32": _Core("riscv", riscv_const.UC_CPU_RISCV32_BASE32, timings.ibex),
    "cv32e40p": _Core("riscv", riscv_const.UC_CPU_RISCV32_BASE32, timings.cv32e40p),
}


def check(toolchain: Toolchain) -> None:
    if toolchain.core not in _CORES:
        raise GmdhgenError(f"unknown core {toolchain.core!r}; {suggestion(toolchain.core, _CORES)}")
    _runner()


def run(toolchain: Toolchain, harness: Harness) -> tuple[ChipRun, MachineCode]:
    core, sources = _core(toolchain), tuple(harness.sources.items())
    image, memory, table = _built(toolchain, sources, harness.entry, harness.needs_libc)
    is_hard = core.architecture == "arm" and bool(image.flags & _HARD_FLOAT_CALLS)
    in_fpu = [at for at, type in enumerate(harness.takes) if type.kind == "f" and is_hard]
    gives_float = (harness.gives or [harness.result])[0].kind == "f"
    line_bytes = harness.waits.line_bytes if harness.waits else 4
    addresses = _IMAGE + 2 * np.arange(len(table))
    from_flash = accesses(addresses, table[:, 0], table[:, 4], table[:, 5], line_bytes)
    charges = np.hstack([table[:, :4], from_flash]).tobytes()
    with workshop({"memory.bin": memory, "timings.bin": charges}) as folder:
        fed = harness._replace(rows=_argument_words(harness, in_fpu)) if harness.takes else harness
        arguments = [
            core.architecture,
            core.cpu_model,
            image.symbols[harness.entry],
            image.symbols.get("__global_pointer$", 0),
            fed.rows[0].nbytes,
            CYCLE_LIMIT,
            harness.results,
            4 if harness.takes else harness.result.itemsize,
            _argument_registers(toolchain) if harness.takes else 0,
            JUMP_FETCHES,
            len(in_fpu),
            int(is_hard and gives_float),
        ]
        ran, counts = run_runner([_runner(), *arguments], folder, fed, image, memory + charges)
    ran = ran._replace(traffic=Traffic(counts, from_flash, _IMAGE, image.footprint))
    # A Thumb function's symbol has its lowest bit set.
    return ran, lambda: (
        _machine(core, image, _argument_registers(toolchain), in_fpu),
        image.symbols[harness.entry] & ~1,
    )


@cache
def _core(toolchain: Toolchain) -> _Core:
    """GCC's names for the Cortex-M0 and its kin also tell which multiplier they have."""
    core = _CORES[toolchain.core]
    named = [flag for flag in toolchain.flags if flag.startswith(("-mcpu=", "-mtune="))]
    if toolchain.core != "cortex-m0plus":
        return core
    is_m0 = any(re.search(r"=cortex-m[01]\b", flag) for flag in named)
    multiply = 32 if any(".small-multiply" in flag for flag in named) else 1
    timer = timings.cortex_m0 if is_m0 else timings.cortex_m0plus
    return core._replace(timer=partial(timer, multiply=multiply))


@lru_cache(4)
def _built(
    toolchain: Toolchain, sources: Files, entry: str, needs_libc: bool
) -> tuple[Image, bytes, NDArray[np.uint8]]:
    """The image, and the runner's memory and timings. A search runs one build many times."""
    # Without -ffreestanding, a compiler that comes with no C library finds no stdint.h.
    command = [toolchain.compiler, *toolchain.flags, "-ffreestanding", "-nostdlib"]
    command += [f"-Wl,-e,{entry}", f"-Wl,-Ttext={_IMAGE:#x}", *c_names(dict(sources))]
    with workshop(dict(sources)) as folder:
        run_tool([*command, *["-lm", "-lc"] * needs_libc, "-lgcc", "-o", "model.elf"], folder)
        image = read_image(folder / "model.elf")
    memory = bytearray()
    for address, content in sorted(image.contents.items()):
        memory += bytes(address - _IMAGE - len(memory)) + content
    # Every halfword is decoded by itself, so that data among the code misleads nothing.
    core, code = _core(toolchain), image.contents[_IMAGE]
    table = (_timing(core, code[at : at + 8]) for at in range(0, len(code), 2))
    return image, bytes(memory), np.frombuffer(b"".join(table), np.uint8).reshape(-1, 6)


def _argument_registers(toolchain: Toolchain) -> int:
    if _CORES[toolchain.core].architecture == "arm":
        return 4
    named = [flag for flag in toolchain.flags if flag.startswith("-mabi=")]
    return 6 if named[-1:] == ["-mabi=ilp32e"] else 8


def _argument_words(harness: Harness, in_fpu: list[int]) -> Values:
    """For each row: the inputs, each widened to a word, and where any several results go.

    Those that are passed in the FPU's registers come first.
    """
    places = np.tile(_RESULTS + 4 * np.arange(harness.call().pointers), (len(harness.rows), 1))
    words = harness.words
    return np.column_stack([words[:, in_fpu], np.delete(words, in_fpu, 1), places]).astype(
        np.uint32
    )


def _machine(core: _Core, image: Image, argument_registers: int, in_fpu: list[int]) -> Machine:
    timer = partial(timings.at_slowest, core.timer) if core.may_be_slower else core.timer
    if core.architecture == "arm":
        return Thumb(image.constants, timer, core.timer is timings.cortex_m4f, in_fpu)
    return RiscV(
        image.constants, timer, image.symbols.get("__global_pointer$", 0), argument_registers
    )


@lru_cache(2**16)
def _timing(core: _Core, code: bytes) -> bytes:
    """Of the instruction that `code` starts with: size, Timing, if it moves sp, and its loads."""
    if not (lines := list(DECODERS[core.architecture].disasm_lite(code, 0, 2))):
        return bytes([2, 1, 0, 0, 0, 0])
    (_, size, mnemonic, operands), following = lines[0], lines[1][2:] if lines[1:] else NO_LINE
    moves_sp = mnemonic.startswith(("push", "vpush")) or "sp" in operands
    line = mnemonic, operands
    return bytes([size, *core.timer(line, following), moves_sp, *timings.flash_loads(line)])


def _runner() -> Path:
    package = Path(str(files("unicorn")))
    found = [*(package / "lib").glob("libunicorn.*2*"), *(package / "lib").glob("unicorn.dll")]
    library = found[0] if found else None
    flags = (f"-I{package / 'include'}", str(library or "-lunicorn"))
    if library and library.suffix == ".dll":
        # Windows has no run path, and looks beside the program.
        runner = built_runner("unicorn", flags, ())
        if not runner.with_name(library.name).exists():
            shutil.copy(library, runner.parent)
        return runner
    return built_runner("unicorn", (*flags, f"-Wl,-rpath,{package / 'lib'}"), ("libunicorn-dev",))
