"""Points that explore the box of the input ranges, where the table may have none."""

import itertools

import numpy as np

from gmdhgen.arrays import Floats

_TAIL = 0.025


def box_points(box: Floats, count: int, random: np.random.Generator) -> Floats:
    """A row for each point: corners, then points on edges, on faces and inside.

    Polynomials take their wildest values on the boundary, so most points lie there.
    """
    low, high = box
    inputs = len(low)
    if 2**inputs <= count // 2:
        corners = np.array(list(itertools.product((0.0, 1.0), repeat=inputs)))
    else:
        corners = random.integers(2, size=(count // 2, inputs)).astype(float)
    inside = random.random((count - len(corners), inputs))
    at_an_end = random.random(inside.shape) < random.random((len(inside), 1))
    shares = np.vstack([corners, np.where(at_an_end, inside.round(), inside)])
    return np.asarray(low * (1 - shares) + high * shares)


def likely_box(x: Floats) -> Floats:
    """The low and high ends of where more rows like these may fall.

    An end moves out little where a column is cut off sharply, and far where it has a thin
    tail. A column that keeps one sign is not given the other.
    """
    ordered = np.sort(x, axis=0)
    third, tail = min(2, (len(x) - 1) // 4), int(_TAIL * len(x))

    def reach(inward: Floats) -> Floats:
        beyond_even = np.abs(inward[tail] - inward[0]) - _TAIL * (ordered[-1] - ordered[0])
        return np.asarray(np.maximum(np.abs(inward[third] - inward[0]), 1.5 * beyond_even))

    low, high = ordered[0] - reach(ordered), ordered[-1] + reach(ordered[::-1])
    low = np.where(ordered[0] >= 0, low.clip(min=0), low)
    return np.array([low, np.where(ordered[-1] <= 0, high.clip(max=0), high)])
