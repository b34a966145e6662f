"""What the browser draws of a run: a scene, sent once, and a frame for each picture."""

import base64
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap

from ..agents.base import is_boolean
from ..plots import style
from ..plots.estimates import capital, spaced
from ..survey.categories import CATEGORIES, category_numbers
from . import layout
from .watch import Watch

#: Blue to vermilion through grey: the two ends stay apart under every kind of colour blindness.
OPINION = LinearSegmentedColormap.from_list(
    "opinion", ["#03508c", "#4fa3d9", "#d2cfc8", "#eda33b", "#b8400a"]
)
OPPONENTS = "#a63d7c"
#: How many agents' trajectories and beliefs are drawn.
LINES, _BELIEFS = 100, 30


def packed(values: Any, kind: Any = np.uint8) -> str:
    """Return numbers as text, which Vue passes on without looking inside."""
    return base64.b64encode(np.ascontiguousarray(values, kind)).decode()


def palette(colours: Colormap) -> str:
    return packed(colours(np.arange(256), bytes=True))


def levels(shares: Any) -> str:
    """Return numbers from 0 to 1 as a byte each."""
    return packed((255 * np.asarray(shares)).clip(0, 255).round())


def sample(agents: int, most: int) -> Any:
    return np.linspace(0, agents - 1, min(agents, most)).round().astype(int)


def family_of(agent_type: Any) -> str | None:
    """Return the further panel that a type's declarations allow, if any."""
    names = {*agent_type.declared, *agent_type.measures}
    if {"belief", "control", "true_bias", "turbulent"} <= names:
        return "beliefs"
    return "topics" if {"views", *(f"accepts_{one}" for one in CATEGORIES)} <= names else None


class Map:
    """A network's edges and places, worked out once for all the runs on it."""

    def __init__(self, watch: Watch, earlier: "Map | None" = None) -> None:
        self.agents = len(watch.ties.nodes)
        self.edges, self.opposed = layout.edges_of(watch.ties)
        self.drawn = np.random.default_rng(0).permutation(len(self.edges))[: layout.MOST_EDGES]
        influence = watch.column("influence")
        #: Radii, of which 1 is typical. Areas follow influence, within bounds that stay legible.
        self.sizes = np.sqrt(influence / influence.mean()).clip(0.55, 4)
        if earlier and earlier.agents == self.agents and np.array_equal(earlier.edges, self.edges):
            self.places: Any = earlier.places
        else:
            self.places = layout.positions(self.edges, self.sizes)


def scene(watch: Watch, network: Map | None) -> dict[str, Any]:
    """Return what stays the same throughout a run."""
    agent_type, family = watch.model.agent_type, family_of(watch.model.agent_type)
    found = {
        "agents": len(watch.ties.nodes),
        "low": watch.range.low,
        "high": watch.range.high,
        "palette": palette(OPINION),
        "opponents": OPPONENTS,
        "colours": [style.colour(number) for number in range(7)],
        "family": family,
        "editable": watch.held_in is not None,
    }
    if family == "beliefs":
        found["grid"] = watch.grid(agent_type.belief.over).tolist()
        found["truth"] = watch.column("true_bias").item(0)
    if network:
        found |= {
            "places": packed(network.places, np.float32),
            "sizes": packed(network.sizes, np.float32),
            "edges": packed(network.edges[network.drawn], np.uint16),
            "opposed": packed(network.opposed[network.drawn]),
            "pairs": len(network.edges) if watch.ties.links else None,
        }
    return found


def frame(watch: Watch, selected: int | None) -> dict[str, Any]:
    """Return the whole of the present picture, so that none depends on the one before."""
    model, opinions = watch.model, watch.column("opinion")
    low, high = watch.range.low, watch.range.high
    lines = sample(len(opinions), LINES)
    lines = lines if selected is None else np.append(lines, selected)
    past = np.array([values[lines] for values, _ in watch.past.values()])
    path = np.array([moments for _, moments in watch.past.values()])
    found = {
        "step": model.steps,
        "running": model.running,
        "edited": bool(watch.edits),
        "outcome": capital(spaced(model.outcome)),
        "mean": opinions.mean(),
        "spread": opinions.std(),
        "levels": levels((opinions - low) / (high - low)),
        "histogram": model.classifier.histogram(opinions, (low, high)).tolist()
        if hasattr(model.classifier, "histogram")
        else np.histogram(opinions.clip(low, high), model.classifier.bins, (low, high))[0].tolist(),
        "steps": list(watch.past),
        "lines": levels((past.T - low) / (high - low)),
        "path": packed(path[:, :2], np.float32),
        "pinned": watch.pinned,
        "agent": None if selected is None else _agent(watch, selected),
    }
    if family := family_of(model.agent_type):
        found[family] = (beliefs if family == "beliefs" else topics)(watch, selected)
    if family == "beliefs":
        found["settled"] = packed(watch.column("turbulent") == 0)
        found["beliefs"] = {key: _plain(value) for key, value in found["beliefs"].items()}
    return found


def _plain(values: Any) -> Any:
    return np.round(values, 4).tolist()


def beliefs(watch: Watch, selected: int | None) -> dict[str, Any]:
    """Return some learners' beliefs, and the belief and the control of one or of the average."""
    held, control = watch.column("belief"), watch.column("control")
    who = slice(None) if selected is None else slice(selected, selected + 1)
    return {
        "some": held[sample(len(held), _BELIEFS)],
        "belief": held[who].mean(axis=0),
        "control": control[who].mean(axis=0),
        "settled": np.count_nonzero(watch.column("turbulent") == 0),
    }


def topics(watch: Watch, selected: int | None) -> list[dict[str, Any]]:
    """Return, by topic, the shares of negative, neutral and positive in each thing to compare."""
    who = slice(None) if selected is None else slice(selected, selected + 1)
    tendency = [watch.column(f"accepts_{one}")[who].mean(axis=0) for one in CATEGORIES]
    found = []
    for at, topic in enumerate(watch.grid(watch.model.agent_type.views.over)):  # type: ignore[attr-defined]
        is_asked = watch.survey is not None and topic in watch.survey.scores
        found.append(
            {
                "topic": topic if isinstance(topic, str) else f"Topic {at + 1}",
                "survey": _shares(watch.survey.scores[topic])
                if watch.survey and is_asked
                else None,
                "simulation": _shares(watch.column("views")[:, at]),
                "tendency": [float(chances[at]) for chances in tendency],
            }
        )
    return found


def _shares(scores: Any) -> list[float]:
    numbers = category_numbers(scores)
    counts = np.bincount(numbers[numbers >= 0], minlength=len(CATEGORIES))
    return (counts / max(1, counts.sum())).tolist()


def numbers_of(agent_type: Any) -> list[str]:
    """Return the names of all that an agent has as one number, but for its opinion."""
    declared = [name for name, one in agent_type.declared.items() if one.per == "agent"]
    names = [name for name in (*declared, *agent_type.measures) if name != "opinion"]
    plain = [name for name in names if not getattr(agent_type, name).over]
    return ["first_opinion", "influence", *plain]


def _agent(watch: Watch, agent: int) -> dict[str, Any]:
    agent_type, rows = watch.model.agent_type, []
    for name in numbers_of(agent_type):
        value = watch.column(name)[agent]
        text = "–" if np.isnan(value) else f"{value:.4g}".replace("-", "−", 1 * (value < 0))
        rows.append(
            [spaced(name), ("no", "yes")[bool(value)] if is_boolean(agent_type, name) else text]
        )
    opinion = watch.column("opinion")[agent]
    return {"number": agent, "label": str(watch.node(agent)), "opinion": opinion, "rows": rows}
