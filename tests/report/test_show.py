"""The front and the equations that `show` prints."""

import json
import math
import re

import numpy as np
import pytest

from gmdhgen.emit.knots import shown_tables
from gmdhgen.ir.simulate import simulate
from gmdhgen.model.file import read_model
from tests.report.conftest import CLASSES
from tests.support import ROOT, write_table


def paragraph(shown, heading):
    lines = shown.partition(f"\n{heading}")[2].partition("\n\n")[0].splitlines()[1:]
    return [line.strip() for line in lines]


def test_the_front_is_numbered_from_one_with_the_chosen_point_marked(cli, dew_point):
    stored = json.loads((dew_point / "model.json").read_text())
    _, *rows, advice = paragraph(cli("show", dew_point / "model.json").out, "The shortlist")
    assert len(rows) == len(stored["front"])
    for at, (row, point) in enumerate(zip(rows, stored["front"], strict=True)):
        assert re.match(rf"(\* +)?{at + 1} .*\({point['cost']['cycles']} cycles\)", row)
        assert row.startswith("*") == (at == stored["chosen"])
        keeps = point["errors"]["rrse"] <= 0.005 and point["cost"]["cycles"] <= 4000
        assert row.endswith("not met") != keeps
    assert advice.endswith(f"gmdhgen export {dew_point}/model.json --point N")


def test_another_point_can_be_shown(cli, dew_point):
    first = json.loads(cli("show", dew_point / "model.json", "--point=1", "--json").out)
    assert (first["met"], first["muls"], len(first["equations"])) == (False, 0, 1)
    assert cli("show", dew_point / "model.json", "--point=0").refused("no point 0")


def test_a_classifiers_front_has_only_the_recalls_with_a_limit(cli, classifier):
    shown = cli("show", classifier / "classes.json").out
    heads = re.split("  +", paragraph(shown, "The shortlist")[0])
    assert heads == ["point", "time", "error rate", f"recall of {CLASSES[2]}", "flash", "budget"]
    assert [line.split("  ")[0] for line in paragraph(shown, "Notation")] == [
        "P(...)",
        "cut above v",
    ]


# What the notation says, in Python's own integers.
NOTATION = {
    "mul16": lambda a, b: a * b // 2**16,
    "mul32": lambda a, b: a * b // 2**32,
    "clamp": lambda a, low, high: min(max(a, low), high),
    "round": lambda v: int(math.copysign(math.floor(abs(float(v)) + 0.5), v)),
    "float32": np.float32,
}


@pytest.mark.parametrize("arithmetic", ["fixed16", "fixed32"])
def test_integer_equations_read_by_their_notation_give_what_predict_gives(
    cli, fixed_models, arithmetic
):
    model = fixed_models / f"{arithmetic}.json"
    shown = cli("show", model).out
    equations, notation = ("\n".join(paragraph(shown, each)) for each in ("Equations", "Notation"))
    for sign in ("mul16(", "mul32(", "clamp(", "round(", ">>"):
        assert (sign in equations) == (sign in notation)

    x = np.random.default_rng(0).uniform((-30, -20), (80, 130), (300, 2))
    x[:20, 0] = np.arange(-10, 10) / 4 + 0.125  # halves of a count of 0.01
    write_table("x.csv", t_c=x[:, 0], rh=x[:, 1])
    code = compile(re.sub(r"\* (\d[\d]*[.e][\d.e+-]*)", r"* float32(\1)", equations), "", "exec")
    evaluated = []
    for t_c, rh in x.astype(np.float32):
        exec(code, names := {**NOTATION, "t_c": t_c, "rh": rh})
        evaluated.append(names["dew_c"])
    assert evaluated == [*map(np.float32, cli("predict", model, "x.csv").out.split()[1:])]


def test_a_table_on_a_floats_bits_has_its_knots_in_the_inputs_units():
    model = read_model(ROOT / "tests/formats/inside-bits-v1.json")
    [shown] = shown_tables(model.point.program, model.signature)
    [knots] = shown.knots
    assert shown.operands[0].column.name == "volts"
    assert knots[[0, 8, 16]] == pytest.approx([2**-10, 2**-9, 2**-8], rel=1e-4)
    volts = np.geomspace(0.001, 10, 50, dtype=np.float32)
    answers = simulate(model.point.program.core, volts[:, None], "ieee")
    assert shown.at(volts) == pytest.approx(answers, abs=0.02)
