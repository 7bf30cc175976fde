import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.ir.assembly import float_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.listing import float_text, from_listing, to_listing
from gmdhgen.ir.program import IN_RANGE
from gmdhgen.ir.simulate import simulate
from tests.support import functions, signature_of


@given(functions())
def test_a_listing_reads_back(function):
    assert from_listing(to_listing(function)) == function


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_float_text_reads_back(value):
    assert np.float32(float(float_text(value))) == value


@pytest.mark.parametrize(
    "line",
    [
        "v1: f32 = add v0 v1",
        "v1: f32 = add v0",
        "v1: bool = add v0 v0",
        "v1: bool = and v0 v0",
        "v2: f32 = input 0",
        "v1: f32 = input -1",
        "v1: f32 = coefficient 1e39",
        "return result v1",
    ],
)
def test_an_ill_formed_line_is_refused(line):
    with pytest.raises(ValueError, match="invalid operation"):
        from_listing(["v0: f32 = input 0", line, "return result v0"])


def test_the_builder_merges_repeats_and_drops_dead_code():
    builder = Builder()
    builder.add(builder.input(2), builder.coefficient(5))
    squares = [builder.mul(builder.input(0), builder.input(0)) for _ in range(2)]
    function = builder.finish(builder.add(*squares))
    assert [op.kind for op in function.ops] == ["input", "mul", "add"]


def test_each_operation_rounds_to_float32():
    builder = Builder()
    raised = builder.add(builder.input(0), builder.coefficient(2**24))
    function = builder.finish(builder.add(raised, builder.coefficient(-(2**24))))
    rows = np.tile([[1.0], [2.0], [3.0]], (20_000, 1))
    assert simulate(function, rows, "ieee").tolist() == [0, 2, 4] * 20_000


def test_the_range_check_includes_its_ends():
    builder = Builder()
    program = float_program(builder.finish(builder.input(0)), signature_of("a", "b"))
    rows = np.array([[-1, 1], [0, 1.001], [-1.001, 0], [np.nan, 0]])
    assert simulate(program.functions[IN_RANGE], rows, "ieee").tolist() == [True, *[False] * 3]
