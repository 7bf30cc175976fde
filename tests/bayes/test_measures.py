import math

import numpy as np
import pytest

from gmdhgen.bayes.confusion import Confusion, Limits
from gmdhgen.bayes.measures import link_density, maximum_links, measure_table
from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.tally import Tally
from tests.bayes.samples import table


def test_a_tables_measures_worked_by_hand():
    measures = measure_table(Tally(table([[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]], [0, 0, 1, 1])))
    partial = 1 - 0.75 * (math.log2(3) - 2 / 3)
    assert measures.class_entropy == pytest.approx(1)
    assert measures.mutual_information == pytest.approx((1, 0, partial))
    assert measures.mean_mutual_information == pytest.approx((1 + partial) / 3)
    assert (measures.affinity, measures.amfds) == ((1, 0.5, 0.75), 0.75)


def test_maximum_links_match_the_closed_form():
    for features in range(1, 12):
        for limit in range(1, features + 2):
            assert maximum_links(features, limit) == limit * features - limit * (limit - 1) / 2
    assert maximum_links(2, 9) == 3


def test_density_counts_the_links_from_the_class():
    network = Network((Node(0), Node(1, (0,)), Node(2, (0, 1))))
    assert link_density(network, 3, 3) == 1
    assert link_density(network.without_link(0, 2), 3, 3) == 5 / 6
    assert network.without_feature(0) == Network((Node(1), Node(2, (1,))))


def test_a_model_that_detects_nothing_keeps_the_error_rate_but_not_the_recall():
    confusion = Confusion.of(np.array([0] * 97 + [2] * 3), np.zeros(100, int), 3)
    assert confusion.counts.tolist() == [[97, 0, 0], [0, 0, 0], [3, 0, 0]]
    assert (confusion.error_rate, confusion.recalls) == (0.03, [1, None, 0])
    assert confusion.never_predicted == [2]
    assert Limits(0.05).error_ratio(confusion) == pytest.approx(0.6)
    assert Limits(0.05, {2: 0.5}).error_ratio(confusion) == 2
    assert Limits(0.05, {1: 0.5}).error_ratio(confusion) == math.inf


@pytest.mark.parametrize(("recall", "misses"), [(0.9, 10), (0.99, 1), (0.995, 0), (1.0, 0)])
def test_a_limit_that_is_met_exactly_holds(recall, misses):
    def ratio(misses):
        confusion = Confusion(np.array([[100 - misses, misses], [0, 5]]))
        return Limits(min_recall={0: recall}).error_ratio(confusion)

    assert ratio(misses) <= 1 < ratio(misses + 1)
