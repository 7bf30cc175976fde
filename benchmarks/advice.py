"""Misses some budgets, follows each piece of advice, and counts how often the budget is then met.

python -m benchmarks.advice [TEXT]

With TEXT, only the jobs that hold it are run.
"""

import contextlib
import io
import re
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.output import markdown, publish
from gmdhgen.cli.main import main

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
JOBS = [
    "ntc.csv --inputs adc --max-abs-error 0.1 --max-time 2us",
    "ntc.csv --max-abs-error 0.0001",
    "ntc.csv --inputs adc --max-rmse 0.02 --max-cycles 500 --polynomial",
    "cell.csv --max-abs-error 0.05",
    "cell.csv --max-abs-error 2 --max-flash 100",
    "flow_rig.csv --max-rrse 0.01%",
    "recipe/tables/dew_point.csv --max-rmse 0.1 --max-cycles 900",
    "recipe/tables/fan.csv --max-abs-error 0.1 --between straight --type duty=uint8 --scale t_c=1",
    "recipe/formulas.py:lamp --range level=0:1023 --max-abs-error 0.5 --max-time 4us",
]


def fit(words: list[str]) -> tuple[bool, str]:
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        return main(["fit", *words, "-o", "m.json"]) == 0, out.getvalue()


def advice_in(printed: str) -> list[tuple[str, list[str]]]:
    """Each kind of advice, with its flags."""
    nearest = re.search(r"^Nearest budget that is met: (.*)\.$", printed, re.M)
    found = [("budget", shlex.split(each)) for each in nearest[1].split(", or ")] if nearest else []
    change = re.search(r"^Most likely to help: .*?(--.*?)(?:,| would|\.$)", printed, re.M)
    return [*found, *([("change", shlex.split(change[1]))] if change else [])]


if __name__ == "__main__":
    counts, table_rows = Counter(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job in (each for each in JOBS if "".join(sys.argv[1:]) in each):
            table, *flags = job.split()
            words = [str(EXAMPLES / table), *flags, "--target=uno", "--on=host", "--effort=quick"]
            is_met, printed = fit(words)
            advice = advice_in(printed)
            if not advice:
                table_rows.append([f"`{job}`", "None", "", "yes" if is_met else "no"])
            for kind, more in advice:
                counts[kind, is_met := fit([*words, *more])[0]] += 1
                followed = f"`{shlex.join(more)}`", "yes" if is_met else "no"
                table_rows.append([f"`{job}`", kind, *followed])
    totals = (
        f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]} met."
        for kind in ("budget", "change")
    )
    publish("advice", "Advice", markdown(["Job", "Advice", "Flags", "Met"], table_rows), *totals)
