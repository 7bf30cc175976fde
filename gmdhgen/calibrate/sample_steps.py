"""Small networks, and the same with random step tables added."""

from functools import cache
from typing import cast

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.calibrate.sample_models import SampleModel
from gmdhgen.data.dataset import Dataset
from gmdhgen.fixed.lower import Lowering
from gmdhgen.ir.assembly import float_program
from gmdhgen.ir.axes import bits_of
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.program import WORDS, Function
from gmdhgen.ir.simulate import simulate
from gmdhgen.ir.steps import TOP_LEVEL, Quantiser, Steps
from gmdhgen.options import Arithmetic
from gmdhgen.selection.joining import joined
from gmdhgen.signature import Column, IntegerType, Signature

# Quantisers, depth and tables.
_SIZES = [(1, 2, 3), (10, 3, 30), (3, 8, 4), (12, 6, 3), (2, 5, 24), (6, 4, 2), (7, 7, 10)]
_SIZES += [(4, 6, 16), (9, 5, 4), (2, 2, 20)]
_INPUTS = 6
_ROWS = 4
_LOWERED_ROWS = 50


@cache
def step_samples(arithmetic: str) -> list[SampleModel]:
    return [step_sample(seed, arithmetic, *size) for seed, size in enumerate(_SIZES)]


def step_bases(arithmetic: str) -> list[SampleModel]:
    return [_base(seed % 2, arithmetic, _ROWS)[0] for seed in range(len(_SIZES))]


def step_sample(
    seed: int, arithmetic: str, quantisers: int, depth: int, count: int, rows: int = _ROWS
) -> SampleModel:
    """On the first row every comparison fails, and on the second each holds.

    On both the sum is -1, which a library is slowest to turn into a float.
    """
    base, widest = _base(seed % 2, arithmetic, rows)
    random, (signature, program, _) = np.random.default_rng([seed, 3]), base
    chosen = [
        widest[at]._replace(shift=max(widest[at].shift - int(random.integers(4)), 0))
        for at in random.permutation(max(quantisers, _INPUTS))[:quantisers] % _INPUTS
    ]
    named = random.permutation(depth * count).reshape(count, depth) % quantisers
    tests = np.stack([named, random.integers(TOP_LEVEL, size=named.shape)], axis=-1)
    entries = random.integers(0, 256, (count, 1 << depth))
    entries[:, -1] = entries[:, 0]

    def steps(first: int) -> Steps:
        first -= 1 + int(entries[:, 0].sum())
        return Steps.of(signature.input_type, chosen, tests, entries, first)

    unit = 2.0 ** (seed % 4 - 1) if program.is_fixed else 0.37
    kind = cast(Arithmetic, arithmetic)
    return base._replace(program=joined(program.core, steps, unit, 0.0, signature, kind))


@cache
def _base(variant: int, arithmetic: str, rows: int) -> tuple[SampleModel, list[Quantiser]]:
    """With a quantiser for each input. The second variant's inputs have the other width."""
    random, type = np.random.default_rng([variant, 4]), WORDS.get(arithmetic, "f32")
    input_type = {"i16": "i32", "i32": "i16"}.get(type, type) if variant else type
    shortest, longest = {"f32": (13, 18), "i16": (0, 7), "i32": (0, 22)}[input_type]
    shifts = random.integers(shortest, longest + 1, _INPUTS)
    starts = random.integers(-3000, 100, _INPUTS) + int(bits_of(3.0)) * (type == "f32")
    inside = random.random((max(rows, _LOWERED_ROWS), _INPUTS))
    shares = np.vstack([np.zeros(_INPUTS), np.ones(_INPUTS), inside])
    keys = starts + (shares * (TOP_LEVEL << shifts)).astype(np.int64)
    x = (keys.astype(np.uint32).view(np.float32) if type == "f32" else keys).astype(float)
    columns = (_column(f"x{at}", x[:2, at], input_type) for at in range(_INPUTS))
    signature = Signature(tuple(columns), (_column("y", np.array([-3e3, 5e3]), type),))
    trend = _trend(x, 3 + 2 * variant)
    if type == "f32":
        program = float_program(trend, signature)
    else:
        noisy = Dataset(x, simulate(trend, x, "ieee") + random.normal(0, 200, len(x)))
        lowering = Lowering(signature, cast(Arithmetic, arithmetic), noisy, np.ones(len(x)))
        program = lowering.program(trend)
    quantisers = [*map(Quantiser, range(_INPUTS), starts.tolist(), shifts.tolist())]
    return SampleModel(signature, program, x[:rows]), quantisers


def _trend(x: Floats, inputs: int) -> Function:
    builder = Builder()
    total = builder.coefficient(700.0)
    for at in range(inputs):
        centred = builder.add(builder.input(at), builder.constant(-float(x[:2, at].mean())))
        slope = builder.coefficient((900 + 70 * at) / float(np.ptp(x[:, at])))
        total = builder.add(total, builder.mul(slope, centred))
    return builder.finish(total)


def _column(name: str, ends: Floats, type: str) -> Column:
    low, high = ends.tolist()
    if type == "f32":
        return Column(name, (low, high))
    return Column(name, (low, high), (low, high), scale=1.0, type=cast(IntegerType, type))
