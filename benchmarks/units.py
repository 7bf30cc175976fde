"""Refitted units of simulated lots, beside a least-squares polynomial for each unit.

The polynomial gets the same cycles, and its terms are the best ones on the test points. Those
are read twice: with the sensor's noise, which no calibration removes, and without.
"""

import argparse
import itertools
import warnings
from collections.abc import Iterator
from functools import reduce

import numpy as np
from msgspec.structs import replace
from scipy.stats import gmean

import gmdhgen
from benchmarks.output import markdown, publish
from benchmarks.sensors import Process, anywhere, grid, lot_columns
from benchmarks.tasks import Rows
from gmdhgen.calibrate.sample_models import sample_of
from gmdhgen.chips.target import load_target
from gmdhgen.cost.estimate import for_chip, price
from gmdhgen.ir.builder import Builder

CHIP = "atmega328p"
BUDGETS = (3000, 8000)
GRIDS = ((5, 7), (3, 3))
NEW_UNITS = 20
TEST_POINTS = 200
COUNTS = 2**23

# For each power of the pressure count, how many powers of the temperature count go with it.
Shape = tuple[int, ...]


def shapes(temperatures: int, pressures: int) -> Iterator[Shape]:
    for powers in range(2, min(pressures, 5) + 1):
        yield from itertools.combinations_with_replacement(range(temperatures, 0, -1), powers)


def design(x: np.ndarray, shape: Shape) -> np.ndarray:
    p, t = (x / COUNTS).T
    return np.column_stack([p**i * t**j for i, count in enumerate(shape) for j in range(count)])


def polynomial_cycles(shape: Shape, rows: Rows) -> int:
    """In nested Horner form on the raw counts, with coefficients in RAM, priced like ours."""
    builder = Builder()
    values = iter(np.linalg.lstsq(design(rows.x, shape), rows.y)[0])

    def horner(terms: list[int], position: int) -> int:
        variable = builder.input(position)
        return reduce(lambda inner, c: builder.add(c, builder.mul(variable, inner)), terms[::-1])

    inner = [horner([builder.coefficient(next(values)) for _ in range(n)], 1) for n in shape]
    # Scaling by a power of two changes no operation's time.
    program = sample_of(builder.finish(horner(inner, 0)), rows.x / COUNTS).program
    target = load_target(CHIP)
    return price(for_chip(replace(program, external=True), target), target).cycles


def polynomial_errors(shape: Shape, points: list[Rows], tests: list[Rows]) -> np.ndarray:
    fits = (np.linalg.lstsq(design(rows.x, shape), rows.y)[0] for rows in points)
    pairs = zip(fits, tests, strict=True)
    return np.array([np.abs(design(test.x, shape) @ fit - test.y).max() for fit, test in pairs])


def refit_errors(refits: list[gmdhgen.Model], tests: list[Rows]) -> np.ndarray:
    pairs = zip(refits, tests, strict=True)
    return np.array([np.abs(unit.predict(test.x) - test.y).max() for unit, test in pairs])


def one_lot(seed: int, units: int, arithmetic: str) -> Iterator[tuple[tuple, list[float]]]:
    """For each budget and grid: the worst new unit's error, ours and the polynomial's, and more."""
    random = np.random.default_rng([seed, units])
    process = Process.drawn(random)
    lot = lot_columns([process.sensor(random).rows(grid(5, 7), random) for _ in range(units)])
    sensors = [process.sensor(random) for _ in range(NEW_UNITS)]
    tests, quiet_tests = [], []
    for sensor in sensors:
        conditions = anywhere(TEST_POINTS, random)
        tests.append(sensor.rows(conditions, random))
        quiet_tests.append(sensor._replace(noise=0).rows(conditions, np.random.default_rng(0)))
    points = {size: [sensor.rows(grid(*size), random) for sensor in sensors] for size in GRIDS}
    cycles = {shape: polynomial_cycles(shape, tests[0]) for shape in shapes(*GRIDS[0])}
    for budget in BUDGETS:
        options = {"per_unit": "serial", "max_cycles": budget, "arithmetic": arithmetic}
        model = gmdhgen.fit(lot, target=CHIP, jobs=1, **options)
        for size in GRIDS:
            refits = [model.refit(*rows) for rows in points[size]]
            allowed = [shape for shape in shapes(*size) if cycles[shape] <= budget]
            ours, quiet = (refit_errors(refits, each) for each in (tests, quiet_tests))
            best, quiet_best = (
                min(polynomial_errors(shape, points[size], each).max() for shape in allowed)
                for each in (tests, quiet_tests)
            )
            stated = [unit.figures()["max_abs_error"] for unit in refits]
            rejected = np.mean([not unit.met for unit in refits])
            ratios = quiet.max() / quiet_best, np.median(ours / stated)
            yield (budget, size), [ours.max(), best, *ratios, rejected]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lots", type=int, default=2)
    parser.add_argument("--units", type=int, nargs="+", default=[12], help="in each lot")
    parser.add_argument("--arithmetic", default="float32")
    options = parser.parse_args()
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    table = []
    for units in options.units:
        lots = [dict(one_lot(seed, units, options.arithmetic)) for seed in range(options.lots)]
        for size, budget in itertools.product(GRIDS, BUDGETS):
            by_lot = np.array([lot[budget, size] for lot in lots])
            ours, theirs, quiet, optimism, rejected = by_lot.T
            figures = gmean(ours), gmean(theirs), gmean(ours / theirs), (ours / theirs).max()
            cells = [f"{figure:.2f}" for figure in (*figures, gmean(quiet), np.median(optimism))]
            cells.append(f"{rejected.mean():.1%}")
            table.append([str(units), "{} x {}".format(*size), str(budget), *cells])
    names = ["Units in the lot", "Points", "Cycles", "Refit, kPa", "Polynomial, kPa", "Ratio"]
    names += ["In the worst lot", "Without noise", "True over stated", "Called far outside"]
    publish("units", "Refits against polynomials", markdown(names, table))


if __name__ == "__main__":
    main()
