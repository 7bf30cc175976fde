"""A stored model with several outputs, through every command that takes one."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.chips.target import load_target
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.bench import NAME, timed_job
from gmdhgen.pipeline.chips import repriced
from gmdhgen.pipeline.export import sources
from gmdhgen.run.chip import run_harness
from gmdhgen.testing import CompiledModel, assert_error, assert_fitted_to
from tests.several.conftest import NAMES, columns, weather
from tests.support import ROOT, STRICT, write_table
from tests.toolchains import CORES, require_chip

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the")


def test_the_compiled_c_keeps_every_limit_on_new_rows(stored):
    x, y = columns(weather(500, 2))
    model = gmdhgen.load(stored)
    answers = CompiledModel(model).predict(x)
    assert model.met
    assert (answers == model.predict(x)).all()
    assert (np.sqrt(np.mean((answers - y) ** 2, axis=0)) < 0.013 * y.std(axis=0)).all()


def test_shared_work_is_paid_for_once(stored):
    model = gmdhgen.load(stored)
    core = model._file.point.program.core
    vapour, density = (core.needed_by(at) for at in core.results[:2])
    assert any(core.ops[at].kind.startswith("mul") or core.ops[at].table for at in vapour & density)


def test_the_usual_keys_are_those_of_the_output_that_binds(stored, cli):
    found = json.loads(cli("show", stored, "--json").out)
    worst = max(NAMES, key=lambda name: found["outputs"][name]["rrse"])
    assert [*found["outputs"]] == NAMES
    assert (found["output"], found["rmse"]) == (worst, found["outputs"][worst]["rmse"])
    assert f"{worst!r} binds" in cli("show", stored).out


def test_predict_prints_a_column_for_each(stored, folder, cli):
    head, *rows = cli("predict", stored, folder / "test.csv").out.splitlines()
    x, _ = columns(weather(200, 1))
    assert head == ",".join(NAMES)
    assert (np.loadtxt(rows, np.float32, delimiter=",") == CompiledModel(stored).predict(x)).all()


def test_one_wrong_output_fails_the_check(stored, folder, cli):
    table = weather(200, 1)
    write_table("off.csv", table | {"density": table["density"] + 1})
    assert cli("verify", stored, folder / "train.csv").status == 0
    done = cli("verify", stored, "off.csv", "--json")
    found = json.loads(done.out)
    assert (done.status, found["output"]) == (1, "density")
    assert [each["met"] for each in found["outputs"].values()] == [True, False, True]
    assert_error(stored, "off.csv", max_abs_error={"vapour": 1})
    with pytest.raises(AssertionError, match="density RRSE"):
        assert_error(stored, "off.csv")
    assert_fitted_to(stored, folder / "train.csv")
    with pytest.raises(AssertionError):
        assert_fitted_to(stored, "off.csv")


@pytest.mark.parametrize("chip", CORES)
def test_every_chip_gives_the_same_bits(stored, chip):
    require_chip(chip)
    file, (x, _) = read_model(stored), columns(weather(8, 1))
    file = repriced(file, load_target(chip))
    job, expected = timed_job(file, sources(file, NAME), x)
    run = run_harness(chip, job, with_bound=chip == "atmega328p")
    assert run.outputs.tolist() == expected.tolist()
    if stored.stem == "float32":
        assert run.cycles.max() <= file.point.cost.cycles <= 1.3 * run.cycles.max()
    elif run.bound:
        assert run.cycles.max() <= run.bound.cycles <= 1.15 * run.cycles.max()


@pytest.mark.parametrize("chip", ["atmega328p", "cortex-m0plus", "rv32imc"])
def test_an_integer_estimate_lies_in_the_band_of_models_with_tables(chip):
    require_chip(chip)
    found = gmdhgen.load(ROOT / "tests/formats/outputs-v1.json").verify(on="target", target=chip)
    slowest = found["cycles_max"]
    # Maps within a network have no samples of their own, and are 4% low on the AVR.
    assert 0.95 * slowest <= found["cycles_estimate"] <= max(1.2 * slowest, slowest + 60)


@pytest.mark.parametrize("coefficients", ["literal", "external"])
def test_the_generated_tests_pass_as_c90_and_catch_a_swap(stored, cli, coefficients):
    flags = ["--name=m", "--self-test", "--host-test", "--coefficients", coefficients]
    assert cli("export", stored, *flags).status == 0
    Path("main.c").write_text(
        '#include "m_self_test.h"\nint main(void) { return m_self_test() != 0; }\n'
    )

    def statuses():
        for files in (["m_host_test.c"], ["main.c", "m_self_test.c"]):
            subprocess.run(["gcc", "-std=c90", *STRICT, *files, "m.c", "-o", "t"], check=True)
            yield subprocess.run(["./t"], capture_output=True).returncode

    assert [*statuses()] == [0, 0]
    header = Path("m.h").read_text()
    swapped = re.sub(r"(M_OUT_\w+ += )([12])", lambda m: f"{m[1]}{3 - int(m[2])}", header)
    Path("m.h").write_text(swapped)
    assert [*statuses()] == [1, 1]


def test_a_refit_moves_each_output_by_itself_and_loads_on_the_chip(stored):
    require_chip("atmega328p")
    x, y = columns(weather(60, 3))
    own = y * [1.03, 0.98, 1] + [0.1, 0, 0]
    unit, (new_x, new_y) = gmdhgen.load(stored).refit(x, own), columns(weather(300, 4))
    misses = unit.predict(new_x) - (new_y * [1.03, 0.98, 1] + [0.1, 0, 0])
    assert (np.sqrt(np.mean(misses**2, axis=0)) < 0.015 * y.std(axis=0)).all()
    assert unit.verify(x, own, on="target", coefficients="external")["mismatches"] == 0
    assert len(unit.blob()) == len(gmdhgen.load(stored).blob())


def test_the_report_has_a_part_for_each_and_repeats_the_fit(folder, cli, rough_plots):
    assert cli("report", folder / "float32.json", folder / "train.csv", "-o", "r.html").status == 0
    page = Path("r.html").read_text()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len({*ids})
    assert all(f"{name}: Predicted against true" in page for name in NAMES)
    assert "--predict vapour,density,wind" in page
    assert "--max-rrse density=1%" in page


def test_a_file_that_lacks_an_output_is_refused(folder, cli):
    file = json.loads((folder / "float32.json").read_text())
    del file["signature"]["outputs"][1]
    Path("cut.json").write_text(json.dumps(file))
    assert cli("export", "cut.json").refused("cut.json", "damaged")


def test_a_file_of_format_version_1_opens_whole_and_keeps_its_answers_and_blob(tmp_path):
    samples = ROOT / "tests/formats"
    model = gmdhgen.load(samples / "outputs-v1.json")
    table = np.loadtxt(samples / "outputs-v1.answers.csv", delimiter=",", skiprows=1)
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (samples / "outputs-v1.json").read_text()
    assert model.met
    assert (model.predict(table[:, :2]) == table[:, 2:].astype(np.float32)).all()
    assert model.blob().hex() == (samples / "blobs-outputs-v1.txt").read_text().strip()
