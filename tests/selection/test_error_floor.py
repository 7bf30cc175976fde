"""A limit that the counts alone put out of reach."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.data.dataset import Dataset
from gmdhgen.model.budget import Budget
from gmdhgen.pipeline import searches
from gmdhgen.selection.error_floor import least_error_ratio
from gmdhgen.signature import Column, Signature
from tests.support import QUICK

INPUTS = tuple(Column(name, (0.0, 2.0), scale=1.0, type="i16") for name in "ab")
SIGNATURE = Signature(INPUTS, (Column("y", (1.0, 9.0), scale=0.5, type="i16"),))
PLACES = st.sampled_from([0, 0.3, 0.8, 1, 2])


@given(st.lists(st.tuples(PLACES, PLACES, st.floats(1, 9)), min_size=1, max_size=12), st.booleans())
def test_the_floor_is_the_error_of_the_best_table(rows, is_relative):
    rows = np.array(rows)
    x, y = rows[:, :2], rows[:, 2]
    budget = Budget(max_rel_error=0.1) if is_relative else Budget(max_abs_error=0.2)
    misses = np.abs(np.arange(0, 10, 0.5)[:, None] - y) / (0.1 * y if is_relative else 0.2)
    best = max(misses[:, (x.round() == at).all(axis=1)].max(axis=1).min() for at in x.round())
    assert least_error_ratio(Dataset(x, y), SIGNATURE, budget) == pytest.approx(best)


def test_no_network_is_grown_once_a_table_is_at_the_floor(cli, monkeypatch):
    monkeypatch.setattr(searches, "grow", lambda *_: pytest.fail("a network was grown"))
    Path("f.py").write_text("def f(x): return x * x / 70\n")
    flags = "--type=x=uint8", "--range=x=0:40", "--type=f=uint8", "--max-abs-error=0.3", "--json"
    done = cli("fit", "f.py:f", *QUICK, *flags, "-o", "f.json")
    floor = max(abs(x * x / 70 - round(x * x / 70)) for x in range(41))
    assert done.status == 1
    assert floor <= json.loads(done.out)["max_abs_error"] <= 1.03 * floor
