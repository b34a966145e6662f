"""Searches a study's sweeps for the settings whose opinions are spread like observed ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..agents.base import opinion_range
from ..engine.columns import Floats
from ..errors import InputError
from ..measures.distances import BINS, cumulative, distribution_loss, tally
from .design import Design
from .experiment import Experiment
from .runner import Progress, run_experiments
from .sweeps import Swept

#: Trials are tallied in this many groups, whose spread shows the simulation's noise.
GROUPS = 10
#: Each setting, at each step that is looked at, takes about 25 kB.
MOST_SETTINGS = 40_000
# A run's tally outweighs its opinions in a small population, so few are held at once.
_RUNS_AT_ONCE = 1024

Point = dict[str, Any]
Between = tuple[float, float]


@dataclass(frozen=True)
class Search:
    """The distribution of opinions at every setting of a design, pooled over its trials.

    Only tallies are kept, so memory does not grow with agents or trials. A tally blurs opinions
    within 1/200 of their range: it ranks settings, and `opinions_at` serves for exact losses.

    Attributes
    ----------
    counts
        The tallies, by group of trials and setting. Settings are in the order of the sweeps.
    """

    design: Design
    trials: int
    counts: NDArray[np.int64]
    tiers: frozenset[str]

    @classmethod
    def run(cls, design: Design, trials: int, workers: int, progress: Progress = None) -> Self:
        """Run every setting. The design must sweep `steps`, if only over one value."""
        settings = math.prod(len(axis.labels) for axis in design.swept.values())
        if settings > MOST_SETTINGS:
            raise InputError(
                f"This search has {settings:,} settings, counting each number of steps, and the "
                f"limit is {MOST_SETTINGS:,}; sweep fewer values, or fix an input."
            )
        experiments, groups = design.experiments(), min(GROUPS, trials)
        shape = len(design.horizons), *experiments[0].shape, groups, BINS + 1
        totals, tiers = [np.zeros(shape, np.int64) for _ in experiments], set()
        work = partial(_tally_block, range_of(design), groups)
        for number, tier, block in run_experiments(experiments, work, trials, workers, progress):
            for group, counts in block.items():
                totals[number][..., group, :] += counts
            tiers.add(tier)
        arranged = design.arranged(totals, "_group", "_bin").values
        by_group = arranged.reshape(settings, groups, BINS + 1).swapaxes(0, 1)
        return cls(design, trials, by_group, frozenset(tiers))

    @cached_property
    def pooled(self) -> NDArray[np.int64]:
        """Each setting's tally over all trials."""
        return self.counts.sum(axis=0)

    @cached_property
    def _curves(self) -> Floats:
        return cumulative(self.pooled)

    @property
    def _shape(self) -> list[int]:
        return [len(axis.labels) for axis in self.design.swept.values()]

    @property
    def _width(self) -> float:
        low, high = range_of(self.design)
        return (high - low) / BINS

    @property
    def steps(self) -> NDArray[np.int64]:
        """Each setting's number of steps."""
        at = list(self.design.swept).index("steps")
        return np.array(self.design.horizons)[np.indices(self._shape)[at].ravel()]

    def arranged(self, values: NDArray[Any]) -> xr.Variable:
        """Return a value for each setting with a dimension for each sweep."""
        return xr.Variable(list(self.design.swept), values.reshape(self._shape))

    def point(self, setting: int) -> Point:
        """Return a setting's label on each axis."""
        places = np.unravel_index(setting, self._shape)
        axes = zip(self.design.swept.items(), places, strict=True)
        return {name: axis.labels[place] for (name, axis), place in axes}

    def losses(self, observed: Floats) -> Floats:
        """Return each setting's loss, as nearly as its tally tells."""
        between = range_of(self.design)
        curve = self._curve(observed)
        # What the observed curve does within a bin adds the same to every loss, and is known.
        at_the_top = distribution_loss(observed, [between[1]])
        within_bins = max(0.0, at_the_top - self._width * np.sum(curve**2))
        return self._width * np.sum((self._curves - curve) ** 2, axis=-1) + within_bins

    def best(self, observed: Floats, among: NDArray[np.bool_]) -> int:
        """Return the number of the setting with the least loss, of those marked."""
        return int(np.where(among, self.losses(observed), np.inf).argmin())

    def as_good_as(
        self, best: int, observed: Floats, resampled: Floats, confidence: float
    ) -> NDArray[np.bool_]:
        """Mark the settings that cannot be told apart from the best.

        A setting is ruled out when its loss exceeds the best's by more than noise explains.
        The observations' noise is the larger of what resampling them shows, and of how much
        single runs of that setting differ, as agents who talk are not independent. The
        simulation's noise is added. The threshold holds for all settings at once, since the
        best was picked from among them.

        Parameters
        ----------
        resampled
            Bootstrap resamples of the observations, one to a row.
        """
        curve, gaps = self._curve(observed), self._curves - self._curves[best]
        wobbles = cumulative(tally(resampled, range_of(self.design))) - curve
        variance = np.sum(gaps @ (wobbles.T @ wobbles / len(wobbles)) * gaps, axis=-1)
        spread = np.sqrt(variance.clip(1e-24))
        largest = [
            np.abs(some @ gaps.T / spread).max(axis=1) for some in np.array_split(wobbles, 10)
        ]
        threshold = np.quantile(np.concatenate(largest), confidence)

        groups = len(self.counts)
        of_a_run, of_the_pool = np.zeros((2, len(gaps)))
        for group, counts in enumerate(self.counts):
            strays = cumulative(counts) - self._curves
            weight = len(range(group, self.trials, groups)) / (groups - 1)
            of_a_run += weight * np.sum(strays * gaps, axis=-1) ** 2
            pulls = np.sum(strays * (self._curves - curve), axis=-1)
            of_the_pool += weight * (pulls - pulls[best]) ** 2 / self.trials
        noise = 2 * self._width * np.sqrt(np.maximum(variance, of_a_run) + of_the_pool)
        losses = self.losses(observed)
        return losses - losses[best] <= threshold * noise

    def _curve(self, observed: Floats) -> Floats:
        return cumulative(tally(observed[None], range_of(self.design)))[0]


