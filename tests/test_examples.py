"""The generated example that is committed stays true."""

import re

import pytest

import gmdhgen
from gmdhgen.model.file import SOUND, read_model
from tests.support import ROOT, read_table, rrse

GENERATED = ROOT / "examples/generated"
MODELS = [
    path
    for folder in ("examples", "docs")
    for path in sorted((ROOT / folder).rglob("*.json"))
    if '"format_version"' in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_an_edit_voids_the_figures_of_every_shipped_model(path, tmp_path):
    assert read_model(path).digest == SOUND
    edited = re.sub(r'(= coefficient) [^"]+', r"\1 3", path.read_text(encoding="utf-8"), count=1)
    (tmp_path / "edited.json").write_text(edited, encoding="utf-8")
    assert gmdhgen.load(tmp_path / "edited.json").figures()["void"]


@pytest.mark.parametrize("name", ["gas_z", "ntc"])
def test_the_generated_example_is_current(name, tmp_path):
    """To refresh it: gmdhgen export examples/generated/NAME.json --out-dir examples/generated"""
    for path in gmdhgen.load(GENERATED / f"{name}.json").export(tmp_path):
        assert path.read_text() == (GENERATED / path.name).read_text()


def test_the_generated_example_keeps_its_error_limit():
    x, y = read_table(ROOT / "examples/gas_z.test.csv")
    assert rrse(gmdhgen.load(GENERATED / "gas_z.json").predict(x), y) <= 0.01
