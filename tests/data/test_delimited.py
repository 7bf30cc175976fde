"""Reading plain rows in bulk changes the speed and nothing else."""

import warnings
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gmdhgen import GmdhgenError
from gmdhgen.data.delimited import DelimitedText
from gmdhgen.data.sources import open_table
from gmdhgen.options import Reading

ODD_CELLS = [
    *("", " ", "NA", "nan", "+nan", "inf", "1e999", "#N/A", "# 1", "-200", "oops", "é", "1_0"),
    *(
        "1.5",
        "1,5",
        "1.234",
        "1,234",
        " 7 ",
        "1\xa0234",
        "\N{MINUS SIGN}2",
        "0x1F",
        "1d3",
        "1\x0c2",
    ),
    *('"3"', '"a\nb"', '"', "\n", "\n\n\n\n\n\n", "\r", "\t", ";", "\0", "31.01.2024", "1\x1c"),
]


def outcome(path, reading):
    with warnings.catch_warnings(record=True, action="always") as notices:
        try:
            table = open_table(path, reading)
        except GmdhgenError as error:
            return str(error)
    columns = [(column.labels(), column.word_rows.tolist()) for column in table.columns]
    return columns, table.lines.tolist(), [str(notice.message) for notice in notices]


@settings(max_examples=250)
@given(
    delimiter=st.sampled_from(",;\t "),
    fraction=st.sampled_from(["", ".25", ",25"]),
    first=st.sampled_from(["1", "", "a.b,c", "31.01.2024"]),
    odd=st.dictionaries(st.integers(9, 89), st.sampled_from(ODD_CELLS), max_size=3),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    decimal=st.sampled_from([None, None, "point", "comma"]),
)
def test_as_row_by_row(tmp_path_factory, delimiter, fraction, first, odd, end, decimal):
    cells = [odd.get(at, f"{at}{fraction}" if at % 3 else first) for at in range(90)]
    rows = ["abc", *(cells[at : at + 3] for at in range(0, 90, 3))]
    path = tmp_path_factory.getbasetemp() / "bulk.csv"
    path.write_bytes(end.join(map(delimiter.join, rows)).encode())
    reading = Reading(delimiter=delimiter, decimal=decimal, missing=-200, encoding="utf-8")
    with patch("gmdhgen.data.cells._BLOCK_CELLS", 6), patch("gmdhgen.data.layout._HEAD_ROWS", 5):
        in_bulk = outcome(path, reading)
        with patch.object(DelimitedText, "plain_blocks", return_value=()):
            assert outcome(path, reading) == in_bulk


def test_a_long_log_is_read_in_bulk_and_keeps_its_lines(tmp_path):
    values = np.arange(30_000) / 4
    rows = [f"31.01.2024;{value};1\n".replace(".", ",").replace(",", ".", 2) for value in values]
    rows[20_000] += "\n"
    (tmp_path / "t.csv").write_text("day;a;b\n" + "".join(rows))
    with patch("numpy.loadtxt", wraps=np.loadtxt) as loadtxt:
        table = open_table(tmp_path / "t.csv")
    assert loadtxt.call_count >= 3
    assert np.array_equal(table.numbers(["a"]).ravel(), values)
    assert table.lines.tolist() == [*range(2, 20_003), *range(20_004, 30_003)]
    assert set(table.column("day").labels()) == {"31.01.2024"}
