"""The axes of a sweep."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np

from ..errors import InputError, unknown
from ..model.setup import Setup
from ..sampling.sources import Source, as_source, describe
from .experiment import Axis, Values


@dataclass(frozen=True)
class Swept:
    """The values that one argument takes, and their labels in results."""

    labels: list[Any]
    values: list[Any]

    @classmethod
    def of(cls, name: str, given: Any) -> "Swept":
        if isinstance(given, str | nx.Graph) or not isinstance(given, Iterable):
            raise InputError(f"To sweep {name}, give a list of values, or a dict of them by label.")
        values = list(given.values() if isinstance(given, Mapping) else given)
        labels = list(given) if isinstance(given, Mapping) else values
        if not values:
            raise InputError(f"The sweep of {name} is empty; it needs at least one value.")
        if not all(isinstance(label, Real) for label in labels):
            labels = [
                str(label) if isinstance(given, Mapping) else _label(label) for label in labels
            ]
        if (commonest := Counter(labels).most_common(1)[0])[1] > 1:
            raise InputError(
                f"The sweep of {name} has {commonest[0]!r} twice; give each value once, or label "
                "them in a dict."
            )
        return cls(labels, values)

    def value_of(self, name: str, label: Any) -> Any:
        if label not in self.labels:
            raise unknown(f"value of the swept {name}", label, self.labels)
        return self.values[self.labels.index(label)]

    def axis(self, name: str, setup: Setup) -> Axis:
        """Return the axis along which an input takes these values, on shared draws."""
        allowed = setup.agent_type.declared[name]
        sources = [as_source(value, allowed, setup.example) for value in self.values]
        return Axis(len(sources), _Stacked(name, sources))


def _label(value: Any) -> str:
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, list | tuple | np.ndarray) and len(value) <= 4:
        return ", ".join(map(str, value))
    return (value.name or str(value)) if isinstance(value, nx.Graph) else describe(value)


@dataclass(frozen=True)
class _Stacked:
    name: str
    sources: Sequence[Source]

    def __call__(self, seed: int, trials: range) -> Values:
        drawn = [source.draw(seed, trials)[self.name] for source in self.sources]
        return {self.name: np.stack(np.broadcast_arrays(*drawn), axis=1)}
