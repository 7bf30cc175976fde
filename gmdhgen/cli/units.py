"""What a summary says of a lot, and of a refitted unit."""

from gmdhgen.cli.layout import columns
from gmdhgen.emit.evidence import error_figures, fault_texts
from gmdhgen.emit.names import printable
from gmdhgen.model.file import ModelFile


def unit_lines(model: ModelFile) -> list[str]:
    lines, unit = [f"{text[0].upper()}{text[1:]}." for text in fault_texts(model)], model.unit
    if unit and unit.distance is not None and "far_from_lot" not in unit.faults:
        lines.append(f"It lies {unit.distance:.3g} standard deviations from the lot's mean.")
    return lines


def lot_lines(model: ModelFile) -> list[str]:
    if (variation := model.point.variation) is None:
        return []
    rows = [
        (kind, printable(unit.unit), *(f.reached for f in error_figures(unit.errors, model.budget)))
        for kind, unit in (("typical unit", variation.typical), ("worst unit", variation.worst))
    ]
    names = (figure.name for figure in error_figures(model.point.errors, model.budget))
    return columns([("", printable(model.point.basis.group or ""), *names), *rows])
