"""A job as the grow search sees it: scaled rows, a guard, and a price for each structure."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import Size
from gmdhgen.data.dataset import Dataset
from gmdhgen.gmdh.grids import Grids
from gmdhgen.gmdh.guard import Guard
from gmdhgen.gmdh.lower import lower
from gmdhgen.gmdh.network import Network, Structure
from gmdhgen.gmdh.noise import float_noise, integer_noise
from gmdhgen.gmdh.ordering import Ordering
from gmdhgen.gmdh.refine import Refinement
from gmdhgen.gmdh.rows import Rows
from gmdhgen.gmdh.scaling import Scaling
from gmdhgen.gmdh.tape import Meter, Workspace
from gmdhgen.model.front import Point
from gmdhgen.selection.evaluator import Job

_GUARD_ROWS = 64
_ORDERING_ROUNDS = 3
# A search would pile up whatever is free, and on some chips a kink nearly is.
_SURCHARGE = 0.25
_SAMPLE_ROWS = 1000
_FEW_ROWS, _FEW_SETTINGS = 200, 8


class Problem:
    def __init__(self, job: Job, most_rows: int) -> None:
        self.evaluator = job.evaluator
        self.random = np.random.default_rng(job.seed)
        # Which networks are finished depends on the limits, and must not change what is bred.
        self.finishing_random = np.random.default_rng([*job.seed, 3])
        self.meter = Meter()
        self.scaling = Scaling.of(self.evaluator.train, self.evaluator.signature)
        teacher = self.evaluator.teacher
        self.data = teacher.transfer_set if teacher else self.evaluator.audit.first_rows(most_rows)
        self.data = self.data.joined(
            self.evaluator.pinned_rows(self.data.at_most(len(self.data) // 20 + 1))
        )
        self.rows = self.rows_of(self.data)
        self.sample = self.scaling.inputs(self.data.at_most(_SAMPLE_ROWS).x)
        self.guard = Guard(self.evaluator, self.scaling, self.data, self.random)
        self.ordering = Ordering(self.evaluator.signature, self.scaling, self.random)
        self.grids = Grids(self.evaluator, self.scaling, self.guard.box)
        self.may_kink = bool(teacher) or not _is_sparse_grid(self.evaluator.train)
        self._is_centred = (self.scaling.centres != 0).tolist()
        self._sizes: WeakKeyDictionary[Structure, dict[int, Size]] = WeakKeyDictionary()
        self.free_cycles = self.evaluator.estimate().cycles
        self.level_cycles = (self.evaluator.estimate(adds=1, muls=1).cycles - self.free_cycles) / 2

    def learn_from(self, point: Point) -> bool:
        """Adds the rows on which the point breaks its limit, and says whether there were any."""
        if more := self.evaluator.breaking_rows(point):
            self.data = self.data.joined(more)
            self.rows = self.rows_of(self.data)
        return more is not None

    def may_even_out(self, network: Network) -> bool:
        """Whether holding down its largest misses on the rows will do so on new rows too."""
        if self.evaluator.knows_the_function:
            return True
        rows = self.rows_of(self.evaluator.likeness.rows)
        return self.evaluator.likeness.is_shared(rows.misses(network.output(rows.inputs)))

    def rows_of(self, data: Dataset) -> Rows:
        weights = self.evaluator.weights(data)
        # Equal weights then come out the same to the bit, whatever the limit.
        weights /= weights.max()
        weights /= np.linalg.norm(weights)
        return Rows(self.scaling.inputs(data.x), self.scaling.outputs(data.y), weights)

    def size(self, structure: Structure, rescalings: int = 0) -> Size:
        known = self._sizes.setdefault(structure, {})
        if rescalings not in known:
            known[rescalings] = self._size(structure, rescalings)
        return known[rescalings]

    def _size(self, structure: Structure, rescalings: int) -> Size:
        inputs, counts = structure.used_inputs, dict(structure.counts)
        counts["adds"] += sum(self._is_centred[signal - 1] for signal in inputs)
        counts["muls"] += rescalings
        if structure.grids:
            more = self.grids.counts(structure)
            counts = {name: counts.get(name, 0) + more[name] for name in {**counts, **more}}
        cycles, code = self.evaluator.estimate(inputs=len(inputs), **counts)
        return Size(cycles, code + self.table_bytes(structure))

    def table_bytes(self, structure: Structure) -> int:
        return sum(map(self.grids.bytes, structure.grids))

    def has_room_for(self, structure: Structure) -> bool:
        """Code that is too large still shows the way out of a missed budget, but tables do not."""
        limit = self.evaluator.goal.budget.max_flash or math.inf
        controls = sum(grid.controls for grid in structure.grids)
        is_small = self.table_bytes(structure) <= self.grids.allowance
        is_small &= controls <= self.grids.most_controls
        return not controls or (is_small and self.size(structure).flash_bytes <= limit)

    def length(self, structure: Structure, rescalings: int = 0) -> float:
        """The structure's cycles on the chip, counted in average operations."""
        cycles = self.size(structure, rescalings).cycles - self.free_cycles
        return cycles / self.level_cycles + _SURCHARGE * structure.bends

    def rounding_loss(self, fit: Refinement) -> float:
        """The loss that the chip's arithmetic will add."""
        tape, bits = fit.tape, self.evaluator.word_bits
        tape.forward(fit.weights)
        tape.backward()
        if bits is None:
            return float_noise(tape, fit.weights)
        count = self.evaluator.signature.output.step / self.scaling.output_scale
        return integer_noise(tape, fit.weights, bits) + count**2 / 12

    def level(self, structure: Structure, rescalings: int = 0) -> int:
        return max(1, math.floor(self.length(structure, rescalings) + 0.5))

    def fits_ram(self, network: Network) -> bool:
        """The stack depends on a network's shape more than its size, so it steers the beam."""
        limit = self.evaluator.goal.budget.max_ram
        if limit is None or not network.structure.used_inputs:
            return True
        function = lower(network, self.scaling, self.sample)
        return function is not None and self.evaluator.ram_bytes(function) <= limit

    def excess(self, network: Network) -> Floats:
        self.meter.add_calls(8 * len(network.structure.nodes), self.guard.pool.shape[1])
        return self.guard.excess(network, self.guard.pool)

    def fit_guarded(
        self, network: Network, workspace: Workspace, damping: float, steps: int, tolerance: float
    ) -> tuple[Refinement, float]:
        """A fit that is pulled back wherever it runs wild, and its loss with the penalty."""
        data_rows = len(workspace.rows)
        fit = Refinement(network, workspace, damping)
        excess = self.excess(network)
        if excess.max() <= 0:
            excess = self.excess(fit.run(steps, tolerance).network)
        loss = fit.loss
        for _ in range(2):
            if not 0 < excess.max() < np.inf:
                break
            rows = self.guard.guarded(workspace.rows, excess, _GUARD_ROWS, loss)
            start = fit.network if excess.max() < 1 else network
            fit = Refinement(start, Workspace(rows, self.meter), max(damping, 1e-6))
            loss = float(np.square(fit.run(steps, tolerance).misses[:data_rows]).sum())
            excess, network = self.excess(fit.network), fit.network
            if excess.max() < 0.3:
                break
        rows = fit.tape.workspace.rows
        disorder = self.ordering.penalty(fit.network)
        for _ in range(_ORDERING_ROUNDS):
            if disorder == 1:
                break
            rows = self.ordering.guarded(rows, fit.network)
            fit = Refinement(fit.network, Workspace(rows, self.meter), max(damping, 1e-6))
            loss = float(np.square(fit.run(3, tolerance).misses[:data_rows]).sum())
            disorder = self.ordering.penalty(fit.network)
        return fit, loss * (1 + self.guard.penalty(excess)) * disorder


def _is_sparse_grid(data: Dataset) -> bool:
    """A kink between two settings of an input shows on no row, not even on a held-out one."""
    settings = (len(np.unique(column)) for column in data.x.T)
    return len(data) < _FEW_ROWS and any(2 < count <= _FEW_SETTINGS for count in settings)
