"""Runs programs on a simulated chip, and keeps what a fit needs of each run."""

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats, Values
from gmdhgen.calibrate.sample_models import NAME, SampleModel
from gmdhgen.chips.dialect import Dialect
from gmdhgen.chips.prices import ProductSpelling
from gmdhgen.chips.target_file import FloatRules, Toolchain
from gmdhgen.emit.c import c_files
from gmdhgen.ir.program import WORDS
from gmdhgen.ir.simulate import timed_results
from gmdhgen.run.chip import built_with, run_with
from gmdhgen.run.harness import Harness
from gmdhgen.run.toolchain import ToolFailure
from gmdhgen.run.unit_harness import from_ram


class Measurement(NamedTuple):
    cycles: Floats  # for each row
    flash_bytes: int
    stack_bytes: int
    ram_bytes: int
    checksum: int  # of the results


def checksum(results: Values) -> int:
    # Adding 0 makes the two zeros one.
    return zlib.crc32((results.astype("<f8") + 0.0).tobytes())


class Meter:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        # SDCC and its simulator are slow, and get fewer samples.
        self.is_slow = toolchain.simulator == "ucsim"
        # ucsim's STM8 has a model of the pipeline, and differs from the nominal cycles.
        is_modelled = toolchain.simulator not in ("simavr", "ucsim")
        is_modelled |= toolchain.core.startswith(("STM8", "avrxt"))
        self.timing = "modelled" if is_modelled else "exact"

    @cached_property
    def built_with(self) -> str:
        return built_with(self.toolchain)

    def measure(self, harness: Harness) -> Measurement:
        run = run_with(self.toolchain, harness)
        sizes = run.flash_bytes, run.stack_bytes, run.ram_bytes
        return Measurement(run.cycles.astype(np.float64), *sizes, checksum(run.outputs))

    def dialect(self, product: ProductSpelling) -> Dialect:
        return Dialect.of(self.built_with, product)

    def sources(self, sample: SampleModel, product: ProductSpelling) -> dict[str, str]:
        return c_files(NAME, sample.signature, sample.program, dialect=self.dialect(product))

    def sample(
        self,
        sample: SampleModel,
        product: ProductSpelling = "inline",
        rules: FloatRules | None = "ieee",
        width: int = 0,
    ) -> Measurement:
        """Checks the results, given `rules`. Rows padded to one `width` can share a driver."""
        signature, program, inputs = sample.signature, sample.program, sample.core_rows
        padded = np.pad(inputs, ((0, 0), (0, max(width - inputs.shape[1], 0))))
        job = Harness.timed(self.sources(sample, product), NAME, signature, program, padded)
        measured = self.measure(from_ram(job, NAME, program) if program.external else job)
        if rules is None:
            return measured
        results = sample.ieee_results if rules == "ieee" else timed_results(program, inputs, rules)
        if measured.checksum != checksum(results):
            what: str = "a classifier" if program.is_classifier else program.works_in
            if program.works_in in WORDS:
                what += f" with product = {product!r}; try another spelling in the target file"
            raise ToolFailure(f"this compiler miscomputes {what}")
        return measured
