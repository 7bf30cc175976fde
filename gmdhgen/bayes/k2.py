"""The K2 search for a network, from a naive Bayes start."""

from collections.abc import Container

from gmdhgen.bayes.network import Network, Node
from gmdhgen.bayes.scores import node_score, npfldf_weight
from gmdhgen.bayes.tally import Tally

# Symmetric tables have exact ties, which rounding must not decide.
_SAME_SCORE = 1e-7
_WEIGHT_DIGITS = 9
# No chip holds such a table, and two columns of serial numbers would exhaust the host as well.
_LARGEST_TABLE = 1 << 24


def k2(
    tally: Tally,
    score: str,
    max_parents: int,
    largest_table: int = _LARGEST_TABLE,
    among: Container[int] | None = None,
) -> Network:
    """`max_parents` counts the class. A lower limit gives the same network, `limited`."""
    order = [f for f in feature_order(tally, score) if among is None or f in among]
    most_cells = largest_table // tally.classes
    nodes = (
        _with_parents(tally, feature, order[:at], score, max_parents, most_cells)
        for at, feature in enumerate(order)
    )
    return Network(tuple(sorted(nodes)))


def feature_order(tally: Tally, score: str) -> list[int]:
    """A feature's parents come from those before it."""
    if score != "npfldf":
        return list(tally.features)
    return sorted(tally.features, key=lambda f: -round(npfldf_weight(tally, f), _WEIGHT_DIGITS))


def _with_parents(
    tally: Tally, feature: int, earlier: list[int], score: str, max_parents: int, most_cells: int
) -> Node:
    best = Node(feature)
    best_score = node_score(tally, best, score)
    for _ in range(max_parents - 1):
        node = best
        for parent in earlier:
            trial = Node(feature, (*node.parents, parent))
            if parent in node.parents or trial.cells(tally.binning) > most_cells:
                continue
            if (trial_score := node_score(tally, trial, score)) > best_score + _SAME_SCORE:
                best, best_score = trial, trial_score
        if best is node:
            break
    return best
