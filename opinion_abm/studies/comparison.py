"""How opinions are spread over time, with and without the tendency, for a calibration to show."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from ..engine.columns import Floats
from ..measures.distances import density
from .design import Design
from .search import Search, opinions_at, range_of, with_steps

#: The steps, the start and the kernel's bandwidth in the paper's pictures.
SHOWN_STEPS = 0, 100, 1000
DENSITY_STEPS = 0, 10, 100, 200, 1000, 10_000
START = {"start_mean": 50, "start_sd": 10}
BANDWIDTH = 1.0
BEST = "best"

# The kernel spills over the ends of the scale.
_POINTS = np.arange(-4, 104.1, 0.25)
_EDGES = np.linspace(0, 100, 21)


def against_survey(
    winners: Mapping[str, Design], observed: Floats, last: int, trials: range, workers: int
) -> xr.Dataset:
    """Return histograms and cumulative curves of the survey, and of each winner at a few steps.

    The steps are the paper's, as far as `last`, and then each winner's own.
    """
    steps, runs = sorted({min(step, last) for step in SHOWN_STEPS}), []
    for design in winners.values():
        wanted = [*steps, *design.horizons]
        distinct, places = np.unique(wanted, return_inverse=True)
        runs.append(opinions_at(with_steps(design, distinct.tolist()), trials, workers)[places])
    dims = "model", "shown_step"
    return xr.Dataset(
        {
            "survey_shares": ("opinion_bin", _shares(observed)),
            "survey_below": ("point", _below(observed)),
            "simulated_shares": ((*dims, "opinion_bin"), [[*map(_shares, run)] for run in runs]),
            "simulated_below": ((*dims, "point"), [[*map(_below, run)] for run in runs]),
        },
        {
            "model": list(winners),
            "shown_step": [*map(str, steps), BEST],
            "opinion_bin": (_EDGES[:-1] + _EDGES[1:]) / 2,
            "point": _POINTS,
        },
    )


def densities(designs: Mapping[str, Design], trials: int, workers: int) -> xr.Dataset:
    """Return each design's density of opinions over 10,000 steps."""
    curves = []
    for design in designs.values():
        search = Search.run(with_steps(design, DENSITY_STEPS), trials, workers)
        curves.append(density(search.pooled, range_of(design), _POINTS, BANDWIDTH))
    return xr.Dataset(
        {"density": (("model", "density_step", "point"), curves)},
        {"model": list(designs), "density_step": list(DENSITY_STEPS), "point": _POINTS},
    )


def _shares(opinions: Floats) -> Floats:
    return np.histogram(opinions.clip(_EDGES[0], _EDGES[-1]), _EDGES)[0] / opinions.size


def _below(opinions: Floats) -> Floats:
    return np.searchsorted(np.sort(opinions, axis=None), _POINTS, "right") / opinions.size
