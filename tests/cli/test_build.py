import json
import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from gmdhgen.model.file import read_model
from gmdhgen.pipeline import verify
from tests.support import QUICK, ROOT, read_table, rrse, write_table
from tests.toolchains import require_chip, require_program

LAYERED = (*QUICK, "--method", "layered")
KEYS = {
    *("met", "sse", "rmse", "rrse", "rae", "max_abs_error", "mdl", "compound_error", "nodes"),
    *("coefficients", "adds", "muls", "cycles", "seconds", "classic_cycles", "flash_bytes"),
}


def test_the_main_job_keeps_both_limits_on_the_chip(cli, tmp_path, measuring):
    require_chip("atmega328p")
    limits = ("--max-rrse", "1%", "--max-time", "0.5ms")
    built = cli("build", ROOT / "examples/gas_z.csv", "--target", "atmega328p", *limits, "--json")
    assert built.status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gas_z.c", "gas_z.h", "gas_z.json"]
    checked = cli("verify", "gas_z.json", ROOT / "examples/gas_z.test.csv", "--on=target", "--json")
    promised, measured = json.loads(built.out), json.loads(checked.out)
    assert promised.keys() >= KEYS
    assert checked.status == measured["mismatches"] == 0
    assert measured["rows"] >= 1000
    assert measured["rrse"] <= 0.01
    assert measured["cycles_max"] <= promised["cycles"] <= min(8000, 1.08 * measured["cycles_max"])


