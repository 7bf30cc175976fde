"""A firmware project's own checks of its model. Run them with `pytest`."""

from pathlib import Path

from gmdhgen.testing import CompiledModel, assert_error, assert_fitted_to, assert_time

PROJECT = Path(__file__).parent.parent / "recipe"
MODEL = PROJECT / "models/dew_point.json"


def test_the_model_was_fitted_to_the_committed_table():
    assert_fitted_to(MODEL, PROJECT / "tables/dew_point.csv")


def test_the_error_on_held_out_rows():
    assert_error(MODEL, PROJECT / "tables/dew_point.test.csv", max_abs_error=0.3)


def test_the_time_on_the_chip():
    assert_time(MODEL, max_time="0.15ms")


def test_the_dew_point_rises_with_humidity():
    dew_points = CompiledModel(MODEL).predict([[25, rh] for rh in range(20, 101)])
    assert (dew_points[1:] > dew_points[:-1]).all()
