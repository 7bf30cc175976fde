"""`--on target`, held against the written C as the simulator runs it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.chips.target_file import find_source
from gmdhgen.run.chip import run_with, toolchain_of, with_compiler
from gmdhgen.run.harness import Harness
from tests.support import prose, write_table
from tests.toolchains import require_chip

pytestmark = pytest.mark.xdist_group("on_target")

COUNTS = np.arange(200)
ROOT = {"adc": COUNTS, "y": 40 * np.sqrt(COUNTS + 20)}
FIXED = {"arithmetic": "fixed16", "scales": {"adc": 1}, "effort": "quick", "on": "target"}
BUILD = ("build", "root.csv", "--arithmetic=fixed16", "--scale=adc=1", "--effort=quick")


def run_written(chip, name, rows, result, flags=None):
    sources = {f"{name}.{end}": Path(f"{name}.{end}").read_text() for end in "ch"}
    toolchain = with_compiler(toolchain_of(find_source(chip)), None, flags)
    types = {"takes": (rows.dtype,), "gives": (np.dtype(result),)}
    return run_with(toolchain, Harness(sources, f"{name}_eval", rows, np.dtype(result), **types))


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """For a chip with no multiplier, whose bound lies above every input's time."""
    require_chip("attiny85")
    model = gmdhgen.fit(
        ROOT, target="attiny85", max_abs_error=12, polynomial=True, folds=2, **FIXED
    )
    model.save(path := tmp_path_factory.mktemp("measured") / "root.json")
    return path


def edited(path, change):
    content = json.loads(Path(path).read_text())
    change(content)
    Path("edited.json").write_text(json.dumps(content))
    return "edited.json"


def test_a_slow_compiler_gets_a_model_that_it_can_afford(cli):
    require_chip("atmega328p")
    write_table("root.csv", ROOT)
    how = "--target=uno", "--max-cycles=330", "--polynomial", "--folds=2", "--json"
    found = json.loads(cli(*BUILD, *how, "--on=target", "--flags", "-O0").out)
    run = run_written("uno", "root", np.int16(COUNTS[:, None]), np.int16, "-O0")
    assert found["met"] and found["muls"] and found["measured_with"].endswith("-Os -O0")
    assert found["cycles_estimate"] < run.cycles.max() <= found["cycles_bound"] <= 330
    assert (found["flash_bytes"], found["ram_bytes"]) == (run.flash_bytes, run.ram_bytes)
    assert all("measured_with" in point for point in found["front"])
    assert (
        "proved bound" in prose(Path("root.h").read_text()) and "-O0" in Path("root.h").read_text()
    )
    assert cli("export", "root.json", "--check").status == 0
    assert "measured with" in cli("verify", "root.json", "--on=target").err


def test_a_plain_build_measures_where_the_compiler_is_installed(cli, measuring, monkeypatch):
    require_chip("atmega328p")
    write_table("root.csv", ROOT)
    how = *BUILD, "--target=uno", "--max-abs-error=12", "--polynomial", "--folds=2", "--json"
    found = json.loads(cli(*how).out)
    run = run_written("uno", "root", np.int16(COUNTS[:, None]), np.int16)
    assert run.cycles.max() == found["cycles_slowest"] <= found["cycles_bound"] == found["cycles"]
    on_host = json.loads(cli(*how, "--on=host").out)
    monkeypatch.setenv("PATH", "")
    assert json.loads(cli(*how).out) == on_host and "measured_with" not in on_host


def test_verify_holds_any_model_against_its_bound(cli, measured):
    found = json.loads(cli("verify", measured, "--on=target", "--json").out)
    assert found["passed"] and found["cycles_max"] < found["cycles_bound"]

    def tighten(content):
        content["budget"]["max_cycles"] = found["cycles_max"]

    def as_if_estimated(content):
        tighten(content)
        del content["digest"]
        for point in content["front"]:
            del point["measured"]

    assert cli("verify", edited(measured, tighten), "--on=target").status == 1
    assert cli("verify", edited(measured, as_if_estimated), "--on=target").status == 1


def test_an_edited_measurement_is_void_and_names_nothing_that_runs(cli, measured):
    Path("trap").write_text("#!/bin/sh\n: > sprung\n")
    Path("trap").chmod(0o755)

    def change(content):
        content["front"][content["chosen"]]["measured"]["built_with"] = str(Path("trap").resolve())

    shown = json.loads(cli("show", edited(measured, change), "--json").out)
    assert shown["void"] and "cycles_bound" not in shown
    cli("verify", "edited.json", "--on=target")
    assert not Path("sprung").exists()


