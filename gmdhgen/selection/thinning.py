"""Cuts all the evaluated points down to a front that is worth storing."""

from collections.abc import Sequence

from gmdhgen.front import Point
from gmdhgen.selection.goal import Goal

_STORED_POINTS = 20


def undominated(points: Sequence[Point], goal: Goal) -> list[Point]:
    """By rising cycles, the points with a lower error than every quicker one."""
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (p.cost.cycles, goal.error(p.errors))):
        if not front or goal.error(point.errors) < goal.error(front[-1].errors):
            front.append(point)
    return front


def stored_front(points: Sequence[Point], chosen: Point, goal: Goal) -> list[Point]:
    """An even selection of the front, with the choice and the ways out of a missed budget."""
    front = undominated(points, goal)
    stride = -(-len(front) // _STORED_POINTS)
    landmarks = [chosen, front[-1], goal.cheapest_reaching(points), goal.best_affordable(points)]
    kept = {id(point): point for point in [*front[::stride], *landmarks] if point is not None}
    return sorted(kept.values(), key=lambda point: point.cost.cycles)
