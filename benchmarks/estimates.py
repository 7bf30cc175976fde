"""How far the estimates of cycles, flash and RAM lie above what each chip's simulator measures.

    python -m benchmarks.estimates --models FOLDER [--arithmetic fixed16]
    python -m benchmarks.estimates --samples tables [--arithmetic fixed16]

Models come from both searches, in several sizes. They are priced on training rows and run on
test rows. In float, the last column is for a target file that gives only t_add and t_mul.
With --samples they are random tables, or random networks with kinks, pins or curves, from other
seeds than those that the prices were fitted to.
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import gmdhgen
from benchmarks.fixed_point import SPARE_CYCLES, SPARE_SHARE
from benchmarks.tasks import Task, add_task_options, chosen_tasks
from gmdhgen.arrays import Floats
from gmdhgen.calibrate.sample_insertions import kink_samples, networks_with_curves, pinned_samples
from gmdhgen.calibrate.sample_tables import table_sample
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.cost.estimate import price
from gmdhgen.emit.c import c_files
from gmdhgen.ir.program import Program
from gmdhgen.ir.simulate import core_inputs, timed_results
from gmdhgen.model.file import read_model
from gmdhgen.run.chip import run_harness
from gmdhgen.run.harness import Harness
from gmdhgen.run.toolchain import ToolFailure
from gmdhgen.signature import Signature

OPERATIONS = {"grow": (14, 30, 100), "layered": (20, 100)}
# The chip and the cycles that the models are fitted for.
FITTED = {
    "float32": ("atmega328p", 15000),
    "fixed16": ("atmega328p", 2700),
    "fixed32": ("cortex-m3", 500),
}
PRICED_ROWS = 2000
TEST_ROWS = 1000
RANDOM_TABLES = 18
UNSEEN_SEED = 1000
LEAST_CYCLES = 1500
# In a shorter integer function, SPARE_CYCLES are more than SPARE_SHARE.
LEAST_INTEGER_CYCLES = SPARE_CYCLES / SPARE_SHARE


class Case(NamedTuple):
    name: str
    signature: Signature
    program: Program
    train: Floats
    test: Floats


def cases(task: Task, arithmetic: str, folder: Path, test_rows: int) -> Iterator[Case]:
    """The points of each search's front that come nearest to the sizes above."""
    rows = task.train.sample(PRICED_ROWS).x, task.test.sample(test_rows).x
    for method, wanted in OPERATIONS.items():
        path = folder / f"{task.name}.{method}.{arithmetic}.json"
        if not path.exists():
            chip, cycles = FITTED[arithmetic]
            options = {"method": method, "max_cycles": cycles, "arithmetic": arithmetic}
            with warnings.catch_warnings(action="ignore"):
                fitted = gmdhgen.fit(task.train_path, target=chip, effort="quick", **options)
            fitted.save(path)
        model = read_model(path)
        functions = [point.program.core for point in model.front]
        sizes = np.array([each.adds + each.muls for each in functions])
        for at in sorted({int(np.abs(sizes - size).argmin()) for size in wanted}):
            yield Case(task.name, model.signature, model.front[at].program, *rows)


def random_cases(kind: str, arithmetic: str, test_rows: int) -> Iterator[Case]:
    seed, rows = UNSEEN_SEED, 2 * test_rows
    if kind == "tables":
        samples = [table_sample(seed + at, arithmetic, rows) for at in range(RANDOM_TABLES)]
    else:
        makers = [
            partial(kink_samples, ("min", "abs", "max")),
            pinned_samples,
            networks_with_curves,
        ]
        samples = [each for make in makers for each in make(arithmetic, seed, rows)]
    for at, (signature, program, x) in enumerate(samples):
        yield Case(f"sample {at}", signature, program, x[test_rows:], x[:test_rows])


def table_row(chip: str, arithmetic: str, chosen: list[Case]) -> str:
    target, is_float = load_target(chip), arithmetic == "float32"
    rules, dialect = target.float_rules, target.dialect(arithmetic)
    cycles, flat, flash, ram, places, mismatches = [], [], [], [], [], 0
    for name, signature, program, train, test in chosen:
        cost = price(program, target, train)
        if cost.flash_bytes > target.flash_bytes or cost.ram_bytes > target.ram_bytes:
            continue
        sources = c_files("model", signature, program, dialect=dialect)
        rows = core_inputs(program, test, rules)
        try:
            run = run_harness(chip, Harness.timed(sources, "model", program, rows))
        except ToolFailure as failure:
            print(f"{chip}: a model of {name} is left out: {failure}", file=sys.stderr)
            continue
        expected, bits = timed_results(program, rows, rules), f"u{run.outputs.itemsize}"
        mismatches += np.count_nonzero(run.outputs.view(bits) != expected.view(bits))
        flash.append(cost.flash_bytes / run.flash_bytes - 1)
        ram.append(cost.ram_bytes - run.ram_bytes)
        slowest = run.cycles.max()
        room = max(SPARE_SHARE * slowest, SPARE_CYCLES)
        places.append(-1 if cost.cycles < slowest else int(cost.cycles > slowest + room))
        if slowest >= (LEAST_CYCLES if is_float else LEAST_INTEGER_CYCLES):
            cycles.append(cost.cycles / slowest - 1)
            flat.append(price(program, replace(target, prices=None), train).cycles / slowest - 1)
    cells = [
        f"`{chip}`",
        len(flash),
        mismatches,
        f"{min(cycles):.1%} to {max(cycles):.1%}" if cycles else "-",
        f"{np.mean(cycles):.1%}" if cycles else "-",
        f"{min(flash):.0%} to {max(flash):.0%}",
        f"{min(ram)} to {max(ram)}",
        ", ".join(str(places.count(place)) for place in (-1, 0, 1)),
    ]
    if is_float:
        cells.append(f"{min(flat):.0%} to {max(flat):.0%}" if flat else "-")
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_task_options(parser)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--models", type=Path, help="a folder that keeps the fits")
    source.add_argument("--samples", choices=("tables", "networks"), help="random models instead")
    parser.add_argument("--chips", nargs="+", choices=shipped_names(), default=shipped_names())
    parser.add_argument("--arithmetic", choices=FITTED, default="float32")
    parser.add_argument("--rows", type=int, default=TEST_ROWS, help="the most test rows to run")
    options = parser.parse_args()
    arithmetic, rows = options.arithmetic, options.rows
    if options.samples:
        chosen = [*random_cases(options.samples, arithmetic, rows)]
    else:
        tasks = chosen_tasks(parser, options)
        chosen = [case for task in tasks for case in cases(task, arithmetic, options.models, rows)]
    last = "Under, within, over" + " | Cycles, flat prices" * (arithmetic == "float32")
    print(f"| Chip | Models | Mismatches | Cycles | Mean | Flash | RAM, bytes | {last} |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|" + "--:|" * (arithmetic == "float32"))
    for chip in options.chips:
        if arithmetic == "float32" or load_target(chip).offers(arithmetic):
            print(table_row(chip, arithmetic, chosen), flush=True)


if __name__ == "__main__":
    main()
