"""Charts as PNG files."""

from io import BytesIO
from typing import TYPE_CHECKING

from voirdire.audits.result import Chart, Series
from voirdire.reports.escaping import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Told apart with any kind of colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def draw(chart: Chart) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure = Figure(figsize=(6.4, 4), dpi=110)
    axes = figure.add_axes((0.115, 0.135, 0.86, 0.77))
    for index, series in enumerate(chart.series):
        _plot(axes, chart, series, _COLOURS[index % len(_COLOURS)])
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories, parse_math=False)
        axes.set(ylim=(0, 1.03), xlim=(-0.6, len(chart.categories) - 0.4))
    elif chart.x_unit == "share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1, label="Perfect", zorder=0)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.03, 1.03))
    if chart.diagonal or len(chart.series) > 1:
        for text in axes.legend(frameon=False).get_texts():
            text.set_parse_math(False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    axes.grid(axis="y", color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    image = BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def _plot(axes: "Axes", chart: Chart, series: Series, colour: str) -> None:
    nan = float("nan")
    y, low, high = (
        [nan if (value := getattr(point, part)) is None else value for point in series.y]
        for part in ("value", "low", "high")
    )
    # A point with too few items for an interval is thin by that alone.
    marked = series.thin or [False] * len(y)
    thin = [flag or point.low is None for flag, point in zip(marked, series.y, strict=True)]
    faces = ["white" if flag else colour for flag in thin]
    if chart.categories:
        axes.bar(series.x, y, 0.6, color=faces, edgecolor=colour)
        axes.vlines(series.x, low, high, color="black", linewidth=1.2)
        for x, point in zip(series.x, series.y, strict=True):
            if point.value is None:
                axes.text(x, 0.02, "no data", ha="center", color="grey")
        return
    axes.plot(series.x, y, color=colour, linewidth=1.5, label=printable(series.label))
    axes.fill_between(series.x, low, high, color=colour, alpha=0.13, linewidth=0)
    if len(y) <= 20:
        axes.vlines(series.x, low, high, color=colour, alpha=0.35, linewidth=1)
        axes.scatter(series.x, y, 32, facecolors=faces, edgecolors=colour, zorder=3)
