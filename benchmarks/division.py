"""Cycles and bytes of one exact division against C's `/`, and of fits that come down to one."""

import argparse

import numpy as np

import gmdhgen
from benchmarks.bound import harness_of
from benchmarks.output import markdown, publish
from gmdhgen.calibrate.sample_divisions import division_sample
from gmdhgen.run.chip import run_harness

CHIPS = ("atmega328p", "cortex-m0plus", "cortex-m3")
# The ends of the dividend and the divisor, the shift, and the most that the quotient may be.
DIVISIONS = {
    "15e6 / ticks": ((15_000_000,) * 2, (229, 65535), 0, 65535),
    "16-bit ratio of 15-bit counts": ((0, 32767), (1, 32767), 16, 65535),
    "22 bits by 12": ((0, 4_095_000), (1, 4095), 0, 4_095_000),
}


def per_mille(a, b):
    return 1000 * a / b


def rpm(ticks):
    return 15e6 / ticks


def divider(r):
    return 4095 * r / (r + 4700)


def bridge(a, b):
    return 10000 * (a - b) / (a + b)


# Each one's ranges, and the type of its output. The inputs are uint16_t, and the limit one count.
JOBS = {
    "per_mille": ({"a": (0, 4095), "b": (1, 4095)}, "uint32_t"),
    "rpm": ({"ticks": (229, 65535)}, "uint16_t"),
    "divider": ({"r": (0, 65535)}, "uint16_t"),
    "bridge": ({"a": (1, 4095), "b": (1, 4095)}, "int16_t"),
}


def against_c(name: str, chip: str) -> list[str]:
    """The plain C has no clamps and no limit on the quotient."""
    a, b, shift, most = DIVISIONS[name]
    ours = harness_of(division_sample(a, b, shift, most, "fixed16", rows=200), chip)
    listed = ", ".join(f"{type.name}_t x{at}" for at, type in enumerate(ours.takes))
    dividend, divisor = (a[0], "x0") if a[0] == a[1] else ("x0", "x1")
    body = f"return (int32_t)(((uint32_t){dividend} << {shift}) / (uint32_t){divisor});"
    source = f"#include <stdint.h>\nint32_t {ours.entry}({listed}) {{ {body} }}\n"
    own, plain = (
        run_harness(chip, each, True) for each in (ours, ours._replace(sources={"c.c": source}))
    )
    assert np.array_equal(own.outputs, plain.outputs.clip(max=most))
    figures = (
        own.cycles.max(),
        own.bound.cycles,
        own.flash_bytes,
        plain.cycles.max(),
        plain.flash_bytes,
    )
    return [name, chip, *map(str, figures)]


def fitted(name: str, chip: str, effort: str) -> list[str]:
    ranges, result = JOBS[name]
    types = dict.fromkeys(ranges, "uint16_t") | {name: result}
    options = {"ranges": ranges, "types": types, "max_abs_error": 1, "effort": effort, "jobs": 1}
    found = gmdhgen.fit(f"{__file__}:{name}", target=chip, **options).figures()
    keys = ("family", "cycles", "flash_bytes", "error_scope")
    return [name, chip, f"{found['max_abs_error']:.4f}", *(str(found[key]) for key in keys)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chips", nargs="+", default=CHIPS)
    parser.add_argument("--divisions", nargs="*", choices=DIVISIONS, default=DIVISIONS)
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=JOBS)
    parser.add_argument("--effort", default="normal")
    args = parser.parse_args()
    heads = ["Division", "Chip", "Cycles", "Bound", "Bytes", "`/`, cycles", "`/`, bytes"]
    rows = [against_c(name, chip) for name in args.divisions for chip in args.chips]
    publish("division", "Against C's division", markdown(heads, rows))
    heads = ["Job", "Chip", "Error", "Model", "Cycles", "Bytes", "Scope"]
    rows = [fitted(job, chip, args.effort) for job in args.jobs for chip in args.chips]
    publish("division", "Fits that come down to a division", markdown(heads, rows))


if __name__ == "__main__":
    main()
