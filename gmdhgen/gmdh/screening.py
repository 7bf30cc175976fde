"""Predicts what every possible move would gain, from one linearisation of the network.

A move at a place where the output has slope g opens a direction such as g*v. Its worth is
what that direction explains of the misses, beyond what the present weights can explain.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.gmdh.moves import AddTerm, DropTerm, Factor, Modulate, Move, Place, Rewire
from gmdhgen.gmdh.network import ONE
from gmdhgen.gmdh.refine import Refinement

# A large ridge finds moves that pay at once; a small one, those that pay after a long refit.
RIDGES = np.array([1e-3, 1e-6, 1e-9])
_PAIR_INPUTS = 12
_PAIR_PLACES = 8


class Proposal(NamedTuple):
    move: Move
    loss: float  # predicted, as a share of the present loss
    ridge: float


class _Projection(NamedTuple):
    """For each ridge, slope g and signal v, products of the direction g*v."""

    along: Floats  # with the unexplained misses
    square: Floats  # with itself, less what the present weights explain
    cross: Floats  # with g, likewise
    whole: Floats  # with itself (the same for all ridges)
    centres: Floats  # the mean of v, weighted by g squared


class Screening:
    """The lists of proposals for one fitted network, each of one kind and with its best first."""

    def __init__(self, fit: Refinement, random: np.random.Generator) -> None:
        self.network = fit.network
        self.structure = self.network.structure
        self.draft = self.network.draft()
        self.random = random
        self.meter = fit.tape.bench.meter
        self.basis, strengths = fit.principal_directions()
        self.values = fit.tape.values.copy()
        self.slopes = fit.tape.slopes.copy()
        self.shrink = 1 / (strengths + RIDGES[:, None])
        self.unexplained = fit.misses - (self.shrink * (self.basis @ fit.misses)) @ self.basis
        self.base = self.unexplained @ fit.misses
        self.loss = fit.loss
        self.descendants = self._descendants()
        self._find_places()

    def _descendants(self) -> Floats:
        """Entry [s, v] says whether v is computed from s."""
        reach = np.zeros((len(self.values), len(self.values)), bool)
        for signal, node in self.draft.items():
            for source in node:
                reach[signal] |= reach[source]
                reach[signal, source] = True
        return reach.T

    def _find_places(self) -> None:
        """Where to add, and where to multiply, leaving out places that repeat another."""
        readers, first = self.structure.reader_counts, self.structure.first_node
        self.slopes[:first] = 0.0
        self.adding: dict[Place, Floats] = {}
        self.scaling: dict[Place, Floats] = {}
        for reader, node in self.draft.items():
            for side, source in enumerate(node):
                if source == ONE:
                    continue
                other = node[source] if isinstance(node, dict) else self.values[node[1 - side]]
                slope = self.slopes[reader] * other
                if source < first:
                    self.slopes[source] += slope
                places = self.scaling if isinstance(node, dict) else self.adding
                places[Place(source, reader)] = slope
        for signal in [*(s for s in readers if s != ONE and readers[s] > 1), self.structure.output]:
            self.adding[Place(signal)] = self.scaling[Place(signal)] = self.slopes[signal]

    def _project(self, slopes: Floats) -> _Projection:
        values = self.values
        overlaps = np.stack([(self.basis * slope) @ values.T for slope in slopes])
        self.meter.add_products(overlaps.size * values.shape[1] * 1.3)
        self.meter.work += 150 + 8 * len(slopes)
        squares = np.square(slopes)
        whole = squares @ np.square(values).T + 1e-200
        firsts = squares @ values.T
        along = (self.unexplained[:, None, :] * slopes) @ values.T
        square = whole - (self.shrink @ np.square(overlaps)).swapaxes(0, 1)
        cross = firsts - (self.shrink @ (overlaps * overlaps[:, :, :1])).swapaxes(0, 1)
        return _Projection(along, np.maximum(square, 0), cross, whole, firsts / whole[:, :1])

    def _allowed(self, places: list[Place]) -> Floats:
        """Which signals each place may read without making a loop."""
        roots = [place.signal if place.reader is None else place.reader for place in places]
        allowed = ~self.descendants[roots]
        for row, place in enumerate(places):
            if place.reader is not None:
                allowed[row, place.reader] = False
        return allowed

    def _gains(self, seen: _Projection) -> tuple[Floats, Floats]:
        """The fall in loss from g*v alone, and from g*v with g beside it."""
        ridges = RIDGES[:, None, None]
        spread = np.maximum(seen.whole - np.square(seen.centres) * seen.whole[:, :1], 0)
        spread[:, ONE] = seen.whole[:, ONE]
        square = seen.square + ridges * spread + 1e-13 * seen.whole
        alone = np.square(seen.along) / square
        share = seen.cross / square[:, :, :1]
        rest = np.maximum(seen.square - share * seen.cross, 0) + square - seen.square
        both = alone[:, :, :1] + np.square(seen.along - share * seen.along[:, :, :1]) / rest
        return alone, both

    def _ranked(self, gains: Floats, allowed: Floats) -> Iterator[tuple[int, int, float, float]]:
        """Row, signal, predicted loss and ridge: each ridge's best in turn, then the next."""
        gains = np.where(allowed & np.isfinite(gains), gains, -np.inf).reshape(len(RIDGES), -1)
        depth = min(40, int(allowed.sum()))
        best = np.argpartition(-gains, max(depth - 1, 0), axis=1)[:, :depth]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(gains, best, 1)), 1)
        last = [np.nan] * len(RIDGES)
        turns = self.random.permutation(len(RIDGES)).tolist()
        for entries in best.T.tolist():
            for which in turns:
                entry = entries[which]
                gain = float(gains[which, entry])
                # An equal gain is the same direction, reached from another place.
                if gain > -np.inf and not abs(gain - last[which]) <= 1e-6 * abs(gain):
                    row, signal = divmod(entry, allowed.shape[1])
                    yield row, signal, (self.base[which] - gain) / self.loss, RIDGES[which]
                last[which] = gain

    def kinds(self) -> dict[str, Callable[[], Iterator[Proposal]]]:
        return {
            "shift": self._shifts,
            "term": self._terms,
            "shifted term": self._shifted_terms,
            "modulate": self._modulations,
            "rewire": self._rewirings,
            "drop": self._drops,
            "pair": lambda: self._pairs(centred=False),
            "shifted pair": lambda: self._pairs(centred=True),
        }

    @cached_property
    def _added(self) -> _Projection:
        return self._project(np.array(list(self.adding.values())))

    def _shifts(self) -> Iterator[Proposal]:
        places = list(self.adding)
        allowed = np.array([[not self._has_shift(place)] for place in places])
        for row, _, loss, ridge in self._ranked(self._gains(self._added)[0][:, :, :1], allowed):
            yield Proposal(AddTerm(places[row], Factor(ONE)), loss, ridge)

    def _terms(self) -> Iterator[Proposal]:
        places = list(self.adding)
        allowed = self._others_allowed(places)
        allowed[:, ONE] = False
        for row, v, loss, ridge in self._ranked(self._gains(self._added)[0], allowed):
            yield Proposal(AddTerm(places[row], Factor(v)), loss, ridge)

    def _shifted_terms(self) -> Iterator[Proposal]:
        places, centres = list(self.adding), self._added.centres
        allowed = self._others_allowed(places)
        allowed[:, ONE] = allowed[[self._has_shift(place) for place in places]] = False
        for row, v, loss, ridge in self._ranked(self._gains(self._added)[1], allowed):
            yield Proposal(AddTerm(places[row], Factor(v, centres[row, v])), loss, ridge)

    def _modulations(self) -> Iterator[Proposal]:
        places = list(self.scaling)
        slopes = [slope * self.values[place.signal] for place, slope in self.scaling.items()]
        allowed = self._allowed(places)
        allowed[:, ONE] = False
        gains = self._gains(self._project(np.array(slopes)))[1]
        for row, v, loss, ridge in self._ranked(gains, allowed):
            yield Proposal(Modulate(places[row], v), loss, ridge)

    def _others_allowed(self, places: list[Place]) -> Floats:
        allowed = self._allowed(places)
        allowed[range(len(places)), [place.signal for place in places]] = False
        return allowed

    def _has_shift(self, place: Place) -> bool:
        node = self.draft.get(place.signal)
        is_whole = place.reader is None or self.structure.reader_counts[place.signal] == 1
        return is_whole and isinstance(node, dict) and ONE in node

    def _pairs(self, centred: bool) -> Iterator[Proposal]:
        """Products of two signals, which reach interactions that neither shows alone."""
        adding, output = list(self.adding), Place(self.structure.output)
        inputs = self.random.permutation(np.arange(1, self.structure.first_node))[:_PAIR_INPUTS]
        sites = [(output, int(signal)) for signal in inputs]
        allowed = self._allowed(adding)
        for row in self.random.integers(len(adding), size=_PAIR_PLACES):
            sites.append((adding[row], int(self.random.choice(np.flatnonzero(allowed[row])[1:]))))
        means = self.values.mean(axis=1)
        places = [place for place, _ in sites]
        factors = [Factor(u, means[u] if centred else None) for _, u in sites]
        slopes = [self.adding[place] * (self.values[u] - centred * means[u]) for place, u in sites]
        seen = self._project(np.array(slopes))
        allowed = self._allowed(places)
        allowed[:, ONE] = False
        for row, v, loss, ridge in self._ranked(self._gains(seen)[centred], allowed):
            second = Factor(v, seen.centres[row, v] if centred else None)
            yield Proposal(AddTerm(places[row], factors[row], second), loss, ridge)

    def _rewirings(self) -> Iterator[Proposal]:
        """A signal's own scale is free, so swapping it for a*v opens the direction a*g*v."""
        terms = {place: slope for place, slope in self.scaling.items() if place.reader is not None}
        if not terms:
            return
        more = self._project(np.array(list(terms.values())))
        seen = _Projection(
            *(np.concatenate(two, -2) for two in zip(self._added, more, strict=True))
        )
        places, slopes = [*self.adding, *terms], np.array([*self.adding.values(), *terms.values()])
        rows, signals = range(len(places)), [place.signal for place in places]
        allowed = self._others_allowed(places)
        overlap = (np.square(slopes) * self.values[signals]) @ self.values.T
        scales = overlap / seen.whole
        distance = np.maximum(overlap[rows, signals][:, None] - scales * overlap, 0)
        rise = 2 * scales * seen.along + np.square(scales) * seen.square
        rise += RIDGES[:, None, None] * distance
        # A swap that keeps little of the old signal merely switches its branch off.
        allowed &= distance < 0.5 * overlap[rows, signals][:, None]
        for row, v, loss, ridge in self._ranked(-rise, allowed):
            yield Proposal(Rewire(places[row], v, scales[row, v]), loss, ridge)

    def _drops(self) -> Iterator[Proposal]:
        """Each term, with the rest of its sum standing in for it as well as they can."""
        moves, changes = [], []
        for signal, node in self.draft.items():
            if isinstance(node, tuple) or len(node) < 2:
                continue
            sources, weights = list(node), np.array(list(node.values()))
            effects = self.slopes[signal] * self.values[sources]
            gram = effects @ effects.T
            inverse = np.linalg.inv(gram + np.diag(1e-12 * gram.diagonal() + 1e-200))
            shifts = -inverse * (weights / inverse.diagonal())[:, None]
            changes.append(shifts @ effects)
            for dropped, row in zip(sources, (weights + shifts).tolist(), strict=True):
                kept = tuple((s, w) for s, w in zip(sources, row, strict=True) if s != dropped)
                moves.append(DropTerm(signal, kept))
        if not moves:
            return
        self.meter.work += 15 * len(moves)
        change = np.vstack(changes)
        whole = np.square(change).sum(axis=1)
        square = np.maximum(whole - self.shrink @ np.square(self.basis @ change.T), 0)
        rise = 2 * self.unexplained @ change.T + square
        for row, _, loss, ridge in self._ranked(-rise[:, :, None], np.ones((len(moves), 1), bool)):
            yield Proposal(moves[row], loss, ridge)
