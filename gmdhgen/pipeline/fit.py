"""From a table and options to a model."""

import warnings
from functools import partial
from pathlib import Path

from gmdhgen.bayes.job import k2_search
from gmdhgen.budget import parse_budget
from gmdhgen.data.classes import describe_classes, read_classes
from gmdhgen.data.dataset import choose_columns, describe, read_dataset
from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.gmdh.grow import grow
from gmdhgen.gmdh.layered import layered
from gmdhgen.gmdh.output_range import output_range
from gmdhgen.modelfile import ModelFile, Search, TableDigest
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.chips import clocked_target
from gmdhgen.pipeline.classes import warn_of_classes
from gmdhgen.pipeline.fixed_point import fixed_point_signature
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.runs import searched_points
from gmdhgen.selection.thinning import stored_front, worthwhile
from gmdhgen.selection.validation import plan_validation

_SEARCHES = {"grow": grow, "layered": layered}


def fit(
    source: Path | Table, options: FitOptions, progress: Progress = lambda _: None
) -> ModelFile:
    target = clocked_target(options.target, options.clock)
    table = open_table(source, options)
    inputs, output = choose_columns(table, options)
    if options.family == "bayes":
        signature = describe_classes(table, inputs, output, options)
        data, kept = read_classes(table, signature, options.group)
    else:
        data, kept = read_dataset(table, inputs, output, options.group)
        signature = describe(data, inputs, output, options)
    if options.arithmetic != "float32":
        signature = fixed_point_signature(signature, data, target, options)
    if data.y.min() == data.y.max():
        table.warn(f"the output {output!r} is constant")
    budget = parse_budget(options, target.clock_hz, signature.output)
    other = None if options.validation is None else open_table(options.validation, options)
    validation = plan_validation(table, data, kept, signature, options, other, budget)
    budget.check_readings(data.y, f"{table.label}: {output!r}")
    budget.check_readings(validation.judged.y, f"{(other or table).label}: {output!r}")

    method = "k2" if signature.has_classes else options.method
    if method == "grow" and (caveat := output_range(signature, validation.train).caveat):
        table.warn(caveat)

    goal = Goal(budget, target, options.criterion)
    search = _SEARCHES.get(method) or partial(
        k2_search, score=options.score, max_parents=options.max_parents
    )
    points = worthwhile(
        searched_points(search, validation, signature, goal, options, progress), goal
    )
    if not points:
        raise GmdhgenError(f"{table.label}: no model of these numbers fits in {options.arithmetic}")
    chosen = goal.choose(points)
    if not chosen.program.core.used_inputs() and data.y.min() < data.y.max():
        message = "the chosen model is a constant: it uses no input"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    if signature.has_classes:
        warn_of_classes(table, chosen, goal)
    front = stored_front(points, chosen, goal)
    return ModelFile(
        met=goal.accepts(chosen),
        signature=signature,
        budget=budget,
        table=TableDigest(len(data), data.digest()),
        search=Search(
            method,
            options.criterion,
            options.effort,
            int(options.seed),
            options.score,
            options.max_parents and int(options.max_parents),
        ),
        target=target,
        chosen=front.index(chosen),
        front=tuple(front),
    )
