import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.data.box import box_points, likely_box


@given(st.integers(1, 12), st.integers(0, 99))
def test_box_points_stay_inside_and_reach_every_end(inputs, seed):
    box = np.array([np.full(inputs, -3.0), np.arange(inputs, dtype=float)])
    points = box_points(box, 100, np.random.default_rng(seed))
    assert points.shape == (100, inputs)
    assert np.array([points.min(axis=0), points.max(axis=0)]) == pytest.approx(box)


def test_the_likely_box_grows_only_at_a_thin_tail():
    random = np.random.default_rng(0)
    x = np.column_stack([random.uniform(1, 2, 1000), random.exponential(size=1000)])
    low, high = likely_box(x)
    assert (low[0], high[0], low[1]) == pytest.approx((1, 2, 0), abs=0.02)
    assert low[1] >= 0
    assert high[1] > 1.3 * x[:, 1].max()
