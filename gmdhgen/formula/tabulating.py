"""From a user's function and the ranges of its inputs to a table."""

import csv
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import by_column
from gmdhgen.errors import GmdhgenError, GmdhgenWarning, suggestion
from gmdhgen.formula.python import Answers, Formula
from gmdhgen.formula.sampling import Axis, design, every_count, input_count
from gmdhgen.formula.source import Source
from gmdhgen.signature import Range

_LEAST_ROWS = 4
_MOST_ROWS = 1_000_000
_PROGRESS_STEPS = 100
_LEAST_BATCH = 40


class Sample(NamedTuple):
    """`text` is the table, as CSV."""

    call: str
    text: str
    rows: int
    failures: int


def axes_of(
    ranges: Sequence[tuple[str, Range]],
    logarithmic: Sequence[str],
    output: str,
    scales: Mapping[str, float] = {},
) -> list[Axis]:
    names = [name for name, _ in ranges]
    for name in logarithmic:
        if name not in names:
            raise GmdhgenError(f"--log: {name!r} has no --range; {suggestion(name, names)}")
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise GmdhgenError(f"--range: two columns would be named {name!r}, whatever the case")
    if not output or output.casefold() in folded:
        raise GmdhgenError(f"the output cannot be named {output!r}; name it with --predict")
    steps = by_column("--scale", scales, [*names, output])
    return [Axis(name, *ends, name in logarithmic, steps.get(name)) for name, ends in ranges]


def check_rows(rows: int) -> None:
    if not _LEAST_ROWS <= rows <= _MOST_ROWS:
        raise GmdhgenError(f"--rows: {rows} must lie between {_LEAST_ROWS} and {_MOST_ROWS}")


def sample(
    source: Source,
    axes: Sequence[Axis],
    *,
    outputs: Sequence[str],
    rows: int,
    seed: int,
    progress: Callable[[float], object],
) -> Sample:
    names = [axis.name for axis in axes]
    check_rows(rows)
    if seed < 0:
        raise GmdhgenError(f"--seed: {seed} must be a whole number from 0 up")
    is_listed = input_count(axes) <= rows
    points = np.vstack([*every_count(axes)]) if is_listed else design(axes, rows, seed)
    points = np.column_stack([*map(Axis.as_written, axes, points.T)])
    columns = []
    for number in range(len(outputs)):
        with source.picking(outputs, number).opened(names) as formula:
            columns.append(evaluated(formula, points, progress))
    # Integer parameters and narrow ranges repeat points, and a repeat tells a fit nothing.
    inputs, cause = columns[0].inputs, next((each.cause for each in columns if each.cause), None)
    firsts = np.sort(np.unique(inputs, axis=0, return_index=True)[1])
    table = np.column_stack([inputs, *(each.values for each in columns)])[firsts]
    tell_failures(source, Answers(inputs[firsts], table.sum(axis=1), cause), names)
    table = table[~np.isnan(table).any(axis=1)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[*names, *outputs], *table.tolist()])
    return Sample(formula.call, text.getvalue(), len(table), len(firsts) - len(table))


def evaluated(formula: Formula, points: Floats, progress: Callable[[float], object]) -> Answers:
    steps, parts = min(_PROGRESS_STEPS, len(points) // _LEAST_BATCH + 1), []
    for batch in np.array_split(points, steps):
        parts.append(formula.evaluate(batch))
        progress(len(parts) / steps)
    inputs, values, causes = zip(*parts, strict=True)
    return Answers(np.vstack(inputs), np.concatenate(values), next(filter(None, causes), None))


def tell_failures(source: Source, found: Answers, names: Sequence[str]) -> None:
    failed = found.inputs[np.isnan(found.values)]
    if not len(failed):
        return
    place = ", ".join(f"{n}={x:.9g}" for n, x in zip(names, failed[0], strict=True))
    first = f"the first is at {place}: {found.cause}"
    if len(failed) == len(found.values):
        raise GmdhgenError(f"{source.where} failed at every point; {first}")
    # The box around the failures shows the range to narrow.
    box = (f"{n}={x.min():.4g}:{x.max():.4g}" for n, x in zip(names, failed.T, strict=True))
    extent = f" (within {', '.join(box)})" * (len(failed) > 1)
    message = (
        f"{source.where} failed at {len(failed)} of {len(found.values)} points, which are left "
        f"out{extent}; {first}"
    )
    warnings.warn(message, GmdhgenWarning, stacklevel=2)
