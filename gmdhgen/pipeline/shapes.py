"""The shapes that an output is to keep, and their figures."""

import math
from typing import Any

from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.emit.shapes import kept_range
from gmdhgen.formula.check import Check
from gmdhgen.model.file import ModelFile, RowsTaken
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.implied_shapes import implied_by
from gmdhgen.pipeline.shape_options import check_against_rows, parse_shape
from gmdhgen.signature import Implied, Signature


def with_shapes(
    signature: Signature,
    data: Dataset,
    options: FitOptions,
    label: str,
    formula: Check | None,
    taken: RowsTaken | None,
) -> Signature:
    """Refuses shapes that contradict each other, or that the rows put out of the limit's reach."""
    if signature.has_classes:
        return signature
    output = replace(signature.output, shape=parse_shape(signature, options))
    signature = replace(signature, outputs=(output,))
    if output.shape:
        check_against_rows(signature, data, options, label)
    # Each unit's coefficients give it a range and a course of its own.
    is_refitted = options.per_unit is not None or options.coefficients == "external"
    implied = (
        implied_by(signature, data, formula, taken)
        if options.auto_shape and not is_refitted
        else Implied(is_waived=not options.auto_shape)
    )
    return replace(signature, outputs=(replace(output, implied=implied),))


def shape_figures(model: ModelFile) -> dict[str, Any]:
    if (found := model.point.shapes) is None or model.is_void:
        return {}
    names = model.signature.input_names
    moves = {
        names[at]: {
            "direction": "rising" if sign > 0 else "falling",
            "holds": found.is_proved(at)
            or (False if at in found.broken or found.dips.get(at) else None),
            "reverses_at": dict(zip(names, found.broken[at], strict=True))
            if at in found.broken
            else None,
        }
        for at, sign in found.directions.items()
    }
    kept = {"met": found.is_kept, "scope": found.scope, "inputs": moves}
    ends = [None if math.isinf(end) else end for end in kept_range(model)]
    return {"shapes": kept | {"range": ends}}
