"""A Gaussian process for a designed experiment, whose output is made of its inputs' effects.

The kernel is a sum of one effect for each input, plus the product of one factor for each. The
output is first bent by a Box-Cox power, which turns a product of effects into a sum, and the
noise may grow or shrink with it. All of these are tuned for the marginal likelihood.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.linalg.lapack import dpotrf, dpotri

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import Dataset

# An input of so few levels may give each an effect of its own, as the numbers of parts do.
_FEW_LEVELS = 15
# For each input, as logarithms: the rates along its two views, and the variances of its smooth
# factor, its smooth effect and its levels' own factors. Each has a start, a least and a most.
_PER_INPUT = np.array([(-1.2, -7, 3), (-1.2, -7, 3), (-0.5, -9, 5), (-3, -12, 4), (-5, -14, 2)])
# The logarithm of the noise, and its slope against the output's.
_NOISE = np.array([(-5, -16, 2), (0, -3, 3)])
# The sizes of the optimiser's steps in those two and the power.
_LAST_STEPS = (1.0, 0.5, 0.1)
_PRIOR = 0.25
# In spans of the outputs: how far beyond them an answer may lie. An empty corner of a product can.
_REACH = 3
_JITTER = 1e-10
_BLOCK_ROWS = 256


def _matern_32(distance: Floats) -> tuple[Floats, Floats]:
    """The kernel, and its slope."""
    size = np.abs(distance)
    decay = np.exp(-size)
    return (1 + size) * decay, -distance * decay


def _matern_52(distance: Floats) -> tuple[Floats, Floats]:
    size = np.abs(distance)
    decay = np.exp(-size)
    rough = (1 + size) * decay
    return rough + size * size * decay / 3, distance * rough / -3


class Form(NamedTuple):
    kernel: Callable[[Floats], tuple[Floats, Floats]]
    # Beside each input itself it sees the logarithm, where there is one, or else the ranks.
    takes_logarithms: bool
    # The start, the least and the most of the Box-Cox power.
    power: tuple[float, float, float]


# A smooth one that finds its own power, and a rougher one that minds the largest outputs more.
FORMS = Form(_matern_52, True, (0.5, -0.3, 1.3)), Form(_matern_32, False, (0.7, 0.7, 0.7))


class _Input:
    def __init__(self, column: Floats, takes_logarithms: bool) -> None:
        self.levels, counts = np.unique(column, return_counts=True)
        self.is_few = len(self.levels) <= _FEW_LEVELS
        self._is_logarithmic = takes_logarithms and self.levels[0] > 0
        self._ranks = np.cumsum(counts) - counts / 2
        raw = self._raw(column)
        self._means, self._deviations = raw.mean(axis=1)[:, None], raw.std(axis=1)[:, None]

    def _raw(self, values: Floats) -> Floats:
        if self._is_logarithmic:
            return np.array([values, np.log(np.maximum(values, self.levels[0] / 2))])
        return np.array([values, np.interp(values, self.levels, self._ranks)])

    def views(self, values: Floats) -> Floats:
        return np.asarray((self._raw(values) - self._means) / self._deviations)

    def shares(self, values: Floats) -> Floats:
        """How much of each level's own factor a value gets: straight lines join the levels."""
        places = np.interp(values, self.levels, np.arange(len(self.levels)))
        return np.asarray(1 - np.abs(places[:, None] - np.arange(len(self.levels)))).clip(0)


