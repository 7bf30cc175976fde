"""Lets an output read an earlier output's tables at a shifted input, as a cosine may a sine's."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Flags, Floats
from gmdhgen.data.zoom import least_near
from gmdhgen.ir.assembly import whole_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import BITS, Op, step_number
from gmdhgen.ir.program import Function
from gmdhgen.ir.simulate import simulate, trace
from gmdhgen.model.front import PLAIN_TABLE, Description, Point
from gmdhgen.selection.evaluator import Evaluator, Job
from gmdhgen.signature import Column, Range, single

_SAMPLES = 2048
_MOST_ROWS = 20_000
_LEAST_COUNTS = 16
# Half a period on, half of the range still lies over the other half.
_LEAST_OVERLAP = 0.45
# A shift that leaves under this share of the variance is worth a closer look.
_ALIKE = 0.02
# A shift of so few samples may need no period.
_SLIGHT_LAG = 4


class _Shift(NamedTuple):
    """From v to sign * v + offset, and then by any whole `period` back into the range."""

    sign: int
    offset: float
    period: float = 0


def shifted_outputs(job: Job) -> list[Point]:
    """None, unless the rows have one input that varies."""
    judge, points = job.evaluator, []
    varied = np.flatnonzero(np.ptp(judge.train.x, axis=0)).tolist()
    for core in judge.goal.earlier.functions[0] if judge.goal.earlier and len(varied) == 1 else ():
        if not core.tables or core.used_inputs() != varied:
            continue
        for at, ends in _carriers(core, judge.signature.inputs[varied[0]]):
            match = _Match(core, at, ends, judge)
            for shift in match.shifts():
                how = "shifted" if shift.sign > 0 else "mirrored"
                words = f"another output's table, at a {how} input"
                with suppress(OverflowError):
                    program = whole_program(
                        [match.function(shift)], judge.signature, judge.arithmetic
                    )
                    points.append(
                        judge.point(program, Description(PLAIN_TABLE, 1, (), reduction=words))
                    )
    return [point for point in points if point and point.misfit.rrse**2 < _ALIKE]


def _carriers(core: Function, column: Column) -> Iterator[tuple[int, Range]]:
    """The values through which alone the input acts, and which keep its period, with their ends."""
    is_read = any(core.wrapped_input(op) is not None or op.kind == "unpack" for op in core.ops)
    for at, op in enumerate(core.ops):
        if (after := _after(core, at)).count("input") > 1 or not after.tables:
            continue
        if op.kind == "mask":
            yield at, (0, step_number(op))
        elif op.kind in ("wrap", "unpack"):
            yield at, (op.immediates[0], op.immediates[1])
        elif op.kind == "input" and not is_read and not core.count("bits_of"):
            yield at, column.count_range if column.type else column.range


def _after(core: Function, at: int) -> Function:
    """With that value as its first input."""
    builder = Builder()
    builder.ops = [*core.ops[:at], Op("input", (), (0,), core.ops[at].type), *core.ops[at + 1 :]]
    return builder.finish(core.result)


class _Match:
    """Between the rows, and what `core` makes of its value `at`."""

    def __init__(self, core: Function, at: int, ends: Range, judge: Evaluator) -> None:
        self.core, self.at, self.ends, self.judge = core, at, ends, judge
        self.is_whole, self._after = core.ops[at].type in BITS, _after(core, at)
        rows, signature = judge.train.at_most(_MOST_ROWS), judge.signature
        given = signature.counts_of(rows.x) if signature.output.type else rows.x
        values = trace(core, given, "ieee")[at].astype(float)
        order = np.argsort(values, kind="stable")
        self.values, self.y, self.weights = values[order], rows.y[order], judge.weights(rows)[order]
        self.size = ends[1] - ends[0] + self.is_whole

    def shifts(self) -> Iterator[_Shift]:
        if not self.size > _LEAST_COUNTS * self.is_whole:
            return
        places, step = np.linspace(*self.ends, _SAMPLES, retstep=True)
        wanted, given = np.interp(places, self.values, self.y), self._answers(places)
        for sign in (1, -1):
            lags, unlike = _unlikeness(wanted, given[::sign], _LEAST_OVERLAP * _SAMPLES)
            if not unlike.min() < _ALIKE * wanted.var():
                continue
            lag = int(lags[unlike.argmin()])
            start = sum(self.ends) * (sign < 0)
            offset = self._refined(sign, start + sign * lag * step, step)
            if abs(lag) <= _SLIGHT_LAG:
                yield _Shift(sign, offset)
            # What the shift takes out of the range must be found again, a period away.
            first = _SAMPLES - lag if lag > 0 else 0
            rest = wanted[first : first + abs(lag)]
            if len(rest) > 1:
                lags, unlike = _unlikeness(rest, given[::sign], len(rest) - 2)
                other = start + sign * (int(lags[unlike.argmin()]) - first) * step
                period = abs(offset - self._refined(sign, other, step, but=offset))
                yield from (
                    _Shift(sign, offset, each)
                    for each in {period, self.size}
                    if each > max(step, self.is_whole)
                )

    def _refined(self, sign: int, guess: float, step: float, but: float | None = None) -> float:
        """The offset that suits best the rows which it leaves in range, and `but` does not."""

        def stays(offset: float) -> Flags:
            moved = sign * self.values + offset
            return np.asarray((self.ends[0] <= moved) & (moved <= self.ends[1]))

        rows = np.flatnonzero(stays(guess) & (True if but is None else ~stays(but)))
        budget = self.judge.goal.budget

        def misfit(offset: float) -> float:
            answers = self._answers(sign * self.values[rows] + offset)
            misses = np.abs(budget.misses(answers, self.y[rows])) * self.weights[rows]
            return float(misses.max(initial=0) if budget.limits_largest_error else misses @ misses)

        return least_near(np.vectorize(misfit, [float]), guess, 2 * step, self.is_whole)

    def _answers(self, values: Floats) -> Floats:
        given = (values.round() if self.is_whole else values).clip(*self.ends)
        results = simulate(self._after, given[:, None], "ieee")
        return np.asarray(results * np.float64(self.judge.signature.output.step))

    def function(self, shift: _Shift) -> Function:
        builder, moved = Builder(), list[int]()
        for place, op in enumerate(self.core.ops):
            at = builder.append(op._replace(operands=tuple(moved[each] for each in op.operands)))
            moved.append(self._shifted(builder, at, shift) if place == self.at else at)
        type = self.judge.signature.output_type
        return builder.finish(builder.resized(moved[self.core.result], type))

    def _shifted(self, to: Builder, at: int, shift: _Shift) -> int:
        (sign, offset, period), (low, high), type = shift, self.ends, to.ops[at].type
        is_input = to.ops[at].kind == "input"
        wide = "i64" if self.is_whole else "f32"

        def number(value: float) -> float:
            return round(value) if self.is_whole else single(value)

        def plus(value: int, constant: float) -> int:
            return to.add(value, to.constant(number(constant), wide)) if constant else value

        if self.is_whole:
            at = to.resized(to.clamp(at, low, high) if is_input else at, wide)
        # A wrap's turn holds 0.
        first = high + self.is_whole - period if period else 0
        base = 0 if first <= 0 < first + period else first
        if sign > 0:
            at = plus(at, offset - base)
        elif self.is_whole:
            at = to.apply("subtract", to.constant(round(offset - base), wide), at)
        else:
            at = plus(to.mul(at, to.constant(-1.0)), offset - base)
        if period:
            last = (
                (first - base + period - 1, 0) if self.is_whole else (first - base + period, period)
            )
            turn = tuple(map(number, (first - base, *last)))
            at = plus(to.apply("wrap", at, immediates=turn), base)
        if self.is_whole and not 0 < period <= self.size:
            at = to.clamp(at, low, high)
        return to.resized(at, type)


def _unlikeness(part: Floats, whole: Floats, least_overlap: float) -> tuple[Floats, Floats]:
    """Lags, and the mean square by which `part` differs from `whole` that many places on."""
    size = len(part) + len(whole)

    def sums(one: Floats, other: Floats) -> Floats:
        return np.fft.irfft(np.fft.rfft(one, size).conj() * np.fft.rfft(other, size), size)

    part, whole = part - whole.mean(), whole - whole.mean()
    ones = np.ones(len(part)), np.ones(len(whole))
    counts = sums(*ones).round()
    squares = sums(part**2, ones[1]) + sums(ones[0], whole**2) - 2 * sums(part, whole)
    [lags] = np.nonzero(counts >= max(least_overlap, 1))
    return np.where(lags < len(whole), lags, lags - size), squares[lags] / counts[lags]
