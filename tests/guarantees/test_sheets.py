"""A few exact rows are all fitted, and the model follows the curve between them."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.exactness import exactness_of
from gmdhgen.data.lattice import lattice_of
from gmdhgen.formula.interpolation import Interpolation
from gmdhgen.testing import CompiledModel
from tests.support import QUICK, read_table, write_table

SHEETS = Path(__file__).with_name("sheets")


def fit(table, **options):
    return gmdhgen.fit(table, target="uno", effort="quick", **options)


def lattice(x, y):
    return lattice_of(Dataset(np.float32(x).astype(float)[:, None], np.array(y, float)), ["x"])


def interpolation(x, y):
    rows = lattice(x, y)
    return Interpolation(rows, np.ones(len(x)), exactness_of(rows))


@pytest.mark.parametrize(
    ("name", "limit"),
    [("ntc_adc", 0.1), ("ohms", 0.5), ("flat_cell", 5), ("nine_rows", 3), ("hot_end", 2.5)],
)
def test_a_sheet_is_met_on_its_rows_and_between_them(name, limit):
    model = fit(SHEETS / f"sheet_{name}.csv", max_abs_error=limit)
    (x, y), predict = read_table(SHEETS / f"sheet_{name}.csv"), CompiledModel(model).predict
    figures = model.figures()
    assert (model.met, figures["exact"], figures["error_scope"]) == (True, True, "rows")
    assert np.abs(predict(x) - y).max() == pytest.approx(figures["max_abs_error_on_rows"])
    assert figures["max_abs_error_on_rows"] <= figures["max_abs_error"]
    between = predict(np.linspace(x[:-1, 0], x[1:, 0], 50).ravel()).reshape(50, -1)
    assert (np.abs(between - (y[1:] + y[:-1]) / 2) <= np.abs(np.diff(y)) / 2 + limit).all()


def test_a_limit_on_the_mean_holds_on_the_rows():
    model = fit(SHEETS / "sheet_exponential.csv", max_rrse="1%")
    x, y = read_table(SHEETS / "sheet_exponential.csv")
    assert model.met
    assert np.sqrt(np.mean((model.predict(x) - y) ** 2)) <= 0.01 * y.std()


def test_five_decades_follow_the_true_curve():
    def lux(ohm):
        return 1.2e7 * ohm**-1.4 + 2e3 * ohm**-0.8

    rows, dense = np.geomspace(100, 1e7, 21), np.geomspace(100, 1e7, 5000)
    model = fit({"ohm": rows, "lux": lux(rows)}, max_rel_error="3%")
    assert model.met
    assert np.abs(model.predict(dense[:, None]) / lux(dense) - 1).max() <= 0.036


def test_a_grid_follows_the_true_surface():
    def cells(count):
        a, b = (v.ravel() for v in np.meshgrid(np.linspace(1, 9, count), np.linspace(0, 2, count)))
        return {"a": a, "b": b}, np.log(a + b) * 10

    (rows, y), (dense, true) = cells(8), cells(200)
    model = fit(rows | {"y": y.round(3)}, max_abs_error=0.3)
    assert (model.met, model.figures()["validation"]) == (True, "sheet")
    assert np.abs(model.predict(dense) - true).max() <= 0.36


def test_a_stretch_without_rows_is_named(cli):
    ranges = "--range=volt=3.0:4.25", "--range=pct=0:100"
    outcome = cli("build", SHEETS / "gauge.csv", *QUICK, *ranges, "--max-abs-error=12")
    assert "taken as exact" in outcome.out
    for text in (outcome.err, Path("gauge.h").read_text()):
        assert "no rows cover 'volt' from 3 to 3.38" in text


def test_rows_too_far_apart_for_the_limit_are_not_met():
    x = np.arange(11.0)
    with warnings.catch_warnings(record=True, action="always") as said:
        model = fit(
            {"x": x, "y": x + 9 * (x > 5)},
            exact=True,
            max_abs_error=1,
            polynomial=True,
            max_cycles=500,
        )
    assert not model.met
    assert any("near x=5." in str(each.message) for each in said)


def test_noisy_rows_are_held_out(cli):
    x = np.arange(20.0)
    write_table("t.csv", x=x, y=(3 * x + np.random.default_rng(0).normal(0, 0.5, 20)).round(2))
    figures = json.loads(
        cli("fit", "t.csv", *QUICK, "--max-rrse=20%", "-o", "m.json", "--json").out
    )
    assert (figures["exact"], figures["validation"]) == (False, "folds")
    assert "taken as noisy" in cli("show", "m.json").out


@pytest.mark.parametrize("rows", [12, 40])
def test_noise_is_told_from_rounding(rows):
    random, x = np.random.default_rng(rows), 5.0 * np.arange(1, rows + 1)
    for power in np.linspace(0.5, 2.5, 10):
        y = 100 * (0.1 + x / x[-1]) ** power
        assert exactness_of(lattice(x, y.round(1))).is_exact
        assert not exactness_of(lattice(x, random.normal(y, 2).round(1))).is_exact


@pytest.mark.parametrize(
    "formula", [np.sqrt, np.cbrt, np.arcsin, lambda x: np.sin(6 * x), lambda x: np.tan(1.4 * x)]
)
@pytest.mark.parametrize("rows", [9, 25])
def test_the_allowance_covers_the_true_curve(formula, rows):
    x, dense = np.linspace(0, 1, rows), np.linspace(0, 1, 2001)[:, None]
    curve = interpolation(x, formula(x))
    assert (
        np.abs(curve.at(dense) - formula(dense[:, 0])).max() <= 1.2 * curve.allowances.max() + 1e-4
    )


@settings(max_examples=15)
@given(st.integers(8, 30), st.floats(0, 1), st.integers(-9, 9), st.integers(1, 9), st.booleans())
def test_the_allowance_covers_a_corner_and_asks_for_a_row_there(rows, share, slope, turn, is_peak):
    corner, x = 1 + share * (rows - 3), np.arange(rows * 1.0)

    def true(x):
        return 100 + slope * x + (-turn if is_peak else turn) * np.maximum(x - corner, 0)

    curve, dense = interpolation(x, true(x).round(4)), np.linspace(0, rows - 1, 1001)[:, None]
    assert (np.abs(curve.at(dense) - true(dense[:, 0])) <= curve.allowance_at(dense) + 0.01).all()
    if 0.05 < corner % 1 < 0.95:
        assert curve.place_to_add(curve.allowances) == pytest.approx((corner,), abs=0.01)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 99)), min_size=3, max_size=12))
def test_a_rising_sheet_is_kept_between_its_rows(steps):
    x, y = np.cumsum(steps, axis=0, dtype=float).T
    curve, dense = interpolation(x, y), np.linspace(x[:-1], x[1:], 9)
    found, room = (at(dense.reshape(-1, 1)).reshape(9, -1) for at in (curve.at, curve.allowance_at))
    assert curve.at(x[:, None]) == pytest.approx(y)
    assert ((y[:-1] - 1e-6 <= found - room) & (found + room <= y[1:] + 1e-6)).all()


@pytest.mark.parametrize(
    ("columns", "flags", "cause"),
    [
        ({"x": [1, 2, 2, 3, 4]}, [], "the rows with x=2 differ"),
        ({"a": [1, 2, 3, 1, 2], "b": [1, 2, 3, 2, 1]}, [], "no row has a=1, b=3"),
        ({"x": [1, 2, 3, 4, 5]}, ["--folds=2"], "takes no --folds"),
    ],
)
def test_what_is_no_sheet_is_refused(cli, columns, flags, cause):
    write_table("t.csv", columns, y=[1.5, 2.5, 3.5, 5.5, 8.5])
    assert cli("build", "t.csv", *QUICK, "--exact", *flags).refused(cause)
