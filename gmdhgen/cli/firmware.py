"""`gmdhgen build` with a recipe: fits what has changed, holds the total, and writes it all."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from gmdhgen.cli import jobs
from gmdhgen.cli.layout import print_json
from gmdhgen.cli.progress import begin
from gmdhgen.cli.summary import print_result
from gmdhgen.cli.totals import cpu_share, total_figures, total_lines
from gmdhgen.cli.workers import Task, each_done
from gmdhgen.cli.writing import input_paths, output_paths, written
from gmdhgen.emit.names import printable
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.files import check_outputs, write_files
from gmdhgen.model.file import ModelFile, read_model
from gmdhgen.pipeline.chips import clocked_target
from gmdhgen.pipeline.export import model_output
from gmdhgen.pipeline.picking import flash_of, held_to
from gmdhgen.pipeline.staleness import staleness
from gmdhgen.pipeline.total import Flash, Member, is_tight, may_trade, on_its_own, stored_total
from gmdhgen.selection.advice import advice
from gmdhgen.selection.figures import figures

Jobs = Sequence[argparse.Namespace]
Models = dict[str, ModelFile]


def build_all(planned: Jobs) -> int:
    first, is_one_firmware = planned[0], _is_one_firmware(planned)
    models = {job.name: model for job in planned if (model := _unchanged(job))}
    unchanged = [*models]
    if due := [job for job in planned if job.name not in models]:
        _run([(job, None) for job in due], models)
    begin("Linking")
    flash, limit = None, first.total_flash
    if first.is_whole and is_one_firmware:
        flash = _total(planned, models, limit)
    elif first.is_whole:
        models = {name: on_its_own(model) for name, model in models.items()}
    elif limit and due:
        message = "total_flash is held only by a build without --name"
        warnings.warn(message, GmdhgenWarning, stacklevel=1)
    members, is_good = _members(planned, models), not (flash and limit and flash.size > limit)
    by_name = {}
    for job, member in zip(planned, members, strict=True):
        with jobs.naming_place(job):
            model, notes, is_sound = written(job, member.model)
        is_good &= model.met and is_sound
        by_name[job.name] = figures(model) | {
            "fitted": job.name not in unchanged,
            "cpu_share": cpu_share(member),
            "total": flash and total_figures(members, flash, limit),
        }
        if first.json and not model.met:
            texts = map(printable, advice(model))
            print(f"gmdhgen: {job.name}: budget not met:", *texts, file=sys.stderr)
        elif not (first.json or (model.met and job.name in unchanged)):
            print(f"[{job.name}]")
            print_result(model, output_paths(job)[0], False, notes)
            print()
    if first.json:
        print_json(by_name)
    else:
        skipped = [f"Inputs unchanged: {', '.join(unchanged)}.", ""] * bool(unchanged)
        print(*map(printable, [*skipped, *total_lines(members, flash, limit)]), sep="\n")
    return 0 if is_good else 1


def _is_one_firmware(planned: Jobs) -> bool:
    """Also finds what would stop a later model, before the first one's long search."""
    chips = []
    for job in planned:
        with jobs.naming_place(job):
            check_outputs(output_paths(job), input_paths(job))
            chips.append((clocked_target(job.target, job.clock), job.compiler, job.flags))
    others = [job.name for job, chip in zip(planned, chips, strict=True) if chip != chips[0]]
    if others and planned[0].total_flash:
        raise GmdhgenError(
            f"{planned[0].recipe}: total_flash is for one firmware, but {planned[0].name!r} and "
            f"{others[0]!r} differ in their target, clock, compiler or flags"
        )
    return not others


def _unchanged(job: argparse.Namespace) -> ModelFile | None:
    """The stored model, unless a new fit could give another."""
    model = None
    with suppress(GmdhgenError):
        model = None if job.force else read_model(output_paths(job)[0])
    if model is None:
        return None
    with jobs.naming_place(job):
        found = staleness(model, request := jobs.request(job))
        if found.changes or found.doubts:
            return None
        if model.is_measured or job.on:
            return model
        from gmdhgen.pipeline.fit import would_measure

        return None if would_measure(request.options) else model


def _run(tasks: Sequence[Task], models: Models) -> None:
    """Each result is stored at once, so that none is lost to a later error."""
    for job, model in each_done(tasks):
        write_files(model_output(model, output_paths(job)[0]), input_paths(job))
        models[job.name] = model


def _members(planned: Jobs, models: Models) -> list[Member]:
    return [jobs.member(job, models[job.name]) for job in planned]


def _total(planned: Jobs, models: Models, limit: float | None) -> Flash:
    """Leaves each of `models` with the point that it is to export."""
    total, options = stored_total(_members(planned, models)), jobs.request(planned[0]).options
    if not (total and total.limit == limit):
        models |= {name: on_its_own(model) for name, model in models.items()}
        if limit is None:
            return flash_of(_members(planned, models), options)
        members = held_to(_members(planned, models), options, limit)
        if is_tight(members) and _added_smaller_points(planned, models):
            members = held_to(_members(planned, models), options, limit)
        total = stored_total(members)
        models |= {each.name: each.model for each in members}
    assert total
    return Flash(total.flash_bytes, total.linked_with)


def _added_smaller_points(planned: Jobs, models: Models) -> bool:
    due = [
        job
        for job in planned
        if may_trade(model := models[job.name]) and model.origin and not model.origin.has_smaller
    ]
    if due:
        _run([(job, models[job.name]) for job in due], models)
        begin("Linking")
    return bool(due)
