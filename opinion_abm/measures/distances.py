"""How far one distribution of opinions lies from another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.cache import compiled
from ..engine.columns import Floats
from ..errors import InputError

#: A tally has a count at each end of this many equal bins.
BINS = 200
# Each opinion is split in whole parts, so that tallies add up exactly in any order.
_PARTS = 256


def distribution_loss(observed: ArrayLike, simulated: ArrayLike) -> float:
    """Return the integral of the squared gap between two samples' cumulative distributions.

    It is half the square of SciPy's ``energy_distance``, in the unit of the opinions.

    Examples
    --------
    >>> distribution_loss([0, 100], [50])
    25.0
    """
    first, second = _sorted("observed", observed), _sorted("simulated", simulated)
    points = np.sort(np.concatenate([first, second]))
    below = [np.searchsorted(one, points[:-1], "right") / len(one) for one in (first, second)]
    return float(np.sum((below[0] - below[1]) ** 2 * np.diff(points)))


def mean_distance(points: Floats, sample: ArrayLike) -> Floats:
    """Return each point's mean distance to the values of a sample."""
    values = _sorted("sample", sample)
    sums, below = np.r_[0, values.cumsum()], np.searchsorted(values, points)
    return (points * (2 * below - len(values)) + sums[-1] - 2 * sums[below]) / len(values)


def tally(opinions: Floats, between: tuple[float, float]) -> NDArray[np.int32]:
    """Return counts for each row of opinions, sharing each between the two ends of its bin."""
    low, high = between
    return _tally(np.ascontiguousarray(opinions, float), float(low), float(high), BINS, _PARTS)


def cumulative(counts: NDArray[Any]) -> Floats:
    """Return the mean of the cumulative distribution across each bin of a tally."""
    running = counts.cumsum(axis=-1, dtype=float)
    return running[..., :-1] / running[..., -1:]


def density(counts: NDArray[Any], between: tuple[float, float], at: Floats, width: float) -> Floats:
    """Return a tally's density at some points, through a Gaussian kernel of this width."""
    gaps = (np.linspace(*between, BINS + 1)[:, None] - at) / width
    kernel = np.exp(-(gaps**2) / 2) / (width * np.sqrt(2 * np.pi))
    return counts / counts.sum(axis=-1, keepdims=True) @ kernel


def _sorted(name: str, sample: ArrayLike) -> Floats:
    values = np.sort(np.asarray(sample, float), axis=None)
    if not values.size or not np.isfinite(values).all():
        raise InputError(f"{name} must hold at least one number, and none that is NaN or infinite.")
    return values


@compiled
def _tally(opinions: Any, low: float, high: float, bins: int, parts: int) -> Any:
    counts = np.zeros((len(opinions), bins + 1), np.int32)
    for row in range(len(opinions)):
        for agent in range(opinions.shape[1]):
            share = min(max((opinions[row, agent] - low) / (high - low), 0.0), 1.0)
            place = int(share * bins * parts + 0.5)
            left = min(place // parts, bins - 1)
            counts[row, left] += (left + 1) * parts - place
            counts[row, left + 1] += place - left * parts
    return counts
