"""Step tables are used where they pay, are said to jump, and stay out of everything else."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.data.dataset import Dataset
from gmdhgen.model.file import read_model
from gmdhgen.steps.quantisers import quantisers_for
from gmdhgen.steps.teacher import teacher_for
from tests.steps.conftest import BUDGET, terraces
from tests.support import ROOT, fit_arrays, read_table, rrse, write_table
from tests.toolchains import require_chip

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.errors.GmdhgenWarning")


def front_of(model, folder):
    model.save(folder / "saved.json")
    return read_model(folder / "saved.json").front


def test_steps_beat_every_continuous_model_and_the_reported_error_is_true(fitted):
    model, folder = fitted
    stored, (x, y) = read_model(folder / "model.json"), terraces(3000, 1)
    true = rrse(model.predict(x), y)
    continuous = [point.errors.rrse for point in stored.front if not point.program.core.steps]
    assert stored.met and stored.point.program.core.steps
    assert true < 0.85 * min(continuous)
    assert 0.65 < true / stored.point.errors.rrse < 1.5


def test_the_chip_agrees_and_keeps_the_budget(cli, fitted):
    require_chip("atmega328p")
    x, y = terraces(100, 2)
    table = write_table("few.csv", dict(zip(("x0", "x1", "x2"), x.T, strict=True)), y=y)
    assert cli("verify", fitted[1] / "model.json", table, "--on", "target").status == 0


def test_the_summary_header_and_report_bound_the_jumps_and_name_the_inputs(
    cli, fitted, rough_plots
):
    model, folder = fitted
    shown = json.loads(cli("show", folder / "model.json", "--json").out)
    lines = np.repeat(terraces(30, 3)[0][:, None], 2001, axis=1)
    lines[..., 1] = np.linspace(990, 1030, 2001)
    seen = np.abs(np.diff(model.predict(lines.reshape(-1, 3)).reshape(30, -1))).max()
    assert 1 < seen <= shown["largest_jump"] < 8 * seen
    effects = {name: each["swing"] for name, each in shown["steps"]["inputs"].items()}
    assert min(effects["x0"], effects["x1"]) > 2.5 and effects.get("x2", 0) < 4.5
    assert cli("export", folder / "model.json", "--name=m").status == 0
    assert cli("report", folder / "model.json", "-o", "page.html").status == 0
    page, text = Path("page.html").read_text(), cli("show", folder / "model.json").out
    for said in (text, Path("m.h").read_text(), page):
        assert f"jump is at most {shown['largest_jump']:g}" in re.sub(r"[\s*]+", " ", said)
    assert "Mean effect" in page and re.search(r"x1 +\d+ +[\d.]+ +[\d.]+", text)


def test_a_refit_moves_the_gain_and_the_offset_but_not_the_tables(tmp_path, fitted):
    x, y = terraces(300, 4)
    columns = dict(zip(("x0", "x1", "x2"), x.T, strict=True))
    unit = fitted[0].refit(write_table(tmp_path / "unit.csv", columns, y=0.85 * y))
    x, y = terraces(1000, 5)
    before = rrse(fitted[0].predict(x), y)
    assert rrse(unit.predict(x), 0.85 * y) < 1.2 * before < rrse(fitted[0].predict(x), 0.85 * y)
    parent = read_model(fitted[1] / "model.json").point
    assert front_of(unit, tmp_path)[0].program.core.steps == parent.program.core.steps


@pytest.mark.parametrize("flag", ["continuous", "polynomial"])
def test_a_flag_forbids_them(tmp_path, flag):
    model = fit_arrays(tmp_path, *terraces(2100, 0), max_cycles=1500, **{flag: True})
    assert not any(point.program.core.steps for point in front_of(model, tmp_path))


def test_they_leave_out_an_input_with_a_shape_and_the_same_seed_gives_the_same_bytes(tmp_path):
    for name in ("a.json", "b.json"):
        model = fit_arrays(tmp_path, *terraces(2100, 0), rising=["x2"], max_cycles=1800)
        model.save(tmp_path / name)
    stored = read_model(tmp_path / "a.json")
    assert stored.met and stored.point.program.core.steps.positions == [0, 1]
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_smooth_table_with_noise_gets_none(tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (2500, 3))
    y = x[:, 0] * x[:, 1] + x[:, 2] + random.normal(0, 0.3, 2500)
    model = fit_arrays(tmp_path, x, y, **BUDGET)
    assert not any(point.program.core.steps for point in front_of(model, tmp_path))


@pytest.mark.parametrize(
    ("formula", "has_jumps"),
    [
        (lambda a, b, c: np.sin(9 * a * b) * np.cos(7 * c), False),
        (lambda a, b, c: np.maximum(abs(a - 0.3), b * c) / (0.05 + c), False),
        (lambda a, b, c: 0.3 * c + ((a > 0.4) ^ (b > 0.7)), True),
    ],
    ids=["waves", "kinks", "jumps"],
)
def test_an_exact_table_is_a_case_for_steps_only_with_jumps_of_its_own(formula, has_jumps):
    x = (random := np.random.default_rng(0)).random((1500, 3))
    assert (teacher_for(Dataset(x, formula(*x.T)), 0.3, random) is not None) == has_jumps


def test_trees_may_lag_further_behind_a_smooth_function_on_readings_with_few_digits():
    x = (random := np.random.default_rng(0)).random((600, 2))
    y = np.sin(6 * x[:, 0]) * x[:, 1] + random.normal(0, 0.2, 600)

    def is_case(y):
        return teacher_for(Dataset(x, y), 0.3, np.random.default_rng(0), leniency=0.7) is not None

    assert is_case(y.round(3)) and not is_case(y)


def test_a_smooth_table_is_ruled_out_before_any_teacher_is_loaded():
    code = (
        "import sys, numpy as np; from gmdhgen.steps.teacher import Dataset, teacher_for\n"
        "x = np.random.default_rng(0).random((500, 2))\n"
        "assert teacher_for(Dataset(x, np.exp(x[:, 0] * x[:, 1])), 1.0, None) is None\n"
        "assert not {'sklearn', 'scipy.optimize'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("input_type", ["f32", "i32"])
@pytest.mark.parametrize("shape", ["narrow", "both signs", "decades"])
def test_the_bytes_tell_the_rows_apart(shape, input_type):
    z = np.random.default_rng(0).normal(size=2000)
    column = {"narrow": 1e6 + 3e3 * z, "both signs": 1e4 * z, "decades": 1e3 * 5**z}[shape].round()
    levels = [each.levels(column, input_type) for each in quantisers_for(0, column, input_type)]
    assert np.unique(levels, axis=1, return_counts=True)[1].max() < 0.06 * len(column)


@pytest.mark.parametrize("name", ["steps-v1", "steps-fixed-v1"])
def test_a_stored_model_opens_whole_and_answers_as_its_c_did(tmp_path, name):
    sample = ROOT / f"tests/formats/{name}.json"
    model, (x, answers) = gmdhgen.load(sample), read_table(sample.with_suffix(".answers.csv"))
    assert np.array_equal(model.predict(x), answers.astype(np.float32))
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()
