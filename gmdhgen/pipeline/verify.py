"""Runs a model's C, and holds it against the simulator and the budget."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Flags, Floats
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
from gmdhgen.ir.simulate import answers, differing
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Point
from gmdhgen.model.outputs import each_output
from gmdhgen.model.ratios import error_ratio
from gmdhgen.options import check_place
from gmdhgen.pipeline.bench import NAME, Bench, timed_job
from gmdhgen.pipeline.chips import check_rows, repriced
from gmdhgen.pipeline.coefficients import exported_model, is_external, relocated
from gmdhgen.pipeline.examiners.outputs import of_each_output
from gmdhgen.pipeline.examiners.rows import TableExaminer
from gmdhgen.pipeline.examiners.shapes import ShapesExaminer
from gmdhgen.pipeline.export import sources
from gmdhgen.pipeline.refit import lot_answers
from gmdhgen.run.harness import ChipRun, Harness
from gmdhgen.run.host import run_harness_on_host
from gmdhgen.run.unit_harness import from_blob
from gmdhgen.selection import figures
from gmdhgen.selection.evaluator import Progress
from gmdhgen.selection.settling import Examiner, examined


@dataclass(frozen=True)
class Verification:
    """`model` has the figures that were found, the `stored` ones for the rest, and the verdict."""

    stored: ModelFile
    model: ModelFile
    rows: int
    mismatches: int
    # With the errors on the table or against the formula, if either was given.
    found: Point | None
    is_own_table: bool
    is_in_doubt: bool
    run: ChipRun | None

    @property
    def errors(self) -> AnyErrors | None:
        return self.found.errors if self.found else None

    @property
    def cost(self) -> Cost:
        return self.model.point.cost

    @property
    def passed(self) -> bool:
        return self.model.met and self.mismatches == 0

    def figures(self) -> dict[str, Any]:
        model, point, measured = self.model, self.found, self.model.point.measured
        found: dict[str, Any] = {"passed": self.passed, "met": model.met, "rows": self.rows}
        found |= {"void": self.stored.is_void, "mismatches": self.mismatches}
        found |= figures.measured_figures(point.errors) if point else {}
        if point and point.basis.worst:
            worst = figures.worst_input(point.basis, model.signature)
            found |= {"error_scope": point.basis.scope, "worst_input": worst}
        if point and point.outputs:
            found |= figures.output_figures(point.misfit, [e.basis for e in point.outputs], model)
        found |= figures.both_figures(self.stored.point.basis) if self.is_own_table else {}
        if self.run is None or measured is None:
            return found
        return found | {
            **figures.chip_figures(measured, model.signature),
            "cycles_mean": float(self.run.cycles.mean()),
            "cycles_max": measured.slowest,
            "flash_bytes": self.cost.flash_bytes,
            "ram_bytes": self.cost.ram_bytes,
        }


def verify(
    stored: ModelFile,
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
    model, bench = repriced(stored, stored.target) if stored.is_void else stored, None
    if on == "target":
        model, chip = _on_chip(model, target)
        bench = Bench.of(chip, model.target.clock_hz, compiler, flags)
        if model.measured and model.measured.built_with != bench.built_with:
            message = (
                f"the model was measured with {model.measured.built_with}, and is now run with "
                f"{bench.built_with}; name the compiler with --compiler and --flags"
            )
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
    rows, found, is_own_table, calls, mismatches = check_rows(model), None, False, 0, 0
    if table is not None:
        rows, found, is_own_table = _on_table(model, open_table(table), progress)
    elif against is not None:
        found, calls, mismatches = _against(model, against, progress)
        worst = [each.basis.worst for each in found.outputs] or [found.basis.worst]
        rows = np.vstack([np.array(worst), rows])
    if found and model.unit and len(rows) + calls > model.table.rows:
        # A unit's own points cannot clear it of doubt, but other rows can.
        model = replace(model, unit=replace(model.unit, faults=()))
    external = is_external(coefficients, model.point.program.external)
    exported, is_in_doubt = exported_model(model, COEFFICIENTS[external]), model.is_in_doubt
    texts = sources(exported, NAME)
    model = relocated(model, external) if model.unit else exported
    point, run = examined(model, _shape_examiners(model)).point, None
    if bench:
        run, differ, measured = bench.trial(
            model, texts, rows := bench.thinned(rows), point.cost.cycles
        )
        point = replace(point, cost=measured.cost, measured=measured)
    else:
        differ = _differing_on_host(model, texts, rows, external)
    # The fit's own table cannot undo what was found on rows held out of it, or between its rows.
    is_missed = not model.is_void and error_ratio(point.errors, model.budget) > 1
    if found and not (is_own_table and is_missed):
        outputs = (
            replace(own, basis=new.basis)
            for own, new in zip(point.outputs, found.outputs, strict=True)
        )
        point = replace(point, errors=found.errors, basis=found.basis, outputs=tuple(outputs))
    model = replace(model, front=(point,), chosen=0, digest=None if found else model.digest)
    model = replace(model, met=model.is_met_by(point) and not is_in_doubt)
    counts = len(rows) + calls, mismatches + int(differ.sum())
    return Verification(stored, model, *counts, found, is_own_table, is_in_doubt, run)


def _shape_examiners(model: ModelFile) -> list[Examiner]:
    """Other coefficients than the fitted ones claim no shape."""
    parts = each_output(model)
    return of_each_output([[ShapesExaminer(e.signature)] * bool(e.point.shapes) for e in parts])


def _differing_on_host(
    model: ModelFile, texts: Mapping[str, str], rows: Floats, external: bool
) -> Flags:
    program = model.point.program
    if program.is_classifier or program.exact_scales:
        job, expected = timed_job(model, texts, rows)
    else:
        job = Harness.on_floats(texts, NAME, rows, program.outputs)
        expected = answers(program, rows, "ieee")
    loading = from_blob(job, NAME, program, model.signature) if external else job
    return differing(run_harness_on_host(loading), expected)


def _on_chip(model: ModelFile, named: PathLike | None) -> tuple[ModelFile, str]:
    """The chip to run on. A model file can select a shipped toolchain, and nothing else."""
    if named is None:
        if not model.target.shipped or model.target.name not in shipped_names():
            raise GmdhgenError(
                f"the model is for {model.target.name!r}, which is not a shipped chip; "
                "name its file with --target"
            )
        named = board_of(model.target)
        # Unless an earlier release stored the board without its wait states.
        if model.target.waits or not load_target(named).waits:
            return model, named
    chip = os.fspath(named)
    target = load_target(chip)
    if target.name == model.target.name:
        target = replace(target, clock_hz=model.target.clock_hz)
    return (model if target == model.target else repriced(model, target)), chip


def _on_table(
    model: ModelFile, table: Table, progress: Progress
) -> tuple[Floats, Point | None, bool]:
    """Its inputs, the point with its errors there, and whether it is the fit's own table."""
    data = model_rows(table, model.signature)
    if data.y is None:
        table.warn(f"{no_outputs_text(table, model.signature)}, so the error is not measured")
        return data.x, None, False
    parts = data.of_each_output()
    for one, rows in zip(each_output(model), parts, strict=True):
        one.budget.check_readings(rows.y, f"{table.label}: {one.signature.output.name!r}")
    if model.point.variation:
        found = replace(model.point, errors=lot_answers(model, table, data)[1])
    else:
        pairs = zip(each_output(model), parts, strict=True)
        each = [[_table_examiner(one, rows, progress)] for one, rows in pairs]
        found = examined(model, of_each_output(each)).point
    is_own = data.have_digest(model.table.digest, model.signature)
    return data.x, found, is_own


def _table_examiner(model: ModelFile, rows: Dataset, progress: Progress) -> Examiner:
    if model.point.basis.is_straight:
        from gmdhgen.pipeline.examiners.formula import FormulaExaminer
        from gmdhgen.pipeline.sheet_fit import lines_check

        if check := lines_check(model, rows, progress):
            return FormulaExaminer(check)
    return TableExaminer(rows)


def _against(model: ModelFile, source: Source, progress: Progress) -> tuple[Point, int, int]:
    """The point with its errors, how often the C was called, and how often it gave other bits."""
    from gmdhgen.pipeline.examiners.formula import CompiledExaminer
    from gmdhgen.pipeline.formula_fit import formula_check

    if model.signature.has_classes or model.point.variation:
        kind = "a classifier" if model.signature.has_classes else "a lot's model"
        raise GmdhgenError(f"--against: {kind} is verified on a table")
    with ExitStack() as stack:
        each = []
        for number, one in enumerate(each_output(model)):
            own = source.picking(model.signature.output_names, number)
            each.append(CompiledExaminer(stack.enter_context(formula_check(own, one, progress))))
        found = examined(model, of_each_output([[examiner] for examiner in each])).point
    return found, sum(e.calls for e in each), sum(e.mismatches for e in each)
