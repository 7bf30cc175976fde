"""Columns that are angles: inputs wrap, and an output's error is taken round the circle."""

import json
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.angles import parse_turn, turn_text
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.unwrapping import likely_turn, unwrapped
from gmdhgen.errors import GmdhgenError
from gmdhgen.model.file import read_model
from gmdhgen.report.misses import Misses
from gmdhgen.report.reproduce import fit_flags
from gmdhgen.testing import CompiledModel
from tests.support import QUICK, ROOT, prose, read_table, write_table

ENCODER = ROOT / "tests/faults/encoder_wrap.csv"
FIT = {"target": "uno", "effort": "quick"}


@pytest.fixture(autouse=True)
def networks_only_by_name(request):
    if "network" not in request.node.name:
        request.getfixturevalue("tables_only")


def apart(one, other, turn):
    """By the chord between the two, which owes nothing to a remainder."""
    chord = np.abs(np.exp(2j * np.pi * np.float64(one) / turn) - np.exp(2j * np.pi * other / turn))
    return np.arcsin(chord / 2) * turn / np.pi


def test_an_encoders_jump_is_named_and_then_met(cli):
    flags = "build", ENCODER, *QUICK, "--max-abs-error", "0.5"
    missed = cli(*flags, "--folds", "2")
    assert missed.status == 1
    assert "--wrap deg=360" in missed.err
    done = cli(*flags, "--wrap", "deg=360")
    assert (done.status, done.err) == (0, "")
    assert "'deg' is an angle with a turn of 360" in done.out
    assert "deg, an angle with a turn of 360" in prose(Path("encoder_wrap.h").read_text())
    x, y = read_table(ENCODER)
    built = CompiledModel("encoder_wrap.json")
    found, between = built.predict(x), built.predict(np.linspace(14, 3997, 5000)[:, None])
    assert 0 <= between.min() <= between.max() < 360
    checked = json.loads(cli("verify", "encoder_wrap.json", ENCODER, "--json").out)
    assert checked["max_abs_error"] == pytest.approx(apart(found, y, 360).max(), rel=1e-4)
    assert checked["max_abs_error"] <= 0.5
    assert cli("show", "encoder_wrap.json").err == ""
    stored = read_model(Path("encoder_wrap.json"))
    assert ["--wrap", "deg=360"] in fit_flags(stored)
    assert np.abs(Misses(stored, Dataset(x, y), np.arange(len(y))).error).max() <= 0.5


def test_a_sheet_of_one_turn_also_holds_across_its_seam():
    """No row lies between 3997 and 14, but those on both sides say what does."""
    angles = {"wrap": {"deg": 360, "count": 4096}, "types": {"count": "int16"}}
    model = gmdhgen.fit(ENCODER, scales={"deg": 0.01}, max_abs_error=0.1, **angles, **FIT)
    assert model.met
    x, y = read_table(ENCODER)
    counts = np.arange(-(2**15), 2**15)
    built, rise = CompiledModel(model), np.unwrap(y[x[:, 0].argsort()], period=360)
    places = np.r_[np.sort(x[:, 0]) - 4096, np.sort(x[:, 0]), np.sort(x[:, 0]) + 4096]
    true = np.interp(counts % 4096, places, np.r_[rise - 360, rise, rise + 360])
    found = built.predict_fixed(counts[:, None])
    assert apart(found / 100, true, 360).max() < 0.13
    assert 0 <= found.min() <= found.max() < 36000
    assert built.in_range_fixed(counts[:, None]).all()


def rotor(count):
    return (count * 48 + 9000 + 300 * np.sin(count * np.pi / 2048 + 1)) % 65536


def test_counts_of_three_turns_are_checked_on_every_input_and_can_be_refitted(tmp_path):
    types, turns = {"count": "uint16", "rotor": "uint16"}, {"count": 4096, "rotor": 65536}
    model = gmdhgen.fit(rotor, types=types, wrap=turns, max_abs_error=12, **FIT)
    counts, figures = np.arange(2**16), model.figures()
    found = CompiledModel(model).predict_fixed(counts[:, None])
    assert (model.met, figures["error_scope"]) == (True, "all_inputs")
    assert figures["max_abs_error"] == pytest.approx(apart(found, rotor(counts), 65536).max())
    assert model.verify(against=rotor)["passed"]

    x = np.arange(0, 4096, 100)
    turned = {"count": x, "rotor": (rotor(x) + 700) % 65536}
    unit = model.refit(write_table(tmp_path / "unit.csv", turned))
    assert apart(unit.predict(counts), rotor(counts) + 700, 65536).max() < 25
    assert unit.figures()["max_abs_error"] < 25
    assert unit.verify(coefficients="external")["mismatches"] == 0


def lean(a):
    return (3 * a + 0.1 * np.sin(a) + 1 + np.pi) % (2 * np.pi) - np.pi


def test_floats_are_proved_round_the_circle_and_meet_at_the_seam():
    model = gmdhgen.fit(lean, wrap={"a": "2pi", "lean": 2 * math.pi}, max_abs_error=0.02, **FIT)
    built, figures = CompiledModel(model), model.figures()
    assert (model.met, figures["error_scope"]) == (True, "proved")
    x = np.linspace(-20, 20, 200_001, dtype=np.float32)[:, None]
    found = built.predict(x)
    assert (
        apart(found, lean(x[:, 0].astype(float)), 2 * np.pi).max()
        <= figures["max_abs_error"] + 2e-5
    )
    assert -np.float32(np.pi) <= found.min() <= found.max() < np.float32(np.pi)
    before, after = built.predict([[-1e-6], [0.0]])
    assert apart(before, float(after), 2 * np.pi) < 2e-5
    assert built.in_range([[-3e38], [7.0], [np.inf], [np.nan]]).tolist() == [1, 1, 0, 0]
    with warnings.catch_warnings(action="error"):
        assert model.predict(x[::100]).tolist() == found[::100].tolist()


