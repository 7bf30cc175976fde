"""A fit with a float interface and no --arithmetic may work in integers inside."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.fixed.inside import counts_inside
from gmdhgen.model.file import read_model
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host
from gmdhgen.signature import Column, Pin, Shape, Signature
from tests.report.pages import commands
from tests.support import QUICK, STRICT, prose, write_table

OPTIONS = {"target": "uno", "effort": "quick", "exact": False, "continuous": True}
RANDOM = np.random.default_rng(0)
# Far from zero, of both signs, and in whole numbers.
X = np.column_stack(
    [
        RANDOM.uniform(101275, 101375, 2100),
        RANDOM.uniform(-3, 2, 2100),
        RANDOM.integers(9, size=2100),
    ]
).astype(np.float32)


def truth(x):
    pressure, trim, gear = x.astype(float).T
    return (pressure - 101275) / 50 * (4 + trim) + 0.3 * gear


def compiled(model, folder, rows, **options):
    model.export(folder, name="m", **options)
    subprocess.run(["gcc", "-std=c90", *STRICT, "-fsyntax-only", folder / "m.c"], check=True)
    texts = {name: (folder / name).read_text() for name in ("m.h", "m.c")}
    outputs = len(model.figures().get("outputs", "y"))
    return run_harness_on_host(Harness.on_floats(texts, "m", rows, outputs))


@pytest.fixture(scope="module")
def model():
    return gmdhgen.fit(X, truth(X), max_abs_error=0.02, rising=["x0"], clamp=(0, 14.3), **OPTIONS)


def test_it_keeps_the_limit_in_less_time_than_floats(model, tmp_path):
    own = model.figures()
    assert (own["met"], own["arithmetic"], own["works_in"]) == (True, "float32", "fixed16")
    # In floats it takes four sums and two products at least.
    assert own["cycles"] < 4 * 101 + 2 * 122
    # The caller may pass fractions where the rows have none.
    between = X[:300] + np.float32([0, 0, 0.4]) * (X[:300, 2:] < 8)
    assert compiled(model, tmp_path, between) == pytest.approx(truth(between), abs=0.03)


def test_the_header_is_true_beyond_the_ranges(model, tmp_path):
    beyond = np.float32([np.nan, -np.inf, 0, 101200, 101450, 1e30, np.inf])
    rows = np.column_stack([beyond, np.full((7, 2), 1, np.float32)])
    results = compiled(model, tmp_path, rows)
    assert results == pytest.approx([0.3] * 4 + [10.3] * 3, abs=0.1)
    assert len({*results[:4]}) == len({*results[4:]}) == 1
    header = prose((tmp_path / "m.h").read_text())
    assert "works in 16-bit integers inside" in header
    assert "never leaves 0 to 14.299999" in header
    corners = np.float32([[101275, 2, 0], [101375, 9, 99]])
    assert 0 <= min(ends := compiled(model, tmp_path, corners)) < max(ends) <= 14.3


def test_it_never_falls_from_one_float_to_the_next(model):
    rows = np.tile(X[0], (12780, 1))
    rows[:, 0] = 101275 + np.arange(10, 12790) / 128
    assert (np.diff(model.predict(rows)) >= 0).all()


def test_every_command_takes_it(model, cli, rough_plots):
    model.save("m.json")
    write_table("t.csv", dict(zip(("x0", "x1", "x2"), X[:99].T, strict=True)), y=truth(X[:99]))
    assert "works in integers inside" in prose(cli("show", "m.json").out)
    verified = json.loads(cli("verify", "m.json", "t.csv", "--on=target", "--json").out)
    assert verified["met"]
    assert verified["cycles_max"] <= verified["cycles_bound"] <= model.figures()["cycles"]
    assert cli("report", "m.json", "-o", "m.html").status == 0
    assert "--arithmetic" not in commands(Path("m.html"), "fit")[0]


def test_a_unit_is_refitted_and_its_coefficients_may_lie_in_memory(model, tmp_path):
    inside = X[(truth(X) > 2) & (truth(X) < 11)][:200]
    wanted = 1.1 * truth(inside) - 0.4
    unit = model.refit(
        write_table(tmp_path / "u.csv", x0=inside[:, 0], x1=inside[:, 1], x2=inside[:, 2], y=wanted)
    )
    assert compiled(unit, tmp_path, inside) == pytest.approx(wanted, abs=0.02)
    external = compiled(model, tmp_path, inside, coefficients="external")
    assert external.tolist() == model.predict(inside).tolist()
    assert unit.blob()[:8] == model.blob()[:8]


def test_several_outputs_unpack_each_input_once(tmp_path):
    y = np.column_stack([truth(X), 3 - X[:, 1] ** 2])
    model = gmdhgen.fit(X, y, max_rrse="1%", **OPTIONS)
    assert (model.met, model.figures()["works_in"]) == (True, "fixed16")
    assert compiled(model, tmp_path, X[:99]) == pytest.approx(y[:99], abs=0.15)
    model.save(tmp_path / "m.json")
    assert read_model(tmp_path / "m.json").point.program.core.count("unpack") == 3


@pytest.mark.parametrize(
    ("flags", "works_in"),
    [
        ("--max-rrse=1e-6", "float32"),
        ("--max-rrse=1e-6 --target=cortex-m3", "fixed32"),
        ("--max-rrse=1% --arithmetic=float32", "float32"),
        ("--max-rrse=1% --coefficients=external", "float32"),
    ],
)
def test_the_limit_and_the_chip_decide(cli, flags, works_in):
    write_table(
        "t.csv", a=X[:, 1], b=X[:, 2], c=X[::-1, 1], y=1.5 + X[:, 1] * X[::-1, 1].astype(float)
    )
    found = json.loads(cli("build", "t.csv", *QUICK, *flags.split(), "--json").out)
    assert (found["met"], found["works_in"]) == (True, works_in)


def test_a_pin_that_no_count_holds_keeps_a_job_in_floats():
    def counts(value):
        output = Column("y", (0, 1), shape=Shape(pins=(Pin(((0, 0.3),), value),)))
        return counts_inside(
            Signature((Column("x", (-3, 2)),), (output,)), X[:, 1:2], "fixed16", True
        )

    assert counts(0.25).output.shape.pins[0].value == 0.25
    with pytest.raises(OverflowError, match="pin"):
        counts(0.1)


def test_a_constant_is_a_literal():
    with pytest.warns(gmdhgen.GmdhgenWarning, match="constant"):
        model = gmdhgen.fit({"x": X[:, 1], "y": 0 * X[:, 1] + 3.3}, max_abs_error=0.1, **OPTIONS)
    point = model._file.point
    assert [op.kind for op in point.program.core.ops] == ["coefficient"]
    assert model.predict([[0.5]]) == np.float32(3.3)


def test_the_header_says_where_an_input_is_clamped_beyond_the_rows(tmp_path):
    model = gmdhgen.fit({"v": X[:25, 1], "y": 2 * X[:25, 1]}, max_abs_error=0.1, **OPTIONS)
    model.export(tmp_path, "m")
    found = re.search(r"its clamps: v to (\S+) \.\. (\S+)\.\s", (tmp_path / "m.h").read_text())
    low, high = map(float, found.groups())
    below, first, after, before, last, above = model.predict(
        [[-99], [low], [low + 0.05], [high - 0.05], [high], [99]]
    )
    assert below == first < after < before < last == above
