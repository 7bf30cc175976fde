"""The static functions and macros of one C file. Only those that were asked for are printed."""

from gmdhgen.chips.dialect import AVR, SDCC, Dialect, Family
from gmdhgen.emit.rendering import render
from gmdhgen.emit.typed import c_type, suffix, variable_type
from gmdhgen.ir.scalar import Array, Int, search_steps

# Stand-ins for NAME_ in a function and in a macro. The name must have no say in where an
# expression is split, since SDCC's time depends on that. No name holds a control character.
OWN, OWN_MACRO = "\x04", "\x05"

# The chips for which a macro stands for something.
_NEEDED_BY: dict[str, tuple[Family, ...]] = {
    # On the 8051, SDCC 4.2 miscomputes some large functions into which it has inlined another.
    "INLINE": (*AVR, "stm8", "z80", "wide"),
    "PART_INLINE": SDCC,
    "NOT_INLINE": (*AVR, "wide"),
    "OPAQUE": (*AVR, "wide"),
    "FLASH": AVR,
    "FLASH_SPACE": ("mcs51",),
    "SUM_SPACE": ("mcs51",),
    "IN_MEMORY": ("stm8",),
    "HIDE": AVR,
}
_TEMPLATES = {
    **dict.fromkeys(("clamp", "min", "max", "abs", "distance"), "choice"),
    **dict.fromkeys(("lifted", "lowered"), "shift"),
    **dict.fromkeys(("add_short_part", "add_word_part"), "part"),
    **dict.fromkeys(("float_bits", "bits_of", "float_of"), "float_bits"),
    "mul": "product",
}


class Helpers:
    """Each method notes a need, and gives the text that uses it."""

    def __init__(self, name: str, dialect: Dialect) -> None:
        self.name, self.dialect = name, dialect
        self.macros: set[str] = set()
        self.read_types: set[str] = set()
        self.functions: dict[str, str] = {}
        # Arrays, and the functions that read them.
        self.tables: list[str] = []
        self._flash_bytes = 0
        self._variants: dict[object, int] = {}

    def ending(self, variant: object) -> str:
        """For the name of a helper of which a file may need several variants."""
        return str(self._variants.setdefault(variant, len(self._variants) + 1))

    def use(self, kind: str, ending: str = "", template: str = "", **context: object) -> str:
        if kind + ending not in self.functions:
            text = self.render(
                template or _TEMPLATES.get(kind, kind),
                kind=kind,
                callee=f"{self.name}_{kind}{ending}",
                **context,
            )
            self.functions[kind + ending] = text
        return f"{OWN}{kind}{ending}"

    def typed(self, kind: str, type: Int | None) -> str:
        assert type
        return self.use(kind, suffix(type), type=type, word=variable_type(type), exact=c_type(type))

    def product(self, bits: int) -> str:
        word = Int(bits if self.dialect.is_bytewise else 32, True)
        return self.use("mul", str(bits), bits=bits, word=variable_type(word))

    def search(self, array_name: str, starts: Array, type: Int) -> str:
        """One comparison with a literal leaves a power of two of pieces to choose from."""
        count, callee = len(starts.values), array_name.replace("_starts", "_piece")
        piece = count - (1 << search_steps(count))
        text = self.render(
            "search",
            callee=callee,
            starts=array_name,
            piece=piece,
            start=int(starts.values[piece]),
            steps=[1 << bit for bit in reversed(range(search_steps(count)))],
            word=c_type(type),
            entry=c_type(starts.type),
            result=c_type(Int(self.dialect.least_bits, False)),
        )
        self.tables.append(text)
        return callee

    def specifier(self, macro: str) -> str:
        """With a space after it, or nothing where this chip needs none."""
        if macro == "PART_INLINE" and not self.dialect.has_sdcc:
            macro = "INLINE"
        if not self.dialect.serves(*_NEEDED_BY[macro]):
            return ""
        self.macros.add(macro)
        return f"{OWN_MACRO}{macro} "

    def in_flash(self, type: str, entries: int) -> str:
        """The specifier of an array."""
        self._flash_bytes += entries * int(type.strip("uint_") if "int" in type else 32) // 8
        return self.specifier("FLASH")

    def read(self, type: str, entry: str) -> str:
        """Of an entry in flash."""
        if not self.dialect.has_avr:
            return entry
        self.macros.add("FLASH")
        self.read_types.add(type)
        return f"{OWN_MACRO}READ_{type.removesuffix('_t').upper()}({entry})"

    def render(self, template: str, **context: object) -> str:
        return self.spelled(render(f"c/{template}.j2", **self.context, **context))

    def spelled(self, text: str) -> str:
        return text.replace(OWN, f"{self.name}_").replace(OWN_MACRO, f"{self.name.upper()}_")

    @property
    def context(self) -> dict[str, object]:
        names = {"name": self.name, "NAME": self.name.upper(), "dialect": self.dialect}
        calls = self.use, self.specifier, self.in_flash, self.read
        return names | {each.__name__: each for each in calls}

    def text(self) -> str:
        """All that was asked for, each part with an empty line after it."""
        macros = self.render("macros", macros=self.macros, read_types=sorted(self.read_types))
        reach = self.render("reach", flash_bytes=self._flash_bytes)
        parts = [macros, reach, *self.functions.values(), *self.tables]
        return "".join(f"{part.strip()}\n\n" for part in parts if part.strip())
