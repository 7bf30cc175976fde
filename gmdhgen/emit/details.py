"""What `show`, `verify` and the report tell of a model beyond its claims."""

from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import each_output
from gmdhgen.quantities import counted, format_time


def worst_input_lines(model: ModelFile) -> list[str]:
    lines = []
    for one in () if model.is_void else each_output(model):
        if worst := one.point.basis.worst:
            pairs = zip(model.signature.inputs, worst, strict=True)
            place = ", ".join(f"{each.name}={x:.{15 if each.exact else 9}g}" for each, x in pairs)
            lines.append(f"{one.signature.output.name} is worst at {place}.")
    return lines


def slowest_input_lines(model: ModelFile) -> list[str]:
    if (measured := model.measured) is None:
        return []
    return [
        f"The slowest of {counted(measured.tried, 'input')} took {measured.slowest} cycles. The "
        f"estimate was {measured.estimate.cycles}. The stack takes {measured.stack_bytes} bytes."
    ]


def original_lines(model: ModelFile) -> list[str]:
    if (original := model.original) is None or model.is_void:
        return []
    if (cost := original.cost) is None:
        return [f"The original formula could not be measured on this chip: {original.failure}."]
    time, own = format_time(cost.cycles / model.target.clock_hz), model.point.cost.cycles
    return [
        f"The original formula takes {time} ({cost.cycles} cycles), {cost.cycles / own:.3g} times "
        f"as long, and {counted(cost.flash_bytes, 'byte')} of flash."
    ]
