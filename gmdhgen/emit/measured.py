"""What was measured in the chip's simulator, in words."""

from gmdhgen.model.file import ModelFile
from gmdhgen.model.measurement import Measurement
from gmdhgen.quantities import counted, format_time

_ASSUMPTIONS = (
    "no interrupts, no wait states, this compiler and these flags, and the core's timing table "
    "with each instruction at its slowest"
)


def measured_caveat(model: ModelFile, measured: Measurement) -> str:
    program, target = model.point.program, model.target
    how = "a cycle-exact simulator" if target.timing == "exact" else "a model of the core's timings"
    texts = [f"Time and memory were measured with {measured.built_with}, on {how}."]
    if target.timing == "hardware" and measured.cost.cycles == measured.estimate.cycles:
        texts.append("Time is still the estimate from prices timed on hardware, as that is longer.")
    texts += [*time_texts(measured), "RAM includes the stack."]
    if program.is_fixed:
        texts.append("The cost is that of the integer function, without the float wrapper.")
    if program.external:
        texts.append("RAM also holds the coefficients, and flash their loader.")
        if measured.bound is None:
            texts.append("Other coefficients than the fitted ones may take longer.")
    return " ".join([*texts, target.note]).rstrip()


def time_texts(measured: Measurement) -> list[str]:
    slowest = f"The slowest of {counted(measured.tried, 'input')} took {measured.slowest} cycles"
    if measured.bound is not None:
        return [
            f"No input takes more than {measured.bound} cycles: that is a proved bound, given "
            f"{_ASSUMPTIONS}.",
            f"{slowest}.",
        ]
    covered = f" The time stated, {measured.cost.cycles}, allows for slower ones."
    return [
        f"{slowest}.{covered * (measured.cost.cycles > measured.slowest)}",
        f"There is no proved bound: {measured.no_bound}.",
    ]


def original_lines(model: ModelFile) -> list[str]:
    if (original := model.original) is None or model.is_void:
        return []
    if (cost := original.cost) is None:
        return [f"The original formula could not be measured on this chip: {original.failure}."]
    time, own = format_time(cost.cycles / model.target.clock_hz), model.point.cost.cycles
    return [
        f"The original formula takes {time} ({cost.cycles} cycles) on the slowest of "
        f"{counted(original.rows, 'input')}, {cost.cycles / own:.3g} times the model's time, with "
        f"{counted(cost.flash_bytes, 'byte')} of flash and {cost.ram_bytes} of RAM."
    ]
