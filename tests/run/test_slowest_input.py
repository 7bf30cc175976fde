import numpy as np

from gmdhgen.calibrate.sample_models import NAME, sample_of
from gmdhgen.chips.target import load_target
from gmdhgen.chips.target_file import find_source
from gmdhgen.cost.estimate import for_chip, price
from gmdhgen.ir.builder import Builder
from gmdhgen.run.chip import run_with, toolchain_of
from gmdhgen.run.harness import Harness
from gmdhgen.run.slowest_input import slowest_input
from tests.toolchains import require_chip


def cubic(low, high):
    """x * (x * x - 1.7), from a table of eight rows."""
    builder = Builder()
    x = builder.input(0)
    result = builder.mul(x, builder.add(builder.mul(x, x), builder.constant(-1.7)))
    return sample_of(builder.finish(result), np.linspace(low, high, 8)[:, None])


def searched(chip, sample):
    """What is found, and a way to time other rows. The estimate must cover it too."""
    require_chip(chip)
    toolchain, target = toolchain_of(find_source(chip)), load_target(chip)
    harness = Harness.timed(
        sample.sources, NAME, sample.signature, sample.program, sample.core_rows
    )
    found = slowest_input(toolchain, harness, sample.program, target)
    assert price(sample.program, target).cycles >= found.cycles
    return found, lambda rows: run_with(toolchain, harness._replace(rows=np.float32(rows))).cycles


def test_subnormals_are_found_and_flushing_them_saves_their_time():
    sample, small = cubic(-1, 1), 10.0 ** np.arange(-45, 0)[:, None]
    found, cycles_of = searched("cortex-m3", sample)
    assert cycles_of([found.row]) == found.cycles >= cycles_of(small).max() > 2 * found.usual
    safe = sample._replace(program=for_chip(sample.program, load_target("cortex-m3")))
    flushed, cycles_of = searched("cortex-m3", safe)
    assert cycles_of(small).max() <= flushed.cycles <= found.usual + 12


def test_a_cancelling_sum_is_found_within_the_range():
    found, cycles_of = searched("atmega328p", cubic(1, 2))
    assert abs(found.row[0] - 1.7**0.5) < 1e-5
    assert found.cycles > cycles_of(np.linspace(1, 2, 200)[:, None]).max()


def test_sums_that_cancel_together_are_found():
    """Each of three sums reads two inputs, and all vanish at one point."""
    builder, root = Builder(), np.float32([1.3, 1.45, 1.7])
    x, result = [builder.input(at) for at in range(3)], builder.constant(3)
    for a, b in ((0, 1), (1, 2), (2, 0)):
        miss = builder.add(builder.mul(x[a], x[b]), builder.constant(-root[a] * root[b]))
        result = builder.mul(result, miss)
    rows = np.random.default_rng(0).uniform(1, 2, (20, 3))
    found, cycles_of = searched("atmega328p", sample_of(builder.finish(result), rows))
    steps = np.random.default_rng(0).integers(-3, 4, (300, 3))
    assert found.cycles >= 0.99 * cycles_of(root + steps * 2.0**-23).max()


def test_a_small_difference_that_later_sums_must_shift_is_found():
    """Right at its root it is negligible beside 300, which is quicker than another sum's root."""
    builder = Builder()
    x = builder.input(0)
    small = builder.add(builder.mul(x, builder.constant(11)), builder.constant(-0.03))
    result = builder.add(x, builder.constant(-0.26))
    for large in (300, 310, 320):
        result = builder.mul(result, builder.add(small, builder.constant(large)))
    sample = sample_of(builder.finish(result), np.linspace(-0.5, 0.5, 8)[:, None])
    found, cycles_of = searched("atmega328p", sample)
    around = 0.03 / 11 * (1 + np.geomspace(1e-7, 1e-2, 200)[:, None])
    assert found.cycles >= 0.99 * cycles_of(around).max()
