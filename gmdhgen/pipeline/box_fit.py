"""A fit of exact rows that fill their ranges, whose largest error is to hold in the corners too."""

from gmdhgen.emit.shapes import place_text
from gmdhgen.formula.box_check import BoxCheck, box_check
from gmdhgen.pipeline.plan import Plan
from gmdhgen.pipeline.solve import SAMPLED_SHARE
from gmdhgen.pipeline.task import Task


def with_box_check(plan: Plan, task: Task) -> Plan:
    """The plan as it is, for any other table."""
    options, signature, budget = task.options, task.signature, task.goal.budget
    is_measured = options.exact is False or options.group is not None
    # With a validation table, the user has named the rows that count.
    if is_measured or options.validation is not None or signature.has_classes:
        return plan
    if signature.is_covered_by(task.data.x):
        return plan
    if (check := box_check(task.data, signature, budget, options.effort)) is None:
        return plan
    if not budget.limits_largest_error:
        return plan._replace(box=check)
    return Plan(plan.with_rows([check.outer_rows()]), share=SAMPLED_SHARE, box=check)


def warn_of_thin_rows(check: BoxCheck, task: Task) -> None:
    if (at := check.too_thin_at) is not None:
        place = {number: float(f"{x:.4g}") for number, x in enumerate(check.dense.x[at])}
        task.table.warn(
            f"near {place_text(place, task.signature)} the rows are too thin for the limit: they "
            f"give {task.signature.output.name!r} only to within {check.allowances[at]:.3g}; "
            "add rows there, or give --no-exact to judge the rows alone"
        )
