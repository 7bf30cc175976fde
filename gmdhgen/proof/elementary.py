"""Enclosures of the functions of one operand that math and NumPy have, and of % and //."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gmdhgen.proof.enclosure import ALWAYS, Each, Enclosure, chord, chosen, corners, joint

# A library's function is taken to be within this share of the truth: 32 units of the last place.
LIBRARY = 2.0**-47
_INF = math.inf
# Beyond this, doubles do not place a sine's peaks well enough.
_MOST_ANGLE = 1e6

Rule = Callable[[Each], Each]


@dataclass(frozen=True)
class Smooth:
    """A function and its second derivative, each with the operands at which it turns."""

    value: Rule
    bend: Rule
    turns: Sequence[float] = ()
    bend_turns: Sequence[float] = ()
    domain: tuple[float, float] = (-_INF, _INF)
    results: tuple[float, float] = (-_INF, _INF)

    def __call__(self, operand: Enclosure) -> Enclosure:
        (first, last), fails = self.domain, operand.fails
        if np.any(is_partly := (operand.low < first) | (operand.high > last)):
            is_wholly = (operand.high < first) | (operand.low > last)
            fails = np.maximum(fails, np.where(is_wholly, ALWAYS, is_partly))
            operand = operand.within(first, last)
        ends, form = (self.value(operand.low), self.value(operand.high)), None
        turns, bend_turns = self._turns(operand)
        if operand.form:
            bends = self.bend(operand.low), self.bend(operand.high)
            form = chord(operand, ends, _hull(self.bend, operand, bends, bend_turns))
            slack = LIBRARY * (np.abs(ends[0]) + np.abs(ends[1]))
            form = form.moved(-slack, slack)
        found = Enclosure(*_hull(self.value, operand, ends, turns), form, fails)
        # Twice: once for the ends that were computed here, and once for the formula's own call.
        found = found.blurred(2 * LIBRARY)
        return found if self.results == (-_INF, _INF) else found.within(*self.results)

    def _turns(self, operand: Enclosure) -> tuple[Sequence[Each], Sequence[Each]]:
        return self.turns, self.bend_turns


class _Wave(Smooth):
    """Its one turn repeats in steps of pi."""

    def __call__(self, operand: Enclosure) -> Enclosure:
        whole = Enclosure(np.float64(-1), np.float64(1), None, operand.fails)
        return chosen(operand.size <= _MOST_ANGLE, super().__call__(operand), whole)

    def _turns(self, operand: Enclosure) -> tuple[Sequence[Each], Sequence[Each]]:
        first = np.ceil((operand.low - self.turns[0]) / math.pi) * math.pi + self.turns[0]
        turns = () if np.all(operand.low == operand.high) else (first, first + math.pi)
        return turns, turns


def _hull(
    rule: Rule, operand: Enclosure, ends: tuple[Each, Each], turns: Sequence[Each]
) -> tuple[Each, Each]:
    low, high = np.minimum(*ends), np.maximum(*ends)
    for turn in turns:
        there = rule(np.minimum(np.maximum(turn, operand.low), operand.high))
        low, high = np.minimum(low, there), np.maximum(high, there)
    return low, high


def _both(turn: float) -> tuple[float, float]:
    return -turn, turn


def _logarithm(value: Rule, base: float) -> Smooth:
    return Smooth(value, lambda x: -1 / (x * x * math.log(base)), domain=(0, _INF))


def _erf_bend(x: Each) -> Each:
    return -4 / math.sqrt(math.pi) * x * np.exp(-x * x)


def _arc_bend(x: Each) -> Each:
    return x / ((1 - x) * (1 + x)) ** 1.5


_UNIT, _POSITIVE, _HALF = (-1.0, 1.0), (0.0, _INF), _both(0.5**0.5)
SMOOTH: dict[str, Smooth] = {
    "sqrt": Smooth(np.sqrt, lambda x: -0.25 / x**1.5, domain=_POSITIVE),
    "exp": Smooth(np.exp, np.exp),
    "expm1": Smooth(np.expm1, np.exp),
    "exp2": Smooth(np.exp2, lambda x: np.exp2(x) * math.log(2) ** 2),
    "log": _logarithm(np.log, math.e),
    "log2": _logarithm(np.log2, 2),
    "log10": _logarithm(np.log10, 10),
    "log1p": Smooth(np.log1p, lambda x: -1 / (1 + x) ** 2, domain=(-1, _INF)),
    "sin": _Wave(np.sin, lambda x: -np.sin(x), [math.pi / 2], results=_UNIT),
    "cos": _Wave(np.cos, lambda x: -np.cos(x), [0.0], results=_UNIT),
    "asin": Smooth(np.arcsin, _arc_bend, domain=_UNIT),
    "acos": Smooth(np.arccos, lambda x: -_arc_bend(x), domain=_UNIT),
    "atan": Smooth(np.arctan, lambda x: -2 * x / (1 + x * x) ** 2, (), _both(3**-0.5)),
    "sinh": Smooth(np.sinh, np.sinh),
    "cosh": Smooth(np.cosh, np.cosh, [0.0], [0.0]),
    "tanh": Smooth(
        np.tanh,
        lambda x: -2 * np.tanh(x) / np.cosh(x) ** 2,
        bend_turns=_both(math.atanh(3**-0.5)),
        results=_UNIT,
    ),
    "asinh": Smooth(np.arcsinh, lambda x: -x / (1 + x * x) ** 1.5, (), _HALF),
    "acosh": Smooth(np.arccosh, lambda x: -x / ((x - 1) * (x + 1)) ** 1.5, domain=(1, _INF)),
    "atanh": Smooth(np.arctanh, lambda x: 2 * x / ((1 - x) * (1 + x)) ** 2, domain=_UNIT),
    "erf": Smooth(np.vectorize(math.erf, "d"), _erf_bend, (), _HALF, results=_UNIT),
    "erfc": Smooth(np.vectorize(math.erfc, "d"), lambda x: -_erf_bend(x), (), _HALF),
}


def power(base: Enclosure, exponent: float) -> Enclosure:
    """For any exponent but 0 and 1."""
    is_whole = exponent.is_integer()
    found = Smooth(
        lambda x: np.power(x, exponent),
        lambda x: exponent * (exponent - 1) * np.power(x, exponent - 2),
        turns=[0.0] * is_whole,
        bend_turns=[0.0] * is_whole,
        domain=(-_INF, _INF) if is_whole else _POSITIVE,
    )(base)
    return found.unless(base.holds_zero) if exponent < 0 else found


def raised(base: Enclosure, exponent: Enclosure) -> Enclosure:
    """For an exponent that varies."""
    smooth = SMOOTH["exp"](exponent * SMOOTH["log"](base))
    from_zero = Enclosure(*corners(np.power, base, exponent)).blurred(2 * LIBRARY)
    found = chosen(base.low > 0, smooth, from_zero.unless((base.low < 0) | (exponent.low <= 0)))
    return found.unless((base.fails > 0) | (exponent.fails > 0))


def quotient(one: Enclosure, other: Enclosure) -> Enclosure:
    """Python's //, which is the floor of the exact quotient while doubles can count that far."""
    near = one / other
    low, high = corners(np.floor_divide, one, other)
    form = near.form and near.moved(-1.0, 0.0).blurred(LIBRARY).form
    return joint(low, high, form, one, other).unless(~(near.size < 2.0**50))


def remainder(one: Enclosure, other: Enclosure) -> Enclosure:
    """Python's %, which has the sign of `other`."""
    times = quotient(one, other)
    taken = Enclosure(times.low, times.high) * other
    slack = LIBRARY * (one.size + other.size)
    form = (one - taken).moved(-slack, slack).form
    smooth = joint(*corners(np.remainder, one, other), form, one, other)
    whole = joint(np.minimum(other.low, 0), np.maximum(other.high, 0), None, one, other)
    return chosen(times.low == times.high, smooth, whole).unless(times.fails > 0)
