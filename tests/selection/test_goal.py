import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import Cost
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import RESULT, Function
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis, Errors, Gaps
from gmdhgen.selection.criteria import compound_error, measure
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.thinning import stored_front

CHIP = load_target("atmega328p")
NO_TABLES = SimpleNamespace(core=Function([Op("constant", (), (0.0,))], {RESULT: 0}))


def point(cycles, rrse, mdl=0.0, rae=1.0, largest=1.0, flash=1000, gaps=None, program=NO_TABLES):
    errors = Errors(sse=rrse**2, rmse=10 * rrse, rrse=rrse, rae=rae, max_abs_error=largest, mdl=mdl)
    cost, basis = Cost(cycles, flash, 40), Basis("training", 9, gaps=gaps)
    return SimpleNamespace(
        errors=errors, basis=basis, cost=cost, program=program, keeps_shapes=True, shape_burden=1
    )


FRONT = [
    point(1000, 0.100, mdl=-1, largest=9),
    point(2000, 0.020, mdl=-2, largest=5, rae=0.1),
    point(3000, 0.009, mdl=-5, largest=4),
    point(4000, 0.004, mdl=-4, largest=3),
    point(7000, 0.003, mdl=-3, largest=1, flash=3000),
    point(9000, 0.001, mdl=-3, largest=1, flash=40_000),
]


def test_measures_of_a_case_worked_by_hand():
    budget = Budget(max_rel_error=0.1, rel_floor=2)
    errors = measure(np.array([2.0, 2, 3, 4]), np.array([1.0, 2, 3, 6]), 3, budget)
    assert (errors.sse, errors.max_abs_error, errors.max_rel_error) == (5, 2, 0.5)
    assert (errors.rmse, errors.rrse, errors.rae) == pytest.approx(
        (1.25**0.5, (5 / 14) ** 0.5, 0.5)
    )
    assert errors.mdl == pytest.approx(2 * math.log(1.25) + 1.5 * math.log(4))


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"max_rrse": 0.01, "weight": 1}, 4),
        ({"max_rrse": 0.01, "weight": 0}, 0.25),
        ({"max_rmse": 0.1}, 2.125),
        ({"max_rrse": 0.01, "max_rmse": 0.4}, 0.25),
        ({"max_abs_error": 1}, 12.625),
        ({}, None),
    ],
)
def test_compound_error(limits, expected):
    found = compound_error(FRONT[1].errors, 2000, Budget(max_cycles=4000, **limits))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("limits", "criterion", "cycles", "accepted"),
    [
        ({"max_cycles": 4000}, None, 4000, True),
        ({"max_cycles": 3999}, None, 3000, True),
        ({"max_cycles": 4000}, "rae", 2000, True),
        ({"max_rrse": 0.01}, None, 3000, True),
        ({"max_rrse": 0.01, "max_rmse": 0.2}, None, 2000, True),
        ({"max_rrse": 0.01, "max_abs_error": 2}, None, 7000, True),
        ({"max_rrse": 0.01, "max_cycles": 8000}, None, 4000, True),
        ({"max_rrse": 0.01, "max_cycles": 8000, "weight": 0}, None, 3000, True),
        ({"max_rrse": 0.01, "max_cycles": 8000, "weight": 1}, None, 7000, True),
        ({"max_rrse": 0.01, "max_cycles": 8000}, "rmse", 7000, True),
        ({"max_rrse": 0.01, "max_cycles": 2500}, None, 2000, False),
        ({"max_rrse": 0.002}, None, 7000, False),
        ({"max_flash": 2048}, None, 4000, True),
        ({"max_cycles": 10}, None, 1000, False),
        ({}, None, 3000, True),
    ],
)
def test_rules_of_choice(limits, criterion, cycles, accepted):
    goal = Goal(Budget(**limits), CHIP, criterion)
    chosen = goal.choose(FRONT)
    assert (chosen.cost.cycles, goal.accepts(chosen)) == (cycles, accepted)


@given(st.lists(st.builds(point, st.integers(100, 9000), st.floats(1e-4, 1)), min_size=1))
@example([point(5001, 1.0), point(5001, 0.5)])
def test_the_stored_front_leads_to_the_same_choice(points):
    goal = Goal(Budget(max_rrse=0.01, max_cycles=5000), CHIP)
    chosen = goal.choose(points)
    assert goal.choose(stored_front(points, chosen, goal)) == chosen
    assert goal.accepts(chosen) == any(
        p.errors.rrse <= 0.01 and p.cost.cycles <= 5000 for p in points
    )


@pytest.mark.parametrize("limits", [{}, {"max_cycles": 1000}])
def test_under_a_missed_limit_the_closest_model_is_chosen(limits):
    tables = SimpleNamespace(core=SimpleNamespace(table_bytes=1000))
    points = [point(100, 0.1, largest=1.04), point(900, 0.1, largest=1.01, program=tables)]
    assert Goal(Budget(max_abs_error=1, **limits), CHIP).choose(points) is points[1]


def test_a_sheets_rows_count_before_the_guess_between_them():
    far, near, through = (
        point(100, 0.1, largest=30 + number, gaps=Gaps(1, 30, rows_ratio=ratio))
        for number, ratio in enumerate([20, 2, 0])
    )
    goal = Goal(Budget(max_abs_error=1), CHIP)
    assert goal.choose([far, near, through]) is through
    assert goal.choose([far, near]) is near
