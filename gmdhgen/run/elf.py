"""Sizes and symbols of a linked ELF file."""

from collections import defaultdict
from pathlib import Path
from struct import Struct
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from gmdhgen.chips.stalls import Footprint
from gmdhgen.run.toolchain import ToolFailure

_WRITABLE, _ALLOCATED, _CODE = 1, 2, 4
# An Elf32_Sym's name, value and type, and two of the types.
_SYMBOL, _OBJECT, _FUNCTION = Struct("<II4xB3x"), 1, 2


class Image(NamedTuple):
    symbols: dict[str, int]
    contents: dict[int, bytes]  # by address
    flash_bytes: int
    static_bytes: int
    constants: dict[int, bytes]  # the contents that cannot be written
    flags: int  # of the header
    footprint: Footprint


def read_image(path: Path) -> Image:
    symbols: dict[str, int] = {}
    contents, constants = {}, {}
    flash_bytes = static_bytes = code_bytes = 0
    pieces: dict[int, set[int]] = defaultdict(set)
    with path.open("rb") as file:
        elf = ELFFile(file)
        if elf.elfclass != 32 or not elf.little_endian:
            raise ToolFailure("the compiler built for another processor: 64-bit, or big-endian")
        for section in elf.iter_sections():
            if isinstance(section, SymbolTableSection):
                # The library takes longer over the symbols than the linker does over the file.
                names = section.stringtable.data()
                for start, value, info in _SYMBOL.iter_unpack(section.data()):
                    symbols[names[start : names.index(0, start)].decode("latin-1")] = value
                    pieces[info & 0xF].add(value)
            elif section["sh_flags"] & _ALLOCATED and section["sh_size"]:
                contents[section["sh_addr"]] = section.data()
                flash_bytes += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                static_bytes += section["sh_size"] * bool(section["sh_flags"] & _WRITABLE)
                code_bytes += section["sh_size"] * bool(section["sh_flags"] & _CODE)
                if not section["sh_flags"] & _WRITABLE:
                    constants[section["sh_addr"]] = section.data()
    # Constants that the compiler pools have no symbol.
    arrays = len(pieces[_OBJECT]) or int(flash_bytes > code_bytes)
    footprint = Footprint(code_bytes, len(pieces[_FUNCTION]), flash_bytes - code_bytes, arrays)
    return Image(symbols, contents, flash_bytes, static_bytes, constants, elf["e_flags"], footprint)
