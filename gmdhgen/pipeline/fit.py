"""From a table and options to a model."""

import warnings
from pathlib import Path

from gmdhgen.budget import parse_budget
from gmdhgen.data.dataset import choose_columns, describe, read_dataset
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.gmdh.grow import grow
from gmdhgen.gmdh.layered import layered
from gmdhgen.gmdh.output_range import output_range
from gmdhgen.modelfile import ModelFile, Search, TableDigest
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.chips import clocked_target
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.runs import searched_points
from gmdhgen.selection.thinning import stored_front, worthwhile
from gmdhgen.selection.validation import plan_validation

_SEARCHES = {"grow": grow, "layered": layered}


def fit(path: Path, options: FitOptions, progress: Progress = lambda _: None) -> ModelFile:
    target = clocked_target(options.target, options.clock)
    table = Table(path)
    inputs, output = choose_columns(table, options)
    data = read_dataset(table, inputs, output)
    signature = describe(data, inputs, output, options)
    if data.y.min() == data.y.max():
        warnings.warn(f"{path}: the output {output!r} is constant", GmdhgenWarning, stacklevel=2)
    budget = parse_budget(options, target.clock_hz, signature.output)
    other = None if options.validation is None else Table(Path(options.validation))
    validation = plan_validation(table, data, signature, options, other)
    budget.check_readings(data.y, f"{path}: {output!r}")
    budget.check_readings(validation.judged.y, f"{(other or table).path}: {output!r}")

    if options.method == "grow" and (caveat := output_range(signature, validation.train).caveat):
        warnings.warn(f"{path}: {caveat}", GmdhgenWarning, stacklevel=2)

    goal = Goal(budget, target, options.criterion)
    search = _SEARCHES[options.method]
    points = worthwhile(
        searched_points(search, validation, signature, goal, options, progress), goal
    )
    if not points:
        raise GmdhgenError(f"{path}: no model of these numbers fits in 32-bit floats")
    chosen = goal.choose(points)
    if not chosen.program.predict.used_inputs() and data.y.min() < data.y.max():
        message = "the chosen model is a constant: it uses no input"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    front = stored_front(points, chosen, goal)
    return ModelFile(
        met=goal.accepts(chosen),
        signature=signature,
        budget=budget,
        table=TableDigest(len(data), data.digest()),
        search=Search(options.method, options.criterion, options.effort, int(options.seed)),
        target=target,
        chosen=front.index(chosen),
        front=tuple(front),
    )
