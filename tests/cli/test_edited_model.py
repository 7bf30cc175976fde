"""Figures belong to a program, and the verdict follows from the figures."""

import json
import re
from pathlib import Path

import pytest

import gmdhgen
from gmdhgen.model.digest import digest_of
from tests.support import ROOT
from tests.toolchains import require_program

SAMPLES = ROOT / "tests/formats"


def chosen(file):
    return file["front"][file["chosen"]]


def change_number(points, pattern):
    """The last one, on the first line that matches."""
    listings = (point["program"]["functions"]["predict"] for point in points)
    lines, at = next(
        (each, at) for each in listings for at, line in enumerate(each) if re.search(pattern, line)
    )
    lines[at] = re.sub(r"\S+$", "126.0", lines[at])


def spoil(file):
    change_number([chosen(file)], "coefficient|constant")


@pytest.fixture
def edited(cli, dew_point):
    def write(edit, source=dew_point / "model.json"):
        file = json.loads(source.read_text())
        edit(file)
        Path("m.json").write_text(json.dumps(file, indent=4, sort_keys=True), newline="\r\n")
        return json.loads(cli("show", "m.json", "--json").out)

    return write


@pytest.mark.parametrize(
    "edit",
    [
        spoil,
        lambda file: change_number(file["front"], "coefficient"),
        lambda file: change_number(file["front"], "entries"),
        lambda file: chosen(file)["errors"].update(rrse=0),
        lambda file: chosen(file)["cost"].update(cycles=1),
        lambda file: file["signature"]["inputs"][0].update(declared=[-99, 99]),
        lambda file: file["signature"]["inputs"].reverse(),
        lambda file: file["target"].update(float_rules="sdcc"),
        lambda file: file["budget"].update(rel_floor=1),
        lambda file: file.update(digest="sound"),
    ],
)
def test_an_edit_voids_the_figures(edited, edit):
    shown = edited(edit)
    assert (shown["void"], shown["met"]) == (True, False)


@pytest.mark.parametrize(
    ("edit", "met"),
    [
        (lambda file: None, True),
        (lambda file: file.update(met=False), True),
        (lambda file: file.pop("digest"), True),
        (lambda file: file["signature"]["inputs"][0].update(unit="degC"), True),
        (lambda file: file["budget"].update(max_rrse=1e-9), False),
        (lambda file: file["budget"].update(max_seconds=1e-6), False),
        (lambda file: file["budget"].update(max_cycles=16), False),
        (lambda file: file["target"].update(clock_hz=1000), False),
        (lambda file: file.update(chosen=0), False),
    ],
)
def test_layout_and_limits_void_nothing_and_the_verdict_follows(cli, edited, edit, met):
    shown = edited(edit)
    assert (shown["void"], shown["met"]) == (False, met)
    gmdhgen.load("m.json").save("again.json")
    assert gmdhgen.load("again.json").met == met
    assert not json.loads(cli("show", "m.json", "--target=stm8", "--point=1", "--json").out)["void"]


def test_no_command_calls_void_figures_met(cli, edited, dew_point, rough_plots):
    require_program("cc", "gcc")
    point = edited(spoil)["front"]
    assert cli("export", "m.json").status == cli("report", "m.json").status == 0
    assert "RRSE" not in Path("m.h").read_text()
    texts = [Path("m.h").read_text(), Path("m.html").read_text(), cli("verify", "m.json").out]
    for flags in ([], ["--point", len(point)], ["--target", "cortex-m3"]):
        texts.append(cli("show", "m.json", *flags).out)
    for text in texts:
        assert "void" in text
        assert not re.search(r"(Budget|is| |<td>) ?met(<|\n| on|\.)", text)
    assert cli("verify", "m.json").status == 1
    assert cli("verify", "m.json", dew_point / "test.csv").status == 1


def test_saving_and_refitting_launder_nothing(cli, edited, dew_point):
    require_program("cc", "gcc")
    table = dew_point / "test.csv"
    edited(lambda file: chosen(file)["errors"].update(rrse=0))
    assert cli("verify", "m.json", table).status == 0
    gmdhgen.load("m.json").save("saved.json")
    assert cli("refit", "m.json", table, "-o", "unit.json", "--blob", "unit.bin").status == 1
    assert not Path("unit.bin").exists()
    assert cli("refit", dew_point / "model.json", table, "-o", "sound.json").status == 0
    void = [gmdhgen.load(f"{name}.json").figures()["void"] for name in ("saved", "unit", "sound")]
    assert void == [True, True, False]


def test_a_unit_of_an_earlier_release_is_judged_by_its_tightened_budget(edited):
    shown = edited(lambda file: file["budget"].update(max_cycles=1), SAMPLES / "unit-v1.json")
    assert (shown["met"], shown["faults"]) == (False, ["over_cost"])


def test_a_header_tells_when_no_digest_covers_its_figures(cli, dew_point):
    for model, is_told in ((SAMPLES / "model-v1.json", True), (dew_point / "model.json", False)):
        assert cli("export", model, "--name=m").status == 0
        assert ("no digest" in Path("m.h").read_text()) == is_told


def test_stored_digests_stay_valid():
    """Users' files hold such digests, so this one must never be renewed."""
    assert digest_of((SAMPLES / "unit-v1.json").read_text()) == (
        "3299a17c797826b12b97489c155507ff65b9f7f42da1f8ee516ad505b3954abe"
    )
