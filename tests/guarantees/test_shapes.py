"""Shapes hold in the compiled C, as checked here without the code that checks them in a fit."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.data.dataset import Dataset
from gmdhgen.ir.builder import Builder
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis, Description
from gmdhgen.pipeline.chips import clocked_target
from gmdhgen.selection.evaluator import Evaluator
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import Column, Implied, Signature
from gmdhgen.testing import CompiledModel
from tests.support import QUICK, ROOT, write_table

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")


def fit(table, **options):
    return gmdhgen.fit(table, target="uno", effort="quick", **options)


def fan(t):
    return min(255, max(60, 60 + (t - 300) * 195 / 400))


def wave(step):
    return 511.5 + 511.5 * math.sin(2 * math.pi * step / 1024)


def header_of(model, folder, **options):
    model.export(folder, name="m", **options)
    return " ".join((folder / "m.h").read_text().replace(" * ", " ").split())


def stated_counts(header):
    found = re.findall(r"(?<!clamped to) (-?\d+) \.\. (-?\d+)", header)
    return [(int(low), int(high)) for low, high in found]


EVERY_COUNT = np.arange(-(2**15), 2**15)
FAN_ROWS = {"t": np.arange(20, 91, 5), "fan": [60] * 5 + [79, 110, 142, 173, 205, 236] + [255] * 4}


@pytest.mark.parametrize(
    ("source", "ranges", "limit", "ends"),
    [
        (fan, {"t": (0, 1000)}, 1, (60, 255)),
        (FAN_ROWS, {"fan": (60, 255)}, 5, (60, 255)),
        (wave, {"step": (0, 1023)}, 2, (0, 1023)),
    ],
)
def test_counts_keep_their_range_and_direction_with_no_flag(tmp_path, source, ranges, limit, ends):
    scales = dict.fromkeys(("step", "wave") if source is wave else ("t", "fan"), 1)
    model = fit(source, ranges=ranges, scales=scales, arithmetic="fixed16", max_abs_error=limit)
    counts = CompiledModel(model).predict_fixed(EVERY_COUNT).astype(int)
    header = header_of(model, tmp_path)
    assert model.met
    assert ends[0] <= counts.min() <= counts.max() <= ends[1]
    assert stated_counts(header) == [(counts.min(), counts.max())]
    assert ("never falls" in header) == (np.diff(counts).min() >= 0) == (source is not wave)


def states_range(model, header, low, high):
    if (scales := model.figures().get("scales")) is None:
        return f"y never leaves {low} to {high}." in header
    [counts] = stated_counts(header)
    return np.multiply(counts, scales["y"]) == pytest.approx([low, high], abs=scales["y"])


def floats_around(*values):
    bits = np.float32(values).view(np.int32)[:, None] + np.arange(-50_000, 50_000, dtype=np.int32)
    return bits.view(np.float32)


def test_a_float_sheet_never_falls_or_leaves_its_range_by_a_bit(tmp_path):
    x = np.arange(1, 22)
    model = fit({"x": x, "y": np.minimum(x * x / 250, 1).round(6)}, exact=True, max_abs_error=0.03)
    rows = np.sort(floats_around(*np.arange(1.5, 20.6, 0.5), 1.01, 20.95), axis=None).clip(1, 21)
    found = CompiledModel(model).predict(rows)
    assert "y never falls" in header_of(model, tmp_path)
    assert np.diff(found).min() >= 0
    assert np.float32(0.004) <= found.min() <= found.max() <= 1


def test_a_peak_between_rows_is_not_cut_off():
    x = np.arange(-0.9, 1, 0.2)
    rows = {"x": x, "y": np.cos(x).round(6)}
    model = fit(rows, max_abs_error=0.003, polynomial=True)
    assert model.met
    assert abs(model.predict([[0.0]])[0] - 1) <= model.figures()["max_abs_error"]
    assert model.figures()["shapes"]["range"][1] == pytest.approx(1, abs=1e-4)


def test_a_float_polynomial_keeps_its_range_and_is_not_said_never_to_fall(tmp_path):
    x = np.arange(0, 101, 10)
    knee = {"x": x, "y": np.minimum(2 * x, 79.2 + 0.2 * x)}
    model = fit(knee, max_abs_error=6, rising=["x"], polynomial=True)
    found = CompiledModel(model).predict(np.sort(floats_around(60, 80, 99.5), axis=None))
    assert np.diff(found).min() < 0
    assert found.max() <= np.float32(99.2)
    assert "never falls" not in header_of(model, tmp_path)
    assert model.figures()["shapes"]["inputs"]["x"]["holds"] is not True


def judged_line(gain, max_cycles=None):
    """The point of gain * x for rows of y = x from 0 to 1, and its largest answer."""
    x, builder = np.linspace(0, 1, 50), Builder()
    line = builder.finish(builder.mul(builder.coefficient(gain), builder.input(0)))
    output = Column("y", (0.0, 1.0), implied=Implied(low=0.0, high=1.0))
    signature, rows = Signature((Column("x", (0.0, 1.0)),), (output,)), Dataset(x[:, None], x)
    goal = Goal(Budget(max_abs_error=0.02, max_cycles=max_cycles), clocked_target("uno", None))
    judge = Evaluator(signature, goal, rows, rows, Basis("training", len(x)))
    point = judge.evaluate(line, Description("line", 1, ()))
    assert goal.accepts(point)
    return point, judge.predictions(point.program, rows).max()


def test_the_range_gives_way_where_its_clamp_alone_would_break_the_time_limit():
    held, top = judged_line(1.01)
    assert (top, held.shapes.overshoots, held.program.core.count("max")) == (1, False, 0)
    free, top = judged_line(1.01, held.cost.cycles - 1)
    assert (top, free.shapes.overshoots) == (np.float32(1.01), True)


def test_a_line_that_is_out_of_range_by_its_last_bits_needs_no_clamp():
    point, top = judged_line(1 + 2**-21)
    assert (top, point.shapes.overshoots, point.program.core.count("min")) == (1, False, 0)


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16"])
def test_a_lot_keeps_its_promised_range_with_any_units_coefficients(tmp_path, arithmetic):
    random, x = np.random.default_rng(0), np.tile(np.linspace(0, 10, 8), 8)
    y = np.repeat(random.normal(10, 0.3, 8), 8) * x + random.normal(0, 0.05, 64)
    rows = {"unit": np.repeat([*"abcdefgh"], 8), "x": x, "y": y}
    ranges = {"x": (0, 14), "y": (-5, 110)}
    model = fit(rows, per_unit="unit", ranges=ranges, arithmetic=arithmetic, max_rmse=0.5)
    unit = model.refit({"x": x[:8], "y": y[:8]})
    assert CompiledModel(unit).predict([13.9]) == pytest.approx(110, abs=1e-4)
    assert states_range(model, header_of(model, tmp_path), -5, 110)


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16"])
def test_a_refit_moves_an_implied_range_but_not_a_promised_one(tmp_path, arithmetic):
    x = np.arange(41.0)
    y = (3 + x * (80 - x) / 16).round(4)
    options = {"ranges": {"y": (-50, 108)}, "arithmetic": arithmetic, "polynomial": True}
    options["scales"] = {"y": 0.02} if arithmetic == "fixed16" else {}
    model = fit({"x": x, "y": y}, max_abs_error=0.5, **options)
    for offset, top in ((2, 105), (6, 108)):
        found = model.refit({"x": x[:30], "y": y[:30] + offset}).predict(x[:, None])
        assert top - 0.6 <= found.max() <= min(top + 0.6, 108)
    assert states_range(model, header_of(model, tmp_path, coefficients="external"), -50, 108)


@pytest.mark.parametrize("name", ["fixed-v1", "tables-fixed-v1", "steps-fixed-v1", "unit-v1"])
def test_a_stored_model_states_a_range_that_it_keeps(tmp_path, name):
    model = gmdhgen.load(Path(ROOT, "tests", "formats", f"{name}.json"))
    header = header_of(model, tmp_path)
    inputs = np.array(re.findall(r"clamped to (-?\d+) \.\. (-?\d+)", header), int)
    shares = np.random.default_rng(0).uniform(-0.2, 1.2, (50_000, len(inputs))).clip(0, 1)
    rows = (inputs[:, 0] + shares * np.ptp(inputs, axis=1)).round().astype(int)
    counts, [(low, high)] = CompiledModel(model).predict_fixed(rows), stated_counts(header)
    assert low <= counts.min() <= counts.max() <= high


def test_a_noisy_gauge_keeps_its_shapes_on_every_count(cli):
    mv = np.arange(3000, 4201)
    pct = np.random.default_rng(0).normal(165 / (1 + np.exp((3600 - mv) / 60)) - 40, 1)
    write_table("gauge.csv", mv=mv, pct=pct)
    shapes = "--rising", "mv", "--clamp", "-40:125", "--pin", "mv=3000:-40"
    fixed = "--arithmetic=fixed16", "--scale=pct=0.01", "--criterion=mdl", "--max-rmse=2.5"
    figures = json.loads(cli("build", "gauge.csv", *QUICK, *shapes, *fixed, "--json").out)
    counts = CompiledModel("gauge.json").predict_fixed(np.arange(-(2**15), 2**15)).astype(int)
    assert (figures["met"], figures["shapes"]["scope"]) == (True, "all_inputs")
    assert np.diff(counts).min() >= 0
    assert counts[2**15 + 3000] == counts.min() == -4000
    assert counts.max() <= 12500
    assert cli("verify", "gauge.json").status == 0

    write_table("unit.csv", mv=mv[::50], pct=pct[::50] + 3)
    cli("refit", "gauge.json", "unit.csv", "-o", "unit.json")
    assert "shapes" not in gmdhgen.load("unit.json").figures()
    assert "not assured" in cli("show", "unit.json").out


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16"])
def test_a_network_keeps_its_shapes_whatever_the_other_inputs_are(arithmetic):
    random, ranges = np.random.default_rng(1), {"a": (0, 10), "b": (1, 2), "c": (1, 3)}
    lows, highs = np.transpose([*ranges.values()])
    x = random.uniform(lows, highs, (2500, 3))
    table = dict(zip(ranges, x.T, strict=True)) | {"y": x[:, 0] * x[:, 1] + 0.5 * x[:, 0] * x[:, 2]}
    shapes = {"rising": ["a"], "clamp": (0, 33), "pin": ["a=0:0"]}
    model = fit(table, ranges=ranges, arithmetic=arithmetic, max_rrse="3%", **shapes)
    lines = np.repeat(random.uniform(lows, highs, (300, 1, 3)), 200, axis=1)
    lines[:, :, 0] = np.linspace(0, 10, 200)
    found = CompiledModel(model).predict(lines.reshape(-1, 3)).reshape(300, 200)
    assert model.met
    assert np.diff(found).min() >= 0
    assert (found[:, 0] == 0).all()
    assert found.max() == 33


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rising=x", "--falling=x"], "both name 'x'"),
        (["--falling=x"], "contradicts --falling x"),
        (["--clamp=0:50"], "y is 81 at x=9"),
        (["--range=y=0:50"], "contradicts --range y=0:50"),
        (["--range=y=0:90", "--clamp=95:99"], "outside the --range"),
        (["--clamp=9:1"], "low to high"),
        (["--clamp=9"], "LO:HI"),
        (["--pin=x=3:20"], "y is 9 at x=3"),
        (["--pin=x=30:1"], "outside 0 to 9"),
        (["--pin=z=3:1"], "'z' is no input"),
        (["--pin=x=3:9", "--clamp=10:90"], "outside --clamp"),
        (["--pin=x=3:9", "--pin=x=4:8", "--rising=x"], "contradict --rising x"),
        (["--pin=x=3:9", "--pin=x=3:8", "--arithmetic=fixed16", "--scale=x=1"], "each other"),
        (["--rising=x", "--per-unit=unit"], "drop --per-unit"),
    ],
)
def test_a_contradiction_is_named(cli, flags, cause):
    x = np.tile(np.arange(10), 6)
    write_table("t.csv", unit=np.repeat([*"abcdef"], 10), x=x, y=x * x)
    assert cli("build", "t.csv", *QUICK, "--inputs=x", "--max-abs-error=1", *flags).refused(cause)
