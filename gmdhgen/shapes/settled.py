"""The shapes that an output is to keep."""

from msgspec.structs import replace

from gmdhgen.data.dataset import Dataset
from gmdhgen.formula.check import Check
from gmdhgen.model.file import RowsTaken
from gmdhgen.options import FitOptions
from gmdhgen.shapes.asked import check_against_rows, parse_shape
from gmdhgen.shapes.implied import implied_by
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
