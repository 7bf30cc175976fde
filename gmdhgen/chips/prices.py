"""A chip's tables of prices, and what stands in for a price that they lack."""

import operator
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from gmdhgen.chips import price_names as names
from gmdhgen.chips.division import Divider
from gmdhgen.chips.price_names import ADDED, ORIGINAL, Family, Rough
from gmdhgen.errors import suggestion

# Sums and products commute, so a compiler may hand either operand to the library first.
OperandOrder = Literal["written", "literal-first", "literal-last", "nested-first"]
# The C for an integer product: twice as wide and inline, the same in a call, or from parts.
ProductSpelling = Literal["inline", "call", "parts"]
# The tables for cycles, and for the two kinds of bytes.
Figure = Literal["glue", "flash", "ram"]
FIGURES: tuple[Figure, ...] = ("glue", "flash", "ram")

# Prices by name, beside the compiler's habits under which they were counted.
Table = dict[str, Any]
Counts = Mapping[str, int]
# By kind and type: for a shift by 1, 2, 3... bits, the cycles beyond those of the quickest shift.
ShiftCycles = dict[str, tuple[int, ...]]

_Price = Annotated[float, Meta(gt=-1e9, lt=1e9)]
_Extra = Annotated[float, Meta(ge=0, lt=1e9)]
_Margin = Annotated[float, Meta(gt=-1, lt=1e9)]
_Time = Annotated[float, Meta(gt=0, lt=1e9)]
_HABITS = {
    "registers": Annotated[int, Meta(ge=0)],  # values that stay in registers across a call
    "near_slots": Annotated[int, Meta(ge=0)],  # values on the stack that are cheap to reach
    "inputs_first": bool,  # all inputs are loaded before the first operation
    "order": OperandOrder,
}
_SHIFTS = [f"shift_{side}_{type}" for type in ("i16", "i32") for side in ("left", "right")]


