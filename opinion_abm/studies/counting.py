"""Counts the yes answers of a study's trials."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..engine.teams import worker_count
from ..errors import InputError, whole_number
from ..measures.intervals import normal_quantile, trials_for
from .design import Design
from .experiment import Experiment
from .questions import Asked
from .runner import Progress, run_experiments

Counts = dict[str, NDArray[np.int64]]
_POOLED_DIMS = {"row_squares": ["opinion_set"], "column_squares": ["trait_set"]}


def counted(
    kind: str,
    design: Design,
    experiments: Sequence[Experiment],
    asked: Asked,
    trials: int | None,
    precision: float | None,
    confidence: float,
    workers: int | None,
    progress: Progress,
) -> xr.Dataset:
    """Return the result that holds how often each answer was yes."""
    normal_quantile(confidence)
    if (trials is None) == (precision is None):
        raise InputError("Give either trials, such as 10_000, or precision, such as 0.01.")
    trials = trials_for(precision, confidence) if precision is not None else trials
    trials, is_table = whole_number("trials", trials, 1), design.table is not None
    counts, tiers = _count(experiments, asked, trials, is_table, worker_count(workers), progress)
    sizes = [len(labels) for labels in asked.labels.values()]
    dims = {"successes": ["opinion_set", "trait_set"] * is_table, **_POOLED_DIMS}
    variables = {
        name: design.arranged(
            [one[name].reshape(*one[name].shape[:-1], *sizes) for one in counts],
            *dims.get(name, []),
            *asked.labels,
        )
        for name in counts[0]
    }
    attributes = {"kind": kind, "engine": ", ".join(sorted(tiers)), "confidence": confidence}
    return xr.Dataset(
        variables | {"trials": xr.Variable((), trials)},
        design.coordinates() | asked.labels,
        attributes | design.attributes(experiments[0].setup),
    )


def _count(
    experiments: Sequence[Experiment],
    asked: Asked,
    trials: int,
    is_table: bool,
    workers: int,
    progress: Progress,
) -> tuple[list[Counts], set[str]]:
    """Return each experiment's counts by horizon, axes and label, and the tiers that ran."""
    totals: list[Counts] = [{} for _ in experiments]
    work, tiers = partial(_count_block, asked, is_table), set()
    for number, tier, counts in run_experiments(experiments, work, trials, workers, progress):
        total = totals[number]
        for name, array in counts.items():
            total[name] = np.add(total[name], array, out=total[name]) if name in total else array
        tiers.add(tier)
    return [
        {name: np.moveaxis(one, 1, -1) for name, one in total.items()} for total in totals
    ], tiers


def _count_block(asked: Asked, is_table: bool, experiment: Experiment, trials: range) -> Counts:
    seen = experiment.observe(trials, sorted(asked.needs), asked)
    yes = np.array([np.concatenate(answers, axis=1) for answers in seen])
    yes = yes.reshape(*yes.shape[:2], len(trials), *experiment.shape)
    counts = {"successes": yes.sum(axis=2)}
    if is_table:  # cells share draws, so pooled intervals need the spread between trials
        rows, columns = yes.sum(axis=-1), yes.sum(axis=-2)
        sums = {"row": rows, "column": columns, "global": rows.sum(axis=-1)}
        counts |= {f"{name}_squares": (total**2).sum(axis=2) for name, total in sums.items()}
    return counts
