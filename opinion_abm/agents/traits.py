"""What an agent type declares: traits, which stay fixed, and state, which its rule changes."""

from dataclasses import dataclass
from typing import Any

from ..engine.columns import Column
from ..errors import InputError
from ..sampling.ranges import Range
from ..sampling.sources import Uniform


@dataclass(eq=False)
class Trait(Range):
    """A number that each agent has, and that its rule does not change.

    Parameters
    ----------
    low, high
        The lowest and the highest value allowed. Either may be left open.
    default
        Anything that the input of the same name takes. Without one, users must give the trait.
    doc
        What it means in the world.
    span
        What planes and sliders cover, if not the whole range. An unbounded trait needs one.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: Any, owner: type | None = None) -> Any:
        return self if agent is None else agent.model._run.value(self.name, agent._index)

    def initial(self) -> Any:
        """Return what the input is when nobody gives it."""
        if self.default is None:
            raise InputError(f"{self.name} has no default, so give it; it must be {self.allowed}.")
        return self.default

    def column(self) -> Column:
        return Column(self.name)


@dataclass(eq=False)
class State(Trait):
    """A number that the rule changes, such as the opinion or a memory.

    A rule assigns to it, and neighbours hear the new value from the next stage on. It takes the
    parameters of `Trait`; without a default it starts uniform on its range.
    """

    def initial(self) -> Any:
        return Uniform(*self.span) if self.default is None and self.span else super().initial()

    def column(self) -> Column:
        return Column(self.name, limits=(self.low, self.high))
