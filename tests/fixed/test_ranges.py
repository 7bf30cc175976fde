"""The range analysis and the lowering, against Python's unbounded integers."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gmdhgen.data.dataset import Dataset
from gmdhgen.fixed.interface import with_scales
from gmdhgen.fixed.lower import Lowering
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import Function
from gmdhgen.ir.ranges import Ranges, prove_safe
from gmdhgen.ir.simulate import answers, simulate
from gmdhgen.signature import Column, Signature
from tests.fixed.reference import WIDTHS, corners, ends_of, exact_results, exact_values, overflows
from tests.support import functions

INPUTS = 2
KINDS = ["add", "add", "mul_high", "mul_high", "shift_left", "shift_right", "clamp", "resize"]
KINDS += ["min", "max", "abs", "if_equal"]


def numbers(type):
    least, most = ends_of(type)
    return st.integers(least, most) | st.sampled_from([least, least + 1, most, most // 2 + 1])


def pairs(type):
    return st.tuples(numbers(type), numbers(type)).map(lambda ends: tuple(sorted(ends)))


@st.composite
def next_op(draw, ops):
    kind, at = draw(st.sampled_from([*KINDS, "coefficient"])), draw(st.integers(0, len(ops) - 1))
    at = len(ops) - 1 - at
    type = ops[at].type
    alike = st.sampled_from([each for each, op in enumerate(ops) if op.type == type])
    match kind:
        case "coefficient":
            return Op(kind, (), (draw(numbers(type)),), type)
        case "add" | "mul_high" | "min" | "max":
            return Op(kind, (at, draw(alike)), (), type)
        case "abs":
            return Op(kind, (at,), (), type)
        case "if_equal":
            return Op(kind, (at, draw(alike), draw(alike), draw(alike)), (), type)
        case "clamp":
            return Op(kind, (at,), draw(pairs(type)), type)
        case "resize":
            return Op(kind, (at,), (), "i32" if type == "i16" else "i16")
    return Op(kind, (at,), (draw(st.integers(1, WIDTHS[type] - 2)),), type)


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["i16", "i32"]))
def test_the_intervals_hold_every_value_and_an_overflow_is_never_passed(data, type):
    working = [data.draw(pairs(type)) for _ in range(INPUTS)]
    random = np.random.default_rng(0)
    columns = [
        [*ends_of(type), low, high, 0, *random.integers(low, high + 1, 7).tolist()]
        for low, high in working
    ]
    rows = [[a, b] for a in columns[0] for b in columns[1]]
    ranges, ops = Ranges(dict(enumerate(working)), type), []
    start = [Op("input", (), (at,), type) for at in range(INPUTS)]
    start += [Op("clamp", (at,), working[at], type) for at in range(INPUTS)]
    for step in range(25):
        op = start[step] if step < len(start) else data.draw(next_op(ops))
        with suppress(OverflowError):
            ranges.append(op)
            ops.append(op)

    values = exact_values(ops, rows)
    assert overflows(ops, values) == []
    for value, (low, high) in zip(values, ranges.ends, strict=True):
        assert low <= value.min() <= value.max() <= high
    function = Function(ops, {"result": len(ops) - 1})
    assert simulate(function, np.array(rows), "ieee").tolist() == values[-1].tolist()


@pytest.mark.parametrize("type", ["i16", "i32"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_proof_is_exact_at_the_ends_of_a_type(type, sign):
    def prove(offset):
        ops = [Op("input", (), (0,), type), Op("clamp", (0,), (-100, 100), type)]
        ops += [Op("constant", (), (offset,), type), Op("add", (1, 2), (), type)]
        prove_safe(Function(ops, {"result": 3}), [(-100, 100)], type)

    room = ends_of(type)[sign > 0] - 100 * sign
    prove(room)
    with pytest.raises(OverflowError, match=r"v3 \(add\)"):
        prove(room + sign)


@given(
    functions(),
    st.sampled_from(["fixed16", "fixed32"]),
    st.sampled_from([None, 1e-3, 2**-20, 1e-9]),
)
def test_any_network_is_lowered_safely_and_follows_its_floats(function, arithmetic, scale):
    x = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    x = x.round(3) if scale == 1e-3 else x
    y = simulate(function, x, "ieee").astype(float)
    assume(np.ptp(y) > 1e-3 and np.abs(y).max() < 1e4)
    inputs = tuple(Column(name, (-1.0, 1.0), declared=(-1.0, 1.0)) for name in "abc")
    signature = Signature(inputs, (Column("y", (y.min(), y.max())),))
    scales = {} if scale is None else dict.fromkeys("abc", scale)
    signature = with_scales(signature, x, arithmetic, scales)
    program = Lowering(signature, arithmetic, Dataset(x, y), np.ones(len(y))).program(function)

    rows = corners(signature)
    assert simulate(program.core, rows, "ieee").tolist() == exact_results(program.core, rows)
    missed = np.abs(answers(program, x, "ieee") - y).max() / np.abs(y).max()
    assert missed < (0.05 if arithmetic == "fixed16" else 1e-4)
