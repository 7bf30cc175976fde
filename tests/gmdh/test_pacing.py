from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.gmdh.archive import Archive, Candidate
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.pacing import Pacing
from gmdhgen.model.budget import Budget
from gmdhgen.selection.evaluator import Job
from tests.gmdh.problems import problem_of

X = np.linspace(-1, 1, 50)[:, None]
PROBLEM = problem_of(X, X[:, 0] ** 2)


def pacing(is_inside=False, **limits):
    judge = replace(PROBLEM.evaluator, outer=PROBLEM.evaluator if is_inside else None)
    judge = replace(judge, goal=replace(judge.goal, budget=Budget(**limits)))
    return Pacing(Job(judge, "normal", (0,)), PROBLEM, has_table=False)


def work_of(paced, level):
    PROBLEM.meter.work = 0.0
    return paced.start(level)


@given(st.integers(5000, 12_000), st.integers(5000, 12_000), st.integers(1, 15))
def test_levels_far_under_two_limits_get_the_same_work(one, other, level):
    assert work_of(pacing(max_cycles=one), level) == work_of(pacing(max_cycles=other), level) > 0


def test_the_level_at_a_limit_on_time_gets_more_work():
    level = round(3000 / PROBLEM.level_cycles)
    near, far = pacing(max_cycles=3000), pacing(max_cycles=9000)
    assert work_of(near, level) > 2 * work_of(far, level)


@pytest.mark.parametrize(
    ("limits", "is_rounded", "is_far", "stops"),
    [
        ({"max_cycles": 9000}, True, False, True),
        ({"max_cycles": 9000}, False, False, False),
        ({"max_rrse": 1e-9}, True, True, True),
        ({"max_rrse": 1e-9}, True, False, False),
    ],
)
def test_slow_gains_end_a_search_at_the_rounding_unless_the_limit_is_near(
    limits, is_rounded, is_far, stops
):
    archive = Archive()
    for level in range(1, 21):
        archive.admit(Candidate(Network.constant(1, 0), -0.01 * level, level, 0, 0, is_rounded))
    assert pacing(**limits).has_stalled(archive, 20, is_far) == stops


def test_spare_time_inside_floats_slows_the_pace_only_once_the_error_is_reached():
    paced = pacing(is_inside=True, max_cycles=40_000, max_rrse=0.01)
    owing = paced.start(10)
    assert owing == pacing(max_cycles=40_000, max_rrse=0.01).start(10)
    paced.owes_error_limit = False
    assert paced.start(10) < owing / 3
