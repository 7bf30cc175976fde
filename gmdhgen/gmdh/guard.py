"""Keeps a network's output sane in the parts of the input box that hold no data."""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points, likely_box
from gmdhgen.data.dataset import Dataset
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.output_range import output_range
from gmdhgen.gmdh.rows import Rows
from gmdhgen.gmdh.scaling import Scaling
from gmdhgen.selection.evaluator import Evaluator

# Distances beyond the output's range, in such ranges: where the fit starts to pull back, and
# where a network is refused. The promise is 2; the rest allows for points that we miss.
_PULL_FROM = 1.2
_REFUSE_FROM = 1.7
# A point one range too far out counts as this much of the loss.
_PENALTY = 0.25
_POOL_POINTS = 1024
_SEARCH_POINTS = 4096
_CLIMBERS = 6
_CLIMB_STEPS = 8


class Guard:
    """A pool of points in the box, which grows by the wildest points that it finds."""

    def __init__(
        self, evaluator: Evaluator, scaling: Scaling, data: Dataset, random: np.random.Generator
    ) -> None:
        signature, real = evaluator.signature, evaluator.real_signature
        is_declared = [column.declared is not None for column in signature.inputs]
        ends = np.sort(np.vstack([signature.input_box, likely_box(data.x)]), axis=0)[[0, -1]]
        box = np.where(is_declared, signature.input_box, ends)
        self.low, self.high = self.box = scaling.inputs(box).T
        self.scaling, self.extended = scaling, evaluator.extended
        self._start, self._has_signals = data.x[0], evaluator.signals is not None
        self._real = sum(column < len(real.inputs) for column in scaling.columns)
        data = Dataset(data.x[:, : len(real.inputs)], data.y)
        self.random = random.spawn(1)[0]
        self.pool = self._draw(_POOL_POINTS)
        low, high = scaling.outputs(np.array(output_range(real, data).ends)).tolist()
        self.span = high - low or 1.0
        self.limits = (low - _PULL_FROM * self.span, high + _PULL_FROM * self.span)

    def _draw(self, count: int) -> Floats:
        drawn = box_points(self.box[:, : self._real], count, self.random)
        return self._completed(np.ascontiguousarray(drawn.T))

    def _completed(self, points: Floats) -> Floats:
        """With the values of other outputs that follow from the real inputs."""
        if not self._has_signals:
            return points
        scaling, real = self.scaling, slice(self._real)
        x = np.tile(self._start, (points.shape[1], 1))
        x[:, scaling.columns[real]] = points[real].T * scaling.scales[real] + scaling.centres[real]
        return scaling.inputs(self.extended(x))

    def excess(self, network: Network, points: Floats) -> Floats:
        """How far beyond the pulling limits the output lies at each point, in ranges."""
        outputs = network.output(points)
        beyond = np.maximum(self.limits[0] - outputs, outputs - self.limits[1])
        return np.where(np.isnan(beyond), np.inf, beyond / self.span)

    def penalty(self, excess: Floats) -> float:
        """The share by which wild outputs raise the loss."""
        return _PENALTY * float(np.square(excess[excess > 0]).sum())

    def guarded(self, rows: Rows, excess: Floats, count: int, loss: float) -> Rows:
        """`rows`, and the `count` points of the pool that have the largest `excess`."""
        wildest = np.argpartition(-excess, count)[:count]
        weight = np.sqrt(_PENALTY * loss) / self.span
        return rows.guarded(self.pool[:, wildest], weight, self.limits)

    def is_bounded(self, network: Network) -> bool:
        """Searches for the network's extremes, and keeps any wild ones in the pool."""
        points = np.hstack([self.pool, self._draw(_SEARCH_POINTS)])
        if network.has_pole(points):
            return False
        order = np.argsort(network.output(points))
        starts = points[:, [*order[:_CLIMBERS], *order[-_CLIMBERS:]]]
        peaks = self._climb(network, starts, np.repeat([-1.0, 1.0], _CLIMBERS))
        excess = self.excess(network, peaks)
        self.pool = np.hstack([self.pool, np.unique(peaks[:, excess > 0.2], axis=1)])
        return bool(excess.max() <= _REFUSE_FROM - _PULL_FROM)

    def _climb(self, network: Network, points: Floats, directions: Floats) -> Floats:
        """Moves each point, one input at a time, to where the output goes furthest its way."""
        used = np.array(network.structure.used_inputs, dtype=np.intp) - 1
        if len(used) == 0:
            return points
        used = used if used.max() < self._real else np.arange(self._real)
        strides = np.array([-1, -0.4, -0.15, -0.05, -0.01, 0, 0.01, 0.05, 0.15, 0.4, 1])
        shifts = np.zeros((len(points), len(used), len(strides)))
        shifts[used, range(len(used))] = np.outer((self.high - self.low)[used], strides)
        shifts = shifts.reshape(len(points), 1, -1)
        low, high = self.low[:, None, None], self.high[:, None, None]
        for _ in range(_CLIMB_STEPS):
            nearby = np.clip(points[:, :, None] + shifts, low, high)
            nearby = self._completed(nearby.reshape(len(points), -1)).reshape(nearby.shape)
            outputs = network.output(nearby.reshape(len(points), -1)).reshape(nearby.shape[1:])
            best = np.argmax(outputs * directions[:, None], axis=1)
            points = nearby[:, range(len(best)), best]
        return points
