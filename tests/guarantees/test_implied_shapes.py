"""Which shapes are read from a table or a formula, before any search."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmdhgen.data.frames import frame_table
from gmdhgen.data.lattice import Lattice
from gmdhgen.data.sources import open_table
from gmdhgen.data.trends import summit
from gmdhgen.options import FitOptions, Reading
from gmdhgen.pipeline.chips import clocked_target
from gmdhgen.pipeline.task import opened_task
from gmdhgen.signature import Implied
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")

RANDOM = np.random.default_rng(0)
EVEN, SCATTERED = np.linspace(0, 4, 401), RANDOM.uniform(0, 4, (2, 500))


def implied(rows, **options):
    options = FitOptions(target="uno", **options)
    table = (
        frame_table(rows, None, Reading()) if isinstance(rows, dict) else open_table(rows, options)
    )
    with opened_task(table, options, clocked_target("uno", None), lambda _: None) as task:
        return task.signature.output.implied


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"x": EVEN, "y": 3 - EVEN**2}, Implied(falling=(0,), low=-13, high=3)),
        # The next random rows may lie beyond these, and so may their outputs.
        ({"x": SCATTERED[0], "y": SCATTERED[0] ** 2}, Implied(rising=(0,))),
        ({"x": EVEN, "y": EVEN + RANDOM.normal(0, 0.05, 401)}, Implied()),
        ({"a": SCATTERED[0], "b": SCATTERED[1], "y": SCATTERED.prod(axis=0)}, Implied()),
        (
            {"a": SCATTERED[0], "b": SCATTERED[1], "y": SCATTERED.sum(0).clip(max=6)},
            Implied(high=6),
        ),
        (ROOT / "examples/gas_z.csv", Implied()),
    ],
)
def test_only_what_the_rows_show_is_implied(rows, expected):
    assert implied(rows) == expected


def test_a_flag_or_a_range_beyond_the_rows_goes_first():
    rows = {"x": EVEN, "y": EVEN**2}
    assert implied(rows, rising=["x"], pin=["x=4:16.5"]) == Implied(low=0, high=16.5)
    assert implied(rows, ranges={"x": (0, 8)}) == Implied(rising=(0,))
    assert implied(rows, auto_shape=False) == Implied(is_waived=True)


@settings(max_examples=40)
@given(st.floats(-0.9, 0.9), st.lists(st.floats(0.05, 0.2), min_size=8, max_size=8))
def test_a_peak_between_uneven_rows_is_found(place, gaps):
    x = np.concatenate([-1 - np.cumsum(gaps)[::-1], np.linspace(-1, 1, 12), 1 + np.cumsum(gaps)])
    top, is_edge = summit(Lattice((x,), np.cos(x - place)))
    assert math.isclose(top, 1, abs_tol=2e-4)
    assert not is_edge
