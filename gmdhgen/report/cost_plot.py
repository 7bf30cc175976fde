"""How the time varies from row to row, and how flash grows along the front."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gmdhgen.arrays import Floats
from gmdhgen.ir.cost import row_cycles
from gmdhgen.modelfile import ModelFile
from gmdhgen.report import drawing

# The verdict gives a limit that is too far away to draw.
_FURTHEST_TIME_LIMIT = 1.5
_FURTHEST_FLASH_LIMIT = 3


@drawing.as_svg
def cost_plot(model: ModelFile, rows: Floats) -> Figure:
    figure = drawing.new_figure(2.7)
    time, flash = figure.subplots(1, 2)
    _draw_cycles(time, model, rows)
    _draw_flash(flash, model)
    drawing.add_legend(figure, time, flash)
    return figure


def _draw_cycles(plot: Axes, model: ModelFile, rows: Floats) -> None:
    cycles, stated = row_cycles(model.point.program, model.target, rows), model.point.cost.cycles
    limit = model.budget.max_cycles
    span = (min(cycles.min(), 0.9 * stated), max(cycles.max(), stated))
    plot.hist(cycles, 40, range=span, histtype="stepfilled", color=drawing.BLUE, alpha=0.75)
    plot.axvline(stated, color=drawing.ORANGE, linewidth=2, label="this model's stated figure")
    if limit is not None and limit <= _FURTHEST_TIME_LIMIT * stated:
        plot.axvline(limit, color=drawing.GREEN, linestyle="--", label="limit")
    plot.set(xlabel="estimated cycles of one call", ylabel="rows")
    plot.xaxis.set_major_locator(drawing.round_ticks(7, whole=True))
    plot.yaxis.set_major_locator(drawing.round_ticks(6, whole=True))


def _draw_flash(plot: Axes, model: ModelFile) -> None:
    sizes = [point.cost.flash_bytes for point in model.front]
    colours = [drawing.ORANGE if at == model.chosen else "#9db9da" for at in range(len(sizes))]
    plot.bar(range(1, len(sizes) + 1), sizes, 0.7, color=colours)
    limits = [size for size in (model.budget.max_flash, model.target.flash_bytes) if size]
    if limits and min(limits) <= _FURTHEST_FLASH_LIMIT * max(sizes):
        plot.axhline(min(limits), color=drawing.GREEN, linestyle="--", label="limit")
    plot.set(xlabel="point of the front", ylabel="flash (bytes)", xlim=(0.3, len(sizes) + 0.7))
    plot.xaxis.set_major_locator(drawing.round_ticks(16, whole=True))
    plot.grid(False, axis="x")
