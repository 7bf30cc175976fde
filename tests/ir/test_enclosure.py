"""What is proved of a function's range and direction holds when it is run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmdhgen.calibrate.sample_tables import table_sample
from gmdhgen.ir.axes import FLOAT_FRACTION, Axis, bits_of
from gmdhgen.ir.result_bounds import ResultBounds, table_ends
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.ir.simulate import simulate
from gmdhgen.tabulate.monotone import between_its_knots
from tests.support import functions, signature_of

RULES = st.sampled_from([*ARITHMETIC])


@pytest.mark.parametrize("rules", ARITHMETIC)
def test_no_float_library_answers_less_for_the_next_operand(rules):
    random, count = np.random.default_rng(0), 100_000

    def floats():
        """Many lie at the end of an octave, where a library changes its alignment."""
        near_end = random.integers(-3, 3, count) % 2**23
        fractions = np.where(random.random(count) < 0.4, near_end, random.integers(0, 2**23, count))
        bits = random.integers(0, 2, count) << 31 | random.integers(110, 145, count) << 23
        return (bits | fractions).astype(np.uint32).view(np.float32)

    x, other, own = floats(), floats(), ARITHMETIC[rules]
    larger = np.nextafter(x, np.float32(np.inf))
    for way in (1, -1):
        assert (own.add(*(larger, other)[::way]) >= own.add(*(x, other)[::way])).all()
        rises = own.mul(*(larger, other)[::way]).astype(float) - own.mul(*(x, other)[::way])
        assert (rises * np.sign(other) >= 0).all()


@settings(max_examples=60)
@given(functions(inputs=2), RULES)
def test_a_float_function_keeps_what_is_proved_of_it(function, rules):
    enclosure = ResultBounds(function, signature_of("a", "b"), rules)
    random = np.random.default_rng(0)
    lines = np.repeat(random.uniform(-1.2, 1.2, (20, 1, 2)), 80, axis=1)
    lines[:, :40, 0] += np.arange(40) * 2.0**-24
    lines[:, 40:, 0] = np.linspace(-1, 1, 40)
    lines = np.sort(lines.clip(-1, 1), axis=1).astype(np.float32)
    found = simulate(function, lines.reshape(-1, 2), rules).reshape(20, 80).astype(float)
    if np.isfinite(enclosure.ends).all():
        assert enclosure.ends[0] <= found.min() <= found.max() <= enclosure.ends[1]
    if way := enclosure.way(0):
        assert (way * np.diff(found)).min() >= 0


@pytest.mark.parametrize("rules", ARITHMETIC)
def test_a_float_table_stays_within_its_ends(rules):
    random = np.random.default_rng(0)
    for seed in range(12):
        for table in table_sample(seed, "float32", 4).program.core.tables:
            operands = (random.uniform(*axis.knots[[0, -1]], 2000) for axis in table.axes)
            found = table.value(ARITHMETIC[rules], *(each.astype(np.float32) for each in operands))
            low, high = table_ends(table, ARITHMETIC[rules])
            assert low <= found.min() <= found.max() <= high


@settings(max_examples=40)
@given(st.lists(st.integers(-(10**6), 10**6), min_size=5, max_size=5), st.booleans(), RULES)
def test_straight_float_pieces_keep_the_order_and_range_of_their_knots(knots, is_listed, rules):
    knots, start = (np.sort(knots) / 7).astype(np.float32), int(bits_of(64.0))
    sizes, bits = ((3, 2000, 40, 2053), 0) if is_listed else ((4,), 10)
    axis = Axis("listed" if is_listed else "even", start, bits, FLOAT_FRACTION, sizes)
    every_float = np.arange(start - 2, start + 4098, dtype=np.uint32).view(np.float32)
    table = between_its_knots(axis, knots.astype(float), ARITHMETIC[rules])
    found = table.value(ARITHMETIC[rules], every_float)
    assert np.diff(found).min() >= 0
    assert knots[0] <= found[0] <= found[-1] <= knots[-1]
