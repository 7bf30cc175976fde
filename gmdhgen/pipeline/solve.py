"""The one loop of every fit: search, examine the favourite, and search again for what it missed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec

from gmdhgen.data.dataset import Dataset
from gmdhgen.model.front import Point
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.likely_costs import LikelyCosts
from gmdhgen.selection.settling import Front

# A search aims under a limit that it sees only a sample of, and lower in each round.
SAMPLED_SHARE = 0.97
_LEAST_SHARE = 0.5
_ROUNDS = {"quick": 2, "normal": 3, "thorough": 4}
# Another round must promise this share of the time.
_WORTHWHILE = 0.93
_ERROR_LIMITS = ("max_rrse", "max_rmse", "max_abs_error", "max_rel_error")


@dataclass(frozen=True)
class Aim:
    """What a search is asked for: `share` of the goal's error limits, with `rows` fitted too."""

    goal: Goal
    share: float = 1.0
    rows: tuple[Dataset, ...] = ()

    @property
    def tightened(self) -> Goal:
        budget = self.goal.budget
        limits = {
            name: self.share * own for name in _ERROR_LIMITS if (own := getattr(budget, name))
        }
        return replace(self.goal, budget=msgspec.structs.replace(budget, **limits))


def solve(
    search: Callable[[Aim], list[Point]],
    front: Front,
    aim: Aim,
    effort: str,
    costs: LikelyCosts | None = None,
) -> None:
    """Fills the front. `costs` holds what has been measured, if anything is."""
    goal = front.goal
    for _ in range(_ROUNDS[effort]):
        if not (found := search(aim)):
            return
        front.add(found)
        chosen = front.favourite()
        last, aim = aim, _after_misses(aim, front, goal.choose(found), chosen)
        points = [entry.point for entry in front.entries]
        if costs and aim.goal is goal and (budget := costs.corrected(goal, points, chosen)):
            aim = replace(aim, goal=replace(goal, budget=budget))
        if aim is last:
            return


def _after_misses(aim: Aim, front: Front, hope: Point, chosen: Point) -> Aim:
    """Another aim, if the search's own favourite broke a limit and nothing is nearly as quick."""
    goal, missed = front.goal, front.counter_examples[len(aim.rows) :]
    hoped, settled = front.entry_of(hope), front.entry_of(chosen)
    if not (missed and hoped and settled and goal.accepts(hope)):
        return aim
    if goal.accepts(chosen) and hope.cost.cycles > _WORTHWHILE * settled.found.cost.cycles:
        return aim
    share = aim.share
    if goal.budget.limits_mean_error and (real := goal.error(hoped.point.errors)):
        # A few more rows hardly move a mean.
        share = min(share, goal.error(hope.errors) / real)
    return Aim(aim.goal, max(share * SAMPLED_SHARE, _LEAST_SHARE), (*aim.rows, *missed))
