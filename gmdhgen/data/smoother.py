"""A Gaussian process that tells a table's trend from its noise.

It is far too slow for a chip. The search uses it as a teacher, between and on noisy rows.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from gmdhgen.arrays import Floats, Indices

_LOG_RATE_BOUNDS = (-9.0, 3.0)
_LOG_NOISE_BOUNDS = (-14.0, 3.0)


class Smoother:
    """Matern 5/2, with a length for each input. `inputs` has a row for each table row."""

    def __init__(
        self, inputs: Floats, targets: Floats, tuning_rows: int, random: np.random.Generator
    ) -> None:
        self._levels = [_levels(column) for column in inputs.T]
        self._mean, self._deviation = targets.mean(), targets.std()
        self._inputs, self._targets = self._views(inputs), (targets - self._mean) / self._deviation
        order = random.permutation(len(targets))
        tuning = order[:tuning_rows]
        count = inputs.shape[1]
        best = minimize(
            _evidence,
            np.append(np.full(2 * count, -0.5 * np.log(8 * count)), -3.0),
            (self._inputs[:, tuning], self._targets[tuning]),
            method="L-BFGS-B",
            jac=True,
            bounds=[*[_LOG_RATE_BOUNDS] * (2 * count), _LOG_NOISE_BOUNDS],
            options={"maxfun": 40, "ftol": 1e-4},
        )
        self._rates, self._noise = np.exp(best.x[:-1]).reshape(2, 1, -1), float(np.exp(best.x[-1]))
        self._fit(order[: 2 * tuning_rows])

    def _views(self, inputs: Floats) -> Floats:
        """The inputs as they are, and as ranks, which even out values that span decades."""
        columns = [
            [np.interp(column, values, view) for view in views]
            for column, (values, *views) in zip(inputs.T, self._levels, strict=True)
        ]
        return np.array(columns).transpose(1, 2, 0)

    def positions(self, inputs: Floats) -> Floats:
        """Coordinates in which rows that are near each other have similar outputs."""
        positions: Floats = (self._views(inputs) * self._rates).sum(axis=0)
        return positions

    def _fit(self, knots: Indices) -> None:
        """Ridge regression on the kernels at some of the rows, which is exact for all of them."""
        positions = (self._inputs * self._rates).sum(axis=0)
        self._knots = positions[knots]
        kernel = _matern(self._knots, self._knots)[0] + 1e-8 * np.eye(len(self._knots))
        root = np.linalg.cholesky(kernel)
        features = solve_triangular(root, _matern(self._knots, positions)[0], lower=True)
        inner = np.linalg.cholesky(features @ features.T + self._noise * np.eye(len(root)))
        whitened = solve_triangular(inner, features, lower=True)
        moments = whitened @ self._targets
        weights = solve_triangular(inner, moments, lower=True, trans="T")
        self._weights = solve_triangular(root, weights, lower=True, trans="T")
        leverage = np.square(whitened).sum(axis=0)
        misses = (self._targets - moments @ whitened) / np.maximum(1 - leverage, 1e-6)
        self.left_out = self._mean + self._deviation * (self._targets - misses)

    def predict(self, inputs: Floats) -> Floats:
        blocks = np.array_split(self.positions(inputs), 1 + len(inputs) // 64)
        smooth = np.concatenate(
            [_matern(block, self._knots)[0] @ self._weights for block in blocks]
        )
        return np.asarray(self._mean + self._deviation * smooth)


def _levels(column: Floats) -> tuple[Floats, Floats, Floats]:
    """A column's distinct values; then those values, and their ranks, with a variance of one."""
    values, counts = np.unique(column, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / len(column)
    return values, (values - column.mean()) / (column.std() or 1.0), (ranks - 0.5) * np.sqrt(12)


def _matern(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The kernel, and -6 times its slope against the squared distance."""
    squares = cdist(left, right, "sqeuclidean")
    distance = np.sqrt(squares)
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    squares *= decay
    squares /= 3
    squares += distance
    return squares, distance


def _evidence(logs: Floats, inputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """Minus the log marginal likelihood at the best overall scale, and its gradient."""
    rows, noise = len(targets), np.exp(logs[-1])
    parts = inputs * np.exp(logs[:-1]).reshape(2, 1, -1)
    positions = parts.sum(axis=0)
    kernel, slope = _matern(positions, positions)
    factor = cho_factor(kernel + noise * np.eye(rows), check_finite=False)
    inverse = cho_solve(factor, np.eye(rows), check_finite=False)
    weights = inverse @ targets
    scale = weights @ targets / rows
    value = rows / 2 * np.log(scale) + np.log(factor[0].diagonal()).sum()
    pull = (inverse - np.outer(weights, weights / scale)) / 2
    slope *= pull / -6
    by_position = 4 * (slope.sum(axis=1)[:, None] * positions - slope @ positions)
    return float(value), np.append((parts * by_position).sum(axis=1), noise * pull.trace())
