"""What a value can be in each of many boxes of inputs: an interval, and a first-order Taylor form.

The value enclosed is the one that doubles compute, not the real number. Rounding never changes
an order, so the ends of a sum or a product need no widening, and a comparison is decided just as
Python decides it. A form is rounded outwards. It lets a model and its formula cancel, so that
their difference is overrated by the square of a box's width only.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gmdhgen.arrays import Floats

# An array with an entry for each box, or one number for them all.
Each = Any
# Covers the few roundings, of 2^-53 each, that go into one operation on forms.
ROUNDING = 2.0**-48
_UNDERFLOW = 1e-300
# Whether a box has inputs at which the value is no number. The ends hold for the others.
NEVER, MAYBE, ALWAYS = np.int8(0), np.int8(1), np.int8(2)


class Form(NamedTuple):
    """Within `rest` of `centre + slopes @ t`, where t runs from -1 to 1 along each input."""

    centre: Each
    slopes: Floats
    rest: Each

    @property
    def radius(self) -> Each:
        return np.abs(self.slopes).sum(axis=0) + self.rest

    def plus(self, other: "Form") -> "Form":
        return Form(self.centre + other.centre, self.slopes + other.slopes, self.rest + other.rest)

    def scaled(self, factor: Each) -> "Form":
        return Form(self.centre * factor, self.slopes * factor, self.rest * np.abs(factor))

    def moved(self, least: Each, most: Each) -> "Form":
        """With anything from `least` to `most` added."""
        half = (most - least) / 2 + ROUNDING * (np.abs(least) + np.abs(most))
        return Form(self.centre + (least + most) / 2, self.slopes, self.rest + half)

    def times(self, other: "Form") -> "Form":
        slopes = self.slopes * other.centre + other.slopes * self.centre
        rest = np.abs(self.centre) * other.rest + np.abs(other.centre) * self.rest
        return Form(self.centre * other.centre, slopes, rest + self.radius * other.radius)


_FLAT = np.zeros((1, 1))


class Enclosure:
    """Without a `form`, nothing is known of how the value follows the inputs."""

    __slots__ = ("fails", "form", "high", "low")

    def __init__(
        self, low: Each, high: Each, form: Form | None = None, fails: Each = NEVER
    ) -> None:
        """Each of the interval and the form is tightened by the other."""
        if not (is_finite := np.isfinite(high - low)).all():
            low, high = (
                np.where(np.isnan(low), -np.inf, low),
                np.where(np.isnan(high), np.inf, high),
            )
            fails = np.maximum(fails, ~is_finite)
        if form is not None:
            centre, slopes, rest = form
            radius = form.radius
            slack = ROUNDING * (np.abs(centre) + radius) + _UNDERFLOW
            radius, rest = radius + slack, rest + slack
            low, high = np.fmax(low, centre - radius), np.fmin(high, centre + radius)
            if not (is_useful := rest <= (high - low) / 2).all():
                flat = _flat(low, high)
                centre = np.where(is_useful, centre, flat.centre)
                slopes, rest = np.where(is_useful, slopes, 0), np.where(is_useful, rest, flat.rest)
            form = Form(centre, slopes, rest)
        self.low, self.high, self.form, self.fails = low, high, form, fails

    @classmethod
    def of(cls, value: Each) -> "Enclosure":
        exact = np.float64(value)
        return cls(exact, exact)

    @classmethod
    def along(cls, position: int, inputs: int, low: Floats, high: Floats) -> "Enclosure":
        """The input at that position itself."""
        slopes = np.zeros((inputs, len(low)))
        slopes[position] = (high - low) / 2
        return cls(low, high, Form((low + high) / 2, slopes, 0.0))

    @property
    def linear(self) -> Form:
        return self.form or _flat(self.low, self.high)

    @property
    def size(self) -> Each:
        return np.maximum(-self.low, self.high)

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.high, -self.low, self.form and self.form.scaled(-1.0), self.fails)

    def __add__(self, other: "Enclosure") -> "Enclosure":
        form = self.linear.plus(other.linear) if self.form or other.form else None
        return joint(self.low + other.low, self.high + other.high, form, self, other)

    def __sub__(self, other: "Enclosure") -> "Enclosure":
        form = self.linear.plus(other.linear.scaled(-1.0)) if self.form or other.form else None
        return joint(self.low - other.high, self.high - other.low, form, self, other)

    def __mul__(self, other: "Enclosure") -> "Enclosure":
        low, high = corners(np.multiply, self, other)
        form = self.linear.times(other.linear) if self.form or other.form else None
        if other is self:
            low = np.maximum(low, 0)
            if self.form and form:
                square = self.form.radius**2 / 2
                form = Form(form.centre + square, form.slopes, form.rest - square)
        return joint(low, high, form, self, other)

    def __truediv__(self, other: "Enclosure") -> "Enclosure":
        low, high = corners(np.divide, self, other)
        form = None
        if self.form or other.form:
            ends = 1 / other.low, 1 / other.high
            inverse = Enclosure(ends[1], ends[0]).linear
            if other.form:
                inverse = chord(other, ends, (2 * ends[1] ** 3, 2 * ends[0] ** 3))
            form = self.linear.times(inverse)
        return joint(low, high, form, self, other).unless(other.holds_zero)

    def __abs__(self) -> "Enclosure":
        return self.greater(-self).within(0.0, np.inf)

    @property
    def holds_zero(self) -> Each:
        return (self.low <= 0) & (self.high >= 0)

    def greater(self, other: "Enclosure") -> "Enclosure":
        """Python's max may drop a NaN, so nothing is known where there may be one."""
        form = None
        if self.form or other.form:
            lead = self - other
            rise, fall = np.maximum(lead.high, 0), np.maximum(-lead.low, 0)
            share = rise / np.maximum(rise + fall, _UNDERFLOW)
            form = self.linear.scaled(share).plus(other.linear.scaled(1 - share))
            form = form.moved(0.0, np.maximum(share * fall, (1 - share) * rise))
        found = Enclosure(np.maximum(self.low, other.low), np.maximum(self.high, other.high), form)
        return found.unless((self.fails > 0) | (other.fails > 0))

    def lesser(self, other: "Enclosure") -> "Enclosure":
        return -(-self).greater(-other)

    def clamped(self, low: Each, high: Each) -> "Enclosure":
        if np.all((self.low >= low) & (self.high <= high)):
            return self
        return self.greater(Enclosure.of(low)).lesser(Enclosure.of(high))

    def within(self, low: Each, high: Each) -> "Enclosure":
        """For a value that is known not to leave these ends, where it matters."""
        ends = (np.minimum(np.maximum(end, low), high) for end in (self.low, self.high))
        return Enclosure(next(ends), next(ends), self.form, self.fails)

    def moved(self, least: Each, most: Each) -> "Enclosure":
        """With anything from `least` to `most` added."""
        slack = ROUNDING * self.size
        low, high = self.low + least - slack, self.high + most + slack
        return Enclosure(low, high, self.form and self.form.moved(least, most), self.fails)

    def blurred(self, share: float) -> "Enclosure":
        """Off by up to that share of itself, which leaves its sign."""
        low, high = self.low - share * np.abs(self.low), self.high + share * np.abs(self.high)
        slack = share * self.size
        return Enclosure(low, high, self.form and self.form.moved(-slack, slack), self.fails)

    def rounded(self, rule: Callable[[Each], Each], least: Each, most: Each) -> "Enclosure":
        """By a rule that never falls, and adds from `least` to `most`."""
        form = self.form and self.form.moved(least, most)
        return Enclosure(rule(self.low), rule(self.high), form, self.fails)

    def unless(self, is_unknown: Each) -> "Enclosure":
        """Anything at all, in those boxes."""
        if not np.any(is_unknown):
            return self
        spoilt = np.where(is_unknown, np.nan, 0.0)
        form = self.form and self.form.moved(spoilt, spoilt)
        fails = np.where(is_unknown, MAYBE, self.fails)
        return Enclosure(self.low + spoilt, self.high + spoilt, form, fails)


