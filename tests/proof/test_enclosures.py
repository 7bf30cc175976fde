"""Every enclosure holds what mpmath, Python and the simulator give at points of its box."""

import bisect
import math
import sys
from math import exp as imported_exp

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmdhgen.calibrate.sample_insertions import flushed_samples, pinned_samples
from gmdhgen.calibrate.sample_steps import step_sample
from gmdhgen.formula.proving import boxes
from gmdhgen.formula.source import Source
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.ir.simulate import simulate
from gmdhgen.proof.elementary import SMOOTH, power
from gmdhgen.proof.enclosure import ALWAYS, Enclosure
from gmdhgen.proof.piecewise import Pieces, Piecewise
from gmdhgen.proof.program import SINGLE, enclosing
from gmdhgen.proof.tracing import trace
from tests.table_models import mixture, sampled

RANGES = [(-4.0, 4.0), (-3.0, 5.0)]
KNOTS, VALUES = [-3.0, -1.0, -0.5, 0.0, 2.0, 3.0], [1.0, -2.0, 5.0, 4.0, 4.0, 0.0]


def random_boxes(ranges, count, seed=0):
    """Of all widths, each with a point in it. A third of the points are on a grid of quarters."""
    random, (low, high) = np.random.default_rng(seed), np.array(ranges).T[..., None]
    shape = len(ranges), count
    x = random.uniform(low, high, shape)
    x = np.where(random.random(count) < 1 / 3, np.round(4 * x) / 4 + 0.0, x).clip(low, high)
    reach = (high - low) * 2 ** -random.uniform(0, 14, count) * random.random((2, *shape))
    reach *= random.random((2, *shape)) < 0.8
    return np.maximum(x - reach[0], low), x, np.minimum(x + reach[1], high)


def holds(found, low, x, high, y):
    """For each box, whether both the interval and the form hold y."""
    with np.errstate(all="ignore"):
        t = np.nan_to_num((x - (low + high) / 2) / ((high - low) / 2))
        centre, slopes, rest = found.linear
        is_off = np.abs(centre + (slopes * t).sum(axis=0) - y) > rest
    return (found.low <= y) & (y <= found.high) & ~is_off & (found.fails != ALWAYS)


REFERENCES = {name: getattr(mpmath, name, None) for name in SMOOTH}
REFERENCES |= {"exp2": lambda x: 2**x, "log2": lambda x: mpmath.log(x, 2)}


@settings(max_examples=30)
@given(st.floats(-30, 30), st.floats(-20, 5), st.floats(0, 1), st.sampled_from([1, 1 / 30]))
def test_each_function_holds_the_exact_value(start, log_width, share, scale):
    low, high = (np.array([[scale * each]]) for each in (start, start + 2**log_width))
    x = (low + share * (high - low)).clip(low, high)
    cases = [(rule, REFERENCES[name]) for name, rule in SMOOTH.items()]
    for exponent in (-3.0, -2.0, -0.4, 0.3, 1.5, 2.0, 3.0, 4.0):
        cases.append((lambda a, p=exponent: power(a, p), lambda a, p=exponent: a**p if a else None))
    for rule, reference in cases:
        with mpmath.workdps(40), np.errstate(all="ignore"):
            true, found = reference(mpmath.mpf(x.item())), rule(*boxes(low, high))
        if isinstance(true, mpmath.mpf) and abs(true) < 1e300:
            assert holds(found, low, x, high, float(true)).all()
        else:
            assert true is None or found.fails.all()


def helper(x, gain=2):
    return gain * imported_exp(-x * x)


def by_search(x, y):
    for at in range(len(KNOTS) - 1):
        if KNOTS[at] <= x < KNOTS[at + 1]:
            return VALUES[at] + (x - KNOTS[at]) * y
    return 0


def by_index(x, y):
    at = min(int(x + 4), 4)
    return VALUES[at] + (VALUES[at + 1] - VALUES[at]) * y


def by_newton(x, y):
    root = 3.0
    for _ in range(4):
        root = (root + (x + 9) / root) / 2
    return root if isinstance(y, float) else 0


def for_arrays(x, y):
    x = np.asarray(x, dtype=float)
    with np.errstate(all="ignore"):
        return float(np.sum(np.cos(np.array([x, y]) * [1, 2])) + np.dot([1, 2], [x, y]))


