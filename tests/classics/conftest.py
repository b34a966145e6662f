import networkx as nx
import pytest

import opinion_abm as oa


@pytest.fixture(params=["python", "compiled"])
def unshared(request):
    """The tiers of a type that meets: its trials cannot share instructions."""
    return request.param


@pytest.fixture(scope="session")
def network():
    """Return the network of these (speaker, listener, weight), on the nodes from 0."""

    def build(*ties, kind=nx.DiGraph):
        graph = nx.empty_graph(1 + max(max(tie[:2]) for tie in ties), kind)
        graph.add_weighted_edges_from(ties)
        return graph

    return build


@pytest.fixture(scope="session")
def after():
    """Return the opinions of a new model after some steps."""

    def run(agent_type, graph, steps=1, rng=1, **inputs):
        model = oa.OpinionModel(agent_type, graph, rng=rng, **inputs)
        for _ in range(steps):
            model.step()
        return model.opinions.tolist()

    return run


@pytest.fixture(scope="session")
def ends():
    """Return the last opinions of many trials, by trial and node."""

    def run(agent_type, graph, trials, **inputs):
        study = oa.Study(agent_type, graph, rng=1, **inputs)
        return study.ensemble(trials, record=["opinion"]).dataset.opinion.to_numpy()

    return run
