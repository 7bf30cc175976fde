"""Takes the jumps out of an angle's rows, and finds the turn of rows that have such jumps."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from gmdhgen.angles import short_way
from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import Dataset, sample_indices
from gmdhgen.data.lattice import Lattice
from gmdhgen.signature import SEAM_STEPS, Signature

_MOST_LINKED_ROWS = 20_000
# Of two links, the one with the smaller step is the safer, unless both are under this share.
_SLIGHT_STEP = 0.05
# Of the jumps between rows that are within this share of a turn, at most such a share may be left.
_SHORT_STEP, _FEW_JUMPS = 0.1, 0.4
# The rows that are repeated beyond each end of a turn.
_REPEATED_LEVELS = 4
# A gap at the seam that is under this share of the others lies between two rows for one angle.
_SAME_ANGLE = 0.05
# The step at the seam may be so many times those beside it.
_SEAM_SLOPES = 3
# A row for the very end of a turn may lie this share of it beyond, as 6.2832 does.
_END_SLACK = 1e-4
_LEAST_LEVELS = 8
# A jump may fall short of a turn by so many of the steps beside it.
_STEPS_OFF = 3
_USUAL_TURNS = [360, 2 * math.pi, 180, math.pi, 400, 6400, 24, 1]
_USUAL_TURNS += [each * 10**digits for each in (360, 2 * math.pi) for digits in range(1, 7)]
_USUAL_TURNS += [each * 2**bits for each in (1, 2 * math.pi) for bits in range(3, 33)]


def in_turns(data: Dataset, signature: Signature, with_output: bool = True) -> Dataset:
    """With each input within its turn, and an output that does not jump."""
    if not signature.has_angles:
        return data
    x, output = data.x.copy(), signature.output
    for column, values in zip(signature.inputs, x.T, strict=True):
        if column.turn:
            last = column.range[1] + _END_SLACK * column.turn
            is_end = (values >= column.range[1]) & (values <= last) & (column.scale is None)
            values[:] = np.where(is_end, values, column.held(column.in_turn(values)))
    if not (output.turn and with_output):
        return Dataset(x, data.y, data.groups)
    y = unwrapped(x, data.y, output.turn)
    # Each turn that the values reach into is a step for the chip.
    turns = round((y.min() + y.max() - sum(output.range)) / 2 / output.turn)
    return Dataset(x, y - turns * output.turn, data.groups)


def unwrapped(x: Floats, y: Floats, turn: float) -> Floats:
    """Each row moved by whole turns to lie next to its neighbours, along the safest links.

    Round a point at which all angles meet there is no such surface, and the rows stay as they are.
    """
    places, linked = _ranks(x), sample_indices(len(y), _MOST_LINKED_ROWS)
    own, (first, second, gaps) = y[linked], _links(places[linked])
    steps = np.abs(short_way(own[first] - own[second], turn)) / turn
    risks = np.square(gaps) * (steps + _SLIGHT_STEP) + 1e-30
    tree = scipy.sparse.csgraph.minimum_spanning_tree(
        scipy.sparse.csr_array((risks, (first, second)), (len(own),) * 2)
    )
    order, parents = scipy.sparse.csgraph.breadth_first_order(tree, 0, directed=False)
    turns = np.rint((own[parents.clip(min=0)] - own) / turn).tolist()
    for row, parent in zip(order[1:].tolist(), parents[order[1:]].tolist(), strict=True):
        turns[row] += turns[parent]
    near, is_short = own + turn * np.array(turns), steps < _SHORT_STEP
    before, after = (
        np.abs(each[first] - each[second])[is_short] > turn / 2 for each in (own, near)
    )
    if after.sum() > _FEW_JUMPS * before.sum():
        return y
    if len(linked) < len(y):
        near = near[scipy.spatial.KDTree(places[linked]).query(places)[1]]
    return np.asarray(y + turn * np.rint((near - y) / turn))


def _ranks(x: Floats) -> Floats:
    """From 0 to 1, so that neither its unit nor its decades make an input count for more."""
    numbers = np.column_stack([np.unique(each, return_inverse=True)[1] for each in x.T])
    return np.asarray(numbers / numbers.max(axis=0).clip(min=1))


def _links(places: Floats) -> tuple[Indices, Indices, Floats]:
    """Pairs of neighbouring rows that join them all, and how far apart each pair is."""
    rows, inputs = places.shape
    count = min(4 * inputs + 1, 24, rows)
    nearest = scipy.spatial.KDTree(places).query(places, [*range(1, count + 1)])[1]
    chain = np.lexsort(places.T)
    first = np.append(np.arange(rows).repeat(count), chain[:-1])
    second = np.append(nearest.ravel(), chain[1:])
    first, second = np.divmod(np.unique((first * rows + second)[first != second]), rows)
    return first, second, np.linalg.norm(places[first] - places[second], axis=1)


def round_the_seams(lattice: Lattice, signature: Signature) -> Lattice:
    """With some rows repeated a turn before and after, where they go all round and meet."""
    for at, column in enumerate(signature.inputs):
        if not column.turn or len(lattice.levels[at]) <= _REPEATED_LEVELS + 1:
            continue
        levels, values = lattice.levels[at], np.moveaxis(lattice.values, at, 0)
        gaps = np.diff(levels)
        if levels[0] + column.turn - levels[-1] < _SAME_ANGLE * gaps[[0, -1]].min():
            miss = np.abs(short_way(values[0] - values[-1], signature.output.turn)).max()
            if miss > _SAME_ANGLE * np.abs(np.diff(values, axis=0)).max():
                continue
            levels, values, gaps = levels[:-1], values[:-1], gaps[:-1]
        gap = levels[0] + column.turn - levels[-1]
        slopes = np.abs(np.diff(values, axis=0).T / gaps)[..., [0, 1, -2, -1]]
        step = short_way(values[0] - values[-1], signature.output.turn)
        if gap > SEAM_STEPS * gaps.max() or np.abs(step).max() > _SEAM_SLOPES * gap * slopes.max():
            continue
        # An output that is an angle may have gone round too.
        rise = (values[-1] + step - values[0]).mean() if signature.output.turn else 0
        before, after = slice(-_REPEATED_LEVELS, None), slice(_REPEATED_LEVELS)
        levels = np.r_[levels[before] - column.turn, levels, levels[after] + column.turn]
        values = np.concatenate([values[before] - rise, values, values[after] + rise])
        each = (*lattice.levels[:at], levels, *lattice.levels[at + 1 :])
        lattice = Lattice(each, np.moveaxis(values, 0, at))
    return lattice


def likely_turn(data: Dataset) -> float | None:
    """That by which the output jumps between neighbouring rows, if it then goes on as before."""
    data = data.at_most(_MOST_LINKED_ROWS)
    span = float(np.ptp(data.y))
    if len(np.unique(data.y)) < _LEAST_LEVELS:
        return None
    first, second, gaps = _links(_ranks(data.x))
    is_near = gaps <= 1.001 * np.median(gaps)
    steps = np.abs(data.y[first] - data.y[second])[is_near]
    jumps, others = steps[steps > span / 2], steps[steps <= span / 2]
    if not 0 < len(jumps) < len(others) / 4:
        return None
    # Beside the jumps, as an angle may move quickly in one place and slowly in another.
    rows = np.union1d(first[is_near][steps > span / 2], second[is_near][steps > span / 2])
    is_beside = (np.isin(first, rows) | np.isin(second, rows))[is_near] & (steps <= span / 2)
    step = float(np.mean(steps[is_beside] if is_beside.any() else others))
    guess, slack = max(float(jumps.mean()) + step, span), _STEPS_OFF * step
    # Noise, or a move from one level to another, leaves nothing but its steps once unwrapped.
    if jumps.mean() < span - slack or 2.5 * slack >= min(
        span, np.ptp(unwrapped(data.x, data.y, guess))
    ):
        return None
    return next((turn for turn in _turns(guess) if span <= turn <= guess + slack), None)


def _turns(guess: float) -> Iterator[float]:
    """The usual ones, the nearest first, and then ever less round ones."""
    yield from sorted(_USUAL_TURNS, key=lambda turn: abs(turn - guess))
    yield from (float(f"{guess:.{digits}g}") for digits in range(1, 10))
