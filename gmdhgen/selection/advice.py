"""The way out of a missed budget, from the front that the search saw."""

import math
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from gmdhgen.cost.estimate import Cost
from gmdhgen.emit.evidence import VOID_TEXT, Figure, binding_figures, cost_figures, format_duration
from gmdhgen.emit.names import printable
from gmdhgen.model.file import CLASS_METHODS, ModelFile
from gmdhgen.model.front import AnyErrors
from gmdhgen.model.outputs import each_output
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.nearest_budget import nearest_budgets
from gmdhgen.selection.prospects import fixed_point_prospect
from gmdhgen.selection.thinning import smaller_points

# A longer search seldom gains more than these factors.
_NEXT_EFFORT = {"quick": ("normal", 3.0), "normal": ("thorough", 1.3)}


def advice(model: ModelFile) -> list[str]:
    """For a missed budget: why, the nearest one that is met, and one change that may meet it."""
    if model.is_void or model.unit or any(map(model.is_met_by, model.front)):
        return [way_out(model)]
    ways = ", or ".join(map(shlex.join, nearest_budgets(model)))
    change = next(_changes(model), None) or (
        ways and "a looser budget; no other flag is likely to."
    )
    return [
        way_out(model),
        *[f"Nearest budget that is met: {ways}."] * bool(ways),
        *[f"Most likely to help: {change}"] * bool(change),
    ]


def _changes(model: ModelFile) -> Iterator[str]:
    """Those that leave the budget as it is, the likeliest first."""
    goal, search = Goal(model.budget, model.target), model.search
    is_reached = goal.cheapest_reaching(model.front) is not None
    if not is_reached:
        yield from filter(None, map(_finer_counts, each_output(model)))
        if _could_be_straight(model):
            yield "if straight lines between the rows are the truth, give --between straight."
    if prospect := fixed_point_prospect(model):
        time = format_duration(prospect.cycles, model.target)
        yield f"--arithmetic {prospect.arithmetic} would probably meet it, in about {time}."
    is_noisy = model.rows_taken is not None and not model.rows_taken.is_exact
    if is_noisy and not is_reached and model.point.basis.scope == "rows":
        yield "rows with less noise, or a column that explains it; no model removes noise."
    if model.point.basis.is_distilled and not (is_reached or search.polynomial):
        yield "more rows, or rows with less noise; with so few, a longer search gains little."
    if search.method == CLASS_METHODS["bayes"]:
        yield "--classify in place of --family bayes, which tries trees too."
    if search.polynomial:
        yield "--no-polynomial, which allows curves and maps."
    nearest = min(max(goal.error(p.errors), goal.cost_ratio(p.cost)) for p in model.front)
    effort, most = _NEXT_EFFORT.get(search.effort, ("", 0))
    if nearest <= most:
        yield f"--effort {effort}, as a model misses a limit by only {max(nearest - 1, 0.01):.0%}."


def _finer_counts(model: ModelFile) -> str | None:
    """Rounding to whole counts alone is off by up to half a count."""
    output, budget = model.signature.output, model.budget
    limit = budget.max_abs_error or (budget.max_rmse or math.inf) * math.sqrt(3)
    if not model.point.program.is_fixed or not output.scale or limit > output.scale / 2:
        return None
    finer = output.scale / 10 ** math.ceil(math.log10(output.scale / limit))
    words = ["--scale", f"{output.name}={finer:g}"]
    if output.scalar:
        most = max(map(abs, output.range)) / finer
        if most >= 2**31:
            return None
        words += ["--type", f"{output.name}=int{16 if most < 2**15 else 32}"]
    return f"{shlex.join(words)}, as a count of {output.scale:g} is too coarse for the limit."


def way_out(model: ModelFile) -> str:
    """As in: RRSE 1% needs about 0.62 ms; 0.5 ms gives RRSE 1.4%."""
    if model.is_void:
        return VOID_TEXT
    budget, target = model.budget, model.target
    goal = Goal(budget, target, model.search.criterion)
    if model.is_met_by(other := goal.choose(model.front)):
        return f"Point {model.front.index(other) + 1} of the shortlist keeps every limit."
    if not model.point.keeps_shapes:
        return "This model does not keep its shapes."
    reaching, affordable = goal.cheapest_reaching(model.front), goal.best_affordable(model.front)
    best = min(model.front, key=goal.shortfall)

    def errors_text(errors: AnyErrors, part: str = "reached") -> str:
        found = binding_figures(errors, budget)
        limited = [figure for figure in found if figure.limit is not None] or found[:1]
        return " and ".join(f"{figure.name} {getattr(figure, part)}" for figure in limited)

    def exceeded(cost: Cost) -> list[Figure]:
        return [figure for figure in cost_figures(cost, budget, target) if figure.is_over]

    if not budget.limits_error and affordable is None:
        return f"The smallest model needs {_costs_text(exceeded(model.point.cost), 'reached')}."
    wanted = errors_text(best.errors, "limit")
    if reaching is None:
        over, time = exceeded(best.cost), cost_figures(best.cost, budget, target)[0].reached
        is_least = all(goal.error(best.errors) <= goal.error(p.errors) for p in model.front)
        which = "best" if is_least or not best.basis.gaps else "best through the rows"
        text = f"No model reached {wanted}: the {which} was {errors_text(best.errors)}, in {time}"
    elif over := exceeded(reaching.cost):
        text = f"{wanted} needs about {_costs_text(over, 'reached')}"
    else:
        return "The refit left this unit in doubt."
    if affordable is None:
        text += f"; no model fits {_costs_text(over, 'limit')}"
    elif over:
        text += f"; {_costs_text(over, 'limit')} gives {errors_text(affordable.errors)}"
    return f"{text}."


def _could_be_straight(model: ModelFile) -> bool:
    """Its rows are a curve or a grid, and were either smoothed or given an allowance."""
    taken, gaps = model.rows_taken, model.point.basis.gaps
    if taken is None or taken.between:
        return False
    return gaps is not None or bool(model.point.outputs) if taken.is_exact else not taken.is_asked


def flash_trade(model: ModelFile, stored: Path) -> list[str]:
    """As in: 160 bytes less would take 440 cycles. Such a point gives up no shape."""
    goal, own = Goal(model.budget, model.target), model.point
    in_shape = [point for point in model.front if point.shape_burden <= own.shape_burden]
    if not (model.met and (smaller := smaller_points(in_shape, own, goal))):
        return []
    other = smaller[-1]
    if goal.shortfall(other)[1] > goal.shortfall(own)[1]:
        return []  # It leaves a data sheet's rows.
    price = f"take {other.cost.cycles} cycles"
    if not model.budget.limits_error:
        figure = binding_figures(other.errors, model.budget)[0]
        price = f"give {printable(figure.name)} {figure.reached}"
    saved = own.cost.flash_bytes - other.cost.flash_bytes
    command = export_command(stored, model.front.index(other) + 1)
    return [f"{saved} bytes less would {price}: {command}"]


def export_command(stored: Path, point: int | str) -> str:
    return f"gmdhgen export {printable(shlex.quote(str(stored)))} --point {point}"


def _costs_text(found: Sequence[Figure], part: str) -> str:
    return " and ".join(
        getattr(figure, part) + ("" if figure.name == "time" else f" of {figure.name}")
        for figure in found
    )
