"""What the 32-bit cores share: a disassembler, a timing table and one address space."""

from collections.abc import Callable, Mapping

import capstone

from gmdhgen.bound.bits import Bits, known, unknown
from gmdhgen.bound.machine import State, known_bytes

# An instruction's mnemonic and operands.
Line = tuple[str, str]
NO_LINE = ("", "")
# From an instruction and the next: its cycles, and how many more it takes to jump.
Timer = Callable[[Line, Line], tuple[int, int]]
DECODERS = {
    "arm": capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS),
    "riscv": capstone.Cs(
        capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC
    ),
}
RETURN, STACK_TOP = 0x100, 0x20080000
MARGIN, _ROW = STACK_TOP, STACK_TOP + 8


class WideCore:
    def __init__(self, constants: Mapping[int, bytes], timer: Timer) -> None:
        self.constants, self.timer = known_bytes(constants), timer


def given_row(registers: list[Bits], pointer: int, row: bytes | None) -> State:
    registers[pointer] = unknown(32) if row is None else known(_ROW)
    return State(registers, known_bytes({_ROW: row or b""}))
