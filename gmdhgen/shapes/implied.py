"""The shapes that a formula or a table has by itself, which its model is to keep with no flag."""

from collections.abc import Iterator

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.lattice import lattice_of
from gmdhgen.data.trends import directions_of, is_smooth, saturation, summit
from gmdhgen.formula.check import Check, answered
from gmdhgen.formula.worst_input import climb
from gmdhgen.model.file import RowsTaken
from gmdhgen.signature import Implied, Shape, Signature

# By how many inputs there are, the values of each at which a formula's directions are read.
# With more inputs, no search finds a model that can be proved to keep a direction.
_GRID_LEVELS = {1: 4097, 2: 129, 3: 25}
_CLIMBERS = 8
# A peak that is this share of the span above the highest row is taken to lie on that row.
_ON_THE_ROW = 1e-6

Ends = tuple[float | None, float | None]


def implied_by(
    signature: Signature, data: Dataset, formula: Check | None, taken: RowsTaken | None
) -> Implied:
    """Without what the user's own shapes settle or contradict."""
    shape, inputs = signature.output.shape or Shape(), len(signature.inputs)
    if signature.output.turn or data.y.min() == data.y.max():
        return Implied()
    if formula:
        rows = formula.dense
        if inputs in _GRID_LEVELS and not formula.is_kept:
            data = _on_a_grid(formula, _GRID_LEVELS[inputs])
            rows = rows.joined(data)
            # With one input, every sample lies on the one line.
            data = rows if inputs == 1 else data
        low, high = _formula_ends(formula, rows)
    else:
        low, high = _table_ends(signature, data, taken)
    is_exact = bool(formula or (taken and taken.is_exact))
    found = directions_of(data, is_exact) if inputs in _GRID_LEVELS else {}
    ways = [at for at in found if at not in shape.directions and not signature.inputs[at].turn]
    pinned = [pin.value for pin in shape.pins]
    return Implied(
        tuple(at for at in ways if found[at] > 0),
        tuple(at for at in ways if found[at] < 0),
        None if low is None else min([low, *pinned]),
        None if high is None else max([high, *pinned]),
    )


def _on_a_grid(formula: Check, levels: int) -> Dataset:
    places = (np.unique(axis.at(np.linspace(0, 1, levels))) for axis in formula.axes)
    x = np.stack(np.meshgrid(*places, indexing="ij"), -1).reshape(-1, len(formula.axes))
    return answered(x, formula.formula.evaluate(x).values)


def _formula_ends(formula: Check, rows: Dataset) -> Ends:
    """An extreme may lie between the samples, so it is climbed to."""

    def highest(sign: int) -> float:
        found = [(sign * rows.y).max()]

        def heights(x: Floats) -> Floats:
            own = np.nan_to_num(sign * formula.formula.evaluate(x).values, nan=-np.inf)
            found.append(own.max())
            return own

        if not formula.is_kept:
            random = np.random.default_rng(0)
            climb(heights, formula.axes, rows.x, sign * rows.y, _CLIMBERS, random)
        return sign * float(max(found))

    return highest(-1), highest(1)


def _table_ends(signature: Signature, data: Dataset, taken: RowsTaken | None) -> Ends:
    """Only the ends that the rows show. Scattered or noisy ones show none, but for saturation."""
    if any(column.uncovered for column in signature.inputs):
        return None, None
    lattice = lattice_of(data, signature.input_names)
    is_complete = signature.is_covered_by(data.x)
    is_exact = not isinstance(lattice, str) and (taken.is_exact if taken else is_smooth(lattice))
    if (taken and taken.between) or (is_complete and (is_exact or (taken and taken.is_exact))):
        return float(data.y.min()), float(data.y.max())

    def ends() -> Iterator[float | None]:
        for sign in (-1, 1):
            end, highest = saturation(sign * data.y), (sign * data.y).max()
            if end is None and is_exact and not isinstance(lattice, str):
                end, is_edge = summit(lattice._replace(values=sign * lattice.values))
                end = highest if end - highest < _ON_THE_ROW * np.ptp(data.y) else end
                end = None if is_edge and not _ends_with_its_rows(signature, data, taken) else end
            yield None if end is None else sign * float(end) + 0.0

    low, high = ends()
    return low, high


def _ends_with_its_rows(signature: Signature, data: Dataset, taken: RowsTaken | None) -> bool:
    """Random rows stop short of where the next ones may fall. A sheet's or even ones do not."""
    for column, values in zip(signature.inputs, data.x.T, strict=True):
        steps = np.diff(np.unique(values))
        is_meant = taken or column.declared or steps.max() < 1.5 * steps.min()
        if not (is_meant and np.allclose(column.range, column.observed, rtol=1e-6, atol=0)):
            return False
    return True
