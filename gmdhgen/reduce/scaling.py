"""A curve that is alike in every octave of its operand, or in every stretch of one width."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.zoom import least_near
from gmdhgen.ir.axes import BYTE, FLOAT_FRACTION
from gmdhgen.ir.scalar import Int
from gmdhgen.reduce.curve import PROBES, Curve, dips
from gmdhgen.reduce.laws import law_of, misfits, under_law
from gmdhgen.reduce.problem import Operand, Problem, in_whole_bytes

_LEAST_OCTAVES = 3
_MOST_ORIGIN_BITS = 4
_MOST_MANTISSA_BITS = 24
_STRETCH_BITS = 4
# Counts nearer to the origin are too far apart for a spline, and have nothing between them.
_SMOOTH_FROM = 64
_SURVEYED, _FEW_PIECES = 32, 4
# With less growth than this over its range, an exponential is an ordinary curve.
_LEAST_GROWTH = 8
# A table by octaves must promise this share of an even one's pieces, of which there are so many.
_FEWER_PIECES, _MANY_PIECES = 0.25, 100


class _Origin(NamedTuple):
    """The distance from `place` is what doubles. It lies below, or above if `sign` < 0."""

    place: float
    sign: int


def by_octaves(problem: Problem, curve: Curve) -> Iterator[Problem]:
    """One octave, if the rest follow from it. Then a table over all, if that has fewer pieces."""
    for sign in (1, -1):
        end = curve.low if sign > 0 else curve.high
        origins = [_Origin(place, sign) for place in _likely_origins(curve, end, sign)]
        laws = ((each, law_of(*_doubled(curve, sign, np.array(each.place)))) for each in origins)
        origin, law = next(((each, law) for each, law in laws if law), (origins[0], None))
        # A line keeps a law too.
        ends = end + sign * np.append(0, np.geomspace(1, max(curve.span, 2), _SURVEYED))
        if law and curve.pieces(ends).sum() > _FEW_PIECES:
            own, index = _split(problem, origin)
            yield from under_law(own, index, law)
        if _gains_by_octaves(curve, origin):
            away = _from_origin(problem, origin)
            bits = problem.bits_for(_real_octaves(away.real))
            octaves = _octaves(problem, away, max(bits, BYTE))
            bits = int(problem.to.ops[octaves.at].immediates[0])
            first = 0.5 ** _origin_bits(origin)
            yield _table(problem, octaves, bits, curve, origin, first, _SMOOTH_FROM)


def by_exponent(problem: Problem) -> Iterator[Problem]:
    """The same for an operand that is a float's bits, which are in octaves already."""
    to, (at, real, _) = problem.to, problem.operand
    bits = min(in_whole_bytes(problem.bits_for(real / 2**FLOAT_FRACTION)), _MOST_MANTISSA_BITS)
    # A shift by one puts the exponent into a byte of its own.
    at, cut = (
        to.shifted(to.shifted(at, 1), bits - _MOST_MANTISSA_BITS),
        0.5 * (bits < FLOAT_FRACTION),
    )
    octaves = Operand(at, real * 2.0 ** (bits - FLOAT_FRACTION) - cut, cut)
    curve = Curve(problem, of_bits=True)
    if law := law_of(*_doubled(curve, 1, np.array(0.0))):
        yield from under_law(*_on_mantissa(problem, octaves, bits), law)
    yield _table(problem, octaves, bits, curve, _Origin(0, 1), 2.0**-126, 0)


def _table(
    problem: Problem,
    octaves: Operand,
    bits: int,
    curve: Curve,
    origin: _Origin,
    first: float,
    least: float,
) -> Problem:
    """Each octave has a corner. They start at `first`, and the curve serves from `least`."""

    def between_rows(operand: Floats) -> Floats:
        octave, mantissa = np.divmod((operand + octaves.blur) / 2**bits, 1)
        away = first * 2 ** (octave - 1) * (1 + mantissa)
        return np.where(away >= least, curve(origin.place + origin.sign * away), np.nan)

    return replace(problem.on(octaves, "a table by octaves"), between_rows=between_rows)


def _origin_bits(origin: _Origin) -> int:
    return next(n for n in range(_MOST_ORIGIN_BITS + 1) if origin.place * 2**n % 1 == 0)


