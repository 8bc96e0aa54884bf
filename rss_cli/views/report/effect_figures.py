"""Pictures of effects and patterns, as SVG. The page names their axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rss_cli.arrays import Floats
from rss_cli.views.report.figures import BLUE, GREY, INK, ORANGE, plot, scatter, svg

Points = tuple[Floats, Floats]
_LINES: dict[str, dict[str, Any]] = {
    "Observed": {"color": GREY},
    "Normalised": {"color": BLUE, "linewidth": 1.4},
    "Trend": {"color": ORANGE, "linewidth": 2},
}


def curve(x: Floats, y: Floats, margin: Floats, dots: Points | None, move: Points) -> bytes:
    """With only two values of x, the dots are spread sideways."""
    with plot(bare=True) as axes:
        low, high = (y - margin).min(), (y + margin).max()
        if dots is not None and len(dots[0]):
            across = dots[0]
            if len(x) == 2:
                across = across + np.ptp(x) * 0.3 * (np.arange(len(across)) * 0.618 % 1 - 0.5)
                axes.set_xticks(x)
            axes.plot(across, dots[1], "o", color=GREY, ms=2.2, alpha=0.6, rasterized=True)
            # The farthest dots would flatten the curve.
            low, high = min(low, np.quantile(dots[1], 0.02)), max(high, np.quantile(dots[1], 0.98))
        _band(axes, x, y, y - margin, y + margin)
        axes.plot(*move, "o", color=ORANGE, ms=7, zorder=4)
        if np.isfinite(high - low) and high - low > 1e-9 * abs(high):
            axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
        return svg(axes)


def polar(bearings: Floats, y: Floats, margin: Floats) -> bytes:
    with plot(bare=True, polar=True) as axes:
        compass: Any = axes
        compass.set_theta_zero_location("N")
        compass.set_theta_direction(-1)
        angles, low, high = np.radians(bearings), (y - margin).min(), (y + margin).max()
        axes.plot(angles, np.full(len(y), y.mean()), color=INK, linewidth=0.7, dashes=(4, 3))
        _band(axes, angles, y, y - margin, y + margin)
        axes.set_xticks(
            np.radians(np.arange(0, 360, 45)), ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
        )
        if high > low:
            axes.set_ylim(low - 0.3 * (high - low), high)
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(axis="x", pad=0)
        axes.grid(color=GREY, linewidth=0.4)
        return svg(axes)


def build_up(change: Floats, low: Floats, high: Floats) -> bytes:
    """The change so far at each step, from the step before the move until it has settled."""
    unsettled = np.flatnonzero(np.abs(change - change[-1]) > 0.02 * np.abs(change).max())
    steps = np.arange(-1, int(unsettled.max(initial=0) * 1.2) + 4)
    change, low, high = np.pad([change, low, high], ((0, 0), (1, 0))).take(
        steps + 1, 1, mode="clip"
    )
    with plot(bare=True) as axes:
        axes.axhline(0, color=INK, linewidth=0.6)
        _band(axes, steps, change, low, high, marker="o" if len(steps) < 30 else "")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        return svg(axes)


def cycle(phase: Floats, y: Floats, low: Floats, high: Floats, labels: Sequence[str]) -> bytes:
    with plot(bare=True) as axes:
        axes.axhline(0, color=INK, linewidth=0.6)
        _band(axes, phase, y, low, high, marker="o" if len(phase) < 30 else "")
        axes.set_xticks(np.arange(len(labels)) / len(labels), labels)
        return svg(axes)


def course(label: str, time: Any, lines: Mapping[str, Floats], width: float) -> bytes:
    with plot(label, "", width) as axes:
        for name, values in lines.items():
            axes.plot(time, values, label=name, marker=".", ms=2, **_LINES[name])
        axes.margins(x=0.01)
        return svg(axes)


def agreement(fitted: Floats, observed: Floats) -> bytes:
    with plot("Fitted", "Observed") as axes:
        scatter(axes, fitted, observed, BLUE, "_")
        ends = [np.nanmin(fitted), np.nanmax(fitted)]
        axes.plot(ends, ends, color=ORANGE, linewidth=1.4)
        return svg(axes)


def _band(axes: Axes, x: Any, y: Floats, low: Floats, high: Floats, marker: str = "") -> None:
    axes.fill_between(x, low, high, color=BLUE, alpha=0.25, linewidth=0, zorder=2)
    axes.plot(x, y, color=BLUE, linewidth=2, marker=marker, ms=4.5, zorder=3)
