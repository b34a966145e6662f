"""How often a variable takes each level, given its parents' levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# A row for each person and a column for each variable: the number of its level, or -1 if unknown.
Levels = NDArray[np.int64]


def count(levels: Levels, sizes: Sequence[int], variables: Sequence[int]) -> NDArray[np.int64]:
    """Count, with an axis for each of the `variables`, the people for whom all are known."""
    columns, shape = levels.T[list(variables)], [sizes[at] for at in variables]
    if columns.min(initial=0) < 0:
        columns = columns[:, (columns >= 0).all(axis=0)]
    cells = np.ravel_multi_index(tuple(columns), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


@dataclass(frozen=True, eq=False)
class Frequencies:
    """One variable's table, with an axis for each parent and a last one for its own levels."""

    variable: int
    parents: tuple[int, ...]
    counts: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    overall: NDArray[np.float64]

    @classmethod
    def counted(
        cls,
        levels: Levels,
        sizes: Sequence[int],
        variable: int,
        parents: tuple[int, ...],
        smoothing: float,
    ) -> Self:
        """Count a table. A row with nobody in it gets the variable's overall frequencies."""

        def shares(counts: NDArray[np.int64], otherwise: NDArray[np.float64]) -> NDArray:
            weights = np.where(counts.any(axis=-1, keepdims=True), counts + smoothing, otherwise)
            return weights / weights.sum(axis=-1, keepdims=True)

        overall = shares(count(levels, sizes, [variable]), np.ones(1))
        counts = count(levels, sizes, [*parents, variable])
        return cls(variable, parents, counts, shares(counts, overall), overall)
