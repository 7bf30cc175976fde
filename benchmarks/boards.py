"""What each board's flash adds to its core's time, and how well the estimate follows."""

import argparse
from functools import cache

import numpy as np

from benchmarks.bound import harness_of
from benchmarks.output import markdown, publish
from gmdhgen.calibrate.sample_classifiers import lookup_sample
from gmdhgen.calibrate.sample_integers import integer_sample
from gmdhgen.calibrate.sample_models import SampleModel, grown
from gmdhgen.calibrate.sample_tables import table_sample
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.chips.target_file import aliases_of, find_source
from gmdhgen.cost.estimate import price
from gmdhgen.run.chip import run_with, toolchain_of

ROWS = 50
# Calibration uses seeds below 100.
SEEDS = range(500, 504)


@cache
def samples() -> list[SampleModel]:
    found = []
    for at, seed in enumerate(SEEDS):
        arithmetic, size = "fixed32" if at % 2 else "fixed16", 6 + 8 * at
        found += [integer_sample(seed, size, 1 + at, ROWS, arithmetic), grown(seed, size, 2, ROWS)]
        found += [table_sample(seed, each, ROWS) for each in (arithmetic, "float32")]
        found.append(lookup_sample(seed, 2 + at, ROWS))
    return found


def rows_of(chip: str, boards: list[str]) -> list[list[str]]:
    """A model is run on every board in turn, as they share its build."""
    toolchain, targets = toolchain_of(find_source(chip)), [*map(load_target, boards)]
    ratios = np.zeros((len(boards), len(samples()), 2))
    for number, sample in enumerate(samples()):
        harness = harness_of(sample, chip)
        core = run_with(toolchain, harness).cycles.max()
        for at, target in enumerate(targets):
            cold = run_with(toolchain, harness._replace(waits=target.waits)).cycles.max()
            ratios[at, number] = cold / core, price(sample.program, target).cycles / cold
    spans = np.quantile(ratios, [0, 0.5, 1], axis=1).transpose(1, 2, 0)
    return [
        [f"`{board}`", *(", ".join(f"{each:.2f}" for each in span) for span in own)]
        for board, own in zip(boards, spans, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chips", nargs="+", default=shipped_names())
    table = []
    for chip in parser.parse_args().chips:
        distinct = {load_target(name).waits: name for name in reversed((chip, *aliases_of(chip)))}
        if boards := [name for waits, name in reversed(distinct.items()) if waits]:
            table += rows_of(chip, boards)
    heads = ["Board", "Measured, over the core alone", "Estimated, over measured"]
    note = f"The least, the median and the most, of {len(samples())} models."
    publish("boards", "Wait states", note, markdown(heads, table))


if __name__ == "__main__":
    main()
