"""Each limit beside what was reached."""

import sys
import textwrap
from collections.abc import Sequence

from gmdhgen.cli.classes import class_lines
from gmdhgen.cli.layout import columns, print_json
from gmdhgen.cli.units import unit_lines
from gmdhgen.emit.evidence import (
    assumption_lines,
    assurances,
    basis_text,
    both_lines,
    by_output,
    chip_text,
    cost_caveat,
    cost_figures,
    error_figures,
    operations_text,
)
from gmdhgen.emit.measured import original_lines
from gmdhgen.emit.names import printable
from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import binding
from gmdhgen.pipeline.figures import figures
from gmdhgen.quantities import counted
from gmdhgen.selection.advice import fixed_point_advice, flash_trade, way_out
from gmdhgen.selection.goal import Goal

_MOST_NAMED = 20


def print_result(model: ModelFile, as_json: bool, notes: Sequence[str]) -> None:
    if not as_json:
        print(*summary(model), *notes, sep="\n")
        return
    print_json(figures(model))
    if not model.met:
        advice = way_out(model), *fixed_point_advice(model)
        print("gmdhgen: budget not met:", *advice, file=sys.stderr)


def summary(model: ModelFile) -> list[str]:
    point, budget = model.point, model.budget
    verdict = "Budget met" if model.met else "Budget NOT met"
    if model.met and not (budget.limits_error or budget.limits_cost):
        verdict = "No limit given. Fitted"
    if model.is_void:
        verdict = "Figures VOID"
    how = ", as measured" if model.measured else ""
    used = counted(len(point.program.core.used_inputs()), "input")
    paragraphs = [
        *_output_lines(model),
        f"The model reads {used} of {len(model.signature.inputs)}: {operations_text(model)}.",
        *assumption_lines(model),
        f"Errors are on {basis_text(model)}.",
        *by_output(model, both_lines),
        *assurances(model),
        cost_caveat(model),
        *original_lines(model),
    ]
    return [
        f"{verdict} on {printable(chip_text(model.target))}{how}.",
        *limits_table(model),
        *([] if model.met or model.unit else [way_out(model), *fixed_point_advice(model)]),
        *flash_trade(model),
        *unit_lines(model),
        *class_lines(model),
        *(line for text in paragraphs for line in _wrapped(text)),
    ]


def limits_table(model: ModelFile) -> list[str]:
    errors, cost = model.point.errors, model.point.cost
    found = [*error_figures(errors, model.budget), *cost_figures(cost, model.budget, model.target)]
    rows = [(f.name, f.reached, f.limit or "", f.breach * f.is_over) for f in found]
    return columns([("", "reached", "limit", ""), *rows])


def _output_lines(model: ModelFile) -> list[str]:
    names = ", ".join(map(repr, model.signature.output_names))
    if not model.point.outputs:
        return [f"The output is {names}, from {_inputs_text(model)}."]
    worst = binding(model).signature.output.name
    why = "is nearest to its limit" if model.budget.limits_error else "has the largest RRSE"
    if not Goal(model.budget, model.target).reaches(model.point.errors):
        why = "is furthest over its limit"
    return [f"The outputs are {names}, from {_inputs_text(model)}.", f"{worst!r} binds: it {why}."]


def _inputs_text(model: ModelFile) -> str:
    used, names = model.point.program.core.used_inputs(), model.signature.input_names
    marked = [repr(name) + " (not used)" * (at not in used) for at, name in enumerate(names)]
    if len(names) > _MOST_NAMED:
        marked = [*(marked[at] for at in used), f"{len(names) - len(used)} that are not used"]
    return ", ".join(marked)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 96, break_on_hyphens=False)
