"""gmdhgen against conventional tables, both built and measured on the simulated ATmega328P."""

import argparse
import tempfile
import warnings
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import gmdhgen
from benchmarks.everyday import conventional
from benchmarks.everyday.jobs import JOBS
from benchmarks.output import markdown, publish
from gmdhgen.data.dataset import sample_indices
from gmdhgen.emit.pieces import pieces_text
from gmdhgen.run.chip import run_harness
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host

CHIP = "uno"
# A model may take this many times the flash of the table that it is compared with.
FLASH_ALLOWED = 1.1
_CHIP_ROWS = 5000


class Figures(NamedTuple):
    error: float
    cycles: int
    flash: int


def measured(job, sources, entry):
    """The same for both sides: the error on every input, and the cost on a sample of them."""
    x, takes = job.inputs().astype(np.int32), tuple(map(np.dtype, job.types.values()))
    result = np.dtype(np.int16)
    harness = Harness(sources, entry, x, result, takes=takes, gives=(result,))
    counts, some = run_harness_on_host(harness), sample_indices(len(x), _CHIP_ROWS)
    run = run_harness(CHIP, harness._replace(rows=x[some]))
    if (run.outputs != counts[some]).any():
        raise SystemExit(f"{entry}: the chip and this computer differ")
    error = np.abs(counts * job.scale - job.answers(x)).max()
    return Figures(error, int(run.cycles.max()), run.flash_bytes)


def fitted(job, **options):
    """The figures, and what the model is."""
    types = job.types | {"y": "int16"}
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        model = gmdhgen.fit(job.table(), target=CHIP, types=types, **job.options(), **options)
        sources = {path.name: path.read_text() for path in model.export(folder, "m")}
    point = model._file.point
    text = pieces_text(*point.program.core.tables) if point.network.is_plain_table else "a network"
    return measured(job, sources, "m_eval"), text


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.everyday", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    rows, ratios, kept = [], [], []
    for name in parser.parse_args().jobs or JOBS:
        job = JOBS[name]
        for table in conventional.tables_for(job):
            theirs = measured(job, {"table.c": table.source}, conventional.ENTRY)
            if theirs.error > job.limit:
                raise SystemExit(f"{name}: the table {table.description} is off by {theirs.error}")
            allowed = int(FLASH_ALLOWED * theirs.flash)
            ours, text = fitted(job, max_flash=allowed, jobs=1)
            ratios.append(ours.cycles / theirs.cycles)
            kept.append(ours.error <= job.limit and ours.flash <= allowed)
            figures = *theirs[1:], *ours[1:], f"{ratios[-1]:.2f}", f"{ours.error / job.limit:.2f}"
            text += " (NOT MET)" * (not kept[-1])
            rows.append([name, table.description, *map(str, figures), text])
    heading = ["Job", "Table", "Cycles", "Bytes", "Our cycles", "Bytes", "Ratio", "Error / limit"]
    publish(
        "everyday",
        "Against conventional tables",
        markdown([*heading, "Model"], rows),
        f"Ratio of cycles: geometric mean {geometric_mean(ratios):.3f}, worst {max(ratios):.2f}.",
        f"Within the error limit and {FLASH_ALLOWED} times the flash: {sum(kept)} of {len(kept)}.",
    )


if __name__ == "__main__":
    main()
