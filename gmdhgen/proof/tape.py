"""Records what a Python function does to its inputs, along every path through its branches.

A path that cannot be followed may return anything, so it can spoil a proof but never fake one.
"""

import dis
import inspect
from collections.abc import Callable, Hashable, Sequence
from types import FrameType

import numpy as np

from gmdhgen.proof import enclosure
from gmdhgen.proof.enclosure import ANYTHING, Enclosure
from gmdhgen.proof.expression import Expression, Step

_MOST_PATHS = 512
_MOST_DECISIONS = 256
_MOST_CALLS = 60_000
_MOST_WORK = 6000
# Every `except`, `finally` and `with` has it. From Python 3.12, an exception table shows less.
_HANDLER = dis.opmap["PUSH_EXC_INFO"]


class Untraceable(TypeError):
    """Raised into the user's function, which may catch it; the tape remembers."""


def _guarded(value: Enclosure, other: Enclosure) -> Enclosure:
    return value.unless(other.fails > 0)


def _anything() -> Enclosure:
    return ANYTHING


class Tape:
    """A value is known by its position among the `steps`, which all paths share."""

    def __init__(self, ranges: Sequence[tuple[float, float]]) -> None:
        self.steps = [Step(None, (at,)) for at in range(len(ranges))]
        self._inputs = [Enclosure(*np.array(ends, float)) for ends in ranges]
        self._places: dict[Hashable, int] = {}
        self._comparisons: dict[int, tuple[int, int, bool]] = {}
        self._calls = self.path = 0
        self.is_finished = False
        self._start([])

    def _start(self, answers: list[tuple[int, bool]]) -> None:
        self.path += 1
        self._answers, self._asked, self._is_spoilt = answers, 0, False
        # What each value can be on this path, which spares the branches that cannot be taken.
        self.spans = dict(enumerate(self._inputs))
        self._caught: dict[int, None] = {}

    def refuse(self) -> Untraceable:
        self._is_spoilt = True
        return Untraceable("not arithmetic that can be traced")

    def _placed(self, step: Step, key: Hashable = None) -> int:
        at = self._places.setdefault((key or step.rule, step.operands), len(self.steps))
        if at == len(self.steps):
            self.steps.append(step)
        return at

    def record(
        self, rule: Callable[..., Enclosure], *operands: int, key: Hashable = None, work: int = 1
    ) -> int:
        """Rules with the same `key` are the same."""
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise self.refuse()
        at = self._placed(Step(rule, operands, work), key)
        if at not in self.spans:
            self.spans[at] = rule(*(self.spans[each] for each in operands))
        if self.spans[at].fails and self._is_handled():
            self._caught[at] = None
        return at

    def constant(self, value: float) -> int:
        exact = Enclosure.of(value)
        return self.record(lambda: exact, key=value.hex())

    def guarded(self, value: int, other: int) -> int:
        """`value`, but anything where `other` may fail."""
        return self.record(_guarded, value, other)

    def below(self, one: int, other: int, or_equal: bool) -> int:
        rule = enclosure.is_not_positive if or_equal else enclosure.is_negative
        flag = self.record(rule, self.record(Enclosure.__sub__, one, other))
        self._comparisons[flag] = one, other, or_equal
        return flag

    def decide(self, flag: int) -> bool:
        """Where both answers are possible, this path takes one and a later path the other."""
        if (span := self.spans[flag]).low == span.high:
            return bool(span.low)
        if self._asked == len(self._answers) < _MOST_DECISIONS:
            self._answers.append((flag, True))
        if self._asked == len(self._answers) or self._answers[self._asked][0] != flag:
            raise self.refuse()
        answer = self._answers[self._asked][1]
        self._asked += 1
        self.spans[flag] = Enclosure.of(answer)
        if flag in self._comparisons:
            one, other, or_equal = self._comparisons[flag]
            self._narrow(*((one, other, or_equal) if answer else (other, one, not or_equal)))
        return answer

    def _narrow(self, lesser: int, greater: int, or_equal: bool) -> None:
        a, b = self.spans[lesser], self.spans[greater]
        if not (a.fails or b.fails):
            most = b.high if or_equal else np.nextafter(b.high, -np.inf)
            least = a.low if or_equal else np.nextafter(a.low, np.inf)
            self.spans[lesser] = a.within(-np.inf, most)
            self.spans[greater] = b.within(least, np.inf)

    def _is_handled(self) -> bool:
        """Whether the user's code may catch an exception here, and give some other answer."""
        frame: FrameType | None = inspect.currentframe()
        while frame and frame.f_code is not Tape._follow.__code__:
            is_own = frame.f_globals.get("__package__") == __package__
            if not is_own and _HANDLER in frame.f_code.co_code[::2]:
                return True
            frame = frame.f_back
        return False

    def expression(self, run: Callable[[], int]) -> Expression | None:
        """`run` calls the function once, and gives its result's position."""
        with np.errstate(all="ignore"):
            result = self._explore(run, [])
        found, self.is_finished = Expression(self.steps, result), True
        is_whole = self.path <= _MOST_PATHS and self._calls <= _MOST_CALLS
        is_known = self.steps[result].rule is not _anything
        return found if is_whole and is_known and found.work <= _MOST_WORK else None

    def _explore(self, run: Callable[[], int], given: list[tuple[int, bool]]) -> int:
        result = self._follow(run, answers := [*given])
        for at in reversed(range(len(given), len(answers))):
            if self.path <= _MOST_PATHS:
                flag = answers[at][0]
                other = self._explore(run, [*answers[:at], (flag, False)])
                if other != result:
                    result = self._placed(Step(enclosure.select, (flag, result, other), 2))
        return result

    def _follow(self, run: Callable[[], int], answers: list[tuple[int, bool]]) -> int:
        self._start(answers)
        try:
            result = run()
        except (Exception, SystemExit):
            self._is_spoilt = True
        if self._is_spoilt or self._asked < len(answers):
            return self._placed(Step(_anything, ()))
        for at in self._caught:
            result = self._placed(Step(_guarded, (result, at)))
        return result
