"""The panels of a run as a matplotlib figure, for print."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..plots import style
from ..plots.agreement import agreement_plane
from ..plots.estimates import capital, shown
from ..survey.categories import CATEGORIES
from . import scenes
from .watch import Watch


def run_figure(watch: Watch, network: scenes.Map, title: str) -> Figure:
    """Draw what the live view shows."""
    family, has_choices = scenes.family_of(watch.model.agent_type), bool(watch.range.choices)
    rows: Any = [["lines", "lines"], ["histogram", "histogram" if has_choices else "path"]]
    rows = [["network", *row] for row in rows + [[family, family]] * bool(family)]
    figure = style.new_figure(style.FULL_WIDTH, 2 + 1.9 * len(rows), title)
    axes: Any = figure.subplot_mosaic(rows, width_ratios=[2.2, 1, 1])
    _network(axes.pop("network"), watch, network)
    for name, ax in axes.items():
        _PANELS[name](style.plain_axes(ax), watch)
    return figure


def _lines(ax: Axes, watch: Watch) -> None:
    allowed, lines = watch.range, scenes.lines(watch, None)
    low, high = (0, 1) if allowed.choices else (allowed.low, allowed.high)
    shades = scenes.shades(watch, allowed.values) if allowed.choices else lines[:, 0]
    look: Any = {
        "linewidth": 0.7 if len(lines) > 10 else 1.5,
        "marker": "." * (len(watch.past) < 2),
    }
    for line, colour in zip(lines, scenes.colours_of(watch)(shades), strict=True):
        ax.plot(list(watch.past), low + (high - low) * line, color=colour, **look)
    ax.set(xlabel="Step", ylabel="Share" if allowed.choices else "Opinion", ylim=(low, high))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _histogram(ax: Axes, watch: Watch) -> None:
    allowed, counts, colours = watch.range, watch.histogram, scenes.colours_of(watch)
    if allowed.choices:
        labels = [style.label(shown(choice), 12) for choice in allowed.choices]
        ax.bar(labels, counts, color=colours(scenes.shades(watch, allowed.values)))
    else:
        width = (allowed.high - allowed.low) / len(counts)
        middles = allowed.low + width * (np.arange(len(counts)) + 0.5)
        ax.bar(middles, counts, 0.9 * width, color=colours(scenes.shades(watch, middles)))
    ax.set(xlabel="Opinion", ylabel="Agents")
    style.heading(ax, scenes.outcome_of(watch))


def _path(ax: Axes, watch: Watch) -> None:
    agreement_plane(ax, negative=True)
    x, y, _ = np.transpose([moment.moments for moment in watch.past.values()])
    ax.plot(x, y, color=style.colour(0), marker="o", markevery=[-1])


def _network(ax: Axes, watch: Watch, network: scenes.Map) -> None:
    ends, opposed = network.places[network.edges[network.drawn]], network.opposed[network.drawn]
    alpha = min(0.6, 8 / np.sqrt(len(ends) + 1))
    ax.add_collection(LineCollection(ends[~opposed], colors="grey", lw=0.5, alpha=alpha))
    dashed: Any = {"colors": scenes.OPPONENTS, "lw": 0.7, "alpha": alpha, "linestyles": "dashed"}
    ax.add_collection(LineCollection(ends[opposed], **dashed))
    areas = min(400, 15_000 / network.agents) * network.sizes**2
    rims: Any = {"edgecolors": "#555555", "linewidths": min(0.5, 100 / network.agents)}
    (x, y), colours = network.places.T, scenes.colours_of(watch)
    dots = ax.scatter(x, y, areas, watch.column("opinion"), cmap=colours, zorder=3, **rims)
    dots.set_clim(watch.range.low, watch.range.high)
    ax.set(xlim=(-0.05, 1.05), ylim=(1.05, -0.05), aspect="equal")
    ax.set_axis_off()
    if not watch.range.choices:  # the histogram is the key to those
        ax.figure.colorbar(dots, label="Opinion", location="bottom", shrink=0.5, aspect=30, pad=0)
        ax.set_anchor("C")


def _beliefs(ax: Axes, watch: Watch) -> None:
    found, grid = scenes.beliefs(watch, None), watch.grid("grid")
    ax.plot(grid, found["some"].T, color=style.FAINT, linewidth=0.7)
    ax.plot(grid, found["belief"], color=style.colour(0), label="Mean belief")
    ax.plot(grid, found["control"], "--", color=style.colour(2), label="Mean control")
    ax.axvline(watch.column("true_bias").item(0), color=style.INK, linestyle=":", label="Truth")
    ax.set(xlabel="θ", ylabel="Mass")
    ax.legend(frameon=False, fontsize=8)


def _topics(ax: Axes, watch: Watch) -> None:
    bars = {
        style.label(f"{one['topic']}, {side}", 30): one[side]
        for one in scenes.topics(watch, None)
        for side in ("survey", "simulation")
        if one[side]
    }
    shares = np.array(list(bars.values()))
    for at, category in enumerate(CATEGORIES):
        left, colour = shares[:, :at].sum(axis=1), scenes.OPINION(0.1 + 0.4 * at)
        ax.barh(list(bars), shares[:, at], left=left, color=colour, label=capital(category))
    ax.set(xlabel="Share", xlim=(0, 1))
    ax.invert_yaxis()
    ax.legend(frameon=False, fontsize=8, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


_PANELS = {
    "lines": _lines,
    "histogram": _histogram,
    "path": _path,
    "beliefs": _beliefs,
    "topics": _topics,
}
