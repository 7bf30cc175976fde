"""A fit straight from a formula: its inputs, its check and the rows to fit."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset, describe, sample_indices
from gmdhgen.data.frames import frame_table
from gmdhgen.data.splits import others
from gmdhgen.errors import GmdhgenError
from gmdhgen.fixed.interface import with_scales
from gmdhgen.formula import sampling
from gmdhgen.formula.check import Check, answered
from gmdhgen.formula.python import Formula
from gmdhgen.formula.sampling import Axis
from gmdhgen.formula.source import Source
from gmdhgen.formula.tabulating import axes_of, check_rows, evaluated, tell_failures
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import FormulaDigest, ModelFile
from gmdhgen.model.front import Basis
from gmdhgen.options import FitOptions, Reading, flag
from gmdhgen.pipeline.plan import Plan
from gmdhgen.pipeline.solve import SAMPLED_SHARE
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.validation import Validation
from gmdhgen.signature import Column, Signature

_FOR_TABLES = (
    *("inputs", "ignore", "validation", "folds", "group", "per_unit", "exact", "between"),
    *(field.name for field in fields(Reading)),
)
_MOST_ENDINGS = 20_000
_PROBE_ROWS = 256
# Up to so many rows are all fitted. Of more, some are held out to judge the means quickly.
_MOST_DENSE_ROWS = 20_000
_MOST_HELD_ROWS = 20_000


@contextmanager
def formula_fit(source: Source, options: FitOptions, checking: Progress) -> Iterator["FormulaFit"]:
    if options.has_classes:
        raise GmdhgenError(f"{source.label}: a classifier needs a table; see gmdhgen sample")
    for name in _FOR_TABLES:
        if getattr(options, name) not in (None, (), []):
            raise GmdhgenError(f"{flag(name)} is for a table, and {source.label} is a formula")
    check_rows(options.rows or _PROBE_ROWS)
    output = source.function if options.predict is None else str(options.predict).strip()
    ranges = [(name, ends) for name, ends in options.ranges.items() if name != output]
    if not ranges:
        hint = "; name the output otherwise with --predict" * (output in options.ranges)
        raise GmdhgenError(
            f"{source.label}: give each input a --range INPUT=LO:HI or a --type{hint}"
        )
    axes = axes_of(ranges, options.log, output, options.scales)
    with source.opened([axis.name for axis in axes], _MOST_ENDINGS) as formula:
        yield FormulaFit(source, formula, axes, replace(options, predict=output), checking)


@contextmanager
def formula_check(source: Source, model: ModelFile, progress: Progress) -> Iterator[Check]:
    """For a model that is already fitted."""
    signature, log = model.signature, model.formula.log if model.formula else ()
    for column in signature.inputs:
        if column.range[0] == column.range[1]:
            raise GmdhgenError(f"{column.name!r} has one value only, so there is no range to check")
    axes = [Axis(c.name, *c.reached, c.name in log, c.scale) for c in signature.inputs]
    with source.opened(signature.input_names, _MOST_ENDINGS) as formula:
        if signature.input_type == "f32":
            axes = [*map(_in_turn, _with_whole_parameters(formula, axes), signature.inputs)]
        check = _surveyed(source, Check(formula, axes, progress, model.search.effort == "thorough"))
        model.budget.check_readings(check.dense.y, source.label)
        yield check


class FormulaFit:
    """`table` and `options` are for the fit of rows, which then asks for the `plan`."""

    def __init__(
        self,
        source: Source,
        formula: Formula,
        axes: list[Axis],
        options: FitOptions,
        checking: Progress,
    ) -> None:
        names, output = [axis.name for axis in axes], str(options.predict)
        self.source = source
        self.digest = FormulaDigest(
            source.function,
            source.path.name.encode(errors="backslashreplace").decode() if source.path else None,
            source.digest(),
            tuple(options.log),
            options.rows and int(options.rows),
        )
        axes = _with_whole_parameters(formula, axes)
        if options.used_arithmetic != "float32":
            axes = _with_counts(axes, options)
        elif options.wrap:
            axes = [*map(_in_turn, axes, _described(axes, options)[0].inputs)]
        self.steps = {axis.name: axis.step for axis in axes if axis.step}
        self.check = Check(formula, axes, checking, options.effort == "thorough")
        _surveyed(source, self.check)
        self.options = replace(options, inputs=names)
        rows = self.check.dense
        if not self.check.is_kept:
            size = options.rows or (2**16 if len(axes) == 2 else 2**14)
            x = sampling.design(axes, size, options.seed)
            if options.max_abs_error is not None or options.max_rel_error is not None:
                random = np.random.default_rng(options.seed)
                x = np.vstack([x, sampling.near_ends(axes, size // 8, random)])
            x = np.unique(x, axis=0)
            rows = answered(x, evaluated(formula, x, checking).values)
        if len(rows) < 4:
            raise GmdhgenError(f"{source.where} has {len(rows)} answers in range; a fit needs 4")
        columns = dict(zip(names, self.check.to_fit(rows).x.T, strict=True)) | {output: rows.y}
        self.table = replace(frame_table(columns, None, Reading()), label=source.label)

    def plan(self, data: Dataset, budget: Budget) -> Plan:
        budget.check_readings(self.check.dense.y, self.table.label)
        validation = self._validation(data)
        # The search checks the largest error on all its rows, but the means on those held out.
        is_known = validation.judged is data or not budget.limits_mean_error
        return Plan(
            validation, self.check, 1.0 if self.check.is_kept and is_known else SAMPLED_SHARE
        )

    def _validation(self, data: Dataset) -> Validation:
        if self.check.is_kept and len(data) <= _MOST_DENSE_ROWS:
            return Validation(Basis("training", len(data)), data, data, is_dense=True)
        if self.check.is_kept:
            held = sample_indices(len(data), min(len(data) // 5, _MOST_HELD_ROWS))
            train, judged = data.rows(others(held, len(data))), data.rows(held)
            return Validation(Basis("split", len(held)), train, judged, is_dense=True)
        # Halton points stay even however few of the first are taken.
        judged = self.check.to_fit(self.check.even.rows(slice(2**13)))
        return Validation(Basis("split", len(judged)), data, judged, is_sampled=True)


def _surveyed(source: Source, check: Check) -> Check:
    def values(x: Floats) -> Floats:
        found = evaluated(check.formula, x, check.progress)
        tell_failures(source, found._replace(inputs=x), [axis.name for axis in check.axes])
        return found.values

    check.survey(values)
    return check


def _with_whole_parameters(formula: Formula, axes: list[Axis]) -> list[Axis]:
    """An integer parameter of a C function takes only whole numbers."""
    if not formula.is_compiled:
        return axes
    x = sampling.design([replace(axis, step=None) for axis in axes], _PROBE_ROWS, 0)
    is_whole = (formula.evaluate(x).inputs != x).any(axis=0)
    return [
        replace(axis, step=1.0) if whole and axis.step is None else axis
        for axis, whole in zip(axes, is_whole, strict=True)
    ]


def _with_counts(axes: list[Axis], options: FitOptions) -> list[Axis]:
    """With the scales that a table of these ranges would get."""
    signature, x = _described(axes, options)
    steps = {axis.name: axis.step for axis in axes if axis.step}
    with warnings.catch_warnings(action="ignore"):
        columns = with_scales(signature, x, options.used_arithmetic, steps).inputs
    pairs = zip(axes, columns, strict=True)
    return [_in_turn(replace(axis, step=column.scale), column) for axis, column in pairs]


def _described(axes: list[Axis], options: FitOptions) -> tuple[Signature, Floats]:
    """The columns, before any answer is known, and some rows of the inputs."""
    x = sampling.design(axes, _PROBE_ROWS, 0)
    names, rows = [axis.name for axis in axes], Dataset(x, np.linspace(0, 1, len(x)))
    with warnings.catch_warnings(action="ignore"):
        return describe(rows, names, str(options.predict), options), x


def _in_turn(axis: Axis, column: Column) -> Axis:
    """An angle is sampled over the one turn that it is brought into."""
    if not column.turn:
        return axis
    low, high = column.reached
    return replace(axis, low=low, high=high if column.scale or not axis.step else math.floor(high))
