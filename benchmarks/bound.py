"""How far the proved bound lies above the slowest input that a search in the simulator finds."""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.output import markdown, publish
from gmdhgen.calibrate.sample_classifiers import lookup_sample
from gmdhgen.calibrate.sample_insertions import kink_samples, networks_with_curves
from gmdhgen.calibrate.sample_integers import integer_sample
from gmdhgen.calibrate.sample_models import NAME, SampleModel
from gmdhgen.calibrate.sample_tables import table_sample
from gmdhgen.chips.target import load_target
from gmdhgen.chips.target_file import Toolchain, find_source
from gmdhgen.emit.c import c_files
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.simulate import core_inputs
from gmdhgen.run.chip import run_with, toolchain_of, with_compiler
from gmdhgen.run.harness import Harness
from gmdhgen.run.toolchain import ToolFailure

CHIPS = ("atmega328p", "attiny85", "cortex-m0plus", "cortex-m3", "rv32imc", "rv32ec")
ROWS = 300


def samples(count: int) -> Iterator[tuple[str, SampleModel]]:
    for seed in range(count):
        arithmetic = "fixed32" if seed % 3 == 1 else "fixed16"
        yield "networks", integer_sample(seed, 8 + 5 * (seed % 6), 1 + seed % 3, ROWS, arithmetic)
        yield "tables", table_sample(seed, arithmetic, ROWS)
        yield "classifiers", lookup_sample(seed, 2 + seed % 5, ROWS)
    for arithmetic in ("fixed16", "fixed32"):
        bent = [kink_samples(kinds, arithmetic, rows=ROWS) for kinds in (("min", "max"), ("abs",))]
        for each in (*bent, networks_with_curves(arithmetic, rows=ROWS)):
            yield from (("bent", sample) for sample in each[: max(count // 6, 1)])


def harness_of(sample: SampleModel, chip: str) -> Harness:
    signature, program, rows = sample
    dialect = load_target(chip).dialect(program.works_in)
    sources = c_files(NAME, signature, program, dialect=dialect)
    inputs = core_inputs(program, rows, "ieee").astype(DTYPES[signature.input_type])
    return Harness.timed(sources, NAME, signature, program, inputs)


def slowest_found(toolchain: Toolchain, harness: Harness, cycles: np.ndarray) -> int:
    """Crosses the slowest rows with others, and with any counts that the type holds."""
    random, rows, most = np.random.default_rng(0), harness.rows, int(cycles.max())
    ends = np.iinfo(rows.dtype)
    for _ in range(2):
        slow = rows[random.choice(np.argsort(cycles)[-10:], ROWS)]
        wild = random.integers(ends.min, ends.max, slow.shape, rows.dtype, endpoint=True)
        others = np.where(random.random(slow.shape) < 0.3, wild, random.choice(harness.rows, ROWS))
        rows = np.where(random.random(slow.shape) < 0.4, others, slow)
        cycles = run_with(toolchain, harness._replace(rows=rows)).cycles
        most = max(most, int(cycles.max()))
    return most


def figures(chip: str, toolchain: Toolchain, count: int) -> list[str]:
    excess: dict[str, list[float]] = {"networks": [], "tables": [], "classifiers": [], "bent": []}
    seconds, unbounded = [], 0
    for kind, sample in samples(count):
        harness, start = harness_of(sample, chip), time.process_time()
        try:
            run = run_with(toolchain, harness, with_bound=True)
        except ToolFailure as failure:
            print(f"{chip}, {kind}: left out, as {failure}")
            continue
        seconds.append(time.process_time() - start)
        if run.bound.cycles is None:
            print(f"{chip}, {kind}: no bound, as {run.bound.reason}")
            unbounded += 1
        else:
            excess[kind].append(
                run.bound.cycles / slowest_found(toolchain, harness, run.cycles) - 1
            )
    every = np.concatenate(list(excess.values()))
    shares = [*map(np.median, (every, *excess.values())), every.max()]
    counts = len(seconds), unbounded, (every < 0).sum()
    times = f"{np.median(seconds):.2f}, {max(seconds):.2f}"
    return [chip, *map(str, counts), *(f"{share:.1%}" for share in shares), times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chips", nargs="+", default=CHIPS)
    parser.add_argument("--models", type=int, default=6, help="of each kind")
    parser.add_argument("--compiler")
    parser.add_argument("--flags")
    args = parser.parse_args()
    table = []
    for chip in args.chips:
        toolchain = with_compiler(toolchain_of(find_source(chip)), args.compiler, args.flags)
        table.append(figures(chip, toolchain, args.models))
    heads = ["Chip", "Models", "No bound", "Below", "Median", "Networks", "Tables", "Classifiers"]
    heads += ["Kinks and curves", "Most", "CPU seconds: median, most"]
    publish("estimates", "The proved bound over the slowest input found", markdown(heads, table))


if __name__ == "__main__":
    main()
