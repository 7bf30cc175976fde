"""A two-way table gives one row for each cell, and is not taken for columns."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from gmdhgen import GmdhgenError
from gmdhgen.data.sources import open_table
from gmdhgen.options import Reading
from tests.data.test_sources import workbook
from tests.report.pages import commands
from tests.support import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::gmdhgen.GmdhgenWarning")

HEAD, DATA = "rpm\\load,-10,2.5,40\n", "1000,1.5,2,3\n2000,4,5,6.5\n3000,7,8,9\n"
GRID = HEAD + DATA
VALUES = iter([1.5, 2, 3, 4, 5, 6.5, 7, 8, 9])
CELLS = [[row, column, next(VALUES)] for row in (1000, 2000, 3000) for column in (-10, 2.5, 40)]
FORMS = [
    GRID,
    *(GRID.replace("rpm\\load", corner) for corner in ("", "n (1/min)", "T1 \\ p")),
    *(GRID.replace(",", mark) for mark in (";", "\t", "   ", " | ")),
    *(GRID.replace(",", " ").replace("rpm\\load", corner) for corner in ("  ", "rpm \\ load")),
    GRID.replace(",", ";").replace(".", ","),
    GRID.replace("-", "\N{MINUS SIGN}").replace("\n", ",,\r\n"),
    GRID.replace("000,", "000 rpm,"),
    "soc,V at -10C,V at 2.5C,V at 40C\n" + DATA,
    "n,CO2 @ -10 m3/h,CO2 @ 2.5 m3/h,CO2 @ 40 m3/h\n" + DATA,
    "n,T-10,T2.5,T40\n" + DATA,
    "n -10 kPa 2.5 kPa 40 kPa\n" + DATA.replace(",", " "),
    "Map 3, 2024-01-31\n4 cylinders\nSerial,1234\n\n,load (kPa)\n" + GRID + "# the end\n",
    HEAD + "1/min,m3/h,m3/h,m3/h\n" + DATA,
    GRID.replace("3000", f"\nPage 2\n{HEAD}3000"),
    "".join(
        f"{side},{line}\n" for side, line in zip(["", "rpm", "", ""], GRID.split(), strict=True)
    ),
]


def cells(table):
    return table.numbers(table.names).tolist()


@pytest.mark.parametrize("content", FORMS, ids=repr)
def test_forms_of_one_grid(read, content):
    table = read(content, grid="a,b,v")
    assert (table.names, cells(table)) == (["a", "b", "v"], CELLS)


@pytest.mark.parametrize("content", FORMS, ids=repr)
def test_without_the_flag_a_fit_stops(cli, content):
    Path("t.csv").write_text(content, encoding="utf-8")
    done = cli("fit", "t.csv", *QUICK, "-o", "m.json")
    assert done.status == 2
    assert "--grid" in done.err.splitlines()[-1]


@pytest.mark.parametrize(
    "header",
    [
        "t,s1,s2,s3",
        "s1,s2,s3,s4",
        "t,ch0,ch2,ch5",
        "t,p10_mv,p11_mv,p12_mv",
        "t,410nm,435nm,y",
        "410nm,435nm,460nm,485nm",
        "0,1,2,3",
        "t,x1,x2,y",
    ],
)
def test_ordinary_tables_are_no_grids(read, header):
    table = read(f"{header}\n{DATA}")
    assert (table.grid_advice, len(table.names)) == (None, 4)


@pytest.mark.parametrize("header", ["", "id,a,b,c\n"])
@pytest.mark.parametrize("first", ["run{}", "{} V", "09:00:0{}", "2024-01-0{}", "{}"])
def test_a_first_row_that_rises_is_no_line_of_headings(read, header, first):
    rows = "".join(f"{first.format(at)},{at},{at + 5},{at + 20}\n" for at in range(1, 6))
    assert read(header + rows).grid_advice is None


def test_a_model_that_misses_its_columns_names_the_flag(read):
    with pytest.raises(GmdhgenError, match=r"no column 'volts'.*--grid"):
        read("soc,25C,0C,45C\n" + DATA).numbers(["volts"])


def test_a_corner_may_hold_a_number_and_a_heading_a_hyphen(read):
    assert cells(read("0,-10,2.5,40\n" + DATA, grid="a,b,v")) == CELLS
    assert cells(read("n,load-20,load-40\n1,2,3\n", grid="a,b,v")) == [[1, 20, 2], [1, 40, 3]]


@given(
    st.lists(st.integers(-999, 999), min_size=3, max_size=6, unique=True),
    st.sampled_from(["{}", "{} kPa", "V at {}C"]),
    st.sampled_from([",.", ";,", "\t."]),
    st.sets(st.integers(0, 23), max_size=4),
)
def test_any_axis_with_holes(tmp_path_factory, axis, form, marks, holes):
    lines, expected = [["x", *(form.format(each / 10) for each in axis)]], []
    for row in range(4):
        values = {each / 10: row * 6 + at for at, each in enumerate(axis)}
        lines.append([str(row), *("" if v in holes else f"{v}.5" for v in values.values())])
        expected += [[row, each, v + 0.5] for each, v in values.items() if v not in holes]
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("\n".join(marks[0].join(line).replace(".", marks[1]) for line in lines))
    assert cells(open_table(path, Reading(grid="a,b,v"))) == expected


@pytest.mark.parametrize("marks", [";, ", ",. ", ";,\xa0", "\t,\u202f", ";.'", ",.\u2019", ";,_"])
@pytest.mark.parametrize(
    ("axis", "form"),
    [
        ((1000, 2000, 3000), "{}"),
        ((1100, 1200, 1300), "{} rpm"),
        ((-1500, 500, 3000.5), "{}"),
        ((800, 1500, 1_000_000), "V at {} Pa"),
        ((1000, 1200, 1400), "n={}"),
    ],
)
def test_thousands_in_both_axes(read, marks, axis, form):
    def spelled(number):
        return f"{number:,}".replace(",", marks[2]).replace(".", marks[1])

    names = [form.format(spelled(each)) for each in axis]
    lines = [["x", *names], *([name, *map(spelled, (1.5, 20, 1013.2))] for name in names)]
    expected = [[a, b, v] for a in axis for b, v in zip(axis, (1.5, 20, 1013.2), strict=True)]
    content = "\n".join(map(marks[0].join, lines))
    for decimal in (None, {",": "comma", ".": "point"}[marks[1]]):
        assert cells(read(content, grid="a,b,v", decimal=decimal)) == expected


@pytest.mark.parametrize(
    ("head", "axis"),
    [
        ("n 1 000 2 000 3 000", [1000, 2000, 3000]),
        ("  500 1 500 2 500", [500, 1500, 2500]),
        ("n 50 100 200", [50, 100, 200]),
        ("1 100 2000 3000", [100, 2000, 3000]),
        ("n,CO2 400,CO2 600,CO2 800", [400, 600, 800]),
        ("n,bank 1 80,bank 1 100,bank 1 120", [80, 100, 120]),
    ],
)
def test_spaces_that_part_thousands_are_told_from_others(read, head, axis):
    table = read(f"{head}\n{DATA if ',' in head else DATA.replace(',', ' ')}", grid="a,b,v")
    assert [row[1] for row in cells(table)] == axis * 3


def test_a_sheet(tmp_path):
    rows = [["Spark map"], [], [None, None, "-10 bar", "2,5 bar", "40 bar"]]
    rows += [[None, *map(float, line.split(","))] for line in DATA.split()]
    path = workbook(tmp_path / "t.xlsx", Map=rows)
    assert cells(open_table(path, Reading(grid=["a", "b", "v"]))) == CELLS
    assert "--grid" in open_table(path).grid_advice


def decades(rows, steps, sign=1, end=""):
    """A block of a table of t / 25 from -30 to 35."""
    lines = [" ITS-90 Table for type X", f" °C {' '.join(map(str, steps))} {end and '°C'}"]
    lines += ["      Thermoelectric Voltage in mV", " "]
    for row in rows:
        points = [int(row) + sign * step for step in steps]
        values = " ".join(f"{t / 25:6.3f}" for t in points if -30 <= t <= 35)
        lines.append(f"{row:>5} {values} {end and row}")
    return "\n".join([*lines, "", lines[1], "", ""])


UP, DOWN = range(11), range(0, -11, -1)
TRAILER = "*" * 36 + "\n* coefficients\nrange: -30.000, 0.000, 2\n  0.0E+00\n 0.4E-01 0.2E-01 0.1\n"


@pytest.mark.parametrize(
    "content",
    [
        decades([-30, -20, -10, 0], DOWN) + decades([0, 10], UP) + decades([20, 30], UP) + TRAILER,
        decades([-30, -20, -10, 0, 10, 20, 30], range(10)),
        decades([-30, -20, -10, "-0"], UP, -1) + decades([0, 10, 20, 30], UP),
        decades([-30, -20, -10, 0], DOWN[::-1], end="°C") + decades([0, 10, 20, 30], UP, end="°C"),
    ],
    ids=["NIST", "upwards", "unsigned", "labels on both sides"],
)
def test_the_same_name_twice_adds_the_axes(read, content):
    table = read(content.encode("cp1252"), grid="t,t,mv")
    assert (table.names, cells(table)) == (["t", "mv"], [[t, t / 25] for t in range(-30, 36)])
    with pytest.raises(GmdhgenError, match="--grid"):
        read(content.encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "grid", "cause"),
    [
        (GRID, "a,b", "must name"),
        ("a,b,c\n1,2,3\n4,5,6\n", "x,y,v", "no line of headings"),
        ("f,100Hz,500Hz,1kHz\n" + DATA, "a,b,v", "line 2: '3' stands under '1kHz'"),
        (GRID.replace("2000", "2OOO"), "a,b,v", "line 3: '2OOO'"),
        (GRID.replace("2000", "#DIV/0!"), "a,b,v", "line 3: '#DIV/0!'"),
        (GRID.replace("1000", "idle"), "a,b,v", "line 2: 'idle'"),
        (GRID.replace("6.5", "6.5,7"), "a,b,v", "line 3: '7'"),
        (GRID.replace("6.5", "oops"), "a,b,v", "line 3, column 'v'"),
        (GRID.replace(",5,", ",,").replace(",", " "), "a,b,v", "line 3: a cell is blank"),
        ("n,at 1 100,at 1 200,at 1 300\n" + DATA, "a,b,v", "line 1: the space in 'at 1 100' may"),
        (GRID.replace(",", " ").replace("000", " 000"), "a,b,v", "line 2: .* if '1 000' is one"),
        (GRID + GRID, "a,b,v", "line 6: a second grid"),
        ("t,0,1,2\n0,1,2,3\n2,4,5,6\n", "t,t,v", "line 3: t = 2 has the value 4, but 3 on line 2"),
    ],
)
def test_what_is_no_sound_grid_is_refused(read, content, grid, cause):
    with pytest.raises(GmdhgenError, match=cause):
        cells(read(content, grid=grid))


def test_recipes_python_and_the_reports_commands_carry_the_grid(cli, rough_plots):
    Path("t.csv").write_text(GRID)
    Path("plain.csv").write_text("a,b,v\n" + "".join(f"{a},{b},{v}\n" for a, b, v in CELLS))
    recipe = "[models.m]\ntable='t.csv'\ntarget='uno'\neffort='quick'\ngrid=['a','b','v']\n"
    Path("gmdhgen.toml").write_text(recipe + "method='layered'\n")
    assert cli("build").status == 0
    assert json.loads(cli("show", "m.json", "--json").out)["stale"] is False
    model = gmdhgen.load("m.json")
    plain = model.predict("plain.csv", grid="a,b,v").tolist()
    assert model.predict("t.csv", grid=["a", "b", "v"]).tolist() == plain
    cli("report", "m.json", "t.csv", "--grid", "a,b,v")
    assert cli(*commands(Path("m.html"), "fit")[0]).status == 0
    assert gmdhgen.load("again/m.json").predict("plain.csv").tolist() == plain
