"""No input overflows: the C under UBSan, against arithmetic that cannot wrap."""

import numpy as np
import pytest

from tests.fixed.reference import corners, ends_of, exact_results
from tests.fixed.tables import bridge, celsius_of, chill, thermistor

ARITHMETICS = ["fixed16", "fixed32"]
with_and_without_tables = pytest.mark.parametrize("polynomial", [False, True])


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("table", [chill, bridge])
@with_and_without_tables
def test_every_corner_of_the_integer_range_is_clamped_and_reported(
    table, arithmetic, polynomial, fitted, run_c
):
    folder, _, file = fitted(table, arithmetic, polynomial)
    rows = corners(file.signature)
    anywhere = np.random.default_rng(0).integers(
        *ends_of(file.signature.input_type), (500, rows.shape[1]), rows.dtype
    )
    rows = np.vstack([rows, anywhere])
    results, in_range = run_c(folder, rows, "m_predict_fixed(x)", "m_in_range_fixed(x)")

    inside = rows.clip(*np.transpose([column.count_range for column in file.signature.inputs]))
    assert results.tolist() == exact_results(file.point.program.core, rows)
    assert results.tolist() == exact_results(file.point.program.core, inside)
    assert in_range.tolist() == (inside == rows).all(axis=1).tolist()


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@with_and_without_tables
def test_all_65536_values_of_one_input(arithmetic, polynomial, fitted, run_c):
    folder, _, file = fitted(thermistor, arithmetic, polynomial)
    assert bool(file.point.program.core.tables) != polynomial
    adc = np.arange(-32768, 32768).astype(np.int16)
    results, in_range = run_c(folder, adc[:, None], "m_predict_fixed(x)", "m_in_range_fixed(x)")
    assert results.tolist() == exact_results(file.point.program.core, adc[:, None])
    assert np.abs(0.01 * results - celsius_of(adc.clip(600, 3500))).max() <= 0.1
    assert adc[in_range == 1].tolist() == list(range(600, 3501))


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_a_result_too_large_for_its_type_saturates(arithmetic, cli, tmp_path, run_c):
    x = np.arange(-1000, 1001)
    (tmp_path / "cube.csv").write_text("x,y\n" + "".join(f"{v},{v**3 / 1e5}\n" for v in x))
    flags = ["--range=x=-30000:30000", "--range=y=-10000:10000", "--scale=y=1", "--name=m"]
    flags += ["--target=cortex-m3", "--effort=quick", "--max-cycles=100", "--polynomial"]
    assert cli("build", "cube.csv", "--arithmetic", arithmetic, *flags).status == 0
    every = np.arange(-32768, 32768).astype(np.int16)[:, None]
    results, size = run_c(tmp_path, every, "m_predict_fixed(x)", "sizeof(m_output_t)")
    assert size[0] == 2
    assert np.abs(np.diff(results)).max() < 1000


@pytest.mark.parametrize(
    ("polynomial", "cause"), [(True, "may overflow"), (False, "may leave its table")]
)
def test_a_stored_model_that_could_overflow_is_not_exported(
    polynomial, cause, fitted, cli, tmp_path
):
    text = (fitted(thermistor, "fixed16", polynomial).folder / "m.json").read_text()
    assert "clamp v0 600 3500" in text
    (tmp_path / "m.json").write_text(text.replace("clamp v0 600 3500", "clamp v0 -32768 32767"))
    assert cli("export", "m.json").refused("damaged", cause)
    assert not (tmp_path / "m.c").exists()
