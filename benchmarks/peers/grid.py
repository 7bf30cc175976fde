"""A lookup table on a regular grid with multilinear interpolation: its fit, value and C."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np
from scipy import sparse
from scipy.linalg import solve

from benchmarks.peers.variant import literal, render
from benchmarks.tasks import Rows

Shape = tuple[int, ...]  # grid points for each input; 1 leaves the input out


@dataclass(frozen=True)
class Axis:
    column: int
    low: float
    scale: float  # cells per unit
    last_cell: int
    stride: int


@dataclass(frozen=True)
class LookupTable:
    axes: list[Axis]
    entries: np.ndarray
    packed: bool = False  # 16-bit entries: twice the points, but a conversion for each corner

    def pack(self) -> "LookupTable":
        codes, offset, step = self._codes()
        return replace(self, entries=offset + step * codes, packed=True)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return _corner_weights(self.axes, x, len(self.entries)) @ self.entries

    def sources(self) -> dict[str, str]:
        codes, offset, step = self._codes()
        return render(
            "lookup.c.j2",
            axes=self.axes,
            packed=self.packed,
            entries=codes.tolist() if self.packed else [literal(e) for e in self.entries],
            offset=offset,
            step=step,
        )

    def _codes(self) -> tuple[np.ndarray, float, float]:
        offset, step = self.entries.min(), np.ptp(self.entries) / 65535
        return np.rint((self.entries - offset) / step).astype(int), offset, step


def fit_tables(rows: Rows, shape: Shape, smoothings: tuple[float, ...]) -> list[LookupTable]:
    """Least squares, once for each penalty on curvature; that also fills cells with no rows."""
    low, span = rows.x.min(axis=0), np.ptp(rows.x, axis=0)
    axes = [
        Axis(c, low[c], (points - 1) / span[c], points - 2, prod(shape[c + 1 :]))
        for c, points in enumerate(shape)
        if points > 1
    ]
    size = prod(shape)
    weights = _corner_weights(axes, rows.x, size)
    normal, curvature = weights.T @ weights, _curvature(shape)
    mean = rows.y.mean()
    right = weights.T @ (rows.y - mean)
    penalties = (
        smoothing * (curvature + 1e-3 * sparse.eye_array(size)) for smoothing in smoothings
    )
    return [
        LookupTable(axes, mean + solve((normal + penalty).toarray(), right, assume_a="pos"))
        for penalty in penalties
    ]


def _corner_weights(axes: list[Axis], x: np.ndarray, size: int) -> sparse.csr_array:
    positions = np.array([(x[:, axis.column] - axis.low) * axis.scale for axis in axes]).T
    cells = np.clip(positions.astype(int), 0, [axis.last_cell for axis in axes])
    weights = np.ones((len(x), 1))
    for fraction in (positions - cells).T:
        sides = np.column_stack([1 - fraction, fraction])
        weights = (weights[:, :, None] * sides[:, None, :]).reshape(len(x), -1)
    strides = np.array([axis.stride for axis in axes])
    places = (cells @ strides)[:, None] + np.array(
        list(product((0, 1), repeat=len(axes)))
    ) @ strides
    starts = np.arange(len(x) + 1) * weights.shape[1]
    return sparse.csr_array((weights.ravel(), places.ravel(), starts), shape=(len(x), size))


def _curvature(shape: Shape) -> sparse.csr_array:
    """The sum of squared second differences along each axis, as a quadratic form."""
    total = sparse.csr_array((prod(shape), prod(shape)))
    for column, points in enumerate(shape):
        if points > 2:
            second = sparse.diags_array([1.0, -2, 1], offsets=[0, 1, 2], shape=(points - 2, points))
            before, after = (
                sparse.eye_array(prod(s)) for s in (shape[:column], shape[column + 1 :])
            )
            total += sparse.kron(before, sparse.kron(second.T @ second, after))
    return total
