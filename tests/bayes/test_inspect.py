"""`gmdhgen inspect` describes any table, and measures the columns against a class."""

import json
from pathlib import Path

import pytest

from tests.bayes.reference import FOLDER, needs_reference
from tests.support import write_table

# `tell` gives the class, `half` gives one of its two bits, and `none` nothing.
COLUMNS = {
    "tell": [0.5, 1.5, 2.5, 3.5] * 10,
    "half": ["a", "a", "b", "b"] * 10,
    "none": ["x"] * 20 + ["y"] * 16 + [""] * 4,
    "kind": [3, 7, 42, 100] * 10,
}


def inspected(cli, *args):
    done = cli("inspect", *args, "--json")
    assert done.status == 0
    facts = json.loads(done.out)
    return facts, {each["name"]: each for each in facts["columns"]}


def test_the_measures_of_a_table_that_can_be_worked_out(cli):
    facts, columns = inspected(cli, write_table("t.csv", COLUMNS))
    assert (facts["rows"], facts["class"]) == (40, "kind")
    assert facts["classes"] == {"3": 10, "7": 10, "42": 10, "100": 10}
    assert facts["class_entropy"] == pytest.approx(2)
    measured = [columns[name] for name in ("tell", "half", "none")]
    assert [each["mutual_information"] for each in measured] == pytest.approx([2, 1, 0])
    assert [each["affinity"] for each in measured] == [1, 0.5, 0.25]
    assert (facts["mean_mutual_information"], facts["amfds"]) == pytest.approx((1, 1.75 / 3))
    assert [columns["tell"][key] for key in ("min", "max", "bins")] == [0.5, 3.5, 4]
    assert (columns["none"]["labels"], columns["none"]["missing"]) == (["x", "y"], 4)
    text = cli("inspect", "t.csv").out
    assert all(part in text for part in ("40 rows", "0.5 to 3.5", "2.0000 bits", "0.5833"))


def test_flags_choose_the_class_and_the_columns(cli):
    flags = ("--predict", "HALF", "--ignore", "none", "--nominal", "tell", "--missing", "100")
    facts, columns = inspected(cli, write_table("t.csv", COLUMNS), *flags)
    assert (facts["class"], list(columns)) == ("half", ["tell", "half", "kind"])
    assert (columns["tell"]["kind"], columns["kind"]["missing"]) == ("nominal", 10)


def test_a_quantity_is_no_class_and_flawed_columns_are_described(cli):
    volts = [0.25 * at for at in range(39)] + ["ERR"]
    days = ["2025-01-01", "2025-01-02"] * 20
    write_table("t.csv", day=days, blank=[""] * 40, half=COLUMNS["half"], volts=volts)
    facts, columns = inspected(cli, "t.csv")
    assert facts["class"] is None
    assert [each["kind"] for each in columns.values()] == ["text", "empty", "nominal", "numeric"]
    assert "0 to 9.5, and text in 1 row" in cli("inspect", "t.csv").out


def test_row_numbers_dates_and_numbers_with_units_are_not_measured(cli):
    days, times = ["2025-01-01", "2025-01-02"] * 20, [f"{at}.5 s" for at in range(40)]
    write_table("t.csv", {"": range(40), "day": days, "time": times}, **COLUMNS)
    assert inspected(cli, "t.csv")[0]["amfds"] == pytest.approx(1.75 / 3)


@pytest.mark.parametrize("slip", ["ECO", "eco.", "\N{FULLWIDTH LATIN SMALL LETTER E}co", "eco\a"])
def test_labels_that_look_alike_stay_apart_with_a_warning(cli, slip):
    write_table("t.csv", mode=["eco", "run"] * 19 + ["run", slip], kind=COLUMNS["kind"])
    assert len(inspected(cli, "t.csv")[1]["mode"]["labels"]) == 3
    for command in (("inspect",), ("fit", "--family=bayes", "--target=uno", "-o", "m.json")):
        assert "in 'mode' look alike" in cli(*command, "t.csv").err


def test_mistakes_get_one_line(cli):
    write_table("t.csv", COLUMNS, serial=[f"unit {at}" for at in range(40)])
    Path("empty.csv").touch()
    assert cli("inspect", "t.csv", "--predict", "kynd").refused("no column 'kynd'", "kind")
    assert cli("inspect", "t.csv", "--predict", "serial").refused("too many to be classes")
    assert cli("inspect", "t.csv", "--predict=kind", "--ignore=kind").refused("cannot be ignored")
    assert cli("inspect", "empty.csv").refused("empty.csv")


@needs_reference
@pytest.mark.parametrize(
    ("name", "amfds"), [("car", 0.7002), ("dermatology", 0.4146), ("iris", 0.8067)]
)
def test_amfds_of_public_tables(cli, name, amfds):
    assert inspected(cli, FOLDER / f"{name}.arff")[0]["amfds"] == pytest.approx(amfds, abs=5e-5)
