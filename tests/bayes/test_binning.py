import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.bayes.binning import Bins, learn_binning
from gmdhgen.bayes.discretise import thresholds
from gmdhgen.bayes.examples import MISSING
from tests.bayes.samples import table


def cuts(values, y):
    return thresholds(np.array(values, np.int64), np.array(y, np.intp), 3)


def by_the_book(rows):
    """The rule as it is published, in bits, one candidate at a time."""

    def entropy(part):
        counts = Counter(label for _, label in part).values()
        return -sum(n / len(part) * math.log2(n / len(part)) for n in counts)

    def kinds(part):
        return len({label for _, label in part})

    def sides(cut):
        return [row for row in rows if row[0] <= cut], [row for row in rows if row[0] > cut]

    def left_over(cut):
        return sum(len(side) * entropy(side) for side in sides(cut)) / len(rows)

    midpoints = [(a + b) / 2 for a, b in pairwise(sorted({value for value, _ in rows}))]
    if not midpoints:
        return []
    cut = min(midpoints, key=lambda cut: round(left_over(cut), 10))
    spent = kinds(rows) * entropy(rows) - sum(kinds(side) * entropy(side) for side in sides(cut))
    price = (math.log2(len(rows) - 1) + math.log2(3 ** kinds(rows) - 2) - spent) / len(rows)
    if entropy(rows) - left_over(cut) <= max(price, 1e-10):
        return []
    low, high = sides(cut)
    return [*by_the_book(low), math.floor(cut), *by_the_book(high)]


@given(st.integers(0, 2**32), st.integers(0, 120), st.integers(1, 25))
def test_cuts_follow_the_published_rule(seed, rows, overlap):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, rows)
    values = 7 * y + random.integers(0, overlap, rows) - 12
    assert list(cuts(values, y)) == by_the_book(list(zip(values.tolist(), y.tolist(), strict=True)))


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(10, 20, 15), (10, 11, 10), (-4, -1, -3), (2**62, 2**63 - 2**61, 5 << 60)],
)
def test_a_cut_is_the_midpoint_rounded_down(low, high, cut):
    assert cuts([low] * 5 + [high] * 5, [0] * 5 + [1] * 5) == (cut,)


def test_the_lowest_cut_wins_a_tie():
    # The table is its own mirror image, and its middle value is too rare to earn a second cut.
    values, y = [0] * 10 + [10] * 2 + [20] * 10, [0] * 11 + [1] * 11
    assert cuts(values, y) == (5,)


def test_a_cut_is_charged_for_rows_and_not_for_candidates():
    # The gain is 0.119 bits. That is over (log2 1 + 4.33) / 40, but under (log2 39 + 4.33) / 40.
    values, y = [0] * 20 + [1] * 20, [0] * 14 + [1] * 6 + [0] * 6 + [1] * 14
    assert cuts(values, y) == ()
    assert cuts(values * 3, y * 3) == (0,)


def test_a_value_on_a_threshold_goes_to_the_lower_bin():
    codes = np.array([-(2**40), -4, -3, -2, 6, 7, 8, 2**40, MISSING])
    assert Bins(3, (-3, 7), mode=1).of(codes, MISSING).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 1]


def test_an_index_that_names_no_value_is_missing():
    codes = np.array([0, 1, 2, 3, 255, -1, MISSING])
    assert Bins(3, None, mode=1).of(codes, MISSING).tolist() == [0, 1, 2, 1, 1, 1, 1]


def test_a_missing_number_gets_the_commonest_bin_and_not_that_of_the_mean():
    values = [-1000] * 8 + [10] * 8 + [20] * 9 + [MISSING] * 20
    (bins,) = learn_binning(table([values], [0] * 8 + [1] * 8 + [2] * 9 + [0] * 20, [None]))
    assert bins == Bins(3, (-495, 15), mode=2)


def test_the_first_value_is_the_mode_on_a_tie():
    (bins,) = learn_binning(table([[2, 2, 1, 1, 0, *[MISSING] * 3]], [0, 1] * 4, [4]))
    assert bins == Bins(4, None, mode=1)


def test_a_column_with_nothing_in_it_has_one_bin():
    data = table([[MISSING] * 4, [MISSING] * 4, [7] * 4], [0, 1, 0, 1], [None, 0, None])
    assert learn_binning(data) == (Bins(1, ()), Bins(1, None), Bins(1, ()))