FORMULAS = [
    lambda x, y: (x * y - x * x) / (y + 3.5) + 1 / x,
    lambda x, y: helper(x) + math.tan(y / 4) + math.log(y + 4, 3),
    lambda x, y: min(2, max(x, y, -1)) + abs(x - y) + max([x, 1.0]),
    lambda x, y: x % 0.75 + y // 0.1 + x % y + math.fmod(x, 1.5) + divmod(x, -2)[1],
    lambda x, y: round(x) + round(y, 1) + math.floor(x * y) + math.ceil(y) + int(3 * x),
    lambda x, y: (int(8 * x) >> 2) + (int(8 * y) & 7),
    lambda x, y: max(x, 0) ** (y + 3.5) + (x + 5) ** y + 2**x + math.pow(y, 3) + pow(x, -2),
    lambda x, y: math.sqrt(x - y) if x > y else 3 * (x == -1) + (y != 0.25),
    lambda x, y: math.sqrt(x) + math.asin(y / 4) + math.log(x * y),
    lambda x, y: max(0, np.sqrt(x)) if y > 4 else 1 if np.log(y) < 0 else x,
    lambda x, y: math.degrees(math.atan2(x, y)) % 360 + np.arctan2(-x, -y),
    lambda x, y: math.hypot(x, y) + math.copysign(2, -x) + np.cbrt(y) + np.sign(x),
    lambda x, y: np.where((x > 0) & (y < 1), np.sqrt(x), np.clip(y, -1, None)),
    lambda x, y: np.interp(x * y, KNOTS, VALUES) + np.interp(y, KNOTS, VALUES, left=7, right=9),
    lambda x, y: np.polyval([1, -2, 3], x) + np.polynomial.Polynomial([1, 2, 3])(y),
    lambda x, y: np.select([x < -1, x < 2], [x, y], 5) + np.heaviside(y, 0.5) + np.float64(2) * x,
    lambda x, y: (np.sin(x) > 0) + (np.sin(y) > 0),
    lambda x, y: VALUES[bisect.bisect(KNOTS, x) - 1] * sorted([x, y, 0])[1],
    by_search,
    by_index,
    by_newton,
    for_arrays,
]


def traced(function):
    return trace(function, lambda row: function(*row), RANGES)


def answers(function, x):
    def answer(row):
        try:
            return float(function(*row))
        except (ValueError, TypeError, ZeroDivisionError):
            return math.nan

    with np.errstate(all="ignore"):
        return np.array([*map(answer, x.T.tolist())])


@pytest.mark.parametrize("function", FORMULAS)
def test_a_trace_holds_the_functions_answers_and_closes_in_on_them(function):
    low, x, high = random_boxes(RANGES, 1000)
    expression, y = traced(function), answers(function, x)
    assert holds(expression(boxes(low, high)), low, x, high, y)[np.isfinite(y)].all()
    at_points = expression([*map(Enclosure.of, x)])
    assert holds(at_points, x, x, x, y)[np.isfinite(y)].all()
    assert np.median((at_points.high - at_points.low)[np.isfinite(y)]) < 1e-10


@pytest.mark.parametrize("both", ["both", "{'a': 0, 'b': both[1]}", "numpy.array(both)"])
def test_each_output_of_a_file_is_traced_through_the_files_beside_it(tmp_path, monkeypatch, both):
    monkeypatch.delitem(sys.modules, "beside", raising=False)
    (tmp_path / "beside.py").write_text("from math import exp\nK = 2\ng = lambda x: K * exp(x)\n")
    (tmp_path / "f.py").write_text(
        f"import beside, numpy\ndef f(x, y):\n    both = x, beside.g(y)\n    return {both}\n"
    )
    with Source("f", tmp_path / "f.py").picking("ab", 1).opened("xy") as formula:
        found = formula.traced(RANGES)([Enclosure.of(3), Enclosure.of(1)])
    assert [found.low, found.high] == pytest.approx([2 * math.e] * 2)


def catches_a_failure(x, y):
    try:
        return 0 * math.sqrt(abs(x - 1) - 1e-9)
    except ValueError:
        return 99


