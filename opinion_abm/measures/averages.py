"""Shares, means and medians of recorded trials, with intervals.

Trials are independent, and the agents of one trial are not, so every interval counts trials.
Arrays end in the trial, or in the trial and then the agent; any axes before those are kept.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from .intervals import normal_quantile, pooled_interval, wilson


class Estimate(NamedTuple):
    """A value and its interval, each NaN where the trials cannot give it."""

    value: Any
    low: Any
    high: Any

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * one for one in self))

    def within(self, least: float, most: float) -> "Estimate":
        """Return it with the interval cut back to what is possible."""
        return Estimate(*(np.clip(one, least, most) for one in self))


def share_of_trials(yes: Any, confidence: float, among: Any = True) -> Estimate:
    """Return the share of the trials `among` that have a yes, with Wilson's interval."""
    hits, total = (yes & among).sum(axis=-1), np.broadcast_to(among, yes.shape).sum(axis=-1)
    divisor = np.maximum(total, 1)
    values = hits / divisor, *wilson(hits, divisor, confidence)
    return Estimate(*(np.where(total > 0, one, np.nan) for one in values))


def share_of_agents(yes: Any, confidence: float) -> Estimate:
    """Return the share of agents with a yes. See `pooled_interval`; one trial gives no interval."""
    counts, (trials, agents) = yes.sum(axis=-1), yes.shape[-2:]
    total, squares = counts.sum(axis=-1), (counts.astype(float) ** 2).sum(axis=-1)
    ends = pooled_interval(total, squares, trials, agents, confidence)
    return Estimate(total / (trials * agents), *(np.where(trials > 1, end, np.nan) for end in ends))


def mean_of_agents(values: Any, confidence: float, among: Any = True) -> Estimate:
    """Return the mean over the agents `among`, with Student's interval for a ratio of sums."""
    counted = among & np.isfinite(values)
    sums, counts = np.where(counted, values, 0).sum(axis=-1), counted.sum(axis=-1)
    trials, total = (counts > 0).sum(axis=-1), counts.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = sums.sum(axis=-1) / total
        squares = ((sums - mean[..., None] * counts) ** 2).sum(axis=-1)
        error = np.sqrt(squares * trials / (trials - 1)) / total
        half_width = stdtrit(trials - 1, (1 + confidence) / 2) * error
    return Estimate(mean, mean - half_width, mean + half_width)


def median_of_agents(values: Any, confidence: float, among: Any = True) -> Estimate:
    """Return the median over the agents `among`, between the quantiles that the trials allow."""
    counted = among & np.isfinite(values)
    ordered = np.sort(np.where(counted, values, np.nan).reshape(*values.shape[:-2], -1))
    last = np.maximum(counted.sum(axis=(-2, -1)) - 1, 0)
    trials = counted.any(axis=-1).sum(axis=-1)
    reach = normal_quantile(confidence) / (2 * np.sqrt(np.maximum(trials, 1)))

    def at(place: Any) -> Any:
        index = np.clip(place, 0, last).astype(int)[..., None]
        return np.take_along_axis(ordered, index, axis=-1)[..., 0]

    ends = at(np.floor(last * (0.5 - reach))), at(np.ceil(last * (0.5 + reach)))
    median = (at(last // 2) + at((last + 1) // 2)) / 2
    return Estimate(median, *(np.where(reach < 0.5, end, np.nan) for end in ends))
