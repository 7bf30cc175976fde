"""Bad input gets one line that names the cause, exit status 2, and no file written."""

import json

import pytest

from tests.support import QUICK

GOOD = "a,b,y\n" + "".join(f"{n},{n * n % 7},{n - 3}\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["empty"]),
        ("a,b,y\n", ["no rows"]),
        ("a,y\n1,2\n2,3\n", ["2 rows"]),
        (GOOD + "1,oops,3\n", ["line 14", "'b'", "'oops' is not a number"]),
        (GOOD + "1,2,-inf\n", ["line 14", "'y'", "not a finite number"]),
        (GOOD + "1e39,2,3\n", ["line 14", "'a'", "too large"]),
        (GOOD + "1,2\n", ["line 14", "2 cells", "3 columns"]),
        (GOOD + "1,2,3,4\n", ["line 14", "4 cells", "3 columns"]),
        (GOOD.replace("a,b", "a,a"), ["two columns", "'a'"]),
        (GOOD.replace("a,b", "a,"), ["column 2 has no name"]),
        (GOOD.replace(",", ":"), ["one column", "--delimiter"]),
        ("a,b,y\n" + "1,?,3\nNA,2,3\n" * 9, ["every row has a missing value"]),
        (bytes(range(256)), ["neither", "--encoding"]),
        (b"PK\x03\x04 cut short", ["not an .xlsx file"]),
    ],
)
def test_tables(cli, tmp_path, content, words):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cli("build", "t.csv", *QUICK).refused("t.csv", *words)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--max-time 0.5", ["--max-time", "needs a unit"]),
        ("--max-time 2h", ["--max-time", "unknown unit"]),
        ("--max-time 1ms --max-cycles 9", ["not both"]),
        ("--max-rrse 0", ["above zero"]),
        ("--max-rrse nan", ["cannot read"]),
        ("--max-abs-error 1%", ["%FS", "--max-rel-error"]),
        ("--max-rel-error 1%", ["near zero", "--rel-floor"]),
        ("--rel-floor 1", ["needs --max-rel-error"]),
        ("--weight 2", ["between 0 and 1"]),
        ("--clock 8", ["8MHz"]),
        ("--predict yy", ["did you mean 'y'"]),
        ("--encoding klingon", ["--encoding", "unknown"]),
        ("--encoding hex", ["--encoding", "unknown"]),
        ("--delimiter ab", ["--delimiter", "one character"]),
        ("--missing=-200,-999", ["--missing", "once for each value"]),
        ("--arithmetic fixed16 --scale bb=1", ["--scale", "did you mean 'b'"]),
        ("--header 99", ["--header"]),
        ("--inputs a,y", ["is the output"]),
        ("--ignore a,b", ["no input"]),
        ("--ignore c", ["no column 'c'"]),
        ("--range a=5:1", ["low to high"]),
        ("--range a=5", ["COLUMN=0:100"]),
        ("--range c=0:1", ["'c' is no input"]),
        ("--folds 1", ["--folds"]),
        ("--folds 13", ["cannot fill 13 folds"]),
        ("--folds 3 --validation t.csv", ["not both"]),
        ("--validation absent.csv", ["absent.csv", "cannot read"]),
        ("--seed -1", ["--seed"]),
        ("--name 2nd", ["--name"]),
        ("--out-dir t.csv", ["not a folder"]),
        ("--target atmega328q", ["did you mean"]),
        ("--method best", ["--method"]),
        ("--max-rr 1%", ["unrecognized"]),
    ],
)
def test_flags(cli, tmp_path, flags, words):
    (tmp_path / "t.csv").write_text(GOOD)
    assert cli("build", "t.csv", *QUICK, *flags.split()).refused(*words)


def test_no_output_replaces_an_input(cli, tmp_path):
    for name in ("t.csv", "t.c"):
        (tmp_path / name).write_text(GOOD)
    (tmp_path / "link.json").symlink_to("t.csv")
    assert cli("fit", "t.csv", *QUICK, "-o", "link.json").refused("is an input")
    assert cli("build", "t.csv", *QUICK, "--validation", "t.c").refused("is an input")
    assert (tmp_path / "t.csv").read_text() == (tmp_path / "t.c").read_text() == GOOD


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], ["damaged"]),
        (lambda text: "[]", ["not a model file"]),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99', 1), ["upgrade"]),
        (lambda text: text.replace('"chosen"', '"picked"'), ["picked"]),
        (lambda text: json.dumps(json.loads(text) | {"chosen": 500}), ["no point 500"]),
        (lambda text: text.replace("= input 1", "= input 7"), ["beyond the 2 inputs"]),
        (lambda text: text.replace("= mul v", "= mul v99"), ["invalid operation", "front["]),
        (lambda text: text.replace("= add ", "= system "), ["invalid operation"]),
    ],
)
@pytest.mark.parametrize("command", ["show", "export"])
def test_model_files(cli, dew_point, tmp_path, command, damage, words):
    (tmp_path / "m.json").write_text(damage((dew_point / "model.json").read_text()))
    assert cli(command, "m.json").refused("m.json", *words)
