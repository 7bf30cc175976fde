"""The beam: the best few networks of each size."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from gmdhgen.gmdh.network import Network

# Sizes below the present one that still breed, so that early choices can be repaired.
WINDOW = 7
_WIDTH = 5
_TREND_LEVELS = 12
_MOST_EXPANSIONS = 5
# In levels' worth of score: the handicap for each time bred, and the bonus for each level back.
_FATIGUE = 2.5
_HINDSIGHT = 0.18


@dataclass(eq=False)
class Candidate:
    """`level` is the size in average operations. `score` is a logarithm; lower is better."""

    network: Network
    score: float
    level: int
    damping: float
    rescalings: int
    is_mostly_rounding: bool = False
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
                if old.score < new.score + 0.1:
                    new.expansions, new.tried = old.expansions, old.tried
                rivals.remove(old)
                break
        rivals.append(new)
        rivals.sort(key=lambda candidate: candidate.score)
        del rivals[_WIDTH:]

    def leading_score(self, level: int) -> float:
        """The best score at exactly this size."""
        rivals = self.levels[level]
        return rivals[0].score if rivals else math.inf

    def best(self, level: int) -> Candidate:
        """The best network of this size or less."""
        leaders = (rivals[0] for at, rivals in self.levels.items() if rivals and at <= level)
        return min(leaders, key=lambda candidate: (candidate.score, candidate.level))

    def gain(self, level: int, levels: int) -> float:
        """How much the score fell over the last `levels` up to this one."""
        return self.best(max(1, level - levels)).score - self.best(level).score

    def slope(self, level: int) -> float:
        """What a level has lately been worth."""
        levels = min(_TREND_LEVELS, level - 1)
        return self.gain(level, levels) / levels if levels else math.log(2)

    def next_parent(self, level: int, slope: float) -> Candidate | None:
        """The network in the window that is closest to the front and has bred least."""
        ranked = []
        for at in range(max(level - WINDOW, 1), level + 1):
            front = self.best(at).score + slope * _HINDSIGHT * (level - at)
            ranked += [
                (candidate.score - front + slope * _FATIGUE * candidate.expansions, candidate)
                for candidate in self.levels[at]
                if candidate.expansions < _MOST_EXPANSIONS
            ]
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