class _Column(NamedTuple):
    """An input at some rows. Kernels are worked out between its distinct values only."""

    views: Floats
    shares: Floats | None
    places: Indices

    @classmethod
    def of(cls, input: _Input, column: Floats) -> "_Column":
        values, places = np.unique(column, return_inverse=True)
        if len(values) == len(column):
            values, places = column, np.arange(len(column))
        return cls(input.views(values), input.shares(values) if input.is_few else None, places)

    @property
    def has_repeats(self) -> bool:
        """Without any, the values stand in the rows' order."""
        return bool(self.views.shape[1] < len(self.places))

    def by_row(self, by_value: Floats, axis: int) -> Floats:
        return by_value.take(self.places, axis) if self.has_repeats else by_value

    def gathered(self, by_rows: Floats) -> Floats:
        """The sums of a symmetric matrix over the rows and columns of each value."""
        if not self.has_repeats:
            return by_rows
        order = np.argsort(self.places, kind="stable")
        starts = np.searchsorted(self.places[order], np.arange(self.views.shape[1]))
        if 4 * len(starts) < len(order):
            members = np.eye(len(starts))[self.places]
            return members.T @ by_rows @ members
        return np.add.reduceat(np.add.reduceat(by_rows[order], starts).T[order], starts)


class _Terms(NamedTuple):
    smooth: Floats
    slope: Floats
    own: Floats | float
    factor: Floats


