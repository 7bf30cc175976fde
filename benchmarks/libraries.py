"""gmdhgen against the routines of public libraries, on two simulated chips."""

import argparse
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import gmdhgen
from benchmarks.output import RESULTS, markdown, publish, read_rows, store_rows
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host

CHIPS = ("atmega328p", "cortex-m0plus")
FLASH_ALLOWED, LEAST_FLASH, MOST_FLASH = 1.1, 512, 2048
STORED = RESULTS / "libraries.csv"
_CHECKED_ROWS = 2**20
_SIGNED = (-32767, 32767)


class Rival(NamedTuple):
    """The quickest public routine that keeps the limit: the most cycles of a call, at -Os."""

    routine: str
    cycles: int
    flash: int


class Job(NamedTuple):
    """`types` are those of the inputs and then of the output, and `rivals` follow `CHIPS`."""

    formula: Callable
    ranges: dict
    types: tuple[str, ...]
    limit: float
    rivals: tuple[Rival, Rival]
    turn: float | None = None


def _wave(phase):
    return 32767 * np.sin(np.pi * phase / 32768)


JOBS = {
    "sin16": Job(
        _wave,
        {"phase": (0, 65535)},
        ("uint16", "int16"),
        226,
        (Rival("FastLED sin16", 59, 108), Rival("FastLED sin16", 31, 84)),
    ),
    "sin16_exact": Job(
        _wave,
        {"phase": (0, 65535)},
        ("uint16", "int16"),
        1.02,
        (Rival("FastLED sin16lut", 1103, 1908), Rival("FastLED sin16lut", 204, 1256)),
    ),
    "sqrt16": Job(
        lambda n: np.sqrt(n),
        {"n": (0, 65535)},
        ("uint16", "uint16"),
        1,
        (Rival("bit-by-bit root", 185, 62), Rival("bit-by-bit root", 138, 42)),
    ),
    "log2_q16": Job(
        lambda n: 65536 * (np.log2(n) - 16),
        {"n": (1, 2**31 - 1)},
        ("int32", "int32"),
        2.4,
        (Rival("avr-libc logf", 3219, 1198), Rival("Qfplib logf", 582, 5804)),
    ),
    "atan2_q13": Job(
        lambda north, east: 8192 * np.arctan2(north, east),
        {"north": _SIGNED, "east": _SIGNED},
        ("int16", "int16", "int16"),
        2.9,
        (Rival("CMSIS-DSP arm_atan2_q15", 3173, 2400), Rival("CMSIS-DSP arm_atan2_q15", 479, 1428)),
        16384 * np.pi,
    ),
    "rpm": Job(
        lambda ticks: 15e6 / ticks,
        {"ticks": (229, 65535)},
        ("uint16", "uint16"),
        1,
        (Rival("libgcc division", 627, 84), Rival("libgcc division", 129, 296)),
    ),
    "magnitude": Job(
        lambda i, q: np.hypot(i, q),
        {"i": _SIGNED, "q": _SIGNED},
        ("int16", "int16", "uint16"),
        1,
        (Rival("avr-libc sqrtf", 771, 602), Rival("FastLED isqrt32", 188, 174)),
    ),
    "sinf": Job(
        lambda angle: np.sin(angle),
        {"angle": (0, 6.2831)},
        (),
        1.6e-4,
        (Rival("SimpleFOC _sin", 556, 1114), Rival("SimpleFOC _sin", 525, 2546)),
    ),
    "logf": Job(
        lambda v: np.log(v),
        {"v": (1e-3, 1e6)},
        (),
        1e-4,
        (Rival("Betaflight log_approx", 2051, 1072), Rival("Qfplib qfp_fln", 373, 5784)),
    ),
}


