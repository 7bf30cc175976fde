"""Branch and bound: halves the boxes whose bounds are highest, until those near what was found."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from gmdhgen.arrays import Floats, Integers

# Work is counted in additions of two enclosures on one box. A call costs as much as so many boxes.
_CALL_BOXES = 600
_POINTS_PER_BOX = 6
# Each round halves at least so many boxes, and a quarter of those that are due up to the second.
_BATCH, _LARGEST_BATCH = 2048, 32768
# So many boxes' arrays stay in the processor's cache.
_BLOCK = 8192
_FIRST_BOXES = 512
_TRIED_BOXES, _AS_GOOD = 64, 0.1
_NARROW = 2.0**-16
# A box of so few points is listed.
_FEW_POINTS = 256
# A bound may lie this share above what was found, and so much more by the time the work runs out.
_SLACK, _MORE_SLACK = 0.01, 0.25
# Bounds within this factor of their limits earn so many times the work.
_NEARLY_PROVED, _PATIENCE = 1.5, 2.5


class Ladder(NamedTuple):
    """The values that an input can take, numbered in their order from `first` to `last`."""

    first: int
    last: int
    value: Callable[[Integers], Floats]
    number: Callable[[Floats], Integers]
    is_logarithmic: bool = False

    def share(self, low: Integers, high: Integers) -> Floats:
        """Of the whole range."""
        scaled = np.log if self.is_logarithmic else np.positive
        ends = scaled(self.value(np.array([self.first, self.last])))
        widths: Floats = (scaled(self.value(high)) - scaled(self.value(low))) / np.ptp(ends)
        return np.where(high > low, np.fmax(widths, 1e-300), 0)

    def middle(self, low: Integers, high: Integers) -> Integers:
        """The last of the lower half."""
        a, b = self.value(low), self.value(high)
        middle = self.number(np.sqrt(a * b) if self.is_logarithmic else (a + b) / 2)
        # Floats crowd around zero, where halving the width would take one octave at a time.
        middle = np.where(self.share(low, high) < _NARROW, (low + high) // 2, middle)
        return np.maximum(np.minimum(middle, high - 1), low)


class Work(NamedTuple):
    """Beyond the first, work only goes into showing whether the limits are kept."""

    to_tighten: float
    to_decide: float


class Heights(Protocol):
    """One or more quantities, each with a row in the bounds. Inputs have a column for each box."""

    # That of one box.
    work: float

    def found(self) -> Floats:
        """The highest of each that some input is known to reach."""

    def over(self, low: Floats, high: Floats) -> Floats:
        """What each cannot pass in these boxes."""

    def try_at(self, x: Floats) -> float:
        """Makes `found` hold for these inputs. Gives any work beyond the usual."""


def highest(heights: Heights, ladders: Sequence[Ladder], limits: Floats, work: Work) -> Floats:
    """A bound on each quantity over all inputs."""
    with np.errstate(all="ignore"):
        return _Search(heights, ladders).run(limits, work)


class _Search:
    """Boxes are numbers of the ladders: their low and high ends, by input, by box."""

    def __init__(self, heights: Heights, ladders: Sequence[Ladder]) -> None:
        self.heights, self.ladders, self.spent = heights, ladders, 0.0

    def run(self, limits: Floats, work: Work) -> Floats:
        boxes = np.array([[each.first, each.last] for each in self.ladders]).T[..., None]
        while boxes.shape[2] < _FIRST_BOXES and (is_large := _sizes(boxes) > 1).any():
            large = boxes[..., is_large]
            halves = self._halves(large, self._shares(large).argmax(axis=0))
            boxes = np.concatenate([boxes[..., ~is_large], *halves], axis=2)
        bounds, settled = self._bounds(boxes), np.zeros(len(limits))
        while True:
            found = self.heights.found()
            slack = _MORE_SLACK * (self.spent / work.to_tighten) ** 4
            # What is far under its limit need not be known as closely.
            scale = np.maximum(found, np.nan_to_num(limits, posinf=0) / 10)
            near, most = found * (1 + _SLACK), np.where(found <= limits, limits, np.inf)
            is_open = _excess(bounds, np.minimum(near, most)) > 1
            is_late = self.spent > work.to_tighten
            over = _excess(bounds, most if is_late else np.minimum(near + slack * scale, most))
            is_broken = is_late and (found > limits).any()
            allowed = work.to_decide * (_PATIENCE if over.max(initial=0) < _NEARLY_PROVED else 1)
            if is_broken or not (over > 1).any() or self.spent > allowed:
                return np.asarray(np.max([settled, found, bounds.max(axis=1, initial=0)], axis=0))
            settled = np.maximum(settled, bounds[:, ~is_open].max(axis=1, initial=0))
            due = np.flatnonzero(over > 1)
            if len(due) > (batch := min(max(len(due) // 4, _BATCH), _LARGEST_BATCH)):
                # By value, as the order that a partition leaves depends on the processor.
                least = np.partition(over[due], -batch)[-batch]
                due = np.append(due[over[due] > least], due[over[due] == least])[:batch]
            self.spent += boxes.size / 2
            is_open[due] = False
            parts, own = self._refined(boxes[..., due], bounds[:, due])
            boxes = np.concatenate([boxes[..., is_open], parts], axis=2)
            bounds = np.hstack([bounds[:, is_open], own])

    def _refined(self, boxes: Integers, bounds: Floats) -> tuple[Integers, Floats]:
        is_few = _sizes(boxes) <= _FEW_POINTS
        few, boxes, bounds = boxes[..., is_few], boxes[..., ~is_few], bounds[:, ~is_few]
        middles = np.array([*map(Ladder.middle, self.ladders, *boxes)])
        starts = range(0, few.shape[2], step := 4 * _BLOCK // _FEW_POINTS)
        for block in chain([middles], (_points_in(few[..., at : at + step]) for at in starts)):
            if block.size:
                self.spent += self.heights.try_at(self._values(block))
                self.spent += self.heights.work * (block.shape[1] + _CALL_BOXES) / _POINTS_PER_BOX
        if not (count := boxes.shape[2]):
            return boxes, bounds
        some = slice(None, None, max(count // _TRIED_BOXES, 1))
        if count > 4 * _TRIED_BOXES and self._is_widest_enough(boxes[..., some], bounds[:, some]):
            for _ in range(2):
                boxes = np.concatenate(self._halves(boxes, self._shares(boxes).argmax(axis=0)), 2)
            return boxes, np.fmin(self._bounds(boxes), np.tile(bounds, 4))
        tried, own, left = self._tried_cuts(boxes, bounds)
        # The input whose halves have clearly the least left to prove, or else the widest.
        is_good = left <= np.where(left.min(axis=0) < 0.8, left.min(axis=0) + 0.05, 1)
        best, each = np.where(is_good, self._shares(boxes), -1).argmax(axis=0), np.arange(count)
        parts = np.moveaxis(tried[best, ..., each], (0, 1), (3, 2)).reshape(2, len(tried), -1)
        return parts, np.moveaxis(own[:, best, :, each], 0, -1).reshape(len(own), -1)

    def _tried_cuts(self, boxes: Integers, bounds: Floats) -> tuple[Integers, Floats, Floats]:
        """Along each input: the halves, their bounds, and the share that is left to prove."""
        inputs, count = boxes.shape[1:]
        tried = np.array([self._halves(boxes, np.full(count, at)) for at in range(inputs)])
        flat = np.moveaxis(tried, (2, 3), (0, 1)).reshape(2, inputs, -1)
        own = np.fmin(self._bounds(flat).reshape(-1, inputs, 2, count), bounds[:, None, None])
        found = np.maximum(self.heights.found(), 1e-300)
        before = (bounds / found[:, None]).max(axis=0) - 1
        after = (own / found[:, None, None, None]).max(axis=0) - 1
        left = np.nan_to_num(after.clip(min=0) / before, nan=1.0).mean(axis=1)
        left[self._shares(boxes) == 0] = np.inf
        return tried, own, left

    def _is_widest_enough(self, boxes: Integers, bounds: Floats) -> bool:
        """Whether to spare the trials of the cuts, which are most of the work."""
        if len(self.ladders) == 1:
            return False
        left = self._tried_cuts(boxes, bounds)[2]
        widest = left[self._shares(boxes).argmax(axis=0), np.arange(boxes.shape[2])]
        return bool(np.mean(widest - left.min(axis=0)) < _AS_GOOD)

    def _halves(self, boxes: Integers, along: Integers) -> list[Integers]:
        """An input with one value leaves both halves as the box was."""
        lower, upper = boxes.copy(), boxes.copy()
        for at, ladder in enumerate(self.ladders):
            low, high = boxes[:, at, (is_cut := along == at)]
            middle = ladder.middle(low, high)
            lower[1, at, is_cut], upper[0, at, is_cut] = middle, np.minimum(middle + 1, high)
        return [lower, upper]

    def _shares(self, boxes: Integers) -> Floats:
        return np.array([*map(Ladder.share, self.ladders, *boxes)])

    def _values(self, numbers: Integers) -> Floats:
        return np.array([each.value(own) for each, own in zip(self.ladders, numbers, strict=True)])

    def _bounds(self, boxes: Integers) -> Floats:
        self.spent += self.heights.work * (boxes.shape[2] + _CALL_BOXES)
        blocks = np.array_split(boxes, -(-boxes.shape[2] // _BLOCK), axis=2)
        found = np.hstack([self.heights.over(*map(self._values, each)) for each in blocks])
        return np.where(np.isnan(found), math.inf, found)


def _excess(bounds: Floats, aims: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(bounds / np.maximum(aims, 1e-300)[:, None], initial=0))


def _sizes(boxes: Integers) -> Floats:
    return np.asarray(np.prod(boxes[1] - boxes[0] + 1.0, axis=0))


def _points_in(boxes: Integers) -> Integers:
    sizes = _sizes(boxes).astype(np.int64)
    rest = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    columns = []
    for low, high in zip(*boxes, strict=True):
        rest, offset = np.divmod(rest, np.repeat(high - low + 1, sizes))
        columns.append(np.repeat(low, sizes) + offset)
    return np.array(columns)
