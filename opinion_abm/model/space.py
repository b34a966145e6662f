"""The Mesa space of a model, whose graph users may edit."""

import inspect
from collections.abc import Hashable
from functools import partial
from random import Random
from typing import Any

import networkx as nx
from mesa.discrete_space import DiscreteSpace, Network

from ..errors import InputError
from ..networks.ties import Ties, as_labels

# Mesa 3.5 spends seconds on a spring layout unless it is told not to.
_NO_LAYOUT = {"layout": None} if "layout" in inspect.signature(Network).parameters else {}
_UNTOUCHED = "opinion_abm"


class _Attributes(dict[str, Any]):
    """Of an edge or a node. An edit empties the graph's cache, as networkx's own methods do."""

    cache: dict[str, Any] | None = None

    @classmethod
    def emptying(cls, cache: dict[str, Any]) -> "_Attributes":
        made = cls()
        made.cache = cache
        return made


def _emptying_the_cache(method: Any) -> Any:
    def edit(attributes: _Attributes, *args: Any, **kwargs: Any) -> Any:
        if attributes.cache:
            attributes.cache.clear()
        return method(attributes, *args, **kwargs)

    return edit


for _name in (
    "__setitem__",
    "__delitem__",
    "__ior__",
    "update",
    "setdefault",
    "pop",
    "popitem",
    "clear",
):
    setattr(_Attributes, _name, _emptying_the_cache(getattr(dict, _name)))


class Space(Network):
    """A cell for each node. `G` is the one record of the ties, and the cells follow it."""

    def __init__(self, ties: Ties, is_directed: bool, random: Random) -> None:
        self._is_crowd = ties.links is None
        plain = nx.empty_graph(ties.nodes.tolist()) if self._is_crowd else ties.to_graph()
        plain = plain.to_directed(as_view=True) if is_directed else plain
        graph: Any = type(plain)()
        attributes = partial(_Attributes.emptying, graph.__networkx_cache__)
        graph.node_attr_dict_factory = graph.edge_attr_dict_factory = attributes
        graph.update(plain)
        super().__init__(graph, random=random, **_NO_LAYOUT)
        self._is_weighted = ties.links is not None and bool((ties.links.weight != 1).any())
        self.remember()

    def remember(self) -> None:
        """Take the graph as it stands for the one that the model runs on."""
        self.G.__networkx_cache__[_UNTOUCHED] = True

    @property
    def has_changed(self) -> bool:
        return _UNTOUCHED not in self.G.__networkx_cache__

    def ties(self) -> Ties:
        """Return the graph's ties, and connect the cells as they are."""
        if self._is_crowd and self.G.number_of_edges():
            raise InputError(
                "Where all hear all, there are no ties to change; build the model on "
                "nx.complete_graph(n) instead."
            )
        for node, reached in self.G.adjacency():
            if reached.keys() != self[node].connections.keys():
                self._connect(node)
        if self._is_crowd:
            attributes = {node: dict(data) for node, data in self.G.nodes(data=True) if data}
            return Ties(as_labels(self.G), None, attributes)
        for *_, data in () if self._is_weighted else self.G.edges(data=True):
            data.setdefault("weight", 1.0)
        return Ties.from_graph(self.G)

    def _connect(self, node: Hashable) -> None:
        cell, reached = self[node], self.G[node]
        for other in [one for key, one in cell.connections.items() if key not in reached]:
            cell.disconnect(other)
        for key in reached:
            if key not in cell.connections:
                cell.connect(self[key], key)

    def cell_for(self, node: Hashable) -> Any:
        """Return the node's cell, adding the node if it is new."""
        if node not in self._cells:
            self.add_cell(self.cell_klass(node, capacity=None, random=self.random))
        return self[node]

    # Mesa 3.3 takes every graph for undirected in these three.

    def add_connection(self, cell1: Any, cell2: Any) -> None:
        self.G.add_edge(cell1.coordinate, cell2.coordinate)
        self._follow(cell1.coordinate, cell2.coordinate)

    def remove_connection(self, cell1: Any, cell2: Any) -> None:
        self.G.remove_edge(cell1.coordinate, cell2.coordinate)
        self._follow(cell1.coordinate, cell2.coordinate)

    def remove_cell(self, cell: Any) -> None:
        node = cell.coordinate
        tied = list(nx.all_neighbors(self.G, node)) if node in self.G else []
        self.G.remove_nodes_from([node])
        DiscreteSpace.remove_cell(self, cell)
        self._follow(*(other for other in tied if other != node))

    def _follow(self, *nodes: Hashable) -> None:
        for node in nodes:
            if node in self._cells and all(other in self._cells for other in self.G[node]):
                self._connect(node)
