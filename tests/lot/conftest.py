import os
import shlex
import shutil
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest

import gmdhgen
from benchmarks.sensors import Process, lot_columns
from tests.support import ROOT, write_table
from tests.toolchains import require_program

EXAMPLE = ROOT / "examples/lot"


def make(folder, goal):
    """Runs the example's Makefile, and returns what it said on stderr."""
    require_program("make", "make")
    settings = {"GMDHGEN": f"{shlex.quote(sys.executable)} -m gmdhgen", "EFFORT": "quick"}
    run = {"capture_output": True, "text": True, "check": True, "timeout": 300}
    return subprocess.run(["make", goal], cwd=folder, env=os.environ | settings, **run).stderr


@pytest.fixture(scope="session")
def example_project(tmp_path_factory):
    """A copy of the example, in which its Makefile has fitted the lot."""
    folder = tmp_path_factory.mktemp("example") / "lot"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
    make(folder, "build/sensor.json")
    return folder


@pytest.fixture(scope="session")
def lot_file(tmp_path_factory, request):
    """The path of the example lot's model in an arithmetic. It is fitted on first use."""
    folder = tmp_path_factory.mktemp("lots")

    def model(arithmetic):
        if arithmetic == "float32":
            return gmdhgen.load(request.getfixturevalue("example_project") / "build/sensor.json")
        limit = "0.3%FS" if arithmetic == "fixed16" else "0.05%FS"
        options = {"max_abs_error": limit, "max_cycles": 5000, "weight": 1, "effort": "quick"}
        options |= {"target": "cortex-m3" if arithmetic == "fixed32" else "atmega328p"}
        # Larger networks are not needed for these limits, and take most of the time.
        with patch("gmdhgen.lot.search._MOST_COEFFICIENTS", 9):
            return gmdhgen.fit(
                EXAMPLE / "lot.csv", per_unit="serial", arithmetic=arithmetic, **options
            )

    def path(arithmetic="float32"):
        if not (file := folder / f"{arithmetic}.json").exists():
            model(arithmetic).save(file)
        return file

    return path


@pytest.fixture
def new_unit(tmp_path):
    """Writes a table of another sensor from the example's process, with some traits changed."""
    process = Process.drawn(np.random.default_rng(0))

    def write(conditions, name="unit.csv", seed=1, noise=1, gain=1):
        sensor = process.sensor(np.random.default_rng([seed, 7]))
        traits = sensor.traits * np.where(np.arange(len(sensor.traits)) == 1, gain, 1)
        sensor = sensor._replace(traits=traits, noise=noise * sensor.noise)
        rows = sensor.rows(conditions, np.random.default_rng(len(conditions)))
        return write_table(tmp_path / name, lot_columns([rows]))

    return write
