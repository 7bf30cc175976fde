"""Each figure of a model once, with what it rests on: for header, terminal and report."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gmdhgen.cost.estimate import rough_prices, warm_cycles
from gmdhgen.emit.evidence import (
    VOID_TEXT,
    Figure,
    chip_text,
    cost_figures,
    error_figures,
    fault_texts,
    rounded_up,
    uncovered_texts,
)
from gmdhgen.emit.names import printable
from gmdhgen.emit.shapes import shape_lines
from gmdhgen.emit.step_effects import jump_lines
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import Basis, Errors
from gmdhgen.model.outputs import each_output
from gmdhgen.quantities import counted, format_time

_HEADER_WIDTH = 88
_TOPIC_WIDTH = 8
_MOST_RECALLS = 5
_WEAK_SCOPES = {
    "rows": "error on rows only",
    "estimated": "error estimated between rows",
    "searched": "error searched, not proved",
}
_CAUTIONS = {
    "no digest": "CAUTION: the model file has no digest. These figures hold if it is unedited.",
    "other C": (
        "CAUTION: time and memory were measured on this model's C from another release or other "
        "templates. Fit it again, or measure this C with verify --on target."
    ),
    "old estimate": (
        "CAUTION: time and memory are an earlier release's estimates, which can be too low. "
        "Fit it again, or measure this C with verify --on target."
    ),
    "mean": "These are a lot's mean coefficients. A unit reaches the errors only once refitted.",
    "not reentrant": "Do not rely on it being reentrant on this chip.",
}


class Claim(NamedTuple):
    topic: str
    text: str


def verdict_text(model: ModelFile) -> str:
    """It names each figure that is neither proved nor checked on every input."""
    budget, chip = model.budget, chip_text(model.target)
    if model.is_void:
        return f"Figures VOID on {chip}"
    verdict = "Budget met" if model.met else "Budget NOT met"
    if model.met and not (budget.limits_error or budget.limits_cost):
        verdict = "No limit given. Fitted"
    return f"{verdict} on {chip}{weak_points(model)}"


def weak_points(model: ModelFile) -> str:
    scopes = {*map(_weakest_scope, each_output(model))}
    weak = [text for scope, text in _WEAK_SCOPES.items() if scope in scopes][:1]
    if model.measured is None:
        weak.append("time estimated")
    elif model.measured.bound is None:
        weak.append("time searched, not proved")
    return f" ({'; '.join(weak)})" if weak else ""


def _weakest_scope(model: ModelFile) -> str:
    basis = model.point.basis
    if basis.kind == "sheet" and not basis.is_straight:
        return "estimated"
    # The scope is that of the largest error. A mean is still that of some rows.
    is_sampled = basis.kind in ("split", "folds") and model.budget.limits_mean_error
    return "rows" if is_sampled else model.scope_of(model.point)


def header_lines(model: ModelFile, is_same_c: bool = True) -> list[str]:
    """`is_same_c` tells whether any measurement was made on the very C that is written now."""
    applies = {
        "no digest": model.digest is None,
        "other C": not is_same_c,
        "old estimate": not (model.measured or model.search.times_all_inputs or model.is_void),
        "mean": model.point.basis.kind == "units" and not model.point.program.external,
        "not reentrant": not model.target.reentrant,
    }
    cautions = [f"CAUTION: {text}." for text in uncovered_texts(model.signature)]
    cautions += [text for key, text in _CAUTIONS.items() if applies[key]]
    if model.is_void:
        return [f"FIGURES VOID. {VOID_TEXT}", *cautions]
    if model.is_in_doubt:
        cautions.append(f"It is in doubt: {'; '.join(fault_texts(model))}.")
    verdict = verdict_text(model).replace("Budget NOT met", "BUDGET NOT MET")
    return [f"{verdict}:", *laid_out(all_claims(model, has_counts=True), _HEADER_WIDTH), *cautions]


def laid_out(claims: Iterable[Claim], width: int) -> list[str]:
    lines, last = [], ""
    for topic, text in claims:
        lead, last = f"  {topic if topic != last else ''}".ljust(2 + _TOPIC_WIDTH), topic
        wrapper = textwrap.TextWrapper(width, lead, " " * len(lead), break_on_hyphens=False)
        lines += wrapper.wrap(printable(text))
    return lines


def all_claims(model: ModelFile, has_counts: bool = False) -> list[Claim]:
    shapes = shape_claims(model, has_counts)
    costs = *cost_claims(model), *method_claims(model)
    return [*error_claims(model), *jump_claims(model), *shapes, *costs]


def error_claims(model: ModelFile) -> Iterator[Claim]:
    """One for each output. What is said of the one before is not said again."""
    before: list[str] = []
    for one in each_output(model):
        groups: dict[str, list[str]] = {}
        for basis, figures in _error_groups(one):
            groups.setdefault(basis, []).extend(map(_with_limit, figures))
        groups = {basis: figures for basis, figures in groups.items() if figures}
        texts = [
            ", ".join([*figures, *[basis] * ([*groups] != before)])
            for basis, figures in groups.items()
        ]
        name = f"{one.signature.output.name}: " * bool(model.point.outputs)
        yield Claim("error", name + "; ".join(texts) + ", likewise" * ([*groups] == before))
        before = [*groups]


def _error_groups(model: ModelFile) -> Iterator[tuple[str, Sequence[Figure]]]:
    """What some figures rest on, and those figures."""
    basis, budget, errors = model.point.basis, model.budget, model.point.errors
    rows, figures = f"on {basis}", error_figures(errors, budget)
    if not isinstance(errors, Errors):
        recalls = (each for each in figures[1:] if each.limit or len(figures) <= 1 + _MOST_RECALLS)
        yield rows, [figures[0], *recalls]
        return
    if budget.limits_error:
        # Of rows, the RMS error tells how much of the largest is noise.
        shows_rmse = basis.kind != "sheet" and basis.scope == "rows" and not budget.max_rrse
        means = [at for at in (0, 1) if figures[at].limit or (at == 1 and shows_rmse)]
    else:
        means = [0, 1]
    largest = [*range(2, len(figures))]
    groups = [(_largest_basis(model) or rows, largest), (rows, means)]
    for text, places in groups[:: 1 if budget.limits_largest_error else -1]:
        limited = [at for at in places if figures[at].limit]
        if not (basis.held_out and basis.all_rows and text == rows):
            limited = []
        yield text, [figures[at] for at in places if at not in limited]
        for at in limited:
            assert basis.held_out and basis.all_rows
            held, own = (error_figures(e, budget)[at] for e in (basis.held_out, basis.all_rows))
            is_own_worse = (own.share or 0) > (held.share or 0)
            yield rows, [held._replace(limit=None) if is_own_worse else held]
            yield _all_rows(basis), [own if is_own_worse else own._replace(limit=None)]


def _all_rows(basis: Basis) -> str:
    return f"on all {basis.checked} rows" if basis.kind == "split" else "on the rows as fitted"


def _largest_basis(model: ModelFile) -> str | None:
    """None if it is the same as that of the means."""
    basis, gaps = model.point.basis, model.point.basis.gaps
    if model.is_void:
        return None
    if model.point.program.external and basis.scope != "rows":
        return "for the fitted coefficients only"
    if gaps and not basis.is_straight:
        allowance, on_rows = rounded_up(gaps.allowance, 2), rounded_up(gaps.on_rows, 4)
        where = "between the rows" if basis.kind == "sheet" else "for all inputs in range"
        text = f"estimated {where}, with an allowance of {allowance:g}"
        is_less = on_rows < rounded_up(model.point.misfit.max_abs_error, 4)
        return text + f"; {on_rows:g} on the rows" * is_less
    if basis.scope == "rows":
        return _all_rows(basis) if basis.kind == "split" and basis.checked else None
    truth = " against straight lines between the rows" * basis.is_straight
    truth += " at which the formula has an answer" * bool(basis.failed)
    inputs = "whole numbers" if basis.is_whole else "inputs"
    if basis.scope == "searched":
        return f"the worst of {basis.checked} {inputs} in a search{truth}, which is no proof"
    if basis.scope == "proved":
        return f"guaranteed by a proof for all {inputs} in range{truth}"
    if basis.kind != "formula" and not basis.is_straight:
        return "guaranteed against the rows, which cover every input in range"
    return f"guaranteed by a check of all {inputs} in range{truth}"


def _with_limit(figure: Figure) -> str:
    name = figure.name.removesuffix(" error").replace("relative error", "relative")
    return f"{name} {figure.reached}{_limit(figure)}"


def _limit(figure: Figure) -> str:
    breach = f"{figure.breach} the " * figure.is_over
    return "" if figure.limit is None else f" ({breach}limit {figure.limit})"


def jump_claims(model: ModelFile) -> list[Claim]:
    return [Claim("jumps", text) for text in jump_lines(model.point.program, model.signature)]


def method_claims(model: ModelFile) -> list[Claim]:
    texts = {one.signature.output.name: one.point.network.reduction for one in each_output(model)}
    return [
        Claim("method", f"{name}: " * (len(texts) > 1) + text)
        for name, text in texts.items()
        if text
    ]


def shape_claims(model: ModelFile, has_counts: bool = False) -> list[Claim]:
    texts = (" ".join(shape_lines(one, has_counts)) for one in each_output(model))
    return [Claim("shape", text) for text in texts if text]


def cost_claims(model: ModelFile) -> list[Claim]:
    cost, budget, target = model.point.cost, model.budget, model.target
    time, flash, ram = cost_figures(cost, budget, target)
    if budget.max_cycles is not None:
        given = budget.max_seconds and format_time(budget.max_seconds)
        time = time._replace(limit=given or f"{budget.max_cycles:.0f} cycles")
    is_proved = model.measured is not None and model.measured.bound is not None
    cycles = f"{'at most ' * is_proved}{counted(cost.cycles, 'cycle')}"
    duration = f"{cycles} or {format_time(cost.cycles / target.clock_hz)}{_limit(time)}"
    # The chip's own memory is named only if it is too small.
    flash_limit, ram_limit = (
        _limit(figure) * (given is not None or figure.is_over)
        for figure, given in ((flash, budget.max_flash), (ram, budget.max_ram))
    )
    is_external = model.point.program.external
    memory = (
        f"{flash.reached} of flash{' with the loader' * is_external}{flash_limit}, "
        f"{ram.reached} of RAM with the stack{' and the coefficients' * is_external}{ram_limit}"
    )
    basis = _time_basis(model) + _waits_text(model)
    time_text = ". ".join(filter(None, [f"{duration}, {basis}", target.note]))
    how = "measured" if model.measured else "estimated"
    return [Claim("time", time_text), Claim("memory", f"{memory}, {how}")]


def _waits_text(model: ModelFile) -> str:
    if (waits := model.target.waits) is None:
        return ""
    if not waits.varies:
        return f". That is with {counted(waits.each, 'flash wait state')}"
    warm = model.measured and model.measured.warm
    warm = warm or warm_cycles(model.point.program, model.target)
    return f". That is with a cold cache; with no miss it is {counted(warm, 'cycle')}"


def _time_basis(model: ModelFile) -> str:
    target, program, measured = model.target, model.point.program, model.measured
    modelled = ", by a model of the core's timings" * (target.timing == "modelled")
    if measured is None:
        built = f" for {target.built_with}" if target.built_with else ""
        is_rough = (
            (program.is_classifier and target.classifier is None) or rough_prices(program, target)
        ) or (program.external and program.works_in not in target.external)
        rough = ", in part by a rough guess at prices that gmdhgen calibrate would measure"
        prices = modelled if target.shipped else f", with prices {target.provenance}"
        return f"estimated{built}{prices}{rough * bool(is_rough)}"
    if measured.bound is not None:
        counted_part = "from entry to return, without interrupts"
        return f"a proved bound for {measured.built_with}{modelled}, {counted_part}"
    if target.timing == "hardware" and measured.cost.cycles == measured.estimate.cycles:
        return f"estimated from prices timed on hardware, and no less with {measured.built_with}"
    others = "; other coefficients may take longer" * program.external
    return f"measured with {measured.built_with}{modelled}; not proved: {measured.no_bound}{others}"
