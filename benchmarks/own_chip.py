"""Whether a model fitted for a chip beats one fitted for another, in the same cycles there."""

import argparse
import itertools
import warnings

from scipy.stats import gmean

import gmdhgen
from benchmarks.comparison.tables import markdown
from benchmarks.fits import fit_rows
from benchmarks.tasks import Task, add_task_options, chosen_tasks
from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import price, typical_cycles

# The chips on which a product is dearest and cheapest, against a sum.
CHIPS = ("rv32ec", "cortex-m3")
SUMS_AND_PRODUCTS = 15
SEEDS = 3


def own_over_foreign(task: Task, chip: str, other: str, seed: int) -> tuple[float, float]:
    """The ratio of the test errors, and the own model's products for each sum."""
    budget = typical_cycles(load_target(other), SUMS_AND_PRODUCTS, SUMS_AND_PRODUCTS)
    foreign = fit_rows(task.train, other, max_cycles=budget, seed=seed)
    cycles = price(foreign._file.point.program, load_target(chip)).cycles
    own = fit_rows(task.train, chip, max_cycles=cycles, seed=seed)
    own_error, foreign_error = (task.test.rrse(m.predict(task.test.x)) for m in (own, foreign))
    return own_error / foreign_error, own.figures()["muls"] / own.figures()["adds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_options(parser)
    tasks = [task for task in chosen_tasks(parser, parser.parse_args()) if task.computed]
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    table = []
    for chip, other in itertools.permutations(CHIPS):
        runs = itertools.product(tasks, range(SEEDS))
        ratios, shapes = zip(*(own_over_foreign(t, chip, other, s) for t, s in runs), strict=True)
        wins = f"{sum(ratio <= 1 for ratio in ratios)} of {len(ratios)}"
        table.append([chip, other, f"{gmean(ratios):.2f}", wins, f"{gmean(shapes):.2f}"])
    print(markdown(["Chip", "Other chip", "Error ratio", "No worse in", "Products a sum"], table))


if __name__ == "__main__":
    main()
