"""The shapes that a user asks for: held against the rows, and their figures."""

from typing import Any

from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.model.file import ModelFile
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.shape_options import check_against_rows, parse_shape
from gmdhgen.signature import Signature


def with_shapes(signature: Signature, data: Dataset, options: FitOptions, label: str) -> Signature:
    """Refuses shapes that contradict each other, or that the rows put out of the limit's reach."""
    if (shape := parse_shape(signature, options)) is None:
        return signature
    shaped = replace(signature, outputs=(replace(signature.output, shape=shape),))
    check_against_rows(shaped, data, options, label)
    return shaped


def shape_figures(model: ModelFile) -> dict[str, Any]:
    if (found := model.point.shapes) is None or model.is_void:
        return {}
    names = model.signature.input_names
    moves = {
        names[at]: {
            "direction": "rising" if sign > 0 else "falling",
            "holds": at not in found.broken,
            "reverses_at": dict(zip(names, found.broken[at], strict=True))
            if at in found.broken
            else None,
        }
        for at, sign in found.directions.items()
    }
    return {"shapes": {"met": found.is_kept, "scope": found.scope, "inputs": moves}}
