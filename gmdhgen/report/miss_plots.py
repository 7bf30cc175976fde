"""Predicted against true, and the error along each input."""

import math

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.dataset import sample_indices
from gmdhgen.report import drawing
from gmdhgen.report.misses import Misses

MOST_DOTS = 10_000
_PLOTS_PER_ROW = 3
_MOST_BINS = 16
_LEAST_ROWS_PER_BIN = 12


@drawing.as_svg
def agreement_plot(misses: Misses) -> Figure:
    figure = drawing.new_figure(3.6)
    both, error, counts = figure.subplots(1, 3, width_ratios=(3, 3.4, 0.9))
    output, true = misses.model.signature.output, misses.data.y
    name = drawing.with_unit(drawing.short_name(output.name, 24), output)

    _draw_rows(both, misses, true, misses.predicted)
    both.axline((true[0], true[0]), slope=1, color=drawing.INK, linewidth=0.6)
    both.set(xlabel=f"true {name}", ylabel=f"predicted {name}")

    _draw_errors(error, misses, true)
    error.set(xlabel=f"true {name}", ylabel=_error_label(misses))
    if misses.model.budget.max_rel_error is not None:
        _draw_tolerance(error, misses)

    counts.sharey(error)
    finite = misses.error[np.isfinite(misses.error)]
    heights, edges = np.histogram(finite, 51, error.get_ylim())
    counts.stairs(heights, edges, orientation="horizontal", fill=True, color=(drawing.BLUE, 0.75))
    counts.tick_params(labelleft=False)
    counts.set_xlabel("rows")
    counts.xaxis.set_major_locator(drawing.round_ticks(2, whole=True))
    drawing.add_legend(figure, error)
    return figure


def input_plots(misses: Misses) -> list[Markup]:
    """A figure for each row of plots, so that a printed page can break between them."""
    count = len(misses.model.signature.inputs)
    parts = np.array_split(np.arange(count), math.ceil(count / _PLOTS_PER_ROW))
    return [_row_of_inputs(misses, part.tolist()) for part in parts]


@drawing.as_svg
def _row_of_inputs(misses: Misses, positions: list[int]) -> Figure:
    figure = drawing.new_figure(2.2)
    plots = figure.subplots(1, len(positions), sharey=True, squeeze=False)[0]
    used = misses.model.point.program.core.used_inputs()
    for plot, position in zip(plots, positions, strict=True):
        column, values = misses.model.signature.inputs[position], misses.data.x[:, position]
        _draw_errors(plot, misses, values)
        _draw_trend(plot, values, misses.error)
        name = drawing.with_unit(drawing.short_name(column.name, 24), column)
        plot.set_xlabel(name if position in used else f"{name}, not read")
    plots[0].set_ylabel(_error_label(misses))
    return figure


def _error_label(misses: Misses) -> str:
    return drawing.with_unit("predicted \N{MINUS SIGN} true", misses.model.signature.output)


def drawn_rows(misses: Misses) -> Indices:
    """Thinning a large table must not hide its worst rows."""
    return np.union1d(sample_indices(len(misses.data), MOST_DOTS), misses.worst)


def _draw_rows(plot: Axes, misses: Misses, x: Floats, y: Floats) -> None:
    rows = drawn_rows(misses)
    outside = misses.is_outside[rows]
    for shown, colour, label in (
        (rows[~outside], drawing.BLUE, "a row"),
        (rows[outside], drawing.RED, "a row outside the input ranges"),
    ):
        if len(shown):
            size, alpha = (4, 0.8) if len(shown) < 300 else (2.6, 0.4)
            (dots,) = plot.plot(x[shown], y[shown], "o", color=colour, ms=size, mew=0, label=label)
            dots.set(alpha=alpha, rasterized=True)
    worst = misses.worst
    plot.plot(x[worst], y[worst], "o", mfc="none", mec=drawing.INK, mew=0.6, label="the worst rows")
    has_long_ticks = not 0.05 < np.ptp(x) < 1e4 or np.ptp(x) < np.abs(x).max() / 100
    plot.xaxis.set_major_locator(drawing.round_ticks(4 if has_long_ticks else 7))


def _draw_errors(plot: Axes, misses: Misses, along: Floats) -> None:
    _draw_rows(plot, misses, along, misses.error)
    plot.axhline(0, color=drawing.INK, linewidth=0.6)
    reach = np.abs(misses.error[np.isfinite(misses.error)]).max(initial=0.0)
    limit = misses.model.budget.max_abs_error
    if limit is not None and (limit <= 4 * reach or not reach):
        reach = max(reach, limit)
        for side in (-limit, limit):
            plot.axhline(side, color=drawing.GREEN, linestyle="--", label="limit")
    plot.set_ylim(-1.1 * (reach or 1), 1.1 * (reach or 1))


def _draw_tolerance(plot: Axes, misses: Misses) -> None:
    true = np.linspace(misses.data.y.min(), misses.data.y.max(), 200)
    allowed = misses.model.budget.tolerances(true)
    if allowed.min() > plot.get_ylim()[1]:
        return
    for side in (-allowed, allowed):
        plot.plot(true, side, color=drawing.GREEN, linestyle="--", label="limit")


def _draw_trend(plot: Axes, along: Floats, error: Floats) -> None:
    """The mean error of rows that are neighbours in this input. Equal values stay together."""
    along, error = along[np.isfinite(error)], error[np.isfinite(error)]
    bins = min(_MOST_BINS, len(error) // _LEAST_ROWS_PER_BIN)
    if bins < 2:
        return
    edges = np.quantile(along, np.arange(1, bins) / bins)
    # Counting the edges on both sides gives a value that fills whole bins a group of its own.
    places = np.searchsorted(edges, along, "left") + np.searchsorted(edges, along, "right")
    counts = np.bincount(places)
    filled = counts >= _LEAST_ROWS_PER_BIN / 2
    x, y = (np.bincount(places, each)[filled] / counts[filled] for each in (along, error))
    plot.plot(x, y, ".-", color=drawing.ORANGE, linewidth=1.5, ms=3)
