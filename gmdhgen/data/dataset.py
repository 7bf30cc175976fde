"""The columns of a table that a model uses, as arrays and as a Signature."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from gmdhgen.angles import parse_turn, turn_start
from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.nominal import is_identifier
from gmdhgen.data.table import Table, matches
from gmdhgen.errors import GmdhgenError, GmdhgenWarning, suggestion
from gmdhgen.options import FitOptions
from gmdhgen.signature import FLOAT32_MAX, Column, Range, Signature, shortest

_Value = TypeVar("_Value")
# A range of few counts ends well short of its turn, as 0 to 7 does of 8.
_LEAST_TURN_SHARE = 0.75


@dataclass(frozen=True)
class Dataset:
    """`x` holds what the chip is given, once it is `held`, or else a classifier's counts."""

    x: Floats
    y: Floats
    # Rows with one number here are never split between fitting and judging.
    groups: Indices | None = None

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, chosen: Indices | slice) -> "Dataset":
        groups = None if self.groups is None else self.groups[chosen]
        return Dataset(self.x[chosen], self.y[chosen], groups)

    def joined(self, more: "Dataset") -> "Dataset":
        return Dataset(np.vstack([self.x, more.x]), np.append(self.y, more.y))

    def at_most(self, count: int) -> "Dataset":
        """Up to `count` rows, from all over the table."""
        return self if len(self) <= count else self.rows(sample_indices(len(self), count))

    def held(self, signature: Signature) -> "Dataset":
        return Dataset(signature.held(self.x), self.y, self.groups)

    def digest(self) -> str:
        """Identifies the numbers, however the file spelled them."""
        singles = self.x.astype("<f4")
        digest = hashlib.sha256(singles.tobytes())
        digest.update(self.x[singles != self.x].astype("<f8").tobytes())
        digest.update(self.y.astype("<f8").tobytes())
        return f"sha256:{digest.hexdigest()}"


def sample_indices(total: int, count: int) -> Indices:
    """Up to `count` of `total` positions, in order, on no fixed stride that a grid could share."""
    if count >= total:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False))


def worst(misses: Floats, count: int) -> Indices:
    """The positions of the largest. Among equals the first are taken, on any processor."""
    least = -np.partition(-misses, count)[count] if count < len(misses) else -np.inf
    places = np.flatnonzero(~(misses < least))
    return places[np.argsort(-misses[places], kind="stable")[:count]]


def read_dataset(
    table: Table,
    inputs: list[str],
    output: str,
    group: str | None = None,
    outputs: Sequence[str] = (),
) -> tuple[Dataset, Indices]:
    """The rows that have every value, in any other `outputs` too, and their positions."""
    x, y = table.numbers(inputs), table.numbers([output])[:, 0]
    rows = table.complete_rows([*inputs, *outputs, output, *([] if group is None else [group])])
    return Dataset(x[rows], y[rows]), rows


def choose_columns(table: Table, options: FitOptions) -> tuple[list[str], str]:
    """The table's names for the inputs, in the caller's order, and for the output."""
    if table.grid_advice and options.predict is None:
        raise GmdhgenError(f"{table.label}: {table.grid_advice}, or else its output with --predict")
    if len(table.names) < 2:
        raise GmdhgenError(
            f"{table.label}: there is one column, {''.join(table.names)[:60]!r}; expected inputs "
            "and an output. If they are there, add --delimiter"
        )
    ignored = {table.spelling(name) for name in options.ignore}
    group = None if options.group is None else table.spelling(options.group)
    output = None if options.predict is None else table.spelling(str(options.predict))
    inputs = None if options.inputs is None else [table.spelling(name) for name in options.inputs]
    offered, kind = [], "usable" if options.has_classes else "numeric"
    if output is None or inputs is None:
        offer = _offered_for_classes if options.has_classes else _offered
        offered = offer(table, ignored | {output}, group, says_so=inputs is None)
    if output is None:
        if not offered:
            raise GmdhgenError(f"{table.label}: no {kind} column is left")
        output = offered.pop()
        if not {output, *ignored}.issuperset(table.names[table.names.index(output) :]):
            table.warn(f"the output is {output!r}, the last {kind} column; see --predict")
    inputs = offered if inputs is None else inputs
    if output in ignored or output == group:
        raise GmdhgenError(
            f"{table.label}: {output!r} is the output, so it cannot be ignored or be the group; "
            "name the output with --predict"
        )
    if options.inputs is not None and len({*inputs, output}) <= len(inputs):
        raise GmdhgenError(f"--inputs: a column stands twice, or is the output {output!r}")
    inputs = [name for name in inputs if name not in ignored]
    if not inputs:
        raise GmdhgenError(f"{table.label}: no input column is left")
    if not table.has_header:
        table.warn(
            f"there is no header, so the columns are numbered, and the output is {output!r}; "
            "see --header"
        )
    elif options.inputs is None:
        for name in sorted(table.unnamed & {*inputs, output} - {str(options.predict)}):
            raise GmdhgenError(
                f"{table.label}: column {name} has no name in the header; "
                f"name it, or add --ignore {name}"
            )
    return inputs, output


