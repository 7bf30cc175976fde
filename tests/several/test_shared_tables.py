"""An output that is another at a shifted or mirrored input reads that one's table."""

import numpy as np
import pytest

import gmdhgen
from gmdhgen.chips.target import load_target
from gmdhgen.data.dataset import Dataset
from gmdhgen.ir.assembly import whole_program
from gmdhgen.ir.axes import Axis, bits_of
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import answers
from gmdhgen.ir.tables import Table, float_table
from gmdhgen.model.budget import Budget
from gmdhgen.model.front import Basis
from gmdhgen.selection.evaluator import Evaluator, Job
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.sharing import Earlier
from gmdhgen.selection.shifts import shifted_outputs
from gmdhgen.signature import Column, Signature
from gmdhgen.testing import CompiledModel


def cam(turns):
    """It has no symmetry of its own."""
    return 900 * np.sin(2 * np.pi * turns) + 250 * np.cos(4 * np.pi * turns + 0.5)


def test_three_phases_of_an_angle_have_one_table(tmp_path, tables_only):
    def phases(x):
        return cam(x / 360), cam(x / 360 - 1 / 3), cam(x / 360 + 1 / 3)

    options = {"types": dict.fromkeys("xabc", "int16"), "wrap": {"x": 360}, "max_abs_error": 6}
    model = gmdhgen.fit(phases, predict="a,b,c", target="uno", effort="quick", **options)
    x = np.arange(-500, 500)
    assert model.met
    assert np.abs(CompiledModel(model).predict_fixed(x[:, None]).T - phases(x)).max() <= 6
    source = model.export(tmp_path, "m")[1].read_text()
    assert source.count("m_curve1(") == 4
    assert "m_curve2" not in source


def first_output(period, type):
    """A table of the cam from 100 to 1123, in straight pieces of 8."""
    builder, knots = Builder(), cam((100 + 8 * np.arange(129)) / period)
    if type:
        table = Table(
            type, (Axis("even", 100, 3, 8, (128,)),), 1, tuple(knots.round().astype(int).tolist())
        )
        at = builder.clamp(builder.input(0, type), 100, 1123)
    else:
        axis = Axis("even", int(bits_of(1024.0)), 16, 23, (128,))
        table = float_table((axis,), np.c_[knots[:-1], np.diff(knots)])
        at = builder.add(builder.input(0), builder.constant(924.0))
    return builder.finish(builder.look_up(table, at))


@pytest.mark.parametrize("type", ["i16", None])
@pytest.mark.parametrize(
    ("period", "second", "is_shared"),
    [
        (1024, lambda x: cam(x / 1024 + 0.25), True),
        (1024, lambda x: cam(x / 1024 + 0.5), True),
        (700, lambda x: cam(x / 700 - 0.3), True),
        (3000, lambda x: cam((1223 - x) / 3000), True),
        (1024, lambda x: cam(0.125 - x / 1024), True),
        (1024, lambda x: 1.02 * cam(x / 1024 + 0.25), False),
        (3000, lambda x: cam(x / 3000 + 0.1), False),
    ],
)
def test_a_shift_or_a_mirror_is_found_on_the_rows(period, second, is_shared, type):
    x, scale, arithmetic = np.arange(100.0, 1124), type and 1.0, "fixed16" if type else "float32"
    signature = Signature(
        (Column("x", (100, 1123), (100, 1123), scale=scale, type=type),),
        (Column("y", (-1200, 1200), scale=scale, type=type),),
    )
    first, rows = first_output(period, type), Dataset(x[:, None], second(x))
    goal = Goal(Budget(max_abs_error=4), load_target("uno"), earlier=Earlier(((first,),)))
    judge = Evaluator(signature, goal, rows, rows, Basis("training", len(x)), arithmetic)
    found = [point for point in shifted_outputs(Job(judge, "quick", (0,))) if goal.accepts(point)]
    assert bool(found) == is_shared
    for point in found:
        both = whole_program([first, point.program.core], signature, arithmetic)
        assert both.core.table_bytes == first.table_bytes
        assert np.abs(answers(point.program, rows.x, "ieee") - rows.y).max() <= 4