def catches_the_stand_in(x, y):
    try:
        return len({x, y}) + 97 if abs(x - 1) < 1e-9 else 0
    except TypeError:
        return 0


@pytest.mark.parametrize(
    "function",
    [
        catches_a_failure,
        catches_the_stand_in,
        lambda x, y: math.gamma(x) * 99 if abs(x - 1) < 1e-9 else 0,
        lambda x, y: abs((abs(x - 1) * 1e13 - 9801) ** 0.5) if x < 1.1 else 0,
    ],
)
def test_a_narrow_spot_that_cannot_be_followed_may_be_anything(function):
    x = np.array([[1.0], [0.0]])
    assert function(1.0, 0.0) == pytest.approx(99)
    assert traced(function)(boxes(x - 1e-3, x + 1e-3)).high >= 99


def test_a_function_that_keeps_its_last_answer_still_works_after_a_trace():
    guess = [2.0]

    def root(x, y):
        for _ in range(20):
            guess[0] = (guess[0] + (x + 5) / max(guess[0], 1)) / 2
        return guess[0]

    traced(root)
    assert root(4.0, 0.0) == 3


def test_a_trace_leaves_everything_as_it_was():
    before = [dict(names) for names in (globals(), vars(math))], np.asarray
    assert traced(lambda x, y: math.gamma(x)) is None
    assert traced(lambda x, y: x * np.float32(0.1)) is None
    assert ([globals(), vars(math)], np.asarray) == before


@pytest.mark.parametrize("arithmetic", ["float32", "fixed16", "fixed32"])
def test_a_programs_enclosure_holds_its_simulated_results(arithmetic):
    models = [mixture(arithmetic), *(sampled(seed, arithmetic) for seed in range(8))]
    models += [*pinned_samples(arithmetic)[:2], step_sample(1, arithmetic, 3, 4, 6)]
    models += flushed_samples(arithmetic)[:1] if arithmetic == "float32" else []
    for seed, (signature, program, *_) in enumerate(models):
        is_float, kind = arithmetic == "float32", DTYPES[signature.input_type]
        ranges = [each.range if is_float else each.count_range for each in signature.inputs]
        low, x, high = (
            each.astype(kind) * np.float64(1) for each in random_boxes(ranges, 2000, seed)
        )
        found = enclosing(program.core)(boxes(low, high))
        assert np.isfinite(found.size).all()
        for rules in ARITHMETIC if is_float else ["ieee"]:
            y = simulate(program.core, x.T.astype(kind), rules)
            assert holds(found, low, x, high, y).all()


@settings(max_examples=15)
@given(st.integers(0, 99), st.integers(2, 4), st.floats(0, 1))
def test_a_box_across_many_pieces_holds_them_and_keeps_their_slope(seed, terms, roughness):
    random = np.random.default_rng(seed)
    knots = np.cumsum(random.uniform(0.5, 1.5, 81))
    polynomials = roughness * random.normal(size=(80, terms))
    polynomials[:, :2] += 100 * np.column_stack([knots[:-1], np.diff(knots)])
    curve = Piecewise([Pieces.between(knots)], polynomials, (np.zeros(80), np.zeros(80)))
    low, x, high = random_boxes([knots[[0, -1]]], 500, seed)
    piece = np.searchsorted(knots[1:-1], x[0], "right")
    t = (x[0] - knots[piece]) / np.diff(knots)[piece]
    y = np.polynomial.polynomial.polyval(t, polynomials[piece].T, tensor=False)
    assert holds(found := curve(boxes(low, high)), low, x, high, y).all()
    assert found.form.rest[(high - low)[0] < 15].max() < 60


@pytest.mark.parametrize("rules", ARITHMETIC)
def test_no_float_library_rounds_worse_than_the_proof_allows(rules):
    random, floats = np.random.default_rng(0), ARITHMETIC[rules]
    a, b = random.choice([-1, 1], (2, 10**5)) * (1 + random.random((2, 10**5)) ** 8)
    a, b = a.astype(np.float32), (b * 2.0 ** -random.integers(0, 28, 10**5)).astype(np.float32)
    for found, exact in (
        (floats.add(a, b), a + b.astype(float)),
        (floats.mul(a, b), a * b.astype(float)),
    ):
        assert (np.abs(found - exact) <= SINGLE * np.abs(exact)).all()
