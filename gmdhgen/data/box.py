"""Points that explore the box of the input ranges, where the table may have none."""

import itertools

import numpy as np

from gmdhgen.arrays import Floats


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
    return low * (1 - shares) + high * shares


def likely_box(x: Floats) -> Floats:
    """The low and high ends of where more rows like these may fall.

    Each end moves out by its distance from the third row in: little for a column that is
    cut off sharply, much for a thin tail. A column that keeps one sign is not given the other.
    """
    inner = min(2, (len(x) - 1) // 4)
    ends = np.partition(x, [0, inner, -1 - inner, -1], axis=0)
    low, high = 2 * ends[0] - ends[inner], 2 * ends[-1] - ends[-1 - inner]
    return np.array(
        [
            np.where(ends[0] >= 0, low.clip(min=0), low),
            np.where(ends[-1] <= 0, high.clip(max=0), high),
        ]
    )
