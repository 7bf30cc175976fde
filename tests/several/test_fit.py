"""Fits of several outputs: their limits, their sources, and awkward columns."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.ir.outputs import cone, joined
from gmdhgen.ir.simulate import simulate
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.output_options import for_output
from gmdhgen.pipeline.several import SeveralOutputs
from gmdhgen.sklearn import GMDHRegressor
from gmdhgen.testing import CompiledModel
from tests.manual.pages import blocks, commands, copy_examples, run_all
from tests.support import QUICK, functions, read_table, write_table

X = np.random.default_rng(0).uniform(1, 3, (2100, 3))
A, B, C = X.T


def test_the_example_goes_from_a_formula_to_firmware(cli):
    copy_examples()
    run_all(cli, commands(blocks("guides/several-outputs.md", "sh")[0]))
    dew, fan = subprocess.run(["./cellar"], capture_output=True, text=True).stdout.splitlines()
    inside, outside = (float(word) for word in dew.split()[2::2])
    # From a psychrometric chart.
    assert (inside, outside) == pytest.approx((10.6, 16.3), abs=0.6)
    assert fan == "fan off"


def test_constant_copied_and_gappy_outputs_give_a_sound_model(cli):
    gappy = [*[""] * 5, *(A * B + C)[5:]]
    write_table("t.csv", a=A, b=B, c=C, flat=0 * A + 7, p=A * B, copy=A * B, gappy=gappy)
    limits = ["--max-abs-error=1e-4", "--clamp", "p=1:9", "--rising", "p=a,b"]
    done = cli("build", "t.csv", "--predict", "flat,p,copy,gappy", *QUICK, *limits)
    assert done.status == 0
    assert done.err.count("dropped 5 rows") == done.err.count("'flat' is constant") == 1
    expected = np.column_stack([0 * A + 7, A * B, A * B, A * B + C])
    assert CompiledModel("t.json").predict(X) == pytest.approx(expected, abs=1.1e-4)
    assert gmdhgen.load("t.json").figures()["outputs"]["p"]["shapes"]["met"]


def test_a_time_limit_is_shared_so_that_no_output_is_left_behind():
    y = np.column_stack([np.sin(A) * B, np.log(B + C), 1e-6 * A / C])
    regressor = GMDHRegressor(max_cycles=3000, effort="quick", polynomial=True).fit(X, y)
    assert regressor.model_.met
    assert regressor.model_.figures()["cycles"] <= 3000
    misses = regressor.predict(X) - y
    assert (np.sqrt(np.mean(misses**2, axis=0)) < 0.15 * y.std(axis=0)).all()


def test_a_copy_of_a_noisy_output_is_no_evidence_for_itself():
    random = np.random.default_rng(1)
    x, noise = random.uniform(0, 1, (40, 3)), random.normal(0, 0.3, 40)
    y = x.sum(axis=1) + noise
    options = {"target": "uno", "effort": "quick", "folds": 2, "max_cycles": 1200}
    options |= {"polynomial": True}
    outputs = gmdhgen.fit(x, np.column_stack([y, y]), **options).figures()["outputs"]
    assert min(each["rmse"] for each in outputs.values()) > 0.95 * noise.std()


FORMULAS = {
    "f.py": "def f(n):\n    return 2 * n + 1, n * n\n",
    "array.c": "void f(int n, long y[2]) { y[0] = 2 * n + 1; y[1] = n * n; }",
    "pointers.c": "void f(const float x[], double *p, float *q) { *p = 2 * *x + 1; *q = *x * *x; }",
}


@pytest.mark.parametrize("file", FORMULAS)
def test_a_formula_gives_a_tuple_or_fills_its_last_parameters(cli, file):
    Path(file).write_text(FORMULAS[file])
    flags = ["--range=n=0:50", "--scale=n=1", "--predict=odd,square"]
    assert cli("sample", f"{file}:f", *flags, "-o", "t.csv").status == 0
    rows, square = read_table("t.csv")
    assert (rows[:, 1].tolist(), square.tolist()) == (
        [*range(1, 102, 2)],
        [n * n for n in range(51)],
    )
    assert cli("sample", f"{file}:f", *flags[:2], "-o", "u.csv").refused("--predict")


def test_each_output_of_a_formula_is_guaranteed_and_checked_again(cli):
    Path("f.py").write_text(FORMULAS["f.py"])
    flags = ["--range=n=0:50", "--scale=n=1", "--predict=odd,square", "--arithmetic=fixed16"]
    assert cli("build", "f.py:f", *flags, *QUICK, "--max-abs-error=0.5").status == 0
    outputs = gmdhgen.load("f.json").verify(against="f.py:f")["outputs"].values()
    assert [(each["met"], each["error_scope"]) for each in outputs] == [(True, "all_inputs")] * 2
    assert not gmdhgen.load("f.json").verify(against=lambda n: (2 * n + 1, n * n + 2))["met"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--predict=p,p"], ["'p' stands twice"]),
        (["--predict=p,z"], ["no column 'z'"]),
        (["--predict=p,q", "--max-rmse=z=1"], ["--max-rmse", "'z' is no output"]),
        (["--predict=p", "--clamp=q=0:1"], ["--clamp", "'q' is no output"]),
        (["--predict=p,q", "--inputs=a,q"], ["--inputs", "'q'"]),
        (["--predict=p,q", "--per-unit=a"], ["--per-unit"]),
        (["--predict=p,q", "--family=bayes"], ["classifier"]),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(cli, flags, words):
    write_table("t.csv", a=A[:9], p=B[:9], q=C[:9])
    assert cli("build", "t.csv", *QUICK, *flags).refused(*words)


def test_a_column_with_a_comma_in_its_name_is_one_output(cli):
    write_table("t.csv", {"p,q": A + B, "p": A, "q": B})
    assert cli("fit", "t.csv", "--predict=p,q", *QUICK, "--method=layered", "-ot.json").status == 0
    assert gmdhgen.load("t.json").figures()["inputs"] == ["p", "q"]


def test_a_limit_by_name_goes_before_one_for_all():
    options = FitOptions(target="uno", max_rmse=["q=2", "1"], pin=["q=a=0:5", "a=1:3"])
    p, q = (for_output(options, ["p", "q"], number) for number in (0, 1))
    assert (p.max_rmse, q.max_rmse, p.pin, q.pin) == ("1", "2", ["a=1:3"], ["a=1:3", "a=0:5"])


@given(st.lists(functions(), min_size=2, max_size=4), st.booleans())
def test_joining_functions_changes_no_bit_and_repeats_no_work(each, shares):
    whole = joined([*each, each[0]], shares)
    for own, at in zip([*each, each[0]], whole.results, strict=True):
        np.testing.assert_array_equal(
            simulate(cone(whole, at), X[:9], "ieee"), simulate(own, X[:9], "ieee")
        )
    assert not shares or whole.muls == joined(each).muls


def test_with_external_coefficients_a_refit_can_turn_every_axis():
    options = {"target": "uno", "effort": "quick", "max_rmse": 1e-4, "polynomial": True}
    axes = np.array([[1, 0.1, 0.2], [1, 0.1, -0.3]]).T
    model = gmdhgen.fit(X, X @ axes + 1, coefficients="external", **options)
    turned = X @ (axes + np.array([[0.01, -0.01], [0.02, 0], [0, 0.02]])) + 1
    assert model.refit(X[:40], turned[:40]).predict(X) == pytest.approx(turned, abs=2e-3)


def test_of_the_arithmetics_plans_the_closest_is_chosen_and_not_the_last():
    def point(name, rrse, cycles):
        misfit = SimpleNamespace(outputs=[SimpleNamespace(rrse=1), SimpleNamespace(rrse=rrse)])
        cost = SimpleNamespace(cycles=cycles)
        return SimpleNamespace(program=name, misfit=misfit, cost=cost, shape_burden=1)

    plans = [point("fixed16", 0.02, 90), point("fixed32", 0.01, 101), point("float32", 0.05, 99)]
    goal = SimpleNamespace(accepts=lambda point: point.cost.cycles <= 100)
    job = SimpleNamespace(order=[0, 1], plans=plans, goal=goal, _is_limited=lambda at: at == 0)
    assert SeveralOutputs.choose(job, [*plans, point("other", 0.001, 50)]) is plans[0]
