"""Where the output stops changing towards an input's ends, a clamp does the work of pieces."""

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.signature import Range

# A shorter flat stretch saves less than it costs to move the clamp, unless a line is left.
_LEAST_SHARE = 1 / 8


def live_counts(x: Floats, y: Floats, weights: Floats, ends: list[Range]) -> list[Range]:
    """For each column of `x`, its `ends` or narrower ones. A miss of 1 / weight is allowed."""
    if len(ends) == 1 and (line := line_ends(x[:, 0], y, weights, ends[0], is_whole=True)):
        return [line]
    found = []
    for at, (low, high) in enumerate(ends):
        others = x[:, 1 - at] if len(ends) > 1 else np.zeros(len(x))
        lines, own = np.unique(others, return_inverse=True)[1], x[:, at]
        first, last = _flat_until(own, y, lines), -_flat_until(-own, y, lines)
        least = _LEAST_SHARE * (high - low) if first < last else np.inf
        found.append(
            (
                first if first - own.min() > least else low,
                last if own.max() - last > least else high,
            )
        )
    return found


def line_ends(
    x: Floats, y: Floats, weights: Floats, ends: Range, is_whole: bool = False
) -> Range | None:
    """Where a straight line meets the flat stretches beside it, if the rows are such a line."""
    lines = np.zeros(len(x), np.intp)
    first, last = _flat_until(x, y, lines), -_flat_until(-x, y, lines)
    is_inner = (first < x) & (x < last)
    if not is_inner.any() or not np.ptp(x[is_inner]):
        return None
    line = np.polynomial.Polynomial.fit(x[is_inner], y[is_inner], 1)
    if not line.coef[1]:
        return None
    # The corners may lie between two rows.
    corners = np.array([(line - y[at]).roots()[0] for at in (x.argmin(), x.argmax())])
    corners = np.where([first > x.min(), last < x.max()], corners.clip(first, last), ends)
    low, high = (corners.round() if is_whole else corners).tolist()
    is_kept = low < high and (np.abs(line(x.clip(low, high)) - y) * weights <= 1).all()
    return (low, high) if is_kept else None


def _flat_until(x: Floats, y: Floats, lines: Indices) -> float:
    """The last x up to which every row has the y of its line's row at the lowest x."""
    starts, is_first = np.full(lines.max() + 1, np.nan), x == x.min()
    starts[lines[is_first]] = y[is_first]
    changes = x[y != starts[lines]].min(initial=np.inf)
    return float(x[x < changes].max(initial=x.min()))
