"""Chooses how each input becomes a byte, so that the bytes tell as many rows apart as they can."""

from collections.abc import Iterator

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.ir.steps import SIGN_BIT, TOP_LEVEL, Quantiser

_SAMPLE_ROWS = 2000
# The shares of the rows that a quantiser may leave below its start, and beyond both its ends.
_STARTS = (0.0, 0.002, 0.01, 0.02, 0.04)
_MOST_BEYOND = 0.05
_SHIFTS_TRIED = 8
_LEAST_SHARE_OF_SIGN = 0.02
# A second quantiser is added where the first is coarse for so many of the rows.
_CROWDED_SHARE = 0.15
_CROWDED_LEVEL = 0.04


def quantisers_for(position: int, column: Floats, input_type: str) -> list[Quantiser]:
    """`column` holds what the chip is given. Floats of each sign need a quantiser of their own."""
    column = np.sort(column)[:: 1 + len(column) // _SAMPLE_ROWS]
    sides = [column]
    if input_type == "f32":
        sides = [column[column > 0], column[column < 0]]
        sides = [side for side in sides if len(side) >= _LEAST_SHARE_OF_SIGN * len(column)]
    found = [_finest(position, side, [], column, input_type) for side in sides]
    if len(found) == 1 and len(crowded := _crowded(found[0], column, input_type)):
        found.append(_finest(position, crowded, found, column, input_type))
    return [each for each in found if np.ptp(each.levels(column, input_type))]


def _crowded(quantiser: Quantiser, column: Floats, input_type: str) -> Floats:
    """The rows that share a full level with other values, if they are many."""
    levels = quantiser.levels(column, input_type)
    counts = np.bincount(levels)
    is_crowded = np.zeros(len(column), bool)
    for level in np.flatnonzero(counts > _CROWDED_LEVEL * len(column)):
        commonest = np.unique(column[levels == level], return_counts=True)[1].max()
        is_crowded |= (levels == level) & (commonest < 0.8 * counts[level])
    is_crowded &= (is_crowded.mean() > _CROWDED_SHARE) & (column != 0)
    return column[is_crowded]


def _finest(
    position: int, values: Floats, others: list[Quantiser], column: Floats, input_type: str
) -> Quantiser:
    """The best quantiser over `values`, beside the `others`."""
    known = sum(each.levels(column, input_type).astype(int) << 8 for each in others)

    def telling(quantiser: Quantiser) -> tuple[bool, float]:
        ends = np.isin(quantiser.levels(values, input_type), (0, TOP_LEVEL))
        # Roots count a thin tail for more than entropy would, and a model must follow it too.
        cells = known + quantiser.levels(column, input_type).astype(int)
        roots = np.sqrt(np.unique(cells, return_counts=True)[1])
        return bool(ends.mean() <= _MOST_BEYOND), float(roots.sum())

    return max(_candidates(position, values, input_type), key=telling)


def _candidates(position: int, values: Floats, input_type: str) -> Iterator[Quantiser]:
    keys = values.astype(np.float32).view(np.uint32) if input_type == "f32" else values
    ordered = np.sort(keys.astype(np.int64))
    least = {"i16": 1 - 2**15, "i32": 1 - 2**31}.get(input_type, int(ordered[0]) & SIGN_BIT)
    for share in _STARTS:
        low = int(ordered[int(share * len(ordered))])
        widest = ((int(ordered[-1]) - low) // (TOP_LEVEL - 1)).bit_length()
        widest = min(widest, 8 if input_type == "i16" else 24)
        for shift in range(widest, max(widest - _SHIFTS_TRIED, -1), -1):
            # The lowest value gets a level above that of zero and the other sign, and lies in
            # its middle, as do other round numbers.
            yield Quantiser(position, max(low - (3 << shift >> 1), least), shift)
