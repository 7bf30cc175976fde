"""How far the estimates of cycles, flash and RAM lie above what each chip's simulator measures.

    python -m benchmarks.estimates --models FOLDER

Models come from both searches, in several sizes. They are priced on training rows and run on
test rows. The last column is for a target file that gives only t_add and t_mul.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import gmdhgen
from benchmarks.tasks import Task, add_task_options, chosen_tasks
from gmdhgen.emit.c import c_files
from gmdhgen.ir.cost import price
from gmdhgen.ir.program import Program
from gmdhgen.ir.simulate import simulate
from gmdhgen.modelfile import read_model
from gmdhgen.signature import Signature
from gmdhgen.target import load_target, shipped_names
from gmdhgen.verify.chip import run_on_chip

OPERATIONS = {"grow": (14, 30, 100), "layered": (20, 100)}
FITTED_CYCLES = 15000
PRICED_ROWS = 2000
TEST_ROWS = 1000
LEAST_CYCLES = 1500


class Case(NamedTuple):
    task: Task
    signature: Signature
    program: Program


def cases(task: Task, folder: Path) -> Iterator[Case]:
    """The points of each search's front that come nearest to the sizes above."""
    for method, wanted in OPERATIONS.items():
        path = folder / f"{task.name}.{method}.json"
        if not path.exists():
            options = {"method": method, "max_cycles": FITTED_CYCLES, "effort": "quick"}
            gmdhgen.fit(task.train_path, target="atmega328p", jobs=1, **options).save(path)
        model = read_model(path)
        functions = [point.program.predict for point in model.front]
        sizes = np.array([each.count("add") + each.count("mul") for each in functions])
        for at in sorted({int(np.abs(sizes - size).argmin()) for size in wanted}):
            yield Case(task, model.signature, model.front[at].program)


def table_row(chip: str, chosen: list[Case]) -> str:
    target = load_target(chip)
    cycles, flat, flash, ram, mismatches = [], [], [], [], 0
    for task, signature, program in chosen:
        train, test = task.train.sample(PRICED_ROWS).x, task.test.sample(TEST_ROWS).x
        cost = price(program, target, train)
        if cost.flash_bytes > target.flash_bytes or cost.ram_bytes > target.ram_bytes:
            continue
        run = run_on_chip(chip, c_files("model", signature, program), "model", test)
        expected = simulate(program.predict, test, target.float_rules)
        mismatches += np.count_nonzero(run.outputs.view(np.uint32) != expected.view(np.uint32))
        flash.append(cost.flash_bytes / run.flash_bytes - 1)
        ram.append(cost.ram_bytes - run.ram_bytes)
        if run.cycles.max() >= LEAST_CYCLES:
            cycles.append(cost.cycles / run.cycles.max() - 1)
            flat.append(
                price(program, replace(target, prices=None), train).cycles / run.cycles.max() - 1
            )
    cells = [
        f"`{chip}`",
        len(flash),
        mismatches,
        f"{min(cycles):.1%} to {max(cycles):.1%}",
        f"{np.mean(cycles):.1%}",
        f"{min(flash):.0%} to {max(flash):.0%}",
        f"{min(ram)} to {max(ram)}",
        f"{min(flat):.0%} to {max(flat):.0%}",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_task_options(parser)
    parser.add_argument("--models", type=Path, required=True, help="a folder that keeps the fits")
    parser.add_argument("--chips", nargs="+", choices=shipped_names(), default=shipped_names())
    options = parser.parse_args()
    chosen = [
        case for task in chosen_tasks(parser, options) for case in cases(task, options.models)
    ]
    print(
        "| Chip | Models | Mismatches | Cycles | Mean | Flash | RAM, bytes | Cycles, flat prices |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for chip in options.chips:
        print(table_row(chip, chosen))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
