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
