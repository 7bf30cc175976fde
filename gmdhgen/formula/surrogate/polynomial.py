"""A sparse sum of Legendre products, grown towards the terms that promise most."""

import heapq
import math
from collections.abc import Iterator

import numpy as np
from numpy.polynomial.legendre import legvander

from gmdhgen.arrays import Floats
from gmdhgen.formula.surrogate.posterior import LEAST_NOISE, Posterior

# A term is its degree in each input, and its energy the expected square of its weight.
Term = tuple[int, ...]
Energies = dict[Term, float]

_FIRST_TERMS, _GROWTH = 16, 1.8
_ROWS_A_TERM = 2
# The degrees that one round may add, and the bounds on what one degree keeps of the energy.
_REACH = 3
_DECAYS = (0.01, 0.8)
# A term that the rows happen not to need may still have this share of what its neighbours suggest.
_BENEFIT = 0.3
_PRIOR_WIDTH = 3
# Two rounds that leave more than this share of the mean square have met the rows' noise.
_STALL, _LEAST_STALLED_TERMS = 0.7, 80


class Polynomial:
    """More terms would only fit noise if it `has_stalled`, and would lack rows if it `is_full`."""

    def __init__(self, places: Floats, targets: Floats, most_terms: int) -> None:
        rows = len(targets)
        most = min(most_terms, rows // _ROWS_A_TERM)
        # The targets' mean is zero, which says nothing of the terms above the constant.
        constant = {(0,) * len(places): 1.0}
        energies, noises, count = constant, [1.0, 1.0], _FIRST_TERMS
        while True:
            prior = _promising(energies, min(count, most), noises[-1] / rows / 10)
            self._degrees = np.array([*prior])
            self._sizes = np.sqrt(_PRIOR_WIDTH * np.array([*prior.values()]))
            features, noise = self._features(places), noises[-1]
            # The first pass tells the noise that these terms leave.
            for _ in range(2):
                posterior = Posterior(features, noise)
                self._weights = posterior.weights(targets)
                misses = targets - self._weights @ features
                variances = posterior.variances()
                free = rows - np.sum(1 - variances.clip(max=1))
                noise = max(float(misses @ misses / free), LEAST_NOISE)
            found = np.square(self._sizes) * (np.square(self._weights) + variances)
            energies = dict(zip(prior, found.tolist(), strict=True)) | constant
            noises.append(noise)
            self.has_stalled = count >= _LEAST_STALLED_TERMS and noise > _STALL * noises[-3]
            if count >= most or self.has_stalled:
                break
            count = round(count * _GROWTH)
        self.is_full, self.doubt = most < most_terms, posterior.doubt(misses)

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        features = self._features(places)
        return self._weights @ features, self.doubt.at(features)

    def _features(self, places: Floats) -> Floats:
        features = np.repeat(self._sizes[:, None], places.shape[1], axis=1)
        orders = np.arange(self._degrees.max() + 1)
        bases = np.moveaxis(legvander(places, orders[-1]) * np.sqrt(2 * orders + 1), -1, 1)
        for own, degrees in zip(bases, self._degrees.T, strict=True):
            features *= own[degrees]
        return features


def _promising(known: Energies, count: int, unseen: float) -> Energies:
    """Energies fall off with each degree, so those of the terms below one foretell its own."""
    energies, decays = dict(known), _decays(known)
    for _ in range(_REACH):
        leaders = heapq.nlargest(count, energies, energies.__getitem__)
        above = dict.fromkeys(_moved(term, at, 1) for term in leaders for at in range(len(term)))
        foretold = {}
        for term in above:
            below = [energies.get(lower, unseen) * decays[at] for at, lower in _below(term)]
            energy = math.exp(sum(map(math.log, below)) / len(below))
            foretold[term] = known[term] + _BENEFIT * energy if term in known else energy
        energies |= foretold
    return {term: energies[term] for term in heapq.nlargest(count, energies, energies.__getitem__)}


def _decays(energies: Energies) -> list[float]:
    """For each input: the usual ratio of a term's energy to that of the one below it."""
    ratios: list[list[float]] = [[] for _ in next(iter(energies))]
    for term in [*energies][: len(energies) // 2]:
        for at, lower in _below(term):
            if lower in energies:
                ratios[at].append(energies[term] / energies[lower])
    return [float(np.clip(np.median(own or [0.1]), *_DECAYS)) for own in ratios]


def _below(term: Term) -> Iterator[tuple[int, Term]]:
    return ((at, _moved(term, at, -1)) for at, degree in enumerate(term) if degree)


def _moved(term: Term, at: int, by: int) -> Term:
    return (*term[:at], term[at] + by, *term[at + 1 :])
