"""Where a set of opinions lies on the Agreement Plot."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..engine.cache import compiled
from ..engine.columns import Floats


def agreement(opinions: ArrayLike, between: tuple[float, float]) -> tuple[Floats, Floats]:
    """Return the mean magnitude and the mean over the last axis, with the range as [-1, 1]."""
    values = np.asarray(opinions, float)
    rows = values.reshape(-1, values.shape[-1])
    moments = np.array([moments_of(row, *map(float, between)) for row in rows])
    return moments[:, 0].reshape(values.shape[:-1]), moments[:, 1].reshape(values.shape[:-1])


@compiled
def moments_of(opinions: Any, low: float, high: float) -> tuple[float, float, float]:
    """Return the mean magnitude, the mean and the standard deviation, with the range as [-1, 1]."""
    middle, half = (low + high) / 2, (high - low) / 2
    magnitude = mean = squares = 0.0
    for opinion in opinions:
        magnitude += abs(opinion - middle)
        mean += opinion - middle
    magnitude, mean = magnitude / len(opinions), mean / len(opinions)
    for opinion in opinions:
        squares += (opinion - middle - mean) ** 2
    return magnitude / half, mean / half, math.sqrt(squares / len(opinions)) / half
