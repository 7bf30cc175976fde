"""The stated largest error of exact tables, beside the true one anywhere in the inputs' ranges."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import gmdhgen
from benchmarks.output import markdown, publish
from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points

ROWS, POINTS = 3000, 50_000
# Each has its number of inputs, which run from 0 to 1.
FORMULAS: dict[str, tuple[int, Callable[..., Floats]]] = {
    "logarithm": (3, lambda a, b, c: np.log(1 + 3 * a * b + c) * np.exp(a)),
    "distance": (3, lambda a, b, c: np.sqrt(0.1 + a**2 + b**2 + 0.5 * c**2)),
    "rate": (4, lambda a, b, c, d: np.exp(-2 / (0.5 + a + 0.4 * b)) * (1 + c) + 0.2 * d),
    "wave": (3, lambda a, b, c: np.sin(2 * a + 3 * b * c + c)),
    "angle": (4, lambda a, b, c, d: np.arctan((a + 0.5 * d) / (0.4 + b + c))),
    "saturation": (5, lambda a, b, c, d, e: np.tanh(a + 2 * b - c * d - e)),
}
# None of these was looked at while the check was developed.
FRESH: dict[str, tuple[int, Callable[..., Floats]]] = {
    "diode": (3, lambda a, b, c: np.log1p(np.exp(4 * a - 2 * b - 1)) * (1 + 0.5 * c)),
    "resonance": (3, lambda a, b, c: (1 + c) / np.hypot(1 - (0.4 + a) ** 2, 0.5 + 0.5 * b)),
    "power": (4, lambda a, b, c, d: (0.2 + a) ** (0.5 + b) * (1 + c) ** -1.5 + 0.1 * d),
    "arm": (4, lambda a, b, c, d: (1 + c) * np.cos(2 * a) + (0.5 + d) * np.cos(2 * a + 2 * b)),
    "enzyme": (5, lambda a, b, c, d, e: (1 + d) * a / (0.3 + a + b * c + 0.5 * e)),
    "decay": (5, lambda a, b, c, d, e: np.exp(-(a + b * c) * (1 + d)) * np.sqrt(0.5 + e)),
}
BUDGETS: dict[str, dict[str, Any]] = {
    "time": {"max_cycles": 4000},
    "error": {"max_abs_error": "0.5%FS"},
}
HEADS = ["Formula", "Met", "Scope", "On the rows", "Stated", "True", "Ratio"]


def measured(inputs: int, formula: Callable[..., Floats], **options: Any) -> list[str]:
    """Half of the points lie anywhere, and half in corners and on edges and faces."""
    random = np.random.default_rng(7)
    x = random.random((ROWS, inputs))
    box = np.array([x.min(axis=0), x.max(axis=0)])
    points = np.vstack([random.uniform(*box, (POINTS, inputs)), box_points(box, POINTS, random)])
    model = gmdhgen.fit(x, formula(*x.T), target="atmega328p", on="host", **options)
    figures = model.figures()
    on_rows, true = (np.abs(model.predict(each) - formula(*each.T)).max() for each in (x, points))
    stated = figures["max_abs_error"]
    return [
        *("yes" if figures["met"] else "no", figures["error_scope"]),
        *(f"{error:.1e}" for error in (on_rows, stated, true)),
        f"{stated / true:.2f}",
    ]


def main() -> None:
    known = FORMULAS | FRESH
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", nargs="+", choices=known, default=known, metavar="NAME")
    parser.add_argument("--budgets", nargs="+", choices=BUDGETS, default=BUDGETS)
    parser.add_argument("--effort", default="normal")
    options = parser.parse_args()
    warnings.simplefilter("ignore", gmdhgen.GmdhgenWarning)
    for budget in options.budgets:
        given = BUDGETS[budget] | {"effort": options.effort, "jobs": 1}
        rows = [[name, *measured(*known[name], **given)] for name in options.formulas]
        publish("errors", f"Corners, under a limit on {budget}", markdown(HEADS, rows))


if __name__ == "__main__":
    main()
