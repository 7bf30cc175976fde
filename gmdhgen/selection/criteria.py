"""The measures of error, and the compound of error and time."""

import math

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.budget import Budget
from gmdhgen.front import Errors

# Keeps the MDL of an exact fit finite; no float32 miss has a smaller square.
_LEAST_SQUARE = 1e-90


def measure(predicted: Floats | Singles, true: Floats, coefficients: int, budget: Budget) -> Errors:
    misses = np.abs(predicted - true)
    # With no spread to compare with, the relative measures use the size of the output.
    deviations = np.abs(true - true.mean()) if np.ptp(true) else np.abs(true) + (true == 0)
    rows, sse = len(true), float(np.square(misses).sum())
    return Errors(
        sse=sse,
        rmse=math.sqrt(sse / rows),
        rrse=math.sqrt(sse / max(np.square(deviations).sum(), _LEAST_SQUARE)),
        rae=float(misses.sum() / deviations.sum()),
        max_abs_error=float(misses.max()),
        mdl=(rows * math.log(max(sse / rows, _LEAST_SQUARE)) + coefficients * math.log(rows)) / 2,
        max_rel_error=(
            None if budget.max_rel_error is None else float((misses / budget.readings(true)).max())
        ),
    )


def _ratios(errors: Errors, budget: Budget, *names: str) -> list[float]:
    """Each given limit's ratio of reached to allowed. Limits on a mean have the prefix max_."""
    limits = {name: getattr(budget, f"max_{name.removeprefix('max_')}") for name in names}
    return [getattr(errors, name) / limit for name, limit in limits.items() if limit is not None]


def error_ratio(errors: Errors, budget: Budget) -> float:
    """At most 1 when the error limits hold: RMSE or RRSE, and each limit on the largest."""
    mean = min(_ratios(errors, budget, "rmse", "rrse"), default=0.0)
    return max([mean, *_ratios(errors, budget, "max_abs_error", "max_rel_error")])


def compound_error(errors: Errors, cycles: float, budget: Budget) -> float | None:
    """CE, where the budget has both thresholds. A largest-error limit can stand in for RRSE."""
    if not budget.limits_error or budget.max_cycles is None:
        return None
    error = min(_ratios(errors, budget, "rmse", "rrse"), default=error_ratio(errors, budget))
    time = cycles / budget.max_cycles
    return budget.weight * error * error + (1 - budget.weight) * time * time
