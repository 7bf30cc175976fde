"""Cuts all the evaluated points down to a front that is worth storing."""

from collections.abc import Sequence

from gmdhgen.model.front import Point
from gmdhgen.selection.goal import Goal

STORED_POINTS = 20
_LEAST_GAIN = 0.003
_SMALLER = 0.92
_SMALLER_POINTS = 4


def undominated(points: Sequence[Point], goal: Goal, least_gain: float = 0.0) -> list[Point]:
    """By rising cycles, the points with a lower error than every quicker one."""
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (p.cost.cycles, goal.error(p.errors))):
        if not front or goal.error(point.errors) < (1 - least_gain) * goal.error(front[-1].errors):
            front.append(point)
    return front


def worthwhile(points: Sequence[Point], goal: Goal) -> list[Point]:
    """With no error limit to reach, more cycles must buy more than a trace of accuracy."""
    if goal.budget.limits_error:
        return list(points)
    affordable = [point for point in points if goal.affords(point.cost)]
    others = [point for point in points if not goal.affords(point.cost)]
    # A table's bytes may yet count against it, so it displaces no model that has none.
    plain = [point for point in affordable if not point.program.core.table_bytes]
    in_shape = [point for point in affordable if point.shape_burden == 1]
    groups = affordable, plain, _continuous(affordable), in_shape
    kept = (undominated(each, goal, _LEAST_GAIN) for each in groups)
    return [*{id(point): point for each in kept for point in each}.values(), *others]


def smaller_points(points: Sequence[Point], chosen: Point, goal: Goal) -> list[Point]:
    """If the choice has tables: what would do in ever fewer bytes, at a price in time or error."""
    if not chosen.program.core.table_bytes:
        return []
    points = [point for point in points if point.keeps_shapes]
    if not (goal.budget.limits_error and goal.reaches(chosen.errors)):
        smaller = _SMALLER * chosen.cost.flash_bytes
        plain = [
            p for p in points if not p.program.core.table_bytes and p.cost.flash_bytes < smaller
        ]
        return [point for point in [goal.best_affordable(plain)] if point]
    found = [chosen]
    for point in sorted(points, key=lambda point: point.cost.cycles):
        is_smaller = point.cost.flash_bytes < _SMALLER * found[-1].cost.flash_bytes
        if is_smaller and goal.reaches(point.errors):
            found.append(point)
    return found[1:]


def landmarks(points: Sequence[Point], chosen: Point, goal: Goal) -> list[Point]:
    """The choice, the ways out of a missed budget, and the ways to save flash."""
    found = [chosen, goal.cheapest_reaching(points), goal.best_affordable(points)]
    found.append(undominated(points, goal)[-1])
    if chosen.program.core.steps:
        found.append(goal.choose(_continuous(points) or [chosen]))
    return [*filter(None, found), *smaller_points(points, chosen, goal)[-_SMALLER_POINTS:]]


def stored_front(
    points: Sequence[Point], chosen: Point, goal: Goal, size: int = STORED_POINTS
) -> list[Point]:
    """An even selection of the front, with its landmarks."""
    front = undominated(points, goal)
    even = front[:: -(-len(front) // size)]
    kept = {id(point): point for point in [*even, *landmarks(points, chosen, goal)]}
    return sorted(kept.values(), key=lambda point: point.cost.cycles)


def _continuous(points: Sequence[Point]) -> list[Point]:
    return [point for point in points if not point.program.core.steps]
