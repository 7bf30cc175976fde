"""What a fitted classifier's user should be warned of."""

from gmdhgen.confusion import Confusion
from gmdhgen.data.table import Table
from gmdhgen.front import Point
from gmdhgen.quantities import counted
from gmdhgen.selection.goal import Goal

_MOST_NAMED = 5


def warn_of_classes(table: Table, chosen: Point, goal: Goal) -> None:
    errors, budget = chosen.errors, goal.budget
    assert isinstance(errors, Confusion)
    if missed := errors.never_predicted:
        named = [f"{label!r} ({counted(errors.rows[label], 'row')})" for label in missed]
        listed = ", ".join(named[:_MOST_NAMED]) + ", ..." * (len(named) > _MOST_NAMED)
        table.warn(f"never predicted: the class {listed}; see --min-recall")
    for label, least in (budget.min_recall or {}).items():
        if least < 1 and round((1 - least) * errors.rows[label], 6) < 1:
            table.warn(
                f"{counted(errors.rows[label], 'row')} of {label!r} are too few to show a recall "
                f"of {100 * least:g}%: no miss is allowed, and having none proves little"
            )
    if not (budget.limits_error or budget.limits_cost or goal.affords(chosen.cost)):
        table.warn("K2's network does not fit the chip; add --max-flash to have it pruned")
