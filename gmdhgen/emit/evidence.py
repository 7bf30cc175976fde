"""A model's figures in words, the same in the header and on the terminal."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gmdhgen.chips.target import Target
from gmdhgen.cost.estimate import Cost, rough_prices
from gmdhgen.emit.measured import measured_caveat
from gmdhgen.emit.names import printable
from gmdhgen.emit.shapes import shape_lines
from gmdhgen.emit.step_effects import jump_lines
from gmdhgen.ir.classifier import Classifier
from gmdhgen.ir.operations import BITS, KINKS
from gmdhgen.ir.program import WORDS
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Basis, Errors
from gmdhgen.model.outputs import each_output
from gmdhgen.model.ratios import binding_output
from gmdhgen.quantities import counted, format_clock, format_percent, format_time
from gmdhgen.signature import Signature

VOID_TEXT = (
    "The model file was edited after the fit, so its figures are void. "
    "Fit it again, or verify it on a table."
)
_NO_DIGEST = "CAUTION: the model file has no digest, so these figures hold only if it is unedited."
_MEAN_UNIT = (
    "These are the mean coefficients of a lot. A unit reaches the errors only once refitted."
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


def error_figures(errors: AnyErrors, budget: Budget) -> list[Figure]:
    if isinstance(errors, Confusion):
        return _class_figures(errors, budget)
    if budget.outputs:
        return [f for n in range(len(budget.outputs)) for f in _output_figures(errors, budget, n)]
    plain = "{:.4g}".format
    figures = [
        _figure("RRSE", errors.rrse, budget.max_rrse, format_percent),
        _figure("RMSE", errors.rmse, budget.max_rmse, plain),
        _figure("largest error", errors.max_abs_error, budget.max_abs_error, plain),
    ]
    if errors.max_rel_error is not None:
        floor = "" if budget.rel_floor is None else f" (floor {budget.rel_floor:g})"
        name = f"largest relative error{floor}"
        figures.append(_figure(name, errors.max_rel_error, budget.max_rel_error, format_percent))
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


def by_output(model: ModelFile, lines: Callable[[ModelFile], list[str]]) -> list[str]:
    """Where there are several, each line starts with its output's name."""
    if not model.point.outputs:
        return lines(model)
    found = ((one.signature.output.name, text) for one in each_output(model) for text in lines(one))
    return [text if text.startswith(f"{name} ") else f"{name}: {text}" for name, text in found]


def assurances(model: ModelFile) -> list[str]:
    kept = by_output(model, lambda one: [*scope_lines(one), *shape_lines(one)])
    return [*kept, *jump_lines(model.point.program, model.signature)]


def basis_text(model: ModelFile) -> str:
    """What the errors are on. Rows that were fed back for one output are counted out for all."""
    bases = {one.signature.output.name: one.point.basis for one in each_output(model)}
    if all(basis.kind == "split" for basis in bases.values()):
        return str(min(bases.values(), key=lambda basis: basis.rows))
    texts = {name: str(basis) for name, basis in bases.items()}
    if len({*texts.values()}) == 1:
        return texts[model.signature.output.name]
    return "; on ".join(f"{text}, for {name}" for name, text in texts.items())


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
    return f"{target.name} at {format_clock(target.clock_hz)}"


def operations_text(model: ModelFile) -> str:
    program = model.point.program
    if program.is_classifier:
        classifier = Classifier.of(program.core)
        size = counted(classifier.table_bytes, "byte")
        return f"the prior and {counted(len(classifier.tables), 'table')}, {size} in all"
    kind = f"{BITS[WORDS[program.arithmetic]]}-bit" if program.is_fixed else "float"
    counts = {"addition": program.core.adds, "multiplication": program.core.muls}
    texts = [counted(count, f"{kind} {noun}") for noun, count in counts.items()]
    texts += [f"{n} {each}" for each in KINKS if (n := program.core.count(each))]
    if not program.core.table_bytes:
        return ", ".join(texts)
    kinds = Counter(table.kind for table in program.core.tables)
    if program.core.steps:
        kinds["step table"] = program.core.steps.count
    found = " and ".join(counted(count, kind) for kind, count in kinds.items())
    others = (text for text in texts if not text.startswith("0 "))
    return ", ".join([*others, f"{found} in {counted(program.core.table_bytes, 'byte')}"])


def cost_caveat(model: ModelFile) -> str:
    if model.measured:
        return measured_caveat(model, model.measured)
    target = model.target
    built = f" They hold for {target.built_with}." if target.built_with else ""
    text = "Time is an estimate for the slowest row, and RAM includes the stack."
    if model.point.program.is_classifier and target.classifier is None:
        return (
            "Time and memory are rough upper guesses: the target file has no prices for "
            "classifiers, which gmdhgen calibrate measures."
        )
    if model.point.program.is_fixed:
        text += " The cost is that of the integer function, without the float wrapper."
        text += " It can be too low: near a limit, measure it with verify --on target."
    if model.point.program.external:
        text += " RAM also holds the coefficients, and flash their loader."
        if model.point.program.arithmetic not in target.external:
            text += " Their cost is a rough guess, which gmdhgen calibrate would measure."
    if rough_prices(model.point.program, target):
        text += (
            " Part of the cost is a rough guess from t_add and t_mul: the target lacks prices "
            "that gmdhgen calibrate would measure."
        )
    return f"{text} Prices {target.provenance}.{built} {target.note}".rstrip()


