"""A fit straight from a formula states the largest error that its compiled C really has."""

import json
import math
import re
import shlex

import numpy as np
import pytest

import gmdhgen
from gmdhgen.cli.main import main
from gmdhgen.testing import CompiledModel
from tests.support import QUICK, read_table, write_table

# The spike is one count wide, so that a sample would miss it.
NTC = """\
import math, pathlib
pathlib.Path(__file__).with_name("ran").touch()

def t_c(adc):
    return 1 / (1 / 298.15 + math.log(adc / (1023 - adc)) / 3950) - 273.15

def spiked(adc):
    return t_c(adc) + 3 * (adc == 617)
"""
COUNTS = np.arange(100, 901)
TRUE = 1 / (1 / 298.15 + np.log(COUNTS / (1023 - COUNTS)) / 3950) - 273.15
FLAGS = [*QUICK, "--arithmetic=fixed16", "--range=adc=100:900", "--scale=adc=1"]
FLAGS += ["--scale=t_c=0.01", "--max-abs-error=0.2"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formula")
    (folder / "ntc.py").write_text(NTC)
    assert main(["build", f"{folder}/ntc.py:t_c", *FLAGS, f"--out-dir={folder}"]) == 0
    return folder


@pytest.fixture
def here(built, tmp_path):
    for name in ("ntc.py", "t_c.json"):
        (tmp_path / name).write_bytes((built / name).read_bytes())
    return tmp_path


def test_the_largest_error_is_that_of_the_worst_count(built):
    figures = gmdhgen.load(built / "t_c.json").figures()
    misses = np.abs(CompiledModel(built / "t_c.json").predict_fixed(COUNTS) * 0.01 - TRUE)
    assert figures["error_scope"] == "all_inputs"
    assert figures["max_abs_error"] == pytest.approx(misses.max(), abs=2e-5)
    assert misses[int(figures["worst_input"]["adc"]) - 100] == pytest.approx(misses.max(), abs=2e-5)
    assert "guaranteed" in (built / "t_c.h").read_text()


def test_verify_finds_the_one_count_at_which_another_formula_differs(cli, here):
    assert cli("verify", "t_c.json", "--against", "ntc.py:t_c").status == 0
    outcome = cli("verify", "t_c.json", "--against", "ntc.py:spiked", "--json")
    assert (outcome.status, json.loads(outcome.out)["worst_input"]) == (1, {"adc": 617})


def test_an_edited_formula_is_stale_and_is_not_run(cli, here):
    assert json.loads(cli("verify", "t_c.json", "--json").out)["stale"] is False
    (here / "ntc.py").write_text(NTC.replace("3950", "3435"))
    done = cli("verify", "t_c.json", "--json")
    assert (done.status, json.loads(done.out)["stale"]) == (1, True)
    assert not (here / "ran").exists()


def test_a_refit_is_not_guaranteed(cli, here):
    write_table(here / "unit.csv", adc=COUNTS[::40], t_c=TRUE[::40] + 0.5)
    cli("refit", "t_c.json", "unit.csv", "-o", "unit.json")
    assert gmdhgen.load(here / "unit.json").figures()["error_scope"] == "rows"
    assert "guaranteed" not in cli("show", "unit.json").out


def test_the_report_repeats_the_fit(cli, here, rough_plots):
    cli("report", "t_c.json")
    page = (here / "t_c.html").read_text()
    command = re.search(r'<pre id="fit">(.*?)</pre>', page, re.DOTALL)[1].replace("\\\n", "")
    assert "guaranteed" in page
    assert cli(*shlex.split(command)[1:]).status == 0
    assert (here / "again/t_c.json").read_text() == (here / "t_c.json").read_text()


def test_a_sample_holds_whole_counts(cli, here):
    cli("sample", "ntc.py:t_c", "--range=adc=100:900", "--scale=adc=2", "-o", "rows.csv")
    x, y = read_table(here / "rows.csv")
    assert x[:, 0].tolist() == COUNTS[::2].tolist()
    assert y == pytest.approx(TRUE[::2])


def test_a_recipe_builds_a_c_formula_and_leaves_out_where_it_fails(cli, tmp_path):
    (tmp_path / "flow.c").write_text("#include <math.h>\ndouble q(int dp) { return sqrt(dp); }\n")
    (tmp_path / "gmdhgen.toml").write_text(
        '[models.q]\ntable = "flow.c:q"\ntarget = "uno"\neffort = "quick"\n'
        "max_abs_error = 0.5\nranges = { dp = [-3, 200] }\n"
    )
    outcome = cli("build")
    said = " ".join(outcome.out.split())
    assert outcome.status == 0
    assert "all whole numbers in range at which the formula has an answer" in said
    assert np.abs(CompiledModel("q.json").predict(range(201)) - np.sqrt(range(201))).max() <= 0.5


def test_the_bound_for_a_callable_holds_on_a_dense_grid_and_is_nearly_reached():
    def reach(v, angle):
        return v * math.sin(angle)

    ranges = {"v": (1, 5), "angle": (0, 1.5)}
    model = gmdhgen.fit(
        reach, target="uno", ranges=ranges, max_abs_error=0.05, effort="quick", rows=2000
    )
    v, angle = (a.ravel() for a in np.meshgrid(*(np.linspace(*r, 500) for r in ranges.values())))
    worst = model.figures()["worst_input"]
    v, angle = np.append(v, worst["v"]), np.append(angle, worst["angle"])
    largest = np.abs(CompiledModel(model).predict(np.c_[v, angle]) - v * np.sin(angle)).max()
    assert (model.met, model.figures()["error_scope"]) == (True, "proved")
    assert largest <= model.figures()["max_abs_error"] <= 1.05 * largest


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ntc.py", "--range=adc=1:9"], "name its function"),
        (["ntc.py:t_k", "--range=adc=1:9"], "no function 't_k'"),
        (["ntc.py:t_c"], "--range"),
        (["ntc.py:t_c", "--range=adc=1:9", "--folds=3"], "--folds is for a table"),
        (["ntc.py:t_c", "--range=adc=-9:-1"], "failed at every point"),
    ],
)
def test_a_slip_gets_one_line(cli, here, words, cause):
    assert cli("build", *words, *QUICK).refused(cause)
