"""Fits a whole lot: each unit's coefficients, how they vary together, and the noise.

Few units show only some of the ways in which units can differ. So each direction also gets a
share of its own variance alone, the share that best predicts a unit from the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.lot.gradients import Linearised, Smooth
from gmdhgen.lot.prior import Prior
from gmdhgen.lot.units import Units

_MOST_ROUNDS = 8
_SWEEPS_A_ROUND = 4
_SHARES = (1e-4, 3e-3, 5e-2, 1.0)
# As shares of the outputs' deviation: float32 is never quieter, and no unit starts out less free.
_LEAST_NOISE = 5e-8
_FIRST_DEVIATION = 0.1
# Integers leave a coefficient room for this many standard deviations each way.
_DEVIATIONS = 8
# In the score, the weight of refits to few rows.
_FEW_ROWS = 0.3


@dataclass(frozen=True)
class LotFit:
    coefficients: Floats  # for each unit
    doubt: Floats  # the mean covariance that a unit's rows leave
    noise: float
    linear: Linearised

    @property
    def mean(self) -> Floats:
        return np.asarray(self.coefficients.mean(axis=0))

    @property
    def ends(self) -> Floats:
        """For each coefficient, the least and the most that integers must leave room for."""
        mean, seen = self.mean, np.abs(self.coefficients - self.mean).max(axis=0)
        reach = np.maximum(_DEVIATIONS * np.linalg.norm(self.prior.factor, axis=1), 1.5 * seen)
        return np.asarray(mean[:, None] + np.outer(reach + 1e-3 * np.abs(mean), [-1, 1]))

    @property
    def score(self) -> float:
        """The log of a row's miss, given the other units and its own unit's other rows.

        Part of it is the miss after ever fewer of those rows, since a production line has few.
        """
        share = min(self._surprises, key=self._surprises.__getitem__)
        slopes, gaps, precision = self._as_new_units(share)
        answering = np.linalg.solve(precision, slopes.mT)
        leverages = np.einsum("unk,ukn->un", slopes, answering)
        misses = (gaps - slopes @ (answering @ gaps))[:, :, 0] / np.maximum(1 - leverages, 1e-9)
        left_out = np.log(self.noise) + np.log(np.square(misses).sum() / self._rows + 1e-6) / 2
        return float((1 - _FEW_ROWS) * left_out + _FEW_ROWS * self._surprises[share])

    @cached_property
    def prior(self) -> Prior:
        """For a unit that is yet to come."""
        share = min(self._surprises, key=self._surprises.__getitem__)
        scatter = self._deviations.T @ self._deviations
        covariance = self._covariance(scatter, len(self.coefficients), share)
        return Prior(self.mean, self._basis @ np.linalg.cholesky(covariance), self.noise)

    @cached_property
    def _basis(self) -> Floats:
        return orthonormal_basis(self.linear)

    @cached_property
    def _deviations(self) -> Floats:
        return np.asarray(np.linalg.solve(self._basis, (self.coefficients - self.mean).T).T)

    def _covariance(self, scatter: Floats, units: int, share: float) -> Floats:
        doubt = np.linalg.solve(self._basis, np.linalg.solve(self._basis, self.doubt).T)
        covariance = scatter * (1 + 1 / units) / max(units - 1, 1) + (doubt + doubt.T) / 2
        return np.asarray(covariance * (1 + share * np.eye(len(doubt))))

    @cached_property
    def _rows(self) -> int:
        return int(np.count_nonzero(self.linear.jacobian.any(axis=2)))

    def _as_new_units(self, share: float) -> tuple[Floats, Floats, Floats]:
        """Under the others' prior: each unit's slopes, its misses at z = 0, and z's precision."""
        deviations, count = self._deviations, len(self.coefficients)
        outer = deviations[:, :, None] * deviations[:, None, :]
        scatters = outer.sum(axis=0) - outer * count / (count - 1)
        linear = Linearised(self.linear.misses, self.linear.jacobian @ self._basis)
        gaps = linear.misses_after(-deviations * count / (count - 1)) / self.noise
        factors = np.linalg.cholesky(self._covariance(scatters, count - 1, share))
        slopes = linear.jacobian @ factors / self.noise
        return slopes, gaps[:, :, None], np.eye(len(self.mean)) + slopes.mT @ slopes

    @cached_property
    def _surprises(self) -> dict[float, float]:
        """For each share, the negative log-likelihood of each unit given the others, a row."""
        surprises = {}
        for share in _SHARES:
            slopes, gaps, precision = self._as_new_units(share)
            z = np.linalg.solve(precision, slopes.mT @ gaps)
            squares = np.square(gaps - slopes @ z).sum() + np.square(z).sum()
            total = squares + np.linalg.slogdet(precision)[1].sum()
            surprises[share] = float(total / (2 * self._rows) + np.log(self.noise))
        return surprises


