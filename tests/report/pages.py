"""Reads a page's HTML."""

import html
import re
import shlex
from pathlib import Path


def section(page, name):
    return re.search(f'<section id="{name}">(.*?)</section>', Path(page).read_text(), re.S)[1]


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def rows_of(markup):
    rows = re.findall("<tr.*?</tr>", markup, re.S)[1:]
    return [[*map(text_of, re.findall("<t[dh].*?</t[dh]>", row, re.S))] for row in rows]


def commands(page, name):
    """As a shell would split them, without the program's name."""
    text = html.unescape(re.search(f'<pre id="{name}">(.*?)</pre>', page.read_text(), re.S)[1])
    return [shlex.split(line)[1:] for line in text.replace("\\\n", "").splitlines()]
