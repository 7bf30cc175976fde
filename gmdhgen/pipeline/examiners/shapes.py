"""Holds a model against the shapes that it is to keep."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from gmdhgen.model.file import ModelFile
from gmdhgen.selection.settling import Examiner, Finding
from gmdhgen.selection.shape_checks import MOST_LISTED, QUICKLY_LISTED, ShapeChecker
from gmdhgen.signature import Signature


class ShapesExaminer(Examiner):
    """`trends` are the ways in which the rows move. They are reported, but not demanded."""

    def __init__(self, signature: Signature, trends: Mapping[int, int]) -> None:
        self._asked = signature.output.shape.directions if signature.output.shape else {}
        self._directions = {**trends, **self._asked}
        if self._asked and signature.input_type != "f32":
            ranges = (column.count_range for column in signature.inputs)
            self.is_slow = math.prod(high - low + 1 for low, high in ranges) > QUICKLY_LISTED
            self.has_short_look = self.is_slow

    def examine(self, model: ModelFile, in_full: bool) -> Finding:
        if not self._directions and model.signature.output.shape is None:
            return Finding(model.point)
        most = MOST_LISTED if in_full and self.is_slow else QUICKLY_LISTED
        checker = ShapeChecker(model.signature, model.target.float_rules)
        found = checker.check(model.point.program, self._directions, most)
        is_kept = not found.broken.keys() & self._asked.keys()
        return Finding(replace(model.point, shapes=replace(found, is_kept=is_kept)))
