"""A Builder that proves each integer operation safe, and runs it, as it is added."""

from gmdhgen.arrays import Values
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import BITS, Op, Run
from gmdhgen.ir.ranges import Ranges
from gmdhgen.ir.rounding import ARITHMETIC
from gmdhgen.ir.simulate import value_of


class ProvingBuilder(Builder):
    """Raises OverflowError at the first operation that might overflow."""

    def __init__(self, ranges: Ranges, counts: Values) -> None:
        super().__init__()
        self.ranges, self.counts = ranges, counts
        self.values: list[Values] = []

    def append(self, op: Op) -> int:
        at = super().append(op)
        if at == len(self.values):
            self.ranges.append(op)
            run = Run(self.counts, ARITHMETIC["ieee"], self.ops)
            self.values.append(value_of(op, self.values, run))
        return at

    def headroom(self, at: int) -> int:
        """The bits by which a value can be shifted left."""
        type = self.ops[at].type
        spare = BITS[type] - 1 - self.ranges.size(at).bit_length()
        return min(max(spare, 0), BITS[type] - 2)

    def shifted(self, at: int, bits: int) -> int:
        """Left by `bits`, or right if that is negative."""
        return self.append(self._shift(at, bits)) if bits else at

    def is_new_shift(self, at: int, bits: int) -> bool:
        return bits != 0 and not self.has(self._shift(at, bits))

    def confined(self, at: int, low: int, high: int) -> int:
        """Clamped, unless it is proved to lie within those ends already."""
        least, most = self.ranges.ends[at]
        return at if low <= least and most <= high else self.clamp(at, low, high)

    def offset(self, at: int, constant: int) -> int:
        return self.add(at, self.constant(constant, self.ops[at].type)) if constant else at

    def _shift(self, at: int, bits: int) -> Op:
        type = self.ops[at].type
        if bits > BITS[type] - 2:
            raise OverflowError(f"a shift by {bits} bits")
        kind = "shift_left" if bits > 0 else "shift_right"
        return Op(kind, (at,), (min(abs(bits), BITS[type] - 1),), type)
