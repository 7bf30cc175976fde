"""Test vectors that let firmware check its own build of a model."""

import numpy as np

from gmdhgen.emit.c import banner
from gmdhgen.emit.rendering import render
from gmdhgen.emit.vectors import is_ordinary, listed, spread_points, table_row, wrapped
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.program import IN_RANGE, IN_RANGE_FIXED, Program
from gmdhgen.ir.simulate import core_inputs, simulate
from gmdhgen.signature import Signature
from gmdhgen.target import Target

_VECTORS = 16
_CANDIDATES = 256


def self_test_files(
    name: str, signature: Signature, program: Program, target: Target
) -> dict[str, str]:
    """The text of NAME_self_test.h and NAME_self_test.c."""
    rows = core_inputs(program, spread_points(signature.input_box, _CANDIDATES), "ieee")
    rules = "ieee" if program.is_fixed else target.float_rules
    results = np.array([simulate(program.core, rows, each) for each in ("ieee", rules)])
    chosen = np.flatnonzero(is_ordinary(results).all(axis=0))[:_VECTORS]
    if not len(chosen):
        raise GmdhgenError("--self-test: the model overflows all over the ranges of its inputs")
    on_host, on_chip = results[:, chosen]
    context = {
        "name": name,
        "banner": banner(program),
        "integers": program.is_fixed,
        "function": program.timed,
        "check": IN_RANGE_FIXED if program.is_fixed else IN_RANGE,
        "inputs": [table_row(row) for row in rows[chosen]],
        "results": wrapped(listed(on_host)),
        "sdcc_results": None if rules == "ieee" else wrapped(listed(on_chip)),
    }
    return {
        f"{name}_self_test.{suffix}": render(f"c/self_test.{suffix}.j2", **context)
        for suffix in "hc"
    }
