"""Shorthand that the benchmarks of our own search share."""

import tempfile
import warnings
from pathlib import Path

import numpy as np

import gmdhgen
from benchmarks.tasks import Rows


def write_rows(rows: Rows, path: Path) -> Path:
    header = ",".join([*(f"x{at}" for at in range(rows.x.shape[1])), "y"])
    np.savetxt(path, np.column_stack(rows), "%.9g", ",", header=header, comments="")
    return path


def fit_rows(rows: Rows, target: str = "atmega328p", **options: object) -> gmdhgen.Model:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        return gmdhgen.fit(
            write_rows(rows, Path(folder, "table.csv")),
            target=target,
            **{"on": "host", "jobs": 1} | options,
        )
