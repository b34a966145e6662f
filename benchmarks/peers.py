"""What a researcher would write without this package: plain Mesa, and NumPy by hand."""

import inspect
from itertools import accumulate

import mesa
import networkx as nx
import numpy as np
from mesa.discrete_space import FixedAgent, Network
from scipy import sparse

# Mesa 3.5 lays the network out unless told not to, which would make the peer look slow.
NO_LAYOUT = {"layout": None} if "layout" in inspect.signature(Network).parameters else {}


class Anchored(FixedAgent):
    """Friedkin-Johnsen."""

    def step(self):
        mean = sum(friend.opinion for friend in self.friends) / len(self.friends)
        self.upcoming = self.trait * mean + (1 - self.trait) * self.first

    def advance(self):
        self.opinion = self.upcoming


class Choosy(Anchored):
    """Bounded confidence."""

    def step(self):
        near = [f.opinion for f in self.friends if abs(f.opinion - self.opinion) <= self.trait]
        self.upcoming = sum(near) / len(near)


class PlainMesa(mesa.Model):
    """Looks neighbours up once, and collects no data."""

    def __init__(self, agent_type, graph):
        super().__init__(rng=1)
        space = Network(graph, random=self.random, **NO_LAYOUT)
        people = {node: agent_type(self) for node in graph}
        for node, person in people.items():
            person.cell, person.trait = space[node], self.random.random()
            person.opinion = person.first = self.random.uniform(-1, 1)
            person.friends = [people[n] for n in (graph if agent_type is Choosy else graph[node])]

    def step(self):
        self.agents.do("step")
        self.agents.do("advance")


def mesa_trial(agent_type, graph, steps):
    model = PlainMesa(agent_type, graph)
    for _ in range(steps):
        model.step()


def row_shares(graph):
    """Return the graph's weights, scaled so that each row's magnitudes sum to 1."""
    weights = nx.to_scipy_sparse_array(graph, dtype=float)
    return (sparse.diags_array(1 / abs(weights).sum(axis=1)) @ weights).tocsr()


def numpy_friedkin_johnsen(shares, first, susceptibility, steps):
    """Run a trial for each column of `first`."""
    opinions, kept = first, (1 - susceptibility) * first
    for _ in range(steps):
        opinions = shares @ opinions
        opinions *= susceptibility
        opinions += kept


def numpy_learners(shares, beliefs, tosses):
    """Observe and listen, without the test for settling."""
    theta = np.linspace(0, 1, beliefs.shape[1])
    pull = (0.25 * (shares - sparse.diags_array(shares.sum(axis=1)))).tocsr()
    for heads in tosses:
        beliefs = beliefs * (theta if heads else 1 - theta)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        beliefs += pull @ beliefs
        np.maximum(beliefs, 0, out=beliefs)
        beliefs /= beliefs.sum(axis=1, keepdims=True)


class Resident(mesa.Agent):
    """The survey model's stakeholder."""

    def step(self):
        (other,) = self.random.choices(self.reachable, cum_weights=self.chances)
        rate, views, draw = self.model.alpha * other.influence, self.views, self.random.random
        for topic, view in enumerate(other.views):
            category = 0 if view < 100 / 3 else 2 if view > 200 / 3 else 1
            if draw() < self.tendency[topic][category]:
                views[topic] += rate * (view - views[topic])


class Town(mesa.Model):
    """Works out influence and the chances of each meeting once, and collects no data."""

    def __init__(self, graph, tendencies):
        super().__init__(rng=1)
        influence = nx.pagerank(graph)
        people = {node: Resident(self) for node in graph}
        for node, hops in nx.shortest_path_length(graph):
            person = people[node]
            del hops[node]
            person.reachable = [people[other] for other in hops]
            person.chances = list(accumulate(distance**-2 for distance in hops.values()))
            person.influence, person.tendency = influence[node], tendencies[node].tolist()
            person.views = [self.random.gauss(50, 10)] * len(person.tendency)
        leader = people[max(influence, key=influence.get)]
        leader.views, self.alpha = [100.0] * len(leader.views), 0.2 / leader.influence
        self.followers = self.agents.select(lambda person: person is not leader)

    def step(self):
        self.followers.shuffle_do("step")
