"""Curves and maps, on the terminal and on the page."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import gmdhgen
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.report import report
from gmdhgen.report.front_plot import smaller_points
from gmdhgen.report.wiring import wiring
from tests.support import write_table
from tests.table_models import TENTHS, mixture, stored, thermometer


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16"])
def test_knots_and_values_are_in_the_users_units(cli, arithmetic):
    stored(Path("m.json"), *thermometer(arithmetic))
    [curve] = json.loads(cli("show", "m.json", "--json").out)["tables"]
    assert (curve["name"], curve["inputs"], curve["output"]) == ("curve1", ["adc"], "t_c")
    assert curve["knots"] == [[100, 356, 612, 868, 1124]]
    assert curve["values"] == pytest.approx(np.divide(TENTHS, 10), abs=1e-4)
    printed = cli("show", "m.json").out
    assert re.search(r"^  adc +t_c \(degC\).*\n  100 +-40\b.*\n  356 +-5\b", printed, re.M)
    assert re.search(r"^  curve1\(a\) +the piece", printed, re.M)


def test_the_listed_pieces_give_the_models_answers(cli):
    entries = (0, 300, -200, 900, -500, 100, 1200)
    path = stored(Path("m.json"), *thermometer("fixed16", entries=entries, degree=3))
    [curve] = json.loads(cli("show", path, "--json").out)["tables"]
    t = np.arange(0, 1, 1 / 16)
    for start, piece in zip((100, 612), curve["pieces"], strict=True):
        found = gmdhgen.load(path).predict((start + 512 * t)[:, None])
        assert found == pytest.approx(np.polyval(piece[::-1], t), abs=0.3)


def test_a_long_curve_is_thinned_on_the_terminal_alone(cli):
    path = stored(Path("m.json"), *thermometer("fixed16", entries=tuple(range(513))))
    printed = cli("show", path).out
    assert "65 of its 513 knots" in printed
    assert re.search(r"^  1124 +51.2 ", printed, re.M)
    assert len(json.loads(cli("show", path, "--json").out)["tables"][0]["values"]) == 513


def test_a_map_is_a_grid_and_inner_signals_keep_their_numbers(cli):
    printed = cli("show", stored(Path("m.json"), *mixture("fixed16"))).out
    assert "map1(a, b), by a down and b across" in printed
    assert re.search(r"\| +0 +100 +256\n  0 +\| +0 +5 +20\n  256 +\| +45 +80 +125\n", printed)
    for notation in ("min(a, b)", "max(a, b)", "abs(a)", "curve1(a)", "map1(a, b)"):
        assert f"\n  {notation}  " in printed


def test_the_diagram_has_a_step_for_each_table_and_kink():
    steps = [each.name or each.kind for each in wiring(mixture("fixed16")[1].core, False)[2:]]
    assert steps == ["curve1", "map1", "sum", "min", "abs", "max"]


def test_the_page_draws_the_model_over_its_rows_and_each_table(cli, rough_plots):
    write_table("rows.csv", a=[5, 900], b=[7, 200], y=[20, 800])
    cli("report", stored(Path("m.json"), *mixture("fixed16")), "rows.csv")
    sections = dict(re.findall(r'<section id="(\w+)">(.*?)</sec', Path("m.html").read_text(), re.S))
    assert "<svg" in sections["shape"]
    assert "over the rows" in sections["shape"]
    for name in ("curve1", "map1"):
        assert f">{name}</text>" in sections["tables"]
        assert f">{name}</text>" in sections["network"]


def test_a_point_that_is_only_smaller_is_marked_so(tmp_path, rough_plots):
    model = read_model(stored(tmp_path / "m.json", *thermometer("float32")))
    point = model.point
    cost = replace(point.cost, cycles=point.cost.cycles + 50, flash_bytes=10)
    model = replace(model, front=(point, replace(point, cost=cost)))
    assert smaller_points(model).tolist() == [False, True]
    assert report(model, "m.json", None, None, None).count("slower, but smaller") == 2
