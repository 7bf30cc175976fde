"""Small measured tables: our error on fresh rows over the best peer's, all within 4 KB.

A peer is fitted only if the results lack it. The summary is of every stored fit.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from benchmarks.fits import fit_rows
from benchmarks.output import RESULTS, markdown, publish, read_rows, store_rows
from benchmarks.peers.variant import BUDGETS, SMALL_FLASH
from benchmarks.small_tables.peers import peer_errors
from benchmarks.small_tables.rigs import RIGS
from benchmarks.tasks import DEFAULT_DATA, Rows, Task

SAMPLES = {"concrete": 300, "airfoil": 400, "power_plant": 200, "co_sensor": 150}
TABLES = [*RIGS, *SAMPLES]
OURS = "gmdhgen"
STORED = RESULTS / "small_tables.csv"


class Result(NamedTuple):
    """Errors are RRSEs on the fresh rows. `least` is that of the variant which suits them best."""

    table: str
    seed: int
    method: str
    budget: int
    rrse: float
    least: float
    stated: float = 0.0
    cautious: float = 0.0
    cpu_seconds: float = 0.0


def tables_of(name: str, seed: int, data: Path) -> tuple[Rows, Rows]:
    if name in RIGS:
        return RIGS[name].tables(seed)
    task = Task(name, data)
    return task.train.sample(SAMPLES[name], seed), task.test


def ours(train: Rows, test: Rows, budget: int) -> tuple[float, ...]:
    start = time.process_time()
    model = fit_rows(train, max_cycles=budget, max_flash=SMALL_FLASH)
    seconds, figures = time.process_time() - start, model.figures()
    rrse = test.rrse(model.predict(test.x))
    stated = figures["rmse"], figures.get("rmse_upper") or figures["rmse"]
    return rrse, rrse, *(each / test.y.std() for each in stated), round(seconds, 1)


def stored() -> list[Result]:
    return [
        Result(**{name: type(row[name]) for name, type in Result.__annotations__.items()})
        for row in read_rows(STORED)
    ]


def store(new: list[Result]) -> None:
    rows = (
        {name: f"{c:.4g}" if isinstance(c, float) else c for name, c in each._asdict().items()}
        for each in new
    )
    store_rows(STORED, Result._fields[:4], rows)


def report(results: list[Result]) -> Iterator[str]:
    fits = {(r.table, r.seed, r.budget): r for r in results if r.method == OURS}
    peers: dict[tuple, list[Result]] = {}
    for each in results:
        if each.method != OURS and (case := (each.table, each.seed, each.budget)) in fits:
            peers.setdefault(case, []).append(each)

    def ratio(column: str, table: str | None = None, budget: int | None = None) -> float:
        ratios = [
            fits[case].rrse / min(getattr(peer, column) for peer in own)
            for case, own in peers.items()
            if table in (None, case[0]) and budget in (None, case[2])
        ]
        return geometric_mean(ratios or [np.nan])

    names = [name for name in TABLES if any(case[0] == name for case in peers)]
    budgets = sorted({budget for *_, budget in fits})
    if not names:
        return
    yield markdown(
        ["Over the best peer", *map(str, budgets), "Peers picked on the fresh rows"],
        [
            [
                name,
                *(
                    f"{r:.2f}"
                    for r in [*(ratio("rrse", name, b) for b in budgets), ratio("least", name)]
                ),
            ]
            for name in names
        ],
    )
    rises = [
        doubled.rrse / fit.rrse - 1
        for (table, seed, budget), fit in fits.items()
        if (doubled := fits.get((table, seed, 2 * budget)))
    ]
    optimism = [fit.rrse / fit.stated for fit in fits.values()]
    figures = {
        "Error over the best peer's, geometric mean": ratio("rrse"),
        "The same, with the peers picked on the fresh rows": ratio("least"),
        "The worst table": max(ratio("rrse", name) for name in names),
        "The largest rise when the budget doubles": max(rises, default=np.nan),
        "True over stated RMS error, median": np.median(optimism),
        "The same, nine fits in ten": np.quantile(optimism, 0.9),
        "Share within the upper limit": np.mean([f.rrse <= f.cautious for f in fits.values()]),
    }
    rows = [[title, f"{value:.3g}"] for title, value in figures.items()]
    yield markdown([f"Of {len(fits)} fits", ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.small_tables", description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, metavar="FOLDER")
    parser.add_argument("--tables", nargs="*", choices=TABLES, default=TABLES, metavar="TABLE")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], help="0 guided the design")
    parser.add_argument("--budgets", type=int, nargs="*", choices=BUDGETS, default=BUDGETS[:2])
    options = parser.parse_args()
    for seed, name in product(options.seeds, options.tables):
        train, test = tables_of(name, seed, options.data)
        if all(each.method == OURS for each in stored() if each[:2] == (name, seed)):
            store([Result(name, seed, *row) for row in peer_errors(train, test)])
        for budget in options.budgets:
            store([Result(name, seed, OURS, budget, *ours(train, test, budget))])
    command = "python -m benchmarks.small_tables"
    publish("small_tables", "Small measured tables", *report(stored()), command=command)


if __name__ == "__main__":
    main()
