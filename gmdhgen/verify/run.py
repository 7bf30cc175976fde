"""What every chip simulator is asked, and what it answers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Singles

# A row that takes longer than this, in cycles, is taken for a hang.
CYCLE_LIMIT = 20_000_000
# The stem of the file that calls the model. No model's name holds a hyphen.
DRIVER = "gmdhgen-main"


class Job(NamedTuple):
    """C files that offer NAME_predict, and the rows to call it on."""

    sources: Mapping[str, str]
    name: str
    rows: Singles

    @property
    def entry(self) -> str:
        return f"{self.name}_predict"

    @property
    def seconds(self) -> float:
        """How long to wait for a simulator."""
        return 30.0 + 0.2 * len(self.rows)


class ChipRun(NamedTuple):
    """Sizes cover the model's files and the library routines they pull in, not the caller."""

    outputs: Singles
    cycles: NDArray[np.int64]  # for each row, from the entry through the return
    flash_bytes: int
    stack_bytes: int  # the deepest of all rows, with what the call itself pushes
    ram_bytes: int  # stack and static data
