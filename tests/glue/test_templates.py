"""A user's own templates."""

import json
import re
from pathlib import Path

import pytest

from tests.glue.tools import MODELS, files_here
from tests.support import ROOT
from tests.toolchains import require_program

MODEL = MODELS / "dew_point.json"


def override(name, content):
    path = Path("style", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_banner_saved_on_windows_heads_every_c_file_and_changes_nothing_else(cli):
    override("c/banner.j2", "/* © Us: {{ file }}\r\n */\r\n".encode("utf-8-sig"))
    export = ("export", MODEL, "--layout=arduino", "--host-test", "--out-dir")
    cli(*export, "ours", "--templates", "style")
    cli(*export, "plain")
    files = [path for path in Path("plain").rglob("*") if path.is_file()]
    assert len(files) == 8
    for plain in files:
        banner = "" if plain.stem == "library" else f"/* © Us: {plain.name}\n */\n"
        assert Path("ours", *plain.parts[1:]).read_bytes() == banner.encode() + plain.read_bytes()


def test_the_documented_context_reaches_every_template(cli):
    page = (ROOT / "docs/guides/house-style.md").read_text().partition("## The context")[2]
    names = re.findall(r"^\| `([\w.]+)`", page.partition("\n## ")[0], re.M)
    assert len(names) == 7
    column = "{{ model.inputs[1].%s }}|" * 5 % ("name", "unit", "description", "low", "high")
    for template in ("c/model.h.j2", "c/self_test.c.j2"):
        override(template, column + "".join(f"{{{{ {name} }}}}" for name in names))
    assert cli("export", MODEL, "--self-test", "--templates", "style").status == 0
    for file in ("dew_point.h", "dew_point_self_test.c"):
        assert Path(file).read_text().startswith("rh|%|relative humidity|20.0|100.0|dew_point")


def test_users_text_cannot_close_a_banners_comment(cli):
    stored = json.loads(MODEL.read_text())
    stored["signature"]["outputs"][0]["description"] = "a */ b\nc"
    Path("m.json").write_text(json.dumps(stored))
    override("c/banner.j2", "/* {{ model.output.description }} */")
    cli("export", "m.json", "--templates", "style")
    assert Path("m.c").read_text().startswith("/* a * / b\\nc */\n")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("banner.j2", "", ["overrides no template", "did you mean 'c/banner.j2'"]),
        ("c/banner.j2", "\n{{ nmae }}", ["banner.j2: line 2", "'nmae' is undefined"]),
        ("c/model.c.j2", "\n\n{% if %}", ["model.c.j2: line 3", "Expected an expression"]),
        ("c/banner.j2", "{{ 1 / 0 }}", ["banner.j2: line 1", "division by zero"]),
        ("c/banner.j2", '{% include "LICENCE" %}', ["line 1", "no template 'LICENCE'"]),
        ("c/banner.j2", "©".encode("latin-1"), ["banner.j2", "not UTF-8"]),
        ("c/model.c.j2", '{% include "c/model.c.j2" %}', ["model.c.j2", "recursion"]),
    ],
)
def test_a_faulty_template_gets_one_line_and_nothing_is_written(cli, name, content, words):
    override(name, content)
    assert cli("export", MODEL, "--templates", "style").refused(*words)
    assert files_here() == ["style"]


def test_verify_runs_the_c_of_the_overrides(cli):
    require_program("cc", "gcc")
    override("c/timed.j2", "{{ entry.head(false) }} { return {{ entry.parameters[0] }}; }\n")
    assert cli("verify", MODEL, "--templates", "style").status == 1
    assert cli("verify", MODEL).status == 0
