"""What the page says, read from its HTML."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from tests.report.pages import rows_of, section, text_of
from tests.support import QUICK, read_table, rrse, write_table


def test_the_verdict_holds_each_limit_against_the_fit_and_the_table(pages):
    model, (x, y) = gmdhgen.load(pages / "model.json"), read_table(pages / "test.csv")
    verdict = section(pages / "model.html", "verdict")
    rows = {name: cells for name, *cells in rows_of(verdict)}
    limit, at_fit, on_table, _, share, word = rows["RRSE"]
    expected = [model.figures()["rrse"], rrse(model.predict(x), y)]
    assert "Budget met at the fit (error on rows only; time estimated)." in text_of(verdict)
    assert "The error limits also hold on test.csv" in text_of(verdict)
    assert (limit, word) == ("0.5%", "kept")
    assert [float(at_fit[:-1]) / 100, float(on_table[:-1]) / 100] == pytest.approx(expected, 0.01)
    assert float(share[:-1]) / 100 == pytest.approx(max(expected) / 0.005, 0.01)
    assert f"({model.figures()['cycles']} cycles)" in rows["time"][1]


def test_a_missed_budget_shows_the_way_out_and_a_training_table_is_no_test(pages):
    verdict = section(pages / "odd.html", "verdict")
    assert "Budget NOT met. No model reached" in text_of(verdict)
    assert "no independent test" in verdict
    assert [row[0] for row in rows_of(verdict) if "OVER" in row] == ["largest relative error"]
    assert "no independent test" not in section(pages / "model.html", "verdict")


def test_the_worst_rows_are_found_by_their_lines(pages):
    x, y = read_table(pages / "test.csv")
    errors = gmdhgen.load(pages / "model.json").predict(x) - y
    worst = np.argsort(-np.abs(errors))[:10]
    shown = np.char.rstrip(rows_of(section(pages / "model.html", "worst")), "*").astype(float)
    assert shown[:, 0].tolist() == (worst + 2).tolist()
    assert shown[:, 1] == pytest.approx(errors[worst], 1e-3)
    assert shown[:, 4:] == pytest.approx(x[worst], 1e-4)


def test_a_relative_limit_ranks_the_worst_rows(pages):
    x, y = read_table(pages / "odd.csv")
    shares = np.abs(gmdhgen.load(pages / "odd.json").predict(x) / y - 1)
    lines = [int(row[0]) for row in rows_of(section(pages / "odd.html", "worst"))]
    assert lines == (np.argsort(-shares)[:10] + 2).tolist()


def test_rows_far_outside_the_ranges_fail_the_verdict_and_are_marked(cli, pages):
    x, y = read_table(pages / "train.csv")
    x[:2, 0] = 1e30, 500
    write_table("wild.csv", t_c=x[:50, 0], rh=x[:50, 1], dew_c=y[:50])
    # A table stops at its ends, so only a polynomial overflows.
    limits = ["--max-rrse=5%", "--max-time=0.15ms", "--method=layered"]
    cli("fit", pages / "train.csv", *QUICK, *limits, "-o", "model.json")
    done = cli("report", "model.json", "wild.csv")
    verdict = text_of(section("model.html", "verdict"))
    assert done.status == 0
    assert "does not meet its budget on wild.csv" in done.err
    assert "Budget NOT met on wild.csv" in verdict
    assert "Outside the input ranges: 2 rows" in verdict
    assert "not a finite number: 1 row" in section("model.html", "agreement")
    assert [row[4] for row in rows_of(section("model.html", "worst"))[:2]] == ["1e+30*", "500*"]


def test_a_constant_that_fits_exactly_has_a_page(cli):
    write_table("t.csv", x=range(8), y=[2] * 8)
    cli("fit", "t.csv", *QUICK, "--method=layered", "-o", "m.json")
    assert cli("report", "m.json", "t.csv", "-o", "out/page.html").status == 0
    assert "is a constant" in section("out/page.html", "network")
    assert "No limit was given" in section("out/page.html", "verdict")


def test_a_table_without_true_values_gives_the_rest_of_the_page(cli, pages, rough_plots):
    write_table("inputs.csv", t_c=[1, 2], rh=[50, 60])
    assert "no column 'dew_c'" in cli("report", pages / "model.json", "inputs.csv").err
    assert "<svg" not in section("model.html", "agreement")
    assert "2 rows of inputs.csv" in section("model.html", "cost")


def test_any_process_in_any_folder_writes_the_same_bytes(pages, tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfont.size: 20\n")
    command = [sys.executable, "-m", "gmdhgen", "report", pages / "odd.json", pages / "odd.csv"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": "7"}, check=True)
    assert (tmp_path / "odd.html").read_bytes() == (pages / "odd.html").read_bytes()
    assert str(pages) not in (tmp_path / "odd.html").read_text()


def test_the_page_replaces_no_input_and_bad_input_gets_one_line(cli, pages):
    model, table = pages / "model.json", pages / "test.csv"
    assert cli("report", model, table, "-o", table).refused("an input of this command")
    assert cli("report", model, pages / "odd.csv").refused("odd.csv", "no column 't_c'")
    assert cli("report", table).refused("not a model file")
    assert not list(Path().iterdir())


def test_the_front_lists_every_point(pages):
    front = json.loads((pages / "model.json").read_text())["front"]
    rows = rows_of(section(pages / "model.html", "front"))
    assert [row[0] for row in rows] == [str(number + 1) for number in range(len(front))]
    assert [row[-2] for row in rows] == [f"{p['cost']['flash_bytes']} bytes" for p in front]


def test_fixed_point_columns_have_their_types_and_scales(pages):
    t_c, rh, _ = rows_of(section(pages / "fixed16.html", "columns"))
    assert rh == ["x[1]", "rh", "0", "100", "declared", "int16_t", "1/256", "0 to 25600", "yes"]
    assert t_c[4:7] == ["widened", "int16_t", "0.01"]
    assert t_c[7] == " to ".join(str(round(float(end) * 100)) for end in t_c[2:4])


@pytest.mark.parametrize("page", ["model", "odd", "fixed16"])
def test_the_diagram_names_the_signals_of_the_equations(pages, page):
    figure, equations = section(pages / f"{page}.html", "network").split("</figure>")
    assert set(re.findall(r">(n\d+)<", figure)) == set(re.findall(r">(n\d+) =", equations))


def test_python_reports_on_arrays_and_replaces_no_input(pages, tmp_path, rough_plots):
    model, (x, y) = gmdhgen.load(pages / "odd.json"), read_table(pages / "odd.csv")
    with pytest.warns(gmdhgen.GmdhgenWarning, match="does not meet its budget"):
        model.report(tmp_path / "page.html", x, y)
    rows, lines = (
        rows_of(section(p, "worst")) for p in (tmp_path / "page.html", pages / "odd.html")
    )
    assert [row[1:] for row in rows] == [line[1:] for line in lines]
    assert "gmdhgen verify odd.json TABLE" in section(tmp_path / "page.html", "reproduce")
    with pytest.raises(gmdhgen.GmdhgenError, match="an input"):
        gmdhgen.load(pages / "model.json").report(pages / "model.json")
