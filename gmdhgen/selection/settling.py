"""Examines the searches' points until the one that the goal prefers has its true figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.errors import GmdhgenError
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import Point
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.thinning import STORED_POINTS, landmarks, stored_front, worthwhile

# Beside its landmarks, a shortlist has about so many points, by whether they are slow to examine.
_LISTED = {False: STORED_POINTS, True: 4}
# A proved error is worth this factor of time, and the search for one ends after so many failures.
_PROOF_WORTH, _MOST_UNPROVED = 1.5, 3

# Both of the long looks are in full, but only the favourite's proof gets all its work.
Look = Literal["short", "listed", "favourite"]
Choose = Callable[[Sequence[Point]], Point]


class Finding(NamedTuple):
    """The point with an examiner's figures and their scope, and the rows that it misses most."""

    point: Point
    counter_examples: Dataset | None = None
    # A proof of its error ran out of work, and another point's might not.
    is_unproved: bool = False


class LeftOut(GmdhgenError):
    """An examiner found that a point cannot be used at all."""


class Examiner(ABC):
    # With a slow one, the shortlist is shorter.
    is_slow = False
    # A short look first spares most points the long one.
    has_short_look = False

    @abstractmethod
    def examine(self, model: ModelFile, look: Look) -> Finding:
        """Of the model's chosen point."""

    def expected(self, point: Point, is_hopeful: bool) -> Point:
        """With the figures that it is likely to get, or may at best."""
        return point


def examined(model: ModelFile, examiners: Iterable[Examiner]) -> ModelFile:
    """With its chosen point alone, as all the examiners find it in full."""
    model = replace(model, front=(model.point,), chosen=0)
    for examiner in examiners:
        model = replace(model, front=(examiner.examine(model, "favourite").point,))
    return model


@dataclass(eq=False)
class Entry:
    """`found` is the point as its search gave it, and `point` has what is known of it now."""

    found: Point
    point: Point
    steps_done: int = 0
    # The step and the look that left its error unproved.
    unproved: tuple[int, Look] | None = None


class Front:
    """`model_of` puts one point into a model, for the examiners."""

    def __init__(
        self,
        goal: Goal,
        examiners: Sequence[Examiner],
        model_of: Callable[[Point], ModelFile],
        choose: Choose | None = None,
    ) -> None:
        self.goal, self._examiners, self._model_of = goal, examiners, model_of
        self._choose = choose or (lambda points: goal.choose(worthwhile(points, goal)))
        self._steps = [(each, not each.has_short_look) for each in examiners]
        self._steps += [(each, True) for each in examiners if each.has_short_look]
        self.entries: list[Entry] = []
        # The rows on which a point broke a limit that it had seemed to keep.
        self.counter_examples: list[Dataset] = []
        self.left_out: list[LeftOut] = []

    def add(self, points: Iterable[Point]) -> None:
        for point in points:
            known = (each.found for each in self.entries)
            if not any(k.cost == point.cost and k.program == point.program for k in known):
                self.entries.append(Entry(point, point))

    def entry_of(self, point: Point) -> Entry | None:
        return next((each for each in self.entries if each.found.program == point.program), None)

    def favourite(self, choose: Choose | None = None) -> Point:
        """It has passed every examiner in full."""
        return self._settled(lambda own: [self._preferred(own, choose or self._choose)], True)[0]

    def shortlist(self) -> tuple[list[Point], Point]:
        """Points to store, each examined in full, and the favourite among them."""
        goal, size = self.goal, _LISTED[any(each.is_slow for each in self._examiners)]
        choose = partial(self._preferred, choose=self._choose)
        self._settled(lambda own: landmarks(worthwhile(own, goal), choose(own), goal), False)
        points = self._expected(False)
        listed = {*map(id, stored_front(worthwhile(points, goal), choose(points), goal, size))}
        for entry, point in zip([*self.entries], points, strict=True):
            while id(point) in listed and entry in self.entries and not self._is_examined(entry):
                self._advance(entry, "listed")
        chosen = self.favourite()
        sure = [each.point for each in self.entries if self._is_examined(each)]
        return stored_front(worthwhile(sure, goal), chosen, goal), chosen

    def _preferred(self, points: Sequence[Point], choose: Choose) -> Point:
        """The choice among the entries' points or, if its proof failed, a slightly slower one."""
        best, pairs = choose(points), [*zip(points, self.entries, strict=True)]
        failed = {id(p) for p, each in pairs if each.unproved and each.unproved[1] == "favourite"}
        goal, budgets = self.goal, [self.goal.budget, *self.goal.budget.outputs.values()]
        is_promised = any(each.limits_largest_error for each in budgets)
        if not (id(best) in failed and goal.accepts(best) and is_promised):
            return best
        others = [
            point
            for point, each in pairs
            if id(point) not in failed
            and (len(failed) < _MOST_UNPROVED or (self._is_examined(each) and not each.unproved))
            and goal.accepts(point)
            and goal.burdened_cycles(point) <= _PROOF_WORTH * goal.burdened_cycles(best)
        ]
        return choose(others) if others else best

    def _settled(
        self, wanted: Callable[[Sequence[Point]], Sequence[Point]], is_hopeful: bool
    ) -> Sequence[Point]:
        """Each finding may change which points are wanted, so they are asked for again.

        The first that is wanted is the favourite.
        """
        while True:
            points = self._expected(is_hopeful)
            entries = dict(zip(map(id, points), self.entries, strict=True))
            picked = wanted(points)
            due = [entries[id(point)] for point in picked]
            if (first := due[0]).unproved and first.unproved[1] == "listed":
                first.steps_done, first.unproved = first.unproved[0], None
            if not (due := [each for each in due if not self._is_examined(each)]):
                return picked
            self._advance(due[0], "favourite" if due[0] is first else "listed")

    def _expected(self, is_hopeful: bool) -> list[Point]:
        def expected(entry: Entry) -> Point:
            point = entry.point
            for examiner in () if self._is_examined(entry) else self._examiners:
                point = examiner.expected(point, is_hopeful)
            return point

        return [*map(expected, self.entries)]

    def _is_examined(self, entry: Entry) -> bool:
        return entry.steps_done == len(self._steps)

    def _advance(self, entry: Entry, look: Look) -> None:
        (examiner, in_full), before = self._steps[entry.steps_done], entry.point
        try:
            found = examiner.examine(self._model_of(before), look if in_full else "short")
        except LeftOut as cause:
            self.entries.remove(entry)
            self.left_out.append(cause)
            if not self.entries:
                raise LeftOut(f"no model can be used: {self.left_out[0]}") from None
            return
        entry.point, rows, is_unproved = found
        if is_unproved:
            entry.unproved = entry.unproved or (entry.steps_done, look)
        entry.steps_done += 1
        if rows and self.goal.reaches(before.errors) and not self.goal.reaches(entry.point.errors):
            self.counter_examples.append(rows)
