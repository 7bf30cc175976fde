import shutil

import numpy as np
import pytest

import gmdhgen
from tests.support import read_table
from tests.toolchains import require_program


def test_a_saved_model_is_the_one_that_was_loaded(dew_point, tmp_path):
    gmdhgen.load(dew_point / "model.json").save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == (dew_point / "model.json").read_bytes()


def test_python_and_the_command_line_fit_the_same_model(dew_point, tmp_path):
    limits = {"max_rrse": 0.005, "max_time": 0.25e-3, "arithmetic": "float32"}
    model = gmdhgen.fit(dew_point / "train.csv", target="atmega328p", effort="quick", **limits)
    model.save(tmp_path / "m.json")
    assert (tmp_path / "m.json").read_bytes() == (dew_point / "model.json").read_bytes()
    assert [path.name for path in model.export(tmp_path)] == ["train.h", "train.c"]


def test_predict_takes_a_table_rows_or_one_row(dew_point):
    model, x = gmdhgen.load(dew_point / "model.json"), read_table(dew_point / "test.csv")[0]
    assert np.array_equal(model.predict(dew_point / "test.csv"), model.predict(x))
    assert model.predict([20, 100]) == pytest.approx([20], abs=0.3)
    with pytest.raises(gmdhgen.GmdhgenError, match="shape"):
        model.predict([[1, 2, 3]])


def test_verify_returns_the_figures(dew_point):
    require_program("cc", "gcc")
    found = gmdhgen.load(dew_point / "model.json").verify(dew_point / "test.csv")
    assert (found["passed"], found["rows"], found["mismatches"]) == (True, 1000, 0)


def test_a_model_is_not_saved_over_its_table(dew_point, tmp_path, one_layer):
    table = shutil.copy(dew_point / "test.csv", tmp_path)
    with pytest.raises(gmdhgen.GmdhgenError, match="is an input"):
        gmdhgen.fit(table, target="atmega328p", method="layered").save(table)


def test_an_unknown_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="did you mean 'max_rrse'"):
        gmdhgen.fit("t.csv", target="atmega328p", max_rse=0.1)
