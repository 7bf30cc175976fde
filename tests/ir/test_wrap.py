"""The wrap operation: in the simulator, in the C, and against a plain remainder."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmdhgen.emit.c import c_files
from gmdhgen.ir.assembly import float_program, integer_program, whole_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.listing import from_listing, to_listing
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.packing import packed
from gmdhgen.ir.ranges import prove_safe
from gmdhgen.ir.scalar import Routine
from gmdhgen.ir.simulate import simulate, timed_results
from gmdhgen.ir.turns import CountTurn
from gmdhgen.ir.wrapping import wrapped
from gmdhgen.run.harness import Harness
from gmdhgen.run.host import run_harness_on_host
from gmdhgen.signature import Column, Signature, integer_limits

# By the caller's type: turns in counts, and whether each is centred on 0.
TURNS = {
    "i16": [(360, 0), (3600, 1), (4096, 0), (4096, 1), (7, 0), (2000 * math.pi, 0), (20000, 1)],
    "u16": [(360, 0), (36000, 0), (65536, 0), (16384 * math.pi, 0)],
    "i32": [(360, 1), (2**24, 1), (360_000_000, 0), (2**28 * math.pi, 1), (2000 * math.pi, 1)],
    "u32": [(6, 0), (36000, 0), (2**30, 0), (2**29 * math.pi, 0)],
}


def wraps_of_each_input(scalar, turns):
    """A model whose outputs are its inputs, wrapped."""
    type = {"u16": "i32", "u32": "i64"}.get(scalar, scalar)
    inputs, cores = [], []
    for at, (turn, is_centred) in enumerate(turns):
        low = -(round(turn) // 2) * is_centred
        ends = low, low + round(turn) - 1
        inputs.append(
            Column(f"a{at}", ends, ends, scale=1, type=type, exact=True, scalar=scalar, turn=turn)
        )
        builder = Builder()
        given = builder.clamp(builder.input(at, type), *integer_limits(scalar))
        cores.append(builder.finish(builder.wrap(given, inputs[-1])))
    outputs = (
        Column(f"y{c.name}", c.range, scale=1, type=type, exact=True, scalar=scalar) for c in inputs
    )
    signature = Signature(tuple(inputs), tuple(outputs))
    return signature, whole_program(cores, signature, "fixed32")


def edge_counts(signature, count):
    """Those at the ends of the type and of some turns, and others of all sizes."""
    random, columns = np.random.default_rng(0), []
    for column in signature.inputs:
        low, high = column.scalar_limits
        anywhere = random.integers(low, high + 1, count) >> random.integers(-20, 20, count).clip(0)
        seams = np.rint(anywhere // column.turn * column.turn) + column.range[0]
        near = seams + random.integers(-1, 2, count)
        columns.append(np.r_[low, high, low + 1, -1, 0, anywhere, near].clip(low, high))
    return np.column_stack(columns).astype(DTYPES[signature.input_type])


def compiled(signature, program, rows):
    texts = c_files("m", signature, program)
    return run_harness_on_host(Harness.timed(texts, "m", signature, program, rows))


@pytest.mark.parametrize("scalar", TURNS)
def test_any_count_of_the_type_is_brought_into_the_turn(scalar):
    signature, program = wraps_of_each_input(scalar, TURNS[scalar])
    rows = edge_counts(signature, 2000)
    found = compiled(signature, program, rows).astype(np.int64)
    assert found.tolist() == timed_results(program, rows, "ieee").tolist()
    assert from_listing(to_listing(program.core)) == program.core
    for column, own, got in zip(signature.inputs, rows.T.astype(np.int64), found.T, strict=True):
        low, high = column.count_range
        assert low <= got.min() <= got.max() <= high
        is_within = (low <= own) & (own <= high)
        assert (got == own)[is_within].all()
        off = (got - own + column.turn / 2) % column.turn - column.turn / 2
        assert np.abs(off).max() <= (0 if column.turn % 1 == 0 else 2)


@settings(max_examples=75, derandomize=True, deadline=None)
@given(st.data())
def test_each_step_keeps_within_the_ends_that_it_claims(data):
    bits = data.draw(st.integers(2, 31))
    size = data.draw(st.integers(2, 2**bits))
    low = -data.draw(st.sampled_from([0, size // 2, size - 1]))
    ends = sorted(data.draw(st.integers(-(2**31), 2**31 - 1)) >> 31 - bits >> n for n in (0, 1))
    ends = data.draw(st.sampled_from([ends, (-(2**31), 2**31 - 1), (-(2**15), 2**15 - 1)]))
    routine = Routine()
    last = CountTurn(low, low + size - 1, 0, False).lowered(
        routine, routine.apply("argument", ends=tuple(ends))
    )
    routine.results = [*range(len(routine.steps))]
    x = np.random.default_rng(0).integers(ends[0], ends[1] + 1, 400)
    x = np.r_[ends, x, x // size * size + low, x // size * size + low - 1].clip(*ends)
    values = routine.run([x])
    assert values[last].tolist() == ((x - low) % size + low).tolist()
    for at, each in enumerate(values):
        assert routine.type(at)
        assert routine.ends(at)[0] <= np.min(each) <= np.max(each) <= routine.ends(at)[1]


@pytest.mark.parametrize(("turn", "start"), [(360, 0), (2 * math.pi, -math.pi), (1, -0.25)])
def test_a_float_is_wrapped_to_its_last_bits(turn, start):
    ends = start, start + turn
    column, builder = Column("a", ends, ends, turn=turn), Builder()
    signature = Signature((column,), (Column("y", ends),))
    program = float_program(builder.finish(builder.wrap(builder.input(0), column)), signature)
    random = np.random.default_rng(0)
    seams = (start + turn * np.arange(-40, 40)).astype(np.float32)
    x = np.r_[
        random.normal(size=600) * turn * 2.0 ** random.integers(-30, 19, 600),
        *(np.nextafter(seams, np.float32(side)) for side in (-np.inf, seams, np.inf)),
        [1e-44, -1e-44, 3e38, -3e38, turn * 2**23, np.inf, -np.inf, np.nan],
    ].astype(np.float32)
    found = compiled(signature, program, x[:, None])
    np.testing.assert_array_equal(found, simulate(program.core, x[:, None], "ieee"))
    np.testing.assert_array_equal(found[-3:], x[-3:])
    low, high = np.float32(ends)
    assert ((low <= found[:-3]) & (found[:-3] < high)).all()
    assert (found == x)[(low <= x) & (x < high)].all()
    for own, got in zip(x[:-6].tolist(), found.tolist(), strict=False):
        off = float((Fraction(got) - Fraction(own)) % Fraction(turn))
        assert min(off, turn - off) <= 2 * np.spacing(np.float32(max(abs(own), turn)))


def test_an_input_that_is_read_both_wrapped_and_as_it_is_is_not_proved_safe():
    column, builder = Column("a", (0, 359), scale=1, type="i16", turn=360), Builder()
    given = builder.input(0, "i16")
    core = builder.finish(builder.apply("min", given, builder.wrap(given, column)))
    with pytest.raises(OverflowError, match="also read"):
        prove_safe(core, [(0, 359)], "i16")


def test_an_angle_between_floats_is_wrapped_in_its_counts():
    given = Column("x", (-400, 400), (-400, 400), scale=1 / 64, type="i16", exact=True)
    builder, result = Builder(), Column("y", (-400, 400), scale=1 / 64, type="i16", exact=True)
    core = builder.finish(builder.clamp(builder.input(0, "i16"), *given.count_range))
    counts = Signature((given,), (result,))
    angle = Column("y", (0, 6), (0, 100 * math.pi), turn=100 * math.pi)
    signature = Signature((Column("x", (-400, 400)),), (angle,))
    program = wrapped(
        packed(integer_program(core, counts, "fixed16"), counts, signature), signature
    )
    x = np.linspace(-400, 400, 5001, dtype=np.float32)
    found = compiled(signature, program, x[:, None])
    assert program.inside
    assert wrapped(program, signature) == program
    assert 0 <= found.min() <= found.max() < angle.turn
    assert np.abs(np.sin((found - x) / 100)).max() < 3 / 64 / 100
