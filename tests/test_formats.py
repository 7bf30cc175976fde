"""Files that a release stored open whole in every later one. Never regenerate these samples."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from intelhex import IntelHex

import gmdhgen
from gmdhgen.chips.target import load_target
from gmdhgen.ir.operations import OPERATIONS
from gmdhgen.recipe import read_recipe
from tests.support import ROOT, read_table

SAMPLES = ROOT / "tests/formats"
RELEASE = SAMPLES / "release-0.3.0"


@pytest.mark.parametrize(
    "name",
    [
        "model-v1",
        "lot-v1",
        "unit-v1",
        "straight-v1",
        "angles-v1",
        "angles-fixed-v1",
        "inside-v1",
        "inside-bits-v1",
    ],
)
def test_a_stored_model_answers_as_its_c_did(name):
    model = gmdhgen.load(SAMPLES / f"{name}.json")
    x, answers = read_table(SAMPLES / f"{name}.answers.csv")
    assert np.array_equal(model.predict(x), answers.astype(np.float32))


def test_new_units_of_a_stored_lot_suit_the_firmware_in_the_field():
    shipped = IntelHex(io.StringIO((SAMPLES / "unit-v1.hex").read_text())).tobinstr()
    assert gmdhgen.load(SAMPLES / "unit-v1.json").blob() == shipped
    blob = gmdhgen.load(SAMPLES / "lot-v1.json").refit(ROOT / "examples/lot/unit.csv").blob()
    assert (blob[:8], len(blob)) == (shipped[:8], len(shipped))


@pytest.mark.parametrize("name", ["model-v1", "fixed-v1", "lot-v1", "unit-v1"])
def test_a_stored_model_keeps_its_blob_and_structure_id(name):
    blob = dict(map(str.split, (SAMPLES / "blobs-v1.txt").read_text().splitlines()))[name]
    assert gmdhgen.load(SAMPLES / f"{name}.json").blob().hex() == blob


@pytest.mark.parametrize(
    "name",
    [
        "model-v1",
        "fixed-v1",
        "classifier-v1",
        "trees-v1",
        "lot-v1",
        "unit-v1",
        "types-v1",
        "estimated-v1",
        "distilled-v1",
        "board-v1",
    ],
)
def test_a_stored_model_opens_whole_and_keeps_its_listings(tmp_path, name):
    gmdhgen.load(SAMPLES / f"{name}.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (SAMPLES / f"{name}.json").read_text()


@pytest.mark.parametrize("name", ["recipe-v1", "recipe-0.3.0"])
def test_a_stored_recipe_with_every_key_means_what_it_did(monkeypatch, name):
    monkeypatch.chdir(SAMPLES)
    models = read_recipe(Path(f"{name}.toml")).models
    stored = json.loads(Path(f"{name}.settings.json").read_text())
    assert json.loads(json.dumps(models, default=Path.as_posix)) == stored


def test_a_stored_model_of_a_recipe_opens_whole(tmp_path):
    """tests/glue/test_firmware.py holds it against its recipe."""
    gmdhgen.load(sample := SAMPLES / "firmware-v1/fan.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()


def test_a_stored_model_of_straight_lines_keeps_its_verdict():
    model = gmdhgen.load(SAMPLES / "straight-v1.json")
    assert model.met
    assert (model.figures()["exact"], model.figures()["interpolation_allowance"]) == (True, 0)


@pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")
def test_a_stored_unit_with_implied_shapes_keeps_its_answers_and_its_blob(tmp_path):
    model = gmdhgen.load(SAMPLES / "shapes-v1.json")
    x, answers = read_table(SAMPLES / "shapes-v1.answers.csv")
    assert np.array_equal(model.predict(x), answers.astype(np.float32))
    assert model.blob().hex() == (SAMPLES / "blobs-shapes-v1.txt").read_text().split()[1]
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (SAMPLES / "shapes-v1.json").read_text()


@pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")
@pytest.mark.parametrize("name", ["cam", "decay", "flow", "gauge", "ripple", "root"])
def test_a_model_of_0_3_0_opens_whole_and_answers_as_its_c_did(tmp_path, name):
    model = gmdhgen.load(sample := RELEASE / f"{name}.json")
    x, answers = read_table(RELEASE / f"{name}.answers.csv")
    assert model.met
    assert np.array_equal(model.predict(x), answers.astype(np.float32))
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()


@pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")
def test_a_model_of_0_3_0_keeps_its_blob():
    blobs = dict(map(str.split, (RELEASE / "blobs.txt").read_text().splitlines()))
    found = {
        name: gmdhgen.load(RELEASE / f"{name}.json").blob().hex() for name in ("flow", "decay")
    }
    assert found == blobs


def test_the_target_files_of_0_3_0_still_load():
    board, calibrated = (load_target(str(RELEASE / f"{n}.toml")) for n in ("board", "calibrated"))
    assert (board.clock_hz, board.offers("fixed16"), board.offers("fixed32")) == (48e6, True, False)
    assert (calibrated.clock_hz, round(calibrated.t_mul)) == (64e6, 1)


def test_every_operation_has_a_sample():
    texts = "".join(path.read_text() for path in SAMPLES.rglob("*.json"))
    assert set(OPERATIONS) - set(re.findall(r'"v\d+: \w+ = (\w+)', texts)) == set()
