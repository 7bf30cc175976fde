"""The columns of a table that a model uses, as arrays and as a Signature."""

import hashlib
import warnings
from dataclasses import dataclass

import numpy as np

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, GmdhgenWarning, suggestion
from gmdhgen.options import FitOptions
from gmdhgen.signature import FLOAT32_MAX, Column, Signature


@dataclass(frozen=True)
class Dataset:
    """`x` holds float32 values, since those are what the chip is given."""

    x: Floats
    y: Floats

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, chosen: Indices | slice) -> "Dataset":
        return Dataset(self.x[chosen], self.y[chosen])

    def at_most(self, count: int) -> "Dataset":
        """Up to `count` rows, evenly spread."""
        return self if len(self) <= count else self.rows(spread(len(self), count))

    def digest(self) -> str:
        """Identifies the numbers, however the file spelled them."""
        digest = hashlib.sha256(self.x.astype("<f4").tobytes())
        digest.update(self.y.astype("<f8").tobytes())
        return f"sha256:{digest.hexdigest()}"


def spread(total: int, count: int) -> Indices:
    """Up to `count` of `total` positions, in order, on no fixed stride that a grid could share."""
    chosen = np.random.default_rng(0).choice(total, min(count, total), replace=False)
    return np.sort(chosen)


def read_dataset(table: Table, inputs: list[str], output: str) -> Dataset:
    values = table.numbers([*inputs, output])
    return Dataset(values[:, :-1].astype(np.float32).astype(float), values[:, -1].copy())


def choose_columns(table: Table, options: FitOptions) -> tuple[list[str], str]:
    """The names of the inputs, in the caller's order, and of the output."""
    if len(table.names) < 2:
        raise GmdhgenError(
            f"{table.path}: the header has one column, {table.names[0][:60]!r}; "
            "expected inputs and an output, separated by commas"
        )
    set_aside = [*options.ignore, *([] if options.group is None else [options.group])]
    for name in set_aside:
        table.position(name)
    remaining = [name for name in table.names if name not in options.ignore] or table.names
    output = remaining[-1] if options.predict is None else options.predict
    if output in set_aside:
        raise GmdhgenError(
            f"{table.path}: {output!r} is the output, so it cannot be ignored or be the group; "
            "name the output with --predict"
        )
    offered = [name for name in table.names if name != output]
    if options.inputs is not None:
        offered = list(options.inputs)
        if len({*offered, output}) <= len(offered):
            raise GmdhgenError(f"--inputs: a column stands twice, or is the output {output!r}")
    inputs = [name for name in offered if name not in options.ignore]
    if not inputs:
        raise GmdhgenError(f"{table.path}: no input column is left")
    return inputs, output


def describe(data: Dataset, inputs: list[str], output: str, options: FitOptions) -> Signature:
    ranges, units, descriptions = options.ranges, options.units, options.descriptions
    for option, names in (("--range", ranges), ("units", units), ("descriptions", descriptions)):
        for name in sorted(names.keys() - {*inputs, output}):
            hint = suggestion(name, [*inputs, output])
            raise GmdhgenError(f"{option}: {name!r} is no input or output; {hint}")
    for name, (low, high) in ranges.items():
        if not -FLOAT32_MAX <= low < high <= FLOAT32_MAX:
            raise GmdhgenError(f"--range: {name}={low:g}:{high:g} must run from low to high")

    def column(name: str, values: Floats, low: float, high: float) -> Column:
        declared = (float(ranges[name][0]), float(ranges[name][1])) if name in ranges else None
        if declared and (declared[1] < values.min() or declared[0] > values.max()):
            message = f"--range: no row has {name!r} in that range; it runs {low:g} to {high:g}"
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        unit, description = units.get(name, ""), descriptions.get(name, "")
        return Column(name, (low, high), declared, unit=unit, description=description)

    return Signature(
        tuple(
            column(name, values, _short(values.min()), _short(values.max()))
            for name, values in zip(inputs, data.x.T, strict=True)
        ),
        (column(output, data.y, float(data.y.min()), float(data.y.max())),),
    )


def _short(value: float) -> float:
    """A float32 as it would be written: 0.1, not 0.10000000149011612."""
    return min(max(float(str(np.float32(value))), -FLOAT32_MAX), FLOAT32_MAX)
