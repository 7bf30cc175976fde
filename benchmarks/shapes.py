"""What shapes cost on the simulated ATmega328P: those kept with no flag, and pins besides."""

import argparse
import warnings

import numpy as np

import gmdhgen
from benchmarks.everyday.jobs import JOBS
from benchmarks.output import markdown, publish

PINS = {
    "charge": {"mv": {3000: 0, 4200: 100}},
    "ntc": {"adc": {2048: 25}},
    "orifice": {"dp": {0: 0, 4095: 100}},
}


def lost_shapes(job, pins, counts):
    """`counts` are the model's for every input."""
    x, sizes = job.inputs(), [high - low + 1 for low, high in job.ranges.values()]
    true = job.answers(x) / job.scale
    if counts.min() < round(true.min()) or counts.max() > round(true.max()):
        yield "range"
    for axis, name in enumerate(job.ranges):
        wanted, found = (np.diff(each.reshape(sizes), axis=axis) for each in (true, counts))
        if any((sign * wanted).min() >= -1e-9 and (sign * found).min() < 0 for sign in (1, -1)):
            yield name
        for at, y in pins.get(name, {}).items():
            if (counts[x[:, axis] == at] != round(y / job.scale)).any():
                yield "pin"


def measured(name, pins, **options):
    job, table = JOBS[name], JOBS[name].table()
    options["pin"] = [f"{input}={at}:{y}" for input, own in pins.items() for at, y in own.items()]
    with warnings.catch_warnings(action="ignore"):
        model = gmdhgen.fit(
            table, target="uno", on="host", arithmetic="fixed16", **job.options(), **options
        )
    run, answers = model.verify(table, on="target"), model.predict(job.inputs())
    lost = [*lost_shapes(job, pins, np.rint(answers / job.scale))] + ["LIMIT"] * (not run["passed"])
    return f"{run['cycles_max']}, {run['flash_bytes']}" + f" (loses {', '.join(lost)})" * bool(lost)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    rows = [
        [
            name,
            measured(name, {}, auto_shape=False),
            measured(name, {}),
            measured(name, PINS[name]) if name in PINS else "",
        ]
        for name in parser.parse_args().jobs or JOBS
    ]
    heads = ["Job", "`--no-auto-shape`: cycles, bytes", "No flag", "With pins"]
    publish("everyday", "Shapes", markdown(heads, rows))


if __name__ == "__main__":
    main()
