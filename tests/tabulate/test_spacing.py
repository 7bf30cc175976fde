import numpy as np

from gmdhgen.tabulate.profile import Profile
from gmdhgen.tabulate.spacing import Listed


def test_samples_within_one_count_give_no_empty_piece():
    """A scattered table's profile is sampled between the counts."""
    places = np.linspace(0, 4, 12)
    values = np.random.default_rng(0).normal(0, 50, (12, 1))
    layout = Listed(Profile(places, values, np.ones((12, 1))), (0, 4), 1, 8).layout(1.0)
    assert min(layout.axis.sizes) >= 1 and sum(layout.axis.sizes) == 5
