"""The page of a classifier, held against `predict` and the compiled C."""

import csv
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import gmdhgen
from gmdhgen.report.class_plots import likely_shares
from tests.report.conftest import CLASSES
from tests.report.pages import rows_of, section, text_of
from tests.support import QUICK, write_table
from tests.toolchains import require_program

CALLER = """
#include <stdio.h>
#include "classes.h"
int main(void) {
    classes_input_t x[4];
    uint16_t margin;
    while (scanf("%hd %hd %hd %hd", x, x + 1, x + 2, x + 3) == 4) {
        classes_classify(x, &margin);
        printf("%d\\n", margin);
    }
}
"""


@pytest.fixture(scope="module")
def judged(classifier):
    """The rows of test.csv, their classes, and the model's."""
    _, *rows = csv.reader((classifier / "test.csv").read_text(encoding="utf-8").splitlines())
    predicted = gmdhgen.load(classifier / "classes.json").predict(classifier / "test.csv")
    return rows, np.array([row[-1] for row in rows]), predicted.astype(str)


def test_the_verdict_and_the_matrix_count_what_predict_answers(classifier, judged):
    _, true, predicted = judged
    page = classifier / "classes.html"
    _, *matrix = rows_of(section(page, "confusion").partition("On the table")[2])
    for label, row in zip(CLASSES, matrix, strict=True):
        counts = [np.sum((true == label) & (predicted == other)) for other in CLASSES]
        recall, precision = (
            np.mean(b[a == label] == label) for a, b in (judged[1:], judged[:0:-1])
        )
        assert row[:5] == [label, *map(str, [*counts, sum(counts)])]
        assert [float(cell[:-1]) / 100 for cell in row[5:]] == pytest.approx(
            [recall, precision], 1e-3
        )
    rate, least, *costs = rows_of(section(page, "verdict"))
    assert float(rate[3][:-1]) / 100 == pytest.approx(np.mean(true != predicted), 0.01)
    assert (least[0], least[1], least[3]) == (f"recall of {CLASSES[2]}", "80%", matrix[2][5])
    assert [row[0] for row in costs] == ["time", "flash", "RAM"]


def test_the_margins_are_those_of_the_c(cli, classifier, judged):
    require_program("cc", "gcc")
    rows, true, predicted = judged
    cli("export", classifier / "classes.json")
    Path("main.c").write_text(CALLER)
    subprocess.run(["cc", "main.c", "classes.c", "-o", "main"], check=True)
    counts = [-32768 if row[0] == "?" else round(10 * float(row[0])) for row in rows]
    x = [f"{n} {r[1] == 'on':d} {r[2] == '7':d} 0" for n, r in zip(counts, rows, strict=True)]
    done = subprocess.run("./main", input="\n".join(x), capture_output=True, text=True, check=True)
    margins, is_wrong = np.array(done.stdout.split(), int), true != predicted

    refusals = rows_of(section(classifier / "classes.html", "margins"))
    assert len({row[3] for row in refusals}) > 1
    for least, _, _, answered, wrong, _ in refusals:
        kept = margins >= int(least)
        assert (int(answered), int(wrong)) == (kept.sum(), (kept & is_wrong).sum())
    worst = rows_of(section(classifier / "classes.html", "worst"))
    assert [int(row[1]) for row in worst] == sorted(margins[is_wrong])[::-1][:10]
    for line, _, actual, answer, level, switch, gear in worst:
        row = rows[int(line) - 2]
        assert [actual, answer, switch, gear] == [row[-1], predicted[int(line) - 2], *row[1:3]]
        assert level == row[0].replace("?", "(missing)").removesuffix(".0")


def test_the_diagram_has_an_arrow_for_each_link(classifier):
    figure, rule = section(classifier / "classes.html", "network").split("</figure>")
    links = sum(1 + given.count(",") for given in re.findall(r"\| (c.*)\)</code>", rule))
    assert links == 4
    assert len(re.findall("<path [^>]*stroke-linecap: round", figure)) == 2 * links  # line and head
    assert "noise" not in figure


def test_many_classes_are_listed_and_one_never_predicted_is_named(cli):
    classes = np.repeat(np.arange(30), [8] * 29 + [3])
    write_table("t.csv", x=[f"v{min(each, 28)}" for each in classes], y=classes)
    cli("fit", "t.csv", *QUICK, "--family=bayes", "--folds=3", "-o", "m.json")
    assert cli("report", "m.json").status == 0
    assert "Never predicted at the fit: 29." in text_of(section("m.html", "verdict"))
    assert rows_of(section("m.html", "confusion"))[-1] == ["29", "28", "3"]
    assert "give a table with true classes" in section("m.html", "margins")


@given(st.integers(0, 500), st.integers(1, 500))
def test_a_recall_has_wilsons_interval(wrong, rows):
    right = max(rows - wrong, 0)
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert likely_shares(right / rows, rows) == pytest.approx(expected, abs=1e-4)
