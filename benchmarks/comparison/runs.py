"""Fits each method and runs its C on the simulated chip."""

import re
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import gmdhgen
from benchmarks.comparison.choice import Measurement, choose
from benchmarks.comparison.methods import OURS, PEERS
from benchmarks.comparison.results import Result
from benchmarks.peers.variant import BUDGETS, CHIP_FLASH, NAME, Variant
from benchmarks.tasks import CHECKOUT, Rows, Task
from gmdhgen.run.chip import run_on_chip
from gmdhgen.run.toolchain import ToolFailure

TARGET = "atmega328p"
SCREENING_ROWS = 100


def kept_model(task: Task, method: str, budget: int) -> Path:
    return CHECKOUT / "build" / "benchmarks" / f"{task.name}.{method}.{budget}.json"


def run_ours(task: Task, method: str, budgets: list[int]) -> Iterator[Result]:
    for budget in budgets:
        start = time.process_time()
        model = gmdhgen.fit(
            task.train_path, target=TARGET, max_cycles=budget, jobs=1, **OURS[method]
        )
        seconds = time.process_time() - start
        model.save(kept_model(task, method, budget))
        yield _result(task, budget, method, simulate_model(model, task.test), seconds, "")


def simulate_model(model: gmdhgen.Model, rows: Rows) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, name=NAME)
        sources = {p.name: p.read_text(encoding="utf-8") for p in Path(folder).glob("*.[ch]")}
    return _simulate(sources, rows)


def run_peers(task: Task, methods: list[str]) -> Iterator[Result]:
    """For peers that share one search. A budget that no variant meets gets no result."""
    # Importing emlearn makes NumPy raise on every underflow; leaving the block undoes that.
    with np.errstate():
        search = import_module(f"benchmarks.peers.{PEERS[methods[0]].search}").search
    start = time.process_time()
    with threadpool_limits(1):
        variants = list(search(task.train, task.test))
    seconds = time.process_time() - start
    simulator = _VariantSimulator(task.test)
    for method in methods:
        own = [variant for variant in variants if variant.method == method]
        for budget in BUDGETS:
            limits = {"most_cycles": budget, "most_flash": PEERS[method].most_flash}
            if found := choose(own, partial(simulator.measure, **limits), **limits):
                variant, measured = found
                yield _result(task, budget, method, measured, seconds, variant.description)


class _VariantSimulator:
    """Tries a few rows first, and never repeats a simulation."""

    def __init__(self, test: Rows) -> None:
        sources = cache(lambda variant: variant.sources())
        self._few_rows = cache(lambda v: _simulate(sources(v), test.sample(SCREENING_ROWS)))
        self._all_rows = cache(lambda v: _simulate(sources(v), test))

    def measure(self, variant: Variant, most_cycles: int, most_flash: int) -> Measurement:
        try:
            screened = self._few_rows(variant)
        except ToolFailure as failure:
            if not re.search("will not fit|overflowed|not within region", str(failure)):
                raise
            # The linker refuses it, so all we know is that it is larger than the chip.
            flash = max(variant.rough_flash, 1.04 * CHIP_FLASH)
            return Measurement(variant.rough_rrse, int(variant.rough_cycles), int(flash))
        if screened.cycles > most_cycles or screened.flash_bytes > most_flash:
            return screened
        return self._all_rows(variant)


def _simulate(sources: dict[str, str], rows: Rows) -> Measurement:
    run = run_on_chip(TARGET, sources, NAME, rows.x)
    return Measurement(rows.rrse(run.outputs), int(run.cycles.max()), run.flash_bytes)


def _result(
    task: Task, budget: int, method: str, measured: Measurement, seconds: float, model: str
) -> Result:
    rrse, cycles, flash = measured
    return Result(
        task.name, budget, method, float(f"{rrse:.4g}"), cycles, flash, round(seconds, 1), model
    )
