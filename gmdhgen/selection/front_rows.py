"""The front as a table, the same on the terminal and in the report."""

from typing import NamedTuple

from gmdhgen.emit.evidence import Figure, cost_figures, error_figures
from gmdhgen.emit.names import printable
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors
from gmdhgen.model.ratios import by_output


class FrontRow(NamedTuple):
    figures: list[Figure]
    keeps_limits: bool


def front_rows(model: ModelFile) -> list[FrontRow]:
    budget, rows = model.budget, []
    costs = [cost_figures(point.cost, budget, model.target) for point in model.front]
    minds_ram = budget.max_ram is not None or any(ram.is_over for *_, ram in costs)
    for point, (time, flash, ram) in zip(model.front, costs, strict=True):
        if model.is_measured and point.measured is None:
            time = time._replace(reached=f"{time.reached}, estimated")
        memory = [flash, ram] if minds_ram else [flash]
        figures = [time, *_front_errors(point.errors, budget), *memory]
        rows.append(FrontRow(figures, model.is_met_by(point)))
    return rows


def _front_errors(errors: AnyErrors, budget: Budget) -> list[Figure]:
    """Several outputs get a column each."""
    if not budget.outputs:
        return main_errors(errors, budget)
    found = (error_figures(*pair) for pair in by_output(errors, budget))
    firsts = (next((each for each in own if each.limit), own[0]) for own in found)
    return [
        f._replace(name=f"{printable(n)} {f.name}")
        for n, f in zip(budget.outputs, firsts, strict=True)
    ]


def main_errors(errors: AnyErrors, budget: Budget) -> list[Figure]:
    """Classes may be many, so only the recalls that have a limit count as main ones."""
    first, *others = error_figures(errors, budget)
    return [first, *(f for f in others if f.limit or not isinstance(errors, Confusion))]
