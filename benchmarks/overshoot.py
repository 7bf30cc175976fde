"""How far beyond the data's range the output goes, anywhere in the box of the input ranges.

It reads the models that benchmarks.error_per_cycle has left. Every point of each shortlist is
probed at all corners and at random points, and then by differential evolution. None of this shares
code with the search's own guard.
"""

import argparse
import itertools

import numpy as np
from scipy.optimize import differential_evolution

from benchmarks.comparison.runs import kept_model
from benchmarks.output import markdown, publish
from benchmarks.tasks import Rows, add_task_options, chosen_tasks
from gmdhgen.ir.program import Function
from gmdhgen.ir.simulate import simulate
from gmdhgen.model.file import read_model

CYCLES = 16000
RANDOM_POINTS = 200_000


def reach(function: Function, rows: Rows) -> float:
    """In ranges of the data; zero if the output never leaves that range."""
    bounds = np.column_stack([rows.x.min(axis=0), rows.x.max(axis=0)])

    def inward(points: np.ndarray) -> np.ndarray:
        outputs = simulate(function, points.T, "ieee").astype(float)
        return np.minimum(outputs - rows.y.min(), rows.y.max() - outputs) / np.ptp(rows.y)

    shares = np.random.default_rng(0).uniform(-0.25, 1.25, (RANDOM_POINTS, len(bounds))).clip(0, 1)
    points = np.vstack(
        [list(itertools.product(*bounds)), bounds[:, 0] + shares * np.diff(bounds).T]
    )
    starts = points[np.argsort(inward(points.T))[:100]]
    settings = {"vectorized": True, "updating": "deferred", "polish": False, "maxiter": 60}
    return max(0.0, -differential_evolution(inward, bounds, init=starts, rng=0, **settings).fun)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_task_options(parser)
    table = []
    for task in chosen_tasks(parser, parser.parse_args()):
        front = read_model(kept_model(task, "grow", CYCLES)).front
        worst = max(reach(point.program.predict, task.train) for point in front)
        table.append([task.name, str(len(front)), f"{worst:.2f}"])
    heads = ["Task", "Models", "Furthest, in ranges"]
    publish("errors", "Outputs where there are no rows", markdown(heads, table))


if __name__ == "__main__":
    main()