def test_noisy_rows_of_any_turn_give_a_model_that_meets_itself():
    random = np.random.default_rng(0)
    deg = random.uniform(0, 1080, 300)
    rows = {"deg": deg, "gain": np.sin(np.radians(deg)) + random.normal(0, 0.1, 300)}
    model = gmdhgen.fit(rows, wrap={"deg": 360}, folds=2, max_rmse=0.125, **FIT)
    assert model.met
    before, after = model.predict([359.9999, 0])
    assert abs(before - after) < 1e-4


def test_a_step_at_the_seam_is_kept():
    model = gmdhgen.fit(
        lambda slot: slot**2 / 100,
        predict="y",
        wrap={"slot": 200},
        types={"slot": "int16", "y": "int16"},
        max_abs_error=2,
        **FIT,
    )
    slots = np.arange(-1000, 1000)
    assert np.abs(model.predict(slots) - (slots % 200) ** 2 / 100).max() <= 2


def q13(t):
    return 8192 * ((t / 300 + np.pi) % (2 * np.pi) - np.pi)


def test_a_network_takes_off_a_turn_that_is_no_whole_number_of_counts():
    model = gmdhgen.fit(
        q13,
        wrap={"q13": "16384*pi"},
        types={"t": "int16", "q13": "int16"},
        ranges={"t": (0, 4000)},
        pin="t=0:0",
        polynomial=True,
        max_abs_error=6,
        **FIT,
    )
    t = np.arange(4001)
    found = CompiledModel(model).predict_fixed(t[:, None])
    assert model.met
    assert model.figures()["max_abs_error"] == pytest.approx(
        apart(found, q13(t), 16384 * np.pi).max()
    )
    assert (found[0], np.abs(found).max() <= 25736) == (0, True)


def test_a_branch_point_is_missed_and_said_to_be():
    east, north = np.random.default_rng(0).uniform(-1, 1, (2, 2500))
    bearing = np.degrees(np.arctan2(east, north)) % 360
    rows = {"east": east, "north": north, "bearing": bearing}
    model = gmdhgen.fit(rows, wrap={"bearing": 360}, max_rmse=0.1, max_flash=1800, **FIT)
    found = model.predict(np.c_[east, north])
    assert 0 <= found.min() <= found.max() < 360
    assert model.figures()["max_abs_error"] == pytest.approx(apart(found, bearing, 360).max(), 1e-3)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(1, 4), st.integers(0, 99))
def test_a_smooth_surface_is_unwrapped_whole_despite_wild_rows(inputs, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (150 * inputs**2, inputs))
    true = x @ random.uniform(-250, 250, inputs) + 40 * np.sin(3 * x[:, 0])
    y = true + random.normal(0, 3, len(x))
    y[:3] += 175
    turns = np.rint((unwrapped(x, y % 360, 360) - true) / 360)
    assert np.ptp(turns[3:]) == 0


@pytest.mark.parametrize("turn", [360, 2 * math.pi, 4096, 65536, 16384 * math.pi, 2400, 1])
@pytest.mark.parametrize("start", [0, -0.5])
@pytest.mark.parametrize("inputs", [1, 2])
def test_the_turn_is_found_from_the_jumps(turn, start, inputs):
    x = np.random.default_rng(1).random((300 * inputs**3, inputs))
    shares = 0.3 + 1.4 * x[:, 0] + 0.05 * np.sin(7 * x[:, -1])
    assert likely_turn(Dataset(x, (shares % 1 + start) * turn)) == turn


@pytest.mark.parametrize(
    "curve",
    [
        lambda x, noise: 255.0 * (x > 0.5),
        lambda x, noise: 360 * (x > 0.5) + 4 * noise,
        lambda x, noise: 100 * x + 260 * (x > 0.5),
        lambda x, noise: 360 * x,
        lambda x, noise: 90 * noise,
        lambda x, noise: 1 / (x - 0.5003),
    ],
)
def test_no_turn_is_found_in_a_step_or_in_noise(curve):
    x, noise = np.linspace(0, 1, 300), np.random.default_rng(0).normal(size=300)
    assert likely_turn(Dataset(x[:, None], curve(x, noise))) is None


@pytest.mark.parametrize("text", ["360", "2pi", "16384pi", "6.283", "0.5pi"])
def test_a_turn_is_written_as_it_was_given(text):
    assert turn_text(parse_turn(text)) == text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wrap": {"dge": 360}}, "'dge' is no input or output"),
        ({"wrap": {"deg": "a lot"}}, "write it like deg=360"),
        ({"wrap": {"deg": 0}}, "above zero"),
        ({"wrap": 360}, "by column"),
        ({"max_rel_error": "1%"}, "is an angle; use --max-abs-error"),
        ({"rising": ["count"]}, "takes no --rising"),
        ({"ranges": {"deg": (0, 90)}}, "a whole turn of 360"),
        ({"scales": {"count": 1, "deg": 100}}, "too few counts"),
        ({"family": "bayes"}, "--wrap needs --family gmdh"),
    ],
)
def test_what_cannot_hold_of_an_angle_is_refused(options, cause):
    with pytest.raises(GmdhgenError, match=cause):
        gmdhgen.fit(ENCODER, **{"wrap": {"deg": 360}, **FIT, **options})
