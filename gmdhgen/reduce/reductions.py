"""All the ways that a problem's own identities offer to make it smaller."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gmdhgen.reduce.curve import Curve
from gmdhgen.reduce.mirrors import mirrored
from gmdhgen.reduce.periods import periodic
from gmdhgen.reduce.problem import Problem
from gmdhgen.reduce.ratios import by_ratio
from gmdhgen.reduce.saturation import unsaturated
from gmdhgen.reduce.scaling import by_exponent, by_octaves, exponential

_PARTS = ("half", "a quarter", "an eighth")


def reductions(problem: Problem, reads_bits: bool = False) -> list[Problem]:
    """Each has one operand left. If it `reads_bits`, the problem's operand is a float's bits."""
    if reads_bits:
        return _possible(partial(by_exponent, unsaturated(problem)))
    if len(problem.operands) > 1:
        return _possible(lambda: by_ratio(problem))
    folded = _possible(lambda: _folds(problem))
    found = [*folded]
    for whole in map(unsaturated, [problem, *folded[-1:]]):
        with suppress(ValueError):
            curve = Curve(whole)
            for scaled in (by_octaves, exponential):
                found += _possible(partial(scaled, whole, curve))
    return found


def _folds(problem: Problem) -> Iterator[Problem]:
    """Ever shorter parts of the curve."""
    of_what = "the range"
    if period := periodic(problem, Curve(problem)):
        yield (problem := period)
        of_what = "a period"
    for part in _PARTS:
        if not (half := mirrored(problem, Curve(problem))):
            return
        yield (problem := replace(half, words=(f"{part} of {of_what}, mirrored",)))


def _possible(problems: Callable[[], Iterator[Problem]]) -> list[Problem]:
    """Those that all rows bear out, up to the first with too few, or that needs over 32 bits."""
    found: list[Problem] = []
    with suppress(ValueError, OverflowError):
        for problem in problems():
            found += [problem] * problem.is_one_curve()
    return found
