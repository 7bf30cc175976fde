"""What firmware is written against: names, their values, counts and the margin's unit."""

import math
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.testing import CompiledModel
from tests.glue.tools import STRICT, run
from tests.support import ROOT, write_table
from tests.toolchains import require_program

BAYES = ("--family", "bayes", "--target", "atmega328p", "--folds", "2")
pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")


@pytest.fixture(autouse=True)
def compiler():
    require_program("gcc", "gcc")


def printed(name, *expressions):
    """The values of C expressions, where `of(...)` is the class of those inputs."""
    lines = "".join(f'printf("%ld\\n", (long)({each}));' for each in expressions)
    Path("main.c").write_text(
        f'#include <stdio.h>\n#include "{name}.h"\n'
        f"#define of(...) {name}_classify((const {name}_input_t[]){{__VA_ARGS__}}, NULL)\n"
        f"int main(void) {{ {lines} return 0; }}\n"
    )
    run("gcc", *STRICT, "main.c", f"{name}.c")
    return [int(line) for line in run("./a.out").split()]


def tasting(order):
    taste = np.resize(["très bon", "bof", "-1", "1"], 80)
    grade = np.select([taste == "très bon", taste == "bof"], [42, 7], 3)
    return write_table("wine.csv", taste=taste[order], grade=grade[order])


def test_labels_become_enums_and_predict_prints_them_as_written(cli):
    assert cli("build", tasting(slice(None)), *BAYES).status == 0
    classes = ("WINE_CLASS_3", "WINE_CLASS_7", "WINE_CLASS_42")
    values = [f"WINE_VALUE_TASTE_{word}" for word in ("MINUS_1", "1", "BOF", "TRES_BON")]
    assert printed("wine", *classes, *values) == [0, 1, 2, 0, 1, 2, 3]
    assert printed("wine", *(f"of({value})" for value in values)) == [0, 0, 1, 2]
    assert cli("predict", "wine.json", "wine.csv").out.split()[:4] == ["grade", "42", "7", "3"]
    cli("build", "wine.csv", *BAYES, "--predict", "taste")
    assert printed("wine", "WINE_CLASS_TRES_BON == of(42)") == [1]
    assert cli("predict", "wine.json", "wine.csv").out.splitlines()[1] == "très bon"


def test_the_order_of_the_rows_changes_no_enum_and_no_table(cli):
    results = []
    for order in (slice(None), np.random.default_rng(0).permutation(80), slice(None, None, -1)):
        cli("build", tasting(order), *BAYES)
        results.append(run("gcc", "-E", "-P", "wine.c"))
    assert results[0] == results[1] == results[2]


def test_labels_that_are_c_stay_text(cli):
    labels = ["*/ int x; /*", "a\\", "a", "A", "??/", "int", "温度"]
    write_table("odd.csv", {"if": labels * 5, "enum": labels * 5})
    assert cli("build", "odd.csv", *BAYES).status == 0
    assert printed("odd", *(f"of({at})" for at in range(7))) == list(range(7))


def test_missing_and_unseen_values_count_as_the_most_frequent(cli):
    mode = ["eco"] * 10 + ["run"] * 30 + [""] * 2
    write_table("t.csv", mode=mode, state=["idle"] * 10 + ["busy"] * 32)
    assert "all 42 rows" in cli("build", "t.csv", *BAYES).out
    codes = ("T_MISSING", "2", "-1", "256", "T_VALUE_MODE_ECO")
    assert printed("t", *(f"of({code}) == T_CLASS_BUSY" for code in codes)) == [1, 1, 1, 1, 0]
    done = cli("predict", "t.json", write_table("new.csv", mode=["turbo", "?", "eco"]))
    assert done.out.split() == ["state", "busy", "busy", "idle"]
    assert "first 'turbo' on line 2" in done.err


def test_the_macros_count_as_predict_does(cli):
    volts = np.arange(-200, 200) / 100
    write_table("t.csv", volts=volts, state=np.where(volts > 0.57, "high", "low"))
    cli("build", "t.csv", *BAYES)
    readings = [0.57, 0.574, 0.576, 0.58, -1e9, 1e9]
    found = printed("t", *(f"of(T_COUNTS_VOLTS({each})) == T_CLASS_HIGH" for each in readings))
    assert found == [0, 0, 1, 1, 0, 1]
    assert (gmdhgen.load("t.json").predict(readings) == "high").tolist() == found


@pytest.mark.parametrize("digits", [2, None])
@pytest.mark.parametrize("factor", [1e-7, 1e7])
def test_rescaling_a_column_changes_no_prediction(factor, digits):
    random = np.random.default_rng(1)
    x = random.normal(size=(1200, 3))
    x = x if digits is None else x.round(digits)
    y = np.digitize(x @ [1, 0.5, 0.2] + random.normal(0, 0.3, len(x)), [-0.5, 0.7])

    def answers(rows):
        model = gmdhgen.fit(rows[:600], y[:600], family="bayes", target="atmega328p", folds=2)
        return model.predict(rows)

    plain = answers(x)
    assert np.mean(plain == y) > 0.7
    assert np.array_equal(answers(x * [factor, 1, 1 / factor]), plain)


@pytest.mark.parametrize(("agreeing", "others"), [(60, 40), (90, 10), (1000, 0)])
def test_the_margin_is_256_to_a_nat_whatever_the_tables_scale(agreeing, others):
    sign = ["a"] * agreeing + ["b"] * others + ["a"] * others + ["b"] * agreeing
    state = np.repeat(["A", "B"], agreeing + others)
    model = gmdhgen.fit({"sign": sign}, state, family="bayes", target="atmega328p", folds=2)
    classes, margins = CompiledModel(model).classify([[0], [1]])
    assert classes.tolist() == [0, 1]
    log_odds = math.log((agreeing + 0.5) / (others + 0.5))
    assert margins == pytest.approx([256 * log_odds] * 2, abs=1)


def test_a_classifier_of_format_version_1_opens_whole_and_answers_as_it_did(tmp_path):
    sample = ROOT / "tests/formats/classifier-v1.json"
    model = gmdhgen.load(sample)
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == sample.read_text()
    answers = sample.with_suffix(".answers.csv")
    rows = np.genfromtxt(answers, delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert model.predict(answers).tolist() == rows["state"].tolist()
    counts = [[int(count) for count in row.split()] for row in rows["counts"]]
    classes, margins = CompiledModel(model).classify(counts)
    assert np.array(model.figures()["classes"])[classes].tolist() == rows["state"].tolist()
    assert margins.tolist() == rows["margin"].tolist()
