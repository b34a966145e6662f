"""What a rule sees, and may do, when Python runs it on the Mesa agents."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..agents.base import DERIVED, OpinionAgent
from ..engine.columns import KEY
from ..engine.draws import DRAWS_A_TURN, Draws, subkeys
from ..engine.meetings import NOBODY, partner, turn_order
from ..engine.rows import Row
from ..engine.rules import MEET, UPDATE
from ..engine.turns import ORDER_TURN, SHARED_TURN
from ..engine.views import misplaced_assignment
from ..errors import InputError, RuleError

if TYPE_CHECKING:
    from .run import Run


class Turns:
    """Lets agents take turns, and hides what each changed until all have."""

    def __init__(self, run: "Run") -> None:
        self.run, self.agent_type = run, run.setup.agent_type
        self._stage, self._in_company = 0, False
        self._current: Any = None
        self._draws: dict[bool, Draws] = {}
        self._replaced: dict[str, Any] = {}
        self._unpublished: dict[int, dict[str, Any]] = {}

    def take_step(self, everyone: list[OpinionAgent]) -> None:
        own = self.agent_type.step, self.agent_type.advance
        try:
            for number, stage in enumerate(self.agent_type.stages):
                self._stage, agents = number, everyone
                if stage == MEET:
                    order = turn_order(self._stream(ORDER_TURN).state, len(everyone))
                    agents = [everyone[index] for index in order.tolist()]
                if own == (OpinionAgent.step, OpinionAgent.advance):
                    self.take(agents)
                    self.publish(agents)
                else:
                    for agent in agents:
                        agent.step()
                    for agent in agents:
                        agent.advance()
        finally:
            self._stage = 0
            self._unpublished.clear()

    def take(self, agents: Sequence[OpinionAgent]) -> None:
        stage = self.agent_type.stages[self._stage]
        rule, gives_opinion = getattr(self.agent_type, stage), stage == UPDATE
        self._in_company = stage == MEET
        rule = self._meet if self._in_company else rule
        try:
            for agent in agents:
                self._current = agent
                result = rule(agent)
                if gives_opinion and type(result) is not float:
                    result = self._as_number(result)
                elif not gives_opinion and result is not None:
                    raise RuleError(
                        f"{self.agent_type.__name__}.{stage} returned a value, but only update's "
                        "is used; assign to self.opinion or other state instead."
                    )
                self._unpublished[agent._index] = changes = (
                    {"opinion": result} if gives_opinion else {}
                )
                while self._replaced:
                    name, before = self._replaced.popitem()
                    changes[name] = getattr(agent, name)
                    self._set(agent, name, before)
                if self._draws:
                    self._draws.clear()
        finally:
            self._current = None
            self._draws.clear()
            self._replaced.clear()

    def _meet(self, agent: Any) -> Any:
        other = partner(*self.run.wiring[3:], agent._index, agent.random.state)
        agent.random.drawn += 2
        return None if other == NOBODY else agent.meet(self.run.agents[other])

    def _as_number(self, result: Any) -> float:
        if not isinstance(result, Real | np.bool_ | np.ndarray) or np.asarray(result).ndim:
            title = self.agent_type.__name__
            raise RuleError(f"{title}.update returned {result!r:.60}; it must return a number.")
        return float(result)

    def publish(self, agents: Sequence[OpinionAgent]) -> None:
        in_python = self.run.tier.kernel is None
        for agent in agents:
            changes = self._unpublished.pop(agent._index, {})
            if in_python:
                agent.__dict__.update(changes)
            else:
                for name, value in changes.items():
                    self.run.put(name, agent._index, value)
        self.run.agents_are_ahead = in_python

    def _set(self, agent: OpinionAgent, name: str, value: Any) -> None:
        if name in agent.__dict__:
            agent.__dict__[name] = value
        else:
            self.run.put(name, agent._index, value)

    def assign(self, agent: OpinionAgent, name: str, value: Any) -> bool:
        """Check an assignment to an agent's attribute, and make it if that is a column."""
        run, is_column = self.run, name in self.agent_type._columns or name in DERIVED
        if self._current is not None:
            is_state = name in run.state and (name != "opinion" or self._in_company)
            is_own = agent is self._current or self._in_company
            if not is_own or (is_column and not is_state):
                raise RuleError(misplaced_assignment(name, is_own))
            if is_state:
                before = getattr(agent, name)
                if not self._in_company:
                    self._replaced.setdefault(name, before)
                is_row = isinstance(before, np.ndarray)
                value = Row.of(np.broadcast_to(value, before.shape)) if is_row else float(value)
                self._set(agent, name, value)
        elif is_column:
            starts_there = name == "opinion" and run.model.steps == 0
            for column in [name, "first_opinion"] if starts_there else [name]:
                run.put(column, agent._index, self._checked(agent, name, value))
        elif name in self.agent_type.measures:
            raise InputError(
                f"{name} follows from {', '.join(run.state[:1])}; assign to that instead."
            )
        elif name in run.tier.rule.members and run.tier.kernel:
            raise InputError(
                f"{name} is part of the compiled rule, the same for every agent; declare it as a "
                'Trait, or say engine="python".'
            )
        return is_column

    def _checked(self, agent: OpinionAgent, name: str, value: Any) -> Any:
        allowed, column = getattr(self.agent_type, name), self.run.columns.layout.column(name)
        if column.per != "agent":
            raise InputError(f"{name} is a setting of the whole run; give it to the model.")
        is_prepared = self.agent_type.prepare.__code__ is not OpinionAgent.prepare.__code__
        is_read = name in self.run.tier.rule.reads(self.agent_type.measures)
        if is_prepared and not (column.is_state or is_read):
            raise InputError(f"{name} only shapes the start of a run; give it to the model.")
        if not column.length:
            return allowed.checked(value, agent.node)
        if np.shape(value) != (column.length,):
            raise InputError(f"{name} is a row; it needs {column.length} numbers.")
        return Row.of([allowed.checked(entry, agent.node) for entry in value])

    @cached_property
    def _heard(self) -> Any:
        agents = self.run.agents
        if not agents:
            raise RuleError("An agent's ties exist once all agents do, so not yet in __init__.")
        start, source, weight = (array.tolist() for array in self.run.wiring[:3])
        if self.run.ties.links is None:
            return tuple((agent, weight[0]) for agent in agents)
        ties = tuple(zip([agents[number] for number in source], weight, strict=True))
        return [ties[first:end] for first, end in pairwise(start)]

    def ties_of(self, agent: OpinionAgent) -> Sequence[tuple[OpinionAgent, float]]:
        if self.run.ties.links is not None:
            return self._heard[agent._index]
        if agent.hears_itself:
            return self._heard
        return self._heard[: agent._index] + self._heard[agent._index + 1 :]

    def draws(self, shared: bool) -> Draws | None:
        """Return the random stream of the turn that is being taken, if one is."""
        if self._current is None:
            return None
        if shared not in self._draws:
            self._draws[shared] = self._stream(SHARED_TURN if shared else self._current._index)
        return self._draws[shared]

    def _stream(self, turn: int) -> Draws:
        serial = self.run.model.steps * len(self.agent_type.stages) + self._stage
        draws = Draws(0)
        draws.key = int(subkeys(self.run.columns[KEY].view(np.int64)[0], serial, 1)[0])
        draws.drawn = turn * DRAWS_A_TURN
        return draws
