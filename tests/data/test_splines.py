"""Our interpolation against SciPy's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import interpolate

from gmdhgen.data.lattice import Lattice
from gmdhgen.data.splines import Cubics, pchip_slopes, polynomial_at, spline

QUICK = settings(max_examples=40, derandomize=True, deadline=None)
SEEDS, COUNTS = st.integers(0, 1000), st.integers(2, 9)


def rising(random, count):
    return np.cumsum(random.uniform(0.1, 2, count))


@QUICK
@given(SEEDS, COUNTS, st.sampled_from([(), (1,), (3,)]))
def test_cubics_are_scipys(seed, count, columns):
    random = np.random.default_rng(seed)
    # Whole values give level stretches too.
    x, y = rising(random, count), random.integers(-3, 4, (count, *columns)) * 1.0
    wanted = np.append(x, random.uniform(x[0] - 1, x[-1] + 1, count)).reshape(2, -1)
    assert spline(x, y)(wanted) == pytest.approx(interpolate.CubicSpline(x, y)(wanted), abs=1e-9)
    expected = interpolate.PchipInterpolator(x, y)(wanted)
    assert Cubics(x, y, pchip_slopes(x, y))(wanted) == pytest.approx(expected, 1e-9, 1e-9)
    expected = interpolate.barycentric_interpolate(x, y, 0.0)
    assert polynomial_at(x[::-1], y[::-1], 0.0) == pytest.approx(expected, 1e-9, 1e-9)


@QUICK
@given(SEEDS, st.lists(COUNTS, min_size=1, max_size=2))
def test_a_lattice_is_straight_between_its_levels_and_beyond(seed, shape):
    random = np.random.default_rng(seed)
    lattice = Lattice(tuple(rising(random, count) for count in shape), random.normal(size=shape))
    rows = random.uniform(-1, 12, (20, len(shape)))
    expected = interpolate.RegularGridInterpolator(*lattice, bounds_error=False, fill_value=None)
    assert lattice.at(rows) == pytest.approx(expected(rows))
