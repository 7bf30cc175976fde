import numpy as np
import pytest

import gmdhgen
from benchmarks.sensors import Process, lot_columns
from tests.support import ROOT, write_table

EXAMPLE = ROOT / "examples/lot"


@pytest.fixture(scope="session")
def lot_file(tmp_path_factory):
    """The path of the example lot's model in an arithmetic. It is fitted on first use."""
    folder = tmp_path_factory.mktemp("lots")

    def path(arithmetic="float32"):
        if not (file := folder / f"{arithmetic}.json").exists():
            limit = "0.3%FS" if arithmetic == "fixed16" else "0.05%FS"
            options = {"max_abs_error": limit, "max_cycles": 5000, "weight": 1, "effort": "quick"}
            options |= {"target": "cortex-m3" if arithmetic == "fixed32" else "atmega328p"}
            model = gmdhgen.fit(
                EXAMPLE / "lot.csv", per_unit="serial", arithmetic=arithmetic, **options
            )
            model.save(file)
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
