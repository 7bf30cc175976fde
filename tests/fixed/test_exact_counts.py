"""Counts that outgrow a float's 24 bits stay exact from the file to the C."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.fixed.interface import with_scales
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import answers
from gmdhgen.signature import Column, Signature
from gmdhgen.testing import CompiledModel, assert_fitted_to
from tests.support import ROOT, STRICT, read_table, write_table
from tests.toolchains import require_program

FAULTS = ROOT / "tests/faults"
OPTIONS = {"target": "cortex-m3", "arithmetic": "fixed32", "effort": "quick", "on": "host"}
OPTIONS |= {"method": "layered", "jobs": 1}


@pytest.mark.parametrize(
    ("table", "columns"), [("ticks", ("ticks", "offset")), ("timer", ("note", "period"))]
)
def test_the_stated_error_is_that_of_the_c_on_the_files_counts(cli, table, columns):
    require_program("gcc", "gcc")
    path, scales = FAULTS / f"{table}.csv", dict.fromkeys(columns, 1)
    gmdhgen.fit(path, scales=scales, max_abs_error=1, folds=2, **OPTIONS).save("m.json")
    model, (x, y) = gmdhgen.load("m.json"), read_table(path)
    counts = CompiledModel(model).predict_fixed(x)
    assert model.met
    assert np.abs(counts - y).max() <= model.figures()["max_abs_error"] <= 1
    assert model.verify(path)["max_abs_error"] == np.abs(counts - y).max()
    assert cli("predict", "m.json", path).out.split()[1:] in (
        [f"{count}" for count in counts],
        [f"{count}.0" for count in counts],
    )
    assert_fitted_to(model, path)
    moved = write_table("moved.csv", dict(zip(columns, (x[:, 0] + 1, y), strict=True)))
    with pytest.raises(AssertionError):
        assert_fitted_to(model, moved)
    model.export(host_test=True)
    subprocess.run(["gcc", *STRICT, "m.c", "m_host_test.c"], check=True)
    subprocess.run([Path("a.out").absolute()], check=True, capture_output=True)


def test_a_formulas_range_is_not_moved():
    require_program("gcc", "gcc")
    low, high = 100_000_003, 100_000_203
    model = gmdhgen.fit(
        lambda ticks: (ticks - 100_000_000) * 0.5,
        predict="y",
        ranges={"ticks": (low, high)},
        scales={"ticks": 1, "y": 0.5},
        max_abs_error=0.5,
        **OPTIONS,
    )
    compiled, ticks = CompiledModel(model), np.arange(low, high + 1)
    misses = np.abs(compiled.predict_fixed(ticks) - (ticks - 100_000_000)) / 2
    assert misses.max() == model.figures()["max_abs_error"] <= 0.5
    assert compiled.in_range_fixed([low - 1, low, high, high + 1]).tolist() == [0, 1, 1, 0]


@given(
    st.lists(st.integers(-(2**31), 2**31 - 1), min_size=2, max_size=2, unique=True).map(sorted),
    st.sampled_from([1, 0.5, 0.001, 10]),
)
def test_any_count_of_32_bits_comes_back_as_it_went_in(ends, scale):
    counts = np.array([ends[0], sum(ends) // 2, ends[1]])
    x = counts[:, None] * float(scale)
    columns = [(Column(name, (x.min(), x.max()), (x.min(), x.max())),) for name in "xy"]
    signature = with_scales(Signature(*columns), x, "fixed32", {"x": scale, "y": scale})
    assert signature.inputs[0].count_range == signature.output.count_range == tuple(ends)
    builder = Builder()
    same = integer_program(
        builder.finish(builder.input(0, signature.input_type)), signature, "fixed32"
    )
    assert (np.rint(answers(same, x, "ieee").astype(float) / scale) == counts).all()
