"""What a peer's search offers, and what it needs to write C."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

NAME = "m"
BUDGETS = (4000, 8000, 16000)
SMALL_FLASH = 4096
CHIP_FLASH = 32768

# Rough ATmega328P prices. They only decide what is worth simulating.
OPERATION_CYCLES = 130
CALL_CYCLES = 100
MOST_CYCLES = 1.1 * max(BUDGETS)

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True, eq=False)
class Variant:
    method: str
    family: str  # variants whose rough costs are off by about the same factor
    description: str
    rough_rrse: float  # on the test rows, in Python
    rough_cycles: float
    rough_flash: float
    sources: Callable[[], dict[str, str]]  # called only for those that get simulated


def literal(value: float) -> str:
    return f"{np.float32(value):.8e}f"


def render(template: str, /, **context: object) -> dict[str, str]:
    text = _TEMPLATES.get_template(template).render(context, name=NAME, literal=literal)
    return {f"{NAME}.c": text}
