"""The least loosening of a missed budget under which a point of the shortlist meets it."""

import math
from collections.abc import Iterator

from gmdhgen.emit.evidence import rounded_up
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Point
from gmdhgen.model.ratios import by_output, cost_ratio, error_ratio, mean_ratios
from gmdhgen.options import flag

# A new search under the looser limit takes its own way, and aims a little under that limit.
_ROOM = 1.04
# A way that asks for this many times as much as the nearer one is no alternative.
_FAR = 10
_SHARES = ("max_rrse", "max_rel_error", "max_error_rate")


def nearest_budgets(model: ModelFile) -> list[list[str]]:
    """Flags to add, the nearer first: those that keep its costs, and those that keep its errors."""
    budget, target = model.budget, model.target
    ratios = [
        (max(error_ratio(p.errors, budget), 1), max(cost_ratio(p.cost, budget, target), 1), p)
        for p in model.front
        if p.keeps_shapes and cost_ratio(p.cost, Budget(), target) <= 1 and _is_usable(p, budget)
    ]
    ratios.sort(key=lambda each: each[0] * each[1])
    farthest = _FAR * min((error * cost for error, cost, _ in ratios), default=0)
    ratios = [(error, cost, p) for error, cost, p in ratios if error * cost <= farthest]
    # With both kept or neither, there is only one way.
    ways = {(error == 1, cost == 1): point for error, cost, point in reversed(ratios)}
    one_sided = [point for key, point in ways.items() if any(key)]
    points = [p for *_, p in ratios if any(p is each for each in one_sided or ways.values())]
    return [[*_error_flags(p, model), *_cost_flags(p, budget, target.clock_hz)] for p in points]


def _is_usable(point: Point, budget: Budget) -> bool:
    """A constant meets any budget that is loose enough, and no recall can be asked to be zero."""
    errors, recalled = point.errors, budget.min_recall or ()
    if isinstance(errors, Confusion) and not all(errors.recalls[each] for each in recalled):
        return False
    return bool(point.program.core.used_inputs()) and math.isfinite(error_ratio(errors, budget))


def _error_flags(point: Point, model: ModelFile) -> Iterator[str]:
    if not model.budget.outputs:
        yield from _output_flags(point.errors, model.budget, "")
        return
    for name, pair in zip(model.budget.outputs, by_output(point.errors, model.budget), strict=True):
        yield from _output_flags(*pair, f"{name}=")


def _output_flags(errors: AnyErrors, budget: Budget, lead: str) -> Iterator[str]:
    if isinstance(errors, Confusion):
        reached = {"max_error_rate": errors.error_rate}
        for label, least in (budget.min_recall or {}).items():
            if (recall := errors.recalls[label] or 0) < least:
                lower = 1 - rounded_up(_ROOM * (1 - recall), 2)
                yield from ("--min-recall", f"{label}={100 * max(lower, recall / 2):.6g}%")
    else:
        reached = {
            "max_abs_error": errors.max_abs_error,
            "max_rel_error": errors.max_rel_error or 0,
        }
        # Of two limits on the RMS error, one that holds is enough.
        if min(mean_ratios(errors, budget), default=0) > 1:
            mean = "rmse" if budget.max_rmse else "rrse"
            reached[f"max_{mean}"] = getattr(errors, mean) * errors.caution
    for name, value in reached.items():
        if value > (getattr(budget, name) or math.inf):
            limit = rounded_up(_ROOM * value, 2)
            yield from (
                flag(name),
                lead + (f"{100 * limit:g}%" if name in _SHARES else f"{limit:g}"),
            )


def _cost_flags(point: Point, budget: Budget, clock_hz: int) -> Iterator[str]:
    cost = point.cost
    for name, used in (
        ("cycles", cost.cycles),
        ("flash", cost.flash_bytes),
        ("ram", cost.ram_bytes),
    ):
        if used <= (getattr(budget, f"max_{name}") or math.inf):
            continue
        if name == "cycles" and budget.max_seconds:
            micros = rounded_up(_ROOM * 1e6 * used / clock_hz, 2)
            yield from ("--max-time", f"{micros:g}us" if micros < 100 else f"{micros / 1000:g}ms")
        else:
            yield from (f"--max-{name}", str(math.ceil(rounded_up(_ROOM * used, 2))))
