from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from gmdhgen.calibrate import target_text
from gmdhgen.calibrate.hardware import benchmark_source
from gmdhgen.calibrate.meter import Meter
from gmdhgen.calibrate.sample_models import NAME, grown
from gmdhgen.chips.target import load_target
from gmdhgen.chips.target_file import find_source
from gmdhgen.cost.estimate import for_chip, price
from gmdhgen.run.chip import run_on_chip, toolchain_of
from gmdhgen.run.harness import Harness
from gmdhgen.run.slowest_input import slowest_input
from tests.calibrate.store import Stale, StoredMeter
from tests.toolchains import require_chip

# Firmware for the benchmark: Timer1 counts clocks and wraps at 16 bits. Row i returns letter i.
BOARD = """#include <avr/io.h>
const char *gmdhgen_benchmark(unsigned long (*cycles)(void));
static unsigned long timer(void) { return TCNT1; }
float board_predict(const float x[])
{
    static const char *line;
    TCCR1B = 1;
    if (!line) line = gmdhgen_benchmark(timer);
    return *line ? *line++ : (float)(x[0] != x[0]);
}
"""


@pytest.fixture(scope="module")
def printed_line():
    require_chip("uno")
    sources = {"benchmark.c": benchmark_source(), "board.c": BOARD}
    letters = run_on_chip("uno", sources, "board", np.zeros((100, 1))).outputs
    return bytes(letters.astype(np.uint8)).rstrip(b"\0").decode()


def estimate_over_measured(target_file, chip):
    network, target = grown(600, 40, 4, 20), load_target(target_file)
    network = network._replace(program=for_chip(network.program, target))
    harness = Harness.timed(
        network.sources, NAME, network.signature, network.program, network.core_rows
    )._replace(waits=target.waits)
    searched = toolchain_of(find_source(chip)), harness, network.program, target
    # One search can end most of a percent short of another.
    slowest = max(slowest_input(*searched, seed=seed).cycles for seed in range(3))
    return price(network.program, target).cycles / slowest


# With the tests that have made the same samples.
@pytest.mark.xdist_group("test_calibration")
def test_other_flags_give_a_target_file_that_holds_for_them(cli, monkeypatch):
    require_chip("cortex-m3")
    store, measure = StoredMeter("cortex-m3"), Meter.measure

    def floats_anew(meter, harness):
        """The other samples take most of the time, and are judged in tests/calibrate."""
        if not (harness.rows.dtype == np.float32 and harness.calls_float_library):
            # A core with no divider gets other C for a division.
            with suppress(Stale):
                return store.measure(harness)
        return measure(meter, harness)

    monkeypatch.setattr(Meter, "measure", floats_anew)
    flags = "-mcpu=cortex-m0 -mthumb -O1"
    assert cli("calibrate", "stm32f103", f"--flags={flags}", "-o", "mine.toml").status == 0
    mine = load_target("mine.toml")
    assert mine.built_with.endswith(flags) and "user's own" in mine.provenance
    assert mine.t_mul > 3 * load_target("cortex-m3").t_mul
    assert 1 <= estimate_over_measured("mine.toml", "mine.toml") <= 1.2


@pytest.mark.parametrize(("base", "most"), [("uno", 1.15), ("bare.toml", 1.25)])
def test_the_benchmarks_line_gives_the_boards_prices(cli, printed_line, base, most):
    Path("bare.toml").write_text('# The pump board.\nclock = "16MHz"\n')
    Path("log.txt").write_bytes(b"\xff\x00booting\r\n" + printed_line.encode() + b"\r\n")
    assert cli("calibrate", base, "--results", "log.txt", "-o", "board.toml").status == 0
    board, simulated = load_target("board.toml"), load_target("uno")
    assert (board.t_add, board.t_mul) == pytest.approx((simulated.t_add, simulated.t_mul), rel=0.1)
    assert "hardware" in board.provenance
    assert 1 <= estimate_over_measured("board.toml", "uno") <= most
    assert ("# The pump board." in Path("board.toml").read_text()) == (base == "bare.toml")


def test_a_bad_line_is_refused(cli, printed_line):
    mark, first, *rest = printed_line.split()
    for line, cause in [
        (printed_line[:-9], "no whole line"),
        (" ".join([mark, f"1{first[1:]}", *rest]), "checksum"),
        (" ".join([mark, *["00000000"] * (len(rest) + 1)]), "took no time"),
    ]:
        Path("log.txt").write_text(line)
        assert cli("calibrate", "uno", "--results", "log.txt").refused("log.txt", cause)


@pytest.mark.parametrize("chip", ["attiny85", "rv32ec", "mcs51"])
def test_the_benchmark_runs_on_small_chips(cli, chip):
    require_chip(chip)
    assert cli("calibrate", "--benchmark", "-o", "benchmark.c").status == 0
    caller = """const char *gmdhgen_benchmark(unsigned long (*cycles)(void));
        static unsigned long stopped(void) { return 0; }
        float board_predict(const float x[]) { (void)x; return *gmdhgen_benchmark(stopped); }"""
    sources = {"benchmark.c": Path("benchmark.c").read_text(), "board.c": caller}
    assert run_on_chip(chip, sources, "board", np.zeros((1, 1))).outputs.tolist() == [ord("g")]


def test_bad_usage_is_refused(cli):
    Path("bare.toml").write_text('clock = "16MHz"\n')
    assert cli("calibrate").refused("name the target")
    assert cli("calibrate", "bare.toml").refused("bare.toml", "[toolchain]")
    assert cli("calibrate", "bare.toml", "-o", "bare.toml").refused("is an input")
    assert cli("calibrate", "uno", "--benchmark", "--flags=-O2").refused("only one of")
    assert cli("calibrate", "uno", "--flags='-O2").refused("--flags")
    assert cli("calibrate", "uno", "--compiler", "no-such-gcc").refused("no-such-gcc", "not found")


def test_hardware_times_replace_wait_states_but_not_cache_misses(cli, monkeypatch):
    monkeypatch.setattr(target_text, "read_back", lambda *_: {"timing": "hardware"})
    Path("log").touch()
    for board, has_cache in (("stm32f103", False), ("esp32c3", True)):
        Path("mine.toml").write_text(f'like = "{board}"\nclock_hz = 40e6\n')
        Path("timed.toml").write_text(
            target_text.from_hardware(find_source("mine.toml"), Path("log"))
        )
        timed = load_target("timed.toml")
        assert (timed.name, timed.clock_hz, timed.t_mul) == (
            "timed",
            40e6,
            load_target(board).t_mul,
        )
        assert timed.waits == ((176, 32, 16384, 1, False) if has_cache else None)
