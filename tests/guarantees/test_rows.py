"""A limit holds on the rows that were held out, and on every row that the user gave."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.splits import deal
from gmdhgen.ir.simulate import answers
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import read_model
from gmdhgen.selection.audit import Audit
from tests.support import ROOT, read_table

FAULTS = ROOT / "tests" / "faults"
QUICK = {"target": "uno", "effort": "quick"}


def quiet_fit(table, **options):
    with warnings.catch_warnings(action="ignore"):
        return gmdhgen.fit(table, **QUICK | options)


def worst_miss(model, table):
    return np.abs(model.predict(table["x"]) - table["y"]).max()


@pytest.mark.parametrize(
    ("seed", "rows", "odd", "options"),
    [
        (0, 2001, 0.01, {"max_rel_error": 0.05}),
        (1, 9000, 0.06, {"max_abs_error": 0.05, "arithmetic": "float32"}),
        (2, 2001, 0.3, {"max_rel_error": 0.05, "polynomial": True}),
        (3, 9000, 0.3, {"max_abs_error": 0.05, "method": "layered", "max_cycles": 2000}),
    ],
)
def test_verify_passes_whenever_build_says_met(seed, rows, odd, options, one_layer):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 1, rows).astype(np.float32)
    y = 1 + x * x
    # One odd row, which may be fitted, held out, or beyond the rows that a quick fit takes.
    y[random.integers(rows)] += odd
    table = {"x": x, "y": y}
    model = quiet_fit(table, seed=seed, **{"max_cycles": 600} | options)
    assert model.figures()["max_abs_error"] >= worst_miss(model, table)
    assert model.verify(table)["passed"] == model.met


def test_a_steep_end_that_was_held_out_is_fed_back():
    x = np.arange(2100.0)
    table = {"x": x, "y": 100 * np.sqrt(x / 2100)}
    # This seed holds out the row x = 0.
    seed = next(s for s in range(99) if 0 in deal(np.arange(2100), 5, s)[0])
    model = quiet_fit(table, max_abs_error=1.2, polynomial=True, seed=seed)
    assert model.met and worst_miss(model, table) <= 1.2
    assert 315 <= model.figures()["validation_rows"] < 420


def test_the_largest_error_covers_every_row_even_with_no_limit(tmp_path):
    x = np.linspace(0, 1, 2500)
    held = deal(np.arange(2500), 5, 0)[0]
    table = {"x": x, "y": x + (np.arange(2500) == np.setdiff1d(range(1000, 2000), held)[0])}
    quiet_fit(table, max_cycles=400).save(tmp_path / "m.json")
    for point in read_model(tmp_path / "m.json").front:
        misses = np.abs(answers(point.program, x[:, None], "ieee") - table["y"])
        assert point.errors.max_abs_error == pytest.approx(misses.max(), rel=1e-6)
        assert misses.max() > misses[held].max()


def test_with_a_validation_table_a_fitted_row_that_breaks_the_limit_is_a_warning():
    x = np.linspace(0, 1, 50)
    rows = {"x": x, "y": x + 0.3 * (np.arange(50) == 20)}
    with pytest.warns(gmdhgen.GmdhgenWarning, match="on the fitted rows the largest error is"):
        options = {"max_abs_error": 0.2, "arithmetic": "float32", **QUICK}
        model = gmdhgen.fit(rows, validation={"x": x, "y": x}, **options)
    assert model.met and model.figures()["max_abs_error"] <= 0.2 < worst_miss(model, rows)


def test_a_row_that_was_fed_back_is_no_evidence_for_the_mean():
    train, held = (Dataset(np.arange(n)[:, None] * 1.0, np.zeros(n)) for n in (10, 100))
    audit = Audit(train, held, Budget(max_abs_error=1.0))
    audit.first_rows(10)
    fed = audit.breaking_rows(lambda rows: 5.0 * (rows.x[:, 0] == 50))
    assert (fed.x.tolist(), audit.unfitted_held_rows) == ([[50]], 99)
    assert audit.held_errors(0.5 * (np.arange(100) != 50), 1).rmse == 0.5


@pytest.mark.parametrize(
    ("table", "limit"),
    [("held_out_rmse.csv", "--max-rmse=2.2"), ("seven_noisy.csv", "--max-abs-error=0.003")],
)
def test_build_and_verify_give_one_verdict_with_both_figures(cli, table, limit):
    flags = "--target=uno", "--effort=quick", "--arithmetic=float32", "--name=m"
    built = cli("build", FAULTS / table, *flags, limit)
    verified = cli("verify", "m.json", FAULTS / table)
    assert (built.status, verified.status) == (1, 1)
    x, y = read_table(FAULTS / table)
    misses = np.abs(gmdhgen.load("m.json").predict(x) - y)
    figure = np.sqrt(np.mean(misses**2)) if "rmse" in limit else misses.max()
    for text in built.out, verified.out, Path("m.h").read_text():
        stated = [float(each) for each in re.findall(r"(?:RMSE|largest)[\s*]+(\d[\d.]+)", text)]
        assert pytest.approx(figure, rel=1e-3) in stated and "held" in text
