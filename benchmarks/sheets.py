"""Data sheets cut from known formulas: how far the true curve is off where the budget is met."""

import argparse
import itertools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import gmdhgen
from benchmarks.everyday.jobs import charge, dew_point, ntc
from benchmarks.output import markdown, publish
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.exactness import exactness_of
from gmdhgen.data.lattice import lattice_of
from gmdhgen.formula.interpolation import Interpolation

# Where the budget is met, the true curve may be off by this many times the limit.
GOAL = 1.2
ROWS = (34,)
# As shares of the output's span or, for a relative limit, of the reading.
LIMITS = (0.01,)
DIGITS = 5
_TESTED = 2**16
_LAST_DIGIT = 0.001


class Curve(NamedTuple):
    formula: Callable
    ranges: tuple
    # How the rows are spaced: evenly in the input, in its logarithm, or in the output.
    spacing: str = "input"
    is_relative: bool = False

    def places(self, count):
        spaced = np.geomspace if self.spacing == "log" else np.linspace
        return [spaced(*ends, count) for ends in self.ranges]

    def sheet(self, rows):
        if self.spacing != "output":
            count = rows if len(self.ranges) == 1 else rows // 2 + 1
            x = crossed([*map(printed, self.places(count))])
            return x, printed(self.formula(*x.T))
        [x] = self.places(_TESTED)
        order = np.argsort(y := self.formula(x))
        wanted = printed(np.linspace(np.ceil(y.min()), np.floor(y.max()), rows))
        return printed(np.interp(wanted, y[order], x[order]))[:, None], wanted


CURVES = {
    "thermistor, from counts": Curve(ntc, ((136, 3977),), "output"),
    "thermistor, from ohms": Curve(
        lambda ohm: ntc(4096 * ohm / (ohm + 1e4)), ((340, 3.3e5),), "output"
    ),
    "thermistor, to ohms": Curve(
        lambda t: 1e4 * np.exp(3950 / (t + 273.15) - 3950 / 298.15), ((-40, 125),), "input", True
    ),
    "cell": Curve(lambda mv: charge(mv, 25), ((3000, 4200),), "output"),
    "flat cell": Curve(
        lambda s: 3.25 + s / 1e3 - 0.4 * np.exp(-s / 5) + 0.25 * np.exp(s / 3 - 33.3), ((0, 100),)
    ),
    "altitude": Curve(lambda p: 44330 * (1 - (p / 1013.25) ** 0.1903), ((300, 1100),)),
    "square root": Curve(lambda dp: 10 * np.sqrt(dp), ((0, 100),)),
    "gamma": Curve(lambda v: 255 * (v / 255) ** (1 / 2.4), ((0, 255),)),
    "tank": Curve(lambda h: np.arccos(1 - h) - (1 - h) * np.sqrt(h * (2 - h)), ((0, 2),)),
    "sine": Curve(lambda degrees: np.sin(np.radians(degrees)), ((10, 340),)),
    "resonance": Curve(lambda f: 1 / np.hypot(1 - f * f, 0.4 * f), ((0.1, 2),)),
    "limiter": Curve(lambda v: np.minimum(v, 0.2 * v + 4.53), ((0, 10),)),
    "light, five decades": Curve(
        lambda ohm: 1.2e7 * ohm**-1.4 + 2e3 / ohm**0.8, ((100, 1e7),), "log", True
    ),
    "gauge, five decades": Curve(lambda p: np.log10(p + 0.002 * p**1.5), ((0.01, 1e3),), "log"),
    "dew point grid": Curve(dew_point, ((-100, 500), (20, 200))),
    "charge grid": Curve(charge, ((3000, 4200), (-20, 60))),
}