def test_other_c_than_the_measured_one_claims_no_bound(cli, measured):
    assert "proved bound" in prose(cli("show", measured).out)
    assert "cycles_bound" not in cli("show", measured, "--target=uno", "--json").out
    cli("export", measured, "--coefficients=external")
    assert "estimate" in Path("root.h").read_text()
    assert "measured" not in Path("root.h").read_text()


def test_a_measurement_of_other_c_is_marked_in_the_header(cli, measured):
    Path("own/c").mkdir(parents=True)
    cli("export", measured, "--name=other")
    assert "CAUTION" not in Path("other.h").read_text()
    for banner, is_other in ("/* Ours */", False), ("#pragma GCC optimize 0", True):
        Path("own/c/banner.j2").write_text(banner)
        cli("export", measured, "--templates=own")
        assert ("CAUTION" in Path("root.h").read_text()) == is_other


def test_the_report_says_what_was_measured(cli, measured, rough_plots):
    assert cli("report", measured, "-o", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert "measured with avr-gcc" in page and "not a proved bound" not in page


def test_a_recipe_measures_external_coefficients_with_its_own_compiler(cli):
    require_chip("cortex-m0plus")
    write_table("root.csv", ROOT)
    Path("tools").mkdir()
    Path("tools/my-gcc").write_text(f'#!/bin/sh\nexec {shutil.which("arm-none-eabi-gcc")} "$@"\n')
    Path("tools/my-gcc").chmod(0o755)
    Path("gmdhgen.toml").write_text(
        "[models.root]\ntable='root.csv'\ntarget='stm32g0'\nclock='16MHz'\neffort='quick'\n"
        "arithmetic='fixed16'\nmax_abs_error=80\npolynomial=true\nfolds=2\ncoefficients='external'\n"
        "on='target'\ncompiler='tools/my-gcc'\nflags=['-O2', '-flto']\n"
    )
    found = json.loads(cli("build", "--json").out)["root"]
    assert found["measured_with"].startswith("my-gcc ") and found["cycles_bound"]
    assert f"at most {found['cycles_bound']} cycles" in Path("root.h").read_text()
    assert found["flash_bytes"] > json.loads(cli("show", "root.json", "--json").out)["flash_bytes"]
    shutil.rmtree("tools")
    assert cli("export", "--check").status == 0
    quick = json.loads(cli("verify", "root.json", "--on=target", "--target=pico", "--json").out)
    assert quick["cycles_warm"] < found["cycles_bound"] * 2 < quick["cycles_bound"]


def test_a_float_sine_keeps_its_time_near_zero_too(cli):
    require_chip("cortex-m3")
    Path("f.c").write_text("float sine(float x) { return x - x * x * x / 6 + x / (x + 9); }\n")
    how = "f.c:sine", "--range=x=-1.5:1.5", "--target=cortex-m3", "--effort=quick", "--rows=100"
    limits = "--max-cycles=600", "--max-rrse=20%", "--polynomial"
    found = json.loads(cli("build", *how, *limits, "--on=target", "--json").out)
    rows = np.float32([*np.linspace(-1.5, 1.5, 99), *10.0 ** np.arange(-45, 0)])[:, None]
    cycles = run_written("cortex-m3", "sine", rows, np.float32).cycles
    assert found["cycles_bound"] is None and "float" in found["cycles_bound_reason"]
    assert cycles[:99].max() <= found["cycles_usual"] <= found["cycles"]
    assert cycles.max() <= found["cycles"] <= 1.15 * cycles[:99].max()
    assert found["met"] == (found["cycles"] <= 600)
    assert found["original"]["cycles"] > 400
    shown = cli("show", "sine.json").out.replace("\n", " ")
    assert "The original formula takes" in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--on=host", "--flags=-O2"], "--flags needs --on target"),
        (["--on=target", "--compiler=no-such-gcc"], "no-such-gcc was not found"),
        (["--on=target", "--flags", "-fno-such"], "-fno-such"),
    ],
)
def test_a_slip_is_found_before_the_table_is_read(cli, words, cause):
    require_chip("atmega328p")
    assert cli("build", "absent.csv", "--target=uno", *words).refused(cause)
