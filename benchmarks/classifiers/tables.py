"""The seven ARFF files, their ten folds, and gmdhgen's fits of them."""

import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import gmdhgen
from gmdhgen.data.classes import describe_classes, read_classes
from gmdhgen.data.sources import open_table
from gmdhgen.options import FitOptions

NAMES = ("car", "dermatology", "iris", "nursery", "segment", "tic-tac-toe", "vote")
CHIP = "atmega328p"
FOLDS = 10


def fit(path: Path, **options: object) -> gmdhgen.Model:
    with warnings.catch_warnings(action="ignore", category=gmdhgen.GmdhgenWarning):
        usual = {"family": "bayes", "on": "host", "target": CHIP, "jobs": 1}
        return gmdhgen.fit(path, **usual | options)


@dataclass(frozen=True)
class Arff:
    path: Path

    @cached_property
    def coded(self) -> tuple[np.ndarray, np.ndarray]:
        """For peers: counts and the numbers of labels, with NaN for a gap, and the classes."""
        table, options = open_table(self.path), FitOptions(target=CHIP, family="bayes")
        signature = describe_classes(table, table.names[:-1], table.names[-1], options)
        data = read_classes(table, signature)[0]
        is_gap = data.x == signature.inputs[0].missing_code
        return np.where(is_gap, np.nan, data.x), data.y.astype(int)

    def accuracy(self, hits: Callable[[np.ndarray], float]) -> float:
        """In percent. `hits` counts the right answers for a mask of held rows."""
        fold = np.arange(len(self.coded[1])) % FOLDS
        return 100 * sum(hits(fold == each) for each in range(FOLDS)) / len(fold)

    @contextmanager
    def parted(self, held: np.ndarray) -> Iterator[tuple[Path, Path]]:
        """A file without the held rows, and one of only those."""
        header, body = re.split(r"(?im)^@data\s*$", self.path.read_text())
        lines = np.array([line for line in body.splitlines() if line.strip()[:1] not in "%"])
        with tempfile.TemporaryDirectory() as folder:
            train, test = Path(folder, "train.arff"), Path(folder, "test.arff")
            for path, rows in ((train, lines[~held]), (test, lines[held])):
                path.write_text("\n".join([header, "@data", *rows]))
            yield train, test

    def hits(self, model: gmdhgen.Model, test: Path, held: np.ndarray) -> int:
        answers = [str(answer) for answer in model.predict(test)]
        labels = np.array(model.figures()["classes"])
        return int(np.count_nonzero(labels[self.coded[1][held]] == answers))

    def own_accuracy(self, **options: object) -> float:
        """That of the integer model. Each fold is a whole fit, of a file without the held rows."""

        def hits(held: np.ndarray) -> int:
            with self.parted(held) as (train, test):
                return self.hits(fit(train, **options), test, held)

        return self.accuracy(hits)
