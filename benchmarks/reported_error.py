"""The true error over the reported one, for small tables that are judged in folds."""

import argparse
import itertools
import warnings

import numpy as np

import gmdhgen
from benchmarks.fits import fit_rows
from benchmarks.output import markdown, publish
from benchmarks.tasks import COMPUTED, Rows, add_task_options, chosen_tasks

CYCLES = 4000
SAMPLES = 1
SAMPLE_ROWS = 100
SENSORS = 4


def bridge_sensor(seed: int) -> tuple[Rows, Rows]:
    """A simulated pressure sensor: a grid of 5 temperatures by 7 pressures, and points between."""
    random = np.random.default_rng(seed)
    offset, drift, bow, gain_drift, gain_bow = random.normal(0, [0.02, 0.01, 0.02, 0.05, 0.01])
    noise = 10 ** random.uniform(-4.5, -3)

    def readings(conditions: np.ndarray) -> Rows:
        t, p = conditions.T
        gain = np.exp(gain_drift * t) + gain_bow * t * t
        bridge = offset + drift * t + gain * p / (1 + bow * p) + random.normal(0, noise, len(p))
        thermistor = 1 / (1 + np.exp(-0.8 * t))
        return Rows(np.round(2**23 * np.column_stack([bridge, thermistor])), 1000 * p)

    grid = np.array(list(itertools.product(np.linspace(-1, 1, 5), np.linspace(0, 1, 7))))
    return readings(grid), readings(random.uniform([-1, 0], [1, 1], (2000, 2)))


def optimism(train: Rows, test: Rows) -> np.ndarray:
    """On the test rows within the model's input ranges, and on all of them."""
    model = fit_rows(train, max_cycles=CYCLES)
    squares = (model.predict(test.x) - test.y) ** 2
    is_within = ((train.x.min(axis=0) <= test.x) & (test.x <= train.x.max(axis=0))).all(axis=1)
    return np.sqrt([squares[is_within].mean(), squares.mean()]) / model.figures()["rmse"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_options(parser)
    parser.set_defaults(tasks=COMPUTED)
    tasks = chosen_tasks(parser, parser.parse_args())
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    cases = {"5 x 7 grid": [bridge_sensor(seed) for seed in range(SENSORS)]}
    for task, seed in itertools.product(tasks, range(SAMPLES)):
        name = f"{SAMPLE_ROWS} rows of a {'computed' if task.computed else 'measured'} task"
        cases.setdefault(name, []).append((task.train.sample(SAMPLE_ROWS, seed), task.test))
    table = []
    for name, pairs in cases.items():
        within, anywhere = np.transpose([optimism(*pair) for pair in pairs])
        ratios = *np.quantile(within, [0, 0.5, 1]), anywhere.max()
        table.append([name, str(len(pairs)), *(f"{each:.2f}" for each in ratios)])
    heads = ["Table", "Fits", "Least", "Median", "Most", "Most, with rows beyond the ranges"]
    publish("errors", "True over stated RMS error, in folds", markdown(heads, table))


if __name__ == "__main__":
    main()
