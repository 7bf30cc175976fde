"""From a table of several units to the points of a front."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Indices
from gmdhgen.cost.estimate import typical_cycles
from gmdhgen.data.dataset import Dataset, sample_indices
from gmdhgen.data.table import Table
from gmdhgen.data.units import rows_by_unit
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.operations import BITS
from gmdhgen.ir.program import WORDS, Function
from gmdhgen.lot.judging import Judge
from gmdhgen.lot.lower import centres_and_radii
from gmdhgen.lot.search import LotSearch
from gmdhgen.lot.units import Units
from gmdhgen.model.file import Lot
from gmdhgen.model.front import Point
from gmdhgen.options import FitOptions
from gmdhgen.quantities import counted
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import FLOAT32_MAX, Column, Signature
from gmdhgen.threads import one_thread

_LEAST_UNITS = 3
_LEAST_ROWS = 4
_MOST_ROWS = 400
_SEARCHED_UNITS = 40
_SEARCHED_ROWS = 80
_PROBES = 64
# A float wastes none of its 24 bits on headroom, so it rounds like an integer of more.
_FLOAT_BITS = 28
# A unit to come may reach this many standard deviations beyond the units' mean extremes.
_REACH = 6
# A slower network is judged only if it predicts this much better, so that luck cannot choose it.
_LEAST_GAIN = 0.01


def read_lot(table: Table, column: str, data: Dataset, kept: Indices) -> dict[str, Dataset]:
    """Each unit's rows. `data` holds the rows `kept` of the table."""
    label, rows = table.label, rows_by_unit(table, column, kept)
    if len(rows) < _LEAST_UNITS:
        found = counted(len(rows), "unit")
        raise GmdhgenError(f"{label}: {column!r} names {found}; a lot needs {_LEAST_UNITS}")
    for name, own in rows.items():
        if len(own) < _LEAST_ROWS:
            raise GmdhgenError(
                f"{label}: unit {name!r} of {column!r} has {counted(len(own), 'row')}; "
                f"each unit of a lot needs {_LEAST_ROWS}"
            )
    return {name: data.rows(own) for name, own in rows.items()}


def with_room_for_new_units(signature: Signature, parts: list[Dataset]) -> Signature:
    """A unit with another offset or gain reads beyond every unit of the lot."""
    lows, highs = (np.array([end(part.x, axis=0) for part in parts]) for end in (np.min, np.max))

    def widened(column: Column, low: float, high: float) -> Column:
        step = 10.0 ** (np.floor(np.log10(np.ptp(column.observed) or 1)) - 2)
        ends = np.array([np.floor(low / step), np.ceil(high / step)]) * step
        if not any(end % 1 for end in column.observed) and step < 1:
            ends = np.array([np.floor(low), np.ceil(high)])
        low, high = (float(f"{end:.7g}") for end in ends.clip(-FLOAT32_MAX, FLOAT32_MAX))
        both = min(low, column.observed[0]), max(high, column.observed[1])
        return column if column.declared else replace(column, widened=both)

    reach = (
        lows.mean(axis=0) - _REACH * lows.std(axis=0, ddof=1),
        highs.mean(axis=0) + _REACH * highs.std(axis=0, ddof=1),
    )
    return replace(signature, inputs=tuple(map(widened, signature.inputs, *reach)))


def describe_lot(column: str, parts: list[Dataset]) -> Lot:
    middles = np.array([part.x.mean(axis=0) for part in parts])
    oddness = np.abs(middles - middles.mean(axis=0)) / (middles.std(axis=0) + 1e-300)
    most_rows = np.median([len(part) for part in parts])
    order = np.lexsort((oddness.sum(axis=1), [len(part) < most_rows for part in parts]))
    probes = parts[order[0]].at_most(_PROBES)
    rows = np.column_stack([probes.x, probes.y]).tolist()
    return Lot(column, tuple(tuple(float(f"{value:.9g}") for value in row) for row in rows))


def lot_points(
    parts: dict[str, Dataset],
    column: str,
    signature: Signature,
    goal: Goal,
    options: FitOptions,
    progress: Progress,
) -> list[Point]:
    units = Units.of([part.at_most(_MOST_ROWS) for part in parts.values()], goal.budget)
    judge = Judge(
        units, list(parts), column, signature, goal, options.used_arithmetic, options.seed
    )
    sample = [*parts.values()]
    sample = [
        sample[at].at_most(_SEARCHED_ROWS) for at in sample_indices(len(sample), _SEARCHED_UNITS)
    ]
    searched, (centres, radii) = Units.of(sample, goal.budget), centres_and_radii(signature)

    def cycles(function: Function) -> float:
        used = function.used_inputs()
        adds = function.adds + int(np.count_nonzero(centres[used]))
        return typical_cycles(goal.target, adds, function.muls, options.used_arithmetic, len(used))

    points: list[Point] = []
    # Threads change the order of a matrix product's sums, and with it the model.
    with one_thread(), np.errstate(all="ignore"):
        scaled = searched.seen_as((searched.x - centres) / radii)
        bits = (
            BITS[WORDS[options.used_arithmetic]]
            if options.used_arithmetic in WORDS
            else _FLOAT_BITS
        )
        found = LotSearch(scaled, options.effort, bits).run(lambda done: progress(0.7 * done))
        found.sort(key=lambda each: (cycles(each.structure.function), each.score))
        least = np.inf
        for done, candidate in enumerate(found):
            if candidate.score < least - _LEAST_GAIN:
                with suppress(OverflowError, np.linalg.LinAlgError):
                    points.append(judge.point(candidate))
                    least = candidate.score
            progress(0.7 + 0.3 * done / len(found))
    return points
