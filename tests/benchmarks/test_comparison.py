import pytest

from benchmarks import output
from benchmarks.comparison.choice import Measurement, choose
from benchmarks.comparison.goals import goals_table, worst_rise
from benchmarks.comparison.results import Reference, Result, read_results, store_results
from benchmarks.comparison.tables import error_table
from benchmarks.peers.variant import Variant


def result(task, method, rrse, flash=2000, cycles=3900):
    return Result(task, 4000, method, rrse, cycles, flash, 1.0, "a, b")


def test_choice_follows_measured_costs_not_rough_ones():
    variants = [Variant("m", "f", "", 1 / size, 100 * size, 500, dict) for size in range(1, 100)]
    simulated = []

    def measure(variant):
        simulated.append(variant)
        return Measurement(variant.rough_rrse, int(1.25 * variant.rough_cycles), 500)

    assert choose(variants, measure, 4000, 4096)[1] == Measurement(1 / 32, 4000, 500)
    assert len(simulated) <= 3
    assert choose(variants, measure, 4000, 499) is None


def test_a_rerun_replaces_only_its_own_rows(tmp_path):
    path = tmp_path / "results.csv"
    others = [result("gas_z", "lookup", 0.2), result("airfoil", "grow", 0.3)]
    store_results(path, others[1:])
    store_results(path, [result("gas_z", "grow", 0.1), others[0]])
    store_results(path, [result("gas_z", "grow", 5e-7)])
    assert read_results(path) == [result("gas_z", "grow", 5e-7), *others]


def test_a_rerun_replaces_only_its_own_section(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "RESULTS", tmp_path)
    for title, text in (("A", "old"), ("B", "other"), ("A", "new")):
        output.publish("page", title, text, command="c")
    expected = "## A\n\nFrom `c`.\n\nnew\n\n## B\n\nFrom `c`.\n\nother\n"
    assert (tmp_path / "page.md").read_text() == expected


def test_goals_take_the_better_peer_and_respect_the_flash_limit():
    results = [
        result("gas_z", "grow", 0.01),
        result("gas_z", "operon", 0.02),
        result("wet_bulb", "grow", 0.01),
        result("wet_bulb", "operon", 0.5),
        result("airfoil", "grow", 0.3),
        result("airfoil", "boosting", 0.1, flash=30000),
        result("airfoil", "boosting_4kb", 0.4),
    ]
    references = {(t, 4000): Reference(t, 4000, 0.08, 0.5) for t in ("gas_z", "wet_bulb")}
    table = goals_table(results, references)
    assert "ours or the reference | 0.250 (2 of 12 cases)" in table  # sqrt(1/2 * 1/8)
    assert "the best peer within 4 KB | 0.750 (1 of 12 cases)" in table


def test_worst_rise_spans_budgets_and_ignores_rounding_noise():
    errors = {("a", 4000): 0.5, ("a", 8000): 0.55, ("a", 16000): 0.6}
    errors |= {("b", 4000): 1e-7, ("b", 8000): 9e-7, ("c", 4000): 0.9}
    assert worst_rise(errors) == pytest.approx(0.2)


def test_a_model_over_its_budget_is_marked():
    assert "over: 4001 cycles" in error_table([result("gas_z", "grow", 0.1, cycles=4001)], {})
