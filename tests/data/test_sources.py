"""A table reads to the same numbers however it was saved, or is refused with the cause."""

import warnings
from datetime import datetime
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from gmdhgen import GmdhgenError, GmdhgenWarning
from gmdhgen.data.cells import _numbers
from gmdhgen.data.delimiter import delimiter_of
from gmdhgen.data.sources import open_table
from gmdhgen.options import Reading
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")

NAMES = ["t_°C", "d_µm", "y"]
ROWS = [[20.5, -3, 0.001], [21, 4.25, 1e-7], [-22.75, 5, 1234.5]]
CLEAN = "t_°C,d_µm,y\n20.5,-3,0.001\n21,4.25,1e-7\n-22.75,5,1234.5\n"
HEADER, _, DATA = CLEAN.partition("\n")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = "% a comment\n@RELATION r\n@attribute 'a b' REAL\n@attribute\tn integer\n"


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        *(CLEAN.replace(",", mark) for mark in (";", "\t", " ", "    ", ", ", " ; ", " | ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n\n", "\n,,\n", "\n  \n")),
        *(GERMAN.replace(";", mark) for mark in (";", "; ", "\t", "  ")),
        GERMAN.replace(";", "\t").encode("utf-16"),
        ("sep=;\n" + GERMAN).encode("cp1252"),
        '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        "Rig 4\n\n" + CLEAN,
        "Rig 4, run 7, March\n" + CLEAN,
        "Serial,1234\nRate,10,Hz\nStarted,2024-01-31,10:00\n" + CLEAN,
        "Inputs,,Output\n" + CLEAN,
        "# one, two, three\n" + CLEAN + "# the end\n",
        "# made by savetxt\n# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        *(f"{HEADER}\n{units}\n{DATA}" for units in ("°C,µm,-", "[K],[x],[y]", "degC,um,")),
        *(f"{HEADER}\n{units}\n{DATA}" for units in ("Celsius,sccm,x", "1,1/s,-", "gal/min,mph,x")),
        *(f"Title\n{HEADER}\n{units}\n{DATA}" for units in ("kPa,m/s,1", "V,V,V", "V,mA,widgets")),
        f"{HEADER}\n# 1,2,3\n{DATA}",
        f"{HEADER},remark\n{DATA}",
        f"id,{HEADER}\n" + "".join(f"#{n},{row}\n" for n, row in enumerate(DATA.split())),
        f"run,{HEADER}\n" + "".join(f"a,{row}\n" for row in DATA.split()) + "Total,18,6,1234\n",
        f"note,{HEADER}\n" + "".join(f'"two\nlines, ""q""",{row}\n' for row in DATA.split()),
    ],
    ids=repr,
)
def test_forms_of_one_table(read, content):
    assert read(content).numbers(NAMES).tolist() == ROWS


@settings(max_examples=75)
@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**6), 10**6)] * 3), min_size=2, max_size=40),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    padding=st.sampled_from(["", " ", "   "]),
    title=st.sampled_from(["", "Rig 4: a test, by day\n", "# a b c\n#\n", "Log\n\n"]),
    units=st.booleans(),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_forms_combine(tmp_path_factory, rows, marks, padding, title, units, end, encoding):
    values = (np.array(rows) / 100).tolist()
    cells = [[repr(value).replace(".", marks[1]) for value in row] for row in values]
    lines = [NAMES, *[["°C", "µm", "%"]] * units, *cells]
    text = title + "".join((marks[0] + padding).join(line) + "\n" for line in lines)
    path = tmp_path_factory.getbasetemp() / "forms.csv"
    path.write_bytes(text.replace("\n", end).encode(encoding))
    assert open_table(path).numbers(NAMES).tolist() == values


@given(st.text("12.,;-\t \n\r\"#a?@{}'\0", max_size=60), st.sampled_from(["", ARFF + "@data\n"]))
@settings(max_examples=150)
def test_any_text_is_read_or_refused(tmp_path_factory, text, start):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((start + text).encode())
    try:
        table = open_table(path)
    except GmdhgenError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(len(column.values) == len(table.lines) > 0 for column in table.columns)


@pytest.mark.parametrize("title", ["", "Rig 4\n", "# started at noon\n"])
def test_without_a_header_the_columns_are_numbered(read, title):
    table = read(title + DATA)
    assert (table.names, table.numbers(table.names).tolist()) == (["1", "2", "3"], ROWS)


