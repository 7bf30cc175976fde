import math

import numpy as np
import pytest
from hypothesis import given

from gmdhgen.bayes.binning import Bins
from gmdhgen.bayes.costs import Costs, estimate
from gmdhgen.bayes.examples import MISSING
from gmdhgen.bayes.k2 import k2
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.search import plain_k2
from gmdhgen.bayes.tables import MARGIN_PER_NAT, quantise
from gmdhgen.bayes.tally import Tally
from tests.bayes.samples import faults, table, tables


def test_probabilities_worked_by_hand():
    tally = Tally(table([[0, 0, 0, 1], [0, 0, 2, 1]], [0, 0, 0, 1]))
    costs = estimate(tally, Network((Node(0), Node(1, (0,)))))
    # No row of class 1 has a first feature of 0, so the second's three values are alike there.
    expected = [3.5 / 5 * 3.5 / 4 * 1.5 / 4.5, 1.5 / 5 * 0.5 / 2 * 1 / 3]
    assert np.exp(-costs.sums(np.array([[0, 2], [MISSING, 2]]))) == pytest.approx(
        np.array([expected] * 2)
    )
    assert costs.predict(np.array([[0, 2], [1, 1]])).tolist() == [0, 1]


def test_bytes_worked_by_hand():
    binning = (Bins(2, None), Bins(1, ()))
    first, second = np.array([[1.0, 6.1], [3.0, 2.0]]), np.array([[0.7, 0.7]])
    model = quantise(Costs(binning, np.array([0.5, 1.5]), {Node(0): first, Node(1): second}))
    assert model.prior.tolist() == [0, 50]
    assert {node: t.tolist() for node, t in model.tables.items()} == {Node(0): [[0, 255], [50, 0]]}
    assert (model.used_features, model.table_bytes, model.largest_sum) == ([0], 6, 305)
    rows = np.array([[0, 0], [1, 0]])
    assert model.predict(rows).tolist() == [0, 0]
    assert model.margins(rows).tolist() == [round(6.1 * MARGIN_PER_NAT), 0]


def test_classes_that_nothing_tells_apart_give_the_first():
    data = table([[0, 0, 1, 1]], [1, 0, 1, 0])
    model = plain_k2(data).tables
    assert (model.tables, model.prior.tolist()) == ({}, [0, 0])
    assert not model.predict(data.x).any() and not model.margins(data.x).any()


def test_the_margin_saturates():
    sure = {Node(at): np.array([[0.0, 12.0], [12.0, 0.0]]) for at in range(300)}
    model = quantise(Costs((Bins(2, None),) * 300, np.zeros(2), sure))
    rows = (np.arange(300) < np.array([[150], [151], [161], [300]])).astype(np.int64)
    assert model.margins(rows).tolist() == [0, 24 * MARGIN_PER_NAT, 65535, 65535]
    assert model.largest_sum == 300 * 255


@given(tables())
def test_the_margin_is_in_the_same_unit_for_every_model(data):
    tally = Tally(data)
    costs = estimate(tally, k2(tally, "entropy", 3))
    model = quantise(costs)
    if data.classes == 1:
        assert set(model.margins(data.x)) == {65535}
        return
    least, second = np.sort(costs.sums(data.x)).T[:2]
    # Each table rounds each of two sums by half a step, and no step is over this.
    step = math.log(2 * len(data) + 4) / 255
    rounding = (len(costs.tables) + 1) * (step + 1 / MARGIN_PER_NAT)
    assert model.margins(data.x) / MARGIN_PER_NAT == pytest.approx(second - least, abs=rounding)
    clear = second - least > rounding
    assert (model.predict(data.x) == costs.predict(data.x))[clear].all()


@given(tables())
def test_flat_tables_read_as_firmware_would_read_them(data):
    candidate = plain_k2(data, "entropy", 3)
    model = candidate.tables

    def bin_of(feature, code):
        bins = model.binning[feature]
        if bins.thresholds is None:
            return code if 0 <= code < bins.size else bins.mode
        return bins.mode if code == MISSING else sum(code > t for t in bins.thresholds)

    rows = np.vstack([data.x, *(np.full_like(data.x[:1], code) for code in (-1, 4, 2**31))])
    for row, sums in zip(rows.tolist(), model.sums(rows).tolist(), strict=True):
        expected = model.prior.tolist()
        for (feature, parents), entries in model.tables.items():
            at = 0
            for each in (*parents, feature):
                at = at * model.binning[each].size + bin_of(each, row[each])
            for c in range(data.classes):
                expected[c] += entries.tobytes()[at * data.classes + c]
        assert sums == expected and max(sums) <= model.largest_sum
    assert model.table_bytes <= candidate.network.table_bytes(model.binning, data.classes)


def test_neither_row_order_nor_the_size_of_a_count_changes_a_prediction():
    data, fresh = faults(1500, 0), faults(1500, 1).x
    expected = plain_k2(data).tables.sums(fresh)
    shuffled = data.rows(np.random.default_rng(0).permutation(len(data)))
    finer = table(shuffled.x.T * 10**7, shuffled.y, data.values)
    assert (plain_k2(finer).tables.sums(fresh * 10**7) == expected).all()