@pytest.mark.parametrize("method", ["grow", "layered"])
def test_every_error_is_that_of_the_program_on_the_validation_table(cli, dew_point, method):
    flags = ("--max-rrse", "5%", "--max-cycles", 2000, "--weight", 0.8, "--method", method)
    test = dew_point / "test.csv"
    done = cli("build", dew_point / "train.csv", *QUICK, *flags, "--validation", test, "--json")
    found, true = json.loads(done.out), read_table(test)[1]
    predicted = np.array(cli("predict", "train.json", test).out.split()[1:], np.float32)
    misses, rows = predicted - true, len(true)
    tables = read_model(Path("train.json")).point.program.core.tables
    fitted = found["coefficients"] + sum(len(table.entries) for table in tables)
    expected = {
        "sse": np.sum(misses**2),
        "rmse": np.sqrt(np.mean(misses**2)),
        "rrse": rrse(predicted, true),
        "rae": np.abs(misses).sum() / np.abs(true - true.mean()).sum(),
        "max_abs_error": np.abs(misses).max(),
        "mdl": (rows * np.log(np.mean(misses**2)) + fitted * np.log(rows)) / 2,
        "compound_error": 0.8 * (rrse(predicted, true) / 0.05) ** 2
        + 0.2 * (found["cycles"] / 2000) ** 2,
        "seconds": found["cycles"] / 16e6,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_a_missed_budget_still_writes_the_model_and_shows_the_way_out(cli, dew_point, tmp_path):
    flags = (dew_point / "train.csv", *QUICK, "--max-rrse", "0.1%", "--arithmetic", "float32")
    missed = cli("build", *flags, "--max-time", "0.06ms")
    assert missed.status == 1
    assert "NOT MET" in (tmp_path / "train.h").read_text()
    shown = json.loads(cli("show", "train.json", "--json").out)
    assert shown["met"] is False
    assert shown["seconds"] <= 0.06e-3
    needed = re.search(
        r"RRSE 0.1% needs about .*?\((\d+) cycles\); 60 us .* gives RRSE", missed.out
    )
    assert any(p["cycles"] == int(needed[1]) and p["rrse"] <= 0.001 for p in shown["front"])


def test_json_is_printed_when_nothing_fits(cli, dew_point):
    done = cli("fit", dew_point / "train.csv", *QUICK, "--max-cycles", 2, "-o", "m.json", "--json")
    assert done.status == 1
    assert json.loads(done.out)["met"] is False
    assert "smallest model needs" in done.err


def test_memory_limits_shape_the_model(cli, dew_point):
    flags = ("fit", dew_point / "train.csv", *QUICK, "--max-cycles", 900, "-o", "m.json", "--json")
    free = json.loads(cli(*flags).out)
    for flag, key in (("--max-flash", "flash_bytes"), ("--max-ram", "ram_bytes")):
        limit = int(0.85 * free[key])
        held = json.loads(cli(*flags, flag, limit).out)
        assert held["met"]
        assert held[key] <= limit
        assert held["rrse"] < 0.15


def test_a_model_too_large_for_the_chip_is_not_met(cli, dew_point, tmp_path, one_layer):
    chip = "clock_hz = 8000000\nt_add = 100\nt_mul = 130\nflash_bytes = 64\n"
    (tmp_path / "small.toml").write_text(chip)
    done = cli("build", dew_point / "train.csv", *LAYERED, "--target=small.toml", "--max-rrse=10%")
    assert done.status == 1
    assert "64 bytes of flash" in done.out


def test_without_a_compiler_build_says_that_it_skipped_the_check(
    cli, dew_point, monkeypatch, one_layer
):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    done = cli("build", dew_point / "train.csv", *LAYERED)
    assert done.status == 0
    assert "skipped the compile check" in done.err


def test_c_that_differs_from_the_simulator_fails_the_checks(cli, dew_point, monkeypatch, one_layer):
    require_program("cc", "gcc")
    honest = verify.sources

    def tampered(model, name):
        return {file: text.replace(" + ", " - ", 1) for file, text in honest(model, name).items()}

    monkeypatch.setattr(verify, "sources", tampered)
    built = cli("build", dew_point / "train.csv", *LAYERED)
    assert (built.status, "check FAILED" in built.err) == (1, True)
    checked = cli("verify", "train.json", "--json")
    assert checked.status == 1
    assert json.loads(checked.out)["mismatches"] > 900


def test_runs_elsewhere_and_with_more_workers_give_the_same_bytes(dew_point, tmp_path):
    x, y = read_table(dew_point / "train.csv")
    results = []
    for run in ("1", "2"):
        folder = tmp_path / f"run {run}"
        folder.mkdir()
        table = write_table(folder / "dew.csv", t=x[:150, 0], rh=x[:150, 1], y=y[:150].round(1))
        command = ["build", table, *QUICK, "--max-cycles=500", "--folds=2", "--jobs", run]
        changed = {"PYTHONHASHSEED": run, "OPENBLAS_NUM_THREADS": run}
        subprocess.run(
            [sys.executable, "-m", "gmdhgen", *command],
            cwd=folder,
            env=os.environ | changed,
            check=True,
        )
        results.append([(folder / f"dew.{suffix}").read_bytes() for suffix in ("json", "c", "h")])
    assert results[0] == results[1]


def test_a_terminal_shows_progress(dew_point, tmp_path):
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 80))
    command = ["fit", dew_point / "train.csv", *LAYERED, "--max-cycles=1500", "--on=host"]
    command += ["-o", tmp_path / "m.json"]
    # A quick machine may finish within the quiet time.
    script = (
        "import runpy, gmdhgen.cli.progress as p; p._QUIET_SECONDS, p._TICK_SECONDS = 0, 0.002; "
        "runpy.run_module('gmdhgen', run_name='__main__')"
    )
    shown = b""
    with subprocess.Popen([sys.executable, "-c", script, *command], stderr=inner) as fit:
        os.close(inner)
        with suppress(OSError):
            while more := os.read(terminal, 4096):
                shown += more
    assert fit.returncode == 0
    assert b"Searching" in shown


def test_new_input_positions_are_warned_of(cli, dew_point, one_layer):
    flags = ("fit", dew_point / "train.csv", *LAYERED, "-o", "m.json")
    assert cli(*flags).err == cli(*flags).err == ""
    assert "['rh', 't_c']" in cli(*flags, "--inputs", "rh,t_c").err


def test_the_clock_turns_time_into_cycles(cli, dew_point):
    flags = ("--clock", "4MHz", "--max-time", "0.5ms", "-o", "m.json", "--json")
    found = json.loads(cli("fit", dew_point / "train.csv", *LAYERED, *flags).out)
    assert found["nodes"] == 1
    assert found["seconds"] == found["cycles"] / 4e6
