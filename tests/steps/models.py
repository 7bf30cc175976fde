"""Step tables of every shape that a model file may hold, and their meaning in plain Python."""

import math
import struct

import numpy as np

from gmdhgen.ir.assembly import float_program, integer_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import DTYPES, limits
from gmdhgen.ir.steps import Quantiser, Steps
from gmdhgen.signature import Column, Signature

INPUTS = 3
FORMS = [("float32", "f32"), ("fixed16", "i16"), ("fixed32", "i32")]
WILD_FLOATS = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1.5, 3.4e38, -3.4e38]


def bits(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def level(quantiser, value, input_type):
    beyond = value - quantiser.start
    if input_type == "f32":
        if math.isnan(value) or bits(value) >> 31 != quantiser.start >> 31:
            return 0
        beyond = bits(value) - quantiser.start
    return min(max(beyond, 0) // 2**quantiser.shift, 255)


def total(steps, row):
    levels = [
        level(quantiser, row[quantiser.position], steps.input_type)
        for quantiser in steps.quantisers
    ]
    found, cells = steps.first, iter(steps.cells)
    for _ in range(len(steps.cells) // (2 * steps.depth + 2**steps.depth)):
        digits = "".join(str(int(levels[next(cells)] > next(cells))) for _ in range(steps.depth))
        found += [next(cells) for _ in range(2**steps.depth)][int(digits, 2)]
    return found


def any_quantiser(random, input_type):
    position = random.randrange(INPUTS)
    if input_type == "f32":
        start = bits(random.choice([-1, 1]) * random.choice([0.0, 1e-3, 1.0, 700.0]))
        return Quantiser(position, start + random.randrange(2**20), random.randint(0, 21))
    low, high = limits(input_type)
    start = random.choice([low + 1, -5, 0, 100, random.randint(low + 1, high // 2)])
    return Quantiser(position, start, random.randint(0, 8 if input_type == "i16" else 24))


def any_steps(random, input_type, depth=None):
    quantisers = [any_quantiser(random, input_type) for _ in range(random.randint(3, 6))]
    depth, count, cells = depth or random.randint(1, 8), random.randint(2, 4), []
    for _ in range(count):
        for _ in range(depth):
            limit = random.choice([0, 254, random.randrange(255), random.randrange(255)])
            cells += [random.randrange(len(quantisers)), limit]
        cells += random.randbytes(2**depth)
    first = random.choice([-32767, -300, 32767 - 255 * count])
    return Steps(input_type, tuple(quantisers), depth, first, bytes(cells))


def edge_rows(random, steps, count):
    """On and beside the thresholds, and the wildest values of the type."""
    kind = steps.input_type
    wild = WILD_FLOATS if kind == "f32" else [*limits(kind), -1, 0]
    choices = [list(wild) for _ in range(INPUTS)]
    for number, limit in steps.tests.reshape(-1, 2).tolist():
        position, start, shift = steps.quantisers[number]
        keys = np.array([-1, 0, 1]) + start + (limit + 1 << shift)
        values = (
            keys.astype(np.uint32).view(np.float32) if kind == "f32" else keys.clip(*limits(kind))
        )
        choices[position] += values.tolist()
    return np.array([[*map(random.choice, choices)] for _ in range(count)], DTYPES[kind])


def bare_model(steps, arithmetic):
    """It returns the sum, as it is."""
    kind, builder = steps.input_type, Builder()
    counts = {} if kind == "f32" else {"scale": 1.0, "type": kind}
    *inputs, output = (Column(name, (-9.0, 9.0), **counts) for name in "abcy")
    signature, core = (
        Signature(tuple(inputs), (output,)),
        builder.finish(builder.sum_of(steps, kind)),
    )
    if kind == "f32":
        return signature, float_program(core, signature)
    return signature, integer_program(core, signature, arithmetic)
