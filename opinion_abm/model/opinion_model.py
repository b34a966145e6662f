"""One run, as a Mesa model."""

import inspect
import sys
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import mesa
import networkx as nx
import numpy as np
import pandas as pd
from mesa.discrete_space import Network

from ..agents.base import OpinionAgent, is_boolean, opinion_range
from ..agents.traits import Trait
from ..engine.draws import key_of
from ..errors import InputError, unknown, whole_number
from ..measures.agreement import moments_of
from ..measures.outcomes import OUTCOMES, Classifier, Outcome
from .run import Run
from .setup import Setup, seed_of
from .tiers import Engine

# Mesa 3.5 spends seconds on a spring layout unless it is told not to.
_NO_LAYOUT = {"layout": None} if "layout" in inspect.signature(Network).parameters else {}
_PAPERS_CLASSIFIER = Classifier()


class OpinionModel(mesa.Model):
    """A population of one agent type on a network.

    Parameters
    ----------
    network
        A networkx graph, in which an edge u → v means that u influences v; a list of graphs, a
        generator or a function of `rng`, to draw one from; a symmetric matrix; `Ties`; or a
        number of agents who all hear each other.
    rng
        The seed. Without one it is drawn, or is 0 if `replicate` is given.
    replicate
        Which of the seed's independent runs this is: the same as that trial of a `Study`.
    engine
        Forces the "python", "compiled" or "vectorised" tier.
    weight
        The edge attribute that holds weights, or None to ignore them.
    classifier
        Other thresholds for `outcome`.
    model_reporters, agent_reporters
        What `datacollector` records at the start and after each step, besides the outcome, the
        place on the Agreement Plot, bias and diversity.
    **inputs
        `opinion` and the traits. Each is a number, a mapping or Series by node, a list for nodes
        0 to n - 1, the name of a node attribute, a SciPy distribution, or a function of `rng`
        and the number of agents. `population` and `shares` give several at once.

    Examples
    --------
    >>> from opinion_abm import BoundedConfidence
    >>> model = OpinionModel(BoundedConfidence, 3, opinion=[0, 0.5, 1], radius=0.5)
    >>> model.step()
    >>> model.opinions.tolist()
    [0.25, 0.5, 0.75]
    """

    def __init__(
        self,
        agent_type: type[OpinionAgent],
        network: Any,
        *,
        rng: Any = None,
        replicate: int | None = None,
        engine: Engine | None = None,
        weight: str | None = "weight",
        classifier: Classifier | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        **inputs: Any,
    ) -> None:
        self.seed = seed_of(0 if rng is None and replicate is not None else rng)
        trial = whole_number("replicate", replicate or 0, 0)
        self.agent_type, self.classifier = agent_type, checked_classifier(classifier)
        setup = Setup(agent_type, network, weight, self.seed, inputs)
        self._run = Run(
            self, setup, trial, engine, None if type(self) is OpinionModel else type(self)
        )
        self._between = opinion_range(agent_type).low, opinion_range(agent_type).high
        self._has_agents, self._agent_ids = False, iter(range(1, sys.maxsize))
        super().__init__(rng=key_of(self.seed, "mesa", trial) % 2**63)
        self._run.start()
        self.datacollector = mesa.DataCollector(
            {**_REPORTERS, **(model_reporters or {})}, agent_reporters
        )
        self.datacollector.collect(self)

    def step(self) -> None:
        """Let every agent take its turn, then collect data."""
        if not self._run.step():
            self.running = False
        self.datacollector.collect(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.agent_type.__name__}, {self._run.ties}>"

    @property
    def engine(self) -> Engine:
        """The tier in which the rule runs."""
        return self._run.tier.name

    def values(self, name: str) -> Any:
        """Return a copy of a trait, state, measure or property of the agents, by node.

        A number gives a Series. A row gives a DataFrame with a column for each point of its grid.
        """
        setup, declared = self._run.setup, getattr(self.agent_type, name, None)
        if getattr(declared, "per", None) == "agent" or name in self.agent_type.measures:
            values = self._run.column(name).astype(
                bool if is_boolean(self.agent_type, name) else float
            )
        elif isinstance(declared, property | Trait):
            values = np.array([getattr(agent, name) for agent in self.agents])
        else:
            known = [*self.agent_type.declared, *self.agent_type.measures]
            raise unknown(f"attribute of {self.agent_type.__name__}", name, known)
        if values.ndim == 1:
            return pd.Series(values, setup.nodes, name=name)
        fitting = [grid for grid, points in setup.grids.items() if len(points) == values.shape[1]]
        over = getattr(declared, "over", None) or next(iter(fitting), None)
        return pd.DataFrame(
            values, setup.nodes, pd.Index(setup.grids[over], name=over) if over else None
        )

    @property
    def opinions(self) -> pd.Series:
        """A copy of the current opinions, by node."""
        return self.values("opinion")

    @property
    def beliefs(self) -> pd.DataFrame:
        """A copy of the learners' current beliefs: nodes by θ."""
        return self.values("belief")

    @property
    def outcome(self) -> Outcome:
        """Which of the five outcomes the current opinions are."""
        return OUTCOMES[self.classifier.codes(self._run.column("opinion")[None], self._between)[0]]

    def _moments(self) -> tuple[float, float, float]:
        return moments_of(self._run.column("opinion"), *self._between)

    # Mesa's objects cost more than many steps, so they are made when something first needs them.

    @cached_property
    def grid(self) -> Network:
        """The Mesa space, with a cell for each node. Where all hear all, it lists no edges."""
        ties = self._run.ties
        graph = ties.to_graph() if ties.links else nx.empty_graph(ties.nodes.tolist())
        grid = Network(nx.freeze(graph), random=self.random, **_NO_LAYOUT)
        self._make_agents()
        for agent in self._run.agents:
            grid[agent.node].add_agent(agent)
        return grid

    @cached_property
    def _number_of(self) -> dict[Hashable, int]:
        return {node: number for number, node in enumerate(self._run.setup.nodes.tolist())}

    def _make_agents(self) -> None:
        if not self._has_agents:
            self._has_agents = True
            self._run.attach([self.agent_type(self, node) for node in self._number_of])
            for agent in self._run.agents if "grid" in vars(self) else ():  # __init__ read its cell
                if agent not in agent.cell.agents:
                    agent.cell.add_agent(agent)

    @property
    def agents(self) -> Any:
        """The Mesa agents. Each has its `node`, and its opinion and traits as attributes."""
        self._make_agents()
        return super().agents

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    @property
    def agents_by_type(self) -> Any:
        self._make_agents()
        return super().agents_by_type


def checked_classifier(classifier: Any) -> Classifier:
    if not isinstance(classifier, Classifier | None):
        raise InputError(f"classifier is {classifier!r:.60}; give one such as Classifier(gap=3).")
    return classifier or _PAPERS_CLASSIFIER


def _mean_magnitude(model: OpinionModel) -> float:
    return model._moments()[0]


def _mean_opinion(model: OpinionModel) -> float:
    return model._moments()[1]


def _bias(model: OpinionModel) -> float:
    return abs(model._moments()[1])


def _diversity(model: OpinionModel) -> float:
    return model._moments()[2]


_REPORTERS = {
    "outcome": "outcome",
    "mean_opinion": _mean_opinion,
    "mean_magnitude": _mean_magnitude,
    "bias": _bias,
    "diversity": _diversity,
}
