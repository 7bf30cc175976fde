"""The advice on a missed budget, followed."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.advice import advice_in
from gmdhgen.cli import flags
from gmdhgen.cli.commands import parsed
from gmdhgen.model.file import judged, read_model
from gmdhgen.pipeline.output_options import budget_for
from gmdhgen.selection.advice import advice
from gmdhgen.selection.nearest_budget import nearest_budgets
from tests.support import QUICK, ROOT, write_table

MODELS = {
    name: read_model(ROOT / f"tests/formats/{name}-v1.json")
    for name in ("model", "fixed", "outputs", "classifier")
}
ERROR_LIMITS = ["--max-rrse=0.01%", "--max-rmse=0.001", "--max-abs-error=0.02"]
CLASS_LIMITS = ["--max-error-rate=0.1%", "--min-recall={}=100%"]
COST_LIMITS = ["--max-time=9us", "--max-flash=300", "--max-ram=3"]


def with_limits(model, words):
    options = flags.fit_options(parsed(["fit", "t.csv", "--target=uno", "-om.json", *words]))
    budget = budget_for(options, model.signature, model.target.clock_hz)
    return judged(replace(model, budget=budget))


def check_nearest_budgets(model, words):
    ways = nearest_budgets(with_limits(model, words))
    assert ways
    for more in ways:
        assert any(map(with_limits(model, words + more).is_met_by, model.front))


@given(st.sampled_from([*MODELS]), st.data())
def test_a_point_of_the_shortlist_meets_each_nearest_budget(name, data):
    model = MODELS[name]
    limits = CLASS_LIMITS if name == "classifier" else ERROR_LIMITS
    given = data.draw(st.lists(st.sampled_from(limits + COST_LIMITS), min_size=1, unique=True))
    words = [word.format(*model.signature.output.labels) for word in given]
    words += ["--family=bayes"] * (name == "classifier")
    assume(not any(map(with_limits(model, words).is_met_by, model.front)))
    check_nearest_budgets(model, words)


def test_integers_are_advised_for_a_float_model_that_flushes():
    model = read_model(ROOT / "tests/formats/flush-v1.json")
    assert model.point.program.core.count("flush")
    *_, helpful = advice(with_limits(model, ["--max-rrse=1%", "--max-cycles=100"]))
    assert helpful.startswith("Most likely to help: --arithmetic fixed16")


@pytest.mark.parametrize("name", ["rmse", "rrse"])
@pytest.mark.parametrize("share", [0.5, 1.01])
def test_a_small_tables_nearest_budget_holds_the_cautious_end(name, share):
    model = read_model(ROOT / "tests/formats/distilled-v1.json")
    least = min(getattr(point.errors, name) for point in model.front)
    words = [f"--max-{name}={share * least}"]
    assert not any(map(with_limits(model, words).is_met_by, model.front))
    check_nearest_budgets(model, words)


@pytest.mark.parametrize(
    ("limits", "change"),
    [
        ("--max-abs-error=0.1 --type=y=uint8", "--scale y="),
        ("--max-abs-error=0.6 --type=y=uint8 --polynomial --max-cycles=150", "--no-polynomial"),
    ],
)
def test_the_last_lines_lead_to_a_budget_that_is_met(cli, limits, change):
    x = np.arange(64)
    write_table("t.csv", x=x, y=20 * np.sin(x / 7) + 20)
    command = ["fit", "t.csv", *QUICK, "--type=x=uint8", *limits.split(), "-o", "m.json"]
    missed = cli(*command)
    *_, nearest, helpful = missed.out.splitlines()
    assert (missed.status, nearest[:14], helpful[:19]) == (
        1,
        "Nearest budget",
        "Most likely to help",
    )
    assert change in helpful
    for more in dict(reversed(advice_in(missed.out))).values():
        assert cli(*command, *more).status == 0, more


def test_a_float_curve_is_advised_integers_and_no_useless_error(cli, tmp_path):
    (tmp_path / "height.py").write_text("def m(p):\n    return 44330 * (1 - (p / 1013) ** 0.19)\n")
    limits = ["--max-abs-error=0.5", "--max-time=20us"]
    command = ["fit", "height.py", *QUICK, "--range=p=300:1100", *limits, "-o", "m.json"]
    missed = cli(*command)
    assert missed.status == 1
    [(_, budget), (_, change)] = advice_in(missed.out)
    assert (budget[0], change) == ("--max-time", ["--arithmetic", "fixed16"])
    assert cli(*command, *change).status == 0


def test_a_small_table_at_its_noise_is_told_of_rows_and_not_of_effort():
    model = read_model(ROOT / "tests/formats/distilled-v1.json")
    least = min(point.errors.rmse for point in model.front)
    *_, change = advice(with_limits(replace(model, rows_taken=None), [f"--max-rmse={least}"]))
    assert change.startswith("Most likely to help: more rows")
