"""Holds a model against a formula, a data sheet's curve, or a table's surrogate."""

from dataclasses import dataclass

from msgspec.structs import replace

from gmdhgen.arrays import Values
from gmdhgen.formula.check import Check, Core, simulated
from gmdhgen.ir.simulate import differing, simulate
from gmdhgen.model.file import ModelFile
from gmdhgen.pipeline.coefficients import relocated
from gmdhgen.pipeline.export import sources
from gmdhgen.run.library import Library
from gmdhgen.selection.settling import Examiner, Finding


@dataclass
class FormulaExaminer(Examiner):
    check: Check

    def __post_init__(self) -> None:
        self.is_slow = self.has_short_look = not self.check.is_kept

    def examine(self, model: ModelFile, in_full: bool) -> Finding:
        point = model.point
        found = self.check.of(point, self._core(model), model.signature, model.budget, in_full)
        point = replace(point, errors=found.errors, basis=found.basis)
        return Finding(point, self.check.to_fit(found.worst))

    def _core(self, model: ModelFile) -> Core:
        return simulated(model.point.program, model.target.float_rules)


class BoxExaminer(FormulaExaminer):
    def __post_init__(self) -> None:
        """Its one look is short."""


@dataclass
class CompiledExaminer(FormulaExaminer):
    """The answers are those of the C, compiled here. It counts where the simulator's differ."""

    calls: int = 0
    mismatches: int = 0

    def _core(self, model: ModelFile) -> Core:
        program, rules = model.point.program, model.target.float_rules
        literal = relocated(model, False)
        library = Library(
            sources(literal, "model"), "model", model.signature, literal.point.program
        )

        def core(rows: Values) -> Values:
            results = library.call(program.timed, rows)[0]
            self.calls += len(rows)
            self.mismatches += int(differing(results, simulate(program.core, rows, "ieee")).sum())
            # A chip whose floats round in their own way is stood in for by the simulator.
            is_alike = program.is_fixed or rules == "ieee"
            return results if is_alike else simulate(program.core, rows, rules)

        return core
