"""Lowers a function to integers, with as few shifts and clamps as its own error allows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.data.box import box_points
from gmdhgen.data.dataset import Dataset
from gmdhgen.fixed.graph import Graph
from gmdhgen.fixed.proving_builder import ProvingBuilder
from gmdhgen.fixed.scaler import Needs, Scaler
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.operations import SHIFTS
from gmdhgen.ir.program import WORDS, Function, Program
from gmdhgen.ir.ranges import Ranges, prove_safe
from gmdhgen.ir.simulate import simulate
from gmdhgen.options import Arithmetic
from gmdhgen.signature import Signature

_SLACKS = (2.5, 6, 20, 200, 1e4)
_SHIFTS_A_CLAMP = 3
# If every operation rounded as coarsely as a shift is worth, the squared error would grow so much.
_NOISE_SHARE = 0.1
_SAMPLE_ROWS = 600
_BOX_POINTS = 1024
# In spans of a node's values on the rows: how far a clamp follows it into the box's empty parts,
# and how much is added for the extremes that no point has hit.
_BOX_REACH = 1.0
_CLAMP_MARGIN = 0.06


class Lowering:
    """`weights` says how much each row's miss counts.

    The last inputs may be values that other outputs compute, each by its function in `cones`.
    """

    def __init__(
        self,
        signature: Signature,
        arithmetic: Arithmetic,
        rows: Dataset,
        weights: Floats,
        cones: Mapping[int, Function] = {},
    ) -> None:
        self.cones = cones
        self.real = replace(signature, inputs=signature.inputs[: min(cones, default=None)])
        self.signature, self.arithmetic = signature, arithmetic
        self.ranges = [column.count_range for column in signature.inputs]
        self.all_counts = signature.counts_of(rows.x)
        box = box_points(self.real.input_box, _BOX_POINTS, np.random.default_rng(0))
        box = self.real.counts_of(box)
        self.box_counts = np.column_stack(
            [box, *(simulate(c, box, "ieee") for c in cones.values())]
        )
        sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE_ROWS]
        self.counts = self.all_counts[sample]
        self.targets = rows.y[sample] / signature.output.step - signature.output.middle_count
        self.weights = weights[sample] / np.linalg.norm(weights[sample])

    def program(self, function: Function) -> Program:
        """Raises OverflowError if no choice of scales can be proved safe."""
        attempts = list(self._attempts(function))
        if not attempts:
            raise OverflowError("no scales fit")
        core = min(attempts, key=lambda attempt: attempt[0])[1]
        prove_safe(core, self.ranges, self.signature.input_type)
        return integer_program(core, self.real, self.arithmetic)

    def _attempts(self, function: Function) -> Iterator[tuple[float, Function]]:
        """Functions with ever fewer clamps, each with its cost in shifts."""
        graph = Graph(function, self.signature)
        values = graph.values(self.counts)
        # The output is rounded to a count in any case.
        loss = self._loss(values[-1] - self.targets) + 1 / 12
        shift_loss = _NOISE_SHARE * loss / max(function.muls + len(function.tables), 1)
        felt = np.linalg.norm(graph.slopes(values) * self.weights, axis=1) + 1e-300
        needs = Needs(values, self._reach(graph), np.sqrt(12 * shift_loss) / felt)
        if not (np.isfinite(needs.reach).all() and (needs.steps > 0).all()):
            return
        cones = {at: self.cones[at] for at in function.used_inputs() if at in self.cones}
        read = {at for each in (function, *cones.values()) for at in each.used_inputs()}
        used = {position: self.ranges[position] for position in read - cones.keys()}
        scaler = None
        for slack in _SLACKS:
            if scaler and slack < scaler.next_slack:
                continue
            with suppress(OverflowError):
                builder = ProvingBuilder(Ranges(used, self.signature.input_type), self.counts)
                given = {position: builder.copy(each) for position, each in cones.items()}
                earlier = sum(op.kind == "clamp" for op in builder.ops)
                word = WORDS[self.arithmetic]
                scaler = Scaler(graph, needs, builder, word, slack, given)
                result = scaler.result()
                exact = values[-1] + self.signature.output.middle_count
                core = builder.finish(result)
                clamps = core.count("clamp")
                spent = sum(map(core.count, SHIFTS)) + _SHIFTS_A_CLAMP * clamps
                yield spent + self._loss(builder.values[result] - exact) / shift_loss, core
                if clamps <= max(len(used), earlier):
                    return

    def _reach(self, graph: Graph) -> Floats:
        on_rows, in_box = (
            np.array([(each.min(), each.max()) for each in graph.values(counts)])
            for counts in (self.all_counts, self.box_counts)
        )
        outward = np.array([-1, 1])
        beyond = ((in_box - on_rows) * outward).clip(min=0)
        is_declared = any(column.declared for column in self.signature.inputs)
        reach = on_rows + outward * (
            beyond if is_declared else np.minimum(beyond, _BOX_REACH * np.diff(on_rows))
        )
        return np.asarray(reach + outward * _CLAMP_MARGIN * np.diff(reach))

    def _loss(self, misses: Floats) -> float:
        return float(np.square(misses * self.weights).sum())
