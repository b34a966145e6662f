"""The panels of a run as a matplotlib figure, for print."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..plots import style
from ..plots.agreement import agreement_plane
from ..plots.estimates import capital, spaced
from ..survey.categories import CATEGORIES
from . import scenes
from .watch import Watch


def run_figure(watch: Watch, network: scenes.Map, title: str) -> Figure:
    """Draw what the live view shows."""
    family = scenes.family_of(watch.model.agent_type)
    rows = [["network", "lines", "lines"], ["network", "histogram", "path"]]
    rows += [["network", "family", "family"]] * bool(family)
    figure = style.new_figure(style.FULL_WIDTH, 2 + 1.9 * len(rows), title)
    axes: Any = figure.subplot_mosaic(rows, width_ratios=[2.2, 1, 1])  # type: ignore[arg-type]
    for ax in axes.values():
        style.plain_axes(ax)
    opinions, between = watch.column("opinion"), (watch.range.low, watch.range.high)
    _network(axes["network"], network, opinions, between)
    past = np.array([values for values, _ in watch.past.values()])
    for line in past.T[scenes.sample(len(opinions), scenes.LINES)]:
        colour = scenes.OPINION(np.interp(line[0], between, (0, 1)))
        axes["lines"].plot(list(watch.past), line, color=colour, linewidth=0.7)
    axes["lines"].set(xlabel="Step", ylabel="Opinion", ylim=between)
    counts = scenes.frame(watch, None)["histogram"]
    middles = (np.arange(len(counts)) + 0.5) / len(counts)
    width = 0.9 * (between[1] - between[0]) / len(counts)
    axes["histogram"].bar(
        np.interp(middles, (0, 1), between), counts, width, color=scenes.OPINION(middles)
    )
    axes["histogram"].set(xlabel="Opinion", ylabel="Agents")
    style.heading(axes["histogram"], capital(spaced(watch.model.outcome)))
    agreement_plane(axes["path"], negative=True)
    x, y, _ = np.transpose([moments for _, moments in watch.past.values()])
    axes["path"].plot(x, y, color=style.colour(0), marker="o", markevery=[-1])
    if family:
        (_beliefs if family == "beliefs" else _topics)(axes["family"], watch)
    return figure


def _network(ax: Axes, network: scenes.Map, opinions: Any, between: tuple[float, float]) -> None:
    ends, opposed = network.places[network.edges[network.drawn]], network.opposed[network.drawn]
    alpha = min(0.6, 8 / np.sqrt(len(ends) + 1))
    ax.add_collection(LineCollection(ends[~opposed], colors="grey", lw=0.5, alpha=alpha))
    dashed: Any = {"colors": scenes.OPPONENTS, "lw": 0.7, "alpha": alpha, "linestyles": "dashed"}
    ax.add_collection(LineCollection(ends[opposed], **dashed))
    areas = min(400, 15_000 / network.agents) * network.sizes**2
    rims: Any = {"edgecolors": "#555555", "linewidths": min(0.5, 100 / network.agents)}
    dots = ax.scatter(*network.places.T, areas, opinions, cmap=scenes.OPINION, zorder=3, **rims)
    dots.set_clim(*between)
    ax.set(xlim=(-0.05, 1.05), ylim=(1.05, -0.05), aspect="equal")
    ax.set_axis_off()
    ax.figure.colorbar(dots, label="Opinion", location="bottom", shrink=0.5, aspect=30, pad=0.01)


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
