"""What is left to fit after some reductions, and the way back from it to the output."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Flags, Floats
from gmdhgen.fixed.exact_builder import Condition, ExactBuilder
from gmdhgen.ir.axes import BYTE

# What a table of 16 bits can span.
SHORT_SPAN = 55_000
# A constant may be off by this share of the tolerance, before it gets bits below the point.
_SLIGHT = 0.1
_FINER_BITS = 3
_SLOPE_KNOTS = 200
# Rows at a corner, or far apart on a steep part, are off the line between their neighbours.
_STRAY_SHARE = 0.02

# Appends steps after a value, and gives the place of their result.
After = Callable[[ExactBuilder, int], int]


class Operand(NamedTuple):
    """A value of the builder. The real number for which it stands in a row is within `blur`."""

    at: int
    real: Floats
    blur: float = 0.0


@dataclass(frozen=True)
class Problem:
    """Find a function of the operands that is within `tolerance` of `y`, in counts, on each row.

    A row whose answer does not depend on that function has an infinite tolerance.
    """

    to: ExactBuilder
    operands: tuple[Operand, ...]
    y: Floats
    tolerance: Floats
    # The share of the tolerance that each rounding may take.
    share: float
    # Of an angle: any whole number of these may be added to `y`.
    turn: float | None = None
    # From the outermost in.
    afters: tuple[After, ...] = ()
    words: tuple[str, ...] = ()
    # Where a line between rows would cut a corner: `y` at these values of the operand, or NaN.
    between_rows: Callable[[Floats], Floats] | None = None

    @property
    def operand(self) -> Operand:
        [one] = self.operands
        return one

    @property
    def least_tolerance(self) -> float:
        return float(self.tolerance.min())

    def on(self, operand: Operand, words: str = "") -> "Problem":
        return replace(self, operands=(operand,), words=(*self.words, *filter(None, [words])))

    def then(self, after: After, y: Floats, tolerance: Floats | None = None) -> "Problem":
        """`after` turns the new `y` into the present one."""
        own = self.tolerance if tolerance is None else tolerance
        return replace(self, y=y, tolerance=own, afters=(*self.afters, after))

    def finished(self, to: ExactBuilder, inner: int) -> int:
        for after in reversed(self.afters):
            inner = after(to, inner)
        return inner

    def without(self, rows: Flags) -> "Problem":
        return replace(self, tolerance=np.where(rows, np.inf, self.tolerance))

    def finer(self, bits: int) -> "Problem":
        """With so many bits below the point, which a shift drops at the end."""
        if bits <= 0:
            return self
        unit = 2**bits
        half = (unit - 1) / 2
        found = self.then(
            lambda to, at: to.shifted(at, -bits), self.y * unit + half, self.tolerance * unit - half
        )
        return replace(found, turn=self.turn and self.turn * unit)

    def less(self, constant: int, sign: int = 1) -> "Problem":
        """The output is the constant plus, or with a `sign` of -1 minus, what is left."""

        def after(to: ExactBuilder, at: int) -> int:
            return to.offset(at, constant) if sign > 0 else to.taken_from(constant, at)

        return self.then(after, sign * (self.y - constant))

    def reflected(self, where: Condition, total: float) -> "Problem":
        """Where that holds, the output is `total` less what is left."""
        problem = self
        if abs(total - round(total)) > _SLIGHT * self.least_tolerance:
            problem, total = self.finer(_FINER_BITS), (total + 1) * 2**_FINER_BITS - 1
        whole = round(total)
        return problem.then(
            lambda to, at: to.choice(where, to.taken_from(whole, at), at),
            np.where(self.to.holds(where), whole - problem.y, problem.y),
        )

    def pinned_at_zero(self, at: int) -> "Problem":
        """Where that value is 0, the output is the constant that the rows have there."""
        is_zero = (self.to.values[at] == 0) & np.isfinite(self.tolerance)
        if not is_zero.any():
            return self
        value = round(float(self.y[is_zero].mean()))

        def after(to: ExactBuilder, inner: int) -> int:
            return to.apply("if_equal", at, to.number(0), to.number(value), inner)

        return self.then(after, self.y).without(is_zero)

    def is_one_curve(self) -> bool:
        """Whether nearly every row agrees with its neighbours along the operand."""
        rows = np.flatnonzero(np.isfinite(self.tolerance))
        rows = rows[np.argsort(self.operand.real[rows], kind="stable")]
        widths, rises = (np.diff(each[rows]) for each in (self.operand.real, self.y))
        share = widths[:-1] / (widths[:-1] + widths[1:] + 1e-9)
        misses = np.abs(rises[:-1] - share * (rises[:-1] + rises[1:]))
        allowed = 2 * _with_neighbours(self.tolerance[rows])[1:-1]
        return bool(len(misses) and np.mean(misses > allowed) <= _STRAY_SHARE)

    def bits_for(self, real: Floats) -> int:
        """How many bits below the point an operand needs that stands for these numbers."""
        steepest = (self.slopes(real).steepest / self.tolerance).max()
        return max(int(np.ceil(np.log2(steepest / (2 * self.share) + 1e-9))), 1)

    def slopes(self, real: Floats) -> "Slopes":
        return slopes_along(real, self.y, np.isfinite(self.tolerance))


class Slopes(NamedTuple):
    """At each row, and the size of the steepest near it, which may lie beyond a corner."""

    own: Floats
    steepest: Floats


def slopes_along(real: Floats, y: Floats, is_live: Flags | slice = slice(None)) -> Slopes:
    x, first = np.unique(real[is_live], return_index=True)
    if len(x) < 2:
        return Slopes(0 * real, 0 * real)
    shares = np.linspace(0, 1, _SLOPE_KNOTS)
    # Evenly in the rows, and evenly along the operand.
    even = np.searchsorted(x, x[0] + shares * np.ptp(x)).clip(max=len(x) - 1)
    knots = np.union1d(even, (shares * (len(x) - 1)).astype(int))
    knots = knots[np.diff(x[knots], prepend=-np.inf) > 1e-9 * np.abs(x[knots])]
    slopes = np.diff(y[is_live][first][knots]) / np.diff(x[knots])
    at = (np.searchsorted(x[knots], real) - 1).clip(0, len(slopes) - 1)
    return Slopes(slopes[at], _with_neighbours(np.abs(slopes))[at])


def _with_neighbours(values: Floats) -> Floats:
    """The largest of each and the two beside it."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.asarray(np.maximum(values, np.maximum(padded[:-2], padded[2:])))


def in_whole_bytes(bits: int) -> int:
    """They cost an 8-bit chip no shifts. One bit too few is worth trying, to spare a byte."""
    return max(-(-(bits - 1) // BYTE), 1) * BYTE
