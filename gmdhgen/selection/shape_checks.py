"""Whether a Program's rounded output keeps its shapes: by a proof, on every input, or a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats, Values
from gmdhgen.data.box import box_points
from gmdhgen.ir.axes import floats_of
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.packing import read_as_bits, unpacked
from gmdhgen.ir.program import Program
from gmdhgen.ir.reach import (
    BLOCK_ROWS,
    OPEN,
    QUICKLY_LISTED,
    every_input,
    implied_ends,
    input_count,
    is_within,
    promised_ends,
    reach,
    reach_in_range,
)
from gmdhgen.ir.result_bounds import ResultBounds
from gmdhgen.ir.simulate import simulate
from gmdhgen.model.front import ShapeCheck
from gmdhgen.signature import Implied, Pin, Shape, Signature, nearest_count, single

MOST_LISTED = 2**24
# For a direction that no flag asks for, fewer inputs are listed, and fewer lines searched.
_MOST_LISTED_UNASKED = 2**21
_LINES, _FEW_LINES = 96, 12
_STEPS = 256
# Where the output rises least, the search looks again, this many times closer.
_ZOOMS = (16, 256)
# A float that moves back by under this share of its largest value is put down to rounding.
_ROUNDING = 2.0**-18


@dataclass(frozen=True)
class ShapeChecker:
    """It works on what the timed function takes and gives: counts, in fixed point."""

    signature: Signature
    float_rules: str

    @property
    def shape(self) -> Shape:
        return self.signature.output.shape or Shape()

    @property
    def directions(self) -> dict[int, int]:
        """Those that were asked for, and those that the formula or the rows imply."""
        return (self.signature.output.implied or Implied()).directions | self.shape.directions

    @property
    def is_fixed(self) -> bool:
        return self.signature.output_type != "f32"

    @cached_property
    def box(self) -> Floats:
        if self.is_fixed:
            return np.array([column.count_range for column in self.signature.inputs], float).T
        return self.signature.input_box.astype(np.float32).astype(float)

    def in_counts(self, pin: Pin) -> tuple[dict[int, float], float]:
        """The pin's place by input, and its value."""
        low, high = promised_ends(self.signature)
        if not self.is_fixed:
            return {at: single(x) for at, x in pin.inputs}, min(max(single(pin.value), low), high)
        row = self.signature.input_box[0]
        row[[at for at, _ in pin.inputs]] = [x for _, x in pin.inputs]
        counts = self.signature.counts_of(row[None])[0]
        value = int(nearest_count(np.array([pin.value / self.signature.output.step]))[0])
        return {at: int(counts[at]) for at, _ in pin.inputs}, min(max(value, low), high)

    def surely_keeps(self, program: Program, pin: Pin) -> bool:
        """On every input that the pin leaves free."""
        places, value = self.in_counts(pin)
        free = [at for at in program.core.used_inputs() if at not in places]
        if free and not self._can_list(free, QUICKLY_LISTED):
            return False
        blocks = every_input(self.box, free, places)
        return all((self._run(program, rows) == value).all() for rows in blocks)

    def check(self, program: Program, most_listed: int) -> ShapeCheck | None:
        """Of one output. None if it has no shapes. Pins hold by the way that a Program is built."""
        signature, rules = self.signature, self.float_rules
        promised, implied = promised_ends(signature), implied_ends(signature)
        if self.shape == Shape() and not self.directions and implied == OPEN:
            return None
        broken, dips = self._reversals(program, most_listed)
        # A model of an earlier release kept its clamp by a proof of that time.
        is_due = promised != OPEN and signature.output.implied is not None
        is_held = not is_due or is_within(reach(program, signature, rules, promised), promised)
        return ShapeCheck(
            "searched" if dips else "all_inputs",
            {} if program.external else self.directions,
            broken,
            is_kept=is_held and not broken.keys() & self.shape.directions.keys(),
            dips=dips,
            overshoots=implied != OPEN
            and not is_within(reach_in_range(program, signature, rules, implied), implied),
        )

    def _reversals(
        self, program: Program, most_listed: int
    ) -> tuple[dict[int, tuple[float, ...]], dict[int, float]]:
        """By input: a row that breaks its direction, or else the largest move back in a search."""
        signature, rules = self.signature, self.float_rules
        if program.inside:
            return self._reversals_inside(program, most_listed)
        enclosure, used = ResultBounds(program.core, signature, rules), program.core.used_inputs()
        broken, dips = {}, {}
        for position, sign in self.directions.items():
            if program.external or enclosure.is_monotone(position, sign):
                continue
            is_asked = position in self.shape.directions
            most = most_listed if is_asked else min(most_listed, _MOST_LISTED_UNASKED)
            if is_listed := self._can_list(used, most):
                lines = self._every_line(position, [at for at in used if at != position])
            else:
                lines = self._some_lines(
                    program, position, sign, _LINES if is_asked else _FEW_LINES
                )
            row, dip = self._reversal(program, lines, sign)
            if row is not None:
                steps = [column.step for column in signature.inputs]
                broken[position] = tuple(float(f"{x:.9g}") for x in row * steps)
            elif not is_listed:
                dips[position] = dip
        return broken, dips

    def _reversals_inside(
        self, program: Program, most_listed: int
    ) -> tuple[dict[int, tuple[float, ...]], dict[int, float]]:
        inner, counts = unpacked(program, self.signature)
        shape, implied = replace(self.shape, pins=()), self.signature.output.implied
        counts = replace(counts, outputs=(replace(counts.output, shape=shape, implied=implied),))
        broken, dips = ShapeChecker(counts, self.float_rules)._reversals(inner, most_listed)
        as_bits = read_as_bits(program)
        for position, found in broken.items():
            row = np.array(found)
            row[as_bits] = floats_of(row[as_bits].astype(np.int64))
            broken[position] = self.signature.written(row.clip(*self.box))
        return broken, dips

    def _can_list(self, positions: list[int], most: int) -> bool:
        return self.is_fixed and input_count(self.box, positions) <= most

    def _every_line(self, position: int, others: list[int]) -> Iterator[Floats]:
        low, high = self.box[:, position].astype(int)
        for start in range(low, high, BLOCK_ROWS):
            steps = np.arange(start, min(start + BLOCK_ROWS, high) + 1.0)
            for rows in every_input(self.box, others, {}, max(BLOCK_ROWS // len(steps), 1)):
                yield _along(rows, position, steps)

    def _some_lines(
        self, program: Program, position: int, sign: int, lines: int
    ) -> Iterator[Floats]:
        """Right through the range, then closer where the output moves least, at ends and pins."""
        random, (low, high) = np.random.default_rng(position), self.box[:, position]
        count = 1 if len(self.box.T) == 1 else lines
        starts = box_points(self.box, max(count, 2), random)[:count]
        steps = np.linspace(low, high, _STEPS * (lines // 6 if count == 1 else 1) + 1)
        yield (whole := self._representable(_along(starts, position, steps)))
        rises = sign * np.diff(self._run(program, whole).astype(float), axis=1)
        flattest = np.argsort(np.where(rises == 0, np.inf, rises).ravel(), kind="stable")
        chosen = np.append(flattest[: lines // 2], random.integers(rises.size, size=lines // 2))
        centres = whole[:, :-1].reshape(-1, whole.shape[2])[chosen]
        centres = np.vstack([centres, whole[0, [0, -1]]])
        for pin in self.shape.pins:
            rows, places = starts.copy(), self.in_counts(pin)[0]
            rows[:, list(places)] = list(places.values())
            centres = np.vstack([centres, rows])
        along = centres[:, position, None]
        finest = 1.0 if self.is_fixed else np.spacing(np.abs(along).astype(np.float32))
        for stride in (*((high - low) / _STEPS / zoom for zoom in _ZOOMS), finest):
            near = along + stride * np.arange(-16, 48)
            yield self._representable(_along(centres, position, near.clip(low, high)))

    def _representable(self, rows: Floats) -> Floats:
        return rows.round() if self.is_fixed else rows.astype(np.float32).astype(float)

    def _reversal(
        self, program: Program, lines: Iterator[Floats], sign: int
    ) -> tuple[Floats | None, float]:
        """A row at which the output has moved back by more than rounding, and the largest move."""
        size, largest = 0.0, 0.0
        for rows in lines:
            values = sign * self._run(program, rows).astype(float)
            with np.errstate(invalid="ignore"):
                back = np.nan_to_num(np.maximum.accumulate(values, axis=1) - values, nan=np.inf)
            size = max(size, np.abs(values[np.isfinite(values)]).max(initial=0))
            if (is_broken := back > (0 if self.is_fixed else _ROUNDING * size)).any():
                return np.asarray(rows[is_broken][0]), 0.0
            largest = max(largest, float(back.max()))
        return None, largest

    def _run(self, program: Program, rows: Floats) -> Values:
        flat: Values = rows.reshape(-1, rows.shape[-1]).astype(DTYPES[self.signature.input_type])
        return simulate(program.core, flat, self.float_rules).reshape(rows.shape[:-1])


def _along(starts: Floats, position: int, steps: Floats) -> Floats:
    """A line from each start, with an axis for its steps."""
    lines = np.repeat(starts[:, None], steps.shape[-1], axis=1)
    lines[:, :, position] = steps
    return lines
