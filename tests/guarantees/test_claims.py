"""Whatever the job, an independent check of the written C agrees with every stated figure."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from benchmarks.soak.audit import Built, false_claims
from benchmarks.soak.jobs import Job, random_job
from tests.support import ROOT
from tests.toolchains import require_chip

FAULTS = ROOT / "tests" / "faults"
# A seed, the kind of job, its outputs, where it is judged, and whether it has a shape.
# Every two values of the last four meet in one case.
CASES = [
    (0, "noisy", 1, "host", False),
    (7, "noisy", 2, "target", True),
    (9, "sheet", 1, "host", True),
    (14, "sheet", 2, "target", False),
    (18, "formula", 1, "target", False),
    (21, "formula", 2, "host", True),
]


def small_job(seed, kind, outputs, has_shape):
    """A table of these many rows is split, which is quicker than folds."""
    job = random_job(seed, kind, outputs, has_shape, "uno", "fixed16", inputs=1, table_rows=2100)
    shapes = [f"--rising={name}=a" for name in job.outputs] if outputs > 1 else ["--rising=a"]
    # A limit on the cost makes for a much longer search.
    flags = [flag for flag in job.flags if not flag.startswith(("--max-cycles", "--max-flash"))]
    return job._replace(flags=[*flags, "--effort=quick", *shapes * has_shape])


@pytest.mark.parametrize(("seed", "kind", "outputs", "on", "has_shape"), CASES)
def test_every_figure_is_true_of_the_compiled_c(cli, tmp_path, seed, kind, outputs, on, has_shape):
    require_chip("uno")
    job = small_job(seed, kind, outputs, has_shape)
    built = cli(*job.command(tmp_path), f"--on={on}", "--json")
    figures = json.loads(built.out)
    assert false_claims(job, tmp_path, figures) == []
    assert built.status == (not figures["met"]) == cli("verify", "model.json").status
    assert ("measured_with" in figures) == (on == "target")
    if has_shape:
        assert Built(job, tmp_path, figures).header.count("never falls as a rises") == outputs


@pytest.mark.parametrize(
    ("kind", "outputs", "weak_point"),
    [("noisy", 2, "on rows only"), ("sheet", 1, "estimated between rows"), ("formula", 1, None)],
)
def test_a_short_summary_leads_with_what_is_not_sure(cli, tmp_path, kind, outputs, weak_point):
    lines = cli(*small_job(3, kind, outputs, True).command(tmp_path)).out.splitlines()
    assert lines[0].startswith("Budget met") and len(lines) <= 12
    assert lines[0].endswith(f"({f'error {weak_point}; ' * bool(weak_point)}time estimated).")


def test_the_check_finds_a_false_figure(cli, tmp_path):
    require_chip("uno")
    job = small_job(0, "formula", 1, True)
    figures = json.loads(cli(*job.command(tmp_path), "--on=target", "--json").out)
    for key in "max_abs_error", "cycles", "flash_bytes":
        assert false_claims(job, tmp_path, figures | {key: figures[key] * 0.8})
    header = Path("model.h").read_text()
    Path("model.h").write_text(re.sub(r"never(\W+)falls", r"never\1rises", header))
    assert false_claims(job, tmp_path, figures) == ["y rises as a rises"]


def test_every_point_of_two_measured_outputs_was_checked_against_the_formula(cli, tmp_path):
    require_chip("cortex-m3")
    source = "import math\ndef f(a): return math.sin(3 * a), math.sqrt(a * a + 0.0001)\n"
    flags = ["--max-abs-error=0.01", "--on=target", "--effort=quick", "--polynomial"]
    job = Job("formula", source, {"a": (-1, 1)}, ["y", "z"], None, "cortex-m3", flags)
    front = json.loads(cli(*job.command(tmp_path), "--json").out)["front"]
    assert len(front) > 2
    x = np.linspace(-1, 1, 20001, dtype=np.float32).astype(float)[:, None]
    for number, point in enumerate(front, 1):
        cli("export", "model.json", f"--point={number}")
        misses = Built(job, tmp_path, point | {"arithmetic": "float32"}).answers(x) - job.truth(x)
        for stated, worst in zip(
            point["outputs"].values(), np.abs(misses).max(axis=0), strict=True
        ):
            assert stated["error_scope"] != "rows" and worst <= stated["max_abs_error"] * (1 + 1e-6)


def test_millions_of_inputs_are_all_checked_whichever_point_is_written():
    ranges = dict.fromkeys("abc", (0, 129))
    assert math.prod(high + 1 for _, high in ranges.values()) > 2**21
    model = gmdhgen.fit(
        f"{FAULTS}/tri.c:tri",
        **{"target": "cortex-m3", "arithmetic": "fixed16", "effort": "quick", "rows": 500},
        ranges=ranges,
        scales=dict.fromkeys(["a", "b", "c", "tri"], 1),
        max_abs_error=12,
        rising=["a", "b", "c"],
    )
    figures = model.figures()
    assert {point["error_scope"] for point in figures["front"]} == {"all_inputs"}
    assert model.met and figures["shapes"]["scope"] == "all_inputs"
