import numpy as np
import pytest

from gmdhgen.gmdh.adapting import Adapter
from tests.gmdh.problems import problem_of


@pytest.mark.parametrize("seed", range(4))
def test_the_scored_sample_does_not_hide_a_row_that_holds_most_of_the_loss(seed):
    x = np.random.default_rng(0).uniform(-1, 1, (20_000, 1))
    y = 0.001 * x[:, 0]
    y[123] = 1.0
    problem = problem_of(x, y, seed)
    adapter = Adapter(problem, 200)
    adapter.teacher_loss = np.inf  # a smoother has been tried, and was no use
    adapter.adapt(10, 2400)
    network = adapter.breeder.archive.best(10).network
    whole, sampled = (
        np.square(rows.misses(network.output(rows.inputs))).sum()
        for rows in (problem.rows, adapter.breeder.workspace.rows)
    )
    assert len(adapter.breeder.workspace.rows) < len(y) / 4
    assert sampled == pytest.approx(whole, rel=0.05)
