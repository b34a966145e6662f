"""The Mesa agent that all agent types build on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ClassVar, Self

from mesa.discrete_space import FixedAgent

from ..engine.rules import MEET, UPDATE, Rule
from ..errors import InputError
from ..networks.hearing import Hearing, Weights
from ..networks.partners import Neighbours, Partners
from ..sampling.ranges import Range
from .declarations import check_declarations
from .traits import Grid, Measure, State, Trait

# Every agent has these columns too.
DERIVED = ("first_opinion", "influence")


class _IdsOfModel:
    """Mesa 3.3 keeps every model alive in a class-level dict of id counters; this does not."""

    def __getitem__(self, model: Any) -> Any:
        return model._agent_ids


class OpinionAgent(FixedAgent):
    """An agent with an opinion. Declare its traits, and write its `update`.

    Attributes
    ----------
    opinion
        From -1 to 1, unless the type declares another `State`.
    tie_weights
        "scaled" so that their magnitudes sum to 1, "raw", or "none" for just +1 or -1.
    negative_ties
        Whether the rule knows what to do with a negative tie. If not, one is refused.
    hears_itself
        Whether self-loops are ordinary ties. If so, an agent that hears nobody gets one.
    shares
        The names of traits that sum to 1.
    stages
        The methods that make up a step. Everyone ends one before anyone starts the next.
        By default they are `update` and `meet`, whichever the type has.
    partners
        How an agent picks whom to `meet`: `Neighbours()` or `ByDistance(decay)`.
    shorthands
        Further keywords, each with a function from its value and the `Ties` to a dict of inputs.
    default_steps
        How long a study's trials run unless it says otherwise. A type with a method `finished`
        ends a run sooner, once that is true of every agent.
    declared, measures
        The inputs that users may give, and the measures, by name.

    Examples
    --------
    >>> class Follower(OpinionAgent):
    ...     trust = Trait(0, 1, default=0.5)
    ...
    ...     def update(self):
    ...         pull = sum(weight * (other.opinion - self.opinion) for other, weight in self.ties)
    ...         return self.opinion + self.trust * pull
    """

    opinion: Any = State(-1, 1, doc="What the agent thinks.")
    first_opinion: Any = Trait(doc="The opinion that it started from.")
    influence: Any = Trait(0, 1, doc="Its PageRank on the reversed ties.")

    tie_weights: ClassVar[Weights] = "scaled"
    negative_ties: ClassVar[bool] = False
    hears_itself: ClassVar[bool] = False
    shares: ClassVar[tuple[str, ...]] = ()
    stages: ClassVar[tuple[str, ...]] = (UPDATE,)
    partners: ClassVar[Partners] = Neighbours()
    shorthands: ClassVar[Mapping[str, Callable[..., Mapping[str, Any]]]] = {}
    default_steps: ClassVar[int] = 50
    declared: ClassVar[dict[str, Trait]] = {}
    measures: ClassVar[dict[str, Measure]] = {}
    _columns: ClassVar[dict[str, Trait]] = {}

    _ids = _IdsOfModel()
    _names_stages: ClassVar[bool] = False
    _rule: ClassVar[Rule | None] = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        names = dict.fromkeys(name for owner in reversed(cls.__mro__) for name in vars(owner))
        members = {name: getattr(cls, name, None) for name in names if name not in DERIVED}
        cls._columns = {name: one for name, one in members.items() if isinstance(one, Trait)}
        cls.declared = {name: one for name, one in cls._columns.items() if not one.internal}
        cls.measures = {name: one for name, one in members.items() if isinstance(one, Measure)}
        cls._names_stages = cls._names_stages or "stages" in vars(cls)
        if not cls._names_stages and hasattr(cls, MEET):
            cls.stages = (MEET,) if cls.update is OpinionAgent.update else (UPDATE, MEET)
        cls._rule = None
        check_declarations(cls)

    def __init__(self, model: Any, node: Hashable) -> None:
        self.__dict__.update(model=model, node=node, _index=model._number_of[node])
        super().__init__(model)

    @classmethod
    def prepare(cls, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        """Return the inputs, with any that follow from others. Override it to add or check some.

        Each value is an array whose last axes are the agents and, for a row, its entries; earlier
        axes are trials, and broadcast. `given` names the inputs that are not defaults.
        """
        return values

    @property
    def cell(self) -> Any:
        """The agent's cell in `model.grid`."""
        return self.model.grid[self.node]

    def __setattr__(self, name: str, value: Any) -> None:
        if "model" in vars(self) and self.model._run.turns.assign(self, name, value):
            return
        super().__setattr__(name, value)

    @property
    def attributes(self) -> Mapping[str, Any]:
        """The attributes of the agent's node."""
        return self.model._run.ties.attributes.get(self.node, {})

    @property
    def ties(self) -> Sequence[tuple[Self, float]]:
        """The agents that this one hears, each with the weight of its tie."""
        return self.model._run.turns.ties_of(self)

    @property
    def random(self) -> Any:
        """In a rule, draws that depend only on the seed, the trial, the step and the agent."""
        return self.model._run.turns.draws(shared=False) or self.model.random

    @property
    def shared_random(self) -> Any:
        """In a rule, draws that are the same for every agent in this step."""
        return self.model._run.turns.draws(shared=True) or self.model.random

    def update(self) -> Any:
        """Return the agent's next opinion. All agents update at once."""
        raise NotImplementedError

    def step(self) -> None:
        """Take a turn. What it changes stays hidden from the others until `advance`."""
        self.model._run.turns.take([self])

    def advance(self) -> None:
        """Show what the last turn changed."""
        self.model._run.turns.publish([self])


