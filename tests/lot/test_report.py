import json
import re
from pathlib import Path

import pytest

from benchmarks.sensors import grid
from tests.lot.test_fit import lines
from tests.report.pages import commands, rows_of, section, text_of
from tests.support import QUICK, write_table


def test_a_lots_page_rests_on_refitted_units_and_reproduces_the_lot(cli, rough_plots):
    write_table("lot.csv", lines(units=6)[0])
    limits = ("--max-abs-error=0.5%FS", "--max-cycles=5000", "--weight=1")
    cli("fit", "lot.csv", "--per-unit=sn", *QUICK, *limits, "-o=lot.json")
    cli("report", "lot.json", "lot.csv")
    verdict = section("lot.html", "verdict")
    largest = next(row for row in rows_of(verdict) if row[0] == "largest error")
    verified = json.loads(cli("verify", "lot.json", "lot.csv", "--json").out)
    assert "Budget met" in text_of(verdict)
    assert float(largest[3]) == pytest.approx(verified["max_abs_error"], rel=1e-3)
    cli(*commands(Path("lot.html"), "checks")[0])
    assert (
        re.search(r"model (\w{12})", Path("lot.c").read_text())[1] in Path("lot.html").read_text()
    )
    cli(*commands(Path("lot.html"), "fit")[0])
    assert Path("again/lot.json").read_bytes() == Path("lot.json").read_bytes()


def test_a_failed_units_page_says_why_and_reproduces_the_unit(cli, lot_file, new_unit, rough_plots):
    cli("refit", lot_file(), new_unit(grid(3, 3), gain=0.5), "-o=u.json")
    cli("report", "u.json", "unit.csv")
    assert "It lies far outside the lot" in text_of(section("u.html", "verdict"))
    cli(*commands(Path("u.html"), "checks")[0])
    assert re.search(r"model (\w{12})", Path("u.c").read_text())[1] in Path("u.html").read_text()
    cli(*commands(Path("u.html"), "fit")[0])
    assert Path("again/u.json").read_bytes() == Path("u.json").read_bytes()
