"""Folds that each get their share of every class, however rare."""

import numpy as np

from gmdhgen.arrays import Indices


def stratified_folds(
    y: Indices, parts: int, seed: int, groups: Indices | None = None
) -> list[Indices]:
    """The rows of each fold. None is empty if there are `parts` rows, or groups, to deal."""
    random = np.random.default_rng(seed)
    if groups is None:
        shuffled = random.permutation(len(y))
        by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
        return [np.sort(by_class[part::parts]) for part in range(parts)]
    part_of_row = _deal_groups(y, np.unique(groups, return_inverse=True)[1], parts, random)
    return [np.flatnonzero(part_of_row == part) for part in range(parts)]


def _deal_groups(y: Indices, groups: Indices, parts: int, random: np.random.Generator) -> Indices:
    """Each group goes to the fold that has least of the group's rarest class."""
    counts = np.zeros((groups.max() + 1, y.max() + 1), np.intp)
    np.add.at(counts, (groups, y), 1)
    counts = counts[:, np.argsort(counts.sum(axis=0), kind="stable")]
    rarest = (counts > 0).argmax(axis=1)
    # Rare classes and large groups go first, while there is still room to even them out.
    order = np.lexsort((random.random(len(counts)), -counts[range(len(counts)), rarest], rarest))
    dealt = np.zeros((parts, counts.shape[1]), np.intp)
    part_of_group = np.empty(len(counts), np.intp)
    for group in order:
        part = np.lexsort((dealt.sum(axis=1), dealt[:, rarest[group]]))[0]
        part_of_group[group] = part
        dealt[part] += counts[group]
    return part_of_group[groups]