def grids_of(agent_type: type[OpinionAgent]) -> list[str]:
    """Return the names of the type's grids, which its rows must be over."""
    grids = [name for name, one in agent_type._columns.items() if isinstance(one, Grid)]
    declared: list[Any] = [*agent_type._columns.values(), *agent_type.measures.values()]
    for one in declared:
        if one.over and one.over not in grids:
            raise InputError(f"{one.name} is over {one.over!r}, so declare that as a Grid.")
    return grids


def opinion_range(agent_type: type[OpinionAgent]) -> Range:
    opinion = agent_type.opinion
    return opinion if isinstance(opinion, Range) else opinion.allowed


def is_boolean(agent_type: type[OpinionAgent], name: str) -> bool:
    """Say whether a column holds a yes or a no."""
    return name in agent_type.measures and agent_type.measures[name].is_boolean


def lineage_of(agent_type: type[OpinionAgent]) -> tuple[type, ...]:
    """Return the classes that users wrote, nearest first."""
    return tuple(owner for owner in agent_type.__mro__ if owner not in OpinionAgent.__mro__)


def rule_of(agent_type: type[OpinionAgent]) -> Rule:
    """Return the type's rule as it stands now."""
    rule, stages = agent_type._rule, tuple(agent_type.stages)
    if rule is None or not rule.is_current() or rule.stages != stages:
        columns = frozenset((*agent_type._columns, *DERIVED))
        rule = Rule(lineage_of(agent_type), columns, stages, tuple(agent_type.measures))
        agent_type._rule = rule
    return rule


def check_runnable(agent_type: Any) -> None:
    """Refuse what is no agent type, lacks a stage, or has a rule that would never run."""
    if not (isinstance(agent_type, type) and issubclass(agent_type, OpinionAgent)):
        raise InputError(
            f"The agent type is {agent_type!r:.60}; it must be a subclass of OpinionAgent, "
            "such as FriedkinJohnsen."
        )
    if agent_type.step is not OpinionAgent.step:
        return
    title = agent_type.__name__
    for stage in agent_type.stages:
        if getattr(agent_type, stage, OpinionAgent.update) is OpinionAgent.update:
            raise InputError(f"{title} has no rule; give it a method {stage}.")
    for name in vars(agent_type).keys() & {UPDATE, MEET} - set(agent_type.stages):
        if name not in rule_of(agent_type).reads():
            raise InputError(f"{title}.{name} would never run; add it to stages.")


def hearing_of(agent_type: type[OpinionAgent]) -> Hearing:
    return Hearing(agent_type.tie_weights, agent_type.hears_itself)
