"""The second stage: added prices, each fitted to what the earlier ones leave of its own samples."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.calibrate.fitting import (
    FLASH_SCALE,
    RAM_SCALE,
    SPARE_RAM_BYTES,
    Fitter,
    cautious,
    priced,
)
from gmdhgen.calibrate.meter import Measurement
from gmdhgen.calibrate.sample_divisions import division_bases, division_samples
from gmdhgen.calibrate.sample_insertions import (
    flushed_samples,
    kink_samples,
    networks,
    networks_with_curves,
    networks_with_outputs,
    pinned_samples,
    quotient_samples,
)
from gmdhgen.calibrate.sample_models import SampleModel
from gmdhgen.calibrate.sample_packing import packed_samples
from gmdhgen.calibrate.sample_reductions import reduction_samples
from gmdhgen.calibrate.sample_steps import step_bases, step_samples
from gmdhgen.calibrate.sample_tables import table_samples
from gmdhgen.calibrate.sample_wraps import wrap_bases, wrap_samples
from gmdhgen.chips.price_names import ADDED, added_names
from gmdhgen.chips.prices import FIGURES, Figure, PriceList, Prices, Table
from gmdhgen.cost.division_counts import DIVISION_NAMES
from gmdhgen.cost.estimate import operand_cycles
from gmdhgen.cost.exact_counts import EXACT_NAMES
from gmdhgen.cost.packing_counts import PACKING_NAMES
from gmdhgen.cost.shape import Shape
from gmdhgen.cost.step_counts import STEP_NAMES
from gmdhgen.cost.wrap_counts import WRAP_NAMES


class Addition(NamedTuple):
    """Names in `price_names.ADDED`, and models that count them, for a Program's arithmetic."""

    names: tuple[str, ...]
    samples: Callable[[str], Sequence[SampleModel]]
    # The same models without what is added. The earlier prices' errors on them cancel out.
    bases: Callable[[str], Sequence[SampleModel]] | None = None
    # What is added takes longer on some rows, and its price must cover the slowest.
    is_uneven: bool = False
    # Few models have it, so its samples do not widen the margin of all.
    is_rare: bool = False


QUOTIENT_NAMES = ("quotients", "quotient_routine")
_IN_NETWORKS = [
    Addition(("choices", "choice_routines"), partial(kink_samples, ("min", "max")), networks),
    Addition(("signs",), partial(kink_samples, ("abs",)), networks),
    Addition(("flushes",), flushed_samples, networks),
    Addition(("equalities", "equality_routine"), pinned_samples, networks),
    Addition(EXACT_NAMES, reduction_samples),
    Addition(("inner_tables",), networks_with_curves, networks),
    Addition(STEP_NAMES, step_samples, step_bases, is_uneven=True),
    Addition(("stores", "output_array"), networks_with_outputs, networks),
    Addition(PACKING_NAMES, packed_samples, networks, is_uneven=True),
    Addition(QUOTIENT_NAMES, quotient_samples, networks, is_uneven=True, is_rare=True),
    Addition(DIVISION_NAMES, division_samples, division_bases, is_uneven=True, is_rare=True),
    Addition(WRAP_NAMES, wrap_samples, wrap_bases, is_uneven=True, is_rare=True),
]
_OF_TABLES = tuple(name for name in ADDED if all(name not in each.names for each in _IN_NETWORKS))
# In the order of fitting. A later entry's names are free until their turn.
ADDITIONS = [Addition(_OF_TABLES, table_samples), *_IN_NETWORKS]
# Each level is a byte on the stack, whatever else would explain the samples. Each output's
# address outlasts the calls, and can start another block of an aligned stack.
_LEAST_RAM = {"rulers": 1.0, "stores": 4.0, "output_array": 4.0}


class _Run(NamedTuple):
    """A sample as it was measured, with what no added price changes."""

    measured: Measurement
    code_bytes: int
    shape: Shape
    operand_cycles: Floats


