"""The three categories into which both answers and simulated opinions fall."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

CATEGORIES = ("negative", "neutral", "positive")

# Both cuts are neutral, and a mean of three items lands on them only up to rounding.
_ROUNDING = 1e-9
NEGATIVE_BELOW = 100 / 3 - _ROUNDING
POSITIVE_ABOVE = 200 / 3 + _ROUNDING


def category_numbers(scores: ArrayLike) -> NDArray[np.int64]:
    """Return the position in `CATEGORIES` of each score from 0 to 100, and -1 for NaN."""
    scores = np.asarray(scores, dtype=float)
    numbers = (scores >= NEGATIVE_BELOW).astype(np.int64) + (scores > POSITIVE_ABOVE)
    return np.where(np.isnan(scores), -1, numbers)
