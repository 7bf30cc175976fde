"""The largest test error at equal cycles, with and without --max-abs-error steering the fit."""

import argparse
import warnings

import numpy as np
from scipy.stats import gmean

import gmdhgen
from benchmarks.comparison.tables import markdown
from benchmarks.fits import fit_rows
from benchmarks.tasks import add_task_options, chosen_tasks

BUDGETS = (4000, 8000)
# Any model keeps this limit, and with all weight on the error the lowest largest error wins.
STEERED = {"max_abs_error": "100%FS", "weight": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_options(parser)
    parser.add_argument("--cycles", type=int, nargs="+", default=BUDGETS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    table, ratios = [], []
    for task in chosen_tasks(parser, options):
        for cycles in options.cycles:
            models = (fit_rows(task.train, max_cycles=cycles, **more) for more in ({}, STEERED))
            plain, steered = (np.abs(m.predict(task.test.x) - task.test.y).max() for m in models)
            ratios.append(steered / plain)
            table.append(
                [task.name, str(cycles), *(f"{v:.3g}" for v in (plain, steered, ratios[-1]))]
            )
    print(markdown(["Task", "Cycles", "Least squares", "Steered", "Ratio"], table))
    print(f"\nGeometric mean of the ratios: {gmean(ratios):.2f}")


if __name__ == "__main__":
    main()
