"""The measures of error, and the compound of error and time."""

import math

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.data.dataset import Dataset
from gmdhgen.ir.program import Program
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.front import AnyErrors, Errors
from gmdhgen.model.ratios import by_output, error_ratio, mean_ratios
from gmdhgen.signature import Signature

# Keeps the MDL of an exact fit finite; no float32 miss has a smaller square.
_LEAST_SQUARE = 1e-90


def errors_of(
    predicted: Floats | Singles,
    true: Floats,
    program: Program,
    signature: Signature,
    budget: Budget,
) -> AnyErrors:
    """Those of the program's answers, whichever kind of model it is."""
    if signature.has_classes:
        return Confusion.of(signature.output.labels, true, predicted)
    return measure(predicted, true, program.core.fitted_numbers, budget)


def measure(predicted: Floats | Singles, true: Floats, coefficients: int, budget: Budget) -> Errors:
    misses = np.abs(budget.misses(predicted, true))
    # With no deviation to compare with, the relative measures use the size of the output.
    deviations = _deviations(true, budget) if np.ptp(true) else np.abs(true) + (true == 0)
    rows, sse = len(true), float(np.square(misses).sum())
    return Errors(
        sse=sse,
        rmse=math.sqrt(sse / rows),
        rrse=math.sqrt(sse / max(np.square(deviations).sum(), _LEAST_SQUARE)),
        rae=float(misses.sum() / max(deviations.sum(), _LEAST_SQUARE)),
        max_abs_error=float(misses.max()),
        mdl=(rows * math.log(max(sse / rows, _LEAST_SQUARE)) + coefficients * math.log(rows)) / 2,
        max_rel_error=(
            None if budget.max_rel_error is None else float((misses / budget.readings(true)).max())
        ),
    )


def _deviations(true: Floats, budget: Budget) -> Floats:
    """The misses of a constant: the mean or, for angles, the mean direction."""
    mean = true.mean()
    if budget.turn:
        per_unit = 2 * math.pi / budget.turn
        # Angles all round have none, so the last term then decides, and not rounding.
        mean = np.angle(np.exp(1j * per_unit * true).mean() + 1e-9) / per_unit
    return np.abs(budget.misses(mean, true))


def worst_row(predicted: Floats | Singles, rows: Dataset, budget: Budget) -> Floats:
    """The inputs of the row whose miss takes most of its limit."""
    misses = np.abs(budget.misses(predicted, rows.y))
    if budget.limits_largest_error:
        misses /= budget.tolerances(rows.y)
    return np.asarray(rows.x[misses.argmax()])


def compound_error(errors: AnyErrors, cycles: float, budget: Budget) -> float | None:
    """CE, where the budget has both thresholds. A largest-error limit can stand in for RRSE."""
    if not budget.has_compound_error or budget.max_cycles is None:
        return None
    pairs = by_output(errors, budget) if budget.outputs else [(errors, budget)]
    error = max(min(mean_ratios(*pair), default=error_ratio(*pair)) for pair in pairs)
    time = cycles / budget.max_cycles
    return budget.weight * error * error + (1 - budget.weight) * time * time
