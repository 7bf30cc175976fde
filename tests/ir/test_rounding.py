import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.chips.target import load_target
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.run.chip import run_on_chip
from tests.toolchains import require_chip

SPECIAL = [0, -0.0, 1, -1, 1e-45, -1e-39, 1.2e-38, 3e38, -3e38, 1e-19, 1e-20, np.inf, np.nan]
ordinary = st.floats(2.0**-40, 2.0**40, width=32).flatmap(lambda v: st.sampled_from([v, -v]))


def awkward_pairs(count):
    """Any bits at all, half of them near their partner's or its negative, and special values."""
    random = np.random.default_rng(0)
    first, second = random.integers(2**32, size=(2, count))
    near = first + (random.integers(-(2**27), 2**27, count) >> random.integers(27, size=count))
    second[::2] = (near ^ (second & 1 << 31))[::2]
    pairs = np.column_stack([first, second]).astype(np.uint32).view(np.float32)
    return np.vstack([pairs, np.float32([(a, b) for a in SPECIAL for b in SPECIAL])])


@pytest.mark.parametrize("chip", ["mcs51", "stm8", "z80"])
@pytest.mark.parametrize(("kind", "sign"), [("add", "+"), ("mul", "*")])
def test_the_rules_give_the_bits_of_sdccs_library(chip, kind, sign):
    require_chip(chip)
    pairs = awkward_pairs(700)
    source = f"float m_predict(const float x[]) {{ return x[0] {sign} x[1]; }}"
    on_chip = run_on_chip(chip, {"m.c": source}, "m", pairs).outputs
    simulated = getattr(ARITHMETIC[load_target(chip).float_rules], kind)(*pairs.T)
    np.testing.assert_array_equal(simulated.view(np.uint32), on_chip.view(np.uint32))


@pytest.mark.parametrize("rules", ["sdcc", "sdcc-mcs51"])
@given(ordinary, ordinary)
def test_results_commute_and_stay_within_a_step_of_the_larger_value(rules, a, b):
    left, right = np.float32([a]), np.float32([b])
    for operation, exact, size in (
        (ARITHMETIC[rules].add, a + b, max(abs(a), abs(b), abs(a + b))),
        (ARITHMETIC[rules].mul, a * b, abs(a * b)),
    ):
        assert operation(left, right) == operation(right, left)
        assert abs(float(operation(left, right)[0]) - exact) <= 1.1 * np.spacing(np.float32(size))
