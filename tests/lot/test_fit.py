"""One network for a lot."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from benchmarks.sensors import anywhere, grid
from gmdhgen.ir.simulate import simulate
from gmdhgen.lot.gradients import Smooth
from gmdhgen.lot.structure import LotStructure
from gmdhgen.lot.units import Units
from gmdhgen.model.file import read_model
from tests.support import QUICK, ROOT, write_table

EXAMPLE = ROOT / "examples/lot"
pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")


def lines(units=30, noise=0.01, rows=8):
    """y = a + b x, where a averages zero and b follows it."""
    random = np.random.default_rng(0)
    a = random.normal(0, 2, units)
    b = 10 + 0.25 * a + random.normal(0, 0.1, units)
    x = np.tile(np.linspace(-1, 1, rows), units)
    y = np.repeat(a, rows) + np.repeat(b, rows) * x + random.normal(0, noise, len(x))
    return {"x": x, "y": y, "sn": np.repeat(np.arange(units), rows)}, np.array([a, b])


def test_the_file_keeps_the_lots_mean_and_how_coefficients_vary_together(cli):
    columns, true = lines()
    assert (
        cli("fit", write_table("t.csv", columns), "--per-unit=sn", *QUICK, "-o=m.json").status == 0
    )
    with open("m.json") as file:  # noqa: PTH123
        stored = json.load(file)
    variation = stored["front"][stored["chosen"]]["spread"]
    factor = np.array(variation["factor"])
    assert [column["name"] for column in stored["signature"]["inputs"]] == ["x"]
    assert variation["mean"] == pytest.approx(true.mean(axis=1), abs=0.01)
    assert factor @ factor.T == pytest.approx(np.cov(true), rel=0.1)
    assert variation["noise"] == pytest.approx(0.01, rel=0.2)


def test_a_term_that_averages_zero_over_the_lot_is_found():
    columns, _ = lines(units=10, rows=12)
    t = np.random.default_rng(1).uniform(-1, 1, 120)
    columns["y"] += np.repeat([-0.5, 0.5] * 5, 12) * t
    model = gmdhgen.fit(
        columns | {"t": t}, predict="y", per_unit="sn", target="uno", effort="quick"
    )
    assert model.figures()["rmse"] < 0.02


def test_the_summary_gives_the_typical_and_the_worst_unit(cli):
    columns, _ = lines(units=7)
    columns["y"][columns["sn"] == 4] += [0.1, -0.1] * 4
    columns["sn"] = [f"{number:03d}" for number in columns["sn"]]
    table = write_table("t.csv", columns)
    built = cli("build", table, "--per-unit", "SN", *QUICK, "--max-rmse=0.05")
    figures = json.loads(cli("show", "t.json", "--json").out)
    assert built.status == 1
    assert "typical unit" in built.out
    assert "worst unit    004" in built.out
    assert figures["typical_unit"]["rmse"] < 0.03 < 0.1 < figures["worst_unit"]["rmse"]
    assert figures["rmse"] == figures["worst_unit"]["rmse"]


def test_the_stated_error_holds_for_new_units(lot_file, new_unit):
    model, points = gmdhgen.load(lot_file()), anywhere(100, np.random.default_rng(0))
    for seed in range(5):
        unit = model.refit(new_unit(grid(5, 7), seed=seed))
        measured = unit.verify(new_unit(points, "test.csv", seed))
        assert measured["rmse"] < 1.5 * model.figures()["rmse"]


def test_verify_refits_each_unit_of_a_lots_table(cli, lot_file):
    checked = json.loads(cli("verify", lot_file(), EXAMPLE / "lot.csv", "--json").out)
    assert checked["passed"]
    assert checked["rmse"] == pytest.approx(gmdhgen.load(lot_file()).figures()["rmse"], rel=0.2)


def test_the_ranges_leave_room_for_units_to_come(lot_file):
    for column in read_model(lot_file("fixed32")).signature.inputs:
        assert column.range[0] < column.observed[0] < column.observed[1] < column.range[1]
        assert column.scale == 1


@pytest.mark.parametrize(
    ("units", "rows", "flags", "words"),
    [
        (2, 8, (), ("2 units", "needs 3")),
        (5, 3, (), ("unit '0'", "3 rows")),
        (5, 8, ("--folds=3",), ("--per-unit", "--folds")),
        (5, 8, ("--method=layered",), ("--per-unit", "--method")),
        (5, 8, ("--per-unit=snn",), ("no column 'snn'", "sn")),
    ],
)
def test_what_is_no_lot_is_refused(cli, units, rows, flags, words):
    table = write_table("t.csv", lines(units, rows=rows)[0])
    assert cli("build", table, "--per-unit=sn", *QUICK, *flags).refused(*words)


@st.composite
def structures(draw):
    structure = LotStructure.line(0, 2)
    for _ in range(draw(st.integers(0, 6))):
        structure = structure.after(draw(st.sampled_from(list(structure.steps()))))
    return structure


def values_of(structure, by_age, x):
    function = structure.function.with_coefficients(by_age[structure.ages].tolist())
    return simulate(function, x, "ieee")


@given(structures(), st.data())
def test_a_step_and_a_pruning_change_nothing_while_their_coefficient_is_zero(structure, data):
    random = np.random.default_rng(0)
    x, by_age = random.uniform(-1, 1, (5, 2)), random.uniform(-0.5, 0.5, len(structure.powers) + 1)
    by_age[-1] = 0
    grown = structure.after(data.draw(st.sampled_from(list(structure.steps()))))
    assert values_of(grown, by_age, x) == pytest.approx(values_of(structure, by_age, x))
    by_age[age := data.draw(st.sampled_from(structure.ages[1:].tolist()))] = 0
    if pruned := structure.without(age):
        assert values_of(pruned, by_age, x) == pytest.approx(values_of(structure, by_age, x))


@given(structures())
def test_slopes_and_units_of_the_coefficients_are_right(structure):
    random, smooth = np.random.default_rng(0), Smooth(structure.function)
    x, numbers = random.uniform(-1, 1, (1, 5, 2)), random.uniform(-0.5, 0.5, len(structure.ages))
    jacobian = smooth.linearised(
        Units(x, np.zeros((1, 5)), np.ones((1, 5))), numbers[None]
    ).jacobian
    nudges = 1e-6 * np.eye(len(numbers))
    differences = smooth.outputs(x, numbers + nudges) - smooth.outputs(x, numbers - nudges)
    assert pytest.approx(differences / 2e-6, abs=1e-6) == jacobian[0].T
    rescaled = numbers * np.prod([3.0, 0.2, 7.0] ** structure.powers[structure.ages], axis=1)
    plain = smooth.outputs(x, numbers[None])
    assert smooth.outputs(x * [3.0, 0.2], rescaled[None]) == pytest.approx(7 * plain)
