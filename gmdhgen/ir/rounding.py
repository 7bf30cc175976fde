"""How each float library rounds a sum and a product."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Singles


class Arithmetic(NamedTuple):
    add: Callable[[Singles, Singles], Singles]
    mul: Callable[[Singles, Singles], Singles]


ARITHMETIC = {"ieee": Arithmetic(np.add, np.multiply)}
