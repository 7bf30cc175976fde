"""Finds a minimum near a guess, on ever finer grids."""

from collections.abc import Callable

import numpy as np

from gmdhgen.arrays import Floats

_ZOOMS, _STEPS = 10, 4


def least_near(
    misfit: Callable[[Floats], Floats], guess: float, reach: float, is_whole: bool = False
) -> float:
    """Where `misfit`, which takes many places at once, is least within `reach` of the guess."""
    for _ in range(_ZOOMS):
        reach = max(reach / _STEPS, is_whole)
        tried = guess + reach * np.arange(-_STEPS, _STEPS + 1)
        tried = tried.round() if is_whole else tried
        guess = float(tried[misfit(tried).argmin()])
        if is_whole and reach == 1:
            break
    return guess
