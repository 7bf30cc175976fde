"""Both searches, on tables made from formulas."""

import itertools
import json

import numpy as np
import pytest

import gmdhgen
from gmdhgen.chips.target import load_target
from tests.support import fit_arrays, read_table, rrse
from tests.toolchains import require_chip

both_methods = pytest.mark.parametrize("method", ["grow", "layered"])


def uniform(rows, inputs, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (rows, inputs))


def curved(x):
    return np.exp(x[:, 0]) / (3 + x[:, 1])


def test_a_classic_node_is_the_least_squares_quadratic(tmp_path):
    x = uniform(300, 2).astype(np.float32).astype(float)
    (u, v), y = x.T, curved(x)
    design = np.column_stack([np.ones_like(u), u, v, u * u, v * v, u * v])
    model = fit_arrays(tmp_path, x, y, method="layered", criterion="mdl", max_cycles=2000)
    assert model.predict(x) == pytest.approx(design @ np.linalg.lstsq(design, y)[0], abs=1e-6)


def test_layered_counts_six_coefficients_and_ten_operations_a_node(tmp_path):
    x, chip = uniform(2500, 4), load_target("atmega328p")
    found = fit_arrays(tmp_path, x, curved(x) + x[:, 2] * x[:, 3], method="layered").figures()
    nodes = found["nodes"]
    assert nodes >= 3
    assert (found["coefficients"], found["adds"], found["muls"]) == (
        6 * nodes,
        5 * nodes,
        5 * nodes,
    )
    assert found["classic_cycles"] == nodes * 5 * (chip.t_add + chip.t_mul)


def test_grow_beats_layered_at_equal_cycles(tmp_path):
    x, unseen = uniform(2500, 2), uniform(500, 2, seed=1)
    grown, layered = (
        rrse(
            fit_arrays(tmp_path, x, curved(x), method=m, max_cycles=3200).predict(unseen),
            curved(unseen),
        )
        for m in ("grow", "layered")
    )
    assert grown < min(1e-3, layered / 10)


def test_grow_finds_an_interaction_that_no_input_shows_alone(tmp_path):
    x = 300 + 20 * uniform(2500, 4)
    y = (x[:, 1] - 300) * (x[:, 3] - 300)
    found = fit_arrays(tmp_path, x, y, max_rrse=1e-4).figures()
    assert found["met"]
    assert found["adds"] + found["muls"] <= 5


@both_methods
def test_the_estimate_is_just_above_the_slowest_input(dew_point, method):
    require_chip("atmega328p")
    options = {"target": "atmega328p", "effort": "quick", "max_cycles": 5000, "method": method}
    model = gmdhgen.fit(dew_point / "train.csv", arithmetic="float32", **options)
    measured = model.verify(dew_point / "test.csv", on="target")
    assert measured["mismatches"] == 0
    assert 1 <= model.figures()["cycles"] / measured["cycles_max"] <= 1.15


@both_methods
def test_an_input_far_from_zero_fits_as_well_as_one_near_it(tmp_path, method):
    far = np.float32([101325, 0] + [50, 1] * uniform(2500, 2)).astype(float)
    near = far - [101325, 0]
    y = 2 + near[:, 0] * (0.01 + 3e-4 * near[:, 0] + 0.02 * near[:, 1])
    for x in (near, far):
        model = fit_arrays(tmp_path, x, y, method=method, max_cycles=2500)
        assert rrse(model.predict(x), y) < 1e-6


@both_methods
def test_rescaling_a_column_changes_the_error_little(tmp_path, method, monkeypatch):
    monkeypatch.setattr("gmdhgen.gmdh.layered._MOST_NODES", 4)  # the time allows no more
    x = uniform(2500, 2)
    plain, *rescaled = (
        fit_arrays(
            tmp_path, x * [a, 1], curved(x) * b, method=method, max_rrse="0.05%", max_cycles=4500
        ).figures()
        for a, b in ((1, 1), (1e-7, 1e7), (1e7, 1e-7))
    )
    for scaled in rescaled:
        assert scaled["rrse"] <= max(5e-4, 1.1 * plain["rrse"])
        assert scaled["cycles"] <= 1.25 * plain["cycles"]


@both_methods
@pytest.mark.parametrize("rows", [10, 200])
def test_one_input_and_few_rows(tmp_path, method, rows):
    x = np.linspace(0, 5, rows)
    model = fit_arrays(tmp_path, x, 1 + x - 0.3 * x * x, method=method, max_rrse="0.01%")
    assert model.met
    assert model.predict([0.7, 4.4]) == pytest.approx([1.553, -0.408], abs=1e-4)


@both_methods
def test_constant_duplicate_and_useless_columns_keep_their_positions(tmp_path, method):
    useful, useless = uniform(300, 2).T
    x = np.column_stack([np.full(300, 7.0), useful, useful, useless])
    model = fit_arrays(tmp_path, x, useful**2 + useful, method=method, max_rrse="0.01%")
    assert model.met
    assert model.predict([7, 0.5, 0.5, -0.9]) == pytest.approx([0.75], abs=1e-4)


