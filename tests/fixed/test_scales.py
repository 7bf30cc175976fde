"""The caller's integers."""

import json

import numpy as np
import pytest

from gmdhgen.fixed.interface import with_scales
from gmdhgen.signature import Column, Signature
from tests.fixed.tables import bridge, chill, pressure_of, thermistor
from tests.support import QUICK, write_table

FIXED16 = (*QUICK, "--arithmetic=fixed16", "--max-cycles=500", "--method=layered", "--name=m")


def interface(header):
    """The lines that a caller compiles against."""
    return [line for line in header.read_text().splitlines() if line.startswith(("typedef", "#"))]


@pytest.mark.parametrize("arithmetic", ["fixed16", "fixed32"])
def test_24_bit_counts_go_in_as_they_are_and_hundredths_come_out(arithmetic, fitted, run_c):
    folder, model, _ = fitted(bridge, arithmetic)
    figures = model.figures()
    assert figures["met"]
    assert figures["scales"] == {"raw": 1, "die": 1, "kpa": 0.01}
    assert (figures["input_type"], figures["output_type"]) == ("int32_t", "int32_t")
    rows = np.random.default_rng(5).integers([-(2**23), 0], [2**23, 4096], (2000, 2), np.int32)
    [hundredths] = run_c(folder, rows, "m_predict_fixed(x)")
    assert np.abs(hundredths - 100 * pressure_of(*rows.T)).max() <= 25


def test_fixed32_uses_the_low_bits_of_a_24_bit_count(cli, tmp_path, run_c):
    raw = np.random.default_rng(0).integers(0, 2**24, 2500)
    write_table("scale.csv", raw=raw, mg=0.7 * raw - 1e6 + 2e-9 * raw**2)
    flags = ["--target=rv32imc", "--arithmetic=fixed32", "--scale=mg=0.1", "--max-abs-error=2"]
    assert cli("build", "scale.csv", *flags, "--effort=quick", "--name=m").status == 0
    neighbours = np.arange(9_000_000, 9_000_020, dtype=np.int32)[:, None]
    [tenths] = run_c(tmp_path, neighbours, "m_predict_fixed(x)")
    assert np.diff(tenths) == pytest.approx(7.36, abs=1.5)


def test_with_ranges_and_scales_fitting_again_keeps_the_types_and_scales(cli, tmp_path):
    given = ["--range=t_c=-40:40", "--range=wind=-8:8", "--range=noise=-1:1"]
    given += ["--range=felt_c=-320:320", "--scale=t_c=0.01", "--scale=wind=0.001"]
    given += ["--scale=noise=0.125", "--scale=felt_c=0.01"]
    chill("wide.csv")
    assert cli("build", "wide.csv", *FIXED16, *given).status == 0
    before = interface(tmp_path / "m.h")
    assert "typedef int16_t m_output_t;" in before

    chill("narrow.csv", seed=1, reach=0.1)
    for other in ([], ["--arithmetic=fixed32", "--target=cortex-m3", "--max-cycles=150"]):
        done = cli("build", "narrow.csv", *FIXED16, *given, *other)
        assert done.status == 0
        assert all("no rows cover" in warning for warning in done.err.splitlines())
        assert interface(tmp_path / "m.h") == before


def test_without_them_a_change_of_scale_is_warned_of(cli):
    chill("wide.csv")
    chill("narrow.csv", reach=0.1)
    assert cli("build", "wide.csv", *FIXED16).err == ""
    assert "'t_c' was int16_t counts of" in cli("build", "narrow.csv", *FIXED16).err


def test_a_range_far_from_zero_gets_32_bits(cli):
    hertz = np.random.default_rng(0).uniform(1e6, 1e6 + 50, 2500)
    write_table("quartz.csv", hertz=hertz, t_c=((hertz - 1e6) / 5) ** 2)
    figures = json.loads(cli("build", "quartz.csv", *FIXED16, "--json").out)
    assert (figures["input_type"], figures["output_type"]) == ("int32_t", "int16_t")
    assert figures["rrse"] < 0.005


def test_rows_outside_a_range_are_warned_of_and_count_in_the_error(cli):
    thermistor("table.csv")
    done = cli("build", "table.csv", *FIXED16, "--range=adc=1600:3500", "--json")
    assert "1000 rows outside it will count in the error" in done.err
    assert json.loads(done.out)["rrse"] > 0.2


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        ("t_c=1e-9", ["'t_c'", "too many counts"]),
        ("t_c=1000", ["'t_c'", "within one count"]),
        ("t_c=0", ["--scale"]),
        ("t_c=-0.01", ["--scale"]),
        ("t_c=nan", ["--scale"]),
        ("tc=0.01", ["'tc'", "t_c"]),
    ],
)
def test_a_scale_that_cannot_work_is_refused(scale, words, cli, tmp_path):
    thermistor("table.csv")
    assert cli("build", "table.csv", *FIXED16, f"--scale={scale}").refused(*words)
    assert not (tmp_path / "m.json").exists()


def test_an_undeclared_range_leaves_room_for_new_rows_but_keeps_real_limits():
    random = np.random.default_rng(0)
    even, held = random.uniform(20, 100, 8000), random.uniform(-1, 6, 8000).clip(0.5, 5)
    x = np.column_stack([even, held])
    inputs = tuple(Column(f"x{at}", (each.min(), each.max())) for at, each in enumerate(x.T))
    signature = with_scales(Signature(inputs, (Column("y", (0, 1)),)), x, "fixed32", {})
    (low, high), limits = (column.range for column in signature.inputs)
    assert 19.5 < low < 19.9
    assert 100.1 < high < 100.5
    assert limits == (0.5, 5)
