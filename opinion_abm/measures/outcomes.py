"""The five qualitative outcomes of Devia and Giordano (2023)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..engine.cache import compiled, inlined
from ..engine.columns import Floats
from ..errors import InputError, share, whole_number
from .observed import by_topic, checked_opinions


class Outcome(StrEnum):
    """What a set of opinions looks like."""

    PERFECT_CONSENSUS = "perfect_consensus"
    CONSENSUS = "consensus"
    POLARISATION = "polarisation"
    CLUSTERING = "clustering"
    DISSENSUS = "dissensus"


OUTCOMES = tuple(Outcome)
_PERFECT_CONSENSUS, _CONSENSUS, _POLARISATION, _CLUSTERING, _DISSENSUS = range(5)
# Weighted shares are counted in so many whole parts, so that an exact half is not over a half.
_PARTS = 10**12


@dataclass(frozen=True)
class Classifier:
    """The thresholds that tell outcomes apart. The defaults are those of the authors' program.

    Attributes
    ----------
    bins
        How many equal bins the range is cut into.
    pole_share, pole_distance
        Two lone bins, each with over this share and more than this far apart, are polarisation.
        A share of 1 switches that rule off.
    majority
        A bin with over this share is perfect consensus.
    tall
        A bin with over this share is tall. A run of tall bins is a group.
    widest_group, grouped
        A wider group, or no more than this share in all groups together, is dissensus.
    gap
        Two groups with at least this many bins between them are polarisation.
    """

    bins: int = 10
    pole_share: float = 0.4
    pole_distance: int = 6
    majority: float = 0.5
    tall: float = 0.12
    widest_group: int = 3
    grouped: float = 0.5
    gap: int = 4

    def __post_init__(self) -> None:
        for name, least in {"bins": 2, "pole_distance": 0, "widest_group": 1, "gap": 1}.items():
            vars(self)[name] = whole_number(name, getattr(self, name), least)
        for name in "pole_share", "majority", "tall", "grouped":
            vars(self)[name] = share(name, getattr(self, name))

    def codes(
        self, opinions: Floats, between: tuple[float, float], weights: Floats | None = None
    ) -> NDArray[np.int8]:
        """Return the number in `OUTCOMES` of each row of opinions, which are known to be sound."""
        if weights is None or not np.ptp(weights):
            rules = _exactly(self, between, opinions.shape[1])
            return _codes(np.ascontiguousarray(opinions), *rules)
        edges, counts, sizes = _exactly(self, between, _PARTS)
        bins = np.searchsorted(edges, opinions, "right")
        held = np.stack([((bins == at) * weights).sum(axis=1) for at in range(self.bins)], axis=1)
        return _codes_of_bins((held / weights.sum() * _PARTS).astype(np.int64), counts, sizes)


@lru_cache(maxsize=64)
def _exactly(rules: Classifier, between: tuple[float, float], agents: int) -> tuple[Any, ...]:
    """Return edges and head counts worked out in decimals, so that a typed 0.2 is on its edge."""
    low, high = (Fraction(str(end)) for end in between)
    edges = [float(low + (high - low) * edge / rules.bins) for edge in range(1, rules.bins)]
    shares = rules.pole_share, rules.majority, rules.tall, rules.grouped
    counts = tuple(math.floor(Fraction(str(one)) * agents) for one in shares)
    return np.array(edges), counts, (rules.pole_distance, rules.widest_group, rules.gap)


@inlined
def _outcome(histogram: Any, counts: Any, sizes: Any) -> int:
    pole, majority, tall, grouped = counts
    pole_distance, widest_group, gap = sizes
    occupied = first = last = highest = 0
    for number in range(len(histogram)):
        held = histogram[number] > 0
        first = number if held and not occupied else first
        last = number if held else last
        occupied += held
        highest = max(highest, histogram[number])
    two_poles = occupied == 2 and last - first > pole_distance
    if two_poles and min(histogram[first], histogram[last]) > pole:
        return _POLARISATION
    if highest > majority:
        return _PERFECT_CONSENSUS
    groups = width = widest = members = since_group = between = 0
    for count in histogram:
        is_tall = count > tall
        opens_group = is_tall and not width
        between = since_group if opens_group else between
        groups += opens_group
        width, since_group = (width + 1) * is_tall, (since_group + 1) * (not is_tall)
        widest, members = max(widest, width), members + count * is_tall
    if widest > widest_group or members <= grouped:
        return _DISSENSUS
    if groups == 1:
        return _CONSENSUS
    return _POLARISATION if groups == 2 and between >= gap else _CLUSTERING


@compiled
def _codes(opinions: Any, edges: Any, counts: Any, sizes: Any) -> NDArray[np.int8]:
    runs, agents = opinions.shape
    codes, histogram = np.empty(runs, np.int8), np.empty(len(edges) + 1, np.int64)
    for run in range(runs):
        before = agents
        for number in range(len(edges)):
            edge, from_here = edges[number], 0
            for agent in range(agents):
                from_here += opinions[run, agent] >= edge
            histogram[number], before = before - from_here, from_here
        histogram[-1] = before
        codes[run] = _outcome(histogram, counts, sizes)
    return codes


@compiled
def _codes_of_bins(histograms: Any, counts: Any, sizes: Any) -> NDArray[np.int8]:
    codes = np.empty(len(histograms), np.int8)
    for run in range(len(histograms)):
        codes[run] = _outcome(histograms[run], counts, sizes)
    return codes


def classify(
    opinions: Any,
    *,
    between: tuple[float, float],
    weights: Any = None,
    classifier: Classifier | None = None,
) -> Any:
    """Return the `Outcome` of a set of opinions.

    "Perfect consensus" means a majority in one bin: a 60:40 split at the two extremes is one.

    Parameters
    ----------
    opinions
        One for each agent. A table with a column for each topic gives a Series of outcomes.
    between
        The lowest and the highest opinion that anyone could hold.
    weights
        A survey weight for each opinion. Two Series are matched by label.

    Examples
    --------
    >>> print(classify([1, 1, 2, 7, 7], between=(1, 7)))
    polarisation
    >>> print(classify([1, 1, 2, 7, 7], between=(1, 7), weights=[1, 1, 1, 2, 2]))
    perfect_consensus
    """

    def outcome(of_a_topic: Any) -> Outcome:
        values, limits, counted = checked_opinions(of_a_topic, between, weights)
        return OUTCOMES[(classifier or Classifier()).codes(values[None], limits, counted)[0]]

    return by_topic(outcome, opinions, "outcome")


def transition_table(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    between: tuple[float, float],
    weights: Iterable[tuple[Any, Any]] | None = None,
    classifier: Classifier | None = None,
) -> pd.DataFrame:
    """Count first outcomes (rows) against last ones (columns), such as of pairs of survey waves.

    `weights` has the shape of `pairs`: for each pair, the survey weights of its two waves.
    """
    waves = list(pairs)
    by_pair: list[Any] = [(None, None)] * len(waves) if weights is None else list(weights)
    if len(by_pair) != len(waves) or any(np.isscalar(two) or len(two) != 2 for two in by_pair):
        raise InputError("weights must hold, for each pair, the weights of its two waves.")
    codes = [
        [
            OUTCOMES.index(classify(wave, between=between, weights=own, classifier=classifier))
            for wave, own in zip(pair, two, strict=True)
        ]
        for pair, two in zip(waves, by_pair, strict=True)
    ]
    return count_transitions(codes)


def count_transitions(pairs: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """Count pairs of a first and a last number in `OUTCOMES`. Each may be an array, by trial."""
    counts = np.zeros((len(OUTCOMES), len(OUTCOMES)), np.int64)
    for first, last in pairs:
        np.add.at(counts, (first, last), 1)
    names = [outcome.value for outcome in OUTCOMES]
    return pd.DataFrame(
        counts, pd.Index(names, name="first_outcome"), pd.Index(names, name="outcome")
    )
