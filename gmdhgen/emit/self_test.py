"""Test vectors that let firmware check its own build of a model."""

import textwrap

import numpy as np

from gmdhgen.arrays import Singles, Values
from gmdhgen.emit.c import banner, float_literal
from gmdhgen.emit.rendering import render
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.program import IN_RANGE, IN_RANGE_FIXED, Program
from gmdhgen.ir.simulate import core_inputs, simulate
from gmdhgen.signature import Signature
from gmdhgen.target import Target

_VECTORS = 16
_CANDIDATES = 256
_LINE_WIDTH = 96


def self_test_files(
    name: str, signature: Signature, program: Program, target: Target
) -> dict[str, str]:
    """The text of NAME_self_test.h and NAME_self_test.c."""
    rows = core_inputs(program, _candidates(signature), "ieee")
    rules = "ieee" if program.is_fixed else target.float_rules
    results = np.array([simulate(program.core, rows, each) for each in ("ieee", rules)])
    # Libraries and compilers disagree on infinite and subnormal values.
    is_normal = np.isfinite(results) & (np.abs(results) >= np.finfo(np.float32).tiny)
    chosen = np.flatnonzero((is_normal | (results == 0)).all(axis=0))[:_VECTORS]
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
        "results": _wrapped(_listed(on_host)),
        "sdcc_results": None if rules == "ieee" else _wrapped(_listed(on_chip)),
    }
    return {
        f"{name}_self_test.{suffix}": render(f"c/self_test.{suffix}.j2", **context)
        for suffix in "hc"
    }


def table_row(values: Values) -> list[str]:
    """The lines that give one row of a C table."""
    return _wrapped(f"{{{_listed(values)}}},", indent=" ")


def _candidates(signature: Signature) -> Singles:
    """The lowest corner, the highest, and then points that spread evenly between them."""
    low, high = signature.input_box
    # Multiples of irrational numbers need no generator, whose stream a NumPy release may change.
    inside = np.outer(np.arange(1, _CANDIDATES), 100 * np.sqrt(np.arange(len(low)) + 1.5)) % 1
    shares = np.vstack([np.zeros(len(low)), np.ones(len(low)), inside])
    points: Singles = np.clip(low * (1 - shares) + high * shares, low, high).astype(np.float32)
    # Adding zero turns -0.0, which SDCC's library mishandles, into 0.0.
    return points + np.float32(0)


def _listed(values: Values) -> str:
    if values.dtype.kind == "i":
        return ", ".join(map(str, values.tolist()))
    return ", ".join(float_literal(float(value) + 0.0) for value in values)


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _LINE_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
