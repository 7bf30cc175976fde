"""The figures that sum the comparison up: our error over the peers', and its steadiness."""

from collections.abc import Mapping
from itertools import combinations
from math import inf
from statistics import geometric_mean

from benchmarks.comparison.methods import OURS, PEERS, TITLES
from benchmarks.comparison.results import Case, Reference, Result
from benchmarks.output import markdown
from benchmarks.peers.variant import BUDGETS, SMALL_FLASH
from benchmarks.tasks import COMPUTED, MEASURED

RRSE_FLOOR = 1e-6  # below this, float32 rounding decides


def best_peers(results: list[Result], most_flash: float = inf) -> dict[Case, float]:
    best: dict[Case, float] = {}
    for result in results:
        if result.method in PEERS and result.flash_bytes <= most_flash:
            best[result.case] = min(result.rrse, best.get(result.case, inf))
    return best


def worst_rise(errors: Mapping[Case, float]) -> float:
    """The largest relative rise from any budget to any larger one of the same task."""
    floored = {case: max(error, RRSE_FLOOR) for case, error in errors.items()}
    pairs = combinations(sorted(floored), 2)
    return max([0.0] + [floored[b] / floored[a] - 1 for a, b in pairs if a[0] == b[0]])


def goals_table(results: list[Result], references: dict[Case, Reference]) -> str:
    ours = {m: {r.case: r.rrse for r in results if r.method == m} for m in OURS}
    here, small_here = best_peers(results), best_peers(results, SMALL_FLASH)
    best = {case: row.best_peer_rrse for case, row in references.items()}
    small = {case: row.best_4kb_rrse for case, row in references.items()}
    comparisons = [
        ("Computed: the best peer, ours or the reference", COMPUTED, _lower(here, best)),
        ("Measured: the best peer within 4 KB", MEASURED, _lower(small_here, small)),
        ("Measured: the best peer of any size", MEASURED, _lower(here, best)),
    ]
    rows = [
        [title, *(_mean_ratio(errors, peers, tasks) for errors in ours.values())]
        for title, tasks, peers in comparisons
    ]
    rises = (f"{worst_rise(errors):.1%}" if errors else "-" for errors in ours.values())
    rows.append(["Worst rise of the error with a larger budget", *rises])
    return markdown(["Geometric mean of test RRSE over", *(TITLES[m] for m in OURS)], rows)


def _lower(first: dict[Case, float], second: dict[Case, float]) -> dict[Case, float]:
    return {case: min(first.get(case, inf), second.get(case, inf)) for case in first | second}


def _mean_ratio(errors: dict[Case, float], peers: dict[Case, float], tasks: tuple[str, ...]) -> str:
    ratios = [errors[case] / peers[case] for case in errors if case[0] in tasks and case in peers]
    if not ratios:
        return "-"
    cases = len(tasks) * len(BUDGETS)
    incomplete = f" ({len(ratios)} of {cases} cases)" if len(ratios) < cases else ""
    return f"{geometric_mean(ratios):.3f}{incomplete}"
