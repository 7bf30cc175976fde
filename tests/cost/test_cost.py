import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gmdhgen.calibrate.sample_models import NAME, degenerate, grown, layered, sample_of
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.chips.target_file import find_source
from gmdhgen.cost.estimate import for_chip, price, row_cycles, slowest, typical_cycles
from gmdhgen.cost.shape import Shape
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import simulate
from gmdhgen.run.chip import run_on_chip, run_with, toolchain_of
from gmdhgen.run.harness import Harness
from gmdhgen.run.slowest_input import slowest_input
from tests.toolchains import CORES, require_chip

chips = st.sampled_from(shipped_names()).map(load_target)
networks = st.builds(grown, st.integers(0, 999), st.integers(2, 60), st.integers(1, 9), st.just(50))


# Calibration uses seeds below 100, so these networks are new to it.
@pytest.mark.parametrize(
    ("chip", "make", "operations"),
    [(chip, layered, 12) for chip in CORES]
    + [(chip, grown, 45) for chip in CORES if chip not in ("mcs51", "stm8", "z80")],
)
def test_estimates_lie_in_their_bands_above_what_the_chip_measures(chip, make, operations):
    require_chip(chip)
    target, network = load_target(chip), make(500, operations, 3, 20)
    network = network._replace(program=for_chip(network.program, target))
    toolchain, program, train = toolchain_of(find_source(chip)), network.program, network.rows
    harness = Harness.timed(network.sources, NAME, network.signature, program, network.core_rows)
    run, cost = run_with(toolchain, harness), price(program, target)

    expected = simulate(program.predict, train, target.float_rules)
    np.testing.assert_array_equal(run.outputs.view(np.uint32), expected.view(np.uint32))
    assert 1 <= cost.cycles / slowest_input(toolchain, harness, program, target).cycles <= 1.2
    assert 1 <= cost.flash_bytes / run.flash_bytes <= 1.25
    assert 0 < run.stack_bytes <= run.ram_bytes <= cost.ram_bytes

    unmeasured = price(network.program, replace(target, prices=None))
    assert unmeasured.flash_bytes >= run.flash_bytes
    assert unmeasured.ram_bytes >= run.ram_bytes


def test_a_table_of_quick_rows_does_not_lower_the_time():
    require_chip("rv32ec")
    builder = Builder()
    product = builder.input(0)
    for position in range(1, 8):
        product = builder.mul(product, builder.input(position))
    readings = np.random.default_rng(0).uniform(4, 9, (300, 8))
    network = sample_of(builder.finish(product), readings.round())
    whole, any_other = (
        run_on_chip("rv32ec", network.sources, NAME, rows).cycles.max()
        for rows in (network.rows, readings)
    )
    assert whole / 0.85 < any_other <= price(network.program, load_target("rv32ec")).cycles


def test_shape_counts_the_values_that_outlast_a_call():
    builder = Builder()
    a, b = builder.input(0), builder.input(1)
    left, right = builder.add(builder.coefficient(1), a), builder.mul(a, b)
    shape = Shape(sample_of(builder.finish(builder.mul(left, right)), np.eye(2)).program, {})
    # `a` outlasts the sum and `left` the first product; `b` only if it is loaded first.
    lazy, eager = (shape.counts({"registers": 1, "inputs_first": each}) for each in (False, True))
    assert (lazy["held"], lazy["peak"], lazy["spills"]) == (2, 1, 0)
    assert (eager["held"], eager["peak"], eager["spills"]) == (3, 2, 2)


def test_a_few_rows_stand_for_a_thousand():
    random = np.random.default_rng(0)
    of_thousand = random.normal(size=(200, 1000)).max(axis=1).mean()
    from_thirty = np.mean([slowest(rows) for rows in random.normal(size=(200, 30))])
    assert from_thirty == pytest.approx(of_thousand, abs=0.3)
    assert slowest(np.arange(1000.0)) == 999


@given(chips, networks)
def test_a_price_without_rows_is_near_the_price_with_them(target, network):
    function, program = network.program.predict, for_chip(network.program, target)
    typical = typical_cycles(target, function.count("add"), function.count("mul"))
    with_rows, without = (price(network.program, target, is_quick=each) for each in (False, True))
    assert without == replace(with_rows, cycles=int(np.ceil(typical)))
    assert 0.6 < without.cycles / price(program, target).cycles < 1.6


@given(chips, st.sampled_from([0.0, -0.0, 1e-45, 3e38, np.inf, np.nan]))
def test_any_operands_get_a_price(target, value):
    for network in (*degenerate(1), grown(1, 12, 2, 1)):
        assert 0 < row_cycles(network.program, target, np.full_like(network.rows, value)) < 1e6
        assert 0 < price(network.program, target).cycles < 1e6
