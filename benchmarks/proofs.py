"""How close the proved bound on a formula's error lies above the truth, and how long it takes."""

import argparse
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

import gmdhgen
from benchmarks.output import markdown, publish
from gmdhgen.arrays import Floats
from gmdhgen.formula.check import Checked, simulated
from gmdhgen.formula.source import Source
from gmdhgen.model.file import ModelFile, read_model
from gmdhgen.pipeline.formula_fit import formula_check
from gmdhgen.signature import Signature

POINTS, MOST_LISTED = 2**21, 2**24
UNIT, BITS_12 = (0, 1), (0, 4095)


def spike(x: Any) -> Any:
    return x / 100 + 5 / (1 + ((x - 637.3) / 0.001) ** 2)


def thermistor(ohms: Any) -> Any:
    return 1 / (1 / 298.15 + np.log(ohms / 1e4) / 3950) - 273.15


def sine(x: Any) -> Any:
    return np.sin(x)


def ratio(a: Any, b: Any) -> Any:
    return 1000 * a / b


def dew_point(t: Any, rh: Any) -> Any:
    gamma = np.log(rh / 100) + 17.62 * t / (243.12 + t)
    return 243.12 * gamma / (17.62 - gamma)


def weir(up: Any, down: Any) -> Any:
    return np.where(up > down, np.abs(up - down) ** 1.5, 0) * (1 + up)


def needle(x: Any, y: Any) -> Any:
    return x * y + np.exp(-((x - 0.3) ** 2 + (y - 0.7) ** 2) / 1e-10)


def rate(a: Any, b: Any, c: Any, d: Any) -> Any:
    return np.exp(-2 / (0.5 + a + 0.4 * b)) * (1 + c) + 0.2 * d


def _fixed(**scales: float) -> dict[str, Any]:
    return {"arithmetic": "fixed16", "scales": scales}


# Each has its ranges, its limit on the largest error, and any other options.
JOBS: list[tuple[Callable[..., Any], dict[str, tuple[float, float]], float, dict[str, Any]]] = [
    (spike, {"x": (0, 1000)}, 0.1, {}),
    (thermistor, {"ohms": (300, 3e5)}, 0.01, {"log": ["ohms"]}),
    (sine, {"x": (0, 3)}, 3e-6, {}),
    (ratio, {"a": BITS_12, "b": (1024, 4095)}, 1, _fixed(a=1, b=1, ratio=1)),
    (dew_point, {"t": (0, 50), "rh": (10, 100)}, 0.05, _fixed(t=0.002, rh=0.004, dew_point=0.01)),
    (weir, {"up": UNIT, "down": UNIT}, 0.003, {}),
    (needle, {"x": UNIT, "y": UNIT}, 0.01, {}),
    (rate, dict.fromkeys("abcd", UNIT), 0.003, {}),
]


def largest_seen(
    formula: Callable[..., Any], model: gmdhgen.Model, signature: Signature, worst: Floats
) -> float:
    """On every count if they are few enough, or else on random points and the stated worst."""
    columns, random = signature.inputs, np.random.default_rng(0)
    sizes = [np.ptp(c.count_range) + 1 if c.scale else math.inf for c in columns]
    if math.prod(sizes) <= MOST_LISTED:
        x = np.indices(sizes).reshape(len(sizes), -1).T + [c.count_range[0] for c in columns]
        x = x * [c.step for c in columns]
    else:
        x = random.uniform(*signature.input_box, (POINTS, len(columns)))
        x = np.vstack([x, worst]).astype(np.float32).astype(float)
        if columns[0].scale:
            x = np.rint(x / (steps := [c.step for c in columns])) * steps
    blocks = np.array_split(x, len(x) // POINTS + 1)
    return max(float(np.abs(model.predict(own) - formula(*own.T)).max()) for own in blocks)


def checked(formula: Callable[..., Any], model: ModelFile) -> tuple[Checked, Checked, float]:
    """By the search alone, with the proof, and the CPU seconds that the proof adds."""
    core, found, seconds = simulated(model.point.program, model.target.float_rules), [], []
    point = replace(model.point, basis=replace(model.point.basis, worst=None))
    with formula_check(Source(formula.__name__, target=formula), model, lambda _: None) as check:
        for truth in (None, check.truth):
            check.truth, start = truth, time.process_time()
            found.append(check.of(point, core, model.signature, model.budget, "favourite"))
            seconds.append(time.process_time() - start)
    return found[0], found[1], max(seconds[1] - seconds[0], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the formulas to run (default: all)")
    parser.add_argument("--models", type=Path, help="a folder that keeps the fitted models")
    given, table = parser.parse_args(), []
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    for formula, ranges, limit, more in JOBS:
        if given.names and formula.__name__ not in given.names:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = (given.models or Path(folder)) / f"{formula.__name__}.json"
            if not path.exists():
                options = {"target": "cortex-m3", "effort": "quick", "on": "host", "jobs": 1} | more
                gmdhgen.fit(formula, ranges=ranges, max_abs_error=limit, **options).save(path)
            model, stored = gmdhgen.load(path), read_model(path)
        searched, proved, seconds = checked(formula, stored)
        seen = largest_seen(formula, model, stored.signature, proved.worst.x[0])
        errors = searched.errors.max_abs_error, seen, proved.errors.max_abs_error
        kind = f"{len(ranges)}, `{stored.point.program.arithmetic}`"
        row = [formula.__name__, kind, *(f"{each:.4g}" for each in (limit, *errors))]
        table.append([*row, f"`{proved.basis.scope}`", f"{seconds:.1f}"])
    heads = "Formula", "Inputs", "Limit", "Search alone", "Largest seen", "Stated", "Scope"
    publish("errors", "Proved errors", markdown([*heads, "The proof's CPU seconds"], table))


if __name__ == "__main__":
    main()
