"""From a candidate of the beam to an evaluated point of the front."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gmdhgen.gmdh.archive import Candidate
from gmdhgen.gmdh.curves import Regrid
from gmdhgen.gmdh.extrapolation import carried_on
from gmdhgen.gmdh.lower import describe, lower
from gmdhgen.gmdh.minimax import evened_out
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.rows import Rows
from gmdhgen.gmdh.scoring import inflation
from gmdhgen.gmdh.tape import Workspace
from gmdhgen.model.front import Point

_GUARD_ROUNDS = 3
_STEPS = 6
_LOWERED = 2
_FINER_ROWS = 2500
_MOST_DOUBLINGS = 4
_FINER_LOSS = 0.9


def finish(
    candidate: Candidate, rows: Rows, problem: Problem, is_spare: bool = False
) -> Point | None:
    """Refits on all of `rows` until guarded. A limit on the largest error calls for more fits.

    If the network `is_spare`, since another model meets the budget, it gets those only near it.
    """
    network, goal = problem.grids.covered(candidate.network, rows.inputs), problem.evaluator.goal
    workspace = Workspace(rows, problem.meter)
    for _ in range(_GUARD_ROUNDS):
        network = problem.fit_guarded(network, workspace, candidate.damping, _STEPS, 2e-3)[
            0
        ].network
        if problem.guard.is_bounded(network):
            break
    else:
        return None
    networks = [network]
    is_worthwhile = goal.budget.limits_largest_error and not (
        is_spare and _is_far(network, problem)
    )
    if is_worthwhile and problem.may_even_out(network):
        # The beam's own fit may already have leant towards the rows that are missed most.
        networks += filter(problem.guard.is_bounded, [candidate.network])
        networks += filter(problem.guard.is_bounded, evened_out(networks[-1], rows, problem))
        networks = _likeliest(networks, rows, goal.budget.limits_mean_error)
    networks = [carried_on(each, rows, problem) for each in networks]
    points = (point for each in networks if (point := _evaluate(each, problem)))
    return min(points, key=lambda point: goal.error(point.errors), default=None)


def _is_far(network: Network, problem: Problem) -> bool:
    """No refit brings the largest miss below the least RMS miss."""
    misses = problem.rows.misses(network.output(problem.rows.inputs))
    unit = np.linalg.norm(problem.evaluator.weights(problem.data)) * problem.scaling.output_scale
    return bool(unit * math.sqrt(np.square(misses).mean()) > 1)


def _likeliest(networks: list[Network], rows: Rows, minds_mean: bool) -> list[Network]:
    """Lowering takes long, so only those go on whose largest miss is among the least."""
    ranked = sorted(networks, key=lambda each: np.abs(rows.misses(each.output(rows.inputs))).max())
    return networks if minds_mean else ranked[:_LOWERED]


def with_finer_curves(candidate: Candidate, rows: Rows, problem: Problem) -> Candidate | None:
    """More pieces take no more cycles, but would slow the search. None if they gain little."""
    workspace = Workspace(
        rows.sample(_FINER_ROWS, np.ones(len(rows)), problem.finishing_random), problem.meter
    )

    def judged(network: Network, steps: int) -> tuple[float, Network]:
        fit, loss = problem.fit_guarded(network, workspace, 1e-8, steps, 1e-2)
        burden = problem.evaluator.goal.burden(problem.table_bytes(network.structure))
        return (loss * inflation(fit) + problem.rounding_loss(fit)) * burden**2, fit.network

    def doubled(network: Network) -> Iterator[Network]:
        for signal, node in network.curves.items():
            assert node.grid
            finer = node.grid._replace(pieces=2 * node.grid.pieces, width=node.grid.width / 2)
            if problem.grids.has_room(network.structure, node.grid, finer, is_final=True):
                child = Regrid(signal, finer).apply(network)
                yield from [child] * problem.has_room_for(child.structure)

    if not candidate.network.curves:
        return None
    # Finer pieces would use up the bytes that a longer curve needs.
    start = best = judged(carried_on(candidate.network, rows, problem), 1)
    for _ in range(_MOST_DOUBLINGS):
        tried = (judged(child, 2) for child in doubled(best[1]))
        finer = min(tried, key=lambda pair: pair[0], default=best)
        if not finer[0] < _FINER_LOSS * best[0]:
            break
        best = finer
    return None if best is start else replace(candidate, network=best[1])


def _evaluate(network: Network, problem: Problem) -> Point | None:
    function = lower(network, problem.scaling, problem.sample)
    if function is None:
        return None
    return problem.evaluator.evaluate(function, describe(network, problem.scaling, function))
