import json
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.model.budget import Budget
from gmdhgen.model.ratios import error_ratio
from gmdhgen.selection.criteria import measure
from gmdhgen.selection.uncertainty import held_out_errors, worse_of
from tests.support import fit_arrays, prose, write_table


def readings(rows, seed):
    """A product of three effects, with 5% of scatter."""
    random = np.random.default_rng(seed)
    levels = [1, 2, 3, 4, 5, 6, 7], [10, 20, 30, 50, 80], [1, 2, 3, 4, 5, 6]
    x = np.column_stack([random.choice(each, rows) for each in levels]).astype(float)
    return x, x[:, 0] ** 2 * x[:, 1] * (3 + x[:, 2]) * random.lognormal(0, 0.05, rows)


def test_the_cautious_end_covers_normal_misses_about_nineteen_times_in_twenty():
    random, true = np.random.default_rng(0), np.arange(200.0)
    found = [held_out_errors(true + random.normal(size=200), true, 1, Budget()) for _ in range(500)]
    assert 0.92 < np.mean([each.rmse_upper >= 1 for each in found]) < 0.98


def test_a_limit_is_held_against_the_cautious_end_or_the_fitted_rows_if_they_are_worse():
    true = np.arange(50.0)
    held = held_out_errors(true + np.random.default_rng(0).normal(size=50), true, 1, Budget())
    middle = (held.rmse + held.rmse_upper) / 2
    assert error_ratio(held, Budget(max_rmse=middle)) > 1
    assert error_ratio(held, Budget(max_rrse=middle / true.std())) > 1
    for own, binding in (0.1, held.rmse_upper), (middle, held.rmse_upper), (9, 9):
        errors = worse_of(held, measure(true + own, true, 1, Budget()))
        assert error_ratio(errors, Budget(max_rmse=1)) == pytest.approx(binding)


def test_a_rigs_error_is_near_its_noise_and_is_stated_with_one_verdict(cli, rough_plots):
    (x, y), (fresh, truth) = readings(200, 0), readings(4000, 1)
    write_table("rig.csv", a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y)
    flags = "build", "rig.csv", "--target=uno", "--effort=quick", "--max-cycles=2000"
    figures = json.loads(cli(*flags, "--json").out)
    true = np.sqrt(np.mean((gmdhgen.load("rig.json").predict(fresh) - truth) ** 2))
    assert true < 1.3 * 0.05 * np.sqrt(np.mean(truth**2))
    assert 0.7 * figures["rmse"] < true < figures["rmse_upper"] < 1.6 * figures["rmse"]

    built = cli(*flags, f"--max-rmse={1.01 * figures['rmse']}", "--continuous")
    verified = cli("verify", "rig.json", "rig.csv")
    assert (built.status, verified.status) == (1, 1)
    cli("report", "rig.json", "rig.csv", "-o", "rig.html")
    errors = gmdhgen.load("rig.json").figures()
    for text in built.out, verified.out, Path("rig.h").read_text(), Path("rig.html").read_text():
        assert f"or up to {errors['rmse_upper']:.4g}" in prose(text.replace("\n *", "\n"))


def test_exact_rows_whose_formula_a_search_finds_are_not_given_to_the_teacher(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (80, 3))
    model = fit_arrays(tmp_path, x, np.abs(x[:, 0] - x[:, 1]) + x[:, 2], max_cycles=1200)
    assert model.figures()["rrse"] < 1e-3
