"""The report's figures, as SVG. Their size does not grow with the rows.

Users' text stays out of them: the page names the response and the series around each figure.
"""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from scipy import special

from rss_cli.arrays import Bools, Floats

BLUE, ORANGE, GREY, INK = "#2a6f97", "#d1541c", "#aab4be", "#46505a"
NARROW, WIDE, HEIGHT, BARE_HEIGHT = 4.0, 8.4, 2.9, 2.3  # inches
REACH = 6  # robust standard deviations that the residual plots show on a linear scale
_STYLE = {
    "svg.hashsalt": "rss",  # the same ids, so the same bytes, on every run
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "date.converter": "concise",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "legend.frameon": False,
    "lines.linewidth": 1,
    "lines.markeredgewidth": 0,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    "axes.edgecolor": GREY,
}


def autocorrelation(series: Mapping[str, Sequence[float]], band: float) -> bytes:
    """Bars by lag for each labelled series, the last one in front."""
    with plot("Lag", "Autocorrelation") as axes:
        axes.axhspan(-band, band, color=BLUE, alpha=0.1, linewidth=0)
        styles = [(GREY, 0.85), (BLUE, 0.5)][-len(series) :]
        for (label, values), (colour, width) in zip(series.items(), styles, strict=True):
            lags = np.arange(1, len(values) + 1)
            points = min(width * 210 / len(values), width * 20)
            axes.vlines(lags, 0, values, colour, label=label, linewidth=points)
        axes.axhline(0, color=INK, linewidth=0.6)
        axes.set_xlim(0.3, lags[-1] + 0.7)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        return svg(axes)


def histogram(residual: Floats, kept: Bools) -> bytes:
    """Residuals beyond REACH are counted in the end bars."""
    edges = np.linspace(-REACH, REACH, 49 if len(residual) > 400 else 25)
    shown = np.clip(residual, -REACH, REACH)
    with plot("Residual (robust standard deviations)", "Rows") as axes:
        below = np.histogram(shown[kept], edges)[0]
        axes.stairs(below, edges, fill=True, color=BLUE, label="Kept")
        if not kept.all():
            total = np.histogram(shown, edges)[0]
            axes.stairs(total, edges, baseline=below, fill=True, color=ORANGE, label="Set aside")
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        z = np.linspace(-REACH, REACH, 121)
        density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        axes.plot(z, density * kept.sum() * (edges[1] - edges[0]), color=INK, label="Normal")
        return svg(axes)


def quantiles(residual: Floats, kept: Bools) -> bytes:
    n, order = len(residual), np.argsort(residual, kind="stable")
    # Every rank in the tails, fewer towards the middle.
    ranks = np.geomspace(1, n / 2 + 1, 1500).astype(int) - 1
    ranks = np.unique(np.concatenate([ranks, n - 1 - ranks]))
    expected = special.ndtri((ranks + 0.5) / n)
    with plot("Normal quantile", "Residual") as axes:
        axes.plot(expected[[0, -1]], expected[[0, -1]], color=GREY)
        _compress(axes, "y", residual, REACH)
        _points(axes, expected, residual[order[ranks]], kept[order[ranks]])
        return svg(axes)


def outlier_map(
    label: str, x: Floats, residual: Floats, kept: Bools, cuts: tuple[float | None, float | None]
) -> bytes:
    """Residuals against `x`, with the cut-offs on `x` and on the residuals' size."""
    with plot(label, "Residual") as axes:
        dashed: dict[str, Any] = {"color": INK, "linewidth": 0.7, "linestyle": (0, (4, 3))}
        if cuts[0] is not None:
            axes.axvline(cuts[0], **dashed)
            _compress(axes, "x", x, cuts[0])
        for side in (-1, 1) if cuts[1] is not None else ():
            axes.axhline(side * (cuts[1] or 0), **dashed)
        _compress(axes, "y", residual, REACH)
        _points(axes, x, residual, kept)
        return svg(axes)


def timeline(label: str, time: Any, y: Floats, kept: Bools, joined: Bools, width: float) -> bytes:
    """A line through the kept rows where `joined` (to the row before) allows, the others marked.

    A few huge values would flatten the line, so they are drawn as triangles at the edge.
    """
    low, high = y[kept].min(), y[kept].max()
    shown = np.clip(y, 2 * low - high, 2 * high - low)
    with plot(label, "", width) as axes:
        line: dict[str, Any] = {"color": BLUE, "rasterized": True, "label": "Kept"}
        if len(y) > 20_000 and joined.any():
            axes.fill_between(*_envelope(time[kept], y[kept]), linewidth=0.4, **line)
        else:
            stretch = np.cumsum(~joined)[kept]
            breaks = np.flatnonzero(np.diff(stretch)) + 1
            x, values = time[kept], y[kept]
            path = np.insert(x, breaks, x[breaks]), np.insert(values, breaks, np.nan)
            dot = 3 if len(y) < 400 else 1.2
            axes.plot(*path, linewidth=0.8 if len(y) < 400 else 0.45, marker="o", ms=dot, **line)
        for marker, rows in (("o", shown == y), ("^", shown < y), ("v", shown > y)):
            name = "Set aside" if marker == "o" else "Off the scale"
            scatter(axes, time[rows & ~kept], shown[rows & ~kept], ORANGE, name, marker)
        axes.margins(x=0.01)
        if time.dtype.kind != "M":
            axes.xaxis.set_major_locator(MaxNLocator(int(width) + 1, steps=[1, 2, 5, 10]))
        return svg(axes)


