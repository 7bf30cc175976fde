import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.calibrate.sample_models import grown, sample_of
from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import for_chip
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import answers, trace
from gmdhgen.ir.subnormals import flushed, subnormal_hazards
from tests.support import ROOT

LEAST_NORMAL = 2.0**-126


def slow_products(program, rows):
    """For each row, those with a subnormal operand or an exact result that is too small."""
    values = [each.astype(float) for each in trace(program.core, rows.astype(np.float32), "ieee")]
    pairs = ([values[at] for at in op.operands] for op in program.core.ops if op.kind == "mul")
    sizes = [np.abs([a, b, a * b]) for a, b in pairs]
    return sum(((each > 0) & (each < LEAST_NORMAL)).any(axis=0) for each in sizes)


def power(exponent, low, high):
    builder = Builder()
    result = x = builder.input(0)
    for _ in range(exponent - 1):
        result = builder.mul(result, x)
    return sample_of(builder.finish(result), np.array([[low], [high]], float)).program


@settings(max_examples=25, derandomize=True)
@given(st.integers(0, 999), st.integers(4, 40), st.integers(1, 4), st.booleans())
def test_flushing_is_harmless_and_what_it_leaves_is_counted(seed, size, inputs, is_sparing):
    random, network = np.random.default_rng(seed), grown(seed, size, inputs, 50)
    program = sample_of(network.program.core, np.vstack([network.rows, [0] * inputs])).program
    rows = np.ldexp(network.rows.repeat(20, 0), -random.integers(0, 155, (1000, inputs)))
    safe = flushed(program, is_sparing)
    assert np.max(slow_products(safe, rows)) <= subnormal_hazards(safe)
    assert np.max(slow_products(program, rows)) <= subnormal_hazards(program)
    assert flushed(safe, is_sparing) == safe
    before, after = (
        answers(each, np.vstack([rows, network.rows]), "ieee") for each in (program, safe)
    )
    assert np.abs(after - before).max() <= 1e-6 * np.abs(before).max()


def test_a_high_power_is_flushed_on_the_way_too():
    program, rows = power(7, -2, 2), 2.0 ** np.arange(-149, 1, 0.25)[:, None]
    assert slow_products(program, rows).any()
    assert not slow_products(flushed(program), rows).any()
    assert subnormal_hazards(flushed(program)) == 0


def test_only_what_is_needed_is_paid_for():
    assert flushed(power(3, 5, 9)) == power(3, 5, 9)
    assert for_chip(power(3, -1, 1), load_target("uno")).core.count("flush") == 1
    # SDCC's library takes no longer over a subnormal number.
    assert for_chip(power(3, -1, 1), load_target("stm8")).core.count("flush") == 0


def test_a_sparing_flush_keeps_the_relative_error_of_small_results():
    x = np.array([[1e-15]])
    assert answers(flushed(power(2, 0, 1), True), x, "ieee") == np.float32(x) ** 2


@pytest.mark.filterwarnings("ignore:.*outside the training ranges")
def test_a_stored_flush_keeps_its_answers():
    sample = ROOT / "tests/formats/flush-v1.json"
    *x, y = np.loadtxt(sample.with_suffix(".answers.csv"), np.float32, delimiter=",", skiprows=1).T
    assert np.array_equal(gmdhgen.load(sample).predict(np.transpose(x)), y)
