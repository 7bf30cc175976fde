"""One unit's coefficients, and its verdict."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from benchmarks.sensors import anywhere, grid
from tests.support import QUICK, ROOT, read_table, write_table

EXAMPLE = ROOT / "examples/lot"
ANYWHERE = anywhere(100, np.random.default_rng(0))
pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16", "fixed32"])
def test_nine_points_are_enough_and_the_c_does_not_change(cli, lot_file, arithmetic):
    refit = cli("refit", lot_file(arithmetic), EXAMPLE / "unit.csv", "-o", "unit.json", "--json")
    figures = json.loads(refit.out)
    assert (refit.status, figures["unit"], figures["faults"]) == (0, "S101", [])
    for coefficients in ("literal", "external"):
        unit = gmdhgen.load("unit.json")
        checked = unit.verify(EXAMPLE / "unit.test.csv", coefficients=coefficients)
        assert checked["passed"]
        assert 0.2 < checked["max_abs_error"] / figures["max_abs_error"] < 1.5
    cli("refit", "unit.json", EXAMPLE / "unit.test.csv", "-o", "again.json")
    for model, folder in ((lot_file(arithmetic), "a"), ("unit.json", "b"), ("again.json", "c")):
        cli("export", model, "--coefficients=external", "--name=m", "--out-dir", folder)
    for file in ("m.h", "m.c"):
        assert len({Path(folder, file).read_text() for folder in "abc"}) == 1


def test_fewer_points_than_coefficients_can_do(lot_file, new_unit):
    model = gmdhgen.load(lot_file())
    unit, test = model.refit(new_unit(grid(3, 2))), new_unit(ANYWHERE, "test.csv")
    true = np.loadtxt(test, delimiter=",", skiprows=1, usecols=3)
    assert model.figures()["coefficients"] > 6
    assert (
        np.abs(unit.predict(test) - true).max() < 2 < 10 < np.abs(model.predict(test) - true).max()
    )


@pytest.mark.parametrize(
    ("conditions", "changes", "fault", "words"),
    [
        (grid(5, 7), {"noise": 30}, "over_limit", "misses the error limit"),
        (grid(5, 7), {"gain": 0.5}, "far_from_lot", "far outside the lot"),
        (grid(1, 2), {}, "over_limit", "misses the error limit"),
        (grid(1, 40), {}, "over_limit", "misses the error limit"),
    ],
)
def test_a_unit_that_fails_says_why_and_gets_no_blob(
    cli, lot_file, new_unit, conditions, changes, fault, words
):
    command = ("refit", lot_file(), new_unit(conditions, **changes), "-o=u.json", "--blob=u.bin")
    refit = cli(*command)
    assert refit.status == 1
    assert words in refit.out
    assert "u.bin was NOT written" in refit.err
    assert not Path("u.bin").exists()
    assert fault in json.loads(cli("show", "u.json", "--json").out)["faults"]
    assert cli("verify", "u.json").status == 1
    assert cli(*command, "--force").status == 1
    assert Path("u.bin").read_bytes() == gmdhgen.load("u.json").blob()


def test_a_coefficient_out_of_bounds_is_never_written(cli, lot_file, new_unit):
    table = new_unit(grid(5, 7), gain=0.2)
    refit = cli("refit", lot_file("fixed32"), table, "-o=u.json", "--blob=u.bin", "--force")
    assert refit.status == 1
    assert "outside the bounds" in refit.out
    assert [*Path().glob("u.*")] == []
    with pytest.raises(gmdhgen.GmdhgenError, match="outside the bounds"):
        gmdhgen.load(lot_file("fixed32")).refit(table)


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16"])
def test_without_a_lot_only_points_to_spare_are_evidence(cli, arithmetic):
    def table(name, count, gain=1.0, offset=0.0, reach=1.0):
        x = np.linspace(0.01, reach, count)
        return write_table(name, x=x, y=0.3 + offset + gain * np.sin(2 * x))

    limits = ("--max-abs-error=0.002", "--arithmetic", arithmetic, "--criterion=mdl")
    assert cli("fit", table("t.csv", 60), *QUICK, *limits, "--polynomial", "-o=m.json").status == 0
    assert cli("refit", "m.json", table("u.csv", 25, 1.01, 0.004), "-o=u.json").status == 0
    x, y = read_table(table("test.csv", 101, 1.01, 0.004))
    assert np.abs(gmdhgen.load("u.json").predict(x) - y).max() < 0.002
    for few in (table("few.csv", 3, 1.01, 0.004), table("near.csv", 25, 1.01, 0.004, 0.3)):
        refit = cli("refit", "m.json", few, "-o=few.json")
        assert refit.status == 1
        assert "too few" in refit.out
        assert cli("verify", "few.json", few).status == 1
    cli("refit", "m.json", "few.csv", "-o=few.json")
    assert np.abs(gmdhgen.load("few.json").predict(x) - y).max() < 0.004
    for model, folder in (("m.json", "a"), ("u.json", "b")):
        cli("export", model, "--coefficients=external", "--name=m", "--out-dir", folder)
    assert Path("a/m.c").read_text() == Path("b/m.c").read_text()
    assert gmdhgen.load("u.json").verify("test.csv", coefficients="external")["passed"]


def test_a_tray_gets_a_table_of_verdicts(cli, lot_file):
    text = (EXAMPLE / "tray.csv").read_text()
    Path("tray.csv").write_text(text.replace("S102", "=../1+1").replace("S103", "007"))
    flags = ("--per-unit=serial", "-o=out", "--blob=out/{unit}.hex")
    refit = cli("refit", lot_file(), "tray.csv", *flags)
    with Path("out/verdicts.csv").open() as file:
        verdicts = {row["serial"]: row for row in csv.DictReader(file)}
    assert refit.status == 1
    assert "5 of 6 units pass" in refit.out
    assert [name for name, row in verdicts.items() if row["verdict"] == "fail"] == ["S104"]
    assert "far_from_lot" in verdicts["S104"]["faults"]
    assert {"'=../1+1", "007"} < verdicts.keys()
    blobs = {path.stem for path in Path("out").glob("*.hex")}
    assert blobs == {"S101", "%3D..%2F1%2B1", "007", "S105", "S106"}
    assert len([*Path("out").glob("*.json")]) == 6
    cli("refit", lot_file(), "tray.csv", "--per-unit=serial", "-o=alone.csv")
    assert Path("alone.csv").read_text() == Path("out/verdicts.csv").read_text()


@pytest.mark.parametrize(
    ("table", "flags", "words"),
    [
        ("tray.csv", ("-o=u.json",), ("names 6 units", "--per-unit")),
        ("tray.csv", ("-o=out", "--per-unit=serial", "--blob=u.bin"), ("{unit}",)),
        ("tray.csv", ("-o=u.json", "--per-unit=serial"), ("folder",)),
        ("tray.csv", ("-o=tray.csv", "--per-unit=serial"), ("is an input",)),
        ("unit.csv", ("-o=m.json",), ("is an input",)),
        ("unit.csv", ("-o=u.json", "--blob=u.json"), ("another output",)),
        ("unit.csv", ("-o=u.json", "--blob=u.bin", "--address=16"), ("Intel HEX",)),
        ("unit.csv", ("-o=u.json", "--blob=u.hex", "--address=-1"), ("not an address",)),
    ],
)
def test_bad_usage_is_refused(cli, lot_file, table, flags, words):
    Path("m.json").write_bytes(lot_file().read_bytes())
    Path(table).write_bytes((EXAMPLE / table).read_bytes())
    assert cli("refit", "m.json", table, *flags).refused(*words)
    assert len([*Path().iterdir()]) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored, point: point["spread"]["factor"].pop(),
        lambda stored, point: point["program"]["bounds"].pop(),
        lambda stored, point: point["program"]["bounds"].__setitem__(1, [-32767, 32767]),
        lambda stored, point: stored.pop("lot"),
        lambda stored, point: stored["lot"]["probes"][0].pop(),
    ],
)
def test_a_damaged_lot_is_refused(cli, lot_file, damage):
    stored = json.loads(lot_file("fixed16").read_text())
    damage(stored, stored["front"][stored["chosen"]])
    Path("m.json").write_text(json.dumps(stored))
    assert cli("export", "m.json").refused("damaged")


def test_refit_loads_no_scipy(lot_file, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "gmdhgen", "refit", lot_file()]
    command += [EXAMPLE / "unit.csv", "-o", tmp_path / "u.json"]
    assert "scipy" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr


def test_the_lots_mean_as_literals_is_warned_of(cli, lot_file):
    assert cli("export", lot_file()).err == ""
    assert "only for refitted units" in cli("export", lot_file(), "--coefficients=literal").err
