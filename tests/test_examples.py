"""What is committed and documented stays true."""

import re
import shlex
import shutil

import numpy as np
import pytest

import gmdhgen
from gmdhgen.cli.main import parser
from tests.support import ROOT, read_table, rrse
from tests.toolchains import require_program

GENERATED = ROOT / "examples/generated"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_generated_example_is_current(tmp_path):
    """To refresh it: gmdhgen export examples/generated/gas_z.json --out-dir examples/generated"""
    for path in gmdhgen.load(GENERATED / "gas_z.json").export(tmp_path):
        assert path.read_text() == (GENERATED / path.name).read_text()


def test_the_generated_example_keeps_its_error_limit():
    x, y = read_table(ROOT / "examples/gas_z.test.csv")
    assert rrse(gmdhgen.load(GENERATED / "gas_z.json").predict(x), y) <= 0.01


def test_the_python_example_runs(tmp_path, monkeypatch):
    require_program("cc", "gcc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/usage.md").read_text(), re.S)[1], {})
    assert (tmp_path / "out/gas_z.c").exists()


def test_documented_commands_have_real_flags():
    blocks = [b for page in PAGES for b in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)]
    commands = re.findall(r"\bgmdhgen ([a-z].*)", "".join(blocks))
    assert len(commands) > 3
    for command in commands:
        assert parser().parse_args(shlex.split(command)).run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / file if file else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_a_model_of_format_version_1_opens_whole_and_answers_as_it_did(tmp_path):
    sample = ROOT / "tests/formats/model-v1.json"
    model = gmdhgen.load(sample)
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()
    x, answers = read_table(ROOT / "tests/formats/model-v1.answers.csv")
    assert np.array_equal(model.predict(x), answers.astype(np.float32))
