"""Refits a network for its largest miss instead of the mean square."""

from collections.abc import Iterator

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.gmdh.network import Network
from gmdhgen.gmdh.problem import Problem
from gmdhgen.gmdh.rows import Rows
from gmdhgen.gmdh.tape import Workspace

# The last stops short of true minimax, which would chase single rows and miss unseen ones.
_POWERS = (4, 8, 16)
_ROUNDS = 5
_SAMPLE_ROWS = 1500
# A round that leaves this share of the misses is the last for its power.
_SETTLED = 0.995


def evened_out(network: Network, rows: Rows, problem: Problem) -> Iterator[Network]:
    """Fits that minimise ever higher powers of the misses, by reweighted least squares."""

    outputs = network.output(rows.inputs)
    for power in _POWERS:
        for _ in range(_ROUNDS):
            misses = np.abs(rows.misses(outputs)) + 1e-30
            unit = misses.max()
            shares = np.maximum(misses / unit, 1e-6)
            powers = _raised(shares, power)
            emphasis = powers / np.square(shares) + 1e-6
            # Newton's step on the power of a miss goes only this part of the way to zero.
            aims = outputs + (rows.targets - outputs) / (power - 1)
            weighted = rows.aimed_at(aims).reweighted(np.sqrt(emphasis))
            importance = emphasis + emphasis.mean() / 4
            workspace = Workspace(
                weighted.sample(_SAMPLE_ROWS, importance, problem.finishing_random), problem.meter
            )
            refitted = problem.fit_guarded(network, workspace, 1e-7, 2, 1e-3)[0].network
            moved = refitted.output(rows.inputs)
            kept = _raised(rows.misses(moved) / unit, power).sum() / powers.sum()
            if kept < 1:
                network, outputs = refitted, moved
            if _SETTLED**power < kept < 1:
                break
        yield network


def _raised(values: Floats, power: int) -> Floats:
    """To a power of two, for which squaring is far quicker."""
    for _ in range(power.bit_length() - 1):
        values = np.square(values)
    return values
