"""The classifier that the chip runs: tables of bytes, sums, and one product for the margin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Floats, Indices
from gmdhgen.bayes.binning import Binning, binned
from gmdhgen.bayes.costs import Costs
from gmdhgen.bayes.examples import Codes
from gmdhgen.bayes.network import Node

Bytes = NDArray[np.uint8]

# A margin of this many counts is odds of e to 1, in every model.
MARGIN_PER_NAT = 256
MARGIN_SHIFT = 8
LARGEST_MARGIN = 0xFFFF
_LARGEST_ENTRY = 0xFF
_LARGEST_FACTOR = 0xFFFF


@dataclass(frozen=True, eq=False)
class Tables:
    """A table has a row for each of its node's cells, and a column for each class."""

    binning: Binning
    prior: Bytes
    tables: dict[Node, Bytes]
    # Turns a difference of sums into a margin, before the shift. It fits 16 bits.
    margin_factor: int

    @property
    def used_features(self) -> list[int]:
        return sorted({member for node in self.tables for member in node.members})

    @property
    def table_bytes(self) -> int:
        return self.prior.size + sum(table.size for table in self.tables.values())

    @property
    def largest_sum(self) -> int:
        """No class's sum exceeds this, whatever the inputs."""
        largest = sum((t.max(axis=0) for t in self.tables.values()), self.prior.astype(np.int64))
        return int(largest.max())

    def sums(self, x: Codes) -> Codes:
        bins, sums = binned(x, self.binning), np.tile(self.prior.astype(np.int64), (len(x), 1))
        for node, table in self.tables.items():
            sums += table[node.cell(bins, self.binning)]
        return sums

    def predict(self, x: Codes) -> Indices:
        """The class with the least sum, and the first on a tie."""
        classes: Indices = self.sums(x).argmin(axis=1)
        return classes

    def margins(self, x: Codes) -> Codes:
        """The log-odds of the predicted class against the second, saturated to 16 bits."""
        if len(self.prior) == 1:
            return np.full(len(x), LARGEST_MARGIN)
        least, second = np.partition(self.sums(x), 1, axis=1).T[:2]
        # Both factors fit 16 bits, so the product and the half that rounds it fit 32.
        product = np.minimum(second - least, LARGEST_MARGIN) * self.margin_factor
        rounded = (product + (1 << MARGIN_SHIFT - 1)) >> MARGIN_SHIFT
        margins: Codes = np.minimum(rounded, LARGEST_MARGIN)
        return margins


def quantise(costs: Costs) -> Tables:
    """One scale serves all tables, since their entries are added. Tables of zeros are left out."""
    prior = _above_least(costs.prior)
    tables = {node: _above_least(table) for node, table in costs.tables.items()}
    largest = max(float(table.max()) for table in (prior, *tables.values()))
    scale = _LARGEST_ENTRY / largest if largest else 1.0

    def entries(table: Floats) -> Bytes:
        return np.rint(scale * table).astype(np.uint8)

    rounded = {node: entries(table) for node, table in tables.items()}
    return Tables(
        costs.binning,
        entries(prior),
        {node: table for node, table in rounded.items() if table.any()},
        min(round((MARGIN_PER_NAT << MARGIN_SHIFT) / scale), _LARGEST_FACTOR),
    )


def _above_least(table: Floats) -> Floats:
    """What all classes pay alike decides nothing, and would only use up the bytes' range."""
    above: Floats = table - table.min(axis=-1, keepdims=True)
    return above
