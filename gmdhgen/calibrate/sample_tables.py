"""Random curves and maps, of all the shapes that a price has to cover."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from typing import cast

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.calibrate.sample_models import SampleModel, sample_of
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.axes import BYTE, FLOAT_FRACTION, Axis, Spacing
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import BITS, limits
from gmdhgen.ir.program import WORDS
from gmdhgen.ir.tables import Table, entry_count, float_table
from gmdhgen.options import Arithmetic
from gmdhgen.signature import Column, IntegerType, Signature

_SPACINGS: tuple[Spacing, ...] = ("even", "zones", "listed", "even")
_SAMPLES = {"float32": 16, "fixed16": 72, "fixed32": 40}
_ROWS = 12
# One piece needs no array. These seeds have an even axis.
_LINE_EVERY = 12


def table_samples(arithmetic: str) -> list[SampleModel]:
    return [table_sample(seed, arithmetic, _ROWS) for seed in range(_SAMPLES[arithmetic])]


@cache
def table_sample(seed: int, arithmetic: str, rows: int) -> SampleModel:
    """A model that is just a table. Its first rows are the ends of its axes."""
    for attempt in count():
        with suppress(OverflowError, ValueError):
            return _attempt(np.random.default_rng([seed, attempt]), seed, arithmetic, rows)
    raise AssertionError


def table_model(
    table: Table, ends: Sequence[tuple[int, int]], arithmetic: str, rows: Floats
) -> SampleModel:
    """An integer table on inputs that are clamped to `ends`."""
    builder = Builder()
    type = "i16" if limits("i16")[0] <= np.min(ends) <= np.max(ends) <= limits("i16")[1] else "i32"
    operands = (builder.clamp(builder.input(at, type), *each) for at, each in enumerate(ends))
    core = builder.finish(builder.look_up(table, *operands))
    columns = (_column(f"x{at}", each, type) for at, each in enumerate(ends))
    signature = Signature(tuple(columns), (_column("y", (-1, 1), table.type),))
    program = integer_program(core, signature, cast(Arithmetic, arithmetic))
    return SampleModel(signature, program, rows)


def _attempt(random: np.random.Generator, seed: int, arithmetic: str, rows: int) -> SampleModel:
    inputs, degree = (2, 1) if seed % 3 == 2 else (1, (1, 1, 2, 1, 3, 1, 1)[seed % 7])
    word = WORDS.get(arithmetic, "f32")
    spacings = [_SPACINGS[(seed + at * (seed // 4)) % 4] for at in range(inputs)]
    most = (
        1
        if seed % _LINE_EVERY == 0 and inputs == 1 and word != "f32"
        else 64 // inputs**2 // degree
    )
    axes = tuple(_axis(random, each, word, most) for each in spacings)
    low, high = np.array([axis.knots[[0, -1]] for axis in axes]).T
    x = np.vstack([low, high, random.uniform(low, high, (rows - 2, inputs))])
    if word == "f32":
        shape = [axis.pieces for axis in axes] + [degree + 1] * inputs
        # As in a smooth curve, each power is smaller than the one before.
        sizes = 0.15 ** np.indices(shape)[inputs:].sum(axis=0)
        table = float_table(axes, (random.normal(size=shape) * sizes).round(6))
        builder = Builder()
        at = builder.look_up(table, *map(builder.input, range(inputs)))
        return sample_of(builder.finish(at), x.astype(np.float32).astype(float))
    # Rises of a byte or of more, between entries of each width.
    size = int(random.choice([60, 3000, 10**6, 10**6] if word == "i32" else [60, 3000, 3000]))
    entries = random.integers(-size, size, entry_count(axes, degree))
    entries += int(random.choice([0, 60, 9000]))
    # The inputs' ranges seldom end with the axes.
    high -= 1 + random.integers(0, (high - low) // 16 + 1) * (random.random(inputs) < 0.7)
    for at, axis in enumerate(axes):
        # A chip with no multiplier is slowest at the end of a piece.
        x[2::2, at] = np.ceil(random.choice(axis.knots[1:], len(x[2::2]))) - 1
    ends = [(int(a), int(b)) for a, b in zip(low, high, strict=True)]
    table = Table(word, axes, degree, tuple(entries.tolist()))
    return table_model(table, ends, arithmetic, np.floor(x).clip(low, high))


def _axis(random: np.random.Generator, spacing: Spacing, word: str, most: int) -> Axis:
    pieces = int(random.integers(min(most, 2), most + 1))
    if word == "f32":
        start, bits = int(random.integers(120, 135)) << FLOAT_FRACTION, int(random.integers(16, 24))
        if spacing != "listed":
            return Axis("even", start, bits, FLOAT_FRACTION, (pieces,))
        return Axis(spacing, start, 0, FLOAT_FRACTION, _sizes(random, 2**20, pieces))
    fraction = BYTE if random.random() < 0.6 else BITS[word] - 1
    start = int(random.choice([0, 0, 0, 0, 136, -400, 20, 3000, 25000, 100_000]))
    widths = [2, 3, 4, 5, 6, 7, 8, 8, 8, 9, 10, 11, 13] + [15, 18, 21] * (word == "i32")
    bits = int(random.choice(widths if fraction == BYTE else widths[6:]))
    if spacing == "listed":
        return Axis(spacing, start, 0, fraction, _sizes(random, 2 << bits, pieces))
    sizes = (pieces,) if spacing == "even" else _sizes(random, 9, max(pieces // 4, 2))
    return Axis(spacing, start, bits, fraction, sizes)


def _sizes(random: np.random.Generator, most: int, how_many: int) -> tuple[int, ...]:
    return tuple(random.integers(1, most, how_many).tolist())


def _column(name: str, ends: tuple[int, int], type: str) -> Column:
    return Column(name, ends, ends, scale=1.0, type=cast(IntegerType, type))
