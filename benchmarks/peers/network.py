"""Networks from scikit-learn, exported by emlearn and, for fewer cycles, unrolled."""

import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import emlearn
import numpy as np
from emlearn.net import c_generate_net_loadable
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from benchmarks.peers.variant import MOST_CYCLES, Variant, literal, render
from benchmarks.tasks import Rows

TRAINING_ROWS = 2500
ITERATIONS = 500
SEEDS = (0, 1, 2)
HIDDEN_LAYERS = [(width,) for width in (*range(1, 11), 12, 14, 17, 20)] + [
    (2, 2),
    (3, 2),
    (3, 3),
    (4, 2),
    (4, 3),
    (5, 3),
    (5, 4),
    (6, 4),
]
TANH_POINTS = np.linspace(-5, 5, 129)

# Rough cycles for a weight, and for a unit by its activation.
UNROLLED_CYCLES = 265, {"relu": 50, "tanh": 800}
EMLEARN_CYCLES = 330, {"relu": 350, "tanh": 3300}

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights and biases


def search(
    train: Rows, test: Rows, grid: tuple = (HIDDEN_LAYERS, ("relu", "tanh"), SEEDS)
) -> Iterator[Variant]:
    rows = train.sample(TRAINING_ROWS)
    for hidden, activation, seed in product(*grid):
        weights = sum(a * b for a, b in pairwise((rows.x.shape[1], *hidden, 1)))
        unrolled, looped = (
            per_weight * weights + per_unit[activation] * sum(hidden)
            for per_weight, per_unit in (UNROLLED_CYCLES, EMLEARN_CYCLES)
        )
        if unrolled > MOST_CYCLES:
            continue
        model = _fit(rows, hidden, activation, seed)
        layers = list(zip(model.coefs_, model.intercepts_, strict=True))
        for method, cycles, export in (
            ("network_emlearn", looped, _emlearn_sources),
            ("network_unrolled", unrolled, _unrolled_sources),
        ):
            yield Variant(
                method=method,
                family=f"{method} {activation} {len(hidden)}",
                description=f"{'+'.join(map(str, hidden))} {activation} units",
                rough_rrse=test.rrse(model.predict(test.x)),
                rough_cycles=cycles,
                rough_flash=1200 + 35 * weights,
                sources=partial(export, layers, activation),
            )


def _fit(rows: Rows, hidden: tuple[int, ...], activation: str, seed: int) -> MLPRegressor:
    """Train on standardised rows, then fold the scaling into the outer layers."""
    mean, deviation = rows.x.mean(axis=0), rows.x.std(axis=0)
    model = MLPRegressor(
        hidden_layer_sizes=hidden,
        activation=activation,
        solver="lbfgs",
        max_iter=ITERATIONS,
        tol=1e-9,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((rows.x - mean) / deviation, (rows.y - rows.y.mean()) / rows.y.std())
    model.coefs_[0] = model.coefs_[0] / deviation[:, None]
    model.intercepts_[0] = model.intercepts_[0] - mean @ model.coefs_[0]
    model.coefs_[-1] = model.coefs_[-1] * rows.y.std()
    model.intercepts_[-1] = model.intercepts_[-1] * rows.y.std() + rows.y.mean()
    return model


def _emlearn_sources(layers: Layers, activation: str) -> dict[str, str]:
    weights, biases = zip(*layers, strict=True)
    activations = [activation] * (len(layers) - 1) + ["identity"]
    exported = c_generate_net_loadable(activations, weights, biases, prefix="net")
    headers = {
        name: (Path(emlearn.includedir) / name).read_text(encoding="utf-8")
        for name in ("eml_common.h", "eml_log.h", "eml_net.h", "eml_net_common.h")
    }
    files = headers | render("emlearn.c.j2", exported=exported, inputs=len(weights[0]))
    # The headers lie beside the model, not on an include path.
    return {name: re.sub(r"<(eml_\w+\.h)>", r'"\1"', text) for name, text in files.items()}


def _unrolled_sources(layers: Layers, activation: str) -> dict[str, str]:
    def weighted_sum(bias: float, weights: np.ndarray, signals: list[str]) -> str:
        products = (f"{literal(w)} * {signal}" for w, signal in zip(weights, signals, strict=True))
        return " + ".join([literal(bias), *products])

    tanh = activation == "tanh"
    start, step = (TANH_POINTS[0], TANH_POINTS[1] - TANH_POINTS[0]) if tanh else (0, 1)
    signals = [f"x[{column}]" for column in range(len(layers[0][0]))]
    units = {}
    for depth, (weights, biases) in enumerate(layers[:-1]):
        sums = {
            f"h{depth}_{unit}": weighted_sum(
                (bias - start) / step, weights[:, unit] / step, signals
            )
            for unit, bias in enumerate(biases)
        }
        units |= sums
        signals = list(sums)
    weights, biases = layers[-1]
    return render(
        "network.c.j2",
        units=units,
        result=weighted_sum(biases[0], weights[:, 0], signals),
        tanh_table=[literal(value) for value in np.tanh(TANH_POINTS)] if tanh else [],
    )
