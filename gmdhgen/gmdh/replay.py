"""Takes a level's breeding from the cache, where an earlier build has bred from the same state.

Limits on the error and the time decide how long a search goes on and what it finishes. Breeding
sees them only in its rows and its share of the work, so a build with other limits starts alike.
"""

from dataclasses import replace
from typing import Any

import msgspec

from gmdhgen.cache import cached_by, digest
from gmdhgen.gmdh.archive import Candidate
from gmdhgen.gmdh.breeding import Breeder
from gmdhgen.gmdh.network import Network
from gmdhgen.ir.listing import to_listing
from gmdhgen.selection.evaluator import Job

_UNSEEN = ("max_rrse", "max_rmse", "max_abs_error", "max_rel_error", "max_seconds", "max_cycles")


class Replay:
    def __init__(self, job: Job) -> None:
        judge, goal = job.evaluator, job.evaluator.goal
        # To price its RAM, a network is lowered for the limits on the error.
        unseen = dict.fromkeys(() if goal.budget.max_ram else _UNSEEN)
        bare = replace(goal, budget=msgspec.structs.replace(goal.budget, **unseen), earlier=None)
        self._job = digest(
            (
                replace(judge, goal=bare, signals=None, outer=None),
                goal.earlier and (to_listing(goal.earlier.core), goal.earlier.shares_coefficients),
                judge.outer and judge.outer.signature,
                job.seed,
                job.effort,
            )
        )

    def breed(self, breeder: Breeder, level: int, due: float, owed: int, polish_steps: int) -> None:
        """`Breeder.breed`, which only changes the archive, draws random numbers and counts work."""
        arguments = level, due, owed, polish_steps
        problem, levels = breeder.problem, breeder.archive.levels
        random, meter = problem.random.bit_generator, problem.meter
        old = [each for size in sorted(levels) for each in levels[size]]

        def changes() -> tuple[Any, ...]:
            """A Candidate that was there before stands as its place in `old`."""
            before = {each: (at, each.expansions) for at, each in enumerate(old)}
            breeder.breed(*arguments)
            kept = {
                size: [before[each][0] if each in before else _bare(each) for each in rivals]
                for size, rivals in levels.items()
            }
            bred = (each for each in old if each.expansions != before[each][1])
            parents = [(before[each][0], each.expansions, each.tried) for each in bred]
            return kept, parents, random.state, meter.work

        key = (
            (self._job, arguments, random.state, meter.work, problem.guard.pool),
            (breeder.workspace.rows, breeder.trial_rows, breeder.scoring),
            [*map(_marks, old)],
        )
        kept, parents, random.state, meter.work = cached_by(key, changes)
        for size, rivals in kept.items():
            levels[size] = [old[each] if isinstance(each, int) else each for each in rivals]
        for at, expansions, tried in parents:
            old[at].expansions, old[at].tried = expansions, tried


def _bare(candidate: Candidate) -> Candidate:
    """Without what its network has worked out and kept."""
    network = candidate.network
    return replace(candidate, network=Network(replace(network.structure), network.weights))


def _marks(candidate: Candidate) -> tuple[object, ...]:
    network = candidate.network
    fitted = network.structure.fingerprint, network.weights.tobytes(), candidate.damping
    return *fitted, candidate.level, candidate.score, candidate.expansions, sum(candidate.tried)
