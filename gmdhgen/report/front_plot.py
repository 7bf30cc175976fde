"""The error/time front, with the budget's box and the chosen model."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from gmdhgen.arrays import Flags, Floats
from gmdhgen.emit.evidence import error_figures
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.quantities import format_clock, format_time
from gmdhgen.report import drawing
from gmdhgen.selection.goal import Goal

# A limit further than this factor beyond the points would squeeze them into a corner.
_FURTHEST_TIME_LIMIT = 4
# Error rates further apart than this factor get a logarithmic axis, unless one is zero.
_WIDE_RATES = 8


class _ErrorAxis(NamedTuple):
    label: str
    values: Floats
    limit: float | None
    is_share: bool
    is_linear: bool = False


@drawing.as_svg
def front_plot(model: ModelFile) -> Figure:
    figure = drawing.new_figure(3.9)
    plot, errors = figure.subplots(), _error_axis(model)
    cycles = np.array([point.cost.cycles for point in model.front], float)
    values = _scale_errors(plot, errors)
    _scale_time(plot, cycles, model)
    _draw_budget(plot, model.budget.max_cycles, errors.limit)

    keeps = np.array([model.is_met_by(point) for point in model.front])
    is_lean = smaller_points(model)
    stairs = [at for at in np.argsort(cycles, kind="stable") if not is_lean[at]]
    plot.plot(
        cycles[stairs], values[stairs], color=drawing.BLUE, alpha=0.45, drawstyle="steps-post"
    )
    for shown, mark, face, label in (
        (keeps & ~is_lean, "o", drawing.BLUE, "keeps every limit"),
        (~keeps & ~is_lean, "o", "white", "breaks a limit"),
        (keeps & is_lean, "s", drawing.BLUE, "slower, but smaller"),
        (~keeps & is_lean, "s", "white", "smaller, but breaks a limit"),
    ):
        if shown.any():
            plot.plot(
                cycles[shown],
                values[shown],
                mark,
                color=drawing.BLUE,
                mfc=face,
                label=label,
                clip_on=False,
            )
    here = cycles[model.chosen], values[model.chosen]
    plot.plot(
        *here, "o", ms=12, mfc="none", mec=drawing.ORANGE, mew=2, label="this model", clip_on=False
    )
    _number_points(plot, np.column_stack([cycles, values]), model.chosen)
    drawing.add_legend(figure, plot)
    return figure


def smaller_points(model: ModelFile) -> Flags:
    """Those that are on the front for their flash: a larger one is quicker, and no worse."""
    cycles, flash = np.array([(p.cost.cycles, p.cost.flash_bytes) for p in model.front]).T
    errors = _error_axis(model).values
    beats = (cycles < cycles[:, None]) & (errors <= errors[:, None]) & (flash > flash[:, None])
    return np.asarray(beats.any(axis=1))


def _error_axis(model: ModelFile) -> _ErrorAxis:
    """The measure that has a limit, or the one ratio that stands for several limits."""
    budget, errors = model.budget, [point.errors for point in model.front]
    if model.signature.has_classes:
        rates = np.array([each.error_rate for each in errors if isinstance(each, Confusion)])
        is_linear = not 0 < _WIDE_RATES * rates.min() < rates.max()
        return _ErrorAxis("error rate", rates, budget.max_error_rate, True, is_linear)
    if budget.outputs:
        worst = np.array([Goal(budget, model.target).error(each) for each in errors])
        if budget.limits_error:
            return _ErrorAxis(
                "the worst output's error, as a multiple of its limit", worst, 1.0, False
            )
        return _ErrorAxis("the worst output's RRSE", worst, None, True)
    limits = {
        "rrse": budget.max_rrse,
        "rmse": budget.max_rmse,
        "max_abs_error": budget.max_abs_error,
        "max_rel_error": budget.max_rel_error,
    }
    limited = [key for key, limit in limits.items() if limit is not None]
    if len(limited) > 1:
        ratios = np.array([Goal(budget, model.target).error(each) for each in errors])
        return _ErrorAxis("error, as a multiple of the deciding limit", ratios, 1.0, False)
    key = limited[0] if limited else "rrse"
    figures = error_figures(errors[0], budget)
    name = next((each.name for each in figures if each.limit is not None), "RRSE")
    is_share = key in ("rrse", "max_rel_error")
    label = name if is_share else drawing.with_unit(name, model.signature.output)
    values = np.array([getattr(each, key) for each in errors])
    return _ErrorAxis(label, values, limits[key], is_share)


def _scale_errors(plot: Axes, errors: _ErrorAxis) -> Floats:
    """Sets the axis, and returns the heights: an exact fit rests on its lower end."""
    marks = [value for value in (*errors.values, errors.limit) if value] or [1.0]
    ticks = drawing.plain_ticks(100, "%") if errors.is_share else drawing.plain_ticks()
    if errors.is_linear:
        plot.set(ylim=(0, 1.15 * max(marks)), ylabel=errors.label)
        plot.yaxis.set_major_formatter(ticks)
        return errors.values
    margin = max((max(marks) / min(marks)) ** 0.1, 1.6)
    low, high = min(marks) / margin, max(marks) * margin
    plot.set(yscale="log", ylim=(low, high), ylabel=errors.label)
    steps = (1, 2, 5) if high / low < 1000 else (1,)
    plot.yaxis.set_major_locator(LogLocator(subs=steps))
    plot.yaxis.set_major_formatter(ticks)
    plot.yaxis.set_minor_formatter(NullFormatter())
    return errors.values.clip(min=low)


def _scale_time(plot: Axes, cycles: Floats, model: ModelFile) -> None:
    limit, hertz = model.budget.max_cycles or math.inf, model.target.clock_hz
    shows_limit = limit <= _FURTHEST_TIME_LIMIT * cycles.max()
    plot.set(xlim=(0, 1.07 * max(cycles.max(), limit if shows_limit else 0)), xlabel="cycles")
    above = plot.secondary_xaxis(
        "top", functions=(lambda c: np.divide(c, hertz), lambda s: np.dot(s, hertz))
    )
    above.set_xlabel(f"time at {format_clock(hertz)}")
    above.xaxis.set_major_formatter(FuncFormatter(lambda s, _: format_time(s) if s else "0"))


def _draw_budget(plot: Axes, cycles: float | None, error: float | None) -> None:
    """A side with no limit lies beyond the plot."""
    if cycles is None and error is None:
        return
    width, (bottom, top) = plot.get_xlim()[1], plot.get_ylim()
    right = min(cycles or math.inf, 2 * width)
    box = Rectangle((-width, bottom / 2), width + right, (error or 2 * top) - bottom / 2)
    box.set(facecolor=(drawing.GREEN, 0.12), edgecolor=drawing.GREEN, label="budget")
    plot.add_patch(box)


def _number_points(plot: Axes, places: Floats, chosen: int) -> None:
    """Numbers the chosen point, and each other one that has room."""
    on_screen = plot.transData.transform(places)
    taken: list[Floats] = []
    for at in dict.fromkeys([chosen, *range(len(places))]):
        if all(math.dist(on_screen[at], other) > 20 for other in taken):
            taken.append(on_screen[at])
            is_chosen = at == chosen
            plot.annotate(
                str(at + 1),
                places[at],
                (7, 7) if is_chosen else (4, 4),
                textcoords="offset points",
                color=drawing.ORANGE if is_chosen else drawing.GREY,
                weight="bold" if is_chosen else "normal",
            )
