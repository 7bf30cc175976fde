"""The limits that a model must keep, in the output's units, cycles and bytes."""

import warnings
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from gmdhgen.angles import short_way
from gmdhgen.arrays import Floats, Values
from gmdhgen.errors import GmdhgenError, GmdhgenWarning, suggestion
from gmdhgen.labels import find_label
from gmdhgen.options import BY_OUTPUT, FitOptions, flag
from gmdhgen.quantities import FRACTION, PLAIN, SIZE, TIME, Units, parse_quantity
from gmdhgen.signature import Column

Positive = Annotated[float, Meta(gt=0)]
_PEAK_OVER_MEAN = 1.8
_OF_AN_OUTPUT = (*BY_OUTPUT, "turn")


class Budget(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    max_rrse: Positive | None = None
    max_rmse: Positive | None = None
    max_abs_error: Positive | None = None
    max_rel_error: Positive | None = None
    rel_floor: Positive | None = None
    max_error_rate: Positive | None = None
    min_recall: dict[str, Annotated[float, Meta(gt=0, le=1)]] | None = None  # by class
    max_seconds: Positive | None = None  # if the limit was given as a time
    max_cycles: Positive | None = None
    max_flash: Positive | None = None
    max_ram: Positive | None = None
    weight: Annotated[float, Meta(ge=0, le=1)] = 0.5
    # That of an output which is an angle, whose error is taken round the circle.
    turn: Positive | None = None
    # With several outputs, each one's limits on the error, by its name.
    outputs: dict[str, "Budget"] = {}

    @classmethod
    def of_outputs(cls, names: Sequence[str], budgets: Sequence["Budget"]) -> "Budget":
        """From one for each output, which agree in the limits on cost."""
        own = (cls(**{name: getattr(each, name) for name in _OF_AN_OUTPUT}) for each in budgets)
        outputs = dict(zip(names, own, strict=True))
        return replace(budgets[0], **dict.fromkeys(_OF_AN_OUTPUT), outputs=outputs)

    def of_output(self, number: int) -> "Budget":
        own = [*self.outputs.values()][number] if self.outputs else self
        return replace(self, **{name: getattr(own, name) for name in _OF_AN_OUTPUT}, outputs={})

    @property
    def limits_mean_error(self) -> bool:
        return self.max_rrse is not None or self.max_rmse is not None

    @property
    def limits_largest_error(self) -> bool:
        return self.max_abs_error is not None or self.max_rel_error is not None

    @property
    def limits_error(self) -> bool:
        limits_classes = self.max_error_rate is not None or bool(self.min_recall)
        is_own = self.limits_mean_error or self.limits_largest_error or limits_classes
        return is_own or any(each.limits_error for each in self.outputs.values())

    @property
    def limits_only_recall(self) -> bool:
        return bool(self.min_recall) and self.max_error_rate is None

    @property
    def limits_cost(self) -> bool:
        return (self.max_cycles, self.max_flash, self.max_ram) != (None, None, None)

    @property
    def has_compound_error(self) -> bool:
        return self.limits_error and self.max_cycles is not None and not self.limits_only_recall

    def at_clock(self, clock_hz: float) -> "Budget":
        if self.max_seconds is None:
            return self
        return replace(self, max_cycles=float(f"{self.max_seconds * clock_hz:.12g}"))

    def reconciled(self, clock_hz: float) -> "Budget":
        """A file holds a time limit in seconds and in cycles. After an edit, the tighter counts."""
        timed = self.at_clock(clock_hz)
        if self.max_cycles is not None and self.max_cycles < (timed.max_cycles or 0):
            return replace(self, max_seconds=self.max_cycles / clock_hz)
        return timed

    def misses(self, answers: Values, true: Floats) -> Floats:
        """By how much each answer is too high. Every error is made of these."""
        return short_way(answers - true, self.turn)

    def readings(self, outputs: Floats) -> Floats:
        """What each row's relative error is a share of."""
        readings: Floats = np.maximum(np.abs(outputs), self.rel_floor or 0.0)
        return readings

    def tolerances(self, outputs: Floats) -> Floats:
        """The largest miss that each row is allowed; only for `limits_largest_error`."""
        allowed = np.full(len(outputs), self.max_abs_error or np.inf)
        if self.max_rel_error is not None:
            allowed = np.minimum(allowed, self.max_rel_error * self.readings(outputs))
        return allowed

    def most_rmse(self, deviation: float) -> float:
        """For an output with that deviation. Either limit on the mean suffices; 0 if none."""
        return max(self.max_rmse or 0, (self.max_rrse or 0) * deviation)

    def peak_for_mean(self, deviation: float) -> float:
        """About the largest miss that the limit on the mean leaves a table's piece."""
        return _PEAK_OVER_MEAN * self.most_rmse(deviation) or np.inf

    def check_readings(self, outputs: Floats, where: str) -> None:
        """A share of a reading means nothing where the reading is zero."""
        if self.max_rel_error is None or self.rel_floor is not None:
            return
        if outputs.min() <= 0 <= outputs.max():
            raise GmdhgenError(
                f"{where} runs from {outputs.min():g} to {outputs.max():g}, and near zero no model "
                "can keep --max-rel-error; add --rel-floor V to take the share of V below V"
            )


def parse_budget(options: FitOptions, clock_hz: float, output: Column) -> Budget:
    def read(name: str, units: Units, example: str) -> float | None:
        given = getattr(options, name)
        return None if given is None else parse_quantity(given, units, flag(name), example)

    def in_output_units(name: str) -> float | None:
        if str(getattr(options, name)).rstrip().endswith("%"):
            raise GmdhgenError(
                f"{flag(name)}: {getattr(options, name)} of what? Write %FS for a share of the "
                "output's range, or use --max-rel-error for a share of the reading"
            )
        span = repr((output.turn or output.range[1] - output.range[0]) / 100)
        return read(name, {**PLAIN, "%FS": span, "% FS": span}, "0.3 or 0.05%FS")

    def share(name: str) -> float | None:
        value = read(name, FRACTION, "1% or 0.01")
        if value is not None and value >= 1 and "%" not in str(getattr(options, name)):
            message = f"{flag(name)} {value:g} means {value:.0%}; did you mean {value:g}%?"
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        return value

    if output.turn and options.max_rel_error is not None:
        raise GmdhgenError(f"--max-rel-error: {output.name!r} is an angle; use --max-abs-error")
    # Text needs a unit, since 0.5 could be ms or s. A Python number is in seconds.
    seconds = read("max_time", TIME if isinstance(options.max_time, str) else PLAIN, "0.5ms")
    budget = Budget(
        max_rrse=share("max_rrse"),
        max_rmse=in_output_units("max_rmse"),
        max_abs_error=in_output_units("max_abs_error"),
        max_rel_error=share("max_rel_error"),
        rel_floor=in_output_units("rel_floor"),
        max_error_rate=share("max_error_rate"),
        min_recall=_recalls(options, output) or None,
        max_seconds=seconds,
        max_cycles=read("max_cycles", PLAIN, "8000"),
        max_flash=read("max_flash", SIZE, "2KB or 2048"),
        max_ram=read("max_ram", SIZE, "128"),
        weight=0.5 if options.weight is None else float(options.weight),
        turn=output.turn,
    ).at_clock(clock_hz)
    if not budget.has_compound_error and (options.weight is not None or options.criterion == "ce"):
        message = "the compound error needs an error limit and a time limit, so it is not used"
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return budget


def _recalls(options: FitOptions, output: Column) -> dict[str, float]:
    found = {}
    for name, given in options.min_recall.items():
        if (label := find_label(str(name), output.labels)) is None:
            hint = suggestion(str(name), output.labels)
            raise GmdhgenError(f"--min-recall: {output.name!r} has no class {name!r}; {hint}")
        found[label] = parse_quantity(given, FRACTION, "--min-recall", "fault=99%")
        if found[label] > 1:
            raise GmdhgenError(f"--min-recall: {given!r} is over 100%; write it like fault=99%")
    return {label: found[label] for label in output.labels if label in found}
