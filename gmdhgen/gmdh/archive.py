"""The beam: the best few networks of each size."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from gmdhgen.gmdh.network import Network

_WIDTH = 6
_TREND_LEVELS = 12


@dataclass(eq=False)
class Candidate:
    """`score` is the logarithm of the loss, with every penalty; lower is better."""

    network: Network
    score: float
    level: int
    damping: float
    expansions: int = 0
    tried: set[int] = field(default_factory=set)


class Archive:
    def __init__(self) -> None:
        self.levels: defaultdict[int, list[Candidate]] = defaultdict(list)

    def admit(self, new: Candidate) -> None:
        """Keeps one network of each structure, and one of each set of equivalent ones."""
        rivals = self.levels[new.level]
        for old in rivals:
            same = old.network.structure.fingerprint == new.network.structure.fingerprint
            if same or abs(old.score - new.score) < 1e-4:
                if old.score <= new.score + 1e-3:
                    return
                rivals.remove(old)
                break
        rivals.append(new)
        rivals.sort(key=lambda candidate: candidate.score)
        del rivals[_WIDTH:]

    def best(self, level: int) -> Candidate:
        """The best network of this size or less."""
        leaders = (rivals[0] for at, rivals in self.levels.items() if rivals and at <= level)
        return min(leaders, key=lambda candidate: (candidate.score, candidate.level))

    def slope(self, level: int) -> float:
        """How much the score has lately fallen with each level."""
        start = max(1, level - _TREND_LEVELS)
        if start == level:
            return math.log(2)
        return (self.best(start).score - self.best(level).score) / (level - start)

    def next_parent(self, level: int, window: int, fatigue: float) -> Candidate:
        """The network near `level` that is closest to the front and has bred least."""
        candidates = [c for at in range(level - window, level + 1) for c in self.levels[at]]
        return min(
            [*candidates, self.best(level)],
            key=lambda c: c.score - self.best(c.level).score + fatigue * c.expansions,
        )
