"""The state of one run, and how it takes a step in each tier."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..agents.base import DERIVED, OpinionAgent, rule_of
from ..engine.columns import KEY, Columns, Floats
from ..engine.draws import DRAWS_A_TURN, Draws, subkeys
from ..engine.kernels import FINISHED, RAN, UNSOUND
from ..engine.reading import Obstacle
from ..engine.rules import FINISHED as IS_FINISHED
from ..engine.rules import UPDATE
from ..engine.turns import SHARED_TURN
from ..engine.views import misplaced_assignment
from ..errors import InputError, RuleError
from ..networks.influence import influence
from .faults import fault_error, first_fault
from .setup import Setup
from .tiers import Engine, Tier, kernel_or_obstacle, pick_tier


class Run:
    """Holds the columns, of which the Mesa agents' attributes are views.

    In the Python tier each agent keeps a copy of its values as plain attributes, which Python
    reads several times faster than any view, and the columns catch up when they are next read.
    """

    def __init__(self, setup: Setup, trial: int, engine: Engine | None, subclass: Any) -> None:
        self.setup, self.trial, self._choice = setup, trial, (engine, False, subclass)
        trials = range(trial, trial + 1)
        self.ties = setup.networks(trials)[0]
        self.links = setup.hearing.links(self.ties)
        values = setup.completed(setup.values(trials))
        self.tier = pick_tier(setup, *self._choice)
        self.columns = Columns(setup.layout(self.tier.lanes), len(setup.nodes), {})
        for name, rows in (values | {KEY: setup.keys(trials)}).items():
            self.columns[name] = rows[0]
        self.columns["first_opinion"] = self.columns["opinion"]
        self.agents: list[OpinionAgent] = []
        self.step_number = 0
        self._declared = setup.agent_type.declared
        self._state = [column.name for column in self.columns.layout.columns if column.limits]
        self._has_influence = self._agents_are_ahead = False
        self._stage, self._turn = 0, None
        self._draws: dict[bool, Draws] = {}
        self._replaced: dict[str, Any] = {}
        self._unpublished: dict[int, dict[str, Any]] = {}
        self._adopt(self.tier)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tier": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tier = pick_tier(self.setup, *self._choice)

    def _adopt(self, tier: Tier) -> None:
        self._catch_up()
        self.tier = tier
        if "influence" in tier.rule.reads:
            self.column("influence")
        self._refresh_agents()

    # The columns and the agents' attributes

    def column(self, name: str) -> Floats:
        """Return a view of the current values, which is out of date after the next step."""
        if name == "influence" and not self._has_influence:
            self.columns[name], self._has_influence = influence(self.ties)[0], True
        self._catch_up()
        return self.columns[name]

    def _catch_up(self) -> None:
        if self._agents_are_ahead:
            self._agents_are_ahead = False
            for name in self._state:
                self.columns[name] = [vars(agent)[name] for agent in self.agents]

    def attach(self, agents: list[OpinionAgent]) -> None:
        """Take the Mesa agents, whose own `__init__` may have set their opinions."""
        self.agents = agents
        if self.step_number == 0 and self.tier.name == "python":
            self.columns["first_opinion"] = self.columns["opinion"]
        self._refresh_agents()

    def _refresh_agents(self) -> None:
        for name in (*self._declared, "first_opinion") if self.agents else ():
            for agent, value in zip(self.agents, self.columns[name].tolist(), strict=True):
                if self.tier.name == "python":
                    vars(agent)[name] = value
                else:
                    vars(agent).pop(name, None)

    def value(self, name: str, index: int) -> float:
        return self.column(name).item(index)

    def _put(self, agent: OpinionAgent, name: str, value: float) -> None:
        if name in vars(agent):
            vars(agent)[name] = value
        if self._turn is None or name not in vars(agent):
            self.columns.lanes_of(name)[agent._index] = value

    def assign(self, agent: OpinionAgent, name: str, value: Any) -> bool:
        """Check an assignment to an agent's attribute, and make it if that is a column."""
        is_column = name in self._declared or name in DERIVED
        if self._turn is not None:
            is_state = name in self._state and name != "opinion"
            if agent is not self._turn or (is_column and not is_state):
                raise RuleError(misplaced_assignment(name, own=agent is self._turn))
            if is_state:
                self._replaced.setdefault(name, getattr(agent, name))
                self._put(agent, name, float(value))
        elif is_column:
            allowed = self._declared.get(name) or getattr(OpinionAgent, name)
            self.column(name)
            self._put(agent, name, allowed.checked(value, agent.node))
        elif name in self.tier.rule.members and self.tier.name != "python":
            raise InputError(
                f"{name} is part of the compiled rule, the same for every agent; declare it as a "
                'Trait, or say engine="python".'
            )
        return is_column

    # What a rule sees in Python

    @cached_property
    def _heard(self) -> Any:
        start, source, weight = (array.tolist() for array in self.links)
        if self.ties.links is None:
            return tuple((agent, weight[0]) for agent in self.agents)
        ties = tuple(zip([self.agents[number] for number in source], weight, strict=True))
        return [ties[first:end] for first, end in zip(start, start[1:], strict=False)]

    def ties_of(self, agent: OpinionAgent) -> Sequence[tuple[OpinionAgent, float]]:
        if not self.agents:
            raise RuleError("An agent's ties exist once all agents do, so not yet in __init__.")
        if self.ties.links is not None:
            return self._heard[agent._index]
        if agent.hears_itself:
            return self._heard
        return self._heard[: agent._index] + self._heard[agent._index + 1 :]

    def draws(self, shared: bool) -> Draws | None:
        """Return the random stream of the turn that is being taken, if one is."""
        if self._turn is None:
            return None
        if shared not in self._draws:
            serial = self.step_number * len(self.tier.rule.stages) + self._stage
            self._draws[shared] = draws = Draws(0)
            draws.key = int(subkeys(self.columns[KEY].view(np.int64)[0], serial, 1)[0])
            draws.drawn = (SHARED_TURN if shared else self._turn._index) * DRAWS_A_TURN
        return self._draws[shared]

    def take_turn(self, agent: Any) -> None:
        stage = agent.stages[self._stage]
        self._turn = agent
        try:
            result = getattr(agent, stage)()
            changes = {"opinion": _as_opinion(result, agent)} if stage == UPDATE else {}
            while self._replaced:
                name, before = self._replaced.popitem()
                changes[name] = getattr(agent, name)
                self._put(agent, name, before)
            self._unpublished[agent._index] = changes
        finally:
            self._turn = None
            self._draws.clear()
            self._replaced.clear()

    def publish(self, agent: OpinionAgent) -> None:
        changes: Mapping[str, Any] = self._unpublished.pop(agent._index, {})
        if self.tier.kernel is None:
            vars(agent).update(changes)
            self._agents_are_ahead = True
        else:
            for name, value in changes.items():
                self._put(agent, name, value)

    # Stepping

    def step(self, model: Any) -> bool:
        """Take the step that `model.steps` numbers, and say whether the run goes on."""
        if rule_of(self.setup.agent_type) is not self.tier.rule:
            self._adopt(pick_tier(self.setup, *self._choice))
        self.step_number = model.steps
        status = (
            self._step_in(self.tier.kernel) if self.tier.kernel else self._step_in_python(model)
        )
        if status == UNSOUND and (fault := first_fault(self.columns)):
            where = self.trial, self.step_number
            raise fault_error(self.setup.agent_type, self.setup.nodes, fault, *where)
        return status == RAN

    def _step_in(self, kernel: Any) -> int:
        columns, step = self.columns, self.step_number
        return kernel(columns.memory, columns.places, *self.links, columns.agents, step - 1, step)[
            1
        ]

    def _step_in_python(self, model: Any) -> int:
        agents = list(model.agents)
        self._catch_up()
        before = self.columns.memory.copy()
        try:
            for self._stage in range(len(self.tier.rule.stages)):  # noqa: B020
                for agent in agents:
                    agent.step()
                for agent in agents:
                    agent.advance()
                self._catch_up()
                if first_fault(self.columns):
                    return UNSOUND
        except ZeroDivisionError as error:
            return self._step_as_ieee_says(before, error)
        finally:
            self._stage = 0
        is_over = self.tier.rule.has(IS_FINISHED) and all(agent.finished() for agent in agents)
        return FINISHED if is_over else RAN

    def _step_as_ieee_says(self, before: Floats, error: ZeroDivisionError) -> int:
        """Python refuses to divide by 0, so that step is left to the compiled rule."""
        kernel = kernel_or_obstacle(self.setup, self.tier, self._choice[2])
        if isinstance(kernel, Obstacle):
            raise RuleError(
                f"{self.setup.agent_type.__name__} divided by zero in trial {self.trial}, "
                f"step {self.step_number}."
            ) from error
        self._unpublished.clear()
        self.columns.memory[:] = before
        status = self._step_in(kernel)
        self._refresh_agents()
        return status


def _as_opinion(result: Any, agent: OpinionAgent) -> float:
    try:
        return float(result)
    except (TypeError, ValueError):
        raise RuleError(
            f"{type(agent).__name__}.update returned {result!r:.60}; it must return a number."
        ) from None
