"""Where an input may be clamped sooner than at the ends of its range."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.tabulate.flat_ends import line_ends, live_counts

COUNTS = np.arange(1001.0)


def clamps(y):
    return live_counts(COUNTS[:, None], y, np.ones(len(y)), [(0, 1000)])


@given(st.integers(0, 400), st.integers(600, 1000), st.sampled_from([-3.0, 0.02, 7.5]))
def test_a_line_is_clamped_at_its_corners_however_near_the_ends(low, high, slope):
    assert clamps(slope * COUNTS.clip(low, high)) == [(low, high)]


def test_corners_are_found_between_rows():
    x = np.arange(0.0, 100, 10)
    assert line_ends(x, x.clip(12.5, 71), np.full(10, 1e6), (0, 90)) == pytest.approx((12.5, 71))


def test_a_curve_loses_only_a_long_flat_stretch():
    assert clamps(COUNTS.clip(20, 700) ** 2) == [(0, 700)]
    assert clamps(np.sqrt(COUNTS)) == [(0, 1000)]


def test_a_map_is_clamped_only_where_all_its_lines_are_flat():
    x = np.indices((100, 5)).reshape(2, -1).T * 1.0
    y = np.maximum(x[:, 0], 30 + x[:, 1]) ** 2
    assert live_counts(x, y, np.ones(len(y)), [(0, 99), (0, 4)]) == [(30, 99), (0, 4)]