def kinked(seed):
    """A curve or a surface of straight or gently bent parts, its rows' places, and its corners."""
    random = np.random.default_rng(seed)
    inputs, rows = 1 + (seed % 5 == 4), int(random.integers(8, 26))
    rows = rows if inputs == 1 else rows // 3 + 5
    steps = random.uniform(0.6, 1.4, (inputs, rows)) if random.random() < 0.4 else 1
    places = np.cumsum(np.ones((inputs, rows)) * steps, axis=1) * 10
    # Nothing shows a corner in an end gap, or tells two in one gap from one.
    gaps = random.choice(np.arange(1, rows - 2), random.integers(1, 2 + rows // 8), replace=False)
    corners = places[0, gaps] + random.random(len(gaps)) * np.diff(places[0])[gaps]
    slopes = random.uniform(0 if random.random() < 0.6 else -2, 2, len(gaps) + 1) ** 3
    bend, wave, tilt = random.choice([0, 0, 5, 15]), random.uniform(1, 4), random.uniform(-0.6, 0.6)

    def formula(x, other=None):
        along = x if other is None else x + tilt * (other - places[1].mean())
        turns = np.maximum(along[:, None] - corners, 0) @ np.diff(slopes)
        return slopes[0] * along + turns + bend * np.sin(wave * x / places[0, -1]) + 100

    return formula, places.round(1), corners


def kinked_sheet(seed):
    """Its rows, and many more points of the true curve."""
    formula, places, _ = kinked(seed)
    along = np.linspace(0, 1, round(_TESTED ** (1 / len(places))))
    x, tested = crossed(places), crossed([np.quantile(own, along) for own in places])
    return x, formula(*x.T).round(3), tested, formula(*tested.T)


def printed(values):
    return np.array([float(f"{value:.{DIGITS}g}") for value in values])


def crossed(places):
    return np.stack(np.meshgrid(*places, indexing="ij"), -1).reshape(-1, len(places))


def outcome(curve, rows, share, **options):
    """The fit's figures, and the true curve's largest miss over the limit."""
    x, y = curve.sheet(rows)
    limit = {"max_rel_error": share} if curve.is_relative else {"max_abs_error": share * np.ptp(y)}
    # Evenly many points in each gap.
    along = np.linspace(0, 1, round(_TESTED ** (1 / x.shape[1])))
    tested = crossed([np.quantile(np.unique(own), along) for own in x.T])
    with warnings.catch_warnings(action="ignore"):
        model = gmdhgen.fit(x, y, target="uno", **limit, **options)
        misses = np.abs(model.predict(tested) - (true := curve.formula(*tested.T)))
    return model.figures(), (misses / (true if curve.is_relative else np.ptp(y))).max() / share


def kinked_outcome(seed):
    """How far the true curve leaves the allowance, as a share of the largest one.

    A budget is met only if its limit exceeds that, so the error is under 1 + this times the limit.
    Also, for a curve, whether a row is asked for in the gap of a true corner.
    """
    x, y, tested, true = kinked_sheet(seed)
    rows = lattice_of(Dataset(x, y), ["x", "other"][: x.shape[1]])
    exactness = exactness_of(rows)._replace(scatter=0 * rows.values)
    curve = Interpolation(rows, np.ones(rows.values.shape), exactness)
    outside = (np.abs(curve.at(tested) - true) - curve.allowance_at(tested)).max() - _LAST_DIGIT
    asked, *true_gaps = np.searchsorted(
        rows.levels[0], [curve.place_to_add(curve.allowances)[0], *kinked(seed)[2]]
    )
    share = max(outside, 0) / max(curve.allowances.max(), _LAST_DIGIT)
    return share, asked in true_gaps if x.shape[1] == 1 else np.nan


def publish_kinked(seeds):
    shares, is_at_corner = np.array([*map(kinked_outcome, seeds)]).T
    over = [seed for seed, share in zip(seeds, shares, strict=True) if 1 + share > GOAL]
    publish(
        "errors",
        "Data sheets with corners",
        f"{len(over)} of {len(seeds)} could be over {GOAL} times a limit that is met: {over}.",
        f"The worst: {1 + shares.max():.2f}.",
        f"Rows are asked for in a corner's gap on {np.nanmean(is_at_corner):.0%} of the curves.",
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.sheets", description=__doc__)
    parser.add_argument("curves", nargs="*", metavar="WORD", help="only curves with it in the name")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--exact", action="store_true", default=None)
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS)
    parser.add_argument("--limits", type=float, nargs="+", default=LIMITS)
    parser.add_argument(
        "--kinked", type=int, metavar="N", help="random sheets with corners instead"
    )
    options = vars(parser.parse_args())
    if count := options.pop("kinked"):
        publish_kinked(range(1000, 1000 + count))
        return
    cases = [*itertools.product(options.pop("rows"), options.pop("limits"))]
    words, table, met = options.pop("curves"), [], []
    for name, curve in CURVES.items():
        if words and not any(word in name for word in words):
            continue
        table.append([name])
        for rows, share in cases:
            figures, ratio = outcome(curve, rows, share, **options)
            met += [ratio] * figures["met"]
            text = f"{ratio:.2f}" if figures["met"] else "not met"
            table[-1].append(text + "*" * (not figures["exact"]))
    publish(
        "errors",
        "Data sheets",
        "The true curve's largest miss, over the limit. * marks rows that were taken as noisy.",
        markdown(["Sheet", *(f"{rows} rows, {share:.1%}" for rows, share in cases)], table),
        f"Met: {len(met)} of {len(table) * len(cases)}. The worst is {max(met, default=0):.2f}, "
        f"and {sum(ratio > GOAL for ratio in met)} are over {GOAL}.",
    )


if __name__ == "__main__":
    main()
