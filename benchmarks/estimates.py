"""How far the estimates of cycles, flash and RAM lie above what each chip's simulator measures.

    python -m benchmarks.estimates --cache FOLDER [--measured]

The models are the shortlists of random fits. Each one's time is that of the slowest input that a
search finds. FOLDER keeps the fits, and each measurement under a hash of its C: empty it after a
change to a simulator. `--measured` also holds the time that a measured build states against that
search, which has another seed.
"""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from benchmarks.output import markdown, publish
from benchmarks.random_fits import random_fit
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.cost.estimate import Cost, for_chip, price
from gmdhgen.emit.c import c_files
from gmdhgen.ir.program import WORDS
from gmdhgen.ir.simulate import differing
from gmdhgen.model.file import ModelFile
from gmdhgen.pipeline.bench import NAME, Bench, timed_job
from gmdhgen.pipeline.chips import check_rows
from gmdhgen.run.chip import run_with
from gmdhgen.run.slowest_input import slowest_input
from gmdhgen.run.toolchain import ToolFailure

SEARCH_SEED = 77


class Case(NamedTuple):
    label: str
    model: ModelFile  # of one point
    estimate: Cost
    real: Cost
    stated_cycles: int | None


def models(seed: int, folder: Path) -> Iterator[tuple[str, ModelFile]]:
    """Fits are dear, so each one's shortlist is dealt out among the chips, as `export` can."""
    targets = cycle(map(load_target, shipped_names()))
    for number in count():
        fit = random_fit(seed, number, folder)
        for at, point in enumerate(fit.front):
            if point.program.core.used_inputs():
                kind = point.program.arithmetic
                target = next(t for t in targets if kind not in WORDS or t.offers(kind))
                point = replace(point, program=for_chip(point.program, target))
                yield f"{seed}-{number}.{at}", replace(fit, front=(point,), chosen=0, target=target)


def case_of(label: str, model: ModelFile, folder: Path, is_measured: bool = False) -> Case:
    program, target = model.point.program, model.target
    bench = Bench.of(target.name, target.clock_hz, None, None)
    texts = c_files(NAME, model.signature, program, dialect=target.dialect(program.works_in))
    rows = bench.thinned(check_rows(model), 0.04)
    path = folder / hashlib.sha256(repr((texts, bench.toolchain)).encode()).hexdigest()[:16]
    if not path.exists():
        job, expected = timed_job(model, texts, rows)
        run = run_with(bench.toolchain, job)
        if differing(run.outputs, expected).any():
            raise ToolFailure("its results are not those of the simulation")
        effort = 2 if program.arithmetic == "float32" else 1
        found = slowest_input(bench.toolchain, job, program, target, effort, SEARCH_SEED)
        ram = run.ram_bytes + max(found.stack_bytes - run.stack_bytes, 0)
        real = Cost(max(found.cycles, int(run.cycles.max())), run.flash_bytes, ram)
        path.write_bytes(msgspec.json.encode(real))
    real = msgspec.json.decode(path.read_bytes(), type=Cost)
    stated = bench.trial(model, texts, rows).measured.cost.cycles if is_measured else None
    return Case(label, model, price(program, target), real, stated)


def table_row(title: str, cases: list[Case]) -> list[object]:
    excess = np.array(
        [np.divide(astuple(c.estimate), np.maximum(astuple(c.real), 1)) for c in cases]
    )
    cells = [title, len(cases)]
    for column in excess.T[:2] - 1:
        spans = f"{column.min():.0%} to {column.max():.0%}"
        cells += [int((column < 0).sum()), f"{np.median(column):.1%}", spans]
    cells.append(int((excess[:, 2] < 1).sum()))
    return cells


def groups_of(model: ModelFile) -> list[str]:
    program = model.point.program
    kinds = {
        "Classifiers" if program.is_classifier else f"`{program.arithmetic}`": True,
        "With curves or maps": program.core.tables,
        "With step tables": program.core.steps,
        "With several outputs": program.outputs > 1,
    }
    return [f"`{model.target.name}`", *(name for name, holds in kinds.items() if holds), "All"]


def report(cases: list[Case]) -> Iterator[str]:
    chips = [f"`{name}`" for name in shipped_names()]
    groups = {group for case in cases for group in groups_of(case.model)}
    heads = ["Models", "", "Cycles: low", "Median", "Range", "Flash: low", "Median", "Range"]
    rows = [
        table_row(group, [case for case in cases if group in groups_of(case.model)])
        for group in sorted(groups, key=lambda g: (g == "All", g not in chips, g[0] != "`", g))
    ]
    yield 'The excess of the estimate over the measurement. "Low" counts estimates below it.'
    yield markdown([*heads, "RAM: low"], rows)
    for label, model, estimate, real, stated in cases:
        if stated and stated < real.cycles:
            yield f"Low: {label}, `{model.target.name}`: measured {stated} for {real.cycles}"
        if min(np.subtract(astuple(estimate), astuple(real))) < 0:
            yield f"Low: {label}, {', '.join(groups_of(model)[:-1])}: {estimate} for {real}"
    if stated := [
        case.stated_cycles / case.real.cycles - 1 for case in cases if case.stated_cycles
    ]:
        yield (
            f"Measured times: {sum(each < 0 for each in stated)} of {len(stated)} are low. They "
            f"are {min(stated):.1%} to {max(stated):.1%} over, median {np.median(stated):.1%}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--models", type=int, default=104, help="of all chips together")
    parser.add_argument("--chips", nargs="+", choices=shipped_names(), default=shipped_names())
    parser.add_argument("--measured", action="store_true")
    options, cases = parser.parse_args(), []
    options.cache.mkdir(parents=True, exist_ok=True)
    for label, model in islice(models(options.seed, options.cache), options.models):
        try:
            if model.target.name in options.chips:
                cases.append(case_of(label, model, options.cache, options.measured))
        except ToolFailure as failure:
            print(f"{label} is left out on {model.target.name}: {failure}", file=sys.stderr)
    publish("estimates", "Estimates over measurements", *report(cases))


if __name__ == "__main__":
    main()
