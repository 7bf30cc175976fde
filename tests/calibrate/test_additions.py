"""A price that is newer than a target file, played by the count of shared values."""

import pytest
from msgspec.structs import replace

from gmdhgen.calibrate import additions
from gmdhgen.calibrate.additions import Addition, with_additions
from gmdhgen.calibrate.fitting import FLASH_SCALE
from gmdhgen.calibrate.meter import Measurement
from gmdhgen.calibrate.sample_integers import integer_sample
from gmdhgen.calibrate.sample_models import chained, degenerate
from gmdhgen.chips.price_names import ADDED, ORIGINAL, Rough
from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import price, rough_prices, row_cycles
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import Function

SAMPLES = [chained(seed, 10 + 10 * seed, 2, 8) for seed in range(4)]
M3 = load_target("cortex-m3")
# Its RAM table has no price for shared values either.
OLD = replace(M3, prices=replace(M3.prices, ram=M3.prices.glue, scatter=(0, 0)))


def add_price(monkeypatch, family, rough):
    monkeypatch.delitem(ORIGINAL[family], "shared")
    monkeypatch.setitem(ADDED, "shared", {family: rough})


@pytest.mark.parametrize("is_quick", [True, False])
def test_an_absent_added_price_is_derived_and_named(monkeypatch, is_quick):
    program = SAMPLES[1].program
    count = len(program.core.shared_signals())
    before = price(program, OLD, is_quick=is_quick)
    add_price(monkeypatch, "float", Rough(adds=2, muls=1, flash=30, ram=4))
    after = price(program, OLD, is_quick=is_quick)
    cycles = count * (2 * OLD.t_add + OLD.t_mul) * 1.037
    assert after.cycles - before.cycles == pytest.approx(cycles, abs=1)
    assert after.flash_bytes - before.flash_bytes == pytest.approx(30 * count, abs=1)
    assert after.ram_bytes - before.ram_bytes == pytest.approx(4 * count, abs=1)
    assert rough_prices(program, OLD) == ["shared"]
    assert rough_prices(degenerate(1)[1].program, OLD) == []


def test_in_fixed_point_it_is_derived_from_the_integer_times(monkeypatch):
    _, program, rows = integer_sample(9, 18, 2, 6, "fixed16")
    before = row_cycles(program, M3, rows)
    add_price(monkeypatch, "integer", Rough(muls=3))
    more = 3 * M3.fixed16.prices.typical["muls"] * len(program.core.shared_signals())
    assert more and row_cycles(program, M3, rows) == pytest.approx(before + more)


def test_nothing_unknown_is_free(monkeypatch):
    program = SAMPLES[0].program
    core = program.core
    stranger = Function([*core.ops, Op("cosh", (core.result,))], core.outputs)
    monkeypatch.setitem(program.functions, program.timed, stranger)
    with pytest.raises(LookupError, match="cosh"):
        price(program, M3, is_quick=True)
    add_price(monkeypatch, "float", Rough())
    monkeypatch.setitem(ADDED, "shared", {"integer": Rough()})
    with pytest.raises(LookupError, match="'shared' has no float price"):
        price(SAMPLES[1].program, M3, is_quick=True)


def test_the_second_stage_finds_a_planted_price_and_moves_no_other(monkeypatch):
    def measure(sample):
        count, known = len(sample.program.core.shared_signals()), costs[id(sample)]
        cycles, flash = known[0] + 25 * count, (known[1] + 12 * count) / FLASH_SCALE
        return Measurement(cycles, flash, 0, 0, 0)

    costs = {
        id(each): (
            row_cycles(each.program, OLD, each.rows),
            price(each.program, OLD, is_quick=True).flash_bytes - 0.5,
        )
        for each in SAMPLES
    }
    add_price(monkeypatch, "float", Rough(9, 9, 99, 9))
    monkeypatch.setattr(additions, "ADDITIONS", [Addition(("shared",), lambda _: SAMPLES)])
    tables = with_additions(OLD.price_list("float32"), "float32", measure)
    assert tables.glue == OLD.prices.glue | {"shared": 25}
    assert tables.flash == pytest.approx(OLD.prices.flash | {"shared": 12}, abs=0.11)
    assert tables.ram == OLD.prices.ram | {"shared": 0}
    assert rough_prices(SAMPLES[0].program, replace(OLD, prices=tables)) == []


def test_every_added_price_has_samples():
    assert sorted(name for each in additions.ADDITIONS for name in each.names) == sorted(ADDED)
