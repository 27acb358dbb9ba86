"""Charts as PNG files."""

import math
import textwrap
import threading
import warnings
from functools import cache
from importlib.metadata import distribution
from io import BytesIO
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from voirdire.audits.base.result import Chart, Series
from voirdire.reports.escaping import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Told apart with any kind of colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# Matplotlib's own font has no Hangul or Chinese. One for Hangul is installed with us.
_HANGUL = ("koreanize-matplotlib", "koreanize_matplotlib/fonts/NanumGothic.ttf")
_WIDE_FONTS = (
    "NanumGothic",
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "PingFang SC",
)
# Matplotlib's settings are global, and reports may be written in several threads.
_ONE_AT_A_TIME = threading.Lock()
_MOST_TICKS = 24
_ACROSS = ("rows", "effects")
# The least that an axis of values spans: four times the usual limit of 5 points.
_LEAST_SPAN = 0.2
# For failed, undecided and passed checks. The sign stands at that place in a row without a bar.
_VERDICTS = (("#c43e00", "✗", 3), ("#8a6d1a", "?", 0.85), ("#007a5a", "✓", 0.5))


def draw(chart: Chart) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    names = "".join([*chart.categories, *(series.label for series in chart.series)])
    fonts = ["DejaVu Sans", *(() if names.isascii() else _wide_fonts())]
    # A dollar sign in a group's name is text, not mathematics.
    with _ONE_AT_A_TIME, matplotlib.rc_context({"text.parse_math": False, "font.family": fonts}):
        figure = Figure(dpi=140)
        (_limits if chart.style == "limits" else _plotted)(figure, chart)
        image = BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The table has the name.
            figure.savefig(image, format="png")
    return image.getvalue()


def _plotted(figure: "Figure", chart: Chart) -> None:
    height = max(3, 1.3 + 0.28 * len(chart.categories)) if chart.style in _ACROSS else 4
    figure.set(size_inches=(6.8, height), dpi=110, layout_engine="tight")
    axes = figure.add_subplot()
    for index, series in enumerate(chart.series):
        _PLOTS[chart.style](axes, chart, series, index)
    _frame(axes, chart)
    _widen(axes, chart)


def _widen(axes: "Axes", chart: Chart) -> None:
    """An axis that is fitted to a few points of noise would make them look like a finding."""
    if chart.style in ("bars", "reliability"):
        return
    across = chart.style in _ACROSS
    low, high = axes.get_xlim() if across else axes.get_ylim()
    spare = max(_LEAST_SPAN - (high - low), 0) / 2
    low, high = low - spare, high + spare
    if chart.style == "effects":
        low, high = min(low, -high), max(high, -low)
    elif chart.y_unit == "share" and spare:
        # The room that is added stays among the values that a share can take.
        shift = max(-0.01 - low, 0) if low + spare > -0.01 else 0
        shift -= max(high - 1.01, 0)
        low, high = low + shift, high + shift
    (axes.set_xlim if across else axes.set_ylim)(low, high)


def _limits(figure: "Figure", chart: Chart) -> None:
    """Laid out by hand, which is several times as quick as having many labels fitted."""
    names = [_wrapped(name, 35) for name in chart.categories]
    edges = list(accumulate((1.75 if "\n" in name else 1 for name in names), initial=-0.5))
    middles = [(above + below) / 2 for above, below in pairwise(edges)]
    end = edges[-1]
    top, bottom = -2.6, end + 1.4
    # Narrow, so that its words can be read on a phone.
    figure.set_size_inches(5.7, 0.19 * (bottom - top))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 100), ylim=(bottom, top))
    axes.axis("off")

    def at(off: float | None) -> float:
        """Even up to the limit, and ever closer beyond it, so that any value has a place."""
        off = math.nan if off is None else off
        return 47 + 9 * (off if off <= 1 else 3 - 2 / math.sqrt(off))

    def write(x: float, y: float, text: str, size: float = 8.5, **style: Any) -> None:
        axes.text(x, y, text, size=size, va="center", **style)

    axes.fill_between([at(0) - 1, at(1)], -0.5, end, color="#e7f4ee", linewidth=0)
    axes.fill_between([at(1), 74], -0.5, end, color="#fcefe7", linewidth=0)
    axes.vlines(at(1), -0.5, end, color="#444444", linewidth=1)
    write(0.5, -1.9, chart.title, size=10, weight="bold", family="DejaVu Sans")
    heads = (
        (at(0) - 1, "within"),
        (at(1) + 1, "past the limit"),
        *zip((75, 87), chart.table.header, strict=True),
    )
    for x, head in heads:
        write(x, -0.95, head, color="#555555", size=8)
    write(0.5, end + 0.75, chart.x_label, color="#555555", size=7.5)
    for series, (colour, sign, place) in zip(chart.series, _VERDICTS, strict=True):
        ends = [[at(getattr(y, part)) for y in series.y] for part in ("low", "high", "value")]
        rows = list(map(int, series.x))
        heights = [middles[row] for row in rows]
        axes.hlines(heights, ends[0], ends[1], color=colour, linewidth=3, alpha=0.55)
        axes.scatter(ends[2], heights, 22, color=colour, zorder=3)
        for row, y, found in zip(rows, heights, series.y, strict=True):
            if found.value is None:
                write(at(place), y, sign, color=colour, weight="bold", family="DejaVu Sans")
            measured, limit = chart.table.rows[row]
            write(0.5, y, sign, color=colour, weight="bold", family="DejaVu Sans")
            write(3, y, names[row], linespacing=1.05)
            write(75, y, measured or series.label.lower(), size=8)
            write(87, y, limit, color="#555555", size=7.5)


