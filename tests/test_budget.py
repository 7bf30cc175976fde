import numpy as np
import pytest

from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.model.budget import Budget, parse_budget
from gmdhgen.options import FitOptions
from gmdhgen.signature import Column


def budget(declared=None, **options):
    return parse_budget(FitOptions(target="", **options), 16e6, Column("y", (50, 250), declared))


@pytest.mark.parametrize(
    ("option", "text", "field", "value"),
    [
        ("max_rrse", "0.7%", "max_rrse", 0.007),
        ("max_rrse", "1e-2", "max_rrse", 0.01),
        ("max_rel_error", "50ppm", "max_rel_error", 5e-5),
        ("max_abs_error", "0.05%FS", "max_abs_error", 0.1),
        ("max_abs_error", "0.05 %fs", "max_abs_error", 0.1),
        ("max_time", "0.29ms", "max_cycles", 4640),
        ("max_time", "500 us", "max_cycles", 8000),
        ("max_time", "500\N{MICRO SIGN}s", "max_cycles", 8000),
        ("max_time", "500\N{GREEK SMALL LETTER MU}s", "max_cycles", 8000),
        ("max_flash", "1.5KB", "max_flash", 1536),
    ],
)
def test_limits_as_data_sheets_write_them(option, text, field, value):
    assert getattr(budget(**{option: text}), field) == value


def test_full_scale_follows_the_declared_range():
    assert budget(declared=(0, 1000), max_abs_error="0.1%FS").max_abs_error == 1


@pytest.mark.parametrize(
    ("options", "words"), [({"max_rrse": "2"}, "means 200%"), ({"weight": 0.3}, "not used")]
)
def test_likely_slips_are_warned_of(options, words):
    with pytest.warns(GmdhgenWarning, match=words):
        budget(**options)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_relative_limit_is_refused_only_where_the_output_reaches_zero(sign):
    limit = budget(max_rel_error="0.1%")
    limit.check_readings(sign * np.array([1e-9, 400]), "y")
    for least in (0, -1):
        with pytest.raises(GmdhgenError, match="--rel-floor"):
            limit.check_readings(sign * np.array([least, 400]), "y")


def test_of_two_limits_on_the_mean_the_searches_aim_at_the_looser():
    both = Budget(max_rmse=0.5, max_rrse=0.1)
    assert (both.most_rmse(2.0), both.most_rmse(20.0), Budget().most_rmse(2.0)) == (0.5, 2.0, 0)
    assert both.peak_for_mean(20.0) == Budget(max_rmse=2.0).peak_for_mean(20.0) > 2
    assert Budget(max_abs_error=1).peak_for_mean(2.0) == float("inf")
