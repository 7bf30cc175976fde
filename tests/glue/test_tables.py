"""The stored samples with curves, maps and kinks, through all that takes a model.

Like the other samples of formats, they are never made again.
"""

from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen import testing
from tests.glue.test_arduino import built, serial_output
from tests.glue.tools import STRICT_C99, run
from tests.support import ROOT, read_table
from tests.toolchains import require_chip, require_program

SAMPLES = ROOT / "tests/formats"
FIXED = SAMPLES / "tables-fixed-v1.json"


@pytest.fixture(params=[SAMPLES / "tables-v1.json", FIXED], ids=["float", "fixed"])
def sample(request):
    return request.param


def test_a_sample_opens_whole_and_keeps_its_answers_and_its_blob(tmp_path, sample):
    model, (x, answers) = gmdhgen.load(sample), read_table(sample.with_suffix(".answers.csv"))
    assert np.array_equal(model.predict(x), answers.astype(np.float32))
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()
    blobs = dict(map(str.split, (SAMPLES / "blobs-tables-v1.txt").read_text().splitlines()))
    assert model.blob().hex() == blobs[sample.stem]


@pytest.mark.parametrize("flags", [[], ["--coefficients=external"]])
def test_the_generated_tests_pass(cli, sample, flags):
    require_program("gcc", "gcc")
    assert cli("export", sample, "--name=m", "--self-test", "--host-test", *flags).status == 0
    Path("main.c").write_text(
        '#include "m_self_test.h"\nint main(void) { return m_self_test(); }\n'
    )
    for sources in (["m_host_test.c"], ["main.c", "m_self_test.c"]):
        run("gcc", *STRICT_C99, "m.c", *sources, "-o", "test")
        run("./test")


def test_a_projects_own_tests_take_it(sample):
    require_chip("atmega328p")
    rows = sample.with_suffix(".answers.csv")
    testing.assert_error(sample, rows, max_abs_error=1e-3)
    testing.assert_fitted_to(sample, rows)
    with pytest.raises(AssertionError, match=r"time is .* the limit of [^;]*$"):
        testing.assert_time(sample, rows, max_cycles=50)


def test_a_unit_runs_through_its_loader_on_the_chip(sample):
    require_chip("atmega328p")
    x, y = read_table(sample.with_suffix(".answers.csv"))
    unit = gmdhgen.load(sample).refit(x, 0.97 * y + 3)
    # It was up to 24 off. In fixed point, each of two tables and the gain round by about 1.
    assert np.abs(unit.predict(x) - (0.97 * y + 3)).max() < 3
    found = unit.verify(x, 0.97 * y + 3, on="target", coefficients="external")
    assert found["mismatches"] == 0


def test_the_arduino_sketch_passes(cli, tmp_path):
    cli("export", FIXED, "--name=m", "--layout=arduino", "--out-dir=libraries")
    libraries = tmp_path / "libraries"
    firmware = built(libraries / "m/examples/m_check/m_check.ino", libraries, tmp_path)
    assert "m: self-test passed" in serial_output(firmware, "per call")
