"""scikit-learn estimators. Their parameters are the options of `gmdhgen.fit`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from gmdhgen import api
from gmdhgen.arrays import Floats
from gmdhgen.data.frames import output_name
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.files import PathLike
from gmdhgen.options import Arithmetic
from gmdhgen.quantities import Quantity

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError("gmdhgen.sklearn needs: pip install 'gmdhgen[sklearn]'") from error

__all__ = ["GMDHRegressor"]


# scikit-learn finds the parameters in __init__, which a dataclass writes from inherited fields too.
@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the model families share: the chip, the limits on cost, and the way to the C."""

    # What scikit-learn is to accept as X, in the words of its check_array.
    _x_checks: ClassVar[Mapping[str, Any]] = {}

    target: PathLike = "atmega328p"
    clock: Quantity | None = None
    max_time: Quantity | None = None
    max_cycles: Quantity | None = None
    max_flash: Quantity | None = None
    max_ram: Quantity | None = None
    ranges: Mapping[str, tuple[float, float]] | None = None
    scales: Mapping[str, float] | None = None
    units: Mapping[str, str] | None = None
    descriptions: Mapping[str, str] | None = None
    folds: int | None = None
    weight: float | None = None
    effort: str = "normal"
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None

    def export(
        self, out_dir: PathLike = ".", name: str | None = None, **options: Any
    ) -> list[Path]:
        """Writes NAME.h and NAME.c, as `Model.export` does, and returns their paths."""
        check_is_fitted(self)
        return self.model_.export(out_dir, name, **options)

    def _training_table(self, x: ArrayLike, y: ArrayLike, **y_checks: Any) -> dict[str, Any]:
        """The checked columns by name, with the output last."""
        rows, outputs = validate_data(
            self, x, y, ensure_min_samples=4, **self._x_checks, **y_checks
        )
        names = list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(rows.shape[1])]))
        return {**dict(zip(names, rows.T, strict=True)), output_name(y, names): outputs}

    def _fit(self, table: dict[str, Any], **settled: Any) -> Self:
        """`settled` are the options that are no parameters, as the family is."""
        options = self.get_params(deep=False) | settled
        state, jobs = options.pop("random_state"), options.pop("n_jobs")
        is_seed = isinstance(state, Integral)
        options["seed"] = state if is_seed else check_random_state(state).randint(2**31 - 1)
        options["jobs"] = effective_n_jobs(jobs)
        *options["inputs"], options["predict"] = table
        self.model_ = api.fit(table, **{k: v for k, v in options.items() if v is not None})
        if not self.model_.met:
            message = "the budget is not met; model_.figures() has the errors and the cost"
            warnings.warn(message, GmdhgenWarning, stacklevel=3)
        return self

    def _answers(self, x: ArrayLike) -> Any:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, x, reset=False, **self._x_checks))


@dataclass(kw_only=True, repr=False, eq=False)
class GMDHRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A polynomial network that keeps an error and time budget on a chip.

    After `fit`, `model_` is the `gmdhgen.Model`.
    """

    max_rrse: Quantity | None = None
    max_rmse: Quantity | None = None
    max_abs_error: Quantity | None = None
    max_rel_error: Quantity | None = None
    rel_floor: Quantity | None = None
    arithmetic: Arithmetic = "float32"
    method: str = "grow"
    criterion: str | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(self._training_table(X, y, y_numeric=True))

    def predict(self, X: ArrayLike) -> Floats:
        """The chip's own answers, which a double holds exactly."""
        return np.asarray(self._answers(X), float)
