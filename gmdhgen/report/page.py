"""Gathers a model's evidence and lays it out as one HTML page."""

import math
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gmdhgen.emit import evidence
from gmdhgen.emit.c import model_id
from gmdhgen.emit.equations import equations
from gmdhgen.emit.legend import legend
from gmdhgen.emit.names import printable
from gmdhgen.quantities import counted, format_percent
from gmdhgen.report import reproduce
from gmdhgen.report.cost_plot import cost_plot
from gmdhgen.report.diagram import diagrams, has_classic_nodes
from gmdhgen.report.front_plot import front_plot
from gmdhgen.report.miss_plots import MOST_DOTS, agreement_plot, input_plots
from gmdhgen.report.misses import Misses
from gmdhgen.report.subject import Subject
from gmdhgen.report.verdict import Verdict
from gmdhgen.selection.advice import fixed_point_advice, way_out
from gmdhgen.selection.goal import Goal
from gmdhgen.signature import Column
from gmdhgen.version import VERSION

_INPUTS_BESIDE_ERRORS = 6
_INPUTS_PER_TABLE = 9


class _FrontRow(NamedTuple):
    figures: list[evidence.Figure]
    keeps_limits: bool


def page(subject: Subject, verdict: Verdict) -> str:
    model, target = subject.model, subject.model.target
    goal = Goal(model.budget, target)
    return (
        _environment()
        .get_template("page.html.j2")
        .render(
            subject=subject,
            model=model,
            version=VERSION,
            verdict=verdict,
            advice=[] if model.met else [way_out(model), *fixed_point_advice(model)],
            chip=evidence.chip_text(target),
            operations=evidence.operations_text(model),
            cost_caveat=evidence.cost_caveat(model),
            front_plot=front_plot(model),
            front=[
                _FrontRow(
                    evidence.error_figures(point.errors, model.budget)
                    + evidence.cost_figures(point.cost, model.budget, target),
                    goal.accepts(point),
                )
                for point in model.front
            ],
            regression=subject.misses and _regression(subject.misses),
            used_inputs=model.point.program.core.used_inputs(),
            diagrams=diagrams(model),
            has_classic_nodes=has_classic_nodes(model),
            equations=equations(model.point.program, model.signature),
            legend=legend(model.point.program, model.signature),
            model_id=model_id(model.point.program),
            cost_plot=cost_plot(model, subject.timed_rows),
            check_commands=reproduce.check_commands(subject),
            fit_command=reproduce.fit_command(subject),
        )
    )


def _regression(misses: Misses) -> dict[str, object]:
    """The sections that suit only a model whose output is a number."""
    return {
        **misses.counts(),
        "most_dots": MOST_DOTS,
        "agreement_plot": agreement_plot(misses),
        "input_plots": input_plots(misses),
        "worst": misses.worst_rows(),
        "input_groups": _input_groups(len(misses.model.signature.inputs)),
    }


def _input_groups(count: int) -> list[range]:
    """The inputs of each table of worst rows. Many would not fit beside the errors."""
    if count <= _INPUTS_BESIDE_ERRORS:
        return [range(count)]
    size = math.ceil(count / math.ceil(count / _INPUTS_PER_TABLE))
    return [range(0), *(range(count)[at : at + size] for at in range(0, count, size))]


def _in_column(value: float, column: Column, digits: int = 5) -> str:
    """With more digits where a column's range is narrow beside its values. Counts stay whole."""
    if abs(value) < 1e10 and value % 1 == 0:
        return f"{value:.0f}"
    low, high = column.range
    narrowness = abs(low) / (high - low or math.inf)
    return f"{value:.{min(digits + int(math.log10(max(narrowness, 1))), 9)}g}"


def _verbatim(text: str) -> Markup:
    """Escaped, but with its line breaks. HTML would read a bare carriage return as one too."""
    return Markup.escape(text).replace("\r", Markup("&#13;"))


def _spelled_out(value: object) -> object:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_plain_text else value


@cache
def _environment() -> Environment:
    """Apart from the one for C, since here every value is escaped."""
    environment = Environment(
        loader=PackageLoader("gmdhgen.templates", "report"),
        autoescape=True,
        finalize=_spelled_out,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": counted,
        "percent": format_percent,
        "in_column": _in_column,
        "scale": reproduce.scale_text,
        "verbatim": _verbatim,
    }
    return environment
