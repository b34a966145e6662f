"""GraphML, GML, GEXF and Pajek files, as tables of edges."""

import io
import re
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from ..errors import InputError, unknown
from .edges import Listing
from .pajek import parse_pajek
from .rows import read_text, suffix_of
from .tables import Table, as_label, tidy

# An edge's own name and looks are no candidates for its weight.
_NOT_DATA = {"id", "key", "label", "networkx_key", "source", "target", "viz", "graphics"}


def _with_every_edge(path: Path, content: bytes, read: Callable[..., nx.Graph]) -> nx.Graph:
    """Read XML, and refuse it where networkx would keep one of two edges that share an id."""
    # XML names its own encoding. Python's parser fetches no entity and no schema.
    graph = read(io.BytesIO(content))
    if graph.size() < _count("edge", content):
        raise InputError(f"{path.name} repeats an edge under one id; give each edge its own.")
    return graph


def _count(tag: str, content: bytes) -> int:
    return sum(map(bool, re.findall(rb"(?s)<!--.*?-->|<(%b)[\s>]" % tag.encode(), content)))


def _graphml(path: Path, encoding: str) -> nx.Graph:
    content = read_text(path, None)
    if _count("graph", content) > 1:
        raise InputError(f"{path.name} holds several graphs, or nested ones; save just one.")
    return _with_every_edge(path, content, nx.read_graphml)


def _gexf(path: Path, encoding: str) -> nx.Graph:
    graph = _with_every_edge(path, read_text(path, None), nx.read_gexf)
    if any("weight" in data for *_, data in graph.edges(data=True)):
        graph.graph.setdefault("edge_default", {}).setdefault("weight", 1)  # Gephi leaves it out.
    return graph


def _gml(path: Path, encoding: str) -> nx.Graph:
    # Repeated edges are for the user to settle, whether or not the file declares them.
    text = re.sub(
        r"(?m)^([^#\n\"]*?\bgraph\s*\[)", r"\1 multigraph 1 ", read_text(path, encoding), count=1
    )
    return nx.parse_gml(text, label=None)


def _pajek(path: Path, encoding: str) -> nx.Graph:
    return parse_pajek(path.name, read_text(path, encoding))


#: By suffix: the format's name, its reader, and the attribute that names its nodes.
GRAPH_FORMATS: dict[str, tuple[str, Callable[[Path, str], nx.Graph], str]] = {
    ".graphml": ("GraphML", _graphml, "id"),
    ".xml": ("GraphML", _graphml, "id"),
    ".gexf": ("GEXF", _gexf, "id"),
    ".gml": ("GML", _gml, "label"),
    ".net": ("Pajek", _pajek, "label"),
    ".paj": ("Pajek", _pajek, "label"),
}


def read_graph(path: Path, encoding: str, id: str | None, nodes: list[Hashable] | None) -> Listing:
    """Return a graph file's edges, with its nodes named by their attribute `id`."""
    kind, read, usual_id = GRAPH_FORMATS[suffix_of(path)]
    try:
        graph = read(path, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # networkx meets a damaged file with errors of every kind
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path.name} cannot be read as {kind}: {cause}.") from error
    if not graph:
        raise InputError(f"{path.name} has no nodes; it needs at least one.")
    for_nodes, for_edges = (graph.graph.get(f"{part}_default", {}) for part in ("node", "edge"))
    attributes = {
        node: for_nodes | {key: value for key, value in data.items() if value is not None}
        for node, data in graph.nodes(data=True)
    }
    names = _names(path.name, attributes, id, usual_id, nodes)
    edges = [(names[u], names[v], for_edges | data) for u, v, data in graph.edges(data=True)]
    keys = dict.fromkeys(key for *_, data in edges for key in data if key not in _NOT_DATA)
    columns = {"source": [u for u, _, _ in edges], "target": [v for _, v, _ in edges]}
    columns |= {key: [tidy(str(data.get(key, ""))) for *_, data in edges] for key in keys}
    places = [f"the edge from {u} to {v}" for u, v, _ in edges]
    labels = {node: as_label(name) for node, name in names.items()}
    return Listing(
        Table(path.name, pd.DataFrame(columns, places, dtype=object)),
        ["source", "target"],
        list(labels.values()),
        {labels[node]: data for node, data in attributes.items() if data},
        None if graph.is_directed() else "undirected",
    )


def _names(
    file: str,
    attributes: dict[Any, dict[str, Any]],
    id: str | None,
    usual: str,
    nodes: list[Hashable] | None,
) -> dict[Any, str]:
    """Return each node's name, as a table's cell would hold it."""
    known = list(dict.fromkeys(["id", *(key for data in attributes.values() for key in data)]))

    def named_by(key: str) -> dict[Any, str]:
        return {
            node: tidy(str(data.get(key, node if key == "id" else "")))
            for node, data in attributes.items()
        }

    if id is not None and id not in known:
        raise InputError(f"{file}: {unknown('node attribute', id, known)}")
    key = id or (usual if usual in known else "id")
    names = named_by(key)
    label, times = Counter(map(as_label, names.values())).most_common(1)[0]
    if "" in names.values() or times > 1:
        fault = f"a node has no {key}" if "" in names.values() else f"two nodes are {label!r}"
        raise InputError(
            f"{file}: {fault}. Give each its own {key}, or say with id= which attribute names"
            f" them: {', '.join(known)}."
        )
    if nodes is not None and id is None:
        agents = {as_label(tidy(str(node))) for node in nodes}
        fitting = [one for one in known if {*map(as_label, named_by(one).values())} <= agents]
        fitting = [one for one in fitting if len({*named_by(one).values()}) == len(names)]
        if fitting and key not in fitting:
            raise InputError(
                f"{file}: the agents' ids do not match the nodes' {key}, but match their"
                f" {fitting[0]}. Say id={fitting[0]!r}."
            )
    return names
