"""What the search for the longest path needs to know of a processor."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from gmdhgen.bound.bits import NO, Bits, either, field, joined, known, unknown

_ANY_BYTE = unknown(8)


class NoBound(Exception):
    """The message says why none can be shown."""


class State:
    """All that is known at one place in the code, and the most cycles that it takes to get there.

    Flags count as registers. `memory` holds the bytes written so far; states share it, so it is
    replaced and never changed.
    """

    __slots__ = ("cycles", "memory", "registers")

    def __init__(self, registers: list[Bits], memory: Mapping[int, Bits], cycles: int = 0) -> None:
        self.registers, self.memory, self.cycles = registers, memory, cycles

    def copy(self) -> "State":
        return State(self.registers.copy(), self.memory, self.cycles)

    def absorb(self, other: "State") -> None:
        pairs = zip(self.registers, other.registers, strict=True)
        self.registers = [a if a == b else either(a, b) for a, b in pairs]
        self.cycles = max(self.cycles, other.cycles)
        if self.memory is not other.memory:
            both = self.memory.keys() & other.memory.keys()
            self.memory = {at: either(self.memory[at], other.memory[at]) for at in both}

    def load(self, address: Bits, size: int, constants: Mapping[int, Bits]) -> Bits:
        if address[1]:
            return unknown(8 * size)
        value = NO
        for at in range(address[0], address[0] + size):
            byte = self.memory.get(at) or constants.get(at, _ANY_BYTE)
            value = joined(value, byte, 8 * (at - address[0]))
        return value

    def store(self, address: Bits, size: int, value: Bits) -> None:
        if address[1]:
            raise NoBound("it writes to an address that depends on the inputs")
        written = {address[0] + at: field(value, 8 * at, 8) for at in range(size)}
        self.memory = {**self.memory, **written}


# Changes the state. That of a jump through a register or the stack returns where it goes.
Effect = Callable[[State], Bits | None]


class Instruction(NamedTuple):
    following: int  # the address
    cycles: int
    effect: Effect | None = None
    target: int | None = None  # of a direct jump or call
    is_indirect: bool = False
    is_call: bool = False
    condition: Callable[[State], Bits] | None = None
    idle_cycles: int = 1  # when the condition fails
    flag: int | None = None  # the register that alone decides the condition, if one does


class Call(NamedTuple):
    """A function takes an array of inputs, or each by itself, and then pointers for results."""

    sizes: tuple[int, ...] = ()  # of each input, in bytes, if there is no array
    pointers: int = 1
    # The inputs, if they are known: the array, or a little-endian word for each.
    row: bytes | None = None

    def arguments(self, pointer_size: int, array: int, results: int) -> list[tuple[int, Bits]]:
        """The size and the bits of each. The array and the results lie at these addresses."""
        sizes, words = self.sizes, self.row or b""
        values = [int.from_bytes(words[at : at + 4], "little") for at in range(0, len(words), 4)]
        if not sizes:
            sizes, values = (pointer_size,), [array]
        inputs = [known(values[at]) if words else unknown(32) for at in range(len(sizes))]
        places = [(pointer_size, known(results + 4 * at)) for at in range(self.pointers)]
        return [*zip(sizes, inputs, strict=True), *places]


class Machine(Protocol):
    def decode(self, address: int) -> Instruction: ...

    def called(self, call: Call) -> tuple[State, int]:
        """The state on entry, and the return address."""


def unsupported(address: int, text: str) -> Instruction:
    """It may be data that is never reached, so it objects only when it runs."""

    def refuse(state: State) -> None:
        raise NoBound(f"the instruction {text.strip()} at {address:#x} is not modelled")

    return Instruction(address, 0, refuse, is_indirect=True)


def known_bytes(sections: Mapping[int, bytes]) -> dict[int, Bits]:
    return {
        at: (byte, 0) for start, data in sections.items() for at, byte in enumerate(data, start)
    }


def code_at(constants: Mapping[int, Bits], address: int, size: int) -> bytes:
    return bytes(constants.get(at, NO)[0] for at in range(address, address + size))
