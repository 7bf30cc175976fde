"""An exact table's largest error holds in the corners of its ranges, where it has no rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.data.box import box_points
from gmdhgen.data.coverage import fills_box
from gmdhgen.data.dataset import Dataset
from gmdhgen.formula.box_check import box_check
from gmdhgen.model.budget import Budget
from gmdhgen.signature import Column, Signature
from tests.support import ROOT, read_table

QUICK = {"target": "atmega328p", "effort": "quick"}


def saturation(x):
    return np.tanh(x[:, 0] + 2 * x[:, 1] - x[:, 2])


def rows_of(count, inputs):
    return np.random.default_rng(0).random((count, inputs)).astype(np.float32).astype(float)


def outer_points(x):
    return box_points(np.array([x.min(axis=0), x.max(axis=0)]), 4000, np.random.default_rng(1))


def check_of(x, y):
    columns = [Column(f"c{n}", (own.min(), own.max())) for n, own in enumerate([*x.T, y])]
    signature = Signature(tuple(columns[:-1]), (columns[-1],))
    return box_check(Dataset(x, y), signature, Budget(), "normal")


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        (lambda x: np.sin(3 * x[:, 0] * x[:, 1]) + np.exp(x[:, 2]), rows_of(700, 3)),
        (lambda x: np.tanh(x @ [2, -1, 1, -2]), rows_of(400, 4)),
        (lambda x: -(x[:, 0] ** 0.7) / (x[:, 1] + 1), 1000 ** rows_of(300, 2)),
        (saturation, np.mgrid[:8, :8, :8].reshape(3, -1).T / 8),
    ],
    ids=["smooth", "ridge", "decades", "grid"],
)
def test_the_allowance_covers_the_surrogates_own_error_and_is_small(formula, x):
    points = outer_points(x)
    values, allowance = check_of(x, formula(x)).surrogate.at(points)
    assert np.abs(values - formula(points)).max() < 2 * allowance.max() < 0.02 * np.ptp(values)


def test_noisy_rows_and_inputs_that_move_together_are_judged_on_the_rows_alone():
    x = rows_of(1000, 3)
    assert check_of(x, saturation(x) + np.random.default_rng(1).normal(0, 0.01, 1000)) is None
    x[:, 1] = x[:, 0] + x[:, 1] / 2
    assert check_of(x, saturation(x)) is None
    assert check_of(*read_table(ROOT / "examples/gas_z.csv")) is None


@settings(max_examples=10)
@given(st.integers(2, 5), st.integers(1500, 3000), st.integers(0, 99))
def test_random_rows_fill_their_box_unless_a_corner_of_two_inputs_is_cut_off(inputs, rows, seed):
    x = np.random.default_rng(seed).random((rows, inputs))
    assert fills_box(x)
    assert not fills_box(x[x[:, 0] + x[:, -1] > 0.5])


def test_the_stated_error_is_that_of_the_corners():
    x = rows_of(2100, 3)
    model = gmdhgen.fit(x, saturation(x), max_cycles=1000, **QUICK)
    figures = model.figures()
    # Rounding to integers makes narrow peaks, which a sample misses.
    points = np.vstack([outer_points(x), [*figures["worst_input"].values()]])
    true = np.abs(model.predict(points) - saturation(points)).max()
    assert figures["error_scope"] == "estimated"
    assert true <= 1.1 * figures["max_abs_error"]
    assert figures["max_abs_error"] <= 1.2 * true + 2 * figures["interpolation_allowance"]


def test_a_limit_holds_in_the_corners_for_each_output_of_a_small_table():
    def both(x):
        return np.column_stack([np.exp(x[:, 0] * x[:, 1]), x[:, 0] / (1 + x[:, 1])])

    x = rows_of(100, 2)
    model = gmdhgen.fit(x, both(x), max_abs_error=0.1, folds=2, polynomial=True, **QUICK)
    figures, points = model.figures(), outer_points(x)
    assert figures["met"]
    assert {each["error_scope"] for each in figures["outputs"].values()} == {"estimated"}
    assert np.abs(model.predict(points) - both(points)).max() <= 0.1


def test_a_limit_that_the_rows_cannot_confirm_is_told_of():
    x = rows_of(2100, 2)
    y = np.sqrt(x.sum(axis=1))
    limits = {"max_abs_error": 2e-3, "max_cycles": 700, "polynomial": True, **QUICK}
    with pytest.warns(gmdhgen.GmdhgenWarning, match="too thin for the limit"):
        assert not gmdhgen.fit(x, y, **limits).figures()["met"]
