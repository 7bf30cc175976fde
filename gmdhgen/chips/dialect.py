"""Which chip's idioms and workarounds a model's C holds."""

import re
from functools import cache
from typing import Literal, NamedTuple

from gmdhgen.chips.division import Divider
from gmdhgen.chips.prices import ProductSpelling

# "avr" has a multiplier, "attiny" none. "wide" is any chip of 32 bits. For a compiler that is
# not known, "any" holds the idioms of all, each under its #if.
Family = Literal["avr", "attiny", "mcs51", "stm8", "z80", "wide", "any"]
AVR: tuple[Family, ...] = ("avr", "attiny")
SDCC: tuple[Family, ...] = ("mcs51", "stm8", "z80")

_SIGNS: dict[Family, str] = {
    "attiny": r"-mmcu=attiny(\d\d|[248]61|2313|4313)[av]?\b",
    "avr": r"-mmcu=(at|avr)",
    "mcs51": r"sdcc.* -mmcs51\b",
    "stm8": r"sdcc.* -mstm8\b",
    "z80": r"sdcc.* -mz80\b",
    "wide": r"arm-none-eabi|-mcpu=cortex|-march=rv32|xtensa",
}
_FAR_FLASH = r"-mmcu=(at|avr)[a-z0-9]*(103|128|192|256|384)"
_DIVIDERS: dict[Divider, str] = {
    "long": r"-mcpu=cortex-m[2-8]",
    "serial": r"-march=rv32(g|[ie]m)",
    "short": _SIGNS["stm8"],
    "multiplier": r"-mcpu=cortex-m[01](?!\S*small-multiply)|_zmmul|lx106",
}


class Dialect(NamedTuple):
    family: Family = "any"
    product: ProductSpelling = "inline"
    divider: Divider = "none"
    # An AVR with more flash than a pointer reaches.
    has_far_flash: bool = False

    @classmethod
    @cache
    def of(cls, built_with: str, product: ProductSpelling = "inline") -> "Dialect":
        """From the compiler and flags that a chip's prices were measured with."""
        known = (family for family, sign in _SIGNS.items() if re.search(sign, built_with))
        dividers = (each for each, sign in _DIVIDERS.items() if re.search(sign, built_with))
        family: Family = next(known, "any")
        divider: Divider = "none" if family == "any" else next(dividers, "none")
        return cls(family, product, divider, bool(re.search(_FAR_FLASH, built_with)))

    def serves(self, *families: Family) -> bool:
        return self.family in (*families, "any")

    @property
    def is_bytewise(self) -> bool:
        return self.family != "wide"

    @property
    def least_bits(self) -> int:
        """Of a value. A narrower one would only have to be cut down after each step."""
        return 8 if self.is_bytewise else 32

    @property
    def has_avr(self) -> bool:
        return self.serves(*AVR)

    @property
    def has_sdcc(self) -> bool:
        return self.serves(*SDCC)


ANY_CHIP = Dialect()
