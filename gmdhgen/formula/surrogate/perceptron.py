"""A small tanh network, fitted by Levenberg-Marquardt with geodesic acceleration.

It follows ridges and nearby poles, which take a polynomial more terms than there are rows.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from gmdhgen.arrays import Floats
from gmdhgen.formula.surrogate.posterior import LEAST_NOISE, Posterior

_HIDDEN = (12, 8)
# Most steps are taken on so many rows, those with the greatest leverage first.
_FIRST_ROWS = 700
_LATE_SHARE = 0.25
_TRIES = 12
# The share of a step at which the path's bend is probed.
_PROBE = 0.1


class Perceptron:
    def __init__(self, places: Floats, targets: Floats, leverage: Floats, steps: int) -> None:
        random = np.random.default_rng(0)
        self._shapes = [(out, fed + 1) for fed, out in pairwise([len(places), *_HIDDEN, 1])]
        self._weights = np.concatenate(
            [random.normal(0, 0.7 / np.sqrt(fed - 1), out * fed) for out, fed in self._shapes]
        )
        first = np.argsort(random.exponential(size=len(targets)) / leverage**2)[:_FIRST_ROWS]
        damping = self._train(places[:, first], targets[first], steps, 1.0)
        self._train(places, targets, round(_LATE_SHARE * steps), damping)
        values, slopes = self._linearised(places)
        misses = targets - values
        self.doubt = Posterior(slopes, _noise(misses)).doubt(misses)

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        values, slopes = self._linearised(places)
        return values, self.doubt.at(slopes)

    def _train(self, places: Floats, targets: Floats, steps: int, damping: float) -> float:
        """The weights decay by the noise that is left, as a prior of variance one has it."""
        identity = np.eye(len(self._weights))
        for _ in range(steps):
            weights, (values, slopes) = self._weights, self._linearised(places)
            misses = targets - values
            decay = _noise(misses)
            gram, pull = slopes @ slopes.T, slopes @ misses - decay * weights
            loss = misses @ misses + decay * weights @ weights
            for _ in range(_TRIES):
                root, has_failed = dpotrf(gram + (decay + damping) * identity)
                if not has_failed:
                    step = dpotrs(root, pull)[0]
                    probed = self._signals(weights + _PROBE * step, places)[-1][0]
                    bend = ((probed - values) / _PROBE - step @ slopes) / _PROBE
                    tried = weights + step - dpotrs(root, slopes @ bend)[0]
                    left = targets - self._signals(tried, places)[-1][0]
                    if left @ left + decay * tried @ tried < loss:
                        self._weights, damping = tried, damping / 3
                        break
                damping *= 3
            else:
                break
        return damping

    def _layers(self, weights: Floats) -> list[Floats]:
        parts = np.split(weights, np.cumsum([out * fed for out, fed in self._shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _signals(self, weights: Floats, places: Floats) -> list[Floats]:
        """What each layer is fed, with a row of ones; and last the output."""
        *hidden, last = self._layers(weights)
        ones = np.ones((1, places.shape[1]))
        signals = [np.vstack([places, ones])]
        for layer in hidden:
            signals.append(np.vstack([np.tanh(layer @ signals[-1]), ones]))
        return [*signals, last @ signals[-1]]

    def _linearised(self, places: Floats) -> tuple[Floats, Floats]:
        """The values, and their slopes against each weight."""
        *signals, values = self._signals(self._weights, places)
        pull, slopes = np.ones_like(values), []
        for layer, fed in zip(self._layers(self._weights)[::-1], signals[::-1], strict=True):
            slopes.append((pull[:, None] * fed).reshape(layer.size, -1))
            pull = layer[:, :-1].T @ pull * (1 - np.square(fed[:-1]))
        return values[0], np.vstack(slopes[::-1])


def _noise(misses: Floats) -> float:
    return max(float(np.square(misses).mean()), LEAST_NOISE)
