"""Seeded random jobs: a made-up function, given as a formula, a data sheet or a table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

KINDS = ("formula", "sheet", "straight", "exact", "noisy")
_KIND_SHARES = (0.5, 0.2, 0.08, 0.1, 0.12)
# With "default" the job names none, and its floats may work in integers inside.
ARITHMETICS = {"default": 0.4, "float32": 0.15, "fixed16": 0.3, "fixed32": 0.15}
CHIPS = {
    **{"uno": 8, "attiny85": 2, "cortex-m0plus": 4, "cortex-m3": 4, "rv32ec": 2, "rv32imc": 3},
    **{"stm8": 0.4, "z80": 0.3, "mcs51": 0.3},
}
# Each is a function of u, which runs from 0 to 1, with two constants from 0.2 to 0.8.
_RISING = (
    "math.exp({a} * 4 * u)",
    "math.log(u + {a} / 4)",
    "math.sqrt(u + {a} / 8)",
    "math.tanh(6 * (u - {a}))",
    "u / (u + {a})",
    "(u + 0.05) ** ({a} * 3)",
    "math.atan(8 * (u - {a}))",
)
_SMOOTH = (*_RISING, "math.sin(7 * {a} * u + {b})", "math.exp(-8 * (u - {a}) ** 2)")
_ROUGH = (
    "min(max(u, {a} / 2), 0.5 + {b} / 2)",
    "abs(u - {a}) + {b} * u",
    "(u * u if u < {a} else {a} * u)",
    "u + 0.2 / (1 + ((u - {a}) / 0.002) ** 2)",
    "math.sin(2 * math.pi * u)",
)


class Job(NamedTuple):
    """`source` defines `f`, which takes the inputs of `ranges` and gives a tuple of the outputs."""

    kind: str
    source: str
    ranges: dict
    outputs: list
    rows: np.ndarray | None  # of a table: the inputs, then the outputs
    chip: str
    flags: list

    def truth(self, x):
        if self.kind == "straight":
            return np.column_stack(
                [np.interp(x[:, 0], self.rows[:, 0], y) for y in self.rows.T[1:]]
            )
        return _values(self.source, x)

    def command(self, folder):
        """Writes the job's file, and gives the words that build it as model.c and model.h."""
        names = ",".join([*self.ranges, *self.outputs])
        if self.rows is None:
            (path := Path(folder, "job.py")).write_text(self.source)
            words = [
                f"{path}:f",
                *(f"--range={n}={lo}:{hi}" for n, (lo, hi) in self.ranges.items()),
            ]
        else:
            np.savetxt(
                path := Path(folder, "job.csv"), self.rows, "%.17g", ",", header=names, comments=""
            )
            words = [str(path), *["--between=straight"] * (self.kind == "straight")]
        where = f"--out-dir={folder}", "--name=model", f"--predict={','.join(self.outputs)}"
        return ["build", *words, *where, f"--target={self.chip}", *self.flags]


def random_job(
    seed,
    kind=None,
    outputs=None,
    rising=False,
    chip=None,
    arithmetic=None,
    inputs=None,
    table_rows=None,
):
    """What is not given is drawn. With `rising`, every output rises with the first input."""
    random = np.random.default_rng(seed)
    kind = kind or random.choice(KINDS, p=_KIND_SHARES)
    arithmetic = arithmetic or random.choice([*ARITHMETICS], p=[*ARITHMETICS.values()])
    is_fixed = arithmetic.startswith("fixed")
    chip = chip or random.choice([*CHIPS], p=np.array([*CHIPS.values()]) / sum(CHIPS.values()))
    names = ["y", "z"][: outputs or 1 + (random.random() < 0.1)]
    is_wide = kind == "exact" or (kind in ("formula", "noisy") and random.random() < 0.25)
    ranges = {name: _range(random, is_fixed) for name in "ab"[: inputs or 1 + is_wide]}
    terms = _RISING if rising else _SMOOTH + _ROUGH * (kind == "formula")
    source = _source(random, ranges, len(names), terms)
    box = np.array([*ranges.values()], float).T
    spans = np.ptp(_values(source, random.uniform(*box, (500, len(ranges)))), axis=0)
    limits = spans * 10 ** random.uniform(-2.7 if len(ranges) == 1 else -2.2, -1.5)
    rows = (
        None
        if kind == "formula"
        else _rows(random, kind, source, box, limits, is_fixed, table_rows)
    )
    measure = "rmse" if kind == "noisy" or random.random() < 0.15 else "abs-error"
    flags = [f"--max-{measure}={n}={limit:.3g}" for n, limit in zip(names, limits, strict=True)]
    flags += [f"--arithmetic={arithmetic}"] * (arithmetic != "default")
    if is_fixed:
        steps = 10 ** np.floor(np.log10(limits / 3))
        flags += [f"--scale={name}=1" for name in ranges]
        flags += [f"--scale={name}={step:g}" for name, step in zip(names, steps, strict=True)]
    if random.random() < 0.35:
        slowness = {"float32": 8, "default": 2}.get(arithmetic, 1) * (12 if CHIPS[chip] < 1 else 1)
        usual = 120 * slowness * len(ranges) * len(names)
        flags.append(f"--max-cycles={usual * 2 ** random.uniform(-1, 1.5):.0f}")
    if random.random() < 0.15:
        flags.append(f"--max-flash={random.integers(300, 3000)}")
    return Job(str(kind), source, ranges, names, rows, str(chip), flags)


def _range(random, is_fixed):
    if is_fixed:
        low = int(random.choice([0, 0, -200, 1000]))
        return low, low + int(random.choice([255, 1023, 4095]))
    size = 10.0 ** random.integers(-1, 4)
    low = float(random.choice([0, -0.5, 1])) * size
    return low, low + size


def _source(random, ranges, outputs, terms):
    def term(name):
        a, b = random.uniform(0.2, 0.8, 2).round(3)
        return "(" + random.choice(terms).format(a=a, b=b).replace("u", f"u{name}") + ")"

    def output():
        first, *others = map(term, ranges)
        mixed = first + "".join(f" * (2 + math.tanh{each})" for each in others)
        gain = 10 ** random.uniform(0, 2.5)
        return f"{gain:.4g} * {mixed} + {gain * random.uniform(-1, 2):.4g}"

    shares = (f"    u{name} = ({name} - {lo}) / {hi - lo}\n" for name, (lo, hi) in ranges.items())
    results = ", ".join(output() for _ in range(outputs))
    return f"import math\n\n\ndef f({', '.join(ranges)}):\n{''.join(shares)}    return {results}\n"


def _values(source, x):
    exec(source, scope := {})
    return np.array([scope["f"](*row) for row in x.tolist()], float).reshape(len(x), -1)


def _rows(random, kind, source, box, limits, is_fixed, count):
    if kind in ("sheet", "straight"):
        x = np.linspace(*box, random.integers(*((20, 50) if kind == "sheet" else (4, 14))))
    else:
        count = count or random.choice([2200, 3000] if kind == "exact" else [400, 2500])
        x = random.uniform(*box, (count, box.shape[1]))
    x = x.round() if is_fixed else x.astype(np.float32).astype(float)
    noise = random.normal(0, limits * 0.7 * (kind == "noisy"), (len(x), len(limits)))
    return np.column_stack([x, _values(source, x) + noise])