def exponential(problem: Problem, curve: Curve) -> Iterator[Problem]:
    to, (at, real, blur) = problem.to, problem.operand
    bits = max(int(curve.span).bit_length() - _STRETCH_BITS, 1)
    rows = np.searchsorted(curve.x, curve.low + (curve.span - 2**bits) * PROBES, "right") - 1
    pair = curve.x[rows], curve.x[rows] + 2**bits
    law = law_of(curve(pair[0]), curve(pair[1]), np.maximum(*map(curve.tolerance, pair)))
    if law and abs(math.log(law.gain)) * curve.span / 2**bits > math.log(_LEAST_GROWTH):
        low = to.ends(at)[0]
        place = to.offset(at, -low)
        index = to.shifted(place, -bits)
        within = Operand(to.low_bits(place, bits), real - low - to.values[index] * 2.0**bits, blur)
        yield from under_law(problem.on(within, "one stretch of an exponential"), index, law)


def _likely_origins(curve: Curve, end: float, sign: int) -> list[float]:
    """At or beyond that end, the plainest first."""
    room = curve.span / (2**_LEAST_OCTAVES - 1)
    gaps = np.geomspace(1 / 16, max(room, 1 / 8), 64)

    def misfit(logarithms: Floats) -> Floats:
        return misfits(*_doubled(curve, sign, end - sign * np.exp(logarithms)))

    logarithms = np.log(gaps)
    [best] = dips(misfit(logarithms), 1) or [0]
    found = end - sign * math.exp(least_near(misfit, logarithms[best], np.diff(logarithms)[0]))
    rounded = [round(found * 2**bits) / 2**bits for bits in range(_MOST_ORIGIN_BITS + 1)]
    whole = math.floor(end) if sign > 0 else math.ceil(end)
    places = [0.0] * (0 <= sign * end <= room) + [whole, *rounded]
    return [place for place in dict.fromkeys(places) if sign * (end - place) >= 0]


def _doubled(curve: Curve, sign: int, origins: Floats) -> tuple[Floats, Floats, Floats]:
    """For each origin: values at rows of every octave, at twice the distance, and a tolerance."""
    away = curve.x - curve.low if sign > 0 else curve.high - curve.x[::-1]
    wanted = away[1] * (0.4 * curve.span / away[1]) ** PROBES
    near = away[np.searchsorted(away, wanted).clip(1, len(away) - 1)]
    first = np.broadcast_to(
        (curve.low if sign > 0 else curve.high) + sign * near, (*origins.shape, len(near))
    )
    second = 2 * first - origins[..., None]
    return curve(first), curve(second), np.maximum(*map(curve.tolerance, (first, second)))


def _gains_by_octaves(curve: Curve, origin: _Origin) -> bool:
    near, far = np.sort(np.abs(np.array([curve.low, curve.high]) - origin.place))
    if (octaves := math.log2(far / max(near, 1))) < _LEAST_OCTAVES:
        return False
    knots = origin.place + origin.sign * np.geomspace(max(near, 1), far, int(4 * octaves) + 1)
    pieces, widths = curve.pieces(knots), np.abs(np.diff(knots))
    even = (pieces / widths).max() * curve.span
    return bool(even > _MANY_PIECES and pieces.max() * len(pieces) < _FEWER_PIECES * even)


def _from_origin(problem: Problem, origin: _Origin) -> Operand:
    to, (at, real, blur) = problem.to, problem.operand
    bits = _origin_bits(origin)
    away = to.distance(to.shifted(at, bits), round(origin.place * 2**bits))
    return Operand(away, np.abs(real - origin.place) * 2**bits, blur * 2**bits)


def _real_octaves(away: Floats) -> Floats:
    mantissa, exponent = np.frexp(away)
    return np.asarray(np.where(away >= 1, exponent + 2 * mantissa - 1, away))


def _octaves(problem: Problem, away: Operand, bits: int) -> Operand:
    to = problem.to
    bits = min(bits, Int.holding(to.ends(away.at)).bits, _MOST_MANTISSA_BITS)
    at = to.apply("octaves", away.at, immediates=(bits,))
    is_cut = to.ends(away.at)[1].bit_length() - 1 > bits
    return Operand(at, _real_octaves(away.real) * 2**bits - 0.5 * is_cut, 0.5 * is_cut)


def _split(problem: Problem, origin: _Origin) -> tuple[Problem, int]:
    """On the mantissa, and the value that numbers the octaves."""
    to, away = problem.to, _from_origin(problem, origin)
    problem = problem.pinned_at_zero(away.at)
    octaves = _octaves(problem, away, in_whole_bytes(problem.bits_for(_real_octaves(away.real))))
    return _on_mantissa(problem, octaves, int(to.ops[octaves.at].immediates[0]))


def _on_mantissa(problem: Problem, octaves: Operand, bits: int) -> tuple[Problem, int]:
    to = problem.to
    index = to.shifted(octaves.at, -bits)
    within = octaves.real - to.values[index] * 2.0**bits
    mantissa = Operand(to.low_bits(octaves.at, bits), within, octaves.blur)
    return problem.on(mantissa, "one octave, scaled to the others"), index