def orthonormal_basis(linear: Linearised) -> Floats:
    """Changes of the coefficients, as columns, that move the outputs in unrelated ways."""
    gram = linear.gram.mean(axis=0)
    sizes = np.sqrt(gram.diagonal()) + 1e-300
    unit_gram = gram / np.outer(sizes, sizes) + 1e-12 * np.eye(len(gram))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(unit_gram)).T / sizes[:, None])


def fit_lot(smooth: Smooth, units: Units, start: Floats, noise: float) -> LotFit:
    """Expectation-maximisation, from each unit's coefficients in `start`.

    Raises LinAlgError if the numbers run wild.
    """
    rows = int(np.count_nonzero(units.weights))
    size = float(np.linalg.norm((units.y - units.y.mean()) * units.weights)) or 1.0
    least_noise = _LEAST_NOISE * size / np.sqrt(rows)
    coefficients, linear = start, smooth.linearised(units, start)
    factor = orthonormal_basis(linear) * _FIRST_DEVIATION * size / np.sqrt(len(units))
    prior = Prior(start.mean(axis=0), factor, max(noise, least_noise))
    for done in range(_MOST_ROUNDS):
        for _ in range(_SWEEPS_A_ROUND):
            prior, wanted, doubt = _sweep(linear, coefficients, prior, rows)
            prior = prior._replace(noise=max(prior.noise, least_noise))
        promised = np.square(linear.misses_after(wanted - coefficients)).sum()
        allowed = max(np.square(linear.misses).sum(), 1.5 * promised)
        for stride in (1, 0.5, 0.2, 0.05):
            tried = coefficients + stride * (wanted - coefficients)
            if (reached := np.square(smooth.misses(units, tried)).sum()) <= allowed:
                coefficients, linear = tried, smooth.linearised(units, tried)
                break
        else:
            break
        if done and reached <= 1.02 * promised + rows * least_noise**2:
            break
    noise = max(prior.noise, float(np.sqrt(np.square(linear.misses).sum() / rows)))
    if not np.isfinite(noise):
        raise np.linalg.LinAlgError("the fit does not converge")
    return LotFit(coefficients, doubt, noise, linear)


def _sweep(
    linear: Linearised, coefficients: Floats, prior: Prior, rows: int
) -> tuple[Prior, Floats, Floats]:
    """A better prior, the coefficients that the old one leads to, and the doubt about them."""
    count, identity = len(coefficients), np.eye(len(prior.mean))
    slopes = linear.jacobian @ prior.factor / prior.noise
    doubts = np.linalg.inv(identity + slopes.mT @ slopes)
    gaps = linear.misses_after(prior.mean - coefficients) / prior.noise
    own = (doubts @ (slopes.mT @ gaps[:, :, None]))[:, :, 0]
    # The mean moves to where the units' deviations sum to nothing.
    decided = identity - doubts
    shift = np.linalg.solve(decided.sum(axis=0) + 1e-9 * identity, own.sum(axis=0))
    z = own - decided @ shift
    wanted = prior.coefficients(shift + z)
    doubt = doubts.mean(axis=0)
    covariance = z.T @ z / max(count - 1, 1) + (doubt + doubt.T) / 2
    # Where the rows are no more than the coefficients, the old noise steadies the new.
    steadying = 0.05 * rows
    squares = np.square(linear.misses_after(wanted - coefficients)).sum()
    spare = max(rows - np.einsum("ukk->", decided) - np.trace(doubt), 0.0)
    noise = np.sqrt((squares + steadying * prior.noise**2) / (spare + steadying))
    factor = prior.factor @ np.linalg.cholesky(covariance)
    better = Prior(prior.coefficients(shift), factor, float(noise))
    return better, wanted, prior.factor @ doubt @ prior.factor.T
