"""Models with curves, maps and kinks that no search chose, so that any processor has the same."""

import numpy as np
from msgspec.structs import replace

from gmdhgen.calibrate.sample_tables import table_sample
from gmdhgen.cost.estimate import price
from gmdhgen.ir.assembly import float_program, integer_program
from gmdhgen.ir.axes import Axis, bits_of
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.tables import Table, float_table
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import SOUND, judged, read_model, to_json
from gmdhgen.model.front import Description
from gmdhgen.signature import Column, Signature
from tests.support import ROOT

# In tenths of a degree, at every 256th count from 100.
TENTHS = (-400, -50, 200, 380, 500)


def stored(path, signature, program, **limits):
    """Writes the file of a model with this program. Its errors are another model's."""
    model = read_model(ROOT / "tests/formats/model-v1.json")
    cost, network = price(program, model.target, is_quick=True), Description("table", 1, ())
    point = replace(model.point, program=program, cost=cost, network=network)
    changes = {"signature": signature, "front": (point,), "chosen": 0, "budget": Budget(**limits)}
    path.write_text(to_json(judged(replace(model, digest=SOUND, **changes))))
    return path


def sampled(seed, arithmetic):
    signature, program, _ = table_sample(seed, arithmetic, 8)
    return signature, program


def thermometer(arithmetic, output_type="i16", entries=TENTHS, degree=1):
    """Just a curve, from 100 to 1123 counts of a converter. `entries` are for fixed point."""
    builder, adc = Builder(), Column("adc", (100.0, 1123.0))
    if arithmetic == "float32":
        signature = Signature((adc,), (Column("t_c", (-40.0, 50.0), unit="degC"),))
        places = bits_of(100.0 + 256 * np.arange(5))
        axis = Axis("listed", int(places[0]), 0, 23, tuple(np.diff(places).tolist()))
        table = float_table((axis,), np.column_stack([TENTHS[:-1], np.diff(TENTHS)]) / 10)
        core = builder.finish(builder.look_up(table, builder.input(0)))
        return signature, float_program(core, signature)
    ends = min(entries) / 10, max(entries) / 10
    output = Column("t_c", ends, unit="degC", scale=0.1, type=output_type)
    signature = Signature((replace(adc, scale=1.0, type="i16"),), (output,))
    at = builder.add(
        builder.clamp(builder.input(0, "i16"), 100, 1123), builder.constant(-100, "i16")
    )
    pieces = (len(entries) - 1) // degree
    axis = Axis("even", 0, 10 - (pieces - 1).bit_length(), 8, (pieces,))
    at = builder.look_up(Table(output_type, (axis,), degree, entries), at)
    return signature, integer_program(builder.finish(at), signature, arithmetic)


def mixture(arithmetic):
    """max(min(curve1(0.3 a + 5) + map1(a, b), 900), abs(b)), in counts."""
    builder, word = Builder(), {"float32": "f32", "fixed16": "i16", "fixed32": "i32"}[arithmetic]
    columns = [Column(name, ends) for name, ends in (("a", (1.0, 1023.0)), ("b", (1.0, 255.0)))]
    columns.append(Column("y", (0.0, 900.0)))
    a, b = (builder.input(at, word) for at in (0, 1))
    if word == "f32":
        random, one = np.random.default_rng(0), int(bits_of(1.0))
        axes = [Axis("even", one, 23, 23, (pieces,)) for pieces in (9, 10, 8)]
        curve = float_table(tuple(axes[:1]), random.integers(0, 99, (9, 3)) * 1.0)
        grid = float_table(tuple(axes[1:]), random.integers(0, 99, (10, 8, 2, 2)) * 1.0)
        scaled = builder.mul(builder.coefficient(0.3), a)
    else:
        columns = [replace(each, scale=1.0, type=word) for each in columns]
        a, b = builder.clamp(a, 1, 1023), builder.clamp(b, 1, 255)
        curve = Table(word, (Axis("even", 0, 7, 8, (3,)),), 2, (0, 40, 90, -30, 300, 20, 420))
        axes = Axis("zones", 0, 9, 8, (2, 1)), Axis("listed", 0, 0, 8, (100, 156))
        grid = Table(word, axes, 1, tuple(at * at * 5 for at in range(12)))
        factor = builder.coefficient(round(0.3 * 2 ** int(word[1:])), word)
        scaled = builder.apply("mul_high", factor, a)
    bent = builder.look_up(curve, builder.add(builder.coefficient(5, word), scaled))
    total = builder.add(bent, builder.look_up(grid, a, b))
    capped = builder.apply("min", total, builder.coefficient(900, word))
    core = builder.finish(builder.apply("max", capped, builder.apply("abs", b)))
    signature = Signature(tuple(columns[:2]), (columns[2],))
    if word == "f32":
        return signature, float_program(core, signature)
    return signature, integer_program(core, signature, arithmetic)
