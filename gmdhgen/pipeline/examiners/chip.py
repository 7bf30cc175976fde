"""Compiles a model's C for its chip, and measures it in the chip's simulator."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.cost.estimate import price
from gmdhgen.errors import GmdhgenError
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import Point
from gmdhgen.model.measurement import Measurement
from gmdhgen.model.ratios import cost_ratio
from gmdhgen.pipeline.bench import Bench
from gmdhgen.pipeline.chips import check_rows
from gmdhgen.pipeline.coefficients import is_external, relocated
from gmdhgen.pipeline.export import bare_sources, code_digest
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.likely_costs import LikelyCosts
from gmdhgen.selection.settling import Examiner, Finding, LeftOut, Look

# Of the rows that `verify` runs. They check the results, and a search finds the time.
_SHARE = 0.03


class ChipExaminer(Examiner):
    """`rows` are the table's inputs, and `coefficients` says where the C will have them."""

    is_slow = True

    def __init__(
        self, bench: Bench, rows: Floats, coefficients: str | None, progress: Progress
    ) -> None:
        self._bench, self._rows, self._coefficients = bench, rows, coefficients
        self._progress, self._trials = progress, 0
        self.costs = LikelyCosts()

    def examine(self, model: ModelFile, look: Look) -> Finding:
        point = model.point
        self._trials += 1
        self._progress(1 - 0.93**self._trials)
        try:
            measured = self._measurement(relocated(model, self._is_external(model)))
        except LeftOut:
            raise
        except GmdhgenError as failure:
            # One that is too large to link can still show what the error limit would take.
            if cost_ratio(point.cost, model.budget, model.target) > 1:
                return Finding(point)
            raise LeftOut(str(failure)) from None
        self.costs.record(point, found := replace(point, cost=measured.cost, measured=measured))
        return Finding(found)

    def expected(self, point: Point, is_hopeful: bool) -> Point:
        return replace(point, cost=self.costs.of(point, is_hopeful))

    def as_stored(self, model: ModelFile) -> Point:
        """A model file's own figures are those of the C that it gives by default."""
        point = model.point
        if point.measured is None or self._is_external(model) == point.program.external:
            return point
        estimate = price(point.program, model.target)
        point = replace(point, cost=estimate, measured=None, relocated=point.measured)
        with suppress(GmdhgenError):
            own = self._measurement(replace(model, front=(point,), chosen=0))
            return replace(point, cost=own.cost, measured=own)
        return point

    def _is_external(self, model: ModelFile) -> bool:
        return is_external(self._coefficients, model.lot is not None)

    def _measurement(self, model: ModelFile) -> Measurement:
        rows = np.vstack([self._bench.thinned(r, _SHARE) for r in (self._rows, check_rows(model))])
        trial = self._bench.trial(model, texts := bare_sources(model), rows)
        if count := int(trial.differ.sum()):
            raise LeftOut(
                f"with {self._bench.built_with}, {count} of {len(rows)} results are not those "
                "that the errors were worked out from"
            )
        return replace(trial.measured, code=code_digest(texts))
