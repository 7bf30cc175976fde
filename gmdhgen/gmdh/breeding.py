"""Breeds networks: screens moves on a few rows, races the best, and refits the winners."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.gmdh.archive import Archive, Candidate
from gmdhgen.gmdh.curves import new_curves, regrids
from gmdhgen.gmdh.float_scales import FloatScales
from gmdhgen.gmdh.kinks import kinks
from gmdhgen.gmdh.network import Network, Structure
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.refine import Refinement
from gmdhgen.gmdh.rows import Rows
from gmdhgen.gmdh.scoring import Scoring, inflation
from gmdhgen.gmdh.screening import Proposal, Screening
from gmdhgen.gmdh.tape import Workspace

# The mean number of moves of each kind that one expansion tries.
Quotas = Mapping[Callable[[Screening], Iterator[Proposal]], float]
PRUNING: Quotas = {Screening.drops: 5, Screening.rewirings: 5}
# Many small expansions do better than a few wide ones.
_QUOTAS: Quotas = {
    Screening.shifts: 0.7,
    Screening.terms: 2.0,
    Screening.shifted_terms: 0.3,
    Screening.modulations: 2.0,
    Screening.rewirings: 1.0,
    Screening.drops: 1.5,
    Screening.pairs: 0.15,
    Screening.centred_pairs: 0.15,
}
_BENDING: Quotas = {kinks: 0.4}
# Kinks are best found before a polynomial has grown to imitate them.
_EARLY_BENDING: Quotas = {kinks: 3.0}
_EARLY_LEVELS = 10
_NEW_CURVES = 0.4
_EARLY_CURVES = 2.0
_REGRIDS = 0.5
_ROWS_A_COEFFICIENT = 4
# For each heat of the race: its steps, how many children survive it, and by how many levels' worth
# of score one may then trail the leader of its size. Hardly any that trails further catches up.
_HEATS = ((1, 6, 6.0), (1, 3, 1.2), (2, 2, 0.7))
# The same for a move's prediction, which errs on the hopeful side.
_PREDICTED_LAG = 1.0
_ADMISSION_STEPS = 12
# For a child that will not lead its size.
_TRAILING_STEPS = 2
_SCORED_PER_TRIAL_ROW = 5
_TRIAL_GUARD_ROWS = 24
_EXACT_LOSS = 1e-11


class Breeder:
    """Children are tried on a sample of `trial_rows`, and scored on a larger one.

    `emphasis` raises a row's weight in the loss; `importance`, only its chance to be drawn.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        trial_rows: int,
        noise: float | None,
        emphasis: Floats | None = None,
        importance: Floats | float = 1.0,
    ) -> None:
        self.problem, self.rows, self.trial_rows = problem, rows, trial_rows
        emphasis = np.ones(len(rows)) if emphasis is None else emphasis
        weighted = rows.reweighted(np.sqrt(emphasis))
        count = _SCORED_PER_TRIAL_ROW * trial_rows
        scored = weighted.sample(count, emphasis * importance, problem.random)
        self.workspace = Workspace(scored, problem.meter)
        self.scoring = Scoring(len(scored if noise is None else problem.rows), noise)
        # A gain under about one row's share of the loss is chance.
        self.tolerance = 0.6 / trial_rows
        self.archive = Archive()
        self.admit(Network.constant(len(rows.inputs), 0.0), 1e-12)

    def admit(self, network: Network, damping: float, steps: int = _ADMISSION_STEPS) -> None:
        problem = self.problem
        network = problem.grids.covered(network, self.workspace.rows.inputs)
        structure = network.structure
        fit, loss = problem.fit_guarded(network, self.workspace, damping, steps, self.tolerance)
        loss, rounding = loss * inflation(fit), problem.rounding_loss(fit)
        score = self.scoring.score(loss + rounding, structure)
        score += 2 * math.log(problem.evaluator.goal.burden(problem.table_bytes(structure)))
        if not math.isfinite(score) or not problem.fits_ram(fit.network):
            return
        if fit.network.has_pole(problem.guard.pool):
            return
        sizes = np.abs(fit.tape.values[:, :64]).max(axis=1)
        rescaled = FloatScales(fit.network, problem.scaling, sizes).needed_rescaling()
        if rescaled is not None:
            level, is_rounded = problem.level(structure, len(rescaled)), rounding > 2 * loss
            self.archive.admit(
                Candidate(fit.network, score, level, fit.damping, len(rescaled), is_rounded)
            )

    def slope(self, level: int) -> float:
        least = (2 if self.scoring.is_smoothed else 6) / self.trial_rows
        return max(self.archive.slope(level), least)

    def breed(self, level: int, due: float, owed: int, polish_steps: int) -> None:
        """Until the meter reads `due`, and at least `owed` times."""
        while self.problem.meter.work < due or owed > 0:
            slope = self.slope(level)
            parent = self.archive.next_parent(level, slope)
            if parent is None:
                return
            self.expand(parent, slope)
            owed -= 1
        if polish_steps and (leader := self.archive.best(level)).level == level:
            self.polish(leader, polish_steps)

    def polish(self, candidate: Candidate, steps: int) -> None:
        """Deep networks go on gaining slowly, long after a fit seems to have settled."""
        fit = Refinement(candidate.network, self.workspace, candidate.damping)
        start = fit.loss
        if fit.run(steps, self.tolerance / 10).loss < 0.995 * start:
            self.admit(fit.network, fit.damping)

    def expand(self, parent: Candidate, slope: float, quotas: Quotas | None = None) -> None:
        """`slope` is what a level is worth, by which children of different sizes compare."""
        problem, structure = self.problem, parent.network.structure
        parent.expansions += 1
        quotas = quotas or self._usual_quotas(parent)
        start = Refinement(parent.network, self._trial_workspace(parent), max(parent.damping, 1e-9))
        if not 0 < start.run(2, self.tolerance).loss < math.inf:
            return
        unit = self.scoring.loss(parent.score, structure) / start.loss

        def expected(trial: Refinement) -> float:
            return self.scoring.score(unit * trial.loss, trial.tape.structure)

        def merit(trial: Refinement) -> float:
            return expected(trial) + slope * problem.length(trial.tape.structure)

        def is_larger(trial: Refinement) -> bool:
            return problem.length(trial.tape.structure) > problem.length(structure)

        def lag(child: Structure, loss: float) -> float:
            leading = self.archive.leading_score(problem.level(child, parent.rescalings))
            return (self.scoring.score(unit * loss, child) - leading) / slope

        trials: Iterable[Refinement] = (
            Refinement(child, start.tape.workspace, max(ridge, 1e-8))
            for child, loss, ridge in self._children(parent, start, slope, quotas)
            if start.loss < _EXACT_LOSS
            or lag(child.structure, start.loss * max(loss, 0)) < _PREDICTED_LAG
        )
        for steps, count, most in _HEATS:
            ranked = sorted((trial.run(steps, self.tolerance) for trial in trials), key=merit)
            near = [trial for trial in ranked if lag(trial.tape.structure, trial.loss) < most]
            trials = _survivors(near, count, is_larger)
        for trial in trials:
            is_trailing = lag(trial.tape.structure, trial.loss) > 0.1
            steps = _TRAILING_STEPS if is_trailing else _ADMISSION_STEPS
            self.admit(trial.network, trial.damping, steps)

    def _usual_quotas(self, parent: Candidate) -> Quotas:
        if self.problem.evaluator.is_polynomial:
            return _QUOTAS
        is_early = parent.level <= _EARLY_LEVELS and parent.expansions == 1
        bending = _EARLY_BENDING if is_early else _BENDING
        grids = self.problem.grids
        return {
            **_QUOTAS,
            **(bending if self.problem.may_kink else {}),
            partial(new_curves, grids): _EARLY_CURVES if is_early else _NEW_CURVES,
            partial(regrids, grids): _REGRIDS,
        }

    def _trial_workspace(self, parent: Candidate) -> Workspace:
        """A fresh sample that favours the rows which the fit misses or depends on most."""
        problem, rows = self.problem, self.workspace.rows
        fit = Refinement(parent.network, self.workspace)
        if self.trial_rows < len(rows):
            leverage, squares = fit.leverage() + 1e-9, np.square(fit.misses) + 1e-300
            importance = 1 + leverage / leverage.mean() + squares / squares.mean()
            count = max(
                self.trial_rows, _ROWS_A_COEFFICIENT * parent.network.structure.coefficients
            )
            rows = rows.sample(count, importance, problem.random)
        excess = problem.excess(parent.network)
        if excess.max() > -0.5:
            rows = problem.guard.guarded(rows, excess, _TRIAL_GUARD_ROWS, fit.loss)
        return Workspace(rows, problem.meter)

    def _children(
        self, parent: Candidate, start: Refinement, slope: float, quotas: Quotas
    ) -> Iterator[tuple[Network, float, float]]:
        """Each with the loss and the ridge of its proposal."""
        problem, network = self.problem, start.network
        parent.tried.add(network.structure.fingerprint)
        hopeless = math.exp(min(4 * slope, 20)) + 0.2
        screening = Screening(start, problem.random)
        for proposals, mean_quota in quotas.items():
            quota = int(mean_quota + problem.random.random())
            for rank, (move, loss, ridge) in enumerate(proposals(screening) if quota else ()):
                # Beside an exact fit every move looks hopeless, even one that keeps it exact.
                if loss > hopeless and (rank > 2 or start.loss > _EXACT_LOSS):
                    continue
                child = move.apply(network)
                problem.meter.work += 6 * len(child.structure.nodes)
                if child.structure.fingerprint in parent.tried or not problem.has_room_for(
                    child.structure
                ):
                    continue
                parent.tried.add(child.structure.fingerprint)
                yield child, loss, ridge
                quota -= 1
                if quota == 0:
                    break


def _survivors(
    ranked: list[Refinement], count: int, is_larger: Callable[[Refinement], bool]
) -> list[Refinement]:
    """On a plateau every larger child looks worse, but only they lead off it: keep some."""
    larger = [trial for trial in ranked if is_larger(trial)][: (count + 1) // 3]
    return [*larger, *(trial for trial in ranked if trial not in larger)][:count]
