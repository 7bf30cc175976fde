"""The eight benchmark tables: NAME.train.csv and NAME.test.csv, with the output last."""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

CHECKOUT = Path(__file__).resolve().parent.parent
OWN_DATA = CHECKOUT / "benchmarks" / "data"
# The measured tables belong to others, so they are not in the project.
DEFAULT_DATA = CHECKOUT.parent / "shared" / "data"

COMPUTED = ("gas_z", "flow_correction", "thermocouple_k", "wet_bulb")
MEASURED = ("power_plant", "concrete", "airfoil", "co_sensor")
NAMES = COMPUTED + MEASURED


class Rows(NamedTuple):
    x: np.ndarray
    y: np.ndarray

    def rrse(self, predictions: np.ndarray) -> float:
        """The error of predictions for these rows; infinite if any is not a number."""
        if not np.isfinite(predictions).all():
            return np.inf
        return float(np.linalg.norm(predictions - self.y) / np.linalg.norm(self.y - self.y.mean()))

    def sample(self, most: int, seed: int = 0) -> "Rows":
        chosen = np.random.default_rng(seed).permutation(len(self.y))[:most]
        return Rows(self.x[chosen], self.y[chosen])


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path = DEFAULT_DATA

    @property
    def computed(self) -> bool:
        """Computed tables have no noise; the others were measured."""
        return self.name in COMPUTED

    @property
    def train_path(self) -> Path:
        return self._path("train")

    @property
    def test_path(self) -> Path:
        return self._path("test")

    def _path(self, part: str) -> Path:
        if self.name == "gas_z":
            return CHECKOUT / "examples" / ("gas_z.csv" if part == "train" else "gas_z.test.csv")
        return (OWN_DATA if self.computed else self.folder) / f"{self.name}.{part}.csv"

    @cached_property
    def train(self) -> Rows:
        return _read_rows(self.train_path)

    @cached_property
    def test(self) -> Rows:
        return _read_rows(self.test_path)


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=DEFAULT_DATA,
        metavar="FOLDER",
        help="where the measured tables are (default: ../shared/data, from the checkout)",
    )
    parser.add_argument(
        "--tasks",
        nargs="+",
        choices=NAMES,
        default=NAMES,
        metavar="TASK",
        help=f"any of {', '.join(NAMES)} (default: all)",
    )


def chosen_tasks(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[Task]:
    """The tasks that the options name. A missing table ends the command before any work."""
    tasks = [Task(name, options.data) for name in options.tasks]
    for task in tasks:
        for path in (task.train_path, task.test_path):
            if not path.is_file():
                parser.error(f"{path}: no such table; name its folder with --data")
    return tasks


def _read_rows(path: Path) -> Rows:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return Rows(table[:, :-1], table[:, -1])