def _offered(table: Table, taken: set[str | None], group: str | None, says_so: bool) -> list[str]:
    """The numeric columns, with a notice of the others."""
    offered, left_out = [], []
    for at, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        if name in taken:
            continue
        if _is_row_number(table, at):
            left_out.append("the row numbers")
        elif column.is_numeric:
            offered.append(name)
        elif name != group:
            left_out.append(f"{name!r} ({'empty' if column.is_empty else 'text or dates'})")
    if left_out and says_so and offered:
        table.warn(f"left out {', '.join(left_out)}")
    return offered


def _offered_for_classes(
    table: Table, taken: set[str | None], group: str | None, says_so: bool
) -> list[str]:
    """Numbers and labels. A classifier would learn the group by heart, so that is no input."""
    offered, left_out = [], []
    for at, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        if name in taken or name == group:
            continue
        if _is_row_number(table, at):
            left_out.append("the row numbers")
        elif column.holds_dates:
            left_out.append(f"{name!r} (dates)")
        elif column.is_empty or is_identifier(column):
            left_out.append(
                f"{name!r} ({'empty' if column.is_empty else 'text that hardly repeats'})"
            )
        else:
            offered.append(name)
    if left_out and says_so and offered:
        table.warn(f"left out {', '.join(left_out)}")
    return offered


def _is_row_number(table: Table, at: int) -> bool:
    """pandas and R write their row numbers first, with no name."""
    is_index = at == 0 and table.has_header and table.names[0] in table.unnamed
    return is_index and bool((np.diff(table.columns[0].values) == 1).all())


def by_column(option: str, given: Mapping[str, _Value], names: list[str]) -> dict[str, _Value]:
    """An option's values under the model's own spelling of the column names."""
    found = {}
    for name, value in given.items():
        if len(own := matches(str(name), names)) != 1:
            hint = suggestion(str(name), names)
            raise GmdhgenError(f"{option}: {name!r} is no input or output; {hint}")
        found[own[0]] = value
    return found


def declared_ranges(options: FitOptions, names: list[str]) -> dict[str, Range]:
    ranges = by_column("--range", options.ranges, names)
    for name, (low, high) in ranges.items():
        if not -FLOAT32_MAX <= low < high <= FLOAT32_MAX:
            raise GmdhgenError(f"--range: {name}={low:g}:{high:g} must run from low to high")
    return {name: (float(low), float(high)) for name, (low, high) in ranges.items()}


def turn_range(name: str, turn: float, ends: Range, is_declared: bool) -> Range:
    """The turn that an angle is brought into, if its values have these ends."""
    if is_declared and ends[1] - ends[0] < _LEAST_TURN_SHARE * turn:
        raise GmdhgenError(
            f"--range: {name!r} is an angle, so its range is a whole turn of {turn:g}; "
            "give that, or drop --wrap"
        )
    start = turn_start(*ends, turn, is_declared)
    return start, start + turn


def describe(data: Dataset, inputs: list[str], output: str, options: FitOptions) -> Signature:
    names = [*inputs, output]
    ranges = declared_ranges(options, names)
    turns = by_column("--wrap", options.wrap, names)
    units = by_column("units", options.units, names)
    descriptions = by_column("descriptions", options.descriptions, names)

    def column(name: str, values: Floats, low: float, high: float) -> Column:
        declared = ranges.get(name)
        turn = parse_turn(turns[name]) if name in turns else None
        if turn:
            declared = turn_range(name, turn, declared or (low, high), declared is not None)
        elif declared and (declared[1] < values.min() or declared[0] > values.max()):
            message = f"--range: no row has {name!r} in that range; it runs {low:g} to {high:g}"
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        unit, description = units.get(name, ""), descriptions.get(name, "")
        found = Column(name, (low, high), declared, unit=unit, description=description, turn=turn)
        within = found.in_turn(values)
        return (
            replace(found, observed=(float(within.min()), float(within.max()))) if turn else found
        )

    return Signature(
        tuple(
            column(name, values, shortest(values.min()), shortest(values.max()))
            for name, values in zip(inputs, data.x.T, strict=True)
        ),
        (column(output, data.y, float(data.y.min()), float(data.y.max())),),
    )
