"""What the outputs that are fitted already have computed, which the next may read for nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.data.dataset import Dataset
from gmdhgen.ir.builder import Builder, with_prepared_inputs
from gmdhgen.ir.operations import LITERALS
from gmdhgen.ir.outputs import cone, joined
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.ranges import Ranges
from gmdhgen.ir.simulate import trace
from gmdhgen.signature import Column, Signature

_MOST_SIGNALS = 10
_SAMPLE_ROWS = 4000
_BOX_POINTS = 1024
_ROOM = 0.03
# An integer that is proved to stay within this many times its usual range needs no clamp.
_SLACK = 1.6
# Signals that agree this closely differ only by a scale, an offset and rounding.
_ALIKE = 1 - 1e-7


@dataclass(frozen=True)
class Earlier:
    """The earlier outputs' functions: as fitted to all rows, and then as in each fold."""

    functions: tuple[tuple[Function, ...], ...]
    # Whether what depends on a coefficient may be read. A refit could then not move that one.
    shares_coefficients: bool = True
    # The folds' stand-ins for each Program that this output's search finds, by its id.
    stand_ins: dict[int, tuple[Program, list[Program]]] = field(default_factory=dict, compare=False)

    def in_part(self, part: int) -> "Earlier":
        own = self.functions[part if len(self.functions) > 1 else 0]
        return Earlier((own,), self.shares_coefficients)

    def then(self, program: Program) -> "Earlier":
        programs = [program, *self.stand_ins.get(id(program), (program, []))[1]]
        functions = ((*self.in_part(n).functions[0], p.core) for n, p in enumerate(programs))
        return Earlier(tuple(functions), self.shares_coefficients)

    @cached_property
    def core(self) -> Function:
        return joined(self.functions[0], self.shares_coefficients)


class Signals:
    """Values of earlier outputs that a search may take as further inputs, after the real ones."""

    def __init__(self, earlier: Earlier, signature: Signature, rows: Dataset) -> None:
        self.core, self.real = earlier.core, signature
        box = box_points(signature.input_box, _BOX_POINTS, np.random.default_rng(0))
        sample = rows.at_most(_SAMPLE_ROWS).x
        values = self._values(np.vstack([sample, box]))
        ends = self._proved_ends()
        fitted = {*self.core.coefficient_places()} if not earlier.shares_coefficients else set()
        offered = [at for at in ends if not (fitted and fitted & self.core.needed_by(at))]
        self.places = _distinct(self.core, offered, values[:, : len(sample)])
        columns = [self._column(at, values[at], len(sample), ends[at]) for at in self.places]
        self.signature = replace(signature, inputs=(*signature.inputs, *columns))

    def extended(self, x: Floats) -> Floats:
        """Rows of the real inputs, and the signals that follow from them."""
        x = x[:, : len(self.real.inputs)]
        return np.hstack([x, self._values(x)[self.places].T])

    def rows(self, data: Dataset) -> Dataset:
        return Dataset(self.extended(data.x), data.y, data.groups)

    @cached_property
    def cones(self) -> dict[int, Function]:
        """By position among the inputs: how a signal is computed."""
        first = len(self.real.inputs)
        return {first + n: cone(self.core, at) for n, at in enumerate(self.places)}

    def substituted(self, function: Function) -> Function:
        """A float function of the real inputs alone."""

        def prepare(builder: Builder, at: int, position: int) -> int:
            return builder.copy(self.cones[position]) if position in self.cones else at

        return with_prepared_inputs(function, prepare)

    def _values(self, x: Floats) -> Floats:
        given = x if self.real.input_type == "f32" else self.real.counts_of(x)
        return np.array(trace(self.core, given, "ieee"), float)

    def _proved_ends(self) -> dict[int, tuple[float, float]]:
        """Of the values that are safe whichever other inputs the next output reads."""
        if self.real.input_type == "f32":
            return dict.fromkeys(range(len(self.core.ops)), (-np.inf, np.inf))
        counts = {at: self.real.inputs[at].count_range for at in self.core.used_inputs()}
        ranges = Ranges(counts, self.real.input_type)
        with suppress(OverflowError):
            for op in self.core.ops:
                ranges.append(op)
        return dict(enumerate(ranges.ends))

    def _column(self, at: int, values: Floats, rows: int, proved: tuple[float, float]) -> Column:
        observed = float(values[:rows].min()), float(values[:rows].max())
        span = observed[1] - observed[0]
        finite = np.nan_to_num(values, nan=observed[0])
        low = max(finite.min(), observed[0] - span) - _ROOM * span
        high = min(finite.max(), observed[1] + span) + _ROOM * span
        if (type := self.core.ops[at].type) == "f32":
            return Column(f"v{at}", observed, widened=(float(low), float(high)))
        if proved[1] - proved[0] <= _SLACK * (high - low):
            low, high = proved
        # The ends pass through a float32, which must not take them past the proved ones.
        ends = np.clip([low, high], *proved) * (1 - 2.0**-23 * (type == "i32"))
        widened = float(np.trunc(ends[0])), float(np.trunc(ends[1]))
        return Column(
            f"v{at}", observed, scale=1, type="i16" if type == "i16" else "i32", widened=widened
        )


def _distinct(core: Function, places: Sequence[int], values: Floats) -> list[int]:
    """The likeliest to be of use come first: outputs, what tables read and give, shared values."""
    readers = core.reader_counts()
    at_tables = {each for at, op in enumerate(core.ops) if op.table for each in (at, *op.operands)}

    def rank(at: int) -> tuple[bool, bool, bool, int]:
        return at not in core.results, at not in at_tables, readers[at] < 2, -at

    taken = [at for at, op in enumerate(core.ops) if op.kind == "input" and np.ptp(values[at])]
    inputs = len(taken)
    for at in sorted(places, key=rank):
        is_plain = core.ops[at].kind not in LITERALS and core.ops[at].type != "i64"
        if not is_plain or not 0 < np.ptp(values[at]) < 1e30:
            continue
        if np.abs(np.atleast_2d(np.corrcoef(values[[at, *taken]]))[0, 1:]).max(initial=0) < _ALIKE:
            taken.append(at)
    return taken[inputs : inputs + _MOST_SIGNALS]
