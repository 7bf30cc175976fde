"""A program written against a release keeps working.

A fact leaves its list only if no manual showed it.
"""

import re
from functools import cache
from pathlib import Path

import pytest

from tests.manual.pages import quoted_words
from tests.pins.surface import PARTS
from tests.toolchains import require_program

# The keys of a measured fit are pinned too.
pytestmark = [pytest.mark.xdist_group("surface"), pytest.mark.usefixtures("measuring")]


@cache
def facts(part):
    if part == "json":
        require_program("cc", "gcc")
        require_program("avr-gcc", "gcc-avr")
    return set(PARTS[part]())


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_was_released_is_gone_or_newly_required(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = facts(part)
    releases = list(Path(__file__).parent.glob("surface-*.txt"))
    assert releases
    for release in releases:
        lines = (line.partition(" ") for line in release.read_text(encoding="utf-8").splitlines())
        released = {fact for kind, _, fact in lines if kind == part}
        assert released
        assert sorted(fact for fact in released - today if " needs " not in fact) == []
        demands = (fact for fact in today - released if " needs " in fact)
        assert [fact for fact in demands if fact.partition(" needs ")[0] in released] == []


def test_the_manual_lists_every_json_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The keys of these are a user's own columns, classes and units.
    by_name = (
        r"(scales|types|labels|parents|recall|classes|units|aliases|inputs|\w+_input|reverses_at)"
    )
    paths = (re.sub(rf"\.{by_name}\.[^.]+", r".\1", fact) for fact in facts("json"))
    keys = {path.rpartition(".")[2] for path in paths}
    assert "cycles_max" in keys
    assert keys - quoted_words("reference/json.md") == set()
