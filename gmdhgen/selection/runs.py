"""Runs a search's restarts and folds, and gives every point an error worth believing."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from msgspec.structs import astuple, replace
from threadpoolctl import threadpool_limits

from gmdhgen.data.splits import others
from gmdhgen.front import Basis, Errors, Point
from gmdhgen.options import FitOptions
from gmdhgen.selection.criteria import measure
from gmdhgen.selection.evaluator import Evaluator, Job, Progress, Search
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.thinning import undominated
from gmdhgen.selection.validation import Validation
from gmdhgen.signature import Signature

_THOROUGH_RESTARTS = 4
# The shares of the effort for the run on all rows, and for all folds together.
_FINAL_SHARE = 0.5
_FOLDS_SHARE = 0.6
# Prices differ a little between folds, even for one structure.
_SAME_CYCLES = 1.03


def searched_points(
    search: Search,
    validation: Validation,
    signature: Signature,
    goal: Goal,
    options: FitOptions,
    progress: Progress,
) -> list[Point]:
    data, folds = validation.train, validation.folds
    if folds:
        # A fold's search never sees its held rows, not even to know when to stop.
        parts = [data, *(data.rows(others(held, len(data))) for held in folds)]
        evaluators = [Evaluator(signature, goal, p, p, Basis("training", len(p))) for p in parts]
        shares = [_FINAL_SHARE, *[_FOLDS_SHARE / max(len(folds), 5)] * len(folds)]
    else:
        evaluators = [Evaluator(signature, goal, data, validation.judged, validation.basis)]
        shares = [1.0]
    is_thorough = options.effort == "thorough"
    restarts = _THOROUGH_RESTARTS if is_thorough and options.method == "grow" else 1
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
    if not folds:
        return final
    return _cross_validated(undominated(final, goal), fold_points, validation, evaluators[0])


def _run_all(
    search: Search, jobs: Sequence[Job], workers: int | None, progress: Progress
) -> Iterator[list[Point]]:
    total, done = sum(job.share for job in jobs), 0.0
    if len(jobs) == 1 or effective_n_jobs(workers) == 1:
        results = (
            _run(search, job, lambda part, job=job: progress((done + part * job.share) / total))  # type: ignore[misc]
            for job in jobs
        )
    else:
        results = Parallel(workers, return_as="generator")(delayed(_run)(search, j) for j in jobs)
    for job, points in zip(jobs, results, strict=True):
        done += job.share
        progress(done / total)
        yield points


def _run(search: Search, job: Job, progress: Progress = lambda _: None) -> list[Point]:
    # Threads change the order of a matrix product's sums, and with it the model.
    with threadpool_limits(1), np.errstate(all="ignore"):
        return search(job, progress)


def _cross_validated(
    final: list[Point], fold_points: list[list[Point]], validation: Validation, judge: Evaluator
) -> list[Point]:
    """Each point takes the error that the folds' own searches reach within its cycles."""
    data, goal = validation.train, judge.goal
    fronts = [undominated(points, goal) for points in fold_points]
    validated = []
    for point in final:
        predicted = np.empty(len(data))
        for front, held in zip(fronts, validation.folds, strict=True):
            within = [p for p in front if p.cost.cycles <= _SAME_CYCLES * point.cost.cycles]
            twin = (within or front[:1])[-1]
            predicted[held] = judge.predictions(twin.program.predict, data.rows(held))
        coefficients = point.program.predict.count("coefficient")
        held_out = measure(predicted, data.y, coefficients, goal.budget)
        if np.isfinite(held_out.sse):
            errors = _worse(held_out, point.errors)
            validated.append(replace(point, errors=errors, basis=validation.basis))
    return validated


def _worse(held_out: Errors, own: Errors) -> Errors:
    """Lucky folds must not vouch for less than the exported model misses on its own rows."""
    pairs = zip(astuple(held_out), astuple(own), strict=True)
    return Errors(*(one if one is None else max(one, other) for one, other in pairs))  # type: ignore[arg-type]
