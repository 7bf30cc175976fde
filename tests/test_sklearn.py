"""The estimators keep scikit-learn's contract, and their answers are those of their C."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import gmdhgen
from gmdhgen.run.host import run_on_host
from gmdhgen.sklearn import BayesNetClassifier, GMDHRegressor
from gmdhgen.testing import CompiledModel
from tests.toolchains import require_program

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (120, 2)), columns=["Volts", "t °C"])
Y = (X["Volts"] * X["t °C"] + 2).rename("power")


def test_an_output_may_be_computed_from_an_input():
    fitted = GMDHRegressor(effort="quick", method="layered").fit(X, np.sqrt(X.Volts))
    assert fitted.predict(X) == pytest.approx(np.sqrt(X.Volts), abs=0.1)


def test_scikit_learns_own_checks(one_layer):
    """With the layered search, since they fit some eighty times."""
    estimator = GMDHRegressor(method="layered", effort="quick", folds=2)
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 45


def test_cross_validation_and_a_search_over_the_budget():
    estimator = GMDHRegressor(method="layered", effort="quick", folds=2)
    assert cross_val_score(estimator, X, Y, cv=3).min() > 0.9999
    search = GridSearchCV(estimator, {"max_cycles": [150, 5000]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"max_cycles": 5000}


def test_the_exported_c_gives_the_estimators_answers(tmp_path):
    require_program("cc", "gcc")
    estimator = GMDHRegressor(effort="quick", criterion="mdl", units={"volts": "V"}).fit(X, Y)
    texts = {path.name: path.read_text() for path in estimator.export(tmp_path, "meter")}
    assert all(word in texts["meter.h"] for word in ("METER_IN_VOLTS", "power"))
    assert np.array_equal(run_on_host(texts, "meter", X.to_numpy()), estimator.predict(X))
    assert estimator.predict(X) == pytest.approx(Y, rel=1e-4)


def test_the_model_is_the_one_that_fit_gives(tmp_path):
    options = {"target": "cortex-m0plus", "method": "layered", "effort": "quick", "folds": 3}
    GMDHRegressor(random_state=7, n_jobs=1, **options).fit(X, Y).model_.save(tmp_path / "a")
    gmdhgen.fit(X, Y, seed=7, **options).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_missed_budget_is_a_warning():
    with pytest.warns(gmdhgen.GmdhgenWarning, match="budget is not met"):
        GMDHRegressor(method="layered", effort="quick", max_rrse="0.1%", max_cycles=150).fit(X, Y)


def test_export_needs_a_fit():
    with pytest.raises(NotFittedError):
        GMDHRegressor().export()


def test_scikit_learns_own_checks_of_the_classifier():
    results = check_estimator(BayesNetClassifier(effort="quick", folds=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 50


def test_the_classifier_in_cross_validation_and_a_search_over_parents():
    bits = np.random.default_rng(0).choice(["off", "on"], (200, 2))
    differ, estimator = bits[:, 0] != bits[:, 1], BayesNetClassifier(folds=2, k2_score="mdl")
    assert cross_val_score(estimator, bits, differ, cv=3).min() == 1
    search = GridSearchCV(estimator, {"max_parents": [1, 2]}, cv=2).fit(bits, differ)
    assert search.best_params_ == {"max_parents": 2}
    assert search.best_estimator_.model_.figures()["score"] == "mdl"


@pytest.mark.parametrize(
    "classes", [(3, 42, 7), ("10", "9", "007"), ("très bon", "bad", "3"), (-1.0, 1.0, 2.0)]
)
def test_the_classifier_answers_in_the_labels_that_it_was_given(classes):
    y = np.array(classes)[np.digitize(X["Volts"], [1.5, 2.5])]
    found = BayesNetClassifier(folds=2).fit(X, y).predict(X)
    assert found.dtype == y.dtype
    assert np.array_equal(found, y)


@pytest.mark.parametrize("classes", [("ok", "NA"), ("1", "1.0")])
def test_labels_that_a_table_could_not_hold_are_refused(classes):
    with pytest.raises(ValueError, match="rename it"):
        BayesNetClassifier().fit(X, np.resize(classes, len(X)))


def test_the_classifiers_c_gives_its_answers_for_labels_and_gaps(tmp_path):
    require_program("cc", "gcc")
    rpm, gear = np.tile(np.arange(60.0), 4), np.repeat(["high", "low"], 120)
    y = np.where((rpm >= 40) & (gear == "low"), 7, 3)
    frame = pd.DataFrame({"rpm": np.where(rpm == 5, np.nan, rpm), "gear": gear})
    estimator = BayesNetClassifier(min_recall={7: "95%"}, effort="quick").fit(frame, y)
    found = estimator.predict(frame)
    assert set(found[y == 7]) == {7}
    assert np.mean(found == y) > 0.95
    assert "BOX_VALUE_GEAR_LOW  = 1" in estimator.export(tmp_path, "box")[0].read_text()
    estimator.model_.save(tmp_path / "box.json")
    codes = np.column_stack([frame["rpm"].fillna(-(2**15)), gear == "low"]).astype(int)
    classes, _ = CompiledModel(tmp_path / "box.json").classify(codes)
    assert np.array_equal(estimator.classes_[classes], found)
