"""Jobs that only a reduction can do: their C keeps the limit, and says what was used."""

import numpy as np
import pytest

import gmdhgen
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host
from tests.support import ROOT, prose, write_table

QUICK = {"target": "cortex-m0plus", "effort": "quick"}


def compiled(model, folder, x, takes, gives):
    sources = {path.name: path.read_text() for path in model.export(folder, "m")}
    takes, gives = tuple(map(np.dtype, takes)), np.dtype(gives)
    rows = x.astype(np.float32 if gives.kind == "f" else np.int32).reshape(len(x), -1)
    harness = Harness(sources, "m_eval", rows, rows.dtype, takes=takes, gives=(gives,))
    return run_harness_on_host(harness), prose(sources["m.h"])


def test_a_table_of_a_wave_keeps_a_quarter(tmp_path, tables_only):
    step = np.arange(1441)
    level = 32_000 + 30_000 * np.cos(np.radians(step / 4))
    table = write_table(tmp_path / "wave.csv", step=step, level=level)
    types = {"step": "uint16", "level": "uint16"}
    model = gmdhgen.fit(table, types=types, max_abs_error=2, max_flash=380, folds=2, **QUICK)
    answers, header = compiled(model, tmp_path, step, ["u2"], "u2")
    assert model.met
    assert np.abs(answers - level).max() <= 2
    assert f"method {model.figures()['reduction']}" in header
    assert "mirrored" in header


def test_decibels_of_31_bits_are_proved(tmp_path, tables_only):
    def level(power):
        return np.maximum(1000 * np.log10(power / 775) - 250, -2000)

    options = {"ranges": {"power": (1, 2**31 - 1)}, "types": {"power": "int32", "level": "int16"}}
    model = gmdhgen.fit(level, max_abs_error=3, max_flash=400, **options, **QUICK)
    x = np.unique(np.geomspace(1, 2**31 - 1, 20_000).round())
    answers, header = compiled(model, tmp_path, x, ["i4"], "i2")
    assert (model.met, model.figures()["error_scope"]) == (True, "proved")
    assert np.abs(answers - level(x)).max() <= model.figures()["max_abs_error"]
    assert "octave" in header


def test_a_float_logarithm_calls_no_float_routine(tmp_path, tables_only):
    def ph(activity):
        return -np.log10(activity)

    model = gmdhgen.fit(ph, ranges={"activity": (1e-14, 1)}, max_abs_error=2e-3, **QUICK)
    x = np.geomspace(1e-14, 1, 20_000).astype(np.float32)
    answers, header = compiled(model, tmp_path, x, ["f4"], "f4")
    assert model.met
    assert np.abs(answers - ph(x.astype(float))).max() <= 2e-3
    assert "octave" in header
    assert model.figures()["works_in"] != "float32"


def test_a_bearing_is_met_on_every_pair(cli, tmp_path):
    formula = f"{ROOT}/tests/faults/formulas.py:bearing"
    flags = [f"--{key}={name}={value}" for name in ("east", "north") for key, value in
             (("range", "-200:200"), ("scale", 1))]  # fmt: skip
    flags += ["--scale=bearing=0.1", "--max-abs-error=1", "--target=uno", "--effort=quick"]
    built = cli("fit", formula, *flags, "-o", "bearing.json")
    assert built.status == 0
    assert "over an octant, mirrored" in built.out
    x = np.stack(np.meshgrid(*[np.arange(-200, 201)] * 2), -1).reshape(-1, 2)
    answers, _ = compiled(gmdhgen.load("bearing.json"), tmp_path, x, ["i2", "i2"], "i2")
    assert answers / 10 == pytest.approx(np.degrees(np.arctan2(*x.T)) % 360, abs=1)
