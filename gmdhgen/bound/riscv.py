"""What RV32IMC and RV32EC instructions do."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from gmdhgen.bound import bits
from gmdhgen.bound.bits import NO, YES, Bits, field, inverted, known
from gmdhgen.bound.machine import Call, Instruction, State, code_at, unsupported
from gmdhgen.bound.wide import (
    DECODERS,
    NO_LINE,
    RETURN,
    STACK_TOP,
    Timer,
    WideCore,
    on_entry,
)

_NAMES = [
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
]
_NUMBERS = {name: number for number, name in enumerate(_NAMES)}
# Short forms, by their mnemonic and count of operands.
_IN_FULL = {
    ("nop", 0): "add zero zero zero",
    ("li", 2): "add {0} zero {1}",
    ("mv", 2): "add {0} zero {1}",
    ("neg", 2): "sub {0} zero {1}",
    ("not", 2): "xor {0} {1} -1",
    ("seqz", 2): "sltu {0} {1} 1",
    ("snez", 2): "sltu {0} zero {1}",
    ("sltz", 2): "slt {0} {1} zero",
    ("sgtz", 2): "slt {0} zero {1}",
    ("addi16sp", 2): "add {0} {0} {1}",
    ("addi4spn", 3): "add {0} {1} {2}",
    ("sltiu", 3): "sltu {0} {1} {2}",
    ("lwsp", 3): "lw {0} {1} {2}",
    ("swsp", 3): "sw {0} {1} {2}",
    ("beqz", 2): "beq {0} zero {1}",
    ("bnez", 2): "bne {0} zero {1}",
    ("bltz", 2): "blt {0} zero {1}",
    ("bgez", 2): "bge {0} zero {1}",
    ("bgtz", 2): "blt zero {0} {1}",
    ("blez", 2): "bge zero {0} {1}",
    ("j", 1): "jal zero {0}",
    ("jal", 1): "jal ra {0}",
    ("ret", 0): "jalr zero ra 0",
    ("jr", 1): "jalr zero {0} 0",
    ("jalr", 1): "jalr ra {0} 0",
}
_SIZES = {"b": 1, "h": 2, "w": 4}

_Operation = Callable[[Bits, Bits], Bits]
_Reader = Callable[[State], Bits]


def _high_product(a_width: int, b_width: int, a: Bits, b: Bits) -> Bits:
    wide = bits.product(bits.sign_extended(a, 32, a_width), bits.sign_extended(b, 32, b_width), 64)
    return field(wide, 32, 32)


def _shift(kind: str, a: Bits, b: Bits) -> Bits:
    return bits.shifted(kind, a, field(b, 0, 5))


_OPERATIONS: dict[str, _Operation] = {
    "add": bits.plus,
    "sub": bits.minus,
    "and": bits.bit_and,
    "or": bits.bit_or,
    "xor": bits.bit_xor,
    "sll": partial(_shift, "lsl"),
    "srl": partial(_shift, "lsr"),
    "sra": partial(_shift, "asr"),
    "slt": lambda a, b: bits.is_sum_negative(a, inverted(b, 32), YES, 32),
    "sltu": lambda a, b: field(bits.total(inverted(a, 32), b), 32),
    "mul": lambda a, b: bits.product(a, b, 32),
    "mulh": partial(_high_product, 64, 64),
    "mulhsu": partial(_high_product, 64, 32),
    "mulhu": partial(_high_product, 32, 32),
    **dict.fromkeys(("div", "divu", "rem", "remu"), lambda a, b: bits.unknown(32)),
}
_BRANCHES: dict[str, _Operation] = {
    "beq": lambda a, b: bits.is_zero(bits.bit_xor(a, b)),
    "bne": lambda a, b: inverted(_BRANCHES["beq"](a, b)),
    "blt": _OPERATIONS["slt"],
    "bltu": _OPERATIONS["sltu"],
    "bge": lambda a, b: inverted(_BRANCHES["blt"](a, b)),
    "bgeu": lambda a, b: inverted(_BRANCHES["bltu"](a, b)),
}


class RiscV(WideCore):
    def __init__(
        self,
        constants: Mapping[int, bytes],
        timer: Timer,
        global_pointer: int,
        argument_registers: int,
    ) -> None:
        super().__init__(constants, timer)
        self._global_pointer, self._argument_registers = global_pointer, argument_registers

    def called(self, call: Call) -> tuple[State, int]:
        given = {"zero": 0, "ra": RETURN, "sp": STACK_TOP, "gp": self._global_pointer}
        registers = [known(given[name]) if name in given else bits.unknown(32) for name in _NAMES]
        return on_entry(registers, _NUMBERS["a0"], self._argument_registers, call), RETURN

    def decode(self, address: int) -> Instruction:
        code = code_at(self.constants, address, 4)
        for _, size, mnemonic, operands in DECODERS["riscv"].disasm_lite(code, address, 1):
            name, words = mnemonic.removeprefix("c."), re.findall(r"[-\w]+", operands)
            if form := _IN_FULL.get((name, len(words))):
                name, *words = form.format(*words).split()
            cycles, taken = self.timer((mnemonic, operands), NO_LINE)
            plain = Instruction(address + size, cycles + taken, idle_cycles=cycles)
            try:
                return self._completed(plain, address, name, words)
            except (KeyError, ValueError):
                return unsupported(address, f"{mnemonic} {operands}")
        return unsupported(address, code.hex())

    def _completed(
        self, plain: Instruction, address: int, name: str, words: list[str]
    ) -> Instruction:
        if name in _BRANCHES:
            test = _applied(_BRANCHES[name], *words[:2])
            return plain._replace(target=address + int(words[2], 0), condition=test)
        first, *rest = words
        d = _NUMBERS[first]
        link = _writer(d, _reader(str(plain.following)))
        if name == "jal":
            return plain._replace(effect=link, target=address + int(rest[0], 0), is_call=d != 0)
        if name == "jalr":
            destination = _applied(bits.plus, *rest)

            def jump(state: State) -> Bits:
                target = destination(state)
                link(state)
                return target

            return plain._replace(effect=jump, is_indirect=True, is_call=d != 0)
        if name in ("sb", "sh", "sw"):
            place, size = _applied(bits.plus, *rest), _SIZES[name[1]]
            return plain._replace(effect=lambda s: s.store(place(s), size, s.registers[d]))
        if name in ("lb", "lbu", "lh", "lhu", "lw"):
            value: _Reader = partial(self._load, _applied(bits.plus, *rest), name)
        elif name in ("lui", "auipc"):
            value = _reader(str((int(rest[0], 0) << 12) + address * (name == "auipc")))
        else:
            # A compressed instruction's first operand is also its result.
            value = _applied(_OPERATIONS[name.removesuffix("i")], *words[-2:])
        return plain._replace(effect=_writer(d, value))

    def _load(self, place: _Reader, name: str, state: State) -> Bits:
        size = _SIZES[name[1]]
        value = state.load(place(state), size, self.constants)
        return value if name.endswith("u") else bits.sign_extended(value, 8 * size)


def _reader(word: str) -> _Reader:
    if word in _NUMBERS:
        number = _NUMBERS[word]
        return lambda state: state.registers[number]
    constant = known(int(word, 0))
    return lambda state: constant


def _applied(operation: _Operation, *words: str) -> _Reader:
    a, b = map(_reader, words)
    return lambda state: operation(a(state), b(state))


def _writer(d: int, value: _Reader) -> Callable[[State], None]:
    def write(state: State) -> None:
        state.registers[d] = value(state) if d else NO

    return write