ANYTHING = Enclosure(np.float64(-np.inf), np.float64(np.inf))


def _flat(low: Each, high: Each) -> Form:
    return Form((low + high) / 2, _FLAT, (high - low) / 2 + ROUNDING * np.maximum(-low, high))


def joint(low: Each, high: Each, form: Form | None, one: Enclosure, other: Enclosure) -> Enclosure:
    """The result of an operation that fails where either operand does."""
    return Enclosure(low, high, form, np.maximum(one.fails, other.fails))


def corners(rule: Callable[..., Each], one: Enclosure, other: Enclosure) -> tuple[Each, Each]:
    """The ends of a rule that moves one way along each operand."""
    a, b = rule(one.low, other.low), rule(one.high, other.high)
    if one.low is not one.high and other.low is not other.high:
        c, d = rule(one.low, other.high), rule(one.high, other.low)
        return np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(
            np.maximum(a, b), np.maximum(c, d)
        )
    return np.minimum(a, b), np.maximum(a, b)


def chord(operand: Enclosure, ends: tuple[Each, Each], bend: tuple[Each, Each]) -> Form:
    """A function with these values at the operand's ends, and its second derivative in `bend`."""
    width, given = operand.high - operand.low, operand.linear
    slope = (ends[1] - ends[0]) / np.where(width > 0, width, 1)
    line = Form(given.centre - operand.low, given.slopes, given.rest).scaled(slope)
    sag, slack = width**2 * (0.125 + 1e-9), ROUNDING * (np.abs(ends[0]) + np.abs(ends[1]))
    least, most = -np.maximum(bend[1], 0) * sag, -np.minimum(bend[0], 0) * sag
    return line.moved(ends[0] + least - slack, ends[0] + most + slack)