def with_additions(
    prices: PriceList,
    arithmetic: str,
    measure: Callable[[SampleModel], Measurement],
    unused: Collection[str] = (),
) -> Prices:
    shapes: dict[int, tuple[SampleModel, Shape]] = {}  # holding a sample keeps its id its own
    runs: dict[int, _Run] = {}

    def shape_of(sample: SampleModel) -> Shape:
        if id(sample) not in shapes:
            shapes[id(sample)] = sample, Shape.on(sample.program, prices)
        return shapes[id(sample)][1]

    def run_of(sample: SampleModel) -> _Run:
        if id(sample) not in runs:
            program, found = sample.program, measure(sample)
            operands = operand_cycles(program, prices, sample.core_rows)
            code = found.flash_bytes - program.core.table_bytes
            runs[id(sample)] = _Run(found, code, shape_of(sample), operands)
        return runs[id(sample)]

    known, stages = [name for name in added_names(prices.family) if name not in unused], []
    for addition in ADDITIONS:
        names, samples, *_ = addition
        if not set(known) & set(names):
            continue
        counts = [shape_of(sample).plain for sample in samples(arithmetic)]
        # A name that no sample counts stays absent, and so keeps its rough price.
        if counted := [n for n in names if n in known and any(each.get(n) for each in counts)]:
            prices = _with(prices, dict.fromkeys(FIGURES, dict.fromkeys(counted, 0.0)))
            stages.append((counted, addition))
    usual = set[int]()
    for counted, (_, samples, bases, is_uneven, is_rare) in stages:
        models = [*map(run_of, samples(arithmetic))]
        plain = [*map(run_of, bases(arithmetic) if bases else ())]
        prices = _with(prices, _fitted(prices, counted, models, plain, is_uneven))
        usual.update(id(run) for run in (*models, *plain) if not is_rare)
    if not usual:
        return prices.tables
    return replace(
        prices.tables, scatter=_scatter(prices, [run for run in runs.values() if id(run) in usual])
    )


def _scatter(prices: PriceList, runs: Sequence[_Run]) -> tuple[float, float]:
    """Of the samples on the dear side of the median, since an excess does no harm."""
    misses = []
    for measured, code_bytes, shape, operands in runs:
        cycles = shape.total(prices, "glue") + operands
        real = np.array([measured.cycles.max(), code_bytes])
        misses.append((real - [cycles.max(), shape.total(prices, "flash")]) / np.sqrt(real))
    above = (np.array(misses) - np.median(misses, axis=0)).clip(min=0)
    cycles, flash = np.sqrt(2 * np.mean(above**2, axis=0)).round(2).tolist()
    return cycles, flash


def _with(prices: PriceList, more: Mapping[Figure, Table]) -> PriceList:
    tables = {figure: getattr(prices.tables, figure) | more[figure] for figure in FIGURES}
    return prices._replace(tables=replace(prices.tables, **tables))


def _fitted(
    prices: PriceList,
    names: list[str],
    runs: Sequence[_Run],
    bases: Sequence[_Run],
    is_uneven: bool,
) -> dict[Figure, Table]:
    # A difference is steadier on the mean. A whole price must cover the slowest row.
    over_rows = np.mean if bases and not is_uneven else np.max

    def unexplained(run: _Run) -> Floats:
        cycles = over_rows(run.measured.cycles) - over_rows(run.operand_cycles)
        ram = RAM_SCALE * run.measured.ram_bytes + SPARE_RAM_BYTES
        whole = np.array([cycles, FLASH_SCALE * run.code_bytes, ram])
        return np.asarray(whole - [run.shape.total(prices, figure) for figure in FIGURES])

    rest, shapes = np.array([*map(unexplained, runs)]), [run.shape for run in runs]
    for at, base in enumerate(bases):
        rest[at, :2] -= unexplained(base)[:2]
    counts = np.array([[shape.plain.get(name, 0) for name in names] for shape in shapes], float)
    sizes = np.array([(run.measured.cycles.max(), run.code_bytes) for run in runs])
    glue, flash = (priced(names, cautious(counts, rest[:, at], sizes[:, at])) for at in (0, 1))
    ram = Fitter(shapes, [{}]).covering(
        {name: _LEAST_RAM.get(name, 0.0) for name in names}, rest[:, 2]
    )
    return {"glue": glue, "flash": flash, "ram": ram}
