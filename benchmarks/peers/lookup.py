"""Lookup tables: the inputs are chosen one by one, then the most useful axis is refined."""

from collections.abc import Iterator
from functools import cache
from math import ceil, log, prod

from benchmarks.peers.grid import LookupTable, Shape, fit_tables
from benchmarks.peers.variant import SMALL_FLASH, Variant
from benchmarks.tasks import Rows

MOST_AXES = 5  # a sixth takes more than the largest budget
SMOOTHINGS = (1e-6, 1e-3, 0.1, 3.0)
REFINEMENT = 1.3
FLASH_FILLS = (0.91, 0.94, 0.97, 1.0, 1.03)  # several, since the code's size is known roughly


def search(train: Rows, test: Rows) -> Iterator[Variant]:
    @cache
    def best_table(shape: Shape) -> tuple[float, LookupTable]:
        tables = fit_tables(train, shape, SMOOTHINGS)
        return min(((test.rrse(t.predict(test.x)), t) for t in tables), key=lambda pair: pair[0])

    def error(shape: Shape) -> float:
        return best_table(shape)[0]

    def refine(shape: Shape) -> Iterator[Shape]:
        columns = [column for column, points in enumerate(shape) if points > 1]
        limits = [
            int(fill * (SMALL_FLASH - _code_bytes(len(columns))) / entry_bytes)
            for entry_bytes in (4, 2)
            for fill in FLASH_FILLS
        ]
        while True:
            yield shape
            finer = [_resized(shape, c, ceil(shape[c] * REFINEMENT)) for c in columns]
            start = shape
            shape = min(finer, key=lambda s: log(error(s) / error(start), prod(s) / prod(start)))
            if error(shape) > 1.02 * error(start):
                return
            longest = shape.index(max(shape))
            for limit in limits:
                if prod(start) < limit < prod(shape):
                    yield _resized(shape, longest, max(2, shape[longest] * limit // prod(shape)))
            if prod(shape) > max(limits):
                return

    coarse: Shape = (1,) * train.x.shape[1]
    for _ in range(min(MOST_AXES, len(coarse))):
        unused = [column for column, points in enumerate(coarse) if points == 1]
        coarse = min((_resized(coarse, column, 3) for column in unused), key=error)
        for shape in dict.fromkeys(refine(tuple(min(points, 2) for points in coarse))):
            table = best_table(shape)[1]
            yield _variant(table, test)
            yield _variant(table.pack(), test)


def _resized(shape: Shape, column: int, points: int) -> Shape:
    return (*shape[:column], points, *shape[column + 1 :])


def _code_bytes(axes: int) -> int:
    return 950 + 170 * axes


def _variant(table: LookupTable, test: Rows) -> Variant:
    axes, entry_bytes = len(table.axes), 2 if table.packed else 4
    grid = "x".join(str(axis.last_cell + 2) for axis in table.axes)
    conversions = 65 * 2**axes + 250 if table.packed else 0
    return Variant(
        method="lookup",
        family=f"{axes} axes of {entry_bytes} bytes",
        description=f"{grid} entries of {entry_bytes} bytes",
        rough_rrse=test.rrse(table.predict(test.x)),
        rough_cycles=650 * axes + 420 * (2**axes - 1) + conversions,
        rough_flash=_code_bytes(axes) + entry_bytes * len(table.entries),
        sources=table.sources,
    )
