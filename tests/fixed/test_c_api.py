"""The float wrapper and the header's macros."""

import subprocess

import numpy as np
import pytest

from tests.fixed.reference import exact_results, nearest
from tests.fixed.tables import bridge, chill
from tests.support import STRICT, read_table, write_table
from tests.toolchains import require_program

WIND_COUNT = 2**-8
# The counts that the wrapper hands on, in place of the model's answer.
SPY = """
#define m_predict_fixed(counts) ((counts)[M_IN_WIND])
M_WRAPPER float m_predict(const float x[])"""


@pytest.mark.parametrize("arithmetic", ["fixed16", "fixed32"])
@pytest.mark.parametrize("table", [chill, bridge])
def test_predict_prints_the_bits_that_the_wrapper_returns(table, arithmetic, fitted, run_c, cli):
    folder, _, file = fitted(table, arithmetic)
    x = 1.1 * read_table(folder / "table.csv")[0][:500]
    write_table("rows.csv", dict(zip(file.signature.input_names, x.T, strict=True)))
    printed = np.array(cli("predict", folder / "m.json", "rows.csv").out.split()[1:], np.float32)
    [returned] = run_c(folder, x.astype(np.float32), "m_predict(x)")
    assert printed.tobytes() == returned.astype(np.float32).tobytes()


def test_the_wrapper_rounds_to_nearest_for_both_signs(fitted, run_c, tmp_path):
    folder, model, file = fitted(chill, "fixed16")
    halves = np.array([0.5, 1.5, 2.5, 1000.5, 2047.5], np.float32)
    counts = np.concatenate([halves, np.nextafter(halves, 0), np.nextafter(halves, 9999), [0, 7]])
    counts = np.concatenate([counts, -counts])
    rows = np.column_stack([0 * counts, counts * WIND_COUNT, 0 * counts]).astype(np.float32)
    rounded = [nearest(each) for each in counts]
    assert rounded[:3] == [1, 2, 3]

    header = (folder / "m.h").read_text()
    (tmp_path / "m.h").write_text(header.replace("\n" + SPY.splitlines()[-1], SPY))
    (tmp_path / "m.c").write_text((folder / "m.c").read_text())
    handed_on, by_macro = run_c(
        tmp_path, rows, "m_predict(x) / M_OUTPUT_SCALE", "M_COUNTS_WIND(x[M_IN_WIND])"
    )
    assert handed_on.tolist() == by_macro.tolist() == rounded
    results = exact_results(file.point.program.core, [[0, each, 0] for each in rounded])
    assert (model.predict(rows) / file.signature.output.scale).tolist() == results


@pytest.mark.parametrize("arithmetic", ["fixed16", "fixed32"])
def test_an_infinity_gives_its_end_of_the_range_and_nan_the_low_end(arithmetic, fitted, run_c):
    odd, ends = [np.inf, 3e38, -np.inf, -3e38, np.nan, -np.nan], [40, 40, -40, -40, -40, -40]
    rows = np.array([[t_c, 2, 0] for t_c in odd + ends], np.float32)
    results, in_range = run_c(
        fitted(chill, arithmetic).folder, rows, "m_predict(x)", "m_in_range(x)"
    )
    assert results[:6].tolist() == results[6:].tolist()
    assert results[0] > 30 > -30 > results[2]
    assert in_range.tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize("compiler", [["gcc", "-std=c99"], ["g++", "-std=c++11", "-xc++"]])
def test_the_macros_convert_constants_at_compile_time(compiler, fitted, tmp_path):
    require_program(compiler[0], compiler[0])
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "m.h"
        static const m_input_t x[] = {M_COUNTS_RAW(-8388607), M_COUNTS_DIE(4094.5)};
        static const m_output_t alarms[] = {M_OUTPUT_COUNTS(350.128), M_OUTPUT_COUNTS(1 - 3.006)};
        int main(void)
        {
            printf("%ld %ld %ld %ld ", (long)x[0], (long)x[1], (long)alarms[0], (long)alarms[1]);
            printf("%g %g ", (double)M_SCALE_RAW, (double)M_SCALE_DIE);
            printf("%g %d", (double)M_OUTPUT_SCALE, m_in_range_fixed(x));
            return 0;
        }
    """)
    folder = fitted(bridge, "fixed16").folder
    flags = [*STRICT, "-DM_NO_FLOAT", "-I", folder]
    subprocess.run([*compiler, *flags, "main.c", folder / "m.c"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"], text=True)
    assert printed == "-8388607 4095 35013 -201 1 1 0.01 1"
