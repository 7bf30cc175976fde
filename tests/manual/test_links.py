"""Links lead somewhere, and every page can be reached."""

import re

import pytest

from tests.manual.pages import DOCS, PAGES, prose
from tests.support import ROOT


def links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for linked, anchor in links(page):
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_an_index_lists_every_page():
    indexes = [page for page in PAGES if page.name == "README.md"]
    listed = {linked for index in indexes for linked, _ in links(index)}
    assert {page.resolve() for page in DOCS.rglob("*.md")} - listed == set()


def test_the_pages_that_the_source_names_exist():
    folders = ("gmdhgen", "templates", "targets", "benchmarks", "examples", "tests")
    files = (file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file())
    texts = (file.read_text(errors="ignore") for file in files if file.suffix != ".pyc")
    named = {name for text in texts for name in re.findall(r"\bdocs/[\w/-]+\.(?:md|png)", text)}
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_the_manual_stays_short():
    pages = [ROOT / "README.md", *DOCS.rglob("*.md")]
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) <= 30_000
