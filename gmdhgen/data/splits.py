"""Divides rows into those that fit a model and those that judge it."""

import numpy as np

from gmdhgen.arrays import Indices


def deal(groups: Indices, parts: int, seed: int) -> list[Indices]:
    """The rows of each of `parts` parts. Rows of one group stay together.

    `groups` numbers the groups from zero, without gaps.
    """
    part_of_group = np.random.default_rng(seed).permutation(groups.max() + 1) % parts
    return [np.flatnonzero(part_of_group[groups] == part) for part in range(parts)]


def others(rows: Indices, total: int) -> Indices:
    return np.delete(np.arange(total), rows)
