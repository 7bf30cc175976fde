"""Compiles a model's C for this computer and runs it."""

from collections.abc import Mapping

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.emit.rendering import render
from gmdhgen.verify.run import DRIVER
from gmdhgen.verify.toolchain import c_names, host_compiler, run_tool, workshop


def run_on_host(sources: Mapping[str, str], name: str, rows: Floats | Singles) -> Singles:
    """What NAME_predict returns for each row. `sources` maps file names to their text."""
    compiler = host_compiler()
    driver = render("verify/host_main.c.j2", name=name, inputs=rows.shape[1])
    files = {**sources, f"{DRIVER}.c": driver}
    with workshop(files) as folder:
        program = str(folder / "model")
        run_tool([*compiler, "-O2", *c_names(files), "-o", program], folder)
        rows.astype(np.float32).tofile(folder / "rows.bin")
        run_tool([program], folder)
        return np.fromfile(folder / "results.bin", np.float32)
