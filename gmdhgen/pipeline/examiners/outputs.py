"""Lets each of several outputs bring its own examiners."""

from collections.abc import Sequence

from msgspec.structs import replace

from gmdhgen.ir.program import Function
from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import each_output, whole_point
from gmdhgen.selection.settling import Examiner, Finding, Look


class OutputExaminer(Examiner):
    def __init__(self, number: int, examiner: Examiner) -> None:
        self._number, self._examiner = number, examiner
        self.is_slow, self.has_short_look = examiner.is_slow, examiner.has_short_look
        # Many points differ only in their other outputs.
        self._known: list[tuple[tuple[Function, Look], Finding]] = []

    def examine(self, model: ModelFile, look: Look) -> Finding:
        whole, parts = model.point, each_output(model)
        points, own = [part.point for part in parts], parts[self._number]
        key = own.point.program.core, look
        if (found := next((each for known, each in self._known if known == key), None)) is None:
            self._known.append((key, found := self._examiner.examine(own, look)))
        points[self._number] = found.point
        joined = whole_point(points, whole.program, whole.cost, model.budget)
        joined = replace(joined, measured=whole.measured, relocated=whole.relocated)
        return Finding(joined, is_unproved=found.is_unproved)


def of_each_output(examiners: Sequence[Sequence[Examiner]]) -> list[Examiner]:
    if len(examiners) == 1:
        return [*examiners[0]]
    return [OutputExaminer(number, each) for number, own in enumerate(examiners) for each in own]
