"""A beam search for the networks that predict each unit best from the others and its own rows."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.fixed.bounded import largest_values
from gmdhgen.lot.gradients import Smooth
from gmdhgen.lot.screening import gains
from gmdhgen.lot.structure import LotStructure, Step
from gmdhgen.lot.units import Units
from gmdhgen.lot.variation import LotFit, fit_lot, orthonormal_basis

# For each effort: the networks kept of each size, the steps fitted on each, and the most fits.
_EFFORTS = {"quick": (2, 5, 400), "normal": (5, 8, 1800), "thorough": (12, 12, 10_000)}
_PRUNINGS = 2
_MOST_COEFFICIENTS = 40
# Larger networks are not tried once this many more coefficients have gained nothing.
_PATIENCE = 3
_LEAST_GAIN = 0.004
# In nats, against luck in choosing among hundreds of steps.
_COEFFICIENT_CHARGE = 5.0
# Large values that cancel let units wander far apart, and a new one stray from them all.
_CANCELLATION_CHARGE = 0.02
# An integer's step is this many times coarser than its largest value alone would make it.
_WASTE = 4.0
# In the outputs' ranges, as in the grow search.
_WILDEST = 1.7
_BOX_POINTS = 512


@dataclass(eq=False)
class Candidate:
    structure: LotStructure
    fit: LotFit
    score: float


class LotSearch:
    """`units` have inputs of about size one. `bits` is the precision of the arithmetic."""

    def __init__(self, units: Units, effort: str, bits: int) -> None:
        self.units, self.bits = units, bits
        self.width, self.tries, self.most_fits = _EFFORTS[effort]
        self.rows = int(np.count_nonzero(units.weights))
        self.ends = np.array([units.x.min(axis=(0, 1)), units.x.max(axis=(0, 1))])
        self.box = box_points(self.ends, _BOX_POINTS, np.random.default_rng(0))[None]
        self.wildest = _WILDEST + 1.5 * self._plane_wildness()
        self.seen: set[int] = set()
        self.beams: dict[int, list[Candidate]] = defaultdict(list)

    def run(self, progress: Callable[[float], None]) -> list[Candidate]:
        """Grows each size in turn, and goes back whenever pruning has improved a smaller one."""
        units = self.units
        for position in np.flatnonzero(np.ptp(units.x, axis=(0, 1))):
            start = np.tile([units.y.mean(), 0.0], (len(units), 1))
            noise = float((units.y * units.weights).std())
            self._try(LotStructure.line(int(position), units.x.shape[2]), start, noise)
        found: dict[Candidate, None] = {}
        # Polynomials first: they never get stuck, and give the networks a good start.
        for steps, width in (
            (LotStructure.polynomial_steps, 1 + self.width // 4),
            (LotStructure.steps, self.width),
        ):
            expanded: set[Candidate] = set()
            while parent := self._next_parent(expanded, width):
                expanded.add(parent)
                self._grow(parent, list(steps(parent.structure)))
                self._prune(parent)
                progress(min(len(self.seen) / self.most_fits, 1.0))
            found |= dict.fromkeys(each for beam in self.beams.values() for each in beam)
        return list(found)

    def _next_parent(self, expanded: set[Candidate], width: int) -> Candidate | None:
        """Once the fits are used up, only the largest size's best goes on."""
        sizes, scores = sorted(self.beams), list[float]()
        for size in sizes:
            beam = self.beams[size][: None if width == self.width else width]
            scores.append(min([beam[0].score, *scores]))
            has_stalled = (
                len(scores) > _PATIENCE and scores[-1] > scores[-1 - _PATIENCE] - _LEAST_GAIN
            )
            if has_stalled or size >= _MOST_COEFFICIENTS:
                break
            if len(self.seen) >= self.most_fits:
                beam = beam[: int(size == sizes[-1])]
            for candidate in beam:
                if candidate not in expanded:
                    return candidate
        return None

    def _grow(self, parent: Candidate, steps: list[Step]) -> None:
        found = gains(parent.structure, parent.fit, self.units, steps)
        costs = np.array([1 + step.muls for step in steps])
        tried, last = 0, 0.0
        for at in np.lexsort((costs, -np.log(found / np.sqrt(costs) + 1e-300).round(6))):
            if tried == self.tries or found[at] <= 0:
                return
            # Many places give one and the same polynomial, which shows in an equal gain.
            if not np.isclose(found[at], last, rtol=1e-6):
                last = found[at]
                child = parent.structure.after(steps[at])
                tried += self._try_from(parent, child, parent.fit.coefficients)

    def _prune(self, parent: Candidate) -> None:
        """Drops the coefficients that the others can best stand in for."""
        coefficients, basis = parent.fit.coefficients, orthonormal_basis(parent.fit.linear)
        inverse = basis @ basis.T
        losses = np.square(coefficients).mean(axis=0) / inverse.diagonal()
        for at in 1 + np.argsort(losses[1:])[:_PRUNINGS]:
            if child := parent.structure.without(parent.structure.ages[at]):
                shifts = np.outer(coefficients[:, at], inverse[at] / inverse[at, at])
                self._try_from(parent, child, coefficients - shifts)

    def _try_from(self, parent: Candidate, child: LotStructure, coefficients: Floats) -> bool:
        """False if that network has been tried before."""
        if child.fingerprint in self.seen:
            return False
        by_age = np.zeros((len(self.units), len(child.powers)))
        by_age[:, parent.structure.ages] = coefficients
        self._try(child, by_age[:, child.ages], parent.fit.noise)
        return True

    def _try(self, structure: LotStructure, start: Floats, noise: float) -> None:
        self.seen.add(structure.fingerprint)
        smooth = Smooth(structure.function)
        with suppress(np.linalg.LinAlgError):
            fit = fit_lot(smooth, self.units, start, noise)
            score = fit.score + self._charges(smooth, fit)
            is_bounded = self._wildness(smooth.outputs(self.box, fit.coefficients)) <= self.wildest
            if np.isfinite(score) and is_bounded:
                self._keep(Candidate(structure, fit, score))

    def _keep(self, new: Candidate) -> None:
        """The best of a size stay, and the best with fewer products, for a tight budget."""
        size = len(new.fit.mean)
        ranked = sorted([*self.beams[size], new], key=lambda each: each.score)
        kept: list[Candidate] = []
        for each in ranked:
            is_thrifty = all(each.structure.function.muls < k.structure.function.muls for k in kept)
            if len(kept) < self.width or is_thrifty:
                kept.append(each)
        self.beams[size] = kept

    def _charges(self, smooth: Smooth, fit: LotFit) -> float:
        """For the number of coefficients, for cancellation, and for rounding."""
        values = smooth.values(self.units.x, fit.coefficients)
        slopes = smooth.slopes(values, self.units.weights)
        sizes = largest_values(smooth.function, self.ends.T, fit.ends)
        products = [at for at, op in enumerate(smooth.function.ops) if op.kind == "mul"]
        felt = np.linalg.norm([sizes[at] * np.linalg.norm(slopes[at]) for at in products])
        size = np.linalg.norm((self.units.y - self.units.y.mean()) * self.units.weights)
        charge = _COEFFICIENT_CHARGE * len(fit.mean) / self.rows
        charge += _CANCELLATION_CHARGE * np.log1p(felt / (size or 1.0))
        rounding = _WASTE * felt * 2.0 ** (1 - self.bits) / np.sqrt(12 * self.rows)
        return float(charge + np.log1p((rounding / fit.noise) ** 2) / 2)

    def _wildness(self, outputs: Floats) -> float:
        y = self.units.y
        return float(max(y.min() - outputs.min(), outputs.max() - y.max(), 0) / (np.ptp(y) or 1))

    def _plane_wildness(self) -> float:
        """A small difference of large inputs makes even a plane wild in the box's corners."""
        x, y = self.units.x[0], self.units.y[0]
        plane = np.linalg.lstsq(np.column_stack([x, np.ones(len(y))]), y, rcond=1e-6)[0]
        return self._wildness(self.box @ plane[:-1] + plane[-1])
