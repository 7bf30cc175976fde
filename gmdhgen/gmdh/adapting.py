"""Changes the rows that the search works on, as its gains shrink towards those of chance."""

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cache import cached
from gmdhgen.data.dataset import Dataset
from gmdhgen.gmdh.archive import WINDOW
from gmdhgen.gmdh.breeding import Breeder
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.rows import Rows

_TRIAL_ROWS = 300
_SMOOTHED_TRIAL_ROWS = 400
_FIRST_LEVEL = 7
# Counted in rows' shares of the loss: the gain a level that a trial sample still shows,
# and the gain below which picking the best of many moves starts to fit noise.
_VISIBLE_GAIN = 6
_CHANCE_GAIN = 100
# Below this loss, an RRSE of 2%, the table's own rows serve better than a smoother.
_LEAST_NOISY_LOSS = 0.02**2
# Under a limit on the largest error, the rows that are missed most gain weight this often.
# The powers are those of the old emphasis and of the squared miss.
_EMPHASIS_LEVELS = 4
_MEMORY = 0.8
_PULL = 0.75
# A sample misleads the search once the loss on all rows is this many times its own.
_MOST_OPTIMISM = 1.5


class Adapter:
    """`teacher_rows` sizes the smoother, should the table turn out to need one."""

    def __init__(self, problem: Problem, teacher_rows: int) -> None:
        self.problem, self.teacher_rows = problem, teacher_rows
        self.teacher_loss: float | None = None
        if teacher := problem.evaluator.teacher:
            self.teacher_loss = self._loss(teacher.data, teacher.data.y + teacher.misses)
        self.breeder = Breeder(problem, problem.rows, _TRIAL_ROWS, self.teacher_loss)
        self.emphasis = np.ones(len(problem.rows))
        self.importance = np.ones(len(problem.rows))
        # On a table's scattered rows, the weights cost more in structure than they gain.
        judge = problem.evaluator
        self._may_emphasise = judge.goal.budget.limits_largest_error and judge.knows_the_function

    @property
    def rows(self) -> Rows:
        """The rows that a finished network is fitted to."""
        return self.breeder.rows if self.breeder.scoring.is_smoothed else self.problem.rows

    def adapt(self, level: int, most_trial_rows: int) -> None:
        if level < _FIRST_LEVEL or self.problem.evaluator.teacher:
            return
        if not self.breeder.scoring.is_smoothed:
            if not self._may_emphasise:
                self._sample_misses(level)
            elif level % _EMPHASIS_LEVELS == 0:
                self._emphasise_misses(level)
        breeder, rows = self.breeder, self.problem.rows
        slope, loss = breeder.archive.slope(level), self._real_loss(level)
        if (
            self.teacher_loss is None
            and slope * len(rows) < _CHANCE_GAIN
            and loss > _LEAST_NOISY_LOSS
        ):
            found, self.teacher_loss = self._smoothed()
            # Integers spend their first levels on the inputs, so even a clean table gets here.
            is_clean = self.problem.scaling.is_fixed and self.teacher_loss < _LEAST_NOISY_LOSS
            if self.teacher_loss < 1.3 * loss and not is_clean:
                self._move_to(found, _SMOOTHED_TRIAL_ROWS, self.teacher_loss, level)
        elif breeder.scoring.is_smoothed:
            # A student this far ahead of its teacher has found structure, not noise.
            if loss < 0.5 * breeder.scoring.floor:
                self._move_to(rows, _TRIAL_ROWS, None, level)
        elif (
            breeder.trial_rows < min(most_trial_rows, len(rows))
            and slope * breeder.trial_rows < _VISIBLE_GAIN
            and not breeder.archive.best(level).is_mostly_rounding
        ):
            self._move_to(rows, 2 * breeder.trial_rows, None, level)

    def _emphasise_misses(self, level: int) -> None:
        """Lawson's reweighting, a step at each size, so that it also guides the structure."""
        rows, best = self.problem.rows, self.breeder.archive.best(level).network
        squares = np.square(rows.misses(best.output(rows.inputs))) + 1e-300
        pull = (1 + squares / squares.mean()) ** _PULL
        self.emphasis = _padded(self.emphasis, rows) ** _MEMORY * pull
        self.emphasis /= self.emphasis.mean()
        self._move_to(rows, self.breeder.trial_rows, None, level)

    def _sample_misses(self, level: int) -> None:
        """A few outlying rows can hold most of the loss. They join the sample, at their weight."""
        rows, scored = self.problem.rows, self.breeder.workspace.rows
        best = self.breeder.archive.best(level).network
        squares = np.square(rows.misses(best.output(rows.inputs)))
        seen = np.square(scored.misses(best.output(scored.inputs))).sum()
        if 0 < _MOST_OPTIMISM * seen < squares.sum() < np.inf:
            shares = np.minimum(squares / seen * len(rows), 2 * len(rows) / len(scored))
            self.importance = np.maximum(_padded(self.importance, rows), shares)
            self._move_to(rows, self.breeder.trial_rows, None, level)

    def _real_loss(self, level: int) -> float:
        """The best network's loss on the table's rows, allowing for its having been fitted."""
        rows, best = self.problem.rows, self.breeder.archive.best(level).network
        fitted = np.square(rows.misses(best.output(rows.inputs))).sum()
        return float(fitted * (1 + 3 * best.structure.coefficients / len(rows)))

    def _smoothed(self) -> tuple[Rows, float]:
        # Imported here since most computed tables never need it, and it is slow to load.
        from gmdhgen.gmdh.smoothing import smoothing_of

        problem = self.problem
        found = cached(smoothing_of, problem.data, self.teacher_rows, problem.random)
        return problem.rows_of(found.smoothed), self._loss(found.table, found.left_out)

    def _loss(self, data: Dataset, answers: Floats) -> float:
        misses = self.problem.rows_of(data).misses(self.problem.scaling.outputs(answers))
        return float(misses @ misses)

    def _move_to(self, rows: Rows, trial_rows: int, noise: float | None, level: int) -> None:
        factors = (self.emphasis, self.importance) if noise is None else ()
        new = Breeder(self.problem, rows, trial_rows, noise, *(_padded(f, rows) for f in factors))
        old, self.breeder = self.breeder, new
        for at, rivals in old.archive.levels.items():
            # Smaller networks no longer breed, and need only a score on the new rows.
            count, steps = (3, 5) if at >= level - WINDOW else (1, 1)
            for candidate in rivals[:count]:
                self.breeder.admit(candidate.network, candidate.damping, steps)


def _padded(factors: Floats, rows: Rows) -> Floats:
    """Rows that were fed back start as the most important ones."""
    return np.pad(factors, (0, len(rows) - len(factors)), "maximum")
