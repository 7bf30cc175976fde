"""Measures a chip's prices for one integer arithmetic."""

from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

import numpy as np
from scipy.optimize import nnls

from gmdhgen.emit.c import c_files
from gmdhgen.ir.integer_counts import factor_cycles
from gmdhgen.ir.program import WORDS
from gmdhgen.ir.shape import Shape
from gmdhgen.ir.simulate import core_inputs, simulate
from gmdhgen.options import Arithmetic
from gmdhgen.prices import FixedPoint, IntegerPrices, ProductSpelling, ShapePrices
from gmdhgen.target_file import Toolchain
from gmdhgen.verify.chip import run_with
from gmdhgen.verify.fitting import CYCLES_MARGIN, ShapeFitter, priced
from gmdhgen.verify.integer_probes import factor_prices, shift_cycles
from gmdhgen.verify.integer_specimens import integer_specimen
from gmdhgen.verify.run import ChipRun, Job
from gmdhgen.verify.specimens import NAME, Specimen
from gmdhgen.verify.toolchain import ToolFailure

_ROWS = 6
# Pairs of a number of operations and a number of inputs. SDCC is slow, and gets the first half.
_SIZES = [(2, 1), (4, 2), (6, 4), (8, 1), (10, 3), (10, 2), (12, 6), (14, 2), (16, 4), (18, 2)]
_SIZES += [(20, 8), (22, 1), (24, 3), (26, 5), (28, 2), (30, 9), (34, 4), (40, 3), (44, 6), (60, 2)]
_SIZES += [(70, 4), (48, 2), (5, 3), (15, 5)]
_SIZES += [(20 + 4 * step, 1 + 5 * step % 9) for step in range(24)]

_BODY = ["call", "adds", "muls", "offsets", "scalings", "negative_scalings", "inputs", "clamps"]
_BODY += ["long_clamps", "shifts", "large_literals", "larger_literals", "largest_literals"]
_BODY += ["saved", "frame", "spills", "far_spills"]
_GLUE = [*_BODY, "shift_cycles"]
_FLASH = [*_BODY, "checks", "bounds"]
_LEAST_RAM = {"call": 0, "inputs": 0, "shared": 0, "saved": 0, "peak": 2}


def calibrate_integers(
    toolchain: Toolchain, arithmetic: Arithmetic, given: FixedPoint
) -> FixedPoint:
    if given.refused:
        return FixedPoint(refused=given.refused)
    product = given.product or _quickest_product(toolchain, arithmetic)
    sizes = _SIZES[: len(_SIZES) // 2] if toolchain.simulator == "ucsim" else _SIZES
    specimens = [integer_specimen(n, *size, _ROWS, arithmetic) for n, size in enumerate(sizes)]
    runs = [run_specimen(toolchain, specimen, product) for specimen in specimens]
    factors = factor_prices(toolchain, WORDS[arithmetic], product)
    shifts = shift_cycles(toolchain, WORDS[arithmetic])

    fitter = ShapeFitter([Shape(specimen.program, shifts) for specimen in specimens])
    means = np.array([run.cycles.mean() for run in runs])
    by_factors = [factor_cycles(each.program, factors, each.rows).mean() for each in specimens]
    weights = np.maximum(means, np.quantile(means, 0.3))
    glue = fitter.nearest(_GLUE, means - by_factors, weights)
    prices = IntegerPrices(
        margin=CYCLES_MARGIN,
        mul=factors,
        shifts=shifts,
        glue=glue,
        typical=_typical(glue, specimens, runs),
        flash=fitter.flash(_FLASH, runs),
        ram=fitter.ram(_LEAST_RAM, runs),
    )
    return FixedPoint(product=product, prices=prices)


def run_specimen(toolchain: Toolchain, specimen: Specimen, product: ProductSpelling) -> ChipRun:
    signature, program, rows = specimen
    counts = core_inputs(program, rows, "ieee")
    sources = c_files(NAME, signature, program, product=product)
    run = run_with(toolchain, Job.timed(sources, NAME, program, counts))
    if not np.array_equal(run.outputs, simulate(program.core, counts, "ieee")):
        raise ToolFailure(
            f"this compiler miscomputes {program.arithmetic} with product = {product!r}; "
            "try another spelling in the target file"
        )
    return run


def _quickest_product(toolchain: Toolchain, arithmetic: Arithmetic) -> ProductSpelling:
    """Of the spellings that this compiler gets right."""
    specimen = integer_specimen(0, 8, 2, _ROWS, arithmetic)
    cycles: dict[ProductSpelling, int] = {}
    for product in get_args(ProductSpelling):
        with suppress(ToolFailure):
            cycles[product] = run_specimen(toolchain, specimen, product).cycles.max()
    return min(cycles, key=cycles.__getitem__, default="parts")


def _typical(
    glue: ShapePrices, specimens: Sequence[Specimen], runs: Sequence[ChipRun]
) -> ShapePrices:
    """Inputs and products also pay for the shifts and clamps that usually come with them."""
    literal = glue.large_literals + glue.larger_literals
    literal += glue.largest_literals * (specimens[0].program.arithmetic == "fixed32")
    # A search would pile up whatever is free, so a sum is never quite that.
    each_sum = max((glue.adds + glue.offsets + literal) / 2, 0.08 * glue.muls, 1.0)
    cores = [specimen.program.core for specimen in specimens]
    table = np.array([(1, core.count("input"), core.muls) for core in cores])
    cycles = np.array([run.cycles.max() for run in runs])
    rest = cycles - each_sum * np.array([core.adds for core in cores])
    prices = nnls(table / cycles[:, None], rest / cycles)[0]
    return ShapePrices(**priced(["call", "inputs", "muls", "adds"], np.append(prices, each_sum)))
