"""Test error against cycles on the simulated ATmega328P, for gmdhgen and its peers.

Runs the chosen methods, replaces their rows in the results, and writes the tables and the picture
of all stored rows. Peers do not change, so they run only if named. `--methods none` runs nothing.
"""

import argparse
import sys
from itertools import groupby

from benchmarks.comparison.chart import draw_chart
from benchmarks.comparison.goals import goals_table
from benchmarks.comparison.methods import METHODS, OURS, PEERS
from benchmarks.comparison.results import read_references, read_results, store_results
from benchmarks.comparison.runs import run_ours, run_peers
from benchmarks.comparison.tables import cost_table, error_table
from benchmarks.output import RESULTS, publish
from benchmarks.peers.variant import BUDGETS
from benchmarks.tasks import OWN_DATA, Task, add_task_options, chosen_tasks
from gmdhgen.errors import GmdhgenError

STORED = RESULTS / "error_per_cycle.csv"


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    methods = [method for method in METHODS if method in options.methods]
    try:
        for task in chosen_tasks(parser, options) if methods else []:
            _run(task, methods, options.budgets)
    except GmdhgenError as error:
        parser.exit(2, f"{error}\n")

    results, references = read_results(STORED), read_references(OWN_DATA / "peers.csv")
    tables = goals_table(results, references), error_table(results, references), cost_table(results)
    publish("error_per_cycle", "Error per cycle", *tables, command=parser.prog)
    draw_chart(results, references, STORED.with_suffix(".png"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.error_per_cycle", description=__doc__)
    add_task_options(parser)
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=[*METHODS, "none"],
        default=[*OURS],
        metavar="METHOD",
        help=f"any of {', '.join(METHODS)}, or none (default: gmdhgen's)",
    )
    parser.add_argument(
        "--budgets",
        nargs="+",
        type=int,
        choices=BUDGETS,
        default=BUDGETS,
        help="in cycles, for gmdhgen alone (default: all)",
    )
    return parser


def _run(task: Task, methods: list[str], budgets: list[int]) -> None:
    """Saves after each search, so that an interrupted run keeps what it finished."""
    for search, sharing in groupby(methods, lambda m: m if m in OURS else PEERS[m].search):
        print(f"{task.name}: {search}", file=sys.stderr)
        if search not in OURS:
            store_results(STORED, [*run_peers(task, list(sharing))])
        # Only step tables have a use for so much flash, and they are for noisy rows.
        elif not (search == "grow_32kb" and task.computed):
            store_results(STORED, [*run_ours(task, search, budgets)])


if __name__ == "__main__":
    main()
