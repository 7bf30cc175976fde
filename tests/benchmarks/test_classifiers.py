import numpy as np
import pytest

from benchmarks.classifiers.tables import Arff


def test_each_row_is_held_out_once_and_never_fitted_to(tmp_path):
    """Only the rows of one fold are of the kind c, so a model that never saw them misses them."""
    rows = [f"{kind},{kind}" for kind in "aaaaabbbbc" * 5]
    header = "@relation r\n@attribute hint {a,b,c}\n@attribute kind {a,b,c}\n@DATA\n% a comment\n"
    (tmp_path / "t.arff").write_text(header + "\n".join(rows) + "\n\n")
    table = Arff(tmp_path / "t.arff")
    assert table.accuracy(np.count_nonzero) == 100
    assert table.own_accuracy(folds=2) == pytest.approx(90)
