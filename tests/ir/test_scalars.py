"""Scalar steps keep within their proved intervals, and their C means the same for every chip."""

import subprocess
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.chips.dialect import Dialect
from gmdhgen.emit.body import Body, Port
from gmdhgen.emit.c import c_files
from gmdhgen.emit.helpers import Helpers
from gmdhgen.emit.typed import c_type
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.axes import Axis
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import BITS, limits
from gmdhgen.ir.ranges import prove_safe
from gmdhgen.ir.scalar import Int
from gmdhgen.ir.simulate import simulate
from gmdhgen.ir.tables import Table
from gmdhgen.run.chip import run_harness
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host
from gmdhgen.signature import Column, Signature
from tests.tables.reference import value
from tests.tables.shapes import any_table, ends_of
from tests.toolchains import require_chip, require_program

FORMS = [("fixed16", "i16"), ("fixed16", "i32"), ("fixed32", "i32")]
TYPES = [Int(bits, signed) for bits in (8, 16, 32) for signed in (False, True)]


def stretch(random, low, high):
    return tuple(sorted(random.choice([end, random.randint(low, high)]) for end in (low, high)))


@pytest.mark.parametrize(
    ("ends", "name"),
    [((0, 255), "u8"), ((-1, 127), "i8"), ((-1, 128), "i16"), ((0, 2**32 - 1), "u32")],
)
def test_a_value_gets_the_narrowest_type_that_holds_it(ends, name):
    assert Int.holding(ends) == Int.named(name)


@given(st.integers(0, 2**32).map(Random), st.sampled_from(FORMS), st.booleans())
def test_a_lowered_lookup_keeps_its_intervals_and_its_defined_values(random, form, bytewise):
    table = any_table(random, *form, most=60)
    ends = [stretch(random, *ends_of(axis, form[1])) for axis in table.axes]
    rows = [[random.choice([*each, random.randint(*each)]) for each in ends] for _ in range(30)]
    routine = table.lowered(ends, bytewise)
    [result], routine.results = routine.results, [*range(len(routine.steps))]
    values = routine.run(np.array(rows).T)
    assert (values[result] == np.array([value(table, *row) for row in rows])).all()
    for step, found in zip(routine.steps, values, strict=True):
        assert step.ends[0] <= np.min(found) <= np.max(found) <= step.ends[1]


def any_function(random):
    """A few operations on two clamped inputs, with values of every width. It is proved safe."""
    while True:
        with suppress(OverflowError):
            return _attempt(random, *random.choice(FORMS))


def _attempt(random, arithmetic, type):
    builder, table = Builder(), any_table(random, arithmetic, type, most=12)
    ranges = [stretch(random, *ends_of(axis, type)) for axis in (table.axes * 2)[:2]]
    values = [builder.clamp(builder.input(at, type), *ends) for at, ends in enumerate(ranges)]
    word, bits = table.type, BITS[table.type]
    found = builder.look_up(table, *values[: len(table.axes)])
    values = [*(at for at in values if type == word), found]
    for _ in range(random.randint(0, 4)):
        number = random.choice([-1, 1]) * random.getrandbits(random.randint(1, bits - 1))
        other = random.choice([*values, builder.constant(number, word)])
        kind = random.choice(["add", "add", "mul_high", "min", "max", "abs", "shift", "if_equal"])
        if kind == "shift":
            side, by = random.choice(["left", "right"]), random.randint(1, bits - 2)
            values.append(builder.apply(f"shift_{side}", values[-1], immediates=(by,)))
        else:
            more = {"abs": [], "if_equal": [other, random.choice(values), other]}.get(kind, [other])
            values.append(builder.apply(kind, values[-1], *more))
    core = builder.finish(values[-1])
    proved = prove_safe(core, ranges, type)
    *inputs, output = (
        Column(name, (float(ends[0]), float(ends[1])), scale=1.0, type=each, exact=True)
        for name, ends, each in zip("aby", [*ranges, (-1, 1)], [type, type, word], strict=True)
    )
    signature = Signature(tuple(inputs), (output,))
    types = [
        random.choice([each for each in TYPES if each.holds(ends) and each.bits <= BITS[type]])
        for ends in ranges
    ]
    # A type that is as wide as the Function's, but unsigned, would reach beyond it.
    types = [each if each.ends[1] <= limits(type)[1] else Int.named(type) for each in types]
    result = random.choice([each for each in TYPES if each.holds(proved[core.result])])
    return signature, integer_program(core, signature, arithmetic), types, result


