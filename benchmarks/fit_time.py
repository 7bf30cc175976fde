"""CPU time of fits with `--on host`, and of the same fits under another installed release.

The group `rebuild` times builds with default flags, after one with another limit.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.everyday.jobs import JOBS
from benchmarks.output import markdown, publish
from benchmarks.tasks import CHECKOUT, add_task_options, chosen_tasks

GROUPS = {
    "command": "The README's command",
    "everyday": "Everyday jobs",
    "tables": "The eight tasks",
    "rows": "Ten times the rows",
    "rebuild": "A rebuild with another limit",
}
CYCLES, RUNS = 8000, 3
# The README's command, in flags that every release takes.
COMMAND = (
    "--inputs=adc --target=uno --arithmetic=fixed16 --scale=adc=1 --scale=t_c=0.01 "
    "--max-abs-error=0.1 --on=host"
)
# For the Uno: an example's table and flags, a limit, and its first and second value.
REBUILDS = {
    "The README's data sheet": (
        "ntc.csv --inputs=adc --type=adc=uint16 --scale=t_c=0.01",
        *("--max-abs-error", 0.1, 0.05),
    ),
    "A small measured table": ("flow_rig.csv --ignore=run", "--max-rmse", 0.4, 0.32),
    "Six inputs, by error": ("gas_z.csv", "--max-rrse", "1%", "1.5%"),
    "Six inputs in floats, by time": ("gas_z.csv --arithmetic=float32", "--max-cycles", 3000, 3500),
    "A classifier": ("pump_faults.csv --classify=state", "--max-cycles", 200, 100),
}
# Either release runs this. A group's jobs share the process, so the first pays for the imports.
FITTING = """
import json, os, pickle, sys, warnings
import numpy, gmdhgen
warnings.simplefilter("ignore")
for given, options, test in pickle.load(sys.stdin.buffer):
    start = sum(os.times()[:4])
    model = gmdhgen.fit(*given, target="atmega328p", on="host", jobs=1, **options)
    seconds, result = sum(os.times()[:4]) - start, f"{model.figures()['cycles']} cycles"
    if test:
        misses = model.predict(test[0]) - test[1]
        result = f"RRSE {numpy.sqrt(numpy.mean(misses**2)) / test[1].std():.3g}, {result}"
    print(json.dumps([seconds, result]))
"""


def build(python, folder, words, cache="off"):
    """The CPU seconds of the command and of all that it starts. The table is an example's."""
    table, *flags = words.split()
    words = [python, "-m", "gmdhgen", "build", CHECKOUT / "examples" / table, *flags]
    before, environment = sum(os.times()[2:4]), os.environ | {"GMDHGEN_CACHE": cache}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if "Wrote " not in done.stdout:
        sys.exit(done.stderr)
    return sum(os.times()[2:4]) - before


def command(python, folder):
    seconds = [build(python, folder, f"ntc.csv {COMMAND}") for _ in range(RUNS)]
    return [(np.median(seconds), f"median of {RUNS}")]


def rebuild(words, limit, first, second):
    """The seconds of a first build, of the next, and of that one with no cache."""
    seconds, written = [], []
    with tempfile.TemporaryDirectory() as kept:
        for value, cache in [(first, kept), (second, kept), (second, "off")]:
            with tempfile.TemporaryDirectory() as folder:
                given = f"{words} --target=uno {limit}={value}"
                seconds.append(build(sys.executable, folder, given, cache))
                written.append({each.name: each.read_bytes() for each in Path(folder).iterdir()})
    return seconds, written[1] == written[2]


def publish_rebuilds():
    rows, totals = [], np.zeros(3)
    for name, job in REBUILDS.items():
        seconds, is_same = rebuild(*job)
        totals += seconds
        limit = "`{}` {}, then {}".format(*job[1:])
        rows.append([name, limit, *(f"{each:.1f}" for each in seconds), "yes" if is_same else "NO"])
    heading = ["Job", "Limit", "First build", "Rebuild", "With no cache", "Same bytes"]
    share = f"A rebuild takes {totals[1] / totals[2]:.2f} of the time with no cache."
    publish("fit_time", GROUPS["rebuild"], markdown(heading, rows), share)


def fits(python, folder, jobs):
    given = pickle.dumps([*jobs.values()])
    lines = subprocess.check_output([python, "-c", FITTING], input=given, cwd=folder)
    return [json.loads(line) for line in lines.splitlines()]


def made_up(rows):
    """Four inputs, and a little noise."""
    random = np.random.default_rng(rows)
    x = random.uniform(1, 2, (rows, 4))
    y = np.exp(x[:, 0] / x[:, 1]) * np.sqrt(x[:, 2]) + np.sin(2 * x[:, 3])
    return x, y + random.normal(0, 0.003, rows)


def jobs_of(group, parser, options):
    if group == "everyday":
        return {
            name: ([job.table()], job.options() | {"arithmetic": "fixed16"}, None)
            for name, job in JOBS.items()
        }
    if group == "tables":
        return {
            task.name: ([task.train_path.absolute()], {"max_cycles": CYCLES}, tuple(task.test))
            for task in chosen_tasks(parser, options)
        }
    limit, test = {"max_cycles": CYCLES // 2}, made_up(2000)
    return {f"{rows} rows": (made_up(rows), limit, test) for rows in (10_000, 100_000)}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.fit_time", description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--baseline", type=Path, metavar="PYTHON", help="has the other release")
    add_task_options(parser)
    options = parser.parse_args()
    pythons = [sys.executable, *([options.baseline.absolute()] if options.baseline else [])]
    heading = ["Job", "Seconds", "Result", "Baseline's seconds", "Result"][: 1 + 2 * len(pythons)]
    for group in options.groups:
        if group == "rebuild":
            publish_rebuilds()
            continue
        jobs = {"README": None} if group == "command" else jobs_of(group, parser, options)
        found = []
        for python in pythons:
            with tempfile.TemporaryDirectory() as folder:
                is_command = group == "command"
                found.append(command(python, folder) if is_command else fits(python, folder, jobs))
        rows = [
            [name, *(cell for seconds, result in own for cell in (f"{seconds:.1f}", result))]
            for name, *own in zip(jobs, *found, strict=True)
        ]
        ours, *theirs = (sum(seconds for seconds, _ in each) for each in found)
        ratio = "".join(f", {ours / each:.2f} of the baseline's" for each in theirs)
        publish("fit_time", GROUPS[group], markdown(heading, rows), f"In all {ours:.1f} s{ratio}.")


if __name__ == "__main__":
    main()
