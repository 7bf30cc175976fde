"""One model of several outputs against a model for each, on the simulated ATmega328P."""

import argparse
import warnings
from statistics import geometric_mean

import numpy as np

import gmdhgen
from benchmarks.output import markdown, publish

ROWS = 4000
_XYZ_OF_RGB = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
)


def air(t_c, rh_pct, p_kpa):
    """Moist air, by Magnus's formula."""
    exponent, kelvin = np.log(rh_pct / 100) + 17.62 * t_c / (243.12 + t_c), t_c + 273.15
    vapour_kpa = 0.6112 * np.exp(exponent)
    ratio = 0.622 * vapour_kpa / (p_kpa - vapour_kpa)
    return {
        "ratio": ratio,
        "absolute": 2167 * vapour_kpa / kelvin,
        "enthalpy": 1.006 * t_c + ratio * (2501 + 1.86 * t_c),
        "density": (p_kpa - 0.378 * vapour_kpa) / (0.28705 * kelvin),
        "dew_c": 243.12 * exponent / (17.62 - exponent),
    }


def arm(x, y):
    """The angles at which links of lengths 1 and 0.8 reach a point."""
    elbow = np.arccos((x**2 + y**2 - 1.64) / 1.6)
    return {"elbow": elbow, "shoulder": np.arctan2(y, x) - np.angle(1 + 0.8 * np.exp(1j * elbow))}


def colour(r, g, b):
    """CIELAB, from linear sRGB."""
    x, y, z = np.cbrt(_XYZ_OF_RGB @ [r, g, b])
    return {"lightness": 116 * y - 16, "a_star": 500 * (x - y), "b_star": 200 * (y - z)}


JOBS = {
    "air": (air, {"t_c": (0, 50), "rh_pct": (15, 100), "p_kpa": (80, 110)}),
    "arm": (arm, {"x": (0.5, 1.4), "y": (-0.6, 0.9)}),
    "colour": (colour, dict.fromkeys("rgb", (0.05, 1))),
}


def table_of(formula, ranges, seed):
    x = np.random.default_rng(seed).uniform(*np.array([*ranges.values()]).T, (ROWS, len(ranges)))
    inputs = dict(zip(ranges, x.astype(np.float32).astype(float).T, strict=True))
    return inputs | formula(**inputs)


def measured(train, test, **options):
    """The slowest test row's cycles, the flash, the worst test RRSE, and the verdict of the fit."""
    model = gmdhgen.fit(train, target="atmega328p", max_rrse="0.1%", jobs=1, **options)
    run = model.verify(test, on="target")
    if run["mismatches"]:
        raise SystemExit(f"{options}: the chip and the simulator differ")
    return run["cycles_max"], run["flash_bytes"], run["rrse"], model.met


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.several_outputs", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    rows, ratios = [], []
    for job in parser.parse_args().jobs or JOBS:
        formula, ranges = JOBS[job]
        tables, inputs = [table_of(formula, ranges, seed) for seed in (0, 1)], [*ranges]
        names = [name for name in tables[0] if name not in inputs]
        each = np.array([measured(*tables, inputs=inputs, predict=name) for name in names])
        cycles, flash, rrse, is_met = measured(*tables, inputs=inputs, predict=names)
        ratios.append(cycles / each[:, 0].sum())
        rows.append(
            [
                f"{job} ({len(names)})",
                f"{cycles} / {each[:, 0].sum():.0f}",
                f"{ratios[-1]:.2f}",
                flash,
                f"{rrse:.3%} / {each[:, 2].max():.3%}",
                f"{is_met} / {each[:, 3].all()}",
            ]
        )
    heads = ["Job (outputs)", "Cycles, joint / apart", "Ratio", "Bytes", "Worst test RRSE", "Met"]
    publish(
        "everyday",
        "Several outputs",
        markdown(heads, rows),
        f"Ratio of cycles: geometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}.",
    )


if __name__ == "__main__":
    main()