@given(
    st.lists(st.sampled_from(["%", "°", "µ", "t_°C", "Größe", "m²", "€", "BMP280"]), unique=True),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_few_letters_tell_the_encoding(tmp_path_factory, names, encoding):
    path, names = tmp_path_factory.getbasetemp() / "letters.csv", [*names, "y"]
    path.write_bytes((",".join(names) + "\n" + ",".join("1" * len(names))).encode(encoding))
    assert open_table(path).names == names


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_such_letter_may_stand_far_down(read, encoding):
    text = "x,unit\n" + "1.2345678901,millimetres\n" * 10_000 + "2,µm\n"
    assert read(text.encode(encoding)).column("unit").labels()[-1] == "µm"


def test_a_first_row_with_gaps_is_data_and_not_units(read):
    table = read(f"{HEADER}\nNA,NA,NA\n,,3\n{DATA}")
    assert table.lines.tolist() == [2, 3, 4, 5, 6]


def test_a_table_of_words_has_its_header_first(read):
    table = read("Title\nsky,wind\nsunny,weak\nrain,strong\nrain,weak\n")
    assert table.column("sky").labels() == ["sunny", "rain", "rain"]


def test_cells_that_a_wrong_delimiter_joins_are_not_left_out_as_text(read):
    table = read("T, K;U, V\n1,5;-1,25\n2,5;2,25\n", delimiter=",")
    assert table.columns[1].is_numeric
    with pytest.raises(GmdhgenError, match=r"line 2.*'5;-1'.*--delimiter"):
        table.numbers(table.names)


def test_a_remark_of_two_lines_may_stand_beside_decimal_commas(read):
    assert read('n;a\n"two\nlines";1,5\nok;2,5\n').numbers(["a"]).tolist() == [[1.5], [2.5]]


def test_a_decimal_comma_may_first_appear_far_down(read):
    assert read("a;b\n" + "1;2\n" * 20_000 + "1,5;2\n").numbers(["a"])[-1] == 1.5


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (f"{HEADER}\n°C,µm,-\n{DATA}", "line 1 as the header and line 2 as units"),
        (f"{HEADER}\nfoo,bar,baz\n{DATA}", "line 2 as the header and line 1 as a title"),
        (f"{HEADER}\n\nfoo,bar,baz\n{DATA}", "line 3 as the header and line 1 as a title"),
        (f"{HEADER}\n#1,2,3\n{DATA}", "1 row marked #"),
        ("a;b\n1.234;2.345\n", "'1.234' may have a decimal mark or a thousands separator"),
    ],
)
def test_what_could_be_meant_otherwise_gets_a_notice(read, content, notice):
    with pytest.warns(GmdhgenWarning, match=notice):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause", "reading", "first_column"),
    [
        ("a\tb\n1,234\t5\n", "line 2: '1,234' may", {"decimal": "comma"}, [1.234]),
        ("a\tb\n1,234\t5\n", "--decimal", {"decimal": "point"}, [1234]),
        ("a;b\n1.234,5;1,5\n", "thousands", {"decimal": "comma"}, [1234.5]),
        ("a;b\n1.234;1,5\n", "line 2, column 'a'", {"decimal": "comma"}, [1234]),
        ("a\n1,5\n2,5\n", "--delimiter", {"delimiter": ";"}, [1.5, 2.5]),
        ("a b\tc\n1 2\t3\n1 2\t3\n", "no column 'a'", {"delimiter": "space"}, [1, 1]),
        ("Set to 5\n" * 400 + "a;b\n1;2\n", "--header", {"header": 401}, [1]),
        ("a,400,500\n1,2,3\n4,5,6\n", "no column 'a'", {"header": 1}, [1, 4]),
        ("a,b\nfoo,bar\n1,2\n", "no column 'a'", {"header": 1}, [1]),
        ("a,b\n1,2\n".encode("utf-32"), "--encoding", {"encoding": "utf-32"}, [1]),
    ],
)
def test_a_flag_settles_an_ambiguous_file(read, content, cause, reading, first_column):
    with pytest.raises(GmdhgenError, match=cause):
        read(content).numbers(["a"])
    assert read(content, **reading).numbers(["a"]).ravel().tolist() == first_column


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + CLEAN.replace("y", "z"), "line 5, column 't_°C'"),
        (CLEAN + "sensor reset\n" + DATA, "line 5: 1 cell"),
        (CLEAN + "1,5,2,3\n", "line 5: 4 cells"),
        (f"{HEADER},,\n{DATA}1,5,2,3,\n", "line 5: 4 cells"),
        (f"{HEADER}\n" + "".join(f"r,{row}\n" for row in DATA.split()), "line 2: 4 cells"),
        ("t (C)  p (kPa)\n1 2\n3 4\n", "line 2: 2 cells"),
        (f'{HEADER},n\n1,2,3,"5 inch\n1,2,3,\n1,2,3,\n', "line 2: a quote opens"),
    ],
)
def test_damage_is_refused_with_its_line(read, content, cause):
    with pytest.raises(GmdhgenError, match=cause):
        read(content).numbers(NAMES)


