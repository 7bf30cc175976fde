"""Predicts what every possible move would gain, from one linearisation of the network.

A move at a place where the output has slope g opens a direction such as g*v. Its worth is
what that direction explains of the misses, beyond what the present weights can explain.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Flags, Floats
from gmdhgen.gmdh.moves import AddTerm, DropTerm, Factor, Modulate, Move, Place, Rewire
from gmdhgen.gmdh.network import ONE, sources_of
from gmdhgen.gmdh.projection import RIDGES, Projection, Projector
from gmdhgen.gmdh.refine import Refinement

_PAIR_INPUTS = 12
_PAIR_PLACES = 8
# Screening takes the product of the places, the weights and the signals.
_MOST_PLACES = 36


class Proposal(NamedTuple):
    move: Move
    loss: float  # predicted, as a share of the present loss
    ridge: float


class Screening:
    """Each public method proposes moves of one kind for a fitted network, the best first."""

    def __init__(self, fit: Refinement, random: np.random.Generator) -> None:
        self.network = fit.network
        self.structure = self.network.structure
        self.draft = self.network.draft()
        self.random = random
        self.projector = Projector(fit, random)
        self.values, self.slopes = self.projector.values, fit.tape.slopes.copy()
        self.descendants = self._descendants()
        self._find_places()

    def _descendants(self) -> Flags:
        """Entry [s, v] says whether v is computed from s."""
        count = len(self.values)
        # A bit for each signal that it is computed from.
        reach = [0] * count
        for signal, node in self.draft.items():
            for source in sources_of(node):
                reach[signal] |= reach[source] | 1 << source
        packed = b"".join(each.to_bytes(count // 8 + 1, "little") for each in reach)
        rows = np.frombuffer(packed, np.uint8).reshape(count, -1)
        return np.unpackbits(rows, axis=1, count=count, bitorder="little").view(bool).T

    def _find_places(self) -> None:
        """Where to add, and where to multiply, leaving out places that repeat another."""
        readers, first = self.structure.reader_counts, self.structure.first_node
        self.slopes[:first] = 0.0
        self.adding: dict[Place, Floats] = {}
        self.scaling: dict[Place, Floats] = {}
        for reader, node in self.draft.items():
            factors = node.values() if isinstance(node, dict) else node.by_sources(self.values)
            for source, factor in zip(sources_of(node), factors, strict=True):
                if source == ONE:
                    continue
                slope = self.slopes[reader] * factor
                if source < first:
                    self.slopes[source] += slope
                places = self.scaling if isinstance(node, dict) else self.adding
                places[Place(source, reader)] = slope
        shared = (signal for signal in readers if signal != ONE and readers[signal] > 1)
        for signal in shared:
            self.adding[Place(signal)] = self.scaling[Place(signal)] = self.slopes[signal]
        self.adding, self.scaling = self._sampled(self.adding), self._sampled(self.scaling)
        for signal in self.structure.outputs:
            self.adding[Place(signal)] = self.scaling[Place(signal)] = self.slopes[signal]

    def _sampled(self, places: dict[Place, Floats]) -> dict[Place, Floats]:
        if len(places) <= _MOST_PLACES:
            return places
        pairs = [*places.items()]
        return dict(pairs[at] for at in self.random.permutation(len(pairs))[:_MOST_PLACES])

    def an_output(self) -> Place:
        return Place(self.structure.outputs[self.random.integers(len(self.structure.outputs))])

    def allowed(self, places: list[Place]) -> Flags:
        """Which signals each place may read without making a loop."""
        roots = [place.signal if place.reader is None else place.reader for place in places]
        allowed = ~self.descendants[roots]
        for row, place in enumerate(places):
            if place.reader is not None:
                allowed[row, place.reader] = False
        return allowed

    @cached_property
    def _added(self) -> Projection:
        return self.projector.project(np.array(list(self.adding.values())))

    @cached_property
    def _added_gains(self) -> tuple[Floats, Floats]:
        return self.projector.gains(self._added)

    def shifts(self) -> Iterator[Proposal]:
        places = list(self.adding)
        allowed = np.array([[not self._has_shift(place)] for place in places])
        for row, _, loss, ridge in self.projector.ranked(self._added_gains[0][:, :, :1], allowed):
            yield Proposal(AddTerm(places[row], Factor(ONE)), loss, ridge)

    def terms(self) -> Iterator[Proposal]:
        places = list(self.adding)
        allowed = self._others_allowed(places)
        allowed[:, ONE] = False
        for row, v, loss, ridge in self.projector.ranked(self._added_gains[0], allowed):
            yield Proposal(AddTerm(places[row], Factor(v)), loss, ridge)

    def shifted_terms(self) -> Iterator[Proposal]:
        places, centres = list(self.adding), self._added.centres
        allowed = self._others_allowed(places)
        allowed[:, ONE] = allowed[[self._has_shift(place) for place in places]] = False
        for row, v, loss, ridge in self.projector.ranked(self._added_gains[1], allowed):
            yield Proposal(AddTerm(places[row], Factor(v, centres[row, v])), loss, ridge)

    def modulations(self) -> Iterator[Proposal]:
        places = list(self.scaling)
        slopes = [slope * self.values[place.signal] for place, slope in self.scaling.items()]
        allowed = self.allowed(places)
        allowed[:, ONE] = False
        gains = self.projector.gains(self.projector.project(np.array(slopes)))[1]
        for row, v, loss, ridge in self.projector.ranked(gains, allowed):
            yield Proposal(Modulate(places[row], v), loss, ridge)

    def _others_allowed(self, places: list[Place]) -> Flags:
        allowed = self.allowed(places)
        allowed[range(len(places)), [place.signal for place in places]] = False
        return allowed

    def _has_shift(self, place: Place) -> bool:
        node = self.draft.get(place.signal)
        is_whole = place.reader is None or self.structure.reader_counts[place.signal] == 1
        return is_whole and isinstance(node, dict) and ONE in node

    def pairs(self) -> Iterator[Proposal]:
        return self._pairs(centred=False)

    def centred_pairs(self) -> Iterator[Proposal]:
        return self._pairs(centred=True)

    def _pairs(self, centred: bool) -> Iterator[Proposal]:
        """Products of two signals, which reach interactions that neither shows alone."""
        adding, output = list(self.adding), self.an_output()
        inputs = self.random.permutation(np.arange(1, self.structure.first_node))[:_PAIR_INPUTS]
        sites = [(output, int(signal)) for signal in inputs]
        allowed = self.allowed(adding)
        for row in self.random.integers(len(adding), size=_PAIR_PLACES):
            sites.append((adding[row], int(self.random.choice(np.flatnonzero(allowed[row])[1:]))))
        means = self.values.mean(axis=1)
        places = [place for place, _ in sites]
        factors = [Factor(u, means[u] if centred else None) for _, u in sites]
        slopes = [self.adding[place] * (self.values[u] - centred * means[u]) for place, u in sites]
        seen = self.projector.project(np.array(slopes))
        allowed = self.allowed(places)
        allowed[:, ONE] = False
        for row, v, loss, ridge in self.projector.ranked(
            self.projector.gains(seen)[centred], allowed
        ):
            second = Factor(v, seen.centres[row, v] if centred else None)
            yield Proposal(AddTerm(places[row], factors[row], second), loss, ridge)

    def rewirings(self) -> Iterator[Proposal]:
        """A signal's own scale is free, so swapping it for a*v opens the direction a*g*v."""
        terms = {place: slope for place, slope in self.scaling.items() if place.reader is not None}
        if not terms:
            return
        more = self.projector.project(np.array(list(terms.values())))
        seen = Projection(*(np.concatenate(two, -2) for two in zip(self._added, more, strict=True)))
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
        for row, v, loss, ridge in self.projector.ranked(-rise, allowed):
            yield Proposal(Rewire(places[row], v, scales[row, v]), loss, ridge)

    def drops(self) -> Iterator[Proposal]:
        """Each term, with the rest of its sum standing in for it as well as they can."""
        sums = {s: n for s, n in self.draft.items() if isinstance(n, dict) and len(n) > 1}
        if not sums:
            return
        terms = [(signal, source) for signal, node in sums.items() for source in node]
        owners, sources = np.array(terms).T
        weights = np.array([weight for node in sums.values() for weight in node.values()])
        effects = self.slopes[owners] * self.values[sources]
        gram = (effects @ effects.T) * (owners[:, None] == owners)
        inverse = np.linalg.inv(gram + np.diag(1e-12 * gram.diagonal() + 1e-200))
        shifts = -inverse * (weights / inverse.diagonal())[:, None]
        rise = self.projector.rise(shifts @ effects)
        for row, _, loss, ridge in self.projector.ranked(
            -rise[:, :, None], np.ones((len(terms), 1), bool)
        ):
            signal, dropped = terms[row]
            moved = zip(terms, (weights + shifts[row]).tolist(), strict=True)
            kept = tuple((s, w) for (owner, s), w in moved if owner == signal and s != dropped)
            yield Proposal(DropTerm(signal, kept), loss, ridge)