class _Tables(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    def check(self, family: Family, place: str) -> None:
        """Refuses an unknown name, and a value that is no price."""
        for key, known in _keys(family).items():
            table = getattr(self, key)
            where = f"{place}.{self.__struct_encode_fields__[self.__struct_fields__.index(key)]}"
            try:
                checked = msgspec.convert(
                    table, _table_type(tuple(dict.fromkeys(known)), key == "shifts")
                )
            except msgspec.ValidationError as error:
                if unknown := [name for name in table if name not in known]:
                    raise ValueError(unknown_key(unknown[0], where, known)) from None
                raise ValueError(str(error).replace("`$.", f"`{where}.")) from None
            table.update({name: getattr(checked, name) for name in table})


class Prices(_Tables, frozen=True, kw_only=True):
    margin: _Margin  # the share that is added to the slowest input's cycles
    # How far the samples' cycles, and their bytes of code, lay above what the prices give. Errors
    # of many counts add up at random, so it is a deviation over the square root of the figure.
    scatter: tuple[_Extra, _Extra] = (0.0, 0.0)
    add: Table = {}  # cycles that follow a sum's operands,
    mul: Table = {}  # and a product's
    shifts: ShiftCycles = {}
    glue: Table  # the cycles that do not depend on the rows
    typical: Table  # cycles where there are no rows to price
    flash: Table
    ram: Table


class LookupPrices(_Tables, frozen=True, rename={"glue": "cycles"}):
    """A classifier's. It has no rows to price, and its files say `cycles` for `glue`."""

    margin: _Margin
    glue: Table
    flash: Table
    ram: Table

    @property
    def tables(self) -> Prices:
        return Prices(typical={}, **msgspec.structs.asdict(self))


@cache
def _table_type(known: tuple[str, ...], has_shifts: bool) -> type[Struct]:
    kinds = (tuple[int, ...] if has_shifts else _HABITS.get(name, _Price) for name in known)
    fields: list[Any] = [(name, kind, None) for name, kind in zip(known, kinds, strict=True)]
    return msgspec.defstruct("Table", fields, forbid_unknown_fields=True)


def _keys(family: Family) -> dict[str, list[str]]:
    if family == "classifier":
        return {figure: [*ORIGINAL[family], *names.added_names(family)] for figure in FIGURES}
    counted = [*ORIGINAL["float"], *ORIGINAL["integer"], *names.added_names(family)]
    counted += ["registers", "near_slots", "inputs_first"]
    tables = dict.fromkeys(("glue", "typical", "flash", "ram"), counted)
    if family == "integer":
        return tables | {"add": [], "mul": names.FACTOR_NAMES, "shifts": _SHIFTS}
    sums, products = ["order", *names.SUM_NAMES], ["order", *names.PRODUCT_NAMES]
    return tables | {"add": sums, "mul": products, "shifts": []}


def unknown_key(key: str, table: str, known: list[str]) -> str:
    # A key that starts a known one is a better guess than one that merely looks like it.
    hint = suggestion(next((each for each in known if each.startswith(key)), key), known)
    return f"unknown key {key!r}{f' in [{table}]' if table else ''}; {hint}"


class FixedPoint(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One integer arithmetic on a chip: measured prices, two times, or why there is none."""

    product: ProductSpelling | None = None
    t_add: _Time | None = None
    t_mul: _Time | None = None
    refused: str = ""
    prices: Prices | None = None

    def __post_init__(self) -> None:
        if (self.t_add is None) != (self.t_mul is None):
            raise ValueError("give both t_add and t_mul, in cycles")


class ExternalPrices(Struct, frozen=True, forbid_unknown_fields=True):
    """For reading coefficients from memory: once, and for each. Flash includes the loader."""

    cycles: tuple[_Extra, _Extra]
    flash: tuple[_Extra, _Extra]
    ram: tuple[_Extra, _Extra]


class PriceList(NamedTuple):
    """The price of every count in one family: from the tables, or else from the two times."""

    family: Family
    tables: Prices
    t_add: float
    t_mul: float
    divider: Divider = "none"

    @classmethod
    def rough(cls, family: Family, t_add: float, t_mul: float) -> "PriceList":
        """For a chip of which only two times are known."""
        glue, flash, ram = (
            {
                name: price
                for name, rule in ORIGINAL[family].items()
                if (price := _rough(rule, figure, t_add, t_mul))
            }
            for figure in FIGURES
        )
        typical = glue
        if family == "float":
            ram["inputs_first"] = True
        elif family == "integer":
            # Inputs and products also pay for the shifts and clamps that usually come with them.
            typical = {"call": 30 * t_add, "inputs": 16 * t_add, "adds": 2 * t_add}
            typical["muls"] = t_mul + 6 * t_add
        tables = Prices(margin=0.1, glue=glue, typical=typical, flash=flash, ram=ram)
        return cls(family, tables, t_add, t_mul)

    @property
    def has_float_library(self) -> bool:
        """Whether the time goes into long routines, and not into the model's own instructions."""
        return self.family == "float" and self.t_add > 10

    def typical(self, name: str) -> float:
        return float(self.tables.typical.get(name, 0.0))

    def total(self, figure: Figure, counts: Counts) -> float:
        table = getattr(self.tables, figure)
        prices = (table[name] if name in table else self._absent(name, figure) for name in counts)
        return float(sum(map(operator.mul, prices, counts.values())))

    def _absent(self, name: str, figure: Figure) -> float:
        if name in ORIGINAL[self.family]:
            return 0.0
        if self.family not in ADDED.get(name, {}):
            raise LookupError(f"the count {name!r} has no {self.family} price")
        return _rough(ADDED[name][self.family], figure, self.t_add, self.t_mul)


def _rough(rule: Rough, figure: Figure, t_add: float, t_mul: float) -> float:
    return rule.adds * t_add + rule.muls * t_mul if figure == "glue" else getattr(rule, figure)
