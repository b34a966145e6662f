"""The values of an agent who joins a run that has begun."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..agents.base import OpinionAgent, kinds_of
from ..agents.traits import Trait
from ..engine.columns import KIND
from ..engine.draws import key_of
from ..engine.rows import Row
from ..errors import InputError, unknown
from ..networks.ties import Ties, as_labels
from ..sampling.sources import Given
from .run import Run


def values_of_newcomer(run: Run, agent: OpinionAgent, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return its own inputs, with what the model was given for all, and else the defaults."""
    agent_type, kinds = run.setup.agent_type, kinds_of(run.setup.agent_type)
    if type(agent) not in kinds:
        members = ", ".join(f"{k.__name__}: {int(k is kinds[0])}" for k in (*kinds, type(agent)))
        raise InputError(
            f"This model has no {type(agent).__name__}; build it with Mixed({{{members}}})."
        )
    own = [name for name, one in type(agent).declared.items() if one.per == "agent"]
    for name in inputs.keys() - set(own):
        raise unknown(f"input of a new {type(agent).__name__}", name, own)
    if len(kinds) > 1:
        inputs = {**inputs, KIND: kinds.index(type(agent))}
    given = set(inputs) | (run.setup.given & set(own))
    alone = Ties(as_labels([agent.node]), None)
    seed = key_of(run.setup.seed, "newcomer", run.model.steps, len(run.model.agents), agent.node)
    values = {"influence": np.append(run.column("influence"), 0.0)[None]}
    for name, declared in agent_type._columns.items():
        if declared.per != "agent":
            values[name] = run.column(name)[None]
        elif name in given or declared.initial is not None:
            present = run.column(name)
            chosen = inputs[name] if name in inputs else _unstated(declared, present, name in given)
            source = (
                chosen
                if isinstance(chosen, Given)
                else declared.source(chosen, alone, run.setup.grids)
            )
            drawn = source.draw(seed % 2**48, range(run.trial, run.trial + 1))[name]
            values[name] = np.concatenate([present[None], drawn], axis=1)
    if shares := [one for one in agent_type.shares if one in given]:
        values = {n: v for n, v in values.items() if n in shares or n not in agent_type.shares}
    # Among the others, since what one agent starts from may depend on them.
    values = run.setup.completed(values, given=given)
    return {
        name: Row.of(values[name][0, -1]) if declared.over else float(values[name][0, -1])
        for name, declared in agent_type._columns.items()
        if declared.per == "agent"
    }


def _unstated(declared: Trait, present: Any, was_given: bool) -> Any:
    if not was_given:
        return {} if isinstance(declared.initial, dict) and declared.internal else declared.initial
    if (present != present[0]).any():
        raise InputError(f"The agents differ in {declared.name}, so give the new one its own.")
    return Given((declared.name,), present[:1])
