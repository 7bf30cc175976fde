"""Fits a table's entries to rows: in real numbers first, and then as whole ones."""

import math
from collections.abc import Sequence

import numpy as np

from gmdhgen.arrays import Floats, Indices, Integers, Values
from gmdhgen.ir.axes import Axis
from gmdhgen.ir.tables import interpolator
from gmdhgen.tabulate.least_squares import Band, Terms
from gmdhgen.tabulate.monotone import is_in_order, ordered

_LAWSON_STEPS = 14
_LEAST_EMPHASIS = 1e-3
_SWEEPS = 8
_SETTLED = 0.9
# An entry with a smaller factor in a tie may still be moved by a count.
_LOOSELY_TIED = 0.1


class EntryFit:
    """The entries are laid out as an integer table's, whatever the axes."""

    def __init__(
        self, axes: Sequence[Axis], degree: int, operands: Values, y: Floats, weights: Floats
    ) -> None:
        self.axes, self.degree = axes, degree
        self.shape = [axis.pieces * degree + 1 for axis in axes]
        pairs = zip(axes, operands.T, strict=True)
        located = [(a.real_located if a.is_float else a.located)(each) for a, each in pairs]
        cells = np.ravel_multi_index([piece for piece, _ in located], [a.pieces for a in axes])
        # The rows of one cell stand together, so each sum over them is one run.
        order = np.argsort(cells.astype(np.uint16), kind="stable")
        self.located = [(piece[order], fraction[order]) for piece, fraction in located]
        self.y, self.weights = y[order], weights[order]
        self.band, counts = Band(self.shape, 2 * degree), np.bincount(cells)
        self.design = self._design(counts[counts > 0])
        # Sums of the entries, with a row of factors for each, that must come to `tied_to`.
        self.ties, self.tied_to = np.zeros((0, self.band.size)), np.zeros(0)

    def _design(self, counts: Indices) -> Terms:
        """For each row, the entries that it reads and their factors."""
        firsts = np.cumsum(counts) - counts
        columns, factors = np.zeros((1, len(counts)), np.intp), np.ones((1, len(self.y)))
        for axis, size, (piece, fraction) in zip(self.axes, self.shape, self.located, strict=True):
            t = fraction if axis.is_float else fraction / 2.0**axis.fraction
            own = np.array([1 - t, *(t**power - t for power in range(2, self.degree + 1)), t])
            places = piece[firsts] * self.degree + np.arange(self.degree + 1)[:, None]
            columns = (columns[:, None] * size + places).reshape(-1, len(counts))
            factors = (factors[:, None] * own).reshape(-1, len(t))
        return Terms(self.band, columns, factors, counts)

    def real(self, for_largest: bool) -> Floats:
        """Pieces with few rows or none carry on as their neighbours do."""
        design, bends, squares = self.design, self._bends(), np.square(self.weights)
        # About the mean, so that a table far from zero keeps its digits.
        y, middle = self.y - self.y.mean(), np.zeros(self.shape)
        middle[(slice(None, None, self.degree),) * len(self.shape)] = self.y.mean()
        unit, roughness = squares.min(), sum(each.gram() for each in bends)
        gram, moments = design.gram(squares), design.moments(squares * y)
        entries = self.band.solved(gram + 1e-4 * unit * roughness, moments)
        noise = np.mean(np.square(design.values(entries) - y) * squares)
        bent = np.mean(np.square(np.concatenate([each.values(entries) for each in bends])))
        penalty = np.clip(noise / (bent + 1e-300), 1e-7 * unit, unit) * roughness
        best = entries = self._solved(gram + penalty, moments)
        emphasis, least = np.ones(len(y)), np.inf
        for step in range(_LAWSON_STEPS * for_largest):
            if step:
                own = emphasis * squares
                gram = design.gram(own) + _LEAST_EMPHASIS * penalty
                entries = self._solved(gram, design.moments(own * y))
            misses = np.abs(design.values(entries) - y) * self.weights + 1e-300
            if (largest := misses.max()) < least:
                best, least = entries, largest
            misses /= largest
            emphasis *= misses * np.sqrt(misses)
            emphasis = np.maximum(emphasis / (emphasis.sum() / len(y)), _LEAST_EMPHASIS)
        return np.asarray(best + middle.ravel())

    def _solved(self, gram: Floats, moments: Floats) -> Floats:
        """A tie joins entries that lie far apart, so it is kept by Lagrange's multipliers."""
        if not len(self.ties):
            return self.band.solved(gram, moments)
        free, pulls = np.hsplit(self.band.solved(gram, np.c_[moments, self.ties.T]), [1])
        multipliers = np.linalg.lstsq(self.ties @ pulls, self.tied_to - self.ties @ free[:, 0])[0]
        return np.asarray(free[:, 0] + pulls @ multipliers)

    def _bends(self) -> list[Terms]:
        """Changes of slope at the knots and the higher factors, with a trace of the slopes."""
        numbers = np.arange(math.prod(self.shape)).reshape(self.shape)
        # Each has a row of entries for every bend, and their factors.
        groups: list[tuple[Integers, Floats]] = []
        for at, axis in enumerate(self.axes):
            lines = np.moveaxis(numbers, at, -1)
            knots, widths = lines[..., :: self.degree], np.diff(axis.knots)
            left, right = np.minimum(widths[1:], widths[:-1]) / [widths[:-1], widths[1:]]
            threes = np.stack([knots[..., :-2], knots[..., 1:-1], knots[..., 2:]], -1)
            groups += [
                (threes, np.transpose([left, -left - right, right])),
                (np.stack([knots[..., :-1], knots[..., 1:]], -1), np.array([-0.01, 0.01])),
                (lines[..., np.arange(lines.shape[-1]) % self.degree > 0, None], np.ones(1)),
            ]
        found = []
        for read, factors in (group for group in groups if group[0].size):
            columns = read.reshape(-1, read.shape[-1]).T
            factors = np.broadcast_to(factors, read.shape).reshape(-1, len(columns)).T
            found.append(Terms(self.band, columns, factors, np.ones(columns.shape[1], np.intp)))
        return found

    def confined(self, entries: Floats, ends: Floats, signs: Sequence[int]) -> Values:
        if self.degree == 1:
            entries = ordered(entries.clip(*ends).reshape(self.shape), signs).ravel()
        return np.asarray(entries.clip(*ends))

    def whole(
        self, real: Floats, ends: Floats, signs: Sequence[int], for_largest: bool
    ) -> Integers:
        """Moves entries by a count for as long as the chip's own misses fall.

        `ends` holds the least that each may be and then the most, and `signs` each axis's way.
        """
        is_knot = np.arange(len(real)) % self.degree == 0
        # Each product rounds down, by half a count on average.
        entries = self.confined(real + 0.25 * len(self.axes) * is_knot, ends, signs)
        entries = entries.round().astype(np.int64)
        columns, starts = self.design.columns, self.design.starts
        interpolated = interpolator(entries, self.axes, self.degree)
        unit = np.abs((interpolated(self.located) - self.y) * self.weights).max() + 1e-300
        weights = self.weights / unit

        def cell_costs() -> Floats:
            each = np.minimum(np.square((interpolated(self.located) - self.y) * weights), 16)
            if for_largest:
                # The 24th power stands for the largest miss, so that every piece has its say.
                each = np.square(np.square(each * each * each))
            return np.add.reduceat(each, starts)

        def of_entries(costs: Floats) -> Floats:
            """For each entry, the cost of the rows which read it."""
            each = np.concatenate([costs] * len(columns))
            return np.asarray(np.bincount(columns.ravel(), each, len(entries)), float)

        # Entries of one colour have no row in common, so they can all be tried at once.
        steps = np.indices(self.shape).reshape(len(self.shape), -1) % (2 * self.degree)
        colours = np.ravel_multi_index(tuple(steps), [2 * self.degree] * len(self.shape))
        is_free = (np.abs(self.ties) < _LOOSELY_TIED).all(axis=0)
        moves = [
            (is_free & (colours == each), step) for each in np.unique(colours) for step in (-1, 1)
        ]
        present, in_vain, worst = cell_costs(), 0, np.inf
        for number, (is_own, step) in enumerate(moves * (_SWEEPS if for_largest else 2)):
            if for_largest and number % len(moves) == 0:
                # Once the worst piece is settled, the others' gains show in no figure.
                if present.max() > _SETTLED * worst:
                    break
                worst = present.max()
            entries += step * is_own
            is_better = is_own & (ends[0] <= entries) & (entries <= ends[1])
            if self.degree == 1 and any(signs):
                is_better &= is_in_order(entries.reshape(self.shape), signs).ravel()
            tried = cell_costs() if is_better.any() else present
            is_better &= of_entries(tried) < 0.999 * of_entries(present)
            entries -= step * (is_own & ~is_better)
            present = np.where(is_better[columns].any(axis=0), tried, present)
            in_vain = 0 if is_better.any() else in_vain + 1
            if in_vain == len(moves):
                break
        return entries