class FactorProcess:
    """No input may be constant, and no two rows may have the same inputs."""

    def __init__(self, data: Dataset, form: Form, tuning_rows: int, evaluations: int) -> None:
        self._form = form
        self._inputs = [_Input(column, form.takes_logarithms) for column in data.x.T]
        low, span = data.y.min(), np.ptp(data.y)
        self._limits = low - _REACH * span, low + (1 + _REACH) * span
        self._shift = 0.0 if low > 0 else 0.01 * data.y.std() - low
        self._unit = np.exp(np.log(data.y + self._shift).mean())
        self._log_deviation = self._logs(data.y).std()
        starts = np.vstack([*[_PER_INPUT] * len(self._inputs), _NOISE, form.power])
        self._start, tuning = starts[:, 0], data.at_most(tuning_rows)
        steps = np.append(np.ones(len(starts) - len(_LAST_STEPS)), _LAST_STEPS)
        columns = self._columns(tuning.x)

        def scaled(at: Floats) -> tuple[float, Floats]:
            value, gradient = self.evidence(at * steps, columns, tuning.y)
            return value, gradient * steps

        self.parameters = (
            steps
            * scipy.optimize.minimize(
                scaled,
                self._start / steps,
                method="L-BFGS-B",
                jac=True,
                bounds=starts[:, 1:] / steps[:, None],
                options={"maxfun": evaluations, "ftol": 1e-4},
            ).x
        )
        self._fit(data)

    def _fit(self, data: Dataset) -> None:
        self._rows = self._columns(data.x)
        bent, noise = self._bent(self.parameters, data.y)[0], self._noise(self.parameters, data.y)
        # Only the lower half is read.
        kernel = np.zeros((len(data), len(data)))
        for start in range(0, len(data), _BLOCK_ROWS // 2):
            stop = start + _BLOCK_ROWS // 2
            own, earlier = self._columns(data.x[start:stop]), self._columns(data.x[:stop])
            kernel[start:stop, :stop] = np.add(*self._kernels(self.parameters, own, earlier)[:2])
        inverse, _ = _inverse(kernel, noise)
        self._mean = bent.mean()
        self._weights = inverse @ (bent - self._mean)
        # The answer for each row, when fitted without that row.
        self.left_out = self._straightened(bent - self._weights / inverse.diagonal())
        # How much of a usual row's expected miss is noise, and not want of rows.
        self.noise_share = float(np.median(noise * inverse.diagonal()))

    def predict(self, x: Floats) -> Floats:
        blocks = (self._columns(each) for each in np.array_split(x, 1 + len(x) // _BLOCK_ROWS))
        kernels = (self._kernels(self.parameters, each, self._rows) for each in blocks)
        bent = np.concatenate([(product + total) @ self._weights for product, total, _ in kernels])
        return self._straightened(self._mean + bent)

    def _columns(self, x: Floats) -> list[_Column]:
        return [*map(_Column.of, self._inputs, x.T)]

    def _logs(self, y: Floats) -> Floats:
        return np.asarray(np.log((y + self._shift) / self._unit))

    def _bent(self, parameters: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The Box-Cox transform, and its slope against the power."""
        logs, power = self._logs(y), parameters[-1] or 1e-6
        bent = np.expm1(power * logs) / power
        return bent, ((1 + power * bent) * logs - bent) / power

    def _straightened(self, bent: Floats) -> Floats:
        power = self.parameters[-1] or 1e-6
        logs = np.log(np.maximum(1 + power * bent, 1e-9)) / power
        return np.asarray(self._unit * np.exp(logs) - self._shift).clip(*self._limits)

    def _noise(self, parameters: Floats, y: Floats) -> Floats:
        level, slope = parameters[-3:-1].tolist()
        return np.asarray(np.exp(level + slope * self._logs(y) / self._log_deviation))

    def _kernels(
        self, parameters: Floats, left: list[_Column], right: list[_Column]
    ) -> tuple[Floats, Floats, list[_Terms]]:
        """The product of the factors, the sum of the effects, and each input's part in them."""
        product = np.ones((len(left[0].places), len(right[0].places)))
        total, terms = np.zeros_like(product), []
        for sizes, one, other in zip(_by_input(parameters), left, right, strict=True):
            distances = (sizes[:2] @ one.views)[:, None] - sizes[:2] @ other.views
            smooth, slope = self._form.kernel(distances)
            own: Floats | float = 0.0
            if one.shares is not None and other.shares is not None:
                own = sizes[4] * one.shares @ other.shares.T
            factor = (1 + own + sizes[2] * smooth) / (1 + sizes[2])
            product *= one.by_row(other.by_row(factor, 1), 0)
            total += one.by_row(other.by_row(sizes[3] * smooth, 1), 0)
            terms.append(_Terms(smooth, slope, own, factor))
        return product, total, terms

    def evidence(self, parameters: Floats, rows: list[_Column], y: Floats) -> tuple[float, Floats]:
        """Minus the log posterior at the best overall scale, and its gradient."""
        bent, by_power = (each - each.mean() for each in self._bent(parameters, y))
        product, total, terms = self._kernels(parameters, rows, rows)
        noise, logs = self._noise(parameters, y), self._logs(y)
        inverse, half_log_determinant = _inverse(product + total, noise)
        weights = inverse @ bent
        scale = weights @ bent / len(y)
        pull = (inverse - np.outer(weights, weights / scale)) / 2
        product *= pull
        gradient = []
        for sizes, column, part in zip(_by_input(parameters), rows, terms, strict=True):
            by_factor = column.gathered(product) / part.factor / (1 + sizes[2])
            by_effect = sizes[3] * column.gathered(pull)
            by_place = 2 * ((sizes[2] * by_factor + by_effect) * part.slope).sum(axis=1)
            gradient += [
                *sizes[:2] * (column.views @ by_place),
                sizes[2] * np.vdot(by_factor, part.smooth - part.factor),
                np.vdot(by_effect, part.smooth),
                (by_factor * part.own).sum(),
            ]
        by_noise = noise * pull.diagonal()
        gradient += [by_noise.sum(), by_noise @ logs / self._log_deviation]
        gradient.append(weights @ by_power / scale - logs.sum())
        away = parameters - self._start
        away[-len(_LAST_STEPS) :] = 0
        value = len(y) / 2 * np.log(scale) + half_log_determinant - parameters[-1] * logs.sum()
        return value + _PRIOR * away @ away / 2, np.array(gradient) + _PRIOR * away


def _by_input(parameters: Floats) -> Floats:
    return np.exp(parameters[: -len(_LAST_STEPS)]).reshape(-1, len(_PER_INPUT))


def _inverse(kernel: Floats, noise: Floats) -> tuple[Floats, float]:
    """Of the kernel with the noise, and half the logarithm of its determinant."""
    kernel.flat[:: len(noise) + 1] += noise + _JITTER * kernel.max()
    root, _ = dpotrf(kernel, lower=True)
    half = dpotri(root, lower=True)[0]
    inverse = half + half.T
    inverse.flat[:: len(noise) + 1] /= 2
    return inverse, float(np.log(root.diagonal()).sum())
