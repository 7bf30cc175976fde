"""Runs a model's C, and holds it against the simulator and the budget."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.chips.target import board_of, load_target, shipped_names
from gmdhgen.cost.estimate import Cost
from gmdhgen.data.dataset import Dataset
from gmdhgen.data.model_rows import model_rows, no_outputs_text
from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.emit.options import COEFFICIENTS
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.files import PathLike
from gmdhgen.formula.source import Source
from gmdhgen.ir.simulate import answers
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Basis, Errors
from gmdhgen.model.measurement import Measurement
from gmdhgen.model.outputs import each_output
from gmdhgen.model.ratios import binding_output, gathered
from gmdhgen.options import check_place
from gmdhgen.pipeline.against import differing, held_against
from gmdhgen.pipeline.bench import NAME, Bench, timed_job
from gmdhgen.pipeline.chips import check_rows, repriced
from gmdhgen.pipeline.coefficients import exported_model, is_external, relocated
from gmdhgen.pipeline.every_row import basis_on
from gmdhgen.pipeline.export import sources
from gmdhgen.pipeline.figures import chip_figures, measured_figures, output_figures, worst_input
from gmdhgen.pipeline.refit import lot_answers
from gmdhgen.pipeline.shapes import holds
from gmdhgen.run.harness import ChipRun, Harness
from gmdhgen.run.host import run_harness_on_host
from gmdhgen.run.unit_harness import from_blob
from gmdhgen.selection.criteria import errors_of
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.goal import Goal


@dataclass(frozen=True)
class Verification:
    """`errors` and `run` are absent where they were not measured; the model's own then count."""

    model: ModelFile
    rows: int
    mismatches: int
    errors: AnyErrors | None
    run: ChipRun | None
    is_in_doubt: bool
    # What each output's errors rest on, if they are of a quantity and one set of coefficients.
    bases: Sequence[Basis] = ()
    measured: Measurement | None = None
    # Whether the bound, or the slowest input that a hunt finds, is held against the limit.
    is_strict: bool = False

    @property
    def cost(self) -> Cost:
        if self.run is None:
            return self.model.point.cost
        if self.measured and self.is_strict:
            return self.measured.cost
        return Cost(int(self.run.cycles.max()), self.run.flash_bytes, self.run.ram_bytes)

    @property
    def basis(self) -> Basis | None:
        """That of the output which binds."""
        if len(self.bases) > 1 and isinstance(self.errors, Errors):
            return self.bases[binding_output(self.errors.outputs, self.model.budget)]
        return next(iter(self.bases), None)

    @cached_property
    def keeps_shapes(self) -> bool:
        return all(map(holds, each_output(self.model)))

    @property
    def met(self) -> bool:
        goal = Goal(self.model.budget, self.model.target)
        if self.errors is None and self.model.is_void:
            return False
        is_reached = goal.reaches(self.errors or self.model.point.errors)
        return is_reached and goal.affords(self.cost) and not self.is_in_doubt and self.keeps_shapes

    @property
    def passed(self) -> bool:
        return self.met and self.mismatches == 0

    def figures(self) -> dict[str, Any]:
        found: dict[str, Any] = {"passed": self.passed, "met": self.met, "rows": self.rows}
        found |= {
            "void": self.model.is_void,
            "mismatches": self.mismatches,
            **(measured_figures(self.errors) if self.errors else {}),
        }
        if self.basis:
            worst = worst_input(self.basis, self.model.signature)
            found |= {"error_scope": self.basis.scope, "worst_input": worst}
        if len(self.bases) > 1 and isinstance(self.errors, Errors):
            found |= output_figures(self.errors, self.bases, self.model)
        if self.run is None or self.measured is None:
            return found
        found |= chip_figures(self.measured, self.model.signature)
        return found | {
            "cycles_mean": float(self.run.cycles.mean()),
            "cycles_max": self.measured.slowest if self.is_strict else self.cost.cycles,
            "flash_bytes": self.cost.flash_bytes,
            "ram_bytes": self.cost.ram_bytes,
            "stack_bytes": (self.measured if self.is_strict else self.run).stack_bytes,
        }