@both_methods
@pytest.mark.parametrize("value", [0.0, 3.3])
def test_a_constant_output_gives_a_constant(tmp_path, method, value):
    with pytest.warns(gmdhgen.GmdhgenWarning, match="is constant"):
        model = fit_arrays(
            tmp_path, uniform(30, 2), np.full(30, value), method=method, max_rrse="1%"
        )
    assert model.met
    assert model.predict([[0.1, 0.2]]).tolist() == [np.float32(value)]
    assert json.dumps(model.figures(), allow_nan=False)


@both_methods
def test_constant_inputs_give_the_mean(tmp_path, method):
    with pytest.warns(gmdhgen.GmdhgenWarning, match="uses no input"):
        model = fit_arrays(tmp_path, np.ones(8), np.arange(8.0), method=method, criterion="mdl")
    assert model.predict([1.0]) == pytest.approx([3.5])


@pytest.mark.parametrize("noise", [0, 0.1])
def test_noise_inputs_are_not_used(tmp_path, noise):
    x = uniform(2500, 20)
    y = curved(x) + noise * curved(x).std() * np.random.default_rng(1).normal(size=len(x))
    model = fit_arrays(tmp_path, x, y, max_cycles=4000)
    shuffled = np.where(np.arange(20) < 2, x, x[::-1])
    assert np.array_equal(model.predict(shuffled), model.predict(x))
    assert rrse(model.predict(x), curved(x)) < 0.02


@pytest.mark.parametrize("ranges", [{}, {"x0": (-2, 2)}])
def test_the_output_stays_bounded_where_there_is_no_data(tmp_path, ranges):
    t, wobble = uniform(2500, 2).T
    x = np.column_stack([t, t * t + 0.1 * wobble])
    y = np.sin(5 * t) + 0.5 * wobble**3
    model = fit_arrays(tmp_path, x, y, max_cycles=4500, ranges=ranges)
    low, high = ranges.get("x0", (t.min(), t.max()))
    grid = itertools.product(
        np.linspace(low, high, 200), np.linspace(*np.sort(x[:, 1])[[0, -1]], 200)
    )
    outputs = model.predict(list(grid))
    assert y.min() - 2 * np.ptp(y) <= outputs.min() <= outputs.max() <= y.max() + 2 * np.ptp(y)
    assert model.figures()["rrse"] < 0.4


def test_a_small_difference_of_two_large_inputs_is_not_regularised_away(tmp_path):
    common, difference = uniform(2500, 2).T
    x = np.column_stack([100 * common, 100 * common + difference])
    with pytest.warns(gmdhgen.GmdhgenWarning, match="corners"):
        assert fit_arrays(tmp_path, x, difference, max_rrse="0.01%", max_cycles=1500).met


def test_a_limit_on_the_largest_error_steers_the_fit(dew_point):
    x, y = read_table(dew_point / "test.csv")
    options = {"target": "atmega328p", "effort": "quick", "max_cycles": 1800, "polynomial": True}
    steered = gmdhgen.fit(dew_point / "train.csv", max_abs_error="5%FS", weight=1, **options)
    # At the same cost, since either search may leave some of its time unused.
    options["max_cycles"] = 1.02 * steered.figures()["cycles"]
    plain = gmdhgen.fit(dew_point / "train.csv", **options)
    assert np.abs(steered.predict(x) - y).max() < 0.8 * np.abs(plain.predict(x) - y).max()


def test_a_relative_limit_steers_the_fit(tmp_path):
    x = 3 * uniform(2500, 1)[:, 0]
    # A curve would follow this to the last bit, steered or not.
    options = {"max_cycles": 1500, "polynomial": True}
    plain = fit_arrays(tmp_path, x, np.exp(x), **options)
    steered = fit_arrays(tmp_path, x, np.exp(x), max_rel_error="5%", weight=1, **options)
    plain_share, share = (np.abs(m.predict(x) / np.exp(x) - 1).max() for m in (plain, steered))
    assert share < plain_share / 3
    assert steered.figures()["max_rel_error"] == pytest.approx(share, rel=0.2)


def test_the_search_buys_what_is_cheap_on_the_chip(tmp_path):
    x, shares = uniform(2500, 2), []
    for t_add, t_mul in ((100, 900), (900, 100)):
        chip = tmp_path / "chip.toml"
        chip.write_text(f"clock_hz = 8000000\nt_add = {t_add}\nt_mul = {t_mul}\n")
        options = {"target": chip, "max_cycles": 9000, "polynomial": True}
        found = fit_arrays(tmp_path, x, curved(x), **options).figures()
        shares.append(found["adds"] / found["muls"])
    assert shares[0] > shares[1]
