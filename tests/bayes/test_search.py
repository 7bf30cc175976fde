from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

from gmdhgen.bayes.costs import estimate
from gmdhgen.bayes.held_out import HeldOut
from gmdhgen.bayes.limits import Limits
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.search import plain_k2, search_front
from gmdhgen.bayes.tables import quantise
from gmdhgen.bayes.tally import Tally
from gmdhgen.data.folds import stratified_folds
from gmdhgen.data.splits import others
from tests.bayes.samples import confusion, faults, parity, ratio, recalls, run, table, tables


def by_bytes(data, limits=None, **options):
    def price(network, binning):
        return network.table_bytes(binning, data.classes)

    return search_front(data, price, limits or Limits(), **options)


def judged(candidate, fresh):
    return confusion(fresh.y, run(candidate.costs, fresh.x)[0], fresh.classes)


def used(candidate):
    return sorted(quantise(candidate.costs, "i32").bins)


def test_the_front_runs_from_a_constant_to_the_one_link_that_matters():
    front = by_bytes(parity(1000, 0))
    assert [used(each) for each in (*front[:2], front[-1])] == [[], [2], [1, 3]]
    errors = [judged(each, parity(4000, 1)).error_rate for each in (*front[:2], front[-1])]
    assert errors == pytest.approx([0.5, 0.25, 0], abs=0.02)
    assert (front[-1].network.links, front[-1].max_parents) == (3, 2)


def test_a_given_score_and_parent_limit_are_kept():
    front = by_bytes(parity(1000, 0), scores=["aic"], max_parents=1)
    assert {(each.score, each.max_parents) for each in front} == {("aic", 1)}
    assert not any(node.parents for each in front for node in each.network.nodes)


@pytest.mark.parametrize("dear", [1, 3])
def test_of_two_equal_features_the_cheaper_one_stays(dear):
    def price(network, _):
        return 1 + sum(10 if node.feature == dear else 1 for node in network.nodes)

    front = search_front(faults(6000, 0, distance=3), price, Limits(max_price=5))
    affordable = [each for each in front if price(each.network, None) <= 5]
    assert used(affordable[-1]) == [4 - dear]
    assert used(front[-1]) == [1, 3]


def test_a_limit_on_recall_holds_on_fresh_rows():
    train, fresh, limits = faults(10_000, 0), faults(100_000, 1), Limits(0.08, {1: 0.93})
    assert judged(by_bytes(train)[-1], fresh).recalls["1"] < 0.85
    assert ratio(limits, judged(by_bytes(train, limits)[-1], fresh)) <= 1


def test_every_candidate_keeps_the_recall_on_its_own_rows():
    for seed in range(12):
        data, limits = faults(1000, seed, distance=2), Limits(min_recall={1: 1.0})
        assert {judged(each, data).recalls["1"] for each in by_bytes(data, limits)} == {1}


def test_a_limit_on_recall_keeps_the_feature_that_only_the_rare_class_needs():
    random = np.random.default_rng(0)
    y = random.choice(3, 6000, p=[0.49, 0.49, 0.02])
    # The alarm is right about every fault, but most alarms are false.
    data = table([y == 1, (y == 2) | (random.random(6000) < 0.1)], y)
    assert judged(by_bytes(data)[-1], data).never_predicted == ["2"]
    best = by_bytes(data, Limits(min_recall={2: 0.99}))[-1]
    assert used(best) == [0, 1]
    assert recalls(judged(best, data)) == pytest.approx([0.9, 1, 1], abs=0.02)


def test_what_only_repeats_of_a_row_support_is_dropped_with_groups():
    unit = np.repeat(range(60), 10)
    data = table([unit], unit % 2)
    assert by_bytes(data)[-1].expected_error == 0
    assert by_bytes(replace(data, groups=unit))[-1].expected_error >= 0.5


def test_held_out_odds_are_those_of_models_fitted_without_the_rows():
    data, network = faults(800, 0), Network((Node(0), Node(1), Node(3, (1,))))
    expected = []
    for held in stratified_folds(data.y, 5, 7):
        sums = estimate(Tally(data.rows(others(held, 800))), network).sums(data.x[held])
        expected.append(sums[range(len(held)), data.y[held]] - sums.T)
    held_out, other = HeldOut(data, 7), Network((Node(2), Node(3)))
    changed = held_out.changed(held_out.odds(other), other, network)
    for odds in (held_out.odds(network), changed):
        assert odds == pytest.approx(np.hstack(expected), abs=1e-5)


def test_one_seed_gives_one_front():
    data, limits = faults(2000, 0), Limits(0.1, {1: 0.9})
    first, second = (
        [each.costs.sums(data.x).tolist() for each in by_bytes(data, limits, seed=3)]
        for _ in range(2)
    )
    assert first == second


@settings(max_examples=50)
@given(tables())
def test_any_table_gives_a_front(data):
    one_group = replace(data, groups=np.zeros(len(data), int))
    for rows, limits in ((data, Limits()), (one_group, Limits(0.01, {0: 1.0}, max_price=12))):
        front = by_bytes(rows, limits)
        assert front[0].network.nodes == ()
        prices = [each.network.table_bytes(each.costs.binning, data.classes) for each in front]
        assert prices == sorted(prices)
        if not limits.min_recall:
            assert all(a.expected_error > b.expected_error for a, b in pairwise(front))
    assert len(plain_k2(data).network.nodes) == len(data.values)