def verify(
    model: ModelFile,
    table: Path | Table | None = None,
    on: str = "host",
    target: PathLike | None = None,
    coefficients: str | None = None,
    against: Source | None = None,
    progress: Progress = lambda _: None,
    compiler: str | None = None,
    flags: str | Sequence[str] | None = None,
) -> Verification:
    check_place(on, target=target, compiler=compiler, flags=flags)
    if table is not None and against is not None:
        raise GmdhgenError("give a table or --against, not both")
    bench, is_strict, before = None, model.is_measured, model.measured
    if model.is_void:
        model = repriced(model, model.target)
    if on == "target":
        model, chip = _on_chip(model, target)
        bench = Bench.of(chip, model.target.clock_hz, compiler, flags)
        if before and model.measured and before.built_with != bench.built_with:
            message = (
                f"the model was measured with {before.built_with}, and is now run with "
                f"{bench.built_with}; name the compiler with --compiler and --flags"
            )
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
    rows, errors, bases = _rows_and_errors(model, None if table is None else open_table(table))
    calls = mismatches = 0
    if against is not None:
        names = model.signature.output_names
        each = [
            held_against(one, against.picking(names, number), progress)
            for number, one in enumerate(each_output(model))
        ]
        errors, bases = gathered([e.errors for e in each], model.budget), [e.basis for e in each]
        calls, mismatches = sum(e.calls for e in each), sum(e.mismatches for e in each)
        rows = np.vstack([np.array([basis.worst for basis in bases]), rows])
    # A unit's own points cannot clear it, but other rows can.
    is_in_doubt = model.is_in_doubt and (errors is None or len(rows) + calls <= model.table.rows)
    external = is_external(coefficients, model.point.program.external)
    exported = exported_model(model, COEFFICIENTS[external])
    texts = sources(exported, NAME)
    model = relocated(model, external) if model.unit else exported
    program, run, measured = model.point.program, None, None
    if bench:
        rows = bench.thinned(rows)
        hunt = "long" if is_strict else "short" if program.arithmetic == "float32" else None
        run, differ, measured = bench.trial(model, texts, rows, hunt)
    else:
        if program.is_classifier or program.exact_scales:
            job, expected = timed_job(model, texts, rows)
        else:
            job = Harness.on_floats(texts, NAME, rows, program.outputs)
            expected = answers(program, rows, "ieee")
        loading = from_blob(job, NAME, program, model.signature) if external else job
        differ = differing(run_harness_on_host(loading), expected)
    counts = len(rows) + calls, mismatches + int(differ.sum())
    return Verification(model, *counts, errors, run, is_in_doubt, bases, measured, is_strict)


def _on_chip(model: ModelFile, named: PathLike | None) -> tuple[ModelFile, str]:
    """The chip to run on. A model file can select a shipped toolchain, and nothing else."""
    if named is None:
        if not model.target.shipped or model.target.name not in shipped_names():
            raise GmdhgenError(
                f"the model is for {model.target.name!r}, which is not a shipped chip; "
                "name its file with --target"
            )
        return model, board_of(model.target)
    chip = os.fspath(named)
    target = load_target(chip)
    if target.name == model.target.name:
        target = replace(target, clock_hz=model.target.clock_hz)
    return (model if target == model.target else repriced(model, target)), chip


def _rows_and_errors(
    model: ModelFile, table: Table | None
) -> tuple[Floats, AnyErrors | None, list[Basis]]:
    if table is None:
        return check_rows(model), None, []
    data = model_rows(table, model.signature)
    if data.y is None:
        table.warn(f"{no_outputs_text(table, model.signature)}, so the error is not measured")
        return data.x, None, []
    pairs = [*zip(each_output(model), data.of_each_output(), strict=True)]
    for one, rows in pairs:
        one.budget.check_readings(rows.y, f"{table.label}: {one.signature.output.name!r}")
    if model.point.spread:
        return data.x, lot_answers(model, table, data)[1], []
    errors = [_errors_on(*pair) for pair in pairs]
    if model.signature.has_classes:
        return data.x, errors[0], []
    is_covered = model.signature.is_covered_by(data.x)
    found = (basis_on(one, one.point, rows, is_covered) for one, rows in pairs)
    bases = [Basis("validation", len(data.y), scope=b.scope, worst=b.worst) for b in found]
    return data.x, gathered(cast(list[Errors], errors), model.budget), bases


def _errors_on(model: ModelFile, rows: Dataset) -> AnyErrors:
    program = model.point.program
    predicted = answers(program, rows.x, model.target.float_rules)
    return errors_of(predicted, rows.y, program, model.signature, model.budget)
