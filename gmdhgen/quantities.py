"""Numbers with units, as users write and read them."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal

from gmdhgen.errors import GmdhgenError

Quantity = str | float
Units = Mapping[str, str]

PLAIN: Units = {"": "1"}
FRACTION: Units = {"": "1", "%": "0.01", "ppm": "1e-6"}
TIME: Units = {"s": "1", "ms": "1e-3", "us": "1e-6", "µs": "1e-6", "ns": "1e-9"}
FREQUENCY: Units = {"": "1", "Hz": "1", "kHz": "1e3", "MHz": "1e6"}
SIZE: Units = {"": "1", "B": "1", "K": "1024", "KB": "1024", "KiB": "1024"}

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*(\D*?)\s*")


def parse_quantity(given: Quantity, units: Units, where: str, example: str) -> float:
    """A positive number in the base unit. `where` and `example` go into the message."""
    match = _QUANTITY.fullmatch(str(given))
    if match is None:
        raise GmdhgenError(f"{where}: cannot read {given!r}; write it like {example}")
    number, unit = match.groups()
    factor = {name.casefold(): size for name, size in units.items()}.get(unit.casefold())
    if factor is None:
        cause = f"has the unknown unit {unit!r}" if unit else "needs a unit"
        raise GmdhgenError(f"{where}: {given!r} {cause}; write it like {example}")
    # Decimal keeps 0.1% at 0.001 exactly as a user would have typed it.
    value = float(Decimal(number) * Decimal(factor))
    if not 0 < value < math.inf:
        raise GmdhgenError(f"{where}: {given!r} must be a finite number above zero")
    return value


def parse_clock(given: Quantity) -> int:
    hertz = round(parse_quantity(given, FREQUENCY, "--clock", "8MHz"))
    if hertz < 1000:
        raise GmdhgenError(f"--clock: {given!r} is under 1 kHz; give a unit, as in 8MHz")
    return hertz


def format_time(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size / 10:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def format_percent(fraction: float) -> str:
    percent = 100 * fraction
    return f"{percent:.0f}%" if percent >= 100 else f"{percent:.3g}%"


def format_clock(hertz: float) -> str:
    return f"{hertz / 1e6:g} MHz" if hertz >= 1e6 else f"{hertz / 1e3:g} kHz"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def scale_text(scale: float) -> str:
    """A power of two is easier to read, and shorter, as 1/4096."""
    is_binary_fraction = scale < 1 and math.frexp(scale)[0] == 0.5
    return f"1/{round(1 / scale)}" if is_binary_fraction else exact_text(scale)


def exact_text(value: float, shift: int = 0) -> str:
    """`value` times ten to the `shift`, in digits that read back as the same float."""
    number = Decimal(repr(value)).scaleb(shift).normalize()
    return f"{number:f}" if abs(number.adjusted()) < 12 else str(number)
