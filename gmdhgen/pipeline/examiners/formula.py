"""Holds a model against a formula, a data sheet's curve, or a table's surrogate."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from gmdhgen.arrays import Values
from gmdhgen.formula.check import Check, Checked, Core, simulated
from gmdhgen.ir.program import Function
from gmdhgen.ir.simulate import differing, simulate
from gmdhgen.model.budget import Budget
from gmdhgen.model.file import ModelFile
from gmdhgen.pipeline.coefficients import relocated
from gmdhgen.pipeline.export import sources
from gmdhgen.run.library import Library
from gmdhgen.selection.settling import Examiner, Finding, Look


@dataclass
class FormulaExaminer(Examiner):
    check: Check
    _may_keep = True
    # One output of several comes again as a part of the whole.
    _known: list[tuple[Function, Budget, Look, Checked]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.is_slow = self.has_short_look = not self.check.is_kept

    def examine(self, model: ModelFile, look: Look) -> Finding:
        point = model.point
        keys = [[point.program.core, model.budget, each] for each in ("favourite", look)]
        if (found := next((found for *key, found in self._known if key in keys), None)) is None:
            found = self.check.of(point, self._core(model), model.signature, model.budget, look)
            if self._may_keep and look != "short":
                self._known.append((point.program.core, model.budget, look, found))
        point = replace(point, errors=found.errors, basis=found.basis)
        is_unproved = look != "short" and found.basis.scope == "searched" and bool(self.check.truth)
        return Finding(point, self.check.to_fit(found.worst), is_unproved)

    def _core(self, model: ModelFile) -> Core:
        return simulated(model.point.program, model.target.float_rules)


class BoxExaminer(FormulaExaminer):
    # Its finding rests on the point's own figures too.
    _may_keep = False

    def __post_init__(self) -> None:
        """Its one look is short."""


@dataclass
class CompiledExaminer(FormulaExaminer):
    """The answers are those of the C, compiled here. It counts where the simulator's differ."""

    _may_keep = False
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
