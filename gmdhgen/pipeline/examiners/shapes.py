"""Holds a model against the shapes that it is to keep."""

import math

from msgspec.structs import replace

from gmdhgen.ir.reach import QUICKLY_LISTED
from gmdhgen.model.file import ModelFile
from gmdhgen.selection.settling import Examiner, Finding, Look
from gmdhgen.selection.shape_checks import MOST_LISTED, ShapeChecker
from gmdhgen.signature import Shape, Signature


class ShapesExaminer(Examiner):
    def __init__(self, signature: Signature) -> None:
        if (signature.output.shape or Shape()).directions and signature.input_type != "f32":
            ranges = (column.count_range for column in signature.inputs)
            self.is_slow = math.prod(high - low + 1 for low, high in ranges) > QUICKLY_LISTED
            self.has_short_look = self.is_slow

    def examine(self, model: ModelFile, look: Look) -> Finding:
        checker = ShapeChecker(model.signature, model.target.float_rules)
        found = checker.check(
            model.point.program, QUICKLY_LISTED if look == "short" else MOST_LISTED
        )
        return Finding(replace(model.point, shapes=found))
