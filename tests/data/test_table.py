import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gmdhgen.data.dataset import choose_columns
from gmdhgen.data.table import Table
from gmdhgen.options import FitOptions
from tests.support import write_table


@pytest.mark.parametrize(
    "text",
    [
        "a,°b\n1,2.5\n3,-4e1",
        "\ufeffa,°b\r\n1,2.5\r\n3,-40\r\n",
        '"a", "°b"\n"1", 2.5\n\n 3 ,-40\n,\n',
        "°b,when,a\n2.5,noon,1\n-40,,3\n",
    ],
)
def test_spellings_of_one_table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert Table(tmp_path / "t.csv").numbers(["a", "°b"]).tolist() == [[1, 2.5], [3, -40]]


@given(arrays(float, (5, 2), elements=st.floats(-1e38, 1e38)))
def test_numbers_read_back_exactly(tmp_path_factory, values):
    path = write_table(tmp_path_factory.getbasetemp() / "t.csv", a=values[:, 0], b=values[:, 1])
    assert np.array_equal(Table(path).numbers(["a", "b"]), values)


@pytest.mark.parametrize(
    ("options", "inputs", "output"),
    [
        ({}, "abc", "d"),
        ({"predict": "b"}, "acd", "b"),
        ({"inputs": ["c", "a"]}, "ca", "d"),
        ({"ignore": ["a", "d"]}, "b", "c"),
        ({"group": "a"}, "abc", "d"),
    ],
)
def test_choice_of_columns(tmp_path, options, inputs, output):
    table = Table(write_table(tmp_path / "t.csv", {name: [1] for name in "abcd"}))
    assert choose_columns(table, FitOptions(target="", **options)) == (list(inputs), output)