@contextmanager
def plot(
    x_label: str = "",
    y_label: str = "",
    width: float = NARROW,
    bare: bool = False,
    polar: bool = False,
) -> Iterator[Axes]:
    """One plot in the report's style, whatever the user's matplotlibrc says.

    A bare one has no room for labels or a legend.
    """
    style: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    del style["backend"]
    with matplotlib.rc_context(style):
        height = BARE_HEIGHT if bare and not polar else HEIGHT
        left, bottom = (0.5 if bare else 0.68) / width, (0.25 if bare else 0.45) / height
        top = 0.94 if bare and not polar else 0.89
        box = (left, bottom, 1 - left - 0.15 / width, top - bottom)
        yield Figure((width, height)).add_axes(box, xlabel=x_label, ylabel=y_label, polar=polar)


def svg(axes: Axes) -> bytes:
    handles = {label: item for item, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    if handles:
        legend = axes.legend(
            handles.values(),
            handles,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=3,
            borderaxespad=0,
            handlelength=1.2,
            columnspacing=1.2,
            markerscale=1.5,
        )
        for line in legend.get_lines():
            line.set_rasterized(False)
    file = io.BytesIO()
    blank = {"Date": None, "Creator": None, "Format": None, "Type": None}
    figure: Any = axes.figure
    figure.savefig(file, format="svg", dpi=200, metadata=blank)
    return file.getvalue()


def _compress(axes: Axes, side: str, values: Floats, linear: float) -> None:
    """Where some values lie far beyond `linear`, continue the axis on a log scale."""
    largest = np.abs(values).max()
    if largest <= 4 * linear:
        return
    powers = np.log10(largest)
    getattr(axes, f"set_{side}scale")("symlog", linthresh=linear, linscale=max(0.5 * powers, 1))
    axis = getattr(axes, f"{side}axis")
    step = 0.5 if powers < 2.5 else np.ceil(powers / 4)
    sizes = 10 ** np.arange(np.ceil(np.log10(linear) / step + 0.2) * step, powers, step)
    ticks = np.array([float(f"{size:.1g}") for size in (linear / 2, *sizes)])
    ticks = np.concatenate([-ticks, [0], ticks])
    axis.set_ticks(ticks[(ticks >= min(values.min(), 0)) & (ticks <= values.max())])
    axis.set_major_formatter(
        FuncFormatter(lambda tick, _: f"{tick:.5g}".replace("-", "\N{MINUS SIGN}"))
    )
    axis.set_minor_locator(NullLocator())


def _points(axes: Axes, x: Floats, y: Floats, kept: Bools) -> None:
    scatter(axes, x[kept], y[kept], BLUE, "Kept")
    scatter(axes, x[~kept], y[~kept], ORANGE, "Set aside")


def scatter(axes: Axes, x: Any, y: Floats, colour: str, label: str, marker: str = "o") -> None:
    """Of very many points, only one in each cell of a grid finer than a marker is drawn."""
    if len(y) > 5000:
        across = _bins(axes.xaxis.get_transform().transform(x.astype(float)), 500)
        up = _bins(axes.yaxis.get_transform().transform(y), 250)
        last = np.full(500 * 250, -1)
        last[across * 250 + up] = np.arange(len(y))
        x, y = x[last[last >= 0]], y[last[last >= 0]]
    if len(y):
        size = 5 if marker != "o" else 3.6 if len(y) < 400 else 2.4
        axes.plot(x, y, marker, color=colour, ms=size, alpha=0.8, label=label, rasterized=True)


def _envelope(time: Any, y: Floats, bins: int = 1200) -> tuple[Any, Floats, Floats]:
    """The least and greatest value in each of many equal periods; NaN in an empty one."""
    place = _bins(time.astype(float), bins)
    low, high = np.full((2, bins), np.nan)
    np.fmin.at(low, place, y)
    np.fmax.at(high, place, y)
    return time.min() + (time.max() - time.min()) * np.linspace(0, 1, bins), low, high


def _bins(values: Floats, count: int) -> Any:
    span = np.ptp(values) or 1
    return ((values - values.min()) / span * (count - 1)).astype(int)
