"""Identities are found in the rows alone, and only where they hold."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gmdhgen.data.dataset import Dataset
from gmdhgen.reduce.interface import Interface
from gmdhgen.reduce.rays import rays_of
from gmdhgen.reduce.reductions import reductions
from gmdhgen.signature import Column, Signature

COUNTS = np.arange(4096.0)
PAIRS = np.random.default_rng(0).integers(0, 4096, (3000, 2)).astype(float)
few = settings(max_examples=4)


def problem_of(x, y, tolerance=2.0, turn=None):
    x = x.reshape(len(y), -1)
    columns = (Column(name, (0, 4095), (0, 4095), scale=1.0, type="i16") for name in "ab")
    output = Column("y", (y.min(), y.max()), scale=1.0, type="i32")
    signature = Signature(tuple(columns)[: x.shape[1]], (output,))
    interface = Interface(signature, signature, [*range(x.shape[1])])
    return interface.problem(Dataset(x, y), np.full(len(y), tolerance), 0.25, turn)


def found(problem):
    """By its words, each reduction whose steps give the output from what it leaves."""
    results = {}
    for each in reductions(problem):
        is_live, to = np.isfinite(each.tolerance), each.to
        # An input of its own stands for the table, and holds the value that each row asks for.
        inner = to.append(to.ops[0]._replace(kind="coefficient", immediates=(0,), type="i64"))
        to.values[inner] = np.where(is_live, each.y, 0).round().astype(np.int64)
        ends = int(to.values[inner].min()), int(to.values[inner].max())
        to.ranges.of[inner][:], to.ranges.ends[inner] = np.array(ends)[:, None], ends
        assert np.abs(to.values[each.finished(to, inner)] - problem.y)[is_live].max() <= 2
        results["; ".join(each.words)] = each
    return results


def scatter(problem):
    """The most by which rows of one operand differ, over their tolerance."""
    is_live = np.isfinite(problem.tolerance)
    order = np.argsort(problem.operand.real[is_live])
    x, y = problem.operand.real[is_live][order], problem.y[is_live][order]
    is_pair = np.diff(x) < 0.01
    assert is_pair.any()
    return (np.abs(np.diff(y)) / problem.tolerance[is_live][order][1:])[is_pair].max()


@few
@given(st.integers(300, 2000), st.integers(0, 299), st.integers(-5000, 5000))
@example(997, 125, 0)  # its first mirror leaves the rows in close pairs
@example(448, 21, 0)  # eight periods are a multiple of 512
def test_a_wave_is_cut_to_a_quarter_of_its_period(period, phase, level):
    y = level + 3000 * np.sin(2 * np.pi * (COUNTS + phase) / period)
    ways = found(problem_of(COUNTS, y))
    quarter = ways["a quarter of a period, mirrored"]
    assert np.ptp(quarter.y) < 0.6 * np.ptp(y)
    assert scatter(ways["one period"]) < 0.5


@few
@given(st.integers(1, 40), st.sampled_from([0, 0.5, -1, 1 / 2.2]), st.integers(-900, 900))
def test_a_power_or_a_logarithm_about_any_origin_is_cut_to_one_octave(origin, power, level):
    curve = (COUNTS + origin) ** power if power else np.log(COUNTS + origin)
    y = level + 9000 * curve / np.ptp(curve)
    assert scatter(found(problem_of(COUNTS, y))["one octave, scaled to the others"]) < 0.5


def test_a_law_is_found_beside_a_stretch_that_is_cut_off():
    y = np.minimum(20_000, 3e6 / (COUNTS + 1))
    assert "one octave, scaled to the others" in found(problem_of(COUNTS, y))


def test_an_exponential_of_any_base_is_cut_to_one_stretch():
    y = 500 - 3 * np.exp(COUNTS / 517)
    assert scatter(found(problem_of(COUNTS, y))["one stretch of an exponential"]) < 0.5


@pytest.mark.parametrize(
    "y",
    [
        3 * COUNTS,
        2000 * np.sin(COUNTS**1.5 / 30_000),
        2000 * np.sin(COUNTS / 300) + np.random.default_rng(0).normal(0, 9, len(COUNTS)),
    ],
    ids=["line", "chirp", "noisy"],
)
def test_other_curves_have_no_reduction(y):
    assert reductions(problem_of(COUNTS, y)) == []


@few
@given(st.integers(1500, 2500), st.integers(1500, 2500), st.sampled_from([0, 1]))
def test_the_centre_of_an_angle_or_a_length_is_found(a, b, power):
    across, along = 1.2 * (PAIRS[:, 0] - a), PAIRS[:, 1] - b
    y = 70 + (np.hypot(across, along) if power else 500 * np.arctan2(across, along))
    rays = rays_of(problem_of(PAIRS, y))
    assert rays.power == power
    assert rays.centre == pytest.approx([a, b], abs=0.02)


def test_the_angle_of_sensors_120_degrees_apart_is_one_curve_without_a_jump():
    a, b = (PAIRS - 2048).T
    y = 10 * np.degrees(np.arctan2(a * 3**0.5, a + 2 * b))
    [problem] = reductions(problem_of(PAIRS, y, turn=3600))
    order = np.argsort(problem.operand.real)
    assert np.abs(np.diff(problem.y[order])).max() < 60


def test_a_product_has_no_centre():
    assert rays_of(problem_of(PAIRS, PAIRS[:, 0] * np.sqrt(PAIRS[:, 1]))) is None
