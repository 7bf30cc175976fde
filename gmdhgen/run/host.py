"""Compiles a model's C for this computer and runs it."""

from collections.abc import Mapping

import numpy as np

from gmdhgen.arrays import Floats, Singles, Values
from gmdhgen.run.harness import DRIVER, Harness
from gmdhgen.run.toolchain import c_names, compiled, host_compiler, host_program, run_tool, workshop


def run_on_host(sources: Mapping[str, str], name: str, rows: Floats | Singles) -> Singles:
    """What NAME_predict returns for each row. `sources` maps file names to their text."""
    return run_harness_on_host(Harness.on_floats(sources, name, rows))


def run_harness_on_host(harness: Harness) -> Values:
    compiler = (*host_compiler(), "-O2")
    with workshop({**harness.sources, **compiled(compiler, harness.driver("host_main"))}) as folder:
        program = host_program(folder, "model")
        run_tool([*compiler, *c_names(harness.sources), f"{DRIVER}.o", "-o", program], folder)
        harness.for_each_result().rows.tofile(folder / "rows.bin")
        run_tool([program], folder)
        return harness.by_row(harness.outputs(np.fromfile(folder / "results.bin", np.uint32)))
