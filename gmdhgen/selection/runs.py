"""Runs a search's restarts and folds, and gives every point an error worth believing."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from gmdhgen.data.dataset import Dataset
from gmdhgen.data.splits import others
from gmdhgen.model.front import Basis, Point
from gmdhgen.options import FitOptions
from gmdhgen.selection.crossvalidation import cross_validated
from gmdhgen.selection.evaluator import Evaluator, Job, Progress, Search
from gmdhgen.selection.flukes import without_flukes
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.jumps import with_earned_jumps
from gmdhgen.selection.small_tables import teacher_for
from gmdhgen.selection.validation import Validation
from gmdhgen.signature import Signature
from gmdhgen.threads import one_thread

_THOROUGH_RESTARTS = 4
_WATCH_SECONDS = 0.2
# The share of the effort that five folds get together, on top of the run on all rows.
_FOLDS_SHARE = 0.4


def searched_points(
    search: Search,
    validation: Validation,
    signature: Signature,
    goal: Goal,
    options: FitOptions,
    progress: Progress,
) -> list[Point]:
    data, folds = validation.train, validation.folds
    whole = data.joined(validation.judged) if validation.basis.kind == "split" else data
    is_complete = validation.is_dense or signature.is_covered_by(whole.x)

    def judge(part: int, train: Dataset, judged: Dataset, basis: Basis) -> Evaluator:
        own = replace(goal, earlier=goal.earlier.in_part(part)) if goal.earlier and part else goal
        return Evaluator(
            signature,
            own,
            train,
            judged,
            basis,
            options.used_arithmetic,
            options.polynomial,
            is_complete,
            validation.lattice,
            is_sampled=validation.is_sampled,
        )

    def first_fold() -> list[Point]:
        rows = data.rows(others(folds[0], len(data)))
        fold = judge(1, rows, rows, Basis("training", len(rows)))
        return _run(search, Job(fold, options.effort, (options.seed, 1, 0), _FOLDS_SHARE / 5))

    on_all_rows = judge(0, data, data, validation.basis)
    with one_thread(), np.errstate(all="ignore"):
        teacher = teacher_for(on_all_rows, folds[0], first_fold, options) if folds else None
    if teacher:
        basis = Basis("folds", len(data), teacher.cells, is_distilled=True)
        evaluators, shares, folds = [replace(on_all_rows, basis=basis, teacher=teacher)], [1.0], ()
    elif folds:
        # A fold's search never sees its held rows, not even to know when to stop.
        parts = [data, *(data.rows(others(held, len(data))) for held in folds)]
        evaluators = [judge(n, p, p, Basis("training", len(p))) for n, p in enumerate(parts)]
        shares = [1.0, *[1.0 if signature.has_classes else _FOLDS_SHARE / 5] * len(folds)]
    else:
        evaluators = [judge(0, data, validation.judged, validation.basis)]
        shares = [1.0]
    is_thorough = options.effort == "thorough"
    restarts = (
        _THOROUGH_RESTARTS
        if is_thorough and options.method == "grow" and not options.has_classes
        else 1
    )
    jobs = [
        Job(evaluator, options.effort, (options.seed, part, restart), share)
        for part, (evaluator, share) in enumerate(zip(evaluators, shares, strict=True))
        for restart in range(restarts)
    ]
    workers = options.jobs or (-1 if is_thorough else None)
    results = list(_run_all(search, jobs, workers, progress))
    final, *fold_points = (
        list(chain(*results[start : start + restarts])) for start in range(0, len(jobs), restarts)
    )
    if folds:
        final = cross_validated(final, fold_points, validation, evaluators[0])
    return without_flukes(with_earned_jumps(final, goal), evaluators[0])


def _run_all(
    search: Search, jobs: Sequence[Job], workers: int | None, progress: Progress
) -> Iterator[list[Point]]:
    total, done = sum(job.share for job in jobs), 0.0

    def advance(share: float, part: float) -> None:
        progress((done + share * min(part, 1.0)) / total)

    results = (_run(search, job, partial(advance, job.share)) for job in jobs)
    if jobs[1:]:
        # It is slow to load, and most fits have one job.
        from joblib import Parallel, delayed, effective_n_jobs

        if effective_n_jobs(workers) > 1:
            pool = Parallel(
                workers, return_as="generator", initializer=end_with, initargs=[os.getpid()]
            )
            results = pool(delayed(_run)(search, job) for job in jobs)
    for job, points in zip(jobs, results, strict=True):
        done += job.share
        progress(done / total)
        yield points


def _run(search: Search, job: Job, progress: Progress = lambda _: None) -> list[Point]:
    with one_thread(), np.errstate(all="ignore"):
        return search(job, progress)


def end_with(parent: int) -> None:
    """Runs in each new worker. A parent that is killed cannot tell its workers to stop."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    # Ctrl-C reaches the workers too, and it is the parent's to stop them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
