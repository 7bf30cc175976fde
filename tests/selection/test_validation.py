import filecmp
import warnings

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.data.splits import deal
from tests.support import fit_arrays, rrse, write_table


@given(st.integers(2, 6), st.integers(6, 30), st.integers(0, 99))
def test_folds_share_out_every_row_and_keep_groups_whole(parts, count, seed):
    groups = np.tile(np.arange(count), 3)
    folds = deal(groups, parts, seed)
    assert sorted(np.concatenate(folds)) == list(range(len(groups)))
    assert sum(len(set(groups[fold])) for fold in folds) == count
    assert np.ptp([len(fold) for fold in folds]) <= 3


@pytest.mark.parametrize(
    ("rows", "options", "kind", "judged"),
    [
        (2500, {}, "split", 500),
        (100, {}, "folds", 100),
        (2500, {"folds": 3}, "folds", 2500),
        (100, {"criterion": "mdl"}, "training", 100),
    ],
)
def test_the_model_says_which_rows_its_errors_rest_on(tmp_path, rows, options, kind, judged):
    x = np.random.default_rng(0).random((rows, 2))
    one_node = {"method": "layered", "max_cycles": 1800}
    found = fit_arrays(tmp_path, x, np.exp(x.prod(axis=1)), **one_node, **options).figures()
    assert (found["validation"], found["validation_rows"]) == (kind, judged)


def test_pure_noise_is_not_reported_as_learned(tmp_path):
    random = np.random.default_rng(0)
    x, y = random.random((40, 6)), random.normal(size=40)
    with warnings.catch_warnings(action="ignore", category=gmdhgen.GmdhgenWarning):
        model = fit_arrays(tmp_path, x, y, max_rrse="80%", max_cycles=3000)
    assert not model.met


def test_folds_never_report_less_than_the_model_misses_on_its_own_rows(tmp_path):
    x = np.random.default_rng(0).random((200, 2))
    y = np.sin(3 * x[:, 0]) * np.exp(x[:, 1])
    model = fit_arrays(tmp_path, x, y, max_cycles=2500, folds=2, polynomial=True)
    assert model.figures()["rrse"] >= rrse(model.predict(x), y) * (1 - 1e-9)


def test_whole_groups_reveal_what_neighbouring_rows_hide(tmp_path):
    random = np.random.default_rng(0)
    run = np.repeat(np.arange(4), 40)
    columns = {"run": [f"run {n}" for n in run], "t": run + random.normal(0, 0.01, len(run))}
    table = write_table(tmp_path / "log.csv", columns, y=np.array([0.0, 3, 1, 4])[run])
    options = {"target": "atmega328p", "effort": "quick", "max_cycles": 1500, "inputs": ["t"]}
    options |= {"arithmetic": "float32", "folds": 4}
    with warnings.catch_warnings(action="ignore", category=gmdhgen.GmdhgenWarning):
        by_run = gmdhgen.fit(table, group="run", **options)
    assert gmdhgen.fit(table, **options).figures()["rrse"] < 0.1
    assert by_run.figures()["rrse"] > 0.7


def test_a_dask_cluster_gives_the_same_bytes_as_one_process(tmp_path):
    from distributed import Client

    x = np.random.default_rng(0).random((2100, 2))
    options = {"effort": "thorough", "max_rrse": "1%", "polynomial": True}
    fit_arrays(tmp_path, x, x[:, 0] * x[:, 1], jobs=1, **options).save(tmp_path / "one.json")
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **cluster) as client, joblib.parallel_config(backend="dask"):
        fit_arrays(tmp_path, x, x[:, 0] * x[:, 1], **options).save(tmp_path / "many.json")
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 0
    assert filecmp.cmp(tmp_path / "one.json", tmp_path / "many.json", shallow=False)