def largest_error(job, sources):
    """Of the C on this computer, at random inputs of every size: a check of the stated one."""
    random, (low, high) = np.random.default_rng(0), np.array([*job.ranges.values()], float).T
    shares = random.random((_CHECKED_ROWS, len(low)))
    shrunk = (low + (high - low) * shares) * 2.0 ** -random.uniform(0, 32, (_CHECKED_ROWS, 1))
    x = np.vstack([low + (high - low) * shares, shrunk.clip(low, high)])
    *takes, gives = map(np.dtype, job.types or ("float32",) * (len(low) + 1))
    x = np.unique(x.round().astype(np.int32) if job.types else x.astype(np.float32), axis=0)
    result = np.dtype(np.int32) if job.types else gives
    harness = Harness(sources, "m_eval", x, result, takes=tuple(takes), gives=(gives,))
    misses = run_harness_on_host(harness) - job.formula(*x.T.astype(float))
    return np.abs((misses + job.turn / 2) % job.turn - job.turn / 2 if job.turn else misses).max()


def case(name, chip, folder):
    job, start = JOBS[name], time.process_time()
    rival = job.rivals[CHIPS.index(chip)]
    flash = int(np.clip(FLASH_ALLOWED * rival.flash, LEAST_FLASH, MOST_FLASH))
    with warnings.catch_warnings(action="ignore"):
        model = gmdhgen.fit(
            job.formula,
            predict="y",
            ranges=job.ranges,
            types=dict(zip([*job.ranges, "y"], job.types, strict=False)),
            wrap={"y": job.turn} if job.turn else {},
            target=chip,
            on="target",
            jobs=1,
            max_abs_error=job.limit,
            max_flash=flash,
        )
    seconds, point = time.process_time() - start, model._file.point
    paths = model.export(Path(folder, f"{name}-{chip}"), "m")
    seen = largest_error(job, {path.name: path.read_text() for path in paths})
    if seen > point.errors.max_abs_error * (1 + 1e-6) and point.basis.scope != "searched":
        raise SystemExit(f"{name}: the C is off by {seen}, and {point.errors.max_abs_error} stated")
    return {
        "job": name,
        "chip": chip,
        "rival": rival.routine,
        "rival_cycles": rival.cycles,
        "rival_bytes": rival.flash,
        "cycles": point.cost.cycles,
        "bytes": point.cost.flash_bytes,
        "ratio": round(point.cost.cycles / rival.cycles, 2),
        "error_over_limit": round(max(seen, point.errors.max_abs_error) / job.limit, 3),
        "scope": point.basis.scope,
        "met": model.met and seen <= job.limit,
        "fit_seconds": round(seconds),
        "reduction": point.network.reduction,
    }


def summary(rows):
    """Of every stored case, so that runs of single jobs add up."""
    cells = {name: [] for name in JOBS}
    for row in rows:
        is_larger = int(row["bytes"]) > int(row["rival_bytes"])
        cells[row["job"]] += [
            "{rival}: {rival_cycles}, {rival_bytes}".format(**row),
            ("{cycles}, **{bytes}**" if is_larger else "{cycles}, {bytes}").format(**row),
        ]
    heads = ["Cycles, bytes", *(f"{whose} `{chip}`" for chip in CHIPS for whose in ("On", "Ours,"))]
    yield markdown(heads, [[name, *own] for name, own in cells.items() if len(own) == 4])
    ratios = [int(row["cycles"]) / int(row["rival_cycles"]) for row in rows]
    yield f"Ratio of cycles: geometric mean {geometric_mean(ratios):.3f}, worst {max(ratios):.2f}."
    met = sum(row["met"] == "True" for row in rows)
    yield f"Within the error and the flash: {met} of {len(rows)}."
    scopes = Counter(row["scope"] for row in rows)
    yield "The errors' scopes: " + ", ".join(f"{n} `{scope}`" for scope, n in scopes.items()) + "."
    seconds = [int(row["fit_seconds"]) for row in rows]
    yield f"CPU seconds a fit, without the compiler: {min(seconds)} to {max(seconds)}."


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.libraries", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    parser.add_argument("--chip", choices=CHIPS, help="only this one")
    parser.add_argument("--keep", metavar="FOLDER", help="where to leave the C")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in given.jobs or JOBS:
            for chip in [given.chip] if given.chip else CHIPS:
                store_rows(STORED, ["job", "chip"], [case(name, chip, given.keep or folder)])
    parts = summary(read_rows(STORED))
    publish("libraries", "Against libraries", *parts, command="python -m benchmarks.libraries")


if __name__ == "__main__":
    main()
