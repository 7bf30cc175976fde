import numpy as np
import pytest

from gmdhgen.bayes.biases import Verdicts, tilt
from gmdhgen.bayes.limits import Limits
from tests.bayes.samples import confusion, ratio, recalls


def verdicts(rows, distance, seed=0):
    """The exact log-odds of classes that each raise a noisy reading of their own."""
    y = np.repeat(range(len(rows)), rows)
    readings = np.random.default_rng(seed).normal(size=(len(rows), len(y)))
    readings[y, range(len(y))] += distance
    return Verdicts((distance * readings + np.log(rows)[:, None]).astype(np.float32), y)


def judged(seen, biases):
    return confusion(seen.y, (seen.odds + biases[:, None]).argmax(axis=0), len(biases))


def tilted(seen, limits):
    biases = tilt([seen], limits).biases
    return biases, judged(seen, biases)


def test_a_recall_that_holds_anyway_needs_no_bias():
    assert not tilted(verdicts([3000, 500], 4), Limits(min_recall={1: 0.8}))[0].any()


def test_two_rare_classes_reach_their_recalls_with_room_and_no_more():
    limits = Limits(min_recall={1: 0.95, 2: 0.9})
    biases, errors = tilted(verdicts([20_000, 1000, 1000], 3), limits)
    assert biases[0] == 0 < biases[2] < biases[1]
    # Two standard deviations of 1000 rows are 1.4 and 1.9 points.
    assert recalls(errors)[1:] == pytest.approx([0.966, 0.922], abs=0.004)


def test_room_is_given_up_to_keep_the_error_rate():
    seen = verdicts([9700, 300], 2.5)
    roomy = tilted(seen, Limits(min_recall={1: 0.95}))[1]
    limits = Limits(0.7 * roomy.error_rate, {1: 0.95})
    assert ratio(limits, tilted(seen, limits)[1]) <= 1 < ratio(limits, roomy)


def test_limits_that_conflict_are_missed_alike():
    limits = Limits(min_recall={0: 0.99, 1: 0.99})
    errors = tilted(verdicts([9000, 1000], 1.5), limits)[1]
    # Equal recalls are 0.856 at this distance, and with no bias the rare class has 0.51.
    assert recalls(errors) == pytest.approx([0.856, 0.856], abs=0.04)


def test_full_recall_and_a_class_with_no_rows():
    seen = verdicts([500, 50], 2)
    widened = Verdicts(np.vstack([seen.odds, np.full((1, 550), -9, np.float32)]), seen.y)
    biases, errors = tilted(widened, Limits(min_recall={1: 1.0, 2: 0.9}))
    assert (recalls(errors)[1], biases[2]) == (1, 0)


def test_the_biases_serve_all_the_evidence():
    easy, hard = verdicts([2000, 200], 4), verdicts([2000, 200], 2)
    limits = Limits(min_recall={1: 0.9})
    assert ratio(limits, judged(hard, tilt([easy], limits).biases)) > 1
    assert ratio(limits, judged(hard, tilt([easy, hard], limits).biases)) <= 1
