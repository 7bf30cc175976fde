"""Splits a table of rows that has too many inputs for the page."""

import math
from collections.abc import Sequence

_INPUTS_BESIDE_ERRORS = 6
_INPUTS_PER_TABLE = 9


def input_groups(inputs: Sequence[int]) -> list[Sequence[int]]:
    """The inputs of each table. The first one also holds the errors."""
    count = len(inputs)
    if count <= _INPUTS_BESIDE_ERRORS:
        return [inputs]
    size = math.ceil(count / math.ceil(count / _INPUTS_PER_TABLE))
    return [(), *(inputs[at : at + size] for at in range(0, count, size))]
