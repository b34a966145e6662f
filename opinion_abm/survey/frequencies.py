"""How often a variable takes each level, given its parents' levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# A row for each person and a column for each variable: the number of its level, or -1 if unknown.
Levels = NDArray[np.int64]


def count(
    levels: Levels, sizes: Sequence[int], variables: Sequence[int], weights: NDArray | None = None
) -> NDArray:
    """Count, with an axis for each of the `variables`, the people for whom all are known."""
    columns, shape = levels.T[list(variables)], [sizes[at] for at in variables]
    if columns.min(initial=0) < 0:
        known = (columns >= 0).all(axis=0)
        columns, weights = columns[:, known], None if weights is None else weights[known]
    cells = np.ravel_multi_index(tuple(columns), shape)
    return np.bincount(cells, weights, minlength=math.prod(shape)).reshape(shape)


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
        weights: NDArray[np.float64],
    ) -> Self:
        """Count a table. A row with nobody in it gets the variable's overall frequencies."""

        def shares(variables: list[int], otherwise: NDArray[np.float64]) -> NDArray:
            held = count(levels, sizes, variables, weights)
            held = np.where(held.any(axis=-1, keepdims=True), held + smoothing, otherwise)
            return held / held.sum(axis=-1, keepdims=True)

        overall, family = shares([variable], np.ones(1)), [*parents, variable]
        counts = count(levels, sizes, family)
        return cls(variable, parents, counts, shares(family, overall), overall)
