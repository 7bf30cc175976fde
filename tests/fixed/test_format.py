"""A stored fixed-point model means the same in every release."""

import numpy as np
import pytest

import gmdhgen
from tests.support import ROOT, read_table

SAMPLE = ROOT / "tests/formats/fixed-v1.json"


@pytest.mark.filterwarnings("ignore:.*rows lie outside")
def test_a_model_of_format_version_1_opens_whole_and_answers_as_it_did(tmp_path, run_c):
    model = gmdhgen.load(SAMPLE)
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == SAMPLE.read_text()

    x, answers = (
        each.astype(np.float32) for each in read_table(SAMPLE.with_suffix(".answers.csv"))
    )
    model.export(tmp_path, "m")
    assert model.predict(x).tolist() == answers.tolist()
    assert run_c(tmp_path, x, "m_predict(x)")[0].tolist() == answers.tolist()