def many_functions(dialect, seed, count):
    """C in which x[2] picks one of them, with rows and their results."""
    random, texts, cases, rows, answers = Random(seed), ["#include <stdint.h>"], [], [], []
    for number in range(count):
        signature, program, types, result = any_function(random)
        helpers = Helpers(f"m{number}", dialect)
        ports = [*map(Port, "ab", types)], [Port("return", result)]
        body = Body(signature, program, helpers, *ports, ["in_a", "in_b"]).statements()
        a, b = map(c_type, types)
        texts += [helpers.text(), f"static {c_type(result)} f{number}({a} a, {b} b) {{"]
        texts += [*body.declarations, "(void)a; (void)b;", *body.results, "}"]
        cases.append(f"case {number}: return (int32_t)f{number}(({a})x[0], ({b})x[1]);")
        ends = [
            (*each.count_range, *type.ends)
            for each, type in zip(signature.inputs, types, strict=True)
        ]
        own = [
            [random.choice([*each, *[random.randint(*each[:2])] * 6]) for each in ends]
            for _ in range(12)
        ]
        rows += [[*row, number] for row in own]
        answers += simulate(program.core, np.array(own), "ieee").tolist()
    texts += [
        "int32_t picked(const int32_t x[]) { switch (x[2]) {",
        *cases,
        "default: return 0; } }\n",
    ]
    job = Harness({"m.c": "\n".join(texts)}, "picked", np.array(rows, np.int32), np.dtype(np.int32))
    return job, answers


@pytest.mark.parametrize("family", ["wide", "avr", "any"])
def test_the_c_draws_no_warning_and_has_no_undefined_behaviour(family, monkeypatch):
    require_program("gcc", "gcc")
    monkeypatch.setenv("CC", "gcc -fsanitize=undefined -fno-sanitize-recover=all")
    job, answers = many_functions(Dialect(family, "parts"), family, 25)
    strict = ["gcc", "-std=c90", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
    subprocess.run(
        [*strict, "-fsyntax-only", "-xc", "-"], input=job.sources["m.c"], text=True, check=True
    )
    assert run_harness_on_host(job).tolist() == answers


def test_it_means_the_same_where_int_has_16_bits():
    require_chip("atmega328p")
    job, answers = many_functions(Dialect("avr"), 0, 25)
    assert run_harness("atmega328p", job).outputs.tolist() == answers


def test_the_z80_keeps_the_sign_of_a_byte_that_is_shifted_by_7_bits():
    """SDCC 4.2 loses it in the plain shift of what a function returns."""
    require_chip("z80")
    builder, column = Builder(), Column("x", (0.0, 3.0), scale=1.0, type="i16")
    table = Table("i16", (Axis("even", 0, 0, 8, (4,)),), 1, (-100, -1, 0, 100, 0))
    found = builder.look_up(table, builder.clamp(builder.input(0, "i16"), 0, 3))
    shifted = builder.apply("shift_left", found, immediates=(7,))
    core = builder.finish(builder.add(shifted, builder.constant(9446, "i16")))
    signature = Signature((column,), (Column("y", (-2e4, 3e4), scale=1.0, type="i16"),))
    program, rows = integer_program(core, signature, "fixed16"), np.arange(4, dtype="i2")[:, None]
    sources = c_files("m", signature, program, dialect=Dialect("z80", "parts"))
    run = run_harness("z80", Harness.timed(sources, "m", signature, program, rows))
    assert run.outputs.tolist() == [entry * 128 + 9446 for entry in table.entries[:4]]
