"""The command line holds a classifier to its limits, on rows that had no say in it."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.bayes import samples
from tests.bayes.reference import FOLDER, needs_reference, weka
from tests.support import ROOT, write_table
from tests.toolchains import require_chip

BAYES = ("--family", "bayes", "--target", "atmega328p")
PUMP = ROOT / "examples/pump_faults.csv"


def fitted(cli, table, *flags, status=0):
    done = cli("fit", table, *BAYES, "--effort=quick", *flags, "-o", "m.json", "--json")
    assert done.status == status, done.err
    return json.loads(done.out) | {"told": done.err}


def faults(name, rows, seed):
    """3% of the rows are faults."""
    found = samples.faults(rows, seed)
    readings = {f"adc{at}": column for at, column in enumerate(found.x.T)}
    return write_table(name, readings, state=np.array(["ok", "fault"])[found.y])


def test_a_model_that_detects_nothing_meets_five_percent_with_a_warning(cli):
    model = fitted(cli, faults("t.csv", 3000, 0), "--max-error-rate", "5%")
    assert model["recall"] == {"fault": 0, "ok": 1}
    assert "never predicted: the class 'fault'" in model["told"]
    assert "--min-recall" in model["told"]


def test_a_recall_of_rare_faults_holds_on_new_rows(cli):
    limits = ("--max-error-rate", "10%", "--min-recall", "fault=90%")
    model = fitted(cli, faults("t.csv", 20000, 0), *limits)
    assert model["recall"]["fault"] >= 0.9
    fresh = np.loadtxt(faults("new.csv", 20000, 1), str, delimiter=",", skiprows=1)[:, -1]
    answers = np.array(cli("predict", "m.json", "new.csv").out.split()[1:])
    assert np.mean(answers[fresh == "fault"] == "fault") >= 0.9
    assert np.mean(answers != fresh) <= 0.1


@pytest.mark.parametrize(("limit", "is_proved"), [("90%", True), ("91%", False)])
def test_a_recall_that_rests_on_too_few_rows_gets_a_warning(cli, limit, is_proved):
    """Thirty hits in a row have a chance of 5% at a recall of 90.497%."""
    write_table("t.csv", lamp=["red"] * 30 + ["green"] * 70, state=["fault"] * 30 + ["ok"] * 70)
    told = fitted(cli, "t.csv", f"--min-recall=fault={limit}")["told"]
    assert (told == "") == is_proved
    assert is_proved or all(part in told for part in ("30 rows of 'fault'", "over 90.4%"))


def test_a_split_gets_its_share_of_every_class(cli):
    model = fitted(cli, PUMP, "--max-error-rate", "3%")
    in_table = np.unique(np.loadtxt(PUMP, str, delimiter=",")[1:, -1], return_counts=True)[1]
    assert model["validation"] == "split"
    assert np.sum(model["confusion"], axis=1) == pytest.approx(in_table / 5, abs=1)
    assert model["accuracy"] == pytest.approx(np.trace(model["confusion"]) / 800)


@pytest.mark.parametrize(
    ("limit", "key", "most"),
    [("--max-time=40us", "cycles_max", 640), ("--max-flash=800", "flash_bytes", 800)],
)
def test_links_and_features_go_until_it_fits_on_the_chip(cli, limit, key, most):
    require_chip("atmega328p")
    plain, pruned = fitted(cli, PUMP), fitted(cli, PUMP, limit)
    assert plain[key.removesuffix("_max")] > most
    assert pruned["links"] < plain["links"]
    assert pruned["accuracy"] > 0.95, "always saying ok is right for 91.4%"
    on_chip = json.loads(cli("verify", "m.json", "--on", "target", "--json").out)
    assert on_chip["passed"]
    assert on_chip[key] <= most


def test_both_limits_give_the_least_compound_error_that_keeps_them(cli):
    model = fitted(cli, PUMP, "--max-error-rate=4%", "--max-cycles=1000", "--weight=0.7")
    errors = {
        point["cycles"]: np.sqrt(
            0.7 * (point["error_rate"] / 0.04) ** 2 + 0.3 * (point["cycles"] / 1000) ** 2
        )
        for point in model["front"]
        if point["error_rate"] <= 0.04 and point["cycles"] <= 1000
    }
    assert len(errors) > 1
    assert model["cycles"] == min(errors, key=errors.get)


def test_a_budget_out_of_reach_is_missed_and_the_nearest_model_kept(cli):
    model = fitted(cli, PUMP, "--max-error-rate=1%", "--max-cycles=400", status=1)
    assert not model["met"]
    assert model["cycles"] <= 400
    assert Path("m.json").exists()


def test_with_no_limit_every_feature_stays_and_folds_give_the_error(cli):
    bits = samples.parity(400, 0)
    write_table(
        "t.csv", {f"b{at}": np.array(["n", "y"])[bits.x[:, at]] for at in range(5)}, y=bits.y
    )
    naive = fitted(cli, "t.csv", "--score=mdl", "--max-parents=1")
    linked = fitted(cli, "t.csv", "--score=mdl", "--max-parents=2")
    assert (linked["validation"], linked["validation_rows"]) == ("folds", 400)
    assert naive["parents"] == {f"b{at}": [] for at in range(5)}
    assert linked["parents"] == naive["parents"] | {"b3": ["b1"]}
    assert (naive["accuracy"] < 0.85, linked["accuracy"]) == (True, 1)
    assert (linked["links"], linked["link_density"]) == (6, pytest.approx(6 / 9))


@needs_reference
@pytest.mark.parametrize("at", range(0, 45, 7))
def test_the_command_gives_wekas_network(cli, at):
    run = weka()["k2"][at]
    flags = ("--score", run["score"].lower(), "--max-parents", run["max_parents"], "--folds=2")
    done = cli("fit", FOLDER / f"{run['dataset']}.arff", *BAYES, *flags, "-o", "m.json", "--json")
    names = weka()["datasets"][run["dataset"]]["attributes"]
    expected = [[names[parent] for parent in parents[1:]] for parents in run["parents"][:-1]]
    assert json.loads(done.out)["parents"] == dict(zip(names, expected, strict=False))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--min-recall=okay=90%", ("'okay'", "'ok'")),
        ("--min-recall=ok", ("CLASS=99%",)),
        ("--min-recall=ok=120%", ("--min-recall",)),
        ("--max-parents=0", ("--max-parents",)),
        ("--max-rrse=1%", ("needs --family gmdh",)),
        ("--predict=pressure_kpa", ("too many to be classes",)),
        ("--scale=mode=2", ("holds labels",)),
        ("--per-unit=mode", ("--per-unit", "--family")),
        ("--coefficients=external", ("needs --family gmdh",)),
    ],
)
def test_a_mistake_gets_one_line(cli, flags, words):
    assert cli("build", PUMP, *BAYES, flags).refused(*words)


def test_a_classifier_has_no_coefficients_to_refit_or_load(cli):
    model = ROOT / "tests/formats/classifier-v1.json"
    for command in (
        ("refit", model, PUMP, "-o", "unit.json"),
        ("refit", model, PUMP, "-o", "units", "--per-unit", "mode"),
        ("export", model, "--coefficients", "external"),
        ("verify", model, "--coefficients", "external"),
    ):
        assert cli(*command).refused("no coefficients")
    assert not any(Path().iterdir())
