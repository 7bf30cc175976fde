"""Shares one budget among outputs that are fitted in turn, so that none is left far behind."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gmdhgen.cost.estimate import Cost
from gmdhgen.model.front import Point
from gmdhgen.selection.goal import Goal


class Step(NamedTuple):
    """What one output adds to the cost, to reach an error. That is a share of its limit, if any."""

    error: float
    cycles: int
    flash_bytes: int


def steps_of(points: Sequence[Point], goal: Goal) -> list[Step]:
    """Beyond the cheapest point, which is a constant or near to one."""
    cycles = min(point.cost.cycles for point in points)
    flash = min(point.cost.flash_bytes for point in points)
    return [
        Step(goal.error(p.errors), p.cost.cycles - cycles, p.cost.flash_bytes - flash)
        for p in points
    ]


def step_for(steps: Sequence[Step], error: float) -> Step:
    """The quickest that reaches `error`, or else the closest."""
    return min(steps, key=lambda step: (max(step.error, error), step.cycles))


class Allocation(NamedTuple):
    """`later` holds a step for each output that is still to come. A lower `rank` is better."""

    rank: tuple[float, ...]
    later: list[Step]


def best_plan(goal: Goal, cost: Cost, worst: float, later: Sequence[Sequence[Step]]) -> Allocation:
    """How the others would best finish a model that has this cost and worst error so far."""
    budget, plans = goal.budget, []
    for aim in {worst, 1.0, *(step.error for steps in later for step in steps)}:
        steps = [step_for(each, aim) for each in later]
        error = max([worst, *(step.error for step in steps)])
        cycles = cost.cycles + sum(step.cycles for step in steps)
        flash = cost.flash_bytes + sum(step.flash_bytes for step in steps)
        over = max(goal.cost_ratio(Cost(cycles, flash, cost.ram_bytes)), 1)
        score, missed = error, max(error, 1) if budget.limits_error else 1
        if budget.limits_error:
            time = cycles / (budget.max_cycles or math.inf)
            compound = budget.weight * error**2 + (1 - budget.weight) * time**2
            score = compound if budget.max_cycles else cycles
        plans.append(Allocation((over, missed, score), steps))
    return min(plans)


def allocated(
    points: Sequence[Point], goal: Goal, worst: float, later: Sequence[Sequence[Step]]
) -> Point:
    """The point of one output that leaves the best whole."""

    def rank(point: Point) -> tuple[float, ...]:
        error = goal.error(point.errors)
        over, missed, score = best_plan(goal, point.cost, max(worst, error), later).rank
        return over, missed, score * point.shape_burden, error

    return min([point for point in points if point.keeps_shapes] or points, key=rank)
