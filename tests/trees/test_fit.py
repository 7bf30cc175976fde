"""--classify, from a table to the C."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import gmdhgen
from gmdhgen.ir.simulate import decisions
from gmdhgen.model.file import read_model
from gmdhgen.sklearn import BudgetClassifier
from gmdhgen.testing import CompiledModel
from tests.support import ROOT
from tests.toolchains import require_program

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")
QUICK = {"target": "atmega328p", "effort": "quick", "folds": 2}
SAMPLE = ROOT / "tests/formats/trees-v1.json"


def rule(seed, rows):
    """A fault is a high temperature at a low speed, or the other way round."""
    t, rpm = np.random.default_rng(seed).uniform((0, 0), (100, 3000), (rows, 2)).T
    return {"t": t, "rpm": rpm}, np.where((t > 70) != (rpm > 900), "ok", "fault")


def test_a_text_output_gets_a_tree_where_only_a_tree_fits(cli):
    x, y = rule(0, 300)
    Path("rows.csv").write_text("t,rpm,state\n" + "".join(map("{},{},{}\n".format, *x.values(), y)))
    flags = "--target=atmega328p --effort=quick --folds=2 --max-cycles=100 --name=m --json"
    done = cli("build", "rows.csv", *flags.split())
    found = json.loads(done.out)
    assert (done.status, found["family"], found["trees"], found["met"]) == (0, "tree", 1, True)
    assert (found["input_type"], found["validation"]) == ("int16_t", "folds")
    x, y = rule(1, 2000)
    assert np.mean(gmdhgen.load("m.json").predict(x) != y) < found["error_rate"] + 0.02 < 0.08


def test_a_few_noisy_rows_of_many_weak_hints_get_no_lone_tree():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2100)
    x = (y[:, None] ^ (random.random((2100, 15)) < 0.3)).astype(float)
    model = gmdhgen.fit(x[:100], y[:100], classify="y", **QUICK)
    figures = model.figures()
    assert figures["family"] == "bayes" or figures["trees"] > 5
    assert "tree" in {point["family"] for point in figures["front"]}
    assert np.mean(model.predict(x[100:]) != y[100:]) < 0.12


def test_a_limit_on_a_recall_holds_on_new_rows():
    random = np.random.default_rng(0)
    y = (random.random(9000) < 0.1).astype(int)
    x = (random.normal(size=(9000, 1)) + 2 * y[:, None]).round(1)
    options = QUICK | {"family": "tree", "max_cycles": 80, "min_recall": {1: "90%"}}
    estimator = clone(BudgetClassifier(**options)).fit(x[:1000], y[:1000])
    answers, y = estimator.predict(x[1000:]), y[1000:]
    assert estimator.model_.met
    assert answers[y == 1].mean() > 0.88
    assert answers[y == 0].mean() < 0.5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--classify=state --max-rmse=1", "--max-rmse is for a quantity"),
        ("--classify=state --predict=mode", "not both"),
        ("--classify=state --family=gmdh", "not both"),
        ("--family=tree --score=mdl", "--score needs --family bayes"),
        ("--classify=pressure_kpa", "too many to be classes"),
        ("--classify=stat", "did you mean 'state'"),
        ("--predict=current_a --max-error-rate=5%", "or --classify"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(cli, flags, words):
    table = ROOT / "examples/pump_faults.csv"
    assert cli("build", table, "--target=atmega328p", *flags.split()).refused(words)


def test_stored_trees_answer_as_their_c_did(cli):
    require_program("cc", "gcc")
    rows = np.loadtxt(SAMPLE.with_suffix(".answers.csv"), int, delimiter=",", skiprows=1)
    stored = json.loads(SAMPLE.read_text())
    del stored["digest"]
    assert len(stored["front"]) == 3
    for at in range(3):
        Path("m.json").write_text(json.dumps(stored | {"chosen": at}))
        found = CompiledModel("m.json").classify(rows[:, :6])
        simulated = decisions(read_model(Path("m.json")).point.program, rows[:, :6])
        expected = rows[:, 6 + 2 * at : 8 + 2 * at].T
        assert np.array_equal(found, expected)
        assert np.array_equal(simulated, expected)


def test_the_report_draws_the_tree_and_show_gives_its_rule(cli, rough_plots):
    assert cli("report", SAMPLE, "-o", "page.html").status == 0
    section = (
        Path("page.html")
        .read_text()
        .partition('<section id="network">')[2]
        .partition("</figure>")[0]
    )
    rule = json.loads(cli("show", SAMPLE, "--json").out)["equations"]
    first = rule[0].removeprefix("if ").removesuffix(":").partition(":")[0]
    assert f"{first}?".replace(">", "&gt;").replace("<", "&lt;") in section
    assert section.count(">yes<") == sum(line.lstrip().startswith("if ") for line in rule)
