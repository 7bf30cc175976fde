"""The loop, with made-up searches and examiners whose true figures are known."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import Cost
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import RESULT, Function
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis, Description, Errors, Point
from gmdhgen.pipeline.solve import Aim, solve
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.likely_costs import LikelyCosts
from gmdhgen.selection.settling import Examiner, Finding, Front, LeftOut

UNO = load_target("uno")
CONSTANT = Function([Op("constant", (), (0.0,))], {RESULT: 0})
SIZES = range(100, 4001, 50)


def ladder(sizes=SIZES):
    """Slower is more accurate."""

    def point(n):
        program = SimpleNamespace(n=n, outputs=1, core=CONSTANT, inside=None)
        errors = Errors(*[1 / n] * 6)
        return Point(errors, Basis("split", 9), Cost(n, n, 9), Description("", 1, ()), program)

    return [*map(point, sizes)]


class Chip(Examiner):
    is_slow = True

    def __init__(self, cycles, ram=9):
        self.cycles, self.ram, self.costs, self.seen = cycles, ram, LikelyCosts(), set()

    def examine(self, model, look):
        in_full = look != "short"
        self.seen.add((n := model.point.program.n, in_full))
        if not self.cycles(n):
            raise LeftOut("it does not link")
        found = replace(model.point, cost=Cost(self.cycles(n), n, self.ram), measured="yes")
        self.costs.record(model.point, found)
        return Finding(found)

    def expected(self, point, is_hopeful):
        return replace(point, cost=self.costs.of(point, is_hopeful))


class Formula(Examiner):
    """Only the long look finds the whole error."""

    is_slow = has_short_look = True

    def __init__(self, error):
        self.error, self.seen = error, set()

    def examine(self, model, look):
        in_full = look != "short"
        self.seen.add((n := model.point.program.n, in_full))
        error = self.error(n) if in_full else (self.error(n) + 1 / n) / 2
        return Finding(replace(model.point, errors=Errors(*[error] * 6)), [n])


def front_of(points, *examiners, **limits):
    front = Front(Goal(Budget(**limits), UNO), examiners, lambda p: SimpleNamespace(point=p))
    front.add(points)
    return front


@given(
    st.fixed_dictionaries(
        {}, optional={"max_cycles": st.integers(50, 5000), "max_rrse": st.floats(1e-4, 0.02)}
    ),
    st.randoms(use_true_random=False),
)
def test_whatever_is_stored_has_passed_every_examiner_in_full(limits, random):
    cycles = {n: int(n * random.uniform(0.7, 1.5)) for n in SIZES}
    errors = {n: random.uniform(1, 3) / n for n in SIZES}
    chip, formula = Chip(cycles.get), Formula(errors.get)
    points, chosen = front_of(ladder(SIZES[::4]), formula, chip, **limits).shortlist()
    assert chosen in points
    for point in points:
        n = point.program.n
        assert (n, True) in chip.seen & formula.seen
        assert (point.cost.cycles, point.errors.rrse) == (cycles[n], errors[n])


@settings(max_examples=20)
@given(st.floats(0.6, 4), st.integers(700, 2000), st.randoms(use_true_random=False))
def test_the_choice_is_the_best_that_really_fits(slowness, limit, random):
    real = {n: int(n * slowness * random.uniform(0.97, 1.03)) for n in SIZES}
    chip = Chip(real.get)
    chosen = front_of(ladder(), chip, max_cycles=limit).favourite()
    assert chosen.program.n == max(n for n in real if real[n] <= limit)
    assert len(chip.seen) < len(real) / 3


def test_a_point_that_fails_the_short_look_is_spared_the_others():
    chip, formula = Chip(int), Formula(lambda n: 2 / n)
    assert front_of(ladder(), formula, chip, max_rrse=1 / 500).favourite().program.n == 1000
    assert (500, False) in formula.seen and (500, True) not in formula.seen | chip.seen


class Prover(Examiner):
    """It proves the error from that size on and, for the favourite, a hundred sooner."""

    def __init__(self, least):
        self.least, self.long = least, []

    def examine(self, model, look):
        n, is_long = model.point.program.n, look == "favourite"
        self.long += [n] * is_long
        return Finding(model.point, is_unproved=n < self.least - 100 * is_long)


@pytest.mark.parametrize(
    ("least", "sizes", "chosen", "long"),
    [
        (600, SIZES, 500, [500]),
        (700, SIZES, 600, [500, 550, 600]),
        (900, [500, 800], 500, [500]),
        (9999, SIZES, 500, [500, 550, 600]),
    ],
)
def test_a_proved_error_is_worth_some_time_and_only_favourites_get_long_proofs(
    least, sizes, chosen, long
):
    front = front_of(ladder(sizes), prover := Prover(least), max_abs_error=1 / 500)
    assert (front.shortlist()[1].program.n, prover.long) == (chosen, long)


def test_a_point_that_does_not_run_is_passed_over():
    front = front_of(ladder(), Chip(lambda n: n if n < 900 else None), max_cycles=1000)
    assert front.favourite().program.n == 850 and front.left_out
    with pytest.raises(LeftOut, match="no model can be used: it does not link"):
        front_of(ladder([100]), Chip(lambda n: None)).favourite()


def aims_of(sizes, examiner, **limits):
    front, aims = front_of([], examiner, **limits), []

    def search(aim):
        aims.append(aim)
        return ladder(sizes)

    solve(search, front, Aim(front.goal), "normal", getattr(examiner, "costs", None))
    return aims


def test_only_a_limit_that_the_estimates_misjudge_is_searched_again():
    def limits(slowness):
        aims = aims_of([100, 1000], Chip(lambda n: int(n * slowness)), max_cycles=900)
        return [aim.goal.budget.max_cycles for aim in aims[1:]]

    assert limits(1) == []
    assert limits(3) == [pytest.approx(295, abs=5)]
    assert limits(0.7) == [pytest.approx(1250, abs=36)]


def test_ram_that_the_estimate_wasted_is_searched_for():
    assert aims_of([100], Chip(int, ram=2), max_ram=20)[-1].goal.budget.max_ram == 27


def test_the_rows_that_broke_the_limit_go_into_the_next_search():
    first, second = aims_of([500, 2000], Formula(lambda n: 2 / n), max_rrse=1 / 500)
    assert (first.rows, second.rows) == ((), ([500],))
    assert second.tightened.budget.max_rrse <= 1 / 750
    assert len(aims_of([500, 2000], Formula(lambda n: 1 / n), max_rrse=1 / 500)) == 1
