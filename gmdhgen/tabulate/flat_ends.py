"""Where the output stops changing towards an input's ends, a clamp does the work of pieces."""

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.signature import Range

# A shorter flat stretch saves less than it costs to move the clamp, unless a line is left.
_LEAST_SHARE = 1 / 8


def live_ends(x: Floats, y: Floats, weights: Floats, ends: list[Range]) -> list[Range]:
    """For each column of `x`, its `ends` or narrower ones. A miss of 1 / weight is allowed."""
    found = []
    for at, (low, high) in enumerate(ends):
        others = x[:, 1 - at] if len(ends) > 1 else np.zeros(len(x))
        lines = np.unique(others, return_inverse=True)[1]
        first, last = _flat_until(x[:, at], y, lines), -_flat_until(-x[:, at], y, lines)
        if first >= last:
            found.append((low, high))
            continue
        is_line = len(ends) == 1 and _is_straight(x[:, 0], y, weights, (first, last))
        least = 0 if is_line else _LEAST_SHARE * (high - low)
        moves = first - x[:, at].min() > least, x[:, at].max() - last > least
        found.append((first if moves[0] else low, last if moves[1] else high))
    return found


def _flat_until(x: Floats, y: Floats, lines: Indices) -> float:
    """The last x up to which every row has the y of its line's row at the lowest x."""
    starts, is_first = np.full(lines.max() + 1, np.nan), x == x.min()
    starts[lines[is_first]] = y[is_first]
    changes = x[y != starts[lines]].min(initial=np.inf)
    return float(x[x < changes].max(initial=x.min()))


def _is_straight(x: Floats, y: Floats, weights: Floats, ends: Range) -> bool:
    chord = np.interp(x, ends, y[[x.argmin(), x.argmax()]])
    return bool((np.abs(chord - y) * weights <= 1).all())
