"""Full disks, closed streams, odd file names, and a CC or a target file that has moved on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import QUICK, ROOT, write_table
from tests.toolchains import require_program

MODEL = ROOT / "tests/formats/model-v1.json"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and names")


@on_linux
@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space"), (">&-", "closed")])
def test_output_that_cannot_be_written_gets_one_line(dew_point, redirection, cause):
    words = [sys.executable, "-m", "gmdhgen", "predict", "model.json", "train.csv"]
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *words]
    done = subprocess.run(command, cwd=dew_point, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


@on_linux
def test_a_file_name_need_not_be_utf_8(cli, rough_plots):
    name = os.fsdecode(b"temp\xe9rature.json")
    shutil.copy(MODEL, name)
    assert cli("export", name, "--depfile=m.d").status == 0
    assert b"temp\xe9rature.json:" in Path("m.d").read_bytes()
    assert cli("report", name, "-o", "m.html").status == 0
    assert "rature.json" in Path("m.html").read_text(encoding="utf-8")


def test_an_unbalanced_quote_in_cc_is_named(cli, monkeypatch):
    monkeypatch.setenv("CC", 'gcc "-O2')
    assert cli("verify", MODEL).refused("CC", "quotation")


def test_a_cross_compiler_in_cc_is_passed_over(cli, monkeypatch):
    require_program("avr-gcc", "gcc-avr")
    monkeypatch.setenv("CC", "avr-gcc")
    done = cli("verify", MODEL)
    assert (done.status, done.err.count("CC is passed over")) == (0, 1)


def test_the_check_tells_of_an_edited_target_file(cli):
    write_table("t.csv", x=range(9), y=range(9))
    chip = 'format_version = 1\nclock = "8MHz"\nt_add = 100\nt_mul = {}\n'
    Path("chip.toml").write_text(chip.format(100))
    Path("gmdhgen.toml").write_text(
        '[models.t]\ntable = "t.csv"\ntarget = "chip.toml"\neffort = "quick"\n'
    )
    assert cli("build").status == 0
    assert cli("export", "--check").err == ""
    Path("chip.toml").write_text(chip.format(200))
    done = cli("export", "--check")
    assert (done.status, "differs from chip.toml" in done.out) == (1, True)
    Path("gmdhgen.toml").unlink()
    assert "keeps its own copy" in cli("export", "t.json", "--check").out


def test_the_summary_names_the_columns_and_the_stretches_without_rows(cli):
    volts = [3.38, 3.4, 3.42, 3.44, 3.46, 4.03, 4.05, 4.07, 4.09, 4.11]
    write_table("g.csv", volt=volts, pct=[100 * (each - 3.3) for each in volts])
    done = cli("build", "g.csv", *QUICK, "--range", "volt=3:4.25")
    assert "The output is 'pct', from 'volt'." in done.out
    for text in (done.err, " ".join(Path("g.h").read_text().split("\n * "))):
        assert "'volt' from 3 to 3.38 or from 3.46 to 4.03 or from 4.11 to 4.25" in text
