"""A model's figures in words, each beside its limit."""

from collections import Counter
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

from gmdhgen.chips.target import Target
from gmdhgen.cost.estimate import Cost
from gmdhgen.emit.names import printable
from gmdhgen.ir.class_trees import ClassTrees
from gmdhgen.ir.classifier import classifier_of
from gmdhgen.ir.operations import BITS, KINKS
from gmdhgen.ir.program import WORDS
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Errors
from gmdhgen.model.ratios import binding_output
from gmdhgen.quantities import counted, format_clock, format_percent, format_time
from gmdhgen.signature import Signature

VOID_TEXT = (
    "The model file was edited after the fit, so its figures are void. "
    "Fit it again, or verify it on a table."
)


class Figure(NamedTuple):
    name: str
    reached: str
    limit: str | None
    is_over: bool
    share: float | None = None  # of the limit
    breach: str = "OVER"


def format_duration(cycles: float, target: Target) -> str:
    return f"{format_time(cycles / target.clock_hz)} ({int(cycles)} cycles)"


def _figure(name: str, reached: float, limit: float | None, text: Callable[[float], str]) -> Figure:
    if limit is None:
        return Figure(name, text(reached), None, False)
    return Figure(name, text(reached), text(limit), reached > limit, reached / limit)


def _mean(
    name: str, reached: float, limit: float | None, text: Callable[[float], str], margin: float
) -> Figure:
    """The limit is held against the upper confidence limit."""
    figure = _figure(name, reached * (1 + margin), limit, text)
    return figure._replace(reached=f"{text(reached)} or up to " * bool(margin) + figure.reached)


def _largest(
    name: str, reached: float, limit: float | None, text: Callable[[float], str], digits: int
) -> Figure:
    return _figure(name, reached, limit, text)._replace(reached=text(rounded_up(reached, digits)))


def rounded_up(error: float, digits: int) -> float:
    """So that no error is larger than the figure that is printed. A double's rounding is none."""
    return float(Context(digits, ROUND_CEILING).create_decimal(f"{error:.10g}"))


def error_figures(errors: AnyErrors, budget: Budget) -> list[Figure]:
    if isinstance(errors, Confusion):
        return _class_figures(errors, budget)
    if budget.outputs:
        return [f for n in range(len(budget.outputs)) for f in _output_figures(errors, budget, n)]
    plain, is_rrse = "{:.4g}".format, budget.max_rrse is not None
    margin = errors.margin or 0
    is_rmse = budget.max_rmse is not None or not is_rrse
    figures = [
        _mean("RRSE", errors.rrse, budget.max_rrse, format_percent, margin * is_rrse),
        _mean("RMSE", errors.rmse, budget.max_rmse, plain, margin * is_rmse),
        _largest("largest error", errors.max_abs_error, budget.max_abs_error, plain, 4),
    ]
    if errors.max_rel_error is not None:
        floor = "" if budget.rel_floor is None else f" (floor {budget.rel_floor:g})"
        name = f"largest relative error{floor}"
        relative = errors.max_rel_error, budget.max_rel_error
        figures.append(_largest(name, *relative, format_percent, 3))
    return figures


def binding_figures(errors: AnyErrors, budget: Budget) -> list[Figure]:
    """Of several outputs, only those of the one that is nearest to its limit."""
    if isinstance(errors, Confusion) or not budget.outputs:
        return error_figures(errors, budget)
    return _output_figures(errors, budget, binding_output(errors.outputs, budget))


def _output_figures(errors: Errors, budget: Budget, number: int) -> list[Figure]:
    name, own = [*budget.outputs.items()][number]
    found = error_figures(errors.outputs[number], own)
    return [each._replace(name=f"{printable(name)} {each.name}") for each in found]


def _class_figures(errors: Confusion, budget: Budget) -> list[Figure]:
    """A recall's limit is a least value, so its share is that of the misses that it allows."""
    figures = [_figure("error rate", errors.error_rate, budget.max_error_rate, format_percent)]
    for label, recall in errors.recalls.items():
        name, least = f"recall of {printable(label)}", (budget.min_recall or {}).get(label)
        reached = "no rows" if recall is None else _recall_text(recall)
        if least is None:
            figures.append(Figure(name, reached, None, False))
        else:
            share = errors.recall_ratio(label, least)
            figures.append(Figure(name, reached, _recall_text(least), share > 1, share, "UNDER"))
    return figures


