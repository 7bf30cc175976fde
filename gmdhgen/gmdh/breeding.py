"""Breeds networks: screens moves on a few rows, races the best, and refits the winners."""

import math
from collections.abc import Iterator

import numpy as np

from gmdhgen.gmdh.archive import Archive, Candidate
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.refine import Refinement
from gmdhgen.gmdh.screening import Screening
from gmdhgen.gmdh.tape import Bench
from gmdhgen.gmdh.knobs import K

# How many moves of each kind one expansion tries.
_QUOTAS = {
    "shift": 2,
    "term": 3,
    "shifted term": 0.3,
    "modulate": 4,
    "rewire": 3,
    "drop": 3,
    "pair": 0.5,
    "shifted pair": 0.5,
}
_TRIAL_GUARD_ROWS = 24
# Misses this small are lost in the rounding of the output itself.
_LEAST_LOSS = 1e-16


class Breeder:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.archive = Archive()
        self.trial_rows = K.n1
        self._draw_rows()
        self.admit(Network.constant(len(problem.rows.inputs), 0.0), 1e-12)

    def _draw_rows(self) -> None:
        rows = self.problem.rows
        sample = rows.sample(K.n2 * self.trial_rows, np.ones(len(rows)), self.problem.random)
        self.bench = Bench(sample, self.problem.meter)
        self.tolerance = K.tol * K.n1 / self.trial_rows

    def widen_if_needed(self, level: int) -> None:
        """Small gains drown in the noise of a small sample, so take more rows as gains shrink."""
        is_visible = self.archive.slope(level) * self.trial_rows > K.visible
        if is_visible or self.trial_rows >= min(len(self.problem.rows), K.most1):
            return
        self.trial_rows *= 2
        if len(self.bench.rows) == len(self.problem.rows):
            return
        self._draw_rows()
        old, self.archive = self.archive, Archive()
        for at, rivals in old.levels.items():
            for candidate in rivals[: 3 if at >= level - K.window else 1]:
                self.admit(candidate.network, candidate.damping, steps=3)

    def admit(self, network: Network, damping: float, steps: int = 0) -> None:
        problem = self.problem
        fit, loss = problem.fit_tamely(network, self.bench, damping, steps or K.pol, self.tolerance)
        score = math.log(loss + fit.rounding_loss() + _LEAST_LOSS) + self._complexity(network)
        if math.isfinite(score):
            level = problem.level(network.structure)
            self.archive.admit(Candidate(fit.network, score, level, fit.damping))

    def _complexity(self, network: Network) -> float:
        """What a network could gain on these rows by chance, having been picked from many."""
        structure, rows = network.structure, len(self.bench.rows)
        chance = K.alpha * structure.coefficients + K.gamma * len(structure.nodes)
        chance += K.beta * len(structure.used_inputs) * math.log(structure.first_node)
        spare_rows = rows - K.dof * structure.coefficients
        return chance / spare_rows if spare_rows > 0 else math.inf

    def expand(self, parent: Candidate, slope: float, top: int) -> None:
        """`slope` is what a level is worth, by which children of different sizes compare."""
        problem = self.problem
        parent.expansions += 1
        start = Refinement(parent.network, self._trial_bench(parent), max(parent.damping, 1e-9))
        start.run(2, self.tolerance)
        if not 0 < start.loss < math.inf:
            return
        offset = parent.score - self._complexity(parent.network) - math.log(start.loss)

        def expected(trial: Refinement) -> float:
            return offset + math.log(trial.loss + _LEAST_LOSS) + self._complexity(trial.network)

        def merit(trial: Refinement) -> float:
            return expected(trial) + slope * problem.size(trial.tape.structure)

        trials = list(self._children(parent, start, slope, top))
        for steps, survivors in ((K.s1, K.race), (K.s2, K.keep)):
            trials = sorted((t.run(steps, self.tolerance) for t in trials), key=merit)[:survivors]
        for trial in trials:
            rival = self.archive.best(problem.level(trial.tape.structure))
            if expected(trial) < rival.score + K.marg * slope:
                self.admit(trial.network, trial.damping)

    def _trial_bench(self, parent: Candidate) -> Bench:
        """A fresh sample that favours the rows which the fit misses or depends on most."""
        problem, rows = self.problem, self.bench.rows
        fit = Refinement(parent.network, self.bench)
        if self.trial_rows < len(rows):
            basis, strengths = fit.principal_directions()
            leverage = (1 / (strengths + 1e-8)) @ np.square(basis)
            squares = np.square(fit.misses) + 1e-300
            importance = 1 + leverage / leverage.mean() + squares / squares.mean()
            rows = rows.sample(self.trial_rows, importance, problem.random)
        excess = problem.excess(parent.network)
        if excess.max() > -0.5:
            rows = problem.guard.guarded(rows, excess, _TRIAL_GUARD_ROWS, fit.loss)
        return Bench(rows, problem.meter)

    def _children(
        self, parent: Candidate, start: Refinement, slope: float, top: int
    ) -> Iterator[Refinement]:
        problem, network = self.problem, start.network
        parent.tried.add(network.structure.fingerprint)
        hopeless = math.exp(min(4 * slope, 20)) + 0.1
        screening = Screening(start, problem.random)
        for kind, proposals in screening.kinds().items():
            quota = int(K.quota.get(kind, _QUOTAS[kind]) + problem.random.random())
            for proposal in proposals() if quota else ():
                if proposal.loss > hopeless:
                    continue
                child = proposal.move.apply(network)
                problem.meter.work += 6 * len(child.structure.nodes)
                if child.structure.fingerprint in parent.tried:
                    continue
                parent.tried.add(child.structure.fingerprint)
                if problem.level(child.structure) <= top:
                    yield Refinement(child, start.tape.bench, proposal.ridge)
                    quota -= 1
                    if quota == 0:
                        break
