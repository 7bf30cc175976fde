"""What a search is given: rows to fit, and a judge of the Programs that it makes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmdhgen.arrays import Floats, Singles
from gmdhgen.data.box import box_points
from gmdhgen.data.dataset import Dataset
from gmdhgen.front import Basis, Description, Errors, Point
from gmdhgen.ir.cost import price, typical_cycles
from gmdhgen.ir.program import Function, float_program
from gmdhgen.ir.simulate import simulate
from gmdhgen.selection.criteria import measure
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import Signature

_PRICED_ROWS = 2000
_LEAST_PRICED_ROWS = 500

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Evaluator:
    """Errors are measured on `judged`, which is `train` itself where no rows are held out."""

    signature: Signature
    goal: Goal
    train: Dataset
    judged: Dataset
    basis: Basis

    @property
    def holds_rows_out(self) -> bool:
        return self.basis.kind != "training"

    def estimate(self, adds: int, muls: int) -> float:
        """Roughly the cycles of a function, for screening."""
        return typical_cycles(self.goal.target, adds, muls)

    def ram_bytes(self, function: Function) -> int:
        return price(float_program(function, self.signature), self.goal.target, None).ram_bytes

    def predictions(self, function: Function, rows: Dataset) -> Singles:
        return simulate(function, rows.x, self.goal.target.float_rules)

    def errors(self, function: Function, rows: Dataset) -> Errors:
        predicted = self.predictions(function, rows)
        return measure(predicted, rows.y, function.count("coefficient"), self.goal.budget)

    def evaluate(self, function: Function, network: Description) -> Point | None:
        """The simulated and priced point, unless the function overflows on some row."""
        errors = self.errors(function, self.judged)
        if not math.isfinite(errors.sse):
            return None
        program = float_program(function, self.signature)
        cost = price(program, self.goal.target, self._priced_rows)
        return Point(errors, self.basis, cost, network, program)

    @cached_property
    def _priced_rows(self) -> Floats:
        """A few rows say little about the slowest one, so points of the box join them."""
        rows = self.train.at_most(_PRICED_ROWS).x
        if len(rows) >= _LEAST_PRICED_ROWS:
            return rows
        extra = box_points(self.signature.input_box, _LEAST_PRICED_ROWS, np.random.default_rng(0))
        return np.vstack([rows, extra])


@dataclass(frozen=True)
class Job:
    """One run of a search. Its points depend on nothing else, so any process can take it."""

    evaluator: Evaluator
    effort: str
    seed: tuple[int, ...]
    # The share of the effort's work that this run may use.
    share: float = 1.0


Search = Callable[[Job, Progress], list[Point]]
