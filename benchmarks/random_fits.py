"""Seeded random tables, fitted with no compiler, that between them bring every kind of model."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

import gmdhgen
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.cost.estimate import typical_cycles
from gmdhgen.model.file import ModelFile, read_model

KINDS = ("curve", "network", "map", "outputs", "polynomial", "steps", "classes")
_ARITHMETICS = ("float32", "fixed16", "fixed32")
_INPUTS = {"curve": (1, 2), "map": (2, 3), "outputs": (1, 3)}
_ROWS = 300


def random_fit(seed: int, number: int, folder: Path) -> ModelFile:
    """The kinds, arithmetics and chips take turns. The fit is kept in `folder`."""
    path = folder / f"{seed}-{number}.json"
    if not path.exists():
        x, y, options = _job(number, np.random.default_rng([seed, number]))
        with warnings.catch_warnings(action="ignore"):
            # Rows to validate on spare the folds.
            options |= {"validation": (x[::4], y[::4]), "effort": "quick", "on": "host", "jobs": 1}
            gmdhgen.fit(x, y, **options).save(path)
    return read_model(path)


def _job(number: int, random: np.random.Generator) -> tuple[Any, Any, dict[str, Any]]:
    chips, kind = shipped_names(), KINDS[number % len(KINDS)]
    target = load_target(chips[(number + number // len(chips)) % len(chips)])
    shares = random.random((_ROWS, random.integers(*_INPUTS.get(kind, (2, 7)))))
    x, y = _readings(shares, random), _response(shares, random)
    options: dict[str, Any] = {"target": target.name}
    if kind == "classes":
        cuts = np.quantile(y, np.linspace(0, 1, random.integers(3, 8))[1:-1])
        labels = np.char.add("class", np.digitize(y, cuts).astype(str))
        return x, labels, options | {"family": "bayes", "max_error_rate": "5%"}
    arithmetic = _ARITHMETICS[number % len(_ARITHMETICS)]
    if arithmetic != "float32" and not target.offers(arithmetic):
        arithmetic = "fixed16"
    options |= {"arithmetic": arithmetic, "polynomial": kind == "polynomial"}
    if kind == "outputs":
        # Sharing out a limit on time takes many more searches.
        return x, np.column_stack([y, _response(shares, random)]), options | {"max_rrse": "6%"}
    if kind == "steps":
        for _ in range(8):
            corner = shares[:, random.integers(x.shape[1], size=2)] > random.random(2)
            y = y + random.normal(0, y.std()) * corner.all(axis=1)
        y = (y + random.normal(0, 0.05 * y.std(), len(y))).round(3)
    size = int(random.integers(8, 25)) * (1 + (kind == "steps"))
    options["max_cycles"] = int(typical_cycles(target, size, size, arithmetic, x.shape[1]))
    return x, y * 10 ** random.uniform(-1, 3), options


def _readings(shares: Any, random: np.random.Generator) -> Any:
    """Each column starts at zero, lies around it, or keeps away from it."""
    starts = random.choice([0, -0.5, -0.2, 0.1, 3], shares.shape[1])
    return (shares + starts) * 10 ** random.uniform(-1, 3.5, shares.shape[1])


def _response(shares: Any, random: np.random.Generator) -> Any:
    bends = [np.sin, np.tanh, np.square, np.abs, np.exp, lambda u: np.log(2.1 + u), np.positive]
    inputs, total = shares.shape[1], random.normal(0, 1)
    for turn in range(inputs + 2):
        one, other = (
            bends[random.integers(len(bends))](random.uniform(1, 3) * shares[:, at] - 1.5)
            for at in (turn % inputs, random.integers(inputs))
        )
        total = total + random.normal(0, 1) * one * (other if random.random() < 0.5 else 1)
    return total
