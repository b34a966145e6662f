"""From the ties of a network to those that an agent type's rule loops over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..engine.cache import compiled
from ..engine.columns import Crowd, Links
from .ties import Ties

Weights = Literal["scaled", "raw", "none"]


@dataclass(frozen=True)
class Hearing:
    """How an agent type hears: see `OpinionAgent`."""

    weights: Weights = "scaled"
    itself: bool = False
    is_reversed: bool = False

    def crowd(self, ties: Ties) -> Crowd:
        """Return whom each agent hears, where no ties are stored."""
        return None if ties.links else "everyone" if self.itself else "others"


# The way in which a rule finds those who hear an agent.
OUTWARDS = Hearing("raw", is_reversed=True)


def heard(ties: Ties, hearings: Sequence[Hearing]) -> Links:
    """Return what rules hear, in each of these ways, in each of the networks that `ties` holds."""
    agents = len(ties.nodes)
    ways = np.array(
        [(h.itself, h.weights == "scaled", h.weights == "none", h.is_reversed) for h in hearings]
    )
    if ties.links is None:
        shares = [1 / max(1, agents - 1 + itself) if scaled else 1.0 for itself, scaled, *_ in ways]
        return Links(np.zeros(1, np.int64), np.zeros(0, np.uint32), np.array(shares))
    links = _both_ways(*ties.links, agents) if ways[:, 3].any() else ties.links
    return Links(*_heard(*links, len(ties.links.start) - 1, agents, ways))


@compiled
def _both_ways(start: Any, source: Any, weight: Any, agents: int) -> tuple[Any, Any, Any]:
    """Return the rows as they are, and after them a row for each speaker."""
    rows = len(start) - 1
    counts = np.zeros(rows + 1, np.int64)
    for row in range(rows):
        for tie in range(start[row], start[row + 1]):
            counts[row - row % agents + source[tie] + 1] += 1
    ends = start[-1] + counts.cumsum()
    new_start = np.concatenate((start, ends[1:]))
    new_source, new_weight = np.concatenate((source, source)), np.concatenate((weight, weight))
    for row in range(rows):
        for tie in range(start[row], start[row + 1]):
            speaker = row - row % agents + source[tie]
            new_source[ends[speaker]], new_weight[ends[speaker]] = row % agents, weight[tie]
            ends[speaker] += 1
    return new_start, new_source, new_weight


@compiled
def _heard(
    start: Any, source: Any, weight: Any, listeners: int, agents: int, ways: Any
) -> tuple[Any, Any, Any]:
    new_start = np.zeros(listeners * len(ways) + 1, np.int64)
    new_source = np.empty(start[listeners] * len(ways) + listeners * ways[:, 0].sum(), np.uint32)
    new_weight = np.empty(len(new_source))
    end = np.uint64(0)
    for row in range(listeners):
        listener = row % agents
        for way in range(len(ways)):
            itself, scaled, signs = ways[way, 0], ways[way, 1], ways[way, 2]
            first, total, at = end, 0.0, row + listeners * ways[way, 3]
            for tie in range(np.uint64(start[at]), np.uint64(start[at + 1])):
                if itself or source[tie] != listener:
                    new_source[end] = source[tie]
                    new_weight[end] = np.sign(weight[tie]) if signs else weight[tie]
                    total += abs(weight[tie])
                    end += np.uint64(1)
            if scaled:
                for tie in range(first, end):
                    new_weight[tie] /= total
            if itself and end == first:
                new_source[end], new_weight[end] = listener, 1.0
                end += np.uint64(1)
            new_start[row * len(ways) + way + 1] = end
    return new_start, new_source[:end], new_weight[:end]
