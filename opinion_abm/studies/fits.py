"""Exact losses of simulations against observations, in sample or held out, and their gaps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ..engine.columns import Floats
from ..measures.distances import mean_distance


@dataclass(frozen=True)
class Fit:
    """A loss, split into the part of each observation and the pull of each trial.

    The loss of a sample is the mean loss of its single observations, less a constant: their mean
    loss against the sample itself. So each observation can be scored against a simulation that
    never saw it, and the total stays on the scale of the loss in sample. The two are equal when
    leaving observations out changes nothing.
    """

    by_observation: Floats
    by_trial: Floats

    @classmethod
    def of(cls, observed: Floats, parts: Iterable[tuple[NDArray[np.bool_], Floats]]) -> Self:
        """Score each marked part of the observations against its opinions, by trial and agent."""
        scores, pulls = np.full(len(observed), -mean_distance(observed, observed).mean() / 2), []
        for marked, simulated in parts:
            within = mean_distance(simulated, simulated)
            scores[marked] += mean_distance(observed[marked], simulated) - within.mean() / 2
            pull = mean_distance(simulated, observed[marked]) - within
            pulls.append(marked.mean() * pull.mean(axis=1))
        return cls(scores, np.sum(pulls, axis=0))

    @property
    def loss(self) -> float:
        return float(self.by_observation.mean())

    def gain_over(self, other: "Fit", confidence: float) -> tuple[float, float, float]:
        """Return how much lower this loss is than another, and the ends of Student's interval.

        Both are paired: they score the same observations, in trials that share their draws.
        """
        gaps = other.by_observation - self.by_observation, other.by_trial - self.by_trial
        quantiles = stats.t.ppf((1 + confidence) / 2, [len(gap) - 1 for gap in gaps])
        margin = float(np.hypot(*(quantiles * [stats.sem(gap) for gap in gaps])))
        gain = other.loss - self.loss
        return gain, gain - margin, gain + margin


def split(count: int, folds: int, rng: np.random.Generator) -> list[NDArray[np.bool_]]:
    """Mark, for each fold, the observations that it holds out."""
    fold_of = rng.permutation(count) % folds
    return [fold_of == fold for fold in range(folds)]
