"""The search that a quantity's options call for."""

import math
from dataclasses import replace
from functools import partial

from gmdhgen.gmdh.grow import grow
from gmdhgen.gmdh.layered import layered
from gmdhgen.gmdh.whole_quotients import whole_quotients
from gmdhgen.model.front import Point
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.inside import FLOATS, Stage
from gmdhgen.reduce.search import reduced
from gmdhgen.selection.angles import with_angles
from gmdhgen.selection.error_floor import is_at_the_floor
from gmdhgen.selection.evaluator import Job, Progress, Search
from gmdhgen.selection.inside import in_counts
from gmdhgen.selection.shifts import shifted_outputs
from gmdhgen.steps.search import step_teacher, with_steps
from gmdhgen.tabulate.search import plain_tables

# Shares of the effort, for an output that follows others.
_SHARING, _ALONE = 0.7, 0.4
# On a table that is a case for steps, the grow search gets this share of its work.
_SMOOTH_SHARE = 0.35
# Where a table keeps the budget, only a network of a few operations can be quicker.
_RIVALLED_SHARE = 0.05
# Where a reduction has this share of the plain tables' error, a network has little hope.
_FAR_AHEAD, _BEHIND_SHARE = 0.2, 0.15


def search_for(options: FitOptions, stage: Stage = FLOATS) -> Search:
    if stage.reduces:
        return partial(_reduced_first, search_for(options, stage._replace(reduces=False)))
    if stage.word:
        return partial(in_counts, search_for(options), stage.word, stage.counts[0])
    if stage.rivals:
        return partial(_against, stage.rivals, search_for(replace(options, continuous=True)))
    search: Search = networks
    if not options.polynomial:
        # The description length never pays for so many entries, and step tables wrap no input.
        may_jump = not (options.continuous or options.wrap or options.criterion == "mdl")
        search = networks_and_steps if may_jump else tables_and_networks
    search = partial(with_angles, layered if options.method == "layered" else search)
    return partial(_in_shape, search)


def _reduced_first(search: Search, job: Job, progress: Progress) -> list[Point]:
    found, goal = reduced_tables(job, progress), job.evaluator.goal
    if goal.budget.limits_error and any(map(goal.accepts, found)):
        return [*found, *_against(tuple(found), search, job, progress)]
    return [*found, *search(job, progress)]


def _against(
    rivals: tuple[Point, ...], search: Search, job: Job, progress: Progress
) -> list[Point]:
    return search(replace(job, rivals=rivals, share=_RIVALLED_SHARE * job.share), lambda _: None)


def _in_shape(search: Search, job: Job, progress: Progress) -> list[Point]:
    """A model that breaks a shape is no way out of anything, unless there is no other."""
    points = search(job, progress)
    return [point for point in points if point.keeps_shapes] or points


def tables_and_networks(job: Job, progress: Progress) -> list[Point]:
    # Each has an evaluator of its own, which knows the rows that it has fitted.
    tables = plain_tables(replace(job, evaluator=replace(job.evaluator)))
    tables += shifted_outputs(job)
    tables += whole_quotients(replace(job, rivals=tuple(tables)))
    # One output's reductions inside floats were tried on the floats themselves.
    if job.evaluator.word_bits and not (job.evaluator.outer and job.evaluator.goal.earlier is None):
        found = reduced_tables(replace(job, rivals=(*job.rivals, *tables)), progress)
        is_ahead = _least_error(found, job) < _FAR_AHEAD * _least_error(tables, job)
        job, tables = (
            replace(job, share=job.share * (_BEHIND_SHARE if is_ahead else 1)),
            tables + found,
        )
    if is_at_the_floor(tables, job.evaluator):
        return tables
    return [*tables, *networks(replace(job, rivals=(*job.rivals, *tables)), progress)]


def _least_error(points: list[Point], job: Job) -> float:
    return min((job.evaluator.goal.error(point.errors) for point in points), default=math.inf)


def reduced_tables(job: Job, _: Progress) -> list[Point]:
    """Those of a float job have integers inside."""
    return reduced(lambda inner, _: plain_tables(inner), job)


def networks(job: Job, progress: Progress) -> list[Point]:
    """Other outputs' signals can also lead a search astray, so another runs without them."""
    sharing = job.evaluator.with_signals()
    if sharing is job.evaluator:
        return grow(job, progress)
    found = grow(replace(job, evaluator=sharing, share=_SHARING * job.share), progress)
    alone = replace(job, rivals=(*job.rivals, *found), share=_ALONE * job.share)
    return [*found, *grow(alone, lambda _: None)]


def networks_and_steps(job: Job, progress: Progress) -> list[Point]:
    if (teacher := step_teacher(job)) is None:
        return tables_and_networks(job, progress)
    # Under a small table's teacher the grow search is short already, and usually wins.
    share = job.share * (1 if job.evaluator.teacher else _SMOOTH_SHARE)
    smooth = tables_and_networks(replace(job, share=share), lambda done: progress(min(done, 1) / 2))
    return [*smooth, *with_steps(job, teacher, smooth, lambda done: progress((1 + done) / 2))]