def range_of(design: Design) -> Between:
    """Return the ends of the agents' opinions."""
    opinion = opinion_range(design.agent_type)
    return opinion.low, opinion.high


def steps_up_to(last: int) -> list[int]:
    """Return the steps at which to look at a run: 0, 1, 2, 3, 5, 7, 10, 20 and so on."""
    rounded = (lead * 10**power for power in range(len(str(last))) for lead in (1, 2, 3, 5, 7))
    return sorted({0, last, *(step for step in rounded if step < last)})


def edge(point: Point, name: str, labels: Sequence[Any]) -> str:
    """Return "lowest" or "highest" if a point lies at that end of a numeric axis, or else ""."""
    if len(labels) < 2 or not all(isinstance(label, Real) for label in labels):
        return ""
    return {min(labels): "lowest", max(labels): "highest"}.get(point[name], "")


def with_inputs(design: Design, inputs: Mapping[str, Any]) -> Design:
    """Return the design with these inputs, whatever it set or swept for them."""
    swept = {name: axis for name, axis in design.swept.items() if name not in inputs}
    return replace(design, arguments={**design.arguments, **inputs}, swept=swept)


def with_steps(design: Design, steps: Sequence[int]) -> Design:
    """Return the design looked at after these steps, and no others."""
    return replace(design, swept={**design.swept, "steps": Swept.of("steps", steps)})


def opinions_at(design: Design, trials: range, workers: int) -> Floats:
    """Return the opinions of a design that has one setting, by horizon, trial and agent."""
    work = partial(_opinions_block, trials.start)
    blocks = run_experiments(design.experiments(), work, len(trials), workers, None)
    return np.concatenate([block for _, _, block in blocks], axis=1)


def _opinions_block(first: int, experiment: Experiment, block: range) -> Floats:
    trials = range(first + block.start, first + block.stop)
    seen = experiment.observe(trials, ["opinion"], lambda values: values["opinion"])
    return np.array([np.concatenate(pieces) for pieces in seen])


def _tally_block(
    between: Between, groups: int, experiment: Experiment, trials: range
) -> dict[int, NDArray[np.int64]]:
    """Return the tally of each group that these trials belong to, by horizon and axes."""
    totals: dict[int, Any] = {}
    size = max(1, _RUNS_AT_ONCE // experiment.cells)
    for first in range(0, len(trials), size):
        some = trials[first : first + size]
        seen = experiment.observe(some, ["opinion"], lambda one: tally(one["opinion"], between))
        counts = np.concatenate([piece for pieces in seen for piece in pieces])
        counts = counts.reshape(len(seen), len(some), *experiment.shape, BINS + 1)
        for at, trial in enumerate(some):
            group = trial % groups
            totals[group] = np.add(totals.get(group, 0), counts[:, at], dtype=np.int64)
    return totals
