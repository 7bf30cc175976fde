"""Straight lines between the rows as the truth, and the model of a sheet that misses its limit."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.chips.target import load_target
from gmdhgen.data.dataset import Dataset, describe
from gmdhgen.data.lattice import Lattice
from gmdhgen.fixed.interface import with_scales
from gmdhgen.ir.simulate import answers
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis
from gmdhgen.options import FitOptions
from gmdhgen.selection.evaluator import Evaluator
from gmdhgen.selection.goal import Goal
from gmdhgen.tabulate.own_knots import own_knots
from gmdhgen.tabulate.sheet import Sheet
from gmdhgen.testing import CompiledModel
from tests.report.pages import commands
from tests.support import QUICK, ROOT, prose, read_table, write_table

FAULTS = ROOT / "tests/faults"
ADVICE = "give --between straight"
# No network could follow these rows.
pytestmark = pytest.mark.usefixtures("tables_only")


def straight(levels, values, x):
    """By NumPy's own interpolation, one input after the other."""
    shares = [
        np.array([np.interp(wanted, own, hat) for hat in np.eye(len(own))])
        for own, wanted in zip(levels, x.T, strict=True)
    ]
    return values @ shares[0] if len(levels) == 1 else ((values.T @ shares[0]) * shares[1]).sum(0)


def crossed(levels):
    return np.stack(np.meshgrid(*levels, indexing="ij"), -1).reshape(-1, len(levels)) * 1.0


def test_a_tanks_table_is_met_between_its_rows_and_remembered(cli, rough_plots):
    table = (FAULTS / "tank_gap.csv").as_posix()
    recipe = f"[models.m]\ntable='{table}'\ntarget='uno'\neffort='quick'\non='host'\n"
    Path("gmdhgen.toml").write_text(recipe + "between='straight'\nmax_abs_error=0.001\n")
    done = cli("build")
    assert done.status == 0
    assert "straight lines between the rows" in prose(Path("m.h").read_text())
    model, x = gmdhgen.load("m.json"), np.linspace(10, 190, 100_001, dtype=np.float32)
    true = np.interp(x, [10, 20, 180, 190], [0, 0, 60, 60])
    missed = np.abs(CompiledModel(model).predict(x[:, None]) - true).max()
    assert missed <= model.figures()["max_abs_error"] <= 0.001
    assert model.figures()["error_scope"] == "proved"
    found = json.loads(cli("verify", "m.json", table, "--json").out)
    assert found["max_abs_error"] >= missed > model.figures()["max_abs_error_on_rows"]
    cli("report", "m.json", table)
    assert "--between=straight" in "=".join(commands(Path("m.html"), "fit")[0])


def test_a_rough_map_is_advised_straight_lines_and_then_met(cli):
    kpa, rpm = [25, 45, 70, 100, 140], [600, 1000, 1800, 2600, 4000, 6000]
    values = np.loadtxt(FAULTS / "rough_map.csv", delimiter=",", skiprows=1)[:, 1:]
    flags = FAULTS / "rough_map.csv", *QUICK, "--grid=kpa,rpm,ve", "--max-abs-error=1"
    flags += "--arithmetic=fixed16", "--scale=kpa=5", "--scale=rpm=100", "--scale=ve=0.1"
    assert ADVICE in cli("fit", *flags, "--continuous", "-o", "m.json").out
    figures = json.loads(cli("fit", *flags, "--between=straight", "-o", "m.json", "--json").out)
    x = crossed([np.arange(25, 141, 5), np.arange(600, 6001, 100)])
    found = CompiledModel(gmdhgen.load("m.json")).predict(x)
    missed = np.abs(found - straight([kpa, rpm], values, x)).max()
    assert (figures["met"], figures["error_scope"]) == (True, "all_inputs")
    assert missed == pytest.approx(figures["max_abs_error"], abs=1e-5)


def test_a_limit_that_the_rows_leave_open_gives_a_rising_curve_through_them(cli):
    done = cli("build", FAULTS / "five_points.csv", *QUICK, "--exact", "--max-abs-error=100")
    model, (x, y) = gmdhgen.load("five_points.json"), read_table(FAULTS / "five_points.csv")
    predict = CompiledModel(model).predict
    assert not model.met
    assert ADVICE in done.out
    assert float(re.search(r"was largest error ([\d.]+),", done.out)[1]) == pytest.approx(
        model.figures()["max_abs_error"], rel=2e-3
    )
    assert predict(x) == pytest.approx(y, abs=1)
    assert (np.diff(predict(np.linspace(0, 3, 3001)[:, None])) >= 0).all()


def test_the_corner_that_the_rows_imply_is_allowed_for(cli):
    done = cli("build", FAULTS / "knee.csv", *QUICK, "--max-abs-error=2")
    model, x = gmdhgen.load("knee.json"), np.linspace(0, 100, 1001)
    misses = CompiledModel(model).predict(x[:, None]) - np.minimum(2 * x, 79.2 + x / 5)
    assert np.abs(misses).max() <= model.figures()["max_abs_error"] + 0.01
    assert not model.met
    assert "near x=44 " in done.err


@settings(max_examples=25)
@given(
    st.lists(st.integers(2, 7), min_size=1, max_size=2),
    st.sampled_from(["float32", "fixed16", "fixed32"]),
    st.integers(0, 2**32 - 1),
)
def test_the_rows_own_table_is_off_only_by_rounding(shape, arithmetic, seed):
    random = np.random.default_rng(seed)
    # Some rows lie between two counts.
    levels = tuple(
        random.integers(-200, 200) + random.integers(3, 90, n).cumsum() / 2 for n in shape
    )
    values = random.uniform(-1, 1, shape) * random.choice([50, 3000, 30_000])
    rows, names = Dataset(crossed(levels), values.ravel()), ["a", "b"][: len(shape)]
    signature = describe(rows, names, "y", FitOptions(target="uno"))
    if arithmetic != "float32":
        signature = with_scales(signature, rows.x, arithmetic, dict.fromkeys([*names, "y"], 1))
    goal = Goal(Budget(max_abs_error=1), load_target("uno"))
    evaluator = Evaluator(signature, goal, rows, rows, Basis("training", len(rows)), arithmetic)
    points = own_knots(Sheet(evaluator, range(len(shape)), is_free=False), Lattice(levels, values))
    x = crossed([np.arange(np.ceil(own[0]), own[-1] + 0.1) for own in levels])
    true, size = straight(levels, values, x), np.abs(values).max()
    missed = min(np.abs(answers(point.program, x, "ieee") - true).max() for point in points)
    words = {"float32": size / 1000, "fixed16": 0.7 + size / 2000, "fixed32": 0.7}
    assert missed <= words[arithmetic]


@pytest.mark.parametrize(
    ("columns", "flags", "cause"),
    [
        ({"x": [1, 2, 2, 3]}, [], "the rows with x=2 differ"),
        ({"a": [1, 2, 3, 1], "b": [1, 2, 1, 2]}, [], "no row has a=2, b=1"),
        ({"a": [1, 2, 3, 4], "b": [7, 7, 7, 7]}, [], "'b' has fewer than 2 values"),
        ({"x": [1, 2, 3, 4]}, ["--folds=2"], "takes no --folds"),
        ({"x": [1, 2, 3, 4]}, ["--no-exact"], "takes no --no-exact"),
    ],
)
def test_rows_that_have_no_lines_between_them_are_refused(cli, columns, flags, cause):
    write_table("t.csv", columns, y=[1.5, 2.5, 3.5, 5.5])
    assert cli("build", "t.csv", *QUICK, "--between=straight", *flags).refused(cause)
