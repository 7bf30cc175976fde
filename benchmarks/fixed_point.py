"""What fixed point gains: against float peers on the ATmega328P, and our own floats on 32 bits.

    python -m benchmarks.fixed_point --models FOLDER

Every error and time is that of the C on the simulated chip, over all test rows.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import gmdhgen
from benchmarks.comparison.goals import best_peers
from benchmarks.comparison.results import read_references, read_results
from benchmarks.comparison.tables import markdown
from benchmarks.peers.variant import SMALL_FLASH
from benchmarks.tasks import CHECKOUT, Task, add_task_options, chosen_tasks
from gmdhgen.emit.c import c_files
from gmdhgen.ir.simulate import core_inputs, timed_results
from gmdhgen.model.file import read_model
from gmdhgen.run.chip import run_harness
from gmdhgen.run.harness import Harness

CHIPS = ("atmega328p", "cortex-m3", "rv32imc")
RESULTS = CHECKOUT / "benchmarks/results/error_per_cycle.csv"
FIXED16_CYCLES = 2700
PEER_CYCLES = 8000
PEER_FLOOR = 1e-3
FLOAT_CYCLES = {"cortex-m3": 4000, "rv32imc": 8000}
SPEED_UP = 10
SPARE_SHARE, SPARE_CYCLES = 0.08, 20


class Run(NamedTuple):
    rrse: float
    cycles: int  # of the slowest row
    estimate: int
    flash_bytes: int

    @property
    def is_well_estimated(self) -> bool:
        return 0 <= self.estimate - self.cycles <= max(SPARE_SHARE * self.cycles, SPARE_CYCLES)


def measure(task: Task, chip: str, arithmetic: str, most_cycles: int, folder: Path) -> Run:
    path = folder / f"{task.name}.{chip}.{arithmetic}.{most_cycles}.json"
    if not path.exists():
        options = {"arithmetic": arithmetic, "max_cycles": most_cycles, "jobs": 1}
        with warnings.catch_warnings(action="ignore"):
            gmdhgen.fit(task.train_path, target=chip, **options).save(path)
    model = read_model(path)
    program, rules = model.point.program, model.target.float_rules
    rows = core_inputs(program, task.test.x, rules)
    run = run_harness(
        chip,
        Harness.timed(c_files("m", model.signature, program), "m", model.signature, program, rows),
    )
    if (run.outputs != timed_results(program, rows, rules)).any():
        raise SystemExit(f"{path}: the chip and the simulator differ")
    rrse = task.test.rrse(run.outputs * model.signature.output.step)
    return Run(rrse, int(run.cycles.max()), model.point.cost.cycles, run.flash_bytes)


def peer_error(task: Task) -> float:
    """The best of our own peers within 4 KB and the reference's, where there is one."""
    case = task.name, PEER_CYCLES
    errors = [best_peers(read_results(RESULTS), SMALL_FLASH)[case]]
    if reference := read_references(task.folder / "peers.csv").get(case):
        errors.append(reference.best_4kb_rrse)
    return max(min(errors), PEER_FLOOR)


def rivals(task: Task, chip: str, folder: Path) -> tuple[Run, float, int]:
    """The run in fixed point, and the error and cycles that it is held against."""
    if chip not in FLOAT_CYCLES:
        return measure(task, chip, "fixed16", FIXED16_CYCLES, folder), peer_error(task), PEER_CYCLES
    floating = measure(task, chip, "float32", FLOAT_CYCLES[chip], folder)
    fixed = measure(task, chip, "fixed32", floating.cycles // SPEED_UP, folder)
    return fixed, floating.rrse, floating.cycles


def report(chip: str, tasks: list[Task], folder: Path) -> Iterator[str]:
    found = {task.name: rivals(task, chip, folder) for task in tasks}
    rival = "Float32" if chip in FLOAT_CYCLES else "Peer"
    header = [f"`{chip}`", "RRSE", f"{rival} RRSE", "Ratio", "Cycles", "Estimate"]
    header += [f"{rival} cycles", "Flash"]
    rows = [
        [name, f"{100 * run.rrse:.3g}%", f"{100 * error:.3g}%", f"{run.rrse / error:.2f}"]
        + [str(figure) for figure in (run.cycles, run.estimate, cycles, run.flash_bytes)]
        for name, (run, error, cycles) in found.items()
    ]
    yield markdown(header, rows)
    ratio = geometric_mean(run.rrse / error for run, error, _ in found.values())
    close = sum(run.is_well_estimated for run, *_ in found.values())
    yield f"\nGeometric mean of the ratios: {ratio:.2f}"
    yield f"Estimates 0 to 8%, or 20 cycles, above the slowest row: {close} of {len(found)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_task_options(parser)
    parser.add_argument("--models", type=Path, required=True, help="a folder that keeps the fits")
    parser.add_argument("--chips", nargs="+", choices=CHIPS, default=CHIPS)
    options = parser.parse_args()
    tasks = chosen_tasks(parser, options)
    for chip in options.chips:
        print("\n".join(report(chip, tasks, options.models)), flush=True)


if __name__ == "__main__":
    main()