@cache
def _wide_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    # Importing that package would restyle every other figure in the user's process.
    fontManager.addfont(str(distribution(_HANGUL[0]).locate_file(_HANGUL[1])))
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _WIDE_FONTS if name in installed]


def _frame(axes: "Axes", chart: Chart) -> None:
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    names = [_wrapped(name, 28) for name in chart.categories]
    shares = axes.xaxis if chart.style in _ACROSS else axes.yaxis
    if chart.y_unit == "share":
        shares.set_major_formatter(PercentFormatter(1, decimals=0))
    shares.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    shares.grid(color="#e6e6e6")
    if chart.style == "effects":
        axes.axvline(0, color="grey", linewidth=1)
        shares.set_major_formatter(lambda x, _: f"{100 * x:+.3g}" if abs(x) > 1e-9 else "0")
    if chart.style in _ACROSS:
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.grid(axis="y", color="#f2f2f2")
    elif chart.style == "bars":
        axes.set_xticks(range(len(names)), names, fontsize=9)
        axes.set(ylim=(0, 1.03), xlim=(-0.6, len(names) - 0.4))
    elif names:
        step = math.ceil(len(names) / _MOST_TICKS)
        axes.set_xticks(
            range(0, len(names), step), names[::step], rotation=45, ha="right", fontsize=8
        )
    elif chart.x_unit == "share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlim=(-0.06, 1.03), ylim=(0, None))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if chart.style == "reliability":
        axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1, label="Perfect", zorder=0)
        axes.set_ylim(-0.03, 1.08)
    if len(axes.get_legend_handles_labels()[1]) > 1:
        # Among rows of dots, a legend's own dots would pass for data.
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3}
        place: dict[str, Any] = below if chart.style in _ACROSS else {}
        axes.legend(framealpha=0.7, edgecolor="none", fontsize=9, **place)
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    if len(chart.series) == 1 and not shares.get_label_text():
        shares.set_label_text(_wrapped(chart.series[0].label, 44))
    axes.spines[["top", "right"]].set_visible(False)


def _wrapped(text: str, width: int) -> str:
    """On two lines at most. Hangul and Chinese take twice the room."""
    line = " ".join(printable(text).split())
    width = width * len(line) // max(cell_len(line), len(line), 1) or 1
    lines = textwrap.wrap(line, width, break_on_hyphens=False)
    if len(lines) > 2:
        # Names that are alike often differ at their ends.
        lines = [f"{line[: width - 1]}…", line[-width:]]
    return "\n".join(lines)


def _parts(series: Series, index: int) -> tuple[str, list[str], list[list[float]]]:
    """The colour, each point's fill, and the values with their lower and upper bounds."""
    colour = _COLOURS[index % len(_COLOURS)]
    marked = series.thin or [False] * len(series.y)
    # A point with too few items for an interval is thin by that alone.
    thin = [flag or point.low is None for flag, point in zip(marked, series.y, strict=True)]
    numbers = [
        [math.nan if (value := getattr(point, part)) is None else value for point in series.y]
        for part in ("value", "low", "high")
    ]
    return colour, ["white" if flag else colour for flag in thin], numbers


def _bars(axes: "Axes", chart: Chart, series: Series, index: int) -> None:
    colour, fills, (y, low, high) = _parts(series, index)
    width = 0.6 / len(chart.series)
    x = [at - 0.3 + width * (index + 0.5) for at in series.x]
    axes.bar(x, y, width, color=fills, edgecolor=colour, label=series.label)
    axes.vlines(x, low, high, color="black", linewidth=1.2)
    for at, value in zip(x, y, strict=True):
        if math.isnan(value):
            angle = 90 if len(chart.series) > 1 else 0
            axes.text(at, 0.02, "no data", ha="center", va="bottom", color="grey", rotation=angle)


def _rows(axes: "Axes", chart: Chart, series: Series, index: int) -> None:
    colour, fills, (y, low, high) = _parts(series, index)
    rows = [at + 0.5 * ((index + 0.5) / len(chart.series) - 0.5) for at in series.x]
    axes.hlines(rows, low, high, color=colour, alpha=0.5)
    axes.scatter(
        y, rows, 24, facecolors=fills, edgecolors=colour, label=_wrapped(series.label, 44), zorder=3
    )


def _lines(axes: "Axes", chart: Chart, series: Series, index: int) -> None:
    colour, fills, (y, low, high) = _parts(series, index)
    # Dashes let a curve show through one that lies on top of it.
    dashes = (5, 2) if index else (1, 0)
    axes.plot(
        series.x, y, color=colour, linewidth=1.5, dashes=dashes, label=_wrapped(series.label, 44)
    )
    axes.fill_between(series.x, low, high, color=colour, alpha=0.13, linewidth=0)
    if len(y) <= 24:
        axes.vlines(series.x, low, high, color=colour, alpha=0.35, linewidth=1)
        axes.scatter(series.x, y, 28, facecolors=fills, edgecolors=colour, zorder=3)
    counts = series.rows if len(chart.series) == 1 else ()
    for x, value, rows in zip(series.x, y, counts, strict=False):
        axes.annotate(
            f"{rows:,}", (x, value), (-3, 6), textcoords="offset points", ha="right", size=7
        )


_PLOTS = {"lines": _lines, "reliability": _lines, "bars": _bars, "rows": _rows, "effects": _rows}
