"""The integer C on the nine simulated chips."""

import json
import re
import subprocess

import numpy as np
import pytest

from gmdhgen.chips.target import load_target
from gmdhgen.chips.target_file import find_source
from gmdhgen.cost.estimate import price
from gmdhgen.emit.c import c_files
from gmdhgen.ir.simulate import answers, core_inputs
from gmdhgen.run.chip import run_harness, run_on_chip, toolchain_of
from gmdhgen.run.harness import Harness
from tests.fixed.reference import corners, exact_results
from tests.fixed.tables import bridge, chill, thermistor
from tests.support import STRICT, read_table
from tests.toolchains import CORES, require_chip

PAIRINGS = [
    (chip, arithmetic)
    for chip in CORES
    for arithmetic in ("fixed16", "fixed32")
    if (chip, arithmetic) != ("mcs51", "fixed32")
]
GCC_CHIPS = ["atmega328p", "attiny85", "cortex-m0plus", "cortex-m3", "rv32ec", "rv32imc"]
FLOAT_ROUTINE = re.compile(r"__aeabi_(f|u?[il]2f)|__\w+sf|__fix|__fp_")


def sources_for(chip, file):
    program = file.point.program
    dialect = load_target(chip).dialect(program.arithmetic)
    return c_files("m", file.signature, program, dialect=dialect)


# Each pairing gets both tables, one with curves and the other without, and the two take turns.
@pytest.mark.parametrize(
    ("table", "polynomial", "chip", "arithmetic"),
    [
        (table, (CORES.index(chip) + (arithmetic == "fixed32") + at) % 2 == 0, chip, arithmetic)
        for chip, arithmetic in PAIRINGS
        for at, table in enumerate([chill, bridge])
    ],
)
def test_the_chip_gives_the_exact_integers_in_the_estimated_time(
    table, polynomial, chip, arithmetic, fitted
):
    require_chip(chip)
    folder, _, file = fitted(table, arithmetic, polynomial)
    program, x = file.point.program, read_table(folder / "table.csv")[0]
    count = 200 if chip in GCC_CHIPS else 12
    extremes = np.random.default_rng(0).permutation(corners(file.signature))[:count]
    rows = np.vstack([core_inputs(program, x[:count], "ieee"), extremes])
    run = run_harness(
        chip, Harness.timed(sources_for(chip, file), "m", file.signature, program, rows), True
    )
    assert run.outputs.tolist() == exact_results(program.core, rows)

    cost, longest = price(program, load_target(chip)), run.bound.cycles or run.cycles.max()
    # Compilers treat a table's C less evenly, so it takes a wider margin to stay on the safe side.
    share, spare = (2, 60) if program.core.tables else (1.3, 20)
    if program.core.tables and chip == "rv32ec":
        # The compiler chooses whether a product loops over a fraction's 8 bits or a rise's 32.
        share = 3
    assert run.cycles.max() <= cost.cycles <= max(share * longest, longest + spare)
    assert run.ram_bytes <= cost.ram_bytes


@pytest.mark.parametrize("chip", CORES)
def test_the_wrapper_gives_the_simulators_bits_on_the_chip(chip, fitted):
    require_chip(chip)
    folder, _, file = fitted(chill, "fixed16")
    halves = [[-0.005, 2.5 / 256, 0], [0.005, -2.5 / 256, 0], [np.inf, -np.inf, 0]]
    rows = np.vstack([1.2 * read_table(folder / "table.csv")[0][:20], halves])
    nan_then_ends = [[t_c, 1, 0] for t_c in (np.nan, -40, 40)]
    run = run_on_chip(chip, sources_for(chip, file), "m", np.vstack([rows, nan_then_ends]))
    *outputs, of_nan, of_low, of_high = run.outputs
    assert outputs == answers(file.point.program, rows, load_target(chip).float_rules).tolist()
    assert of_nan == of_low or (chip not in GCC_CHIPS and of_nan == of_high)


@pytest.mark.parametrize("arithmetic", ["fixed16", "fixed32"])
@pytest.mark.parametrize("chip", GCC_CHIPS)
def test_without_the_wrapper_it_links_with_libgcc_alone(chip, arithmetic, fitted, tmp_path):
    require_chip(chip)
    for name, text in sources_for(chip, fitted(bridge, arithmetic).file).items():
        (tmp_path / name).write_text(text)
    toolchain = toolchain_of(find_source(chip))
    build = [toolchain.compiler, *toolchain.flags, "-ffreestanding", *STRICT]

    def symbols(*flags):
        subprocess.run([*build, "m.c", *flags, "-o", "m.elf"], cwd=tmp_path, check=True)
        nm = toolchain.compiler.replace("gcc", "nm")
        return subprocess.check_output([nm, tmp_path / "m.elf"], text=True)

    alone = symbols("-nostdlib", "-Wl,-e,m_eval", "-lgcc")
    assert set(re.findall(r" [A-Z] (m_\w+)", alone)) == {"m_eval"}
    assert not FLOAT_ROUTINE.search(alone)
    assert FLOAT_ROUTINE.search(symbols("-c", "-DM_WRAPPER="))


def test_verify_times_the_integer_function(fitted, cli):
    require_chip("atmega328p")
    folder, _, file = fitted(thermistor, "fixed16")
    done = cli("verify", folder / "m.json", folder / "table.csv", "--on=target", "--json")
    found = json.loads(done.out)
    assert (done.status, found["mismatches"]) == (0, 0)
    wrapped = run_on_chip("atmega328p", sources_for("atmega328p", file), "m", np.array([[900]]))
    assert found["cycles_max"] <= file.point.cost.cycles < wrapped.cycles[0] - 500


def test_fixed32_on_the_8051_is_refused_before_anything_is_written(cli, tmp_path):
    thermistor("table.csv")
    done = cli("build", "table.csv", "--target=8051", "--arithmetic=fixed32", "--out-dir=out")
    assert done.refused("fixed32", "mcs51", "64-bit product")
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


@pytest.mark.parametrize(
    ("chip", "arithmetic", "warning"),
    [
        ("atmega328p", "fixed32", "fixed32 is slower than float32 on atmega328p"),
        ("stm8", "fixed32", "fixed32 gains little on stm8"),
        ("stm8", "fixed16", ""),
    ],
)
def test_a_pairing_slower_than_float_is_warned_of(chip, arithmetic, warning, cli):
    thermistor("table.csv")
    flags = ["--target", chip, "--arithmetic", arithmetic, "--max-rrse=20%", "--effort=quick"]
    done = cli("fit", "table.csv", *flags, "-o", "m.json")
    assert done.status == 0
    assert warning in done.err
    assert bool(done.err) == bool(warning)
