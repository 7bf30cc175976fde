"""The check in full states a bound that holds on every input, and lies close above the truth."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from gmdhgen.formula.check import simulated
from gmdhgen.formula.source import formula_in
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.axes import Axis
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import simulate
from gmdhgen.ir.tables import Table
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.formula_fit import formula_check
from gmdhgen.signature import Column, Signature
from tests.support import ROOT
from tests.table_models import TENTHS, thermometer

STORED = read_model(ROOT / "tests/formats/model-v1.json")
KNOTS, DEGREES = 100.0 + 256 * np.arange(5), np.array(TENTHS) / 10


@pytest.fixture(autouse=True)
def _small_survey(monkeypatch):
    monkeypatch.setattr("gmdhgen.formula.check._DENSE_ROWS", {False: 2**10, True: 2**10})


def findings(formula, model, looks=("favourite",), **limits):
    signature, program = model
    point, core = replace(STORED.point, program=program), simulated(program, "ieee")
    stored = replace(STORED, signature=signature, front=(point,), chosen=0)
    with formula_check(formula_in(formula), stored, lambda _: None) as check:
        return [check.of(point, core, signature, Budget(**limits), each) for each in looks]


def ratio_map(*ranges):
    """1000 a / b, from its values at every 64th count."""
    builder, places = Builder(), [np.arange(low, high + 65, 64) for low, high in ranges[:2]]
    axes = tuple(Axis("even", int(each[0]), 6, 15, (len(each) - 1,)) for each in places)
    entries = np.rint(1000 * places[0][:, None] / places[1]).astype(int).ravel().tolist()
    given = [builder.clamp(builder.input(at, "i16"), *ranges[at]) for at in (0, 1)]
    core = builder.finish(builder.look_up(Table("i16", axes, 1, tuple(entries)), *given))
    named = [*zip("abc", ranges, strict=False), ("y", (0, 4000))]
    *inputs, output = (Column(name, ends, scale=1.0, type="i16") for name, ends in named)
    signature = Signature(tuple(inputs), (output,))
    return signature, integer_program(core, signature, "fixed16")


def test_a_spike_that_the_search_misses_is_found_and_remembered():
    def spiked(adc):
        return np.interp(adc, KNOTS, DEGREES) + 5 * math.exp(-(((adc - 637.25) / 1e-4) ** 2))

    before, proved, after = findings(
        spiked, thermometer("float32"), ("short", "favourite", "short"), max_abs_error=0.1
    )
    assert (before.basis.scope, proved.basis.scope) == ("searched", "proved")
    assert before.errors.max_abs_error < 0.001
    assert 4.999 <= after.errors.max_abs_error <= proved.errors.max_abs_error <= 5.1
    assert proved.worst.x[0].tolist() == [*proved.basis.worst] == [637.25]


def test_the_bounds_on_floats_lie_just_above_the_true_errors():
    def formula(adc):
        return 38 * np.log(adc / 390)

    model = thermometer("float32")
    [found] = findings(formula, model, max_rel_error=2.0, rel_floor=5.0)
    x = np.linspace(100, 1123, 10**5, dtype=np.float32)
    true = formula(x.astype(float))
    misses = np.abs(simulate(model[1].core, x[:, None], "ieee") - true)
    assert found.basis.scope == "proved"
    assert 1 <= found.errors.max_abs_error / misses.max() <= 1.03
    assert 1 <= found.errors.max_rel_error / (misses / np.abs(true).clip(min=5)).max() <= 1.03


def test_a_ratio_of_counts_is_proved_to_the_last_pair():
    model = ratio_map((0, 1499), (2048, 3547))
    a, b = (each.ravel() for each in np.mgrid[0:1500, 2048:3548])
    results = simulate(model[1].core, np.c_[a, b].astype(np.int16), "ieee")
    true = np.abs(results - 1000 * a / b).max()
    for limit in (1.0001 * true, 0.9999 * true):
        [found] = findings(lambda a, b: 1000 * a / b, model, max_abs_error=limit)
        assert found.basis.scope == "proved"
        assert true <= found.errors.max_abs_error <= (limit if limit > true else 1.03 * true)


def test_a_formula_is_proved_where_it_has_an_answer():
    with pytest.warns(match="failed"):
        [found] = findings(lambda adc: math.sqrt(adc - 356), thermometer("float32"))
    assert (found.basis.scope, found.basis.failed > 0) == ("proved", True)
    assert found.errors.max_abs_error == pytest.approx(50 - 12 / 256 - 767**0.5, rel=0.02)


@pytest.mark.parametrize(
    "formula",
    [
        lambda adc: math.gamma(adc / 300),
        lambda adc: adc / 20 if type(adc).__name__ == "float" else 0,
        lambda adc: adc / 20 + (math.gamma(adc / 300) if 500 < adc < 600 else 0),
    ],
    ids=["untraced", "mistraced", "partly traced"],
)
def test_what_cannot_be_proved_is_searched(formula):
    [found] = findings(formula, thermometer("float32"), max_abs_error=100)
    assert (found.basis.scope, found.errors.max_abs_error > 40) == ("searched", True)


def test_millions_of_counts_of_a_c_formula_are_all_listed(tmp_path):
    (tmp_path / "f.c").write_text(
        "double f(int a, int b, int c) "
        "{ return 1000.0 * a / b + 70 * (a == 77 && b == 2101 && c == 13); }\n"
    )
    model = ratio_map((0, 129), (2048, 2177), (0, 129))
    [found] = findings(f"{tmp_path}/f.c:f", model, max_abs_error=4)
    assert (found.basis.scope, found.basis.checked) == ("all_inputs", 130**3)
    assert found.basis.worst == (77, 2101, 13)
