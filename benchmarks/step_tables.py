"""Step tables on the measured tasks: test error over the peers', within 4 KB and within 32 KB.

Fits what the results lack, runs it on the simulated ATmega328P, and prints the figures as Markdown.
The peers' errors are those that benchmarks.error_per_cycle has stored, and the reference's.
"""

import argparse
import csv
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations, product
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import gmdhgen
from benchmarks.comparison.goals import best_peers
from benchmarks.comparison.results import read_references, read_results
from benchmarks.comparison.runs import TARGET, simulate_model
from benchmarks.comparison.tables import markdown
from benchmarks.fits import write_rows
from benchmarks.peers.variant import BUDGETS, CHIP_FLASH, SMALL_FLASH
from benchmarks.tasks import CHECKOUT, MEASURED, Task, add_task_options, chosen_tasks
from gmdhgen.model.file import read_model

RESULTS = CHECKOUT / "benchmarks/results"
SAMPLE_ROWS = 200
# By name: the limit on flash, and the rows of the sample, if only some are fitted.
KINDS = {
    "4KB": (SMALL_FLASH, None),
    "32KB": (CHIP_FLASH, None),
    "sample": (SMALL_FLASH, SAMPLE_ROWS),
}


class Fit(NamedTuple):
    kind: str
    task: str
    budget: int
    rrse: float
    reported_rrse: float
    cycles: int
    flash_bytes: int
    tables: int
    cpu_seconds: float


def fitted(kind: str, task: Task, budget: int) -> Fit:
    flash, rows = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder:
        table, path = task.train_path, Path(folder, "model.json")
        if rows:
            table = write_rows(task.train.sample(rows), Path(folder, "sample.csv"))
        options = f"--target={TARGET}", f"--max-cycles={budget}", f"--max-flash={flash}"
        before = _children_seconds()
        command = [sys.executable, "-m", "gmdhgen", "fit", table.resolve(), *options, "-o", path]
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
        seconds, point = _children_seconds() - before, read_model(path).point
        rrse, cycles, used = simulate_model(gmdhgen.load(path), task.test)
    count = point.program.core.steps.count if point.program.core.steps else 0
    errors = round(rrse, 4), round(point.errors.rrse, 4)
    return Fit(kind, task.name, budget, *errors, cycles, used, count, round(seconds, 1))


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stored(path: Path) -> list[Fit]:
    rows = [*csv.reader(path.read_text().splitlines())][1:] if path.exists() else []
    types = Fit.__annotations__.values()
    return [Fit(*(type(cell) for type, cell in zip(types, row, strict=True))) for row in rows]


def goals(fits: list[Fit], data: Path) -> Iterator[list[str]]:
    peers, known = (
        read_results(RESULTS / "error_per_cycle.csv"),
        read_references(data / "peers.csv"),
    )
    of = {kind: {(f.task, f.budget): f for f in fits if f.kind == kind} for kind in KINDS}

    def row(title: str, values: list[float], summed: Callable, goal: str) -> list[str]:
        return [title, f"{summed(values):.3f}" if values else "-", str(len(values)), goal]

    for kind, whom, column, goal in (
        ("4KB", "within 4 KB", "best_4kb_rrse", "0.88"),
        ("32KB", "of any size", "best_peer_rrse", "0.97"),
    ):
        best = best_peers(peers, KINDS[kind][0])
        best |= {case: min(best[case], getattr(each, column)) for case, each in known.items()}
        ratios = [fit.rrse / best[case] for case, fit in of[kind].items()]
        yield row(f"Error in {kind}, over the best peer {whom}", ratios, geometric_mean, goal)
    yield row("True over reported error", [f.rrse / f.reported_rrse for f in fits], median, "1.2")
    pairs = combinations(sorted(fits), 2)
    rises = [b.rrse / a.rrse for a, b in pairs if a[:2] == b[:2]]
    yield row("Error with a larger budget over that with a smaller, at worst", rises, max, "1.10")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.step_tables", description=__doc__)
    add_task_options(parser)
    parser.set_defaults(tasks=MEASURED)
    parser.add_argument("--budgets", type=int, nargs="+", choices=BUDGETS, default=BUDGETS)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=[*KINDS])
    parser.add_argument("--results", type=Path, default=RESULTS / "step_tables.csv", metavar="FILE")
    options = parser.parse_args()
    fits = stored(options.results)
    for task, budget, kind in product(
        chosen_tasks(parser, options), options.budgets, options.kinds
    ):
        if not any(fit[:3] == (kind, task.name, budget) for fit in fits):
            fits = sorted([*fits, fitted(kind, task, budget)])
            lines = (",".join(map(str, row)) for row in (Fit._fields, *fits))
            options.results.write_text("\n".join(lines) + "\n")
    print(markdown([*Fit._fields], [[*map(str, fit)] for fit in fits]), end="\n\n")
    print(markdown(["Figure", "Measured", "Cases", "Goal"], [*goals(fits, options.data)]))


if __name__ == "__main__":
    main()
