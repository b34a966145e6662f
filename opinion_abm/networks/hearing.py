"""From the ties of a network to those that an agent type's rule loops over."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..engine.cache import compiled
from ..engine.columns import Links
from .ties import Ties

Weights = Literal["scaled", "raw", "none"]


@dataclass(frozen=True)
class Hearing:
    """How an agent type hears: see `OpinionAgent`."""

    weights: Weights = "scaled"
    itself: bool = False

    def crowd(self, ties: Ties) -> Literal["others", "everyone"] | None:
        """Return whom each agent hears, where no ties are stored."""
        return None if ties.links else "everyone" if self.itself else "others"

    def links(self, ties: Ties) -> Links:
        """Return what the rule hears in each of the networks that `ties` holds."""
        agents = len(ties.nodes)
        if ties.links is None:
            share = 1 / max(1, agents - (not self.itself)) if self.weights == "scaled" else 1.0
            return Links(np.zeros(1, np.int64), np.zeros(0, np.uint32), np.array([share]))
        options = self.itself, self.weights == "scaled", self.weights == "none"
        return Links(*_heard(*ties.links, agents, *options))


@compiled
def _heard(
    start: Any, source: Any, weight: Any, agents: int, itself: bool, scaled: bool, signs: bool
) -> tuple[Any, Any, Any]:
    listeners = len(start) - 1
    new_start = np.zeros(listeners + 1, np.int64)
    new_source = np.empty(len(source) + listeners * itself, np.uint32)
    new_weight = np.empty(len(new_source))
    end = np.uint64(0)
    for row in range(listeners):
        listener, first, total = row % agents, end, 0.0
        for tie in range(np.uint64(start[row]), np.uint64(start[row + 1])):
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
        new_start[row + 1] = end
    return new_start, new_source[:end], new_weight[:end]