def _recall_text(recall: float) -> str:
    return f"{100 * recall:.{4 if recall < 0.9999 else 7}g}%"


def cost_figures(cost: Cost, budget: Budget, target: Target) -> list[Figure]:
    def memory(name: str, used: int, *limits: float | None) -> Figure:
        tightest = min((limit for limit in limits if limit is not None), default=None)
        return _figure(name, used, tightest, lambda size: counted(int(size), "byte"))

    return [
        _figure("time", cost.cycles, budget.max_cycles, lambda c: format_duration(c, target)),
        memory("flash", cost.flash_bytes, budget.max_flash, target.flash_bytes),
        memory("RAM", cost.ram_bytes, budget.max_ram, target.ram_bytes),
    ]


def chip_text(target: Target) -> str:
    return f"{target.label} at {format_clock(target.clock_hz)}"


def operations_text(model: ModelFile) -> str:
    program = model.point.program
    if program.is_classifier:
        classifier = classifier_of(program.core)
        if isinstance(classifier, ClassTrees):
            return _trees_text(classifier)
        size = counted(classifier.table_bytes, "byte")
        return f"the prior and {counted(len(classifier.tables), 'table')}, {size} in all"
    kind = f"{BITS[WORDS[program.works_in]]}-bit" if program.works_in in WORDS else "float"
    counts = {"addition": program.core.adds, "multiplication": program.core.muls}
    texts = [counted(count, f"{kind} {noun}") for noun, count in counts.items()]
    texts += [f"{n} {each}" for each in KINKS if (n := program.core.count(each))]
    more = {
        "subtraction": ["subtract"],
        "multiplication": ["multiply"],
        "division": ["div", "divide"],
    }
    more_counts = {noun: sum(map(program.core.count, kinds)) for noun, kinds in more.items()}
    if any(more_counts.values()):
        # Exact integers are as wide as each needs.
        counts = Counter(counts) + Counter(more_counts)
        texts[:2] = [counted(count, noun) for noun, count in counts.items()]
    if not program.core.table_bytes:
        return ", ".join(texts)
    kinds = Counter(table.kind for table in program.core.stored_tables)
    if program.core.steps:
        kinds["step table"] = program.core.steps.count
    found = " and ".join(counted(count, kind) for kind, count in kinds.items())
    others = (text for text in texts if not text.startswith("0 "))
    return ", ".join([*others, f"{found} in {counted(program.core.table_bytes, 'byte')}"])


def _trees_text(model: ClassTrees) -> str:
    tests, depth = counted(len(model.tests), "test"), sum(tree.depth for tree in model.trees)
    return (
        f"{counted(len(model.trees), 'tree')} with {tests}{' in tables' * model.is_tabled}, "
        f"of which a call makes up to {depth}"
    )


def uncovered_texts(signature: Signature) -> list[str]:
    return [
        f"no rows cover {column.name!r} from "
        + " or from ".join(f"{low:.7g} to {high:.7g}" for low, high in column.uncovered)
        + ", so the error in that part of its range is unknown"
        for column in signature.inputs
        if column.uncovered
    ]


def fault_texts(model: ModelFile) -> list[str]:
    """Why a refitted unit fails."""
    if model.unit is None:
        return []
    point, variation = model.point, model.unit.parent.variation

    def over(figures: list[Figure]) -> str:
        found = (f"{f.name} {f.reached}, limit {f.limit}" for f in figures if f.is_over)
        return f"({' and '.join(found)})"

    count = counted(point.program.core.count("coefficient"), "coefficient")
    texts = {
        "over_limit": "it misses the error limit "
        + over(error_figures(point.errors, model.budget)),
        "over_cost": "the model itself is over its budget "
        + over(cost_figures(point.cost, model.budget, model.target)),
        "far_from_lot": f"it lies far outside the lot ({model.unit.distance or 0:.3g} standard "
        f"deviations from its mean, limit {variation.far if variation else 0:.3g})",
        "too_few_points": f"its points are too few, or too close together, to show the error of "
        f"{count}; measure more, or build the model from a lot with --per-unit",
        "out_of_bounds": "it needs a coefficient outside the bounds that are proved safe from "
        "overflow" + ("" if variation else "; a model built with --per-unit leaves more room"),
    }
    edited = ["its figures are void, as the model file was edited"] * model.is_void
    return [*edited, *(texts[fault] for fault in model.unit.faults)]