def either(one: Enclosure, other: Enclosure) -> Enclosure:
    form = None
    if one.form or other.form:
        a, b = one.linear, other.linear
        apart = np.abs(a.slopes - b.slopes).sum(axis=0) / 2
        least = np.minimum(a.centre - a.rest, b.centre - b.rest) - apart
        most = np.maximum(a.centre + a.rest, b.centre + b.rest) + apart
        form = Form(0.0, (a.slopes + b.slopes) / 2, 0.0).moved(least, most)
    fails = np.minimum(np.maximum(one.fails, other.fails), MAYBE)
    return Enclosure(np.minimum(one.low, other.low), np.maximum(one.high, other.high), form, fails)


def chosen(is_first: Each, one: Enclosure, other: Enclosure) -> Enclosure:
    """Box by box."""
    if np.all(is_first) or not np.any(is_first):
        return one if np.all(is_first) else other

    def pick(first: Each, second: Each) -> Each:
        return np.where(is_first, first, second)

    form = Form(*map(pick, one.linear, other.linear)) if one.form or other.form else None
    low, high = pick(one.low, other.low), pick(one.high, other.high)
    return Enclosure(low, high, form, pick(one.fails, other.fails))


def select(flag: Enclosure, one: Enclosure, other: Enclosure) -> Enclosure:
    """`one` where the flag is 1, and `other` where it is 0."""
    found, is_open = chosen(flag.low > 0, one, other), flag.low != flag.high
    return chosen(is_open, either(one, other), found) if np.any(is_open) else found


def _flag(is_sure: Each, is_possible: Each, operand: Enclosure) -> Enclosure:
    is_number = operand.fails == 0
    return Enclosure((is_sure & is_number) * 1.0, (is_possible | ~is_number) * 1.0)


def is_negative(operand: Enclosure) -> Enclosure:
    return _flag(operand.high < 0, operand.low < 0, operand)


def is_not_positive(operand: Enclosure) -> Enclosure:
    return _flag(operand.high <= 0, operand.low <= 0, operand)


def is_zero(operand: Enclosure) -> Enclosure:
    return _flag(operand.size == 0, operand.holds_zero, operand)
