"""The way out of a missed budget, from the front that the search saw."""

from collections.abc import Sequence

from gmdhgen.cost.estimate import Cost
from gmdhgen.emit.evidence import VOID_TEXT, Figure, binding_figures, cost_figures, format_duration
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors
from gmdhgen.selection.goal import Goal
from gmdhgen.selection.prospects import fixed_point_prospect
from gmdhgen.selection.thinning import smaller_points

_STRAIGHT_LINES = " If straight lines between the rows are the truth, give --between straight."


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
    return f"{text}.{_STRAIGHT_LINES * (reaching is None and _could_be_straight(model))}"


def _could_be_straight(model: ModelFile) -> bool:
    """Its rows are a curve or a grid, and were either smoothed or given an allowance."""
    taken, gaps = model.rows_taken, model.point.basis.gaps
    if taken is None or taken.between:
        return False
    return gaps is not None or bool(model.point.outputs) if taken.is_exact else not taken.is_asked


def flash_trade(model: ModelFile) -> list[str]:
    """As in: 160 bytes less would take 440 cycles."""
    goal, own = Goal(model.budget, model.target), model.point
    if model.is_void or not (smaller := smaller_points(model.front, own, goal)):
        return []
    other = smaller[-1]
    if goal.shortfall(other)[1] > goal.shortfall(own)[1]:
        return []  # It leaves a data sheet's rows.
    price = f"take {other.cost.cycles} cycles"
    if not (model.budget.limits_error and goal.reaches(other.errors)):
        figures = binding_figures(other.errors, model.budget)
        figure = next((each for each in figures if each.limit), figures[0])
        price = f"give {figure.name} {figure.reached}"
    saved = own.cost.flash_bytes - other.cost.flash_bytes
    return [f"{saved} bytes less would {price}: export --point {model.front.index(other) + 1}."]


def fixed_point_advice(model: ModelFile) -> list[str]:
    if model.is_void or (prospect := fixed_point_prospect(model)) is None:
        return []
    time = format_duration(prospect.cycles, model.target)
    return [f"--arithmetic {prospect.arithmetic} would probably meet it, in about {time}."]


def _costs_text(found: Sequence[Figure], part: str) -> str:
    return " and ".join(
        getattr(figure, part) + ("" if figure.name == "time" else f" of {figure.name}")
        for figure in found
    )
