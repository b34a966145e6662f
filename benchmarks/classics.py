"""Times each classic against the fastest peer that has it. Name models to run only those.

The jobs are 1,000 runs of 100 agents and one run of 100,000, for 50 steps on an undirected small
world with 10 neighbours each. Building is left out on both sides; ours includes drawing the first
opinions and classifying the last. `rivals.PYTHONS` has the environment variables that name the
peers' interpreters, and a peer without one is left out.
"""

import os
import sys
from functools import cache, partial

import networkx as nx
import numpy as np
import rivals
from scipy import sparse
from timing import micros

import opinion_abm as oa

STEPS, SMALL, LARGE = 50, 100, 100_000
RUNS = {SMALL: 1000, LARGE: 1}
# These are timed on the small network alone. Scaling that up flatters them: NDlib's turns grow
# dearer with the population, and one large step would take it hours.
IN_PYTHON = "ndlib", "defSim"
# Each model, its inputs, and the peers that have it.
MODELS = [
    ("DeGroot", {}, ["SciPy", "pyseldonlib"]),
    ("Altafini", {}, ["SciPy", "pyseldonlib", "ndlib"]),
    ("WeightedMedian", {}, []),
    ("Deffuant", {"radius": 0.4, "rate": 0.5}, ["pyseldonlib", "ndlib", "defSim"]),
    ("DeffuantWithBias", {"radius": 0.4, "bias": 1.5}, ["ndlib"]),
    ("Deffuant", {"radius": 0.4, "tolerance": 1.2}, ["ndlib", "defSim"]),
    ("WeightedHK", {"radius": 0.4}, ["ndlib"]),
    ("MultiTopic", {"radius": 0.6, "topics": 2}, ["defSim"]),
    ("Voter", {"noise": 0}, ["graph-tool", "ndlib"]),
    ("Voter", {"noise": 0.05}, ["graph-tool"]),
    ("QVoter", {"panel_size": 3, "doubt": 0}, ["graph-tool", "ndlib"]),
    ("MajorityRule", {"group_size": 3}, ["ndlib"]),
    ("Sznajd", {}, ["ndlib"]),
]
# No peer has exactly these rules, so they meet the nearest.
ALIKE = "Deffuant with repulsion", "MultiTopic", "MajorityRule"


def title(model, inputs):
    variant = " with noise" * bool(inputs.get("noise")) + " with repulsion" * (
        "tolerance" in inputs
    )
    return model + variant


@cache
def small_world(agents):
    return nx.to_scipy_sparse_array(nx.watts_strogatz_graph(agents, 10, 0.2, seed=1), dtype=float)


def network(model, agents):
    if model != "Altafini":
        return small_world(agents)
    half = sparse.triu(small_world(agents), format="csr")
    half.data *= np.random.default_rng(1).choice([1, -1], half.nnz, p=[0.8, 0.2])
    return half + half.T


def first_opinions(model, agents):
    rng, shape = np.random.default_rng(1), (RUNS[agents], agents)
    if "Voter" in model or model in ("MajorityRule", "Sznajd"):
        return rng.integers(2, size=shape)
    return rng.uniform(-1, 1, shape)


def scipy_loop(model, agents):
    """Return the milliseconds of a sparse product for each step, on all the runs at once."""
    weights = network(model, agents)
    shares = (sparse.diags_array(1 / abs(weights).sum(axis=1)) @ weights).tocsr()
    first = np.ascontiguousarray(first_opinions(model, agents).T.squeeze())

    def run():
        opinions = first
        for _ in range(STEPS):
            opinions = shares @ opinions

    return micros(run, 1000, repeats=3)


def peers_times(models):
    """Return the milliseconds of each peer, with its name, by the model's number and the agents."""
    times = {(number, agents): [] for number in range(len(models)) for agents in RUNS}
    for number, agents in times:
        if "SciPy" in models[number][2]:
            times[number, agents].append(
                (scipy_loop(models[number][0], agents), "a SciPy loop", "")
            )
    for rival in rivals.PYTHONS:
        sizes = [SMALL] if rival in IN_PYTHON else RUNS
        keys = [(at, agents) for at, agents in times if rival in models[at][2] and agents in sizes]
        jobs = [
            (name, inputs, network(name, size), STEPS, first_opinions(name, size), RUNS[size])
            for (name, inputs, _), size in ((models[at], agents) for at, agents in keys)
        ]
        if not jobs or not (answered := rivals.ask(rival, rivals.timed, jobs)):
            continue
        name, answers = answered
        for (number, agents), (seconds, runs) in zip(keys, answers, strict=True):
            note = f", scaled from {runs} of the small runs"
            whole = 1000 * seconds * RUNS[agents]
            times[number, agents].append((whole, name, note if runs < RUNS[agents] else ""))
            if rival in IN_PYTHON:
                times[number, LARGE].append((1000 * seconds * LARGE / SMALL, name, note))
    return times


def classics(names=()):
    models = [one for one in MODELS if one[0] in names or not names]
    for (number, agents), peers in peers_times(models).items():
        model, inputs, wanted = models[number]
        study = oa.Study(getattr(oa, model), network(model, agents), steps=STEPS, rng=1, **inputs)
        repeats = 1 if all(peer in IN_PYTHON for peer in wanted) else 5  # where it is close
        one, two = (
            micros(partial(study.likelihood, RUNS[agents], workers=workers), 1000, repeats=repeats)
            for workers in (1, 2)
        )
        job = f"{title(model, inputs)}, {RUNS[agents]:,} × {agents:,}"
        if missing := [rival for rival in wanted if rival != "SciPy" and not is_found(rival)]:
            job += f" (not timed: {', '.join(missing)})"
        against = "No peer"
        if peers:
            time, name, note = min(peers)
            name += " (its nearest rule)" * (title(model, inputs) in ALIKE)
            ratios = f"{time / one:,.1f}x and {time / two:,.1f}x"
            against = f"{ratios} as fast as {name} on one thread{note}"
        print(f"| {job} | {one:,.1f} ms on one thread, {two:,.1f} on two | {against} |", flush=True)


def is_found(rival):
    return bool(os.environ.get(rivals.PYTHONS[rival]))


if __name__ == "__main__":
    print("| Job | Ours | Against |\n|---|---|---|")
    classics(sys.argv[1:])
