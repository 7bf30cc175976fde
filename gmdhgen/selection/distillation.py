"""Knowledge distillation for a small measured table: the searches imitate Gaussian processes.

A search that tries thousands of moves on a few noisy rows fits their noise. This teacher does not,
and answers as many rows as a search needs. What it misses on new rows is known, by leaving out
each row in turn, and that miss is independent of a model's distance from it. So the squares of the
two add up to the model's error, and no search need be run again in folds.
"""

from functools import cached_property

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.cache import cached
from gmdhgen.data.dataset import Dataset
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Errors
from gmdhgen.selection.uncertainty import held_out_errors
from gmdhgen.signature import Signature
from gmdhgen.threads import one_thread

# By effort: the rows that tune a process, and how often its likelihood is worked out.
_TUNING = {"quick": (200, 25), "normal": (400, 50), "thorough": (700, 80)}
_TRANSFER_ROWS = 2000
_PROBE_ROWS = 1500
# The share of a transfer set that is the table's own, and of the rest that may lie between the
# settings of its inputs.
_OWN, _BETWEEN = 0.2, 0.35
# Keeps the blend from trusting small differences between errors.
_DOUBT = 0.2
# Tuning has seen the row that is left out. As in Akaike's final prediction error, each number that
# it really uses hides one row's share of the RMS error. The priors hold the other numbers still.
_TUNED_AN_INPUT, _TUNED_BESIDES = 2, 3


class Teacher:
    """`weights` tell how much each row's miss counts. Rows with equal inputs form one cell."""

    def __init__(
        self, data: Dataset, signature: Signature, weights: Floats, effort: str, seed: int
    ) -> None:
        # Imported here since SciPy is slow to load.
        from gmdhgen.data.factor_process import FORMS, FactorProcess

        self.data, self._signature = data, signature
        self._varied = np.ptp(data.x, axis=0) > 0
        x, cells = np.unique(data.x[:, self._varied], axis=0, return_inverse=True)
        means = Dataset(x, np.bincount(cells, data.y) / np.bincount(cells))
        self.cells = len(means)
        self._members = [cached(FactorProcess, means, form, *_TUNING[effort]) for form in FORMS]
        misses = np.array([each.left_out[cells] - data.y for each in self._members])
        self._shares = _blend(misses * weights)
        tuned = _TUNED_AN_INPUT * x.shape[1] + _TUNED_BESIDES
        # What it would miss each row by, if that row were new.
        self.misses: Floats = self._shares @ misses * (1 + tuned / self.cells)
        self.noise_share = max(each.noise_share for each in self._members)
        self._seed = seed

    @property
    def transfer_set(self) -> Dataset:
        return self._drawn[0]

    @property
    def probe(self) -> Dataset:
        """No search fits these, so they show how far a model lies from the teacher."""
        return self._drawn[1]

    @cached_property
    def _drawn(self) -> tuple[Dataset, Dataset]:
        """They take half the time, and many a teacher is turned down before."""
        random = np.random.default_rng([self._seed, 3])
        return self.answered(_TRANSFER_ROWS, random), self._new_rows(_PROBE_ROWS, 0, random)

    @cached_property
    def _fitted(self) -> Floats:
        return self.predict(self.data.x)

    @property
    def rmse(self) -> float:
        """No model that imitates it is expected to do better."""
        return float(np.sqrt(np.square(self.misses).mean()))

    def predict(self, x: Floats) -> Floats:
        with one_thread(), np.errstate(all="ignore"):
            answers = [each.predict(x[:, self._varied]) for each in self._members]
            return np.asarray(self._shares @ answers)

    def answered(self, count: int, random: np.random.Generator) -> Dataset:
        """The table's rows and others like them, with no noise."""
        own = random.permutation(max(count, len(self.data)))[: round(_OWN * count)] % len(self.data)
        new = self._new_rows(count - len(own), _BETWEEN, random)
        return new.joined(Dataset(self.data.x, self._fitted).rows(own))

    def _new_rows(self, count: int, between: float, random: np.random.Generator) -> Dataset:
        from gmdhgen.data.design import rows_like

        x = np.tile(self.data.x[0], (count, 1))
        x[:, self._varied] = rows_like(self.data.x[:, self._varied], count, between, random)
        x = self._signature.held(x)
        return Dataset(x, self.predict(x))

    def errors(self, own: Singles, probed: Singles, coefficients: int, budget: Budget) -> Errors:
        """On new rows, of a model that gives these answers to the table's rows and the probe's.

        The table's rows give the misses their pattern, and the probe gives them their size.
        """
        misses, y = self.misses + own - self._fitted, self.data.y
        square = self.rmse**2 + np.square(probed - self.probe.y).mean()
        misses *= np.sqrt(square / np.square(misses).mean())
        return held_out_errors(y + misses, y, coefficients, budget)


def _blend(misses: Floats) -> Floats:
    products = misses @ misses.T
    products += np.diag(_DOUBT * products.diagonal() + 1e-300)
    shares = np.linalg.solve(products, np.ones(len(misses))).clip(0)
    return np.asarray(shares / shares.sum())
