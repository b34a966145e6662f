"""Generated rules full of branches, compared with what Python makes of them."""

import random
from textwrap import indent

import networkx as nx
import pytest

import opinion_abm as oa

TEMPLATE = """
import opinion_abm as oa

class Generated(oa.OpinionAgent):
    mood = oa.State(-1, 1)

    def update(self):
        a, b, c = self.opinion, 0, 1.0
{body}
        return fold(a + 0.7 * b - 0.3 * c)

def fold(value):
    return value / (1 + abs(value))
"""


def number(rng, names, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice([*names, *names, "1", "0.25", "-0.5"])
    x, y = (number(rng, names, depth - 1) for _ in range(2))
    forms = [f"({x} + {y})", f"({x} - {y})", f"fold({x} * {y})", f"min({x}, {y})", f"max({x}, {y})"]
    return rng.choice([*forms, f"({x} if {condition(rng, names, 0)} else {y})"])


def condition(rng, names, depth=1):
    if depth == 0 or rng.random() < 0.5:
        x, y = rng.sample(names, 2)
        return rng.choice([f"{x} < {y}", f"{x} >= {y}", f"{x} > 0", f"-0.5 < {x} <= {y}"])
    x, y = (condition(rng, names, depth - 1) for _ in range(2))
    return rng.choice([f"{x} and {y}", f"{x} or {y}", f"not ({x} or {y})"])


def branches(rng, names, depth):
    heads = [f"if {condition(rng, names)}", f"elif {condition(rng, names)}", "else"]
    heads = heads[:1] + [head for head in heads[1:] if rng.random() < 0.5]
    blocks = ("\n".join(statement(rng, names, depth - 1) for _ in range(2)) for _ in heads)
    pairs = zip(heads, blocks, strict=True)
    return "\n".join(f"{head}:\n{indent(block, '    ')}" for head, block in pairs)


def leaving(rng, names):
    exits = [f"return fold({number(rng, names)})"] + ["break", "continue"] * ("w" in names)
    return f"if {condition(rng, names, 0)} and self.mood > 0:\n    {rng.choice(exits)}"


def statement(rng, names, depth):
    kind = rng.random()
    if kind < 0.2:
        return leaving(rng, names)
    if depth and kind < 0.4:
        return branches(rng, names, depth)
    forms = "{0} = {2}", "{0} += {2}", "{0}, {1} = {1}, {2}", "self.mood = fold({2})"
    return rng.choice(forms).format(*rng.sample("abc", 2), number(rng, names))


def source(seed):
    rng, names = random.Random(seed), ["a", "b", "c", "self.opinion", "self.mood"]
    inner = [*names, "other.opinion", "w"]
    loop = "\n".join([branches(rng, inner, 2), leaving(rng, inner), "b += w * other.mood"])
    parts = statement(rng, names, 1), "for other, w in self.ties:", indent(loop, "    ")
    return TEMPLATE.format(body=indent("\n".join([*parts, statement(rng, names, 1)]), " " * 8))


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_rule_is_the_same_in_lanes(seed, module_of, seen):
    agent_type, graph = module_of(source(seed)).Generated, nx.gnp_random_graph(8, 0.5, seed)
    python, vectorised = (
        seen(oa.Study(agent_type, graph, steps=3, rng=seed, engine=engine).likelihood, trials=40)
        for engine in ("python", "vectorised")
    )
    assert python == vectorised, source(seed)