def test_a_sheet_follows_the_same_rules(tmp_path):
    noon = datetime(2024, 1, 31, 12)
    rows = [["Rig 4"], [], [None, "when", *NAMES], [None, None, "°C", "µm", "-"]]
    rows += [[None, noon, *row] for row in ROWS]
    rows[5] += [None, "check this"]
    path = workbook(tmp_path / "t.xlsx", Notes=[["Read me"]], Run=rows, Other=[["a"], [1]])
    with pytest.warns(GmdhgenWarning, match="first of the sheets 'Run', 'Other'"):
        table = open_table(path)
    assert (table.numbers(NAMES).tolist(), table.lines.tolist()) == (ROWS, [5, 6, 7])
    assert not table.column("when").is_numeric
    assert open_table(path, Reading(sheet="other")).names == ["a"]
    with pytest.raises(GmdhgenError, match="did you mean 'Run'"):
        open_table(path, Reading(sheet="Runs"))


def test_strict_open_xml_is_named_as_the_cause(tmp_path):
    usual = ZipFile(workbook(tmp_path / "usual.xlsx", Run=[NAMES, *ROWS]))
    old, new = (
        b"schemas.openxmlformats.org/officeDocument/2006",
        b"purl.oclc.org/ooxml/officeDocument",
    )
    with usual, ZipFile(tmp_path / "t.xlsx", "w") as strict:
        for name in usual.namelist():
            strict.writestr(name, usual.read(name).replace(old, new))
    with pytest.raises(GmdhgenError, match="Strict Open XML"):
        open_table(tmp_path / "t.xlsx")


def test_numbers_that_a_format_types_are_not_regrouped_by_the_decimal_flag(read, tmp_path):
    assert read(ARFF + "@data\n1.234,2\n", decimal="comma").numbers(["a b"]).item() == 1.234
    path = workbook(tmp_path / "t.xlsx", Run=[["a", "b"], [1.234, "1.234,5"], [1e-7, "2,5"]])
    table = open_table(path, Reading(decimal="comma"))
    assert table.numbers(["a", "b"]).tolist() == [[1.234, 1234.5], [1e-7, 2.5]]


def test_arff_keeps_declared_values_and_gaps(read):
    header = ARFF + "@attribute day date 'yyyy-MM-dd'\n@attribute c { NA,'it\\'s so', 7}\n@DATA\n"
    table = read(header + "1.5, 2.5, '2024-01-31', 'it\\'s so' % note\n?,3,?,NA\n{1 4, 2 ?}\n")
    assert np.array_equal(table.numbers(["a b", "n"]), [[1.5, 2.5], [np.nan, 3], [0, 4]], True)
    assert table.column("c").declared == ("NA", "it's so", "7")
    assert table.column("c").labels() == ["it's so", "NA", "NA"]
    assert [column.is_numeric for column in table.columns] == [True, True, False, False]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("", "no @data"),
        ("@attribute b relational\n", "line 5: expected"),
        ("@data\n1,2\n1\n", "line 7: 1 value for 2"),
        ("@data\n1,2,{5}\n", "line 6: a weighted row"),
        ("@data\n{2 1}\n", "line 6"),
        ("@data\n1,2\n1,x\n", "line 7, column 'n'"),
        ("@attribute c {a,b}\n@data\n1,2,A\n", "line 7: 'A' is no declared value"),
    ],
)
def test_damaged_arff(read, rest, cause):
    with pytest.raises(GmdhgenError, match=cause):
        read(ARFF + rest).numbers(["n"])


@pytest.mark.parametrize("name", ["iris", "vote", "dermatology", "segment"])
def test_wekas_own_files_read_as_scipy_reads_them(name):
    from scipy.io.arff import loadarff

    if not (path := ROOT.parent / f"shared/data/bayes/{name}.arff").exists():
        pytest.skip("../shared is absent")
    with warnings.catch_warnings(action="error"):
        table = open_table(path)
    expected, _ = loadarff(path)
    assert table.names == list(expected.dtype.names)
    for name, column in zip(table.names, table.columns, strict=True):
        if column.declared is None:
            assert np.array_equal(column.values, expected[name], equal_nan=True)
        else:
            assert [label or "?" for label in column.labels()] == list(expected[name].astype(str))


@pytest.mark.parametrize("delimiter", ",;\t| ")
@given(data=st.data())
def test_the_delimiter_of_a_table_of_numbers_is_found(delimiter, data):
    mark = data.draw(st.sampled_from("." if delimiter == "," else ".,"))
    number = st.integers(-2000, 2000).map(str) | st.floats(-1e4, 1e4).map("{:.3f}".format)
    width = data.draw(st.integers(2, 4))
    rows = data.draw(st.lists(st.lists(number, min_size=width, max_size=width), min_size=2))
    lines = [delimiter.join(row).replace(".", mark) for row in ["abcd"[:width], *rows]]
    assert delimiter_of(lines) == delimiter


def test_only_finite_decimal_numbers_are_numbers():
    cells = ["1", "1_2", "inf", " 2.5 ", "", "x", "1e999", "-3e2"]
    assert np.nan_to_num(_numbers(cells, "."), nan=9).tolist() == [1, 9, 9, 2.5, 9, 9, 9, -300]
