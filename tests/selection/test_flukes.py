import numpy as np
import pytest

import gmdhgen
from gmdhgen.data.dataset import Dataset
from gmdhgen.selection.likeness import Likeness


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(("wave", "noise"), [(1.0, 0.0), (1.0, 0.2), (0.2, 1.0), (0.0, 1.0)])
def test_misses_are_shared_unless_noise_outweighs_them(wave, noise, repeats):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (2, 600)).repeat(repeats, axis=1)
    y = wave * np.sin(4 * x[0]) * x[1] + noise * random.normal(size=x.shape[1])
    likeness = Likeness(Dataset(x.T, y))
    assert likeness.is_shared(likeness.rows.y) == (wave > noise)


def test_a_limit_on_the_largest_error_does_not_bend_a_model_towards_outliers():
    random = np.random.default_rng(0)
    x, new = random.random((2100, 2)), random.uniform(0.02, 0.98, (2000, 2))

    def truth(x):
        return x[:, 0] * x[:, 1] + x[:, 0]

    y = truth(x) + 0.003 * random.standard_t(4, len(x))
    limits = {"max_abs_error": "100%FS", "max_cycles": 1500, "weight": 1}
    model = gmdhgen.fit(x, y, target="atmega328p", effort="quick", on="host", **limits)
    # A model that leans towards the worst outlier is off by nine times this.
    assert np.abs(model.predict(new) - truth(new)).max() < 0.003
