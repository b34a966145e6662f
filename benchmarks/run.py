"""Prints the table of docs/performance.md. Name sections to run only those.

The standard trial has 100 agents and 50 steps. All is timed but compiling.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import mesa
import networkx as nx
import numpy as np
import peers
from scipy import stats
from timing import c_kernels, micros, peak_megabytes, row

import opinion_abm as oa

AGENTS, STEPS = 100, 50
GRAPH = nx.watts_strogatz_graph(AGENTS, 10, 0.2, seed=1)
GRAPH.add_edges_from((node, node) for node in range(AGENTS))
FRIEDKIN_JOHNSEN = oa.Study(oa.FriedkinJohnsen, oa.SmallWorld(AGENTS, random_weights=True), rng=1)


def plain_mesa(agent_type):
    return micros(partial(peers.mesa_trial, agent_type, GRAPH, STEPS), repeats=10)


def table_trial(study, trials, workers=1, repeats=2):
    cells = study.qol(1).successes[..., 0].size
    return micros(partial(study.qol, trials, workers=workers), trials * cells, repeats)


def tables():
    c, rng = c_kernels(), np.random.default_rng(1)
    arrays = peers.row_shares(GRAPH), rng.uniform(-1, 1, (AGENTS, 256)), rng.random((AGENTS, 256))
    numpy = micros(partial(peers.numpy_friedkin_johnsen, *arrays, STEPS), 256)
    one, averaging = table_trial(FRIEDKIN_JOHNSEN, 16), c.get("friedkin_johnsen")
    rivals = {"plain_Mesa": plain_mesa(peers.Anchored), "batched_NumPy": numpy}
    row("Full table, Friedkin-Johnsen", one, c=averaging, **rivals)
    row("The same on two threads", table_trial(FRIEDKIN_JOHNSEN, 16, 2), one_thread=one)
    ours = table_trial(oa.Study(oa.BoundedConfidence, AGENTS, rng=1), 1, repeats=1)
    rivals = {"plain_Mesa": plain_mesa(peers.Choosy)}
    row("Full table, bounded confidence", ours, c=c.get("bounded_confidence"), **rivals)
    for agent_type, negative in (oa.BEBA, 0), (oa.ClassificationBased, 0.2):
        study = oa.Study(agent_type, oa.SmallWorld(AGENTS, negative_share=negative), rng=1)
        job = f"Full table, {agent_type.__name__} (C runs Friedkin-Johnsen)"
        row(job, table_trial(study, 3, repeats=1), c=averaging)


def likelihood():
    def trial(network, trials, workers=1, **options):
        study = oa.Study(oa.FriedkinJohnsen, network, susceptibility=stats.uniform(), rng=1)
        return micros(partial(study.likelihood, trials, workers=workers, **options), trials, 3)

    c, mesa_time = c_kernels().get("friedkin_johnsen"), plain_mesa(peers.Anchored)
    one = trial(GRAPH, 200_000)
    row("`likelihood`, one network", one, c=c, plain_Mesa=mesa_time)
    row("The same on two threads", trial(GRAPH, 200_000, 2), one_thread=one)
    row("The same, own question", trial(GRAPH, 200_000, question=lambda x: x.mean() > 0), c=c)
    row("The same, 100 trials", trial(GRAPH, 100), plain_Mesa=mesa_time)
    fresh = trial(oa.SmallWorld(AGENTS), 10_000)
    row("`likelihood`, a new `SmallWorld` a trial", fresh, plain_Mesa=mesa_time)


def models():
    cases = [
        (oa.FriedkinJohnsen, GRAPH, "susceptibility", peers.Anchored),
        (oa.BoundedConfidence, AGENTS, "radius", peers.Choosy),
    ]
    for agent_type, network, trait, peer in cases:
        settings = {"agent_type": agent_type, "network": [network], "replicate": range(10)}
        settings[trait], mesa_time = stats.uniform(), plain_mesa(peer)
        for engine in None, "python":
            sweep = partial(mesa.batch_run, oa.OpinionModel, settings | {"engine": engine})
            ours = micros(partial(sweep, max_steps=STEPS, display_progress=False), 10, 3)
            job = f"`batch_run`, {agent_type.__name__}, {engine or 'compiled'} tier"
            row(job, ours, plain_Mesa=mesa_time)


def overheads():
    command = [Path(sys.executable).with_name("opinion-abm"), "--help"]
    row("`opinion-abm --help`", micros(partial(subprocess.check_output, command), 1000), "ms")
    study = "oa.Study(oa.FriedkinJohnsen, oa.SmallWorld(100).graph(), rng=1)"
    for call in "qol(20)", "likelihood(100_000)", "likelihood(5_000_000)":
        row(f"Peak memory of `{call}`", peak_megabytes(f"{study}.{call}"), "MB")


if __name__ == "__main__":
    print("| Job | A trial takes | Against |\n|---|---|---|")
    for section in tables, likelihood, models, overheads:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            section()
