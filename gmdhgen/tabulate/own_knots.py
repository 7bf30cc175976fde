"""A data sheet as it stands: a table with a knot at each row, and straight pieces between them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.lattice import Lattice, crossed
from gmdhgen.ir.axes import BYTE, FLOAT_FRACTION, MOST_UNEVEN_PIECES, Axis, bits_of
from gmdhgen.model.front import PLAIN_TABLE, Description, Point
from gmdhgen.signature import Range, single
from gmdhgen.tabulate.assembly import Unit
from gmdhgen.tabulate.sheet import Design, Sheet

# A knot that lies off the line of its neighbours by less than this share of the values is none.
_STRAIGHT = 1e-9
# A row this near to a count is taken to lie on it.
_ON_A_COUNT = 1e-4


def own_knots(sheet: Sheet, lattice: Lattice) -> list[Point]:
    """In each form that the arithmetic offers. Only a limit on flash can rule them out."""
    evaluator, points = sheet.evaluator, []
    designs = _integer_designs if evaluator.word_bits else _float_designs
    for design in designs(sheet, lattice):
        steps = (column.step for column in evaluator.signature.inputs)
        places = (
            ((axis.knots - offset) * step).clip(levels[0], levels[-1])
            for axis, offset, step, levels in zip(
                design.axes, design.offsets, steps, lattice.levels, strict=True
            )
        )
        values = lattice.at(crossed(places)).ravel()
        with suppress(OverflowError, ValueError):
            program = sheet.through(design, values)
            points.append(evaluator.point(program, Description(PLAIN_TABLE, 1, ())))
    return [point for point in points if point and point.keeps_shapes]


def _float_designs(sheet: Sheet, lattice: Lattice) -> Iterator[Design]:
    axes, offsets = [], []
    with suppress(OverflowError, ValueError):
        for at in range(len(lattice.levels)):
            knots = _corners(lattice, at, MOST_UNEVEN_PIECES)
            # An axis lies above zero. The less it is moved, the more of an input's bits count.
            start = max(knots[1] - knots[0], -knots[0] / 1024) / 2
            offsets.append(0.0 if knots[0] > 1e-30 else single(start - knots[0]))
            places = bits_of(knots.astype(np.float32) + np.float32(offsets[-1]))
            axes.append(_listed(places.tolist(), FLOAT_FRACTION))
        yield Design(tuple(axes), 1, tuple(offsets), Unit())


def _integer_designs(sheet: Sheet, lattice: Lattice) -> Iterator[Design]:
    signature, bits = sheet.evaluator.signature, int(sheet.evaluator.word_bits or 0)
    units = (sheet.assembler.units(share * signature.output.step) for share in (0, 1 / 8))
    for unit, fraction in itertools.product(
        dict.fromkeys(itertools.chain(*units)), (BYTE, bits - 1)
    ):
        entries = Lattice(lattice.levels, sheet.assembler.in_entries(lattice.values, unit))
        with suppress(ValueError):
            axes = [
                # A piece's rise must leave room in a word for its product.
                _listed(_counts(entries, at, c.step, ends, 2 ** (bits - 2) - 4), fraction)
                for at, (c, ends) in enumerate(zip(signature.inputs, sheet.ends(), strict=True))
            ]
            yield Design(tuple(axes), 1, (0.0,) * len(axes), unit)


def _counts(lattice: Lattice, at: int, step: float, ends: Range, most_rise: int) -> list[int]:
    """A row that lies between two counts gets a knot at both, so that every count is right."""
    for most in range(MOST_UNEVEN_PIECES, 2, -4):
        knots = _corners(lattice, at, most)
        lines = lattice.lines(at)[np.searchsorted(lattice.levels[at], knots)]
        parts = np.abs(np.diff(lines, axis=0)).max(axis=1) / most_rise
        exact = knots / step
        is_whole = np.isclose(exact, np.rint(exact), rtol=0, atol=_ON_A_COUNT)
        exact = np.where(is_whole, np.rint(exact), exact)
        inner = [
            np.rint(np.linspace(low, high, math.ceil(1.1 * count) + 1)[1:-1])
            for low, high, count in zip(exact[:-1], exact[1:], parts, strict=True)
        ]
        counts = np.concatenate([ends, np.floor(exact), np.ceil(exact), *inner]).clip(*ends)
        if len(found := np.unique(counts).astype(int).tolist()) <= MOST_UNEVEN_PIECES:
            break
    return list(found)


def _corners(lattice: Lattice, at: int, most: int) -> Floats:
    """An input's levels where the lines bend or end. Of too many, the slightest bends go first."""
    levels, lines = lattice.levels[at], lattice.lines(at)
    least = _STRAIGHT * np.abs(lines).max()
    while len(levels) > 2:
        shares = ((levels[1:-1] - levels[:-2]) / (levels[2:] - levels[:-2]))[:, None]
        bends = np.abs(lines[:-2] + shares * (lines[2:] - lines[:-2]) - lines[1:-1]).max(axis=1)
        if bends.min() > least and len(levels) <= most:
            break
        levels, lines = (np.delete(each, bends.argmin() + 1, axis=0) for each in (levels, lines))
    return levels


def _listed(places: Sequence[int], fraction: int) -> Axis:
    """The last knot starts a piece of its own, of one place, so that it too is met exactly."""
    widths = np.diff(np.unique([*places, places[-1] + 1]))
    return Axis("listed", places[0], 0, fraction, tuple(widths.tolist()))