def header_evidence(model: ModelFile) -> list[str]:
    point, target = model.point, model.target

    def listed(figures: list[Figure]) -> list[str]:
        width = max(len(figure.name) for figure in figures)
        return [
            f"  {name.ljust(width)}  {reached}"
            + ("" if limit is None else f", {f'{breach} the ' * is_over}limit {limit}")
            for name, reached, limit, is_over, _, breach in figures
        ]

    cautions = [f"CAUTION: {text}." for text in uncovered_texts(model.signature)]
    cautions += [_NO_DIGEST] * (model.digest is None)
    reentrancy = (
        "Reentrant." if target.reentrant else "Do not rely on it being reentrant on this chip."
    )
    cost = "Cost measured" if model.measured else "Cost"
    if model.is_void:
        return [f"FIGURES VOID. {VOID_TEXT}", *cautions, reentrancy]
    return [
        *([] if model.met else ["BUDGET NOT MET: see the limits below."]),
        *cautions,
        *([f"It is in doubt: {'; '.join(fault_texts(model))}."] if model.is_in_doubt else []),
        *([_MEAN_UNIT] if point.basis.kind == "units" and not point.program.external else []),
        f"Error on {basis_text(model)}:",
        *listed(error_figures(point.errors, model.budget)),
        *by_output(model, both_lines),
        *assurances(model),
        f"{cost} on {chip_text(target)}, for {operations_text(model)}:",
        *listed(cost_figures(point.cost, model.budget, target)),
        cost_caveat(model),
        reentrancy,
    ]


def scope_lines(model: ModelFile) -> list[str]:
    """How far the largest error can be relied on, and where the model is worst."""
    basis, program = model.point.basis, model.point.program
    if model.is_void or basis.worst is None:
        return []
    if program.external and basis.scope != "rows":
        return ["The errors hold for the fitted coefficients only. Check any others anew."]
    return [scope_text(basis, model.signature)]


def both_lines(model: ModelFile) -> list[str]:
    """The limited errors on the rows that were held out, and on all. The worse one counts."""
    basis, budget = model.point.basis, model.budget
    if model.is_void or not (basis.held_out and basis.all_rows):
        return []
    held_out, all_rows = (error_figures(each, budget) for each in (basis.held_out, basis.all_rows))
    # A split's largest error is that of all the rows.
    pairs = [*zip(held_out, all_rows, strict=True)][: 2 if basis.kind == "split" else None]
    texts = [
        f"{held.name} is {held.reached} on held-out rows, and {own.reached} on all rows"
        for held, own in pairs
        if held.limit
    ]
    return [f"The {'; the '.join(texts)}. The worse counts."] * bool(texts)


def assumption_lines(model: ModelFile) -> list[str]:
    """What the rows were taken for, where the user has not said."""
    if model.rows_taken is None or model.rows_taken.is_asked or model.unit:
        return []
    if model.rows_taken.is_exact:
        return ["The rows are taken as exact, as a data sheet's are. If not, add --no-exact."]
    return ["The rows are taken as noisy. If they are exact, as a data sheet's are, add --exact."]


def scope_text(basis: Basis, signature: Signature) -> str:
    assert basis.worst is not None
    pairs = zip(signature.inputs, basis.worst, strict=True)
    place = ", ".join(f"{each.name}={x:.{15 if each.exact else 9}g}" for each, x in pairs)
    if basis.gaps and not basis.is_straight:
        return (
            f"On the rows themselves the largest error is {basis.gaps.on_rows:.4g}. Between them, "
            f"the errors allow up to {basis.gaps.allowance:.2g} for the interpolation, which is an "
            f"estimate. The worst row is {place}."
        )
    if basis.scope == "rows":
        return f"Only rows were checked. On them, the model is worst at {place}."
    if basis.scope == "searched":
        return f"Not every input was checked. The worst that the search found is {place}."
    inputs = "input float" if signature.input_type == "f32" else "input count"
    inputs = "whole number" if basis.is_whole else inputs
    if basis.scope == "proved":
        but = " where the formula has an answer" if basis.failed else ""
        return (
            f"The largest error is guaranteed: it is a proved bound for every {inputs} in range"
            f"{but}. The worst that was found is {place}."
        )
    but = f", but for {basis.failed} where the formula fails" if basis.failed else ""
    against = "" if basis.kind == "formula" or basis.is_straight else " against its row"
    where = "between the rows" if basis.is_straight else "in range"
    return (
        f"The largest error is guaranteed: every {inputs} {where} was checked{against}"
        f"{but}. The worst is {place}."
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
    point, spread = model.point, model.unit.parent.spread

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
        f"deviations from its mean, limit {spread.far if spread else 0:.3g})",
        "too_few_points": f"its points are too few, or too close together, to show the error of "
        f"{count}; measure more, or build the model from a lot with --per-unit",
        "out_of_bounds": "it needs a coefficient outside the bounds that are proved safe from "
        "overflow" + ("" if spread else "; a model built with --per-unit leaves more room"),
    }
    edited = ["its figures are void, as the model file was edited"] * model.is_void
    return [*edited, *(texts[fault] for fault in model.unit.faults)]
