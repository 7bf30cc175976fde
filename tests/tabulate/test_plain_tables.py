"""One or two inputs: the table that is designed for them, through its compiled C."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.interpolate import RegularGridInterpolator

import gmdhgen
from gmdhgen.model.file import read_model
from gmdhgen.selection.advice import flash_trade
from gmdhgen.tabulate.profile import Profile
from gmdhgen.testing import CompiledModel

COUNTS = np.arange(4096)
FLOW = 1.5 * np.sqrt(COUNTS)
INTEGERS = {"target": "uno", "arithmetic": "fixed16", "effort": "quick"}


def flow_model(**options):
    options = INTEGERS | {"scales": {"flow": 0.01}, "max_abs_error": 0.2} | options
    return gmdhgen.fit({"adc": COUNTS, "flow": FLOW}, **options)


def largest_error(model):
    return np.abs(CompiledModel(model).predict_fixed(COUNTS) * 0.01 - FLOW).max()


def table_bytes(model):
    return model._file.point.program.core.table_bytes


@pytest.fixture(scope="module")
def flow():
    return flow_model()


def test_a_square_root_keeps_its_limit_on_every_count_in_a_few_products_time(flow):
    assert flow.met
    assert largest_error(flow) <= flow.figures()["max_abs_error"] + 1e-4 <= 0.2001
    assert flow.figures()["cycles"] < 200
    assert flow.figures()["error_scope"] == "all_inputs"


def test_the_other_end_of_the_trade_is_smaller_and_keeps_the_limit_too(flow, cli):
    flow.save("flow.json")
    saved, cycles, point = re.search(
        r"(\d+) bytes less would take (\d+) cycles: gmdhgen export flow.json --point (\d+)",
        cli("show", "flow.json").out,
    ).groups()
    own, other = flow.figures(), flow.figures()["front"][int(point) - 1]
    assert own["flash_bytes"] - other["flash_bytes"] == int(saved) > 0
    assert other["cycles"] == int(cycles)
    assert cli("verify", "flow.json", "--point", point).status == 0


def test_no_smaller_point_is_offered_that_gives_up_a_shape(flow, tmp_path):
    flow.save(stored := tmp_path / "flow.json")
    model = read_model(stored)
    front = [
        point
        if point is model.point
        else replace(point, shapes=replace(point.shapes, overshoots=True))
        for point in model.front
    ]
    assert flash_trade(model, stored)
    assert not flash_trade(replace(model, front=tuple(front)), stored)


def test_tables_take_at_most_a_sixteenth_of_a_small_chip():
    model = flow_model(target="attiny85", max_abs_error=0.1)
    assert 0 < table_bytes(model) <= 8192 / 16


def test_a_limit_on_flash_is_paid_for_in_time(flow):
    room = int(0.8 * flow.figures()["flash_bytes"])
    model = flow_model(max_flash=room)
    assert model.met
    assert model.figures()["flash_bytes"] <= room
    assert largest_error(model) <= 0.2001


def test_a_map_with_uneven_cells_is_found_from_its_samples():
    axes = [0, 13, 30, 42, 59], [0, 20, 31, 39]
    cells = np.random.default_rng(0).uniform(0, 40, (5, 4))
    x = np.indices((60, 40)).reshape(2, -1).T
    y = RegularGridInterpolator(axes, cells)(x)
    scales = {"x0": 1, "x1": 1, "y": 0.01}
    model = gmdhgen.fit(x, y, scales=scales, max_abs_error=0.3, **INTEGERS)
    assert model.met
    assert np.abs(CompiledModel(model).predict_fixed(x) * 0.01 - y).max() <= 0.3001


def test_pieces_without_rows_stay_between_their_neighbours():
    x = np.random.default_rng(0).uniform(0, 6, 3000)
    x = np.where(x > 3, x + 4, x)
    model = gmdhgen.fit(x, np.tanh(x - 2), target="uno", effort="quick", max_rrse="0.05%")
    assert table_bytes(model)
    assert np.abs(model.predict(np.linspace(3, 7, 200)) - 0.9).max() < 0.5


@given(st.integers(0, 20), st.integers(5, 19), st.integers(1, 3))
def test_a_piece_is_predicted_to_miss_by_what_least_squares_leaves(first, width, degree):
    places = np.cumsum(np.random.default_rng(0).uniform(0.5, 2, 40))
    profile = Profile(places, np.sin(places / 4)[:, None], np.full((40, 1), 3.0))
    x = places[first : first + width + 1]
    left = np.sin(x / 4) - np.polynomial.Polynomial.fit(x, np.sin(x / 4), degree)(x)
    expected = pytest.approx([0.9 * 3 * np.ptp(left) / 2, 3 * np.ptp(np.sin(x / 4))], rel=1e-4)
    assert list(profile.piece(first, first + width, degree)) == expected
    assert np.ravel(profile.pieces(x[[0, -1]], degree)) == expected
