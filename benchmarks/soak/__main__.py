"""Builds random jobs with default flags, and looks for a false claim in each.

python -m benchmarks.soak [--count 300] [--first 0] [--jobs 2] [--keep FOLDER] [--arithmetic A]
"""

import argparse
import contextlib
import io
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.soak.audit import false_claims
from benchmarks.soak.jobs import ARITHMETICS, random_job
from gmdhgen.cli.main import main as gmdhgen


def soaked(seed, keep, arithmetic):
    job = random_job(seed, arithmetic=arithmetic)
    start, out, err = time.perf_counter(), io.StringIO(), io.StringIO()
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(keep or temporary, str(seed)).absolute()).mkdir(parents=True, exist_ok=True)
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = gmdhgen([*job.command(folder), "--json"])
            except Exception as error:
                return seed, job, "crashed", "", [repr(error)], 0
        if status == 2:
            return seed, job, "refused", err.getvalue().strip(), [], 0
        figures, seconds = json.loads(out.getvalue()), time.perf_counter() - start
        faults = false_claims(job, folder, figures)
    if status != (not figures["met"]):
        faults.append(f"the exit status is {status}: {err.getvalue()}")
    return (
        seed,
        job,
        "met" if figures["met"] else "not met",
        figures["error_scope"],
        faults,
        seconds,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the first job's seed")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; default: all cores")
    parser.add_argument("--keep", metavar="FOLDER", help="leave each job's files here")
    parser.add_argument("--arithmetic", choices=ARITHMETICS, help="only jobs of this kind")
    args, tally = parser.parse_args(), Counter()
    seeds = range(args.first, args.first + args.count)
    pool = Parallel(args.jobs, return_as="generator_unordered", batch_size=1)
    for seed, job, verdict, scope, faults, seconds in pool(
        delayed(soaked)(s, args.keep, args.arithmetic) for s in seeds
    ):
        tally.update([job.kind, verdict, *["with a false claim"] * bool(faults)])
        words = f"{seed} {job.kind} {job.chip}", *job.flags
        print(*words, f"-> {verdict}, {scope}, {seconds:.0f} s", flush=True)
        for fault in faults:
            print(f"  FALSE: {fault}", flush=True)
    faulty = tally.pop("with a false claim", 0)
    print(", ".join(f"{count} {name}" for name, count in sorted(tally.items())))
    print(f"{faulty} of {args.count} jobs made a false claim.")
    return 1 if faulty else 0


if __name__ == "__main__":
    raise SystemExit(main())
