"""How far beyond the data's range the output goes, anywhere in the box of the input ranges.

Every point of each front is probed at all corners and at random points, and then by
differential evolution. None of this shares code with the search's own guard.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution

from benchmarks.comparison.tables import markdown
from benchmarks.fits import fit_rows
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
        with tempfile.TemporaryDirectory() as folder:
            fit_rows(task.train, max_cycles=CYCLES).save(path := Path(folder, "model.json"))
            front = read_model(path).front
        worst = max(reach(point.program.predict, task.train) for point in front)
        table.append([task.name, str(len(front)), f"{worst:.2f}"])
    print(markdown(["Task", "Models", "Furthest, in ranges"], table))


if __name__ == "__main__":
    main()
