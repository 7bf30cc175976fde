"""From a network of the search to a point of the front, judged as a production line would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import Cost, for_chip, price
from gmdhgen.data.dataset import sample_indices
from gmdhgen.data.splits import deal, others
from gmdhgen.lot.distance import distances_from_lot
from gmdhgen.lot.gradients import Smooth
from gmdhgen.lot.lower import centres_and_radii, lower
from gmdhgen.lot.prior import Prior, posterior
from gmdhgen.lot.refittable import Refittable
from gmdhgen.lot.search import Candidate
from gmdhgen.lot.units import Units, unit_errors, worst_of
from gmdhgen.lot.variation import LotFit, fit_lot
from gmdhgen.model.front import Basis, Description, Point, UnitErrors, Variation
from gmdhgen.options import Arithmetic
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import Signature

_UNIT_FOLDS = 10
_PRICED_UNITS = 6
# A unit is far outside the lot beyond this many times the distance of a typical new unit.
_FAR = 3.0
_LEAST_FAR = 6.0


@dataclass(frozen=True)
class Judge:
    units: Units
    names: Sequence[str]
    column: str
    signature: Signature
    goal: Goal
    arithmetic: Arithmetic
    seed: int

    def point(self, candidate: Candidate) -> Point:
        """Raises OverflowError or LinAlgError if the arithmetic cannot hold the network."""
        program, start = lower(
            candidate.structure, self._on_all(candidate), self.signature, self.arithmetic
        )
        program = for_chip(program, self.goal.target)
        model = Refittable(program, self.signature, self.goal.target.float_rules)
        fit = fit_lot(model.smooth, model.inside(self.units), start, candidate.fit.noise)
        prior = _with_rounding(model, self.units, fit)
        answers, distances = self._as_new_units(model, fit)
        if not (np.isfinite(answers).all() and model.allows(fit.coefficients).all()):
            raise OverflowError("a unit does not fit the arithmetic")
        by_unit = unit_errors(self.units, answers, len(prior.mean), self.goal.budget)
        ranked = sorted(range(len(by_unit)), key=lambda unit: self.goal.error(by_unit[unit]))
        typical, worst = (
            UnitErrors(self.names[unit], by_unit[unit])
            for unit in (ranked[len(ranked) // 2], ranked[-1])
        )
        misses = np.abs(answers - self.units.y) * self.units.weights
        sizes = np.sqrt(np.square(misses).sum(axis=1) / self.units.is_real.sum(axis=1))
        variation = Variation(
            mean=tuple(prior.mean.tolist()),
            factor=tuple(map(tuple, prior.factor.tolist())),
            noise=prior.noise,
            peak=float(np.median(misses.max(axis=1) / (sizes + 1e-300))),
            far=max(_FAR * float(np.median(distances)), _LEAST_FAR),
            typical=typical,
            worst=worst,
        )
        basis = Basis(
            "units", int(self.units.is_real.sum()), group=self.column, units=len(self.units)
        )
        network = Description("gmdh-lot", len(program.core.shared_signals()) + 1, ())
        mean = model.with_coefficients(prior.mean)
        return Point(worst_of(by_unit), basis, self._cost(model, fit), network, mean, variation)

    def _on_all(self, candidate: Candidate) -> LotFit:
        """The search may have seen only some of the units."""
        if len(candidate.fit.coefficients) == len(self.units):
            return candidate.fit
        centres, radii = centres_and_radii(self.signature)
        units = self.units.seen_as((self.units.x - centres) / radii)
        smooth, prior = Smooth(candidate.structure.function), candidate.fit.prior
        start = prior.coefficients(posterior(smooth, units, prior).z)
        return fit_lot(smooth, units, start, prior.noise)

    def _as_new_units(self, model: Refittable, fit: LotFit) -> tuple[Floats, Floats]:
        """Answers on points left out, and distances, under a fit that lacks the unit itself."""
        units, inside = self.units, model.inside(self.units)
        answers, distances = np.empty(units.y.shape), np.empty(len(units))
        for held in deal(np.arange(len(units)), min(len(units), _UNIT_FOLDS), self.seed):
            rest = others(held, len(units))
            known = fit_lot(model.smooth, inside.only(rest), fit.coefficients[rest], fit.noise)
            prior = _with_rounding(model, units.only(rest), known)
            answers[held] = model.left_out_answers(units.only(held), prior)
            z = model.posterior(units.only(held), prior).z
            distances[held] = distances_from_lot(model, units, prior, z)
        return answers, distances

    def _cost(self, model: Refittable, fit: LotFit) -> Cost:
        """Time depends on the coefficients' bits, so the slowest of several units counts."""
        units = fit.coefficients[sample_indices(len(self.units), _PRICED_UNITS)]
        costs = [price(model.with_coefficients(each), self.goal.target) for each in units]
        return max(costs, key=lambda cost: cost.cycles)


def _with_rounding(model: Refittable, units: Units, fit: LotFit) -> Prior:
    """The lot's prior, with the chip's own rounding counted as noise."""
    exact = model.smooth.outputs(model.inside(units).x, fit.coefficients)
    rounding = ((model.answers(units, fit.coefficients) - exact) * units.weights)[units.is_real]
    return fit.prior._replace(noise=float(np.hypot(fit.noise, np.sqrt(np.mean(rounding**2)))))
