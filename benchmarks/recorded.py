"""Quick fits of every kind, beside what was recorded for them, to show a change for the worse.

python -m benchmarks.recorded [--store] [JOB ...]
"""

import argparse
import csv
import math
import time
import warnings

import numpy as np

import gmdhgen
from benchmarks.everyday.jobs import JOBS as EVERYDAY
from benchmarks.tasks import CHECKOUT

RESULTS = CHECKOUT / "benchmarks" / "results" / "recorded.csv"
EXAMPLES = CHECKOUT / "examples"
COLUMNS = ("job", "met", "error", "cycles", "flash_bytes")
# Searches that differ only by chance stay within this factor of each other.
SCATTER = 1.1


def damped(x, y):
    return math.sin(3 * x) * math.exp(-y), math.sqrt(x * x + y * y + 0.01)


def first_of_damped(x, y):
    return damped(x, y)[0]


def noisy_rows(rows, outputs=1):
    random = np.random.default_rng(rows)
    a, b = random.uniform(0, 2, (2, rows))
    made = {"u": np.exp(a / 2) * (1 + b), "v": np.sqrt(1 + a * b)}
    noisy = {name: y + random.normal(0, 0.01, rows) for name, y in [*made.items()][:outputs]}
    return {"a": a, "b": b, **noisy}


def everyday(name, **more):
    job = EVERYDAY[name]
    return job.table(), job.options() | {"arithmetic": "fixed16", **more}


def formula(name, **more):
    job = EVERYDAY[name]
    return job.formula, job.options() | {"arithmetic": "fixed16", "predict": "y", **more}


def jobs():
    square = {"ranges": {"x": (0, 1), "y": (0, 1)}, "rows": 300, "target": "cortex-m3"}
    ntc = {"inputs": ["adc"], "max_abs_error": 0.1}
    counts = {"arithmetic": "fixed16", "scales": {"adc": 1, "t_c": 0.01}}
    both = {"predict": ["u", "v"]}
    return {
        "sheet": (EXAMPLES / "ntc.csv", ntc | counts),
        "sheet_float": (EXAMPLES / "ntc.csv", ntc),
        "sheet_falling": (EXAMPLES / "ntc.csv", ntc | counts | {"falling": ["adc"]}),
        "sheet_measured": (EXAMPLES / "ntc.csv", ntc | counts | {"on": "target"}),
        "every_count": everyday("ntc"),
        "formula_sine": formula("sine"),
        "formula_root": formula("orifice", rising=["dp"]),
        "formula_map": formula("dew_point"),
        "formula_measured": formula("altitude", on="target", max_cycles=200),
        "formula_float": (lambda x: math.exp(-x * x), {"ranges": {"x": (0, 3)}, "max_rmse": 1e-4}),
        "formula_two_floats": (first_of_damped, square | {"max_abs_error": 0.003}),
        "formula_two_outputs": (damped, square | {"predict": ["a", "b"], "max_abs_error": 0.01}),
        "exact_rows": (EXAMPLES / "gas_z.csv", {"max_rrse": "1%", "max_time": "0.5ms"}),
        "folds": (noisy_rows(300), {"max_rmse": 0.02}),
        "split": (noisy_rows(3000), {"max_rmse": 0.02}),
        "time_only": (noisy_rows(3000), {"max_cycles": 1200}),
        "time_measured": (noisy_rows(3000), {"max_cycles": 1200, "on": "target"}),
        "two_outputs": (noisy_rows(3000, 2), both | {"max_rmse": 0.02}),
        "two_outputs_in_time": (noisy_rows(3000, 2), both | {"max_cycles": 1800}),
        "classifier": (EXAMPLES / "pump_faults.csv", {"family": "bayes", "max_cycles": 600}),
        "lot": (EXAMPLES / "lot" / "lot.csv", {"per_unit": "serial", "max_cycles": 3000}),
    }


def fitted(name, source, options):
    usual = {"target": "atmega328p", "effort": "quick", "on": "host"}
    with warnings.catch_warnings(action="ignore"):
        found = gmdhgen.fit(source, **usual | options).figures()
    error = found["max_abs_error"] if "max_abs_error" in options else found.get("rrse")
    error = found["error_rate"] if error is None else error
    figures = name, found["met"], f"{error:.4g}", found["cycles"], found["flash_bytes"]
    return dict(zip(COLUMNS, map(str, figures), strict=True))


def is_worse(now, before, options):
    """Under a limit on the error the time counts, and under none the error."""
    if now["met"] != before["met"]:
        return now["met"] == "False"
    limits_error = {"max_abs_error", "max_rmse", "max_rrse"} & options.keys()
    figure = "cycles" if limits_error and now["met"] == "True" else "error"
    return float(now[figure]) > SCATTER * float(before[figure])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help="default: all")
    parser.add_argument("--store", action="store_true", help="record these results")
    args, recorded, worse = parser.parse_args(), {}, 0
    if RESULTS.exists():
        recorded = {row["job"]: row for row in csv.DictReader(RESULTS.read_text().splitlines())}
    for name, (source, options) in jobs().items():
        if args.names and name not in args.names:
            continue
        start, now = time.process_time(), fitted(name, source, options)
        before, recorded[name] = recorded.get(name, now), now
        worse += (has_fallen := is_worse(now, before, options))
        changes = (f"{key} {before[key]} -> {now[key]}" for key in COLUMNS[1:])
        seconds = f"{time.process_time() - start:.1f} s"
        print(f"{name}:", ", ".join([*changes, seconds]), "WORSE" * has_fallen, flush=True)
    if args.store:
        with RESULTS.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(recorded.values())
    return 1 if worse else 0


if __name__ == "__main__":
    raise SystemExit(main())
