"""The curve between a data sheet's rows, and how far that may be from the true one."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.data.exactness import Exactness
from gmdhgen.data.lattice import Lattice, is_one_sided, moves_strictly
from gmdhgen.data.splines import Cubics, pchip_slopes, polynomial_at, spline, spline_slopes
from gmdhgen.formula.corners import Bends
from gmdhgen.formula.curve import Curve

# The curve is worked out at about so many places along each input, and is straight between them.
_FINE_PLACES = {1: 2**15, 2: 2**10}
# Rows that are left out together lie this far apart, so that they hardly affect each other.
_APART = 6
# Halving a gap is trusted to divide the miss by at most this, though a cubic's falls by 8 to 16.
_MOST_GAIN = 4.0
# A gain that is measured from wider gaps is trusted to this share.
_TRUSTED = 0.45
# A less usual way must predict the rows this much better.
_BETTER = 0.8
_FREE_BETTER = 0.1
# The allowance grows from nothing at a row to its full size within this share of the gap.
_RAMP = 1 / 16
_DEVIATIONS = 2.0
# A corner is blamed for an allowance within so many gaps, if its own is this share of that.
_CORNER_REACH, _CORNER_SHARE = 2.5, 0.1
# By how many times a row is missed more than those three rows away, the most gain to trust.
_CORNER_GAINS = (8, 24), (_MOST_GAIN, 1)
# By how many times an end row is more surprising than the next, the share of that to allow for.
_END_SHARES = (1.5, 4, 12), (0.06, 0.2, 0.6)


class Way(NamedTuple):
    """Cubic pieces, which stay between their two rows unless free, and the axes that they use."""

    is_log_input: bool = False
    is_log_output: bool = False
    # The slopes are a cubic spline's, cut where they would overshoot. Or else they are PCHIP's.
    is_spline: bool = False
    # The input is interpolated along the output, which makes a root a polynomial.
    is_inverse: bool = False
    # The spline is left whole, so that a smooth peak may lie between two rows.
    is_free: bool = False

    def along(self, places: Floats) -> Floats:
        return np.sign(places) * np.log(np.abs(places)) if self.is_log_input else places

    def known(self, lines: Floats) -> Floats:
        return np.log(np.abs(lines)) if self.is_log_output else lines

    def restored(self, known: Floats, lines: Floats) -> Floats:
        return np.sign(lines[0]) * np.exp(known) if self.is_log_output else known

    def values(self, places: Floats, lines: Floats, wanted: Floats) -> Floats:
        """`lines` has a row for each place, and the result one for each that is `wanted`."""
        places, wanted, known = self.along(places), self.along(wanted), self.known(lines)
        if self.is_inverse:
            sign = np.sign(known[-1, 0] - known[0, 0])
            along = sign * known[:, 0]
            parts = max(_FINE_PLACES[1] // len(along), 16)
            gaps = np.unique(places[1:-1].searchsorted(wanted, "right"))
            widths = np.diff(along)[gaps, None]
            fine = (along[gaps, None] + widths * (np.arange(parts + 1) / parts)).ravel()
            found = sign * np.interp(wanted, self._cubic(along, places, fine), fine)[:, None]
        else:
            found = self._cubic(places, known, wanted)
        return self.restored(found, lines)

    def _cubic(self, places: Floats, lines: Floats, wanted: Floats) -> Floats:
        if not self.is_spline:
            return Cubics(places, lines, pchip_slopes(places, lines))(wanted)
        if self.is_free:
            return spline(places, lines)(wanted)
        secants = (np.diff(lines, axis=0).T / np.diff(places)).T
        sides = secants.take(np.arange(len(places)) - np.array([[1], [0]]), axis=0, mode="clip")
        # Hyman's limits: a piece keeps its direction with slopes up to three times its secant.
        limits = 3 * sides.max(axis=0).clip(max=0), 3 * sides.min(axis=0).clip(min=0)
        return Cubics(places, lines, spline_slopes(places, lines).clip(*limits))(wanted)


class _Band(NamedTuple):
    """Each has a row for each fine place along one input, and a column for each line of rows."""

    lows: Floats
    guess: Floats
    highs: Floats
    # But this only lists places.
    corners: Floats


class Interpolation(Curve):
    """A smooth guess. `tolerances` has the shape of the lattice's values."""

    def __init__(self, lattice: Lattice, tolerances: Floats, exactness: Exactness) -> None:
        values, bands, all_places = lattice.values, list[_Band](), list[Floats]()
        for axis, levels in enumerate(lattice.levels):
            lines, allowed, digits, scatter = (
                lattice._replace(values=each).lines(axis)
                for each in (lattice.values, tolerances, exactness.digits, exactness.scatter)
            )
            way = _best_way(levels, lines, allowed)
            parts = max(_FINE_PLACES[len(lattice.levels)] // len(levels), 2)
            places = _divided(levels, parts, way.is_log_input)
            known = np.moveaxis(values, axis, 0)
            fine = way.values(levels, known.reshape(len(levels), -1), places)
            values = np.moveaxis(fine.reshape(-1, *known.shape[1:]), 0, axis)
            bands.append(_band(way, levels, lines, digits, _DEVIATIONS * scatter, places))
            all_places.append(places)
        if len(bands) == 1:
            lows, values, highs = (each[:, 0] for each in bands[0][:3])
        else:
            first, second = (
                _beside(_grid_doubts(band, len(levels)), len(other), np.maximum)
                for band, levels, other in zip(bands, lattice.levels, all_places[::-1], strict=True)
            )
            lows, highs = values - first - second.T, values + first + second.T
        ends = _bounds(lattice, values.shape)
        super().__init__(all_places, *(each.clip(*ends) for each in (lows, highs, values)))
        self._levels, self._corners = lattice.levels, bands[0].corners

    def place_to_add(self, shares: Floats) -> tuple[float, ...]:
        """Where a row is most needed, given each allowance as a share of its limit."""
        # The middle of the stretch, and not its very start, which may be a row.
        cells = np.argwhere(shares >= 0.999 * shares.max())
        place = tuple(map(float, map(np.take, self.places, cells[len(cells) // 3])))
        if len(place) > 1 or not len(self._corners):
            return place
        # A corner casts doubt on the gaps around it too, and a row on it clears them all.
        [levels] = self._levels
        numbers = np.interp([*place, *self._corners], levels, np.arange(len(levels)))
        apart = np.abs(numbers[1:] - numbers[0])
        corner = float(self._corners[apart.argmin()])
        is_cause = np.interp(corner, self.places[0], shares) > _CORNER_SHARE * shares.max()
        return (corner,) if is_cause and apart.min() < _CORNER_REACH else place


def _band(
    way: Way, levels: Floats, lines: Floats, digits: Floats, noise: Floats, places: Floats
) -> _Band:
    """The smooth guess with its doubts, and any corner that the rows imply."""
    parts, guess = (len(places) - 1) // (len(levels) - 1), way.values(levels, lines, places)
    misses, rounding = _left_out(way, levels, lines, 0), np.maximum(digits, 2 * noise)
    doubts = _gap_doubts(way, levels, lines, digits, misses)
    bends = Bends(levels, lines, rounding, misses)
    corners = bends.cornered(places)
    if way.is_log_input or way.is_log_output:
        unit = np.abs(lines) if way.is_log_output else 1
        own = Bends(way.along(levels), way.known(lines), rounding / unit, misses / unit)
        more = own.cornered(way.along(places))
        corners = itertools.chain(corners, (way.restored(each, lines) for each in more))
    least = most = np.full(guess.shape, np.nan)
    for curve in corners:
        least, most = np.fmin(least, curve), np.fmax(most, curve)
    if lines.shape[1] == 1 and not np.isnan(least).all():
        # A corner makes the smooth guess ring beside it, where the rows say that nothing does.
        chords = np.interp(places, levels, lines[:, 0])[:, None]
        may_be, is_straight = map(bends.straight_gaps, (3, 4))
        may_be, is_known = (
            np.r_[each.repeat(parts, axis=0), each[-1:]] for each in (may_be, is_straight)
        )
        likely = np.where(may_be, chords, np.nan)
        wider = guess, np.fmin(least, likely), np.fmax(most, likely)
        guess, least, most = (np.where(is_known, chords, each) for each in wider)
        doubts = doubts * ~is_straight
    allowance = _within_gaps(np.maximum(doubts, np.maximum(noise[1:], noise[:-1])), parts)
    lows, highs = np.fmin(guess - allowance, least), np.fmax(guess + allowance, most)
    return _Band(lows, guess, highs, bends.meetings())


def _grid_doubts(band: _Band, levels: int) -> Floats:
    """From one line of a grid to the next, a corner may move anywhere within its gap."""
    reach = np.maximum(band.highs - band.guess, band.guess - band.lows)[:-1]
    largest = reach.reshape(levels - 1, -1, reach.shape[1]).max(axis=1)
    return _within_gaps(largest, len(reach) // (levels - 1))


def _bounds(lattice: Lattice, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A sheet that moves one way says that its curve stays between neighbouring rows."""
    steps = [np.diff(lattice.values, axis=axis) for axis in range(len(shape))]
    if any(own.min() < 0 < own.max() for own in steps):
        return np.full(shape, -np.inf), np.full(shape, np.inf)
    lows = highs = lattice.values
    for places in reversed(shape):
        lows, highs = _beside(lows, places, np.minimum).T, _beside(highs, places, np.maximum).T
    return lows, highs


def _best_way(places: Floats, lines: Floats, tolerances: Floats) -> Way:
    def score(way: Way) -> float:
        shares = _left_out(way, places, lines, 0) / tolerances
        return float(np.linalg.norm(shares) / _BETTER ** sum(way) / _FREE_BETTER**way.is_free)

    return min(_ways(places, lines), key=score)


def _ways(places: Floats, lines: Floats) -> Iterator[Way]:
    can_invert = lines.shape[1] == 1 and moves_strictly(lines)
    allowed = (is_one_sided(places), is_one_sided(lines), True, can_invert)
    yield from itertools.starmap(Way, itertools.product(*([False, True][: 1 + a] for a in allowed)))
    steps = np.diff(lines, axis=0)
    if ((steps.min(axis=0) < 0) & (steps.max(axis=0) > 0)).any():
        yield Way(is_spline=True, is_free=True)


def _left_out(way: Way, places: Floats, lines: Floats, reach: int) -> Floats:
    """For each inner row, the largest miss when it is left out with `reach` rows on each side."""
    count, stride = len(places), _APART + 4 * reach
    misses = np.zeros(lines.shape)
    for first in range(1 + reach, min(1 + reach + stride, count - 1 - reach)):
        middles = np.arange(first, count - 1 - reach, stride)
        out = middles[:, None] + np.arange(-reach, reach + 1)
        is_kept = np.ones(count, bool)
        is_kept[out] = False
        found = way.values(places[is_kept], lines[is_kept], places[out.ravel()])
        misses[middles] = np.abs(found.reshape(*out.shape, -1) - lines[out]).max(axis=1)
    return misses


def _gap_doubts(way: Way, places: Floats, lines: Floats, digits: Floats, doubled: Floats) -> Floats:
    """A row for each gap. Leaving out one row, then three, shows how fast misses shrink with gaps.

    They shrink slowly beside a corner. What rounding explains is no fault of the interpolation.
    `doubled` holds the misses with one row left out.
    """
    count = len(places)
    gains = np.full(lines.shape, _MOST_GAIN / 2)
    if count >= 5:
        wider = _left_out(way, places, lines, 1)[np.arange(count).clip(2, count - 3)]
        gains = (_TRUSTED * wider / doubled.clip(min=1e-300)).clip(1, _MOST_GAIN)
    around = np.pad(doubled, ((3, 3), (0, 0)))
    around = np.maximum(around[:-6], around[6:]).clip(min=digits)
    if count >= 9:
        gains = np.minimum(gains, np.interp(doubled / around, *_CORNER_GAINS))
    misses = np.maximum((doubled - digits) / gains, doubled / _MOST_GAIN)[1:-1]
    along, known = way.along(places), way.known(lines)
    # A gap beside a much narrower one is hardly widened by leaving out the row between them.
    widths = np.diff(known, axis=0) if way.is_inverse else np.diff(along)[:, None]
    uneven, none = widths[1:] / widths[:-1], np.zeros_like(misses[:1])
    doubts = np.maximum(np.r_[none, misses * uneven], np.r_[misses / uneven, none])
    for end, inward in ((0, 1), (-1, -1)):
        doubts[end] = np.maximum(
            doubts[end], _end_doubt(way, places[::inward], lines[::inward], digits[::inward])
        )
    return np.maximum(doubts, _peak_doubts(way, places, lines))


def _peak_doubts(way: Way, places: Floats, lines: Floats) -> Floats:
    """Beside the highest or lowest row, the true curve may overshoot as a spline does."""
    steps, along = np.diff(lines, axis=0), way.along(places)
    if not steps.min() < 0 < steps.max():
        return np.zeros(steps.shape)
    turns = np.pad(steps[1:] * steps[:-1] < 0, ((1, 1), (0, 0)))
    is_level_top = np.pad((steps[2:] * steps[:-2] < 0) & (steps[1:-1] == 0), ((1, 1), (0, 0)))
    middles = _divided(places, 4, way.is_log_input)[:-1]
    free = spline(along, way.known(lines))(way.along(middles))
    misses = np.abs(way.restored(free, lines) - way.values(places, lines, middles))
    largest = misses.reshape(len(steps), 4, -1).max(axis=1)
    return np.asarray(largest * (turns[1:] | turns[:-1] | is_level_top))


def _end_doubt(way: Way, places: Floats, lines: Floats, digits: Floats) -> Floats:
    """From how far the first row is off the cubic of the next ones.

    If that is much more than for the second row, the end is a root's or a knee's, which no
    cubic follows. A few rows give a parabola or a line instead.
    """
    size = max(min(len(places) - 2, 4), 2)

    def surprise(row: int) -> Floats:
        rows = slice(row, row + size + 1)
        along, known = way.along(places[rows]), way.known(lines[rows])
        if way.is_inverse:
            slope = (lines[row + 1] - lines[row]) / (along[1] - along[0])
            found = (polynomial_at(known[1:, 0], along[1:], known[0, 0]) - along[0]) * slope
        else:
            slope = np.abs(lines[row]) if way.is_log_output else 1
            found = (polynomial_at(along[1:], known[1:], along[0]) - known[0]) * slope
        return np.asarray(np.abs(found))

    first, rounding = surprise(0), 2 ** (size - 1) * digits[: size + 1].max(axis=0)
    second = surprise(1) if len(places) > size + 1 else first
    share = np.interp(first / np.maximum(second, rounding), *_END_SHARES)
    return np.asarray(share * (first - rounding).clip(min=0))


def _divided(levels: Floats, parts: int, is_logarithmic: bool = False) -> Floats:
    """The levels, with each gap cut into so many parts."""
    shares, low, high = np.arange(parts) / parts, levels[:-1, None], levels[1:, None]
    inner = low * (high / low) ** shares if is_logarithmic else low + (high - low) * shares
    return np.append(inner, levels[-1])


def _within_gaps(doubts: Floats, parts: int) -> Floats:
    shares = np.arange(parts) / parts
    ramps = np.tile((np.minimum(shares, 1 - shares) / _RAMP).clip(max=1), (len(doubts), 1))
    # A root leaves its end row at once.
    ramps[0, 1 : parts // 2] = ramps[-1, parts // 2 :] = 1
    inner = (doubts[:, None] * ramps[:, :, None]).reshape(-1, doubts.shape[1])
    return np.vstack([inner, np.zeros(doubts.shape[1])])


def _beside(values: Floats, places: int, pick: np.ufunc) -> Floats:
    """The last axis runs along levels. It is to run along the fine places between them."""
    at = np.linspace(0, values.shape[-1] - 1, places)
    before, after = np.floor(at + 1e-9).astype(int), np.ceil(at - 1e-9).astype(int)
    return np.asarray(pick(values[..., before], values[..., after]))
