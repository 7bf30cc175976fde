"""The page's commands are run as a shell would split them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gmdhgen.cli import flags
from gmdhgen.cli.commands import parsed
from gmdhgen.model.budget import Budget, parse_budget
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.output_options import for_output
from gmdhgen.report.reproduce import CHIP, FITTED_TABLE, VALIDATION, fit_flags
from tests.report.pages import commands
from tests.support import ROOT, write_table
from tests.toolchains import require_chip


def test_the_fit_command_gives_the_same_model_file(cli, pages):
    shutil.copy(pages / "odd.csv", ".")
    cli(*commands(pages / "odd.html", "fit")[0])
    assert Path("again/odd.json").read_bytes() == (pages / "odd.json").read_bytes()


def test_the_other_commands_give_the_same_c_and_page_for_any_point(cli, pages, rough_plots):
    require_chip("atmega328p")
    for name in ("model.json", "test.csv"):
        shutil.copy(pages / name, ".")
    cli("report", "model.json", "test.csv", "--point=3", "--missing=-200", "-o", "first.html")
    page, checks = Path("first.html").read_text(), commands(Path("first.html"), "checks")
    best = json.loads(Path("model.json").read_text())["chosen"] + 1
    assert f"It is point 3 of the shortlist; the fit chose point {best}." in page
    assert re.search(r"Budget NOT met.</strong> Point \d+ of the shortlist keeps every limit", page)
    assert [cli(*words).status for words in checks] == [0, 1, 0]
    assert re.search(r"model (\w{12})", Path("model.c").read_text())[1] in page
    assert Path("model.html").read_text() == page


@pytest.mark.parametrize(
    "given",
    [
        "--target uno --max-abs-error 70%FS --max-time 150us --weight 0.9 --range a=-1:2.5",
        "--target attiny85 --clock 11.0592MHz --max-rmse 0.9 --max-flash 3KB --max-ram 90 --seed 4",
        "--target rv32ec --max-rel-error 90% --rel-floor 5 --max-cycles 9000 --folds 3",
        "--target rp2040 --group run --ignore run --predict a --range a=0:3",
        "--target cortex-m3 --criterion mdl --inputs b,a",
        "--target cortex-m3 --arithmetic fixed32 --range a=0:3",
        "--target uno --arithmetic fixed16 --scale a=0.001 --scale y=1/300",
        f"--target {CHIP} --max-rrse 0.7 --validation {VALIDATION}",
    ],
)
def test_the_flags_bring_back_every_option(cli, given, one_layer):
    a, b, noise = np.random.default_rng(0).uniform(0, 2, (3, 40))
    for name in ("t.csv", VALIDATION):
        write_table(name, run=np.arange(40) // 5, a=a, b=b, y=a * b + noise / 2)
    shutil.copy(ROOT / "tests/formats/target-v1-minimal.toml", CHIP)
    cli("fit", "t.csv", *given.split(), "--method=layered", "--effort=quick", "-o", "first.json")
    again = [word for part in fit_flags(read_model(Path("first.json"))) for word in part]
    cli("fit", "t.csv", *again, "-o", "second.json")
    assert Path("second.json").read_bytes() == Path("first.json").read_bytes()


@given(st.floats(1e-30, 1e30))
def test_a_limit_is_written_so_that_it_reads_back_exactly(pages, limit):
    budget = Budget(max_rrse=limit, max_rmse=limit, max_seconds=limit).at_clock(16_000_000)
    model = replace(read_model(pages / "model.json"), budget=budget)
    words = [word for part in fit_flags(model) for word in part]
    options = flags.fit_options(parsed(["fit", "t.csv", *words, "-o", "m.json"]))
    options = for_output(options, model.signature.output_names, 0)
    assert parse_budget(options, 16_000_000, model.signature.output) == budget


def test_the_fit_command_gives_the_same_classifier(cli, classifier):
    shutil.copy(classifier / "train.csv", FITTED_TABLE)
    cli(*commands(classifier / "classes.html", "fit")[0])
    assert Path("again/classes.json").read_bytes() == (classifier / "classes.json").read_bytes()
