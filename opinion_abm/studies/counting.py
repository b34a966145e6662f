"""Counts the yes answers of a study's trials."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .experiment import Experiment
from .questions import Asked
from .runner import Progress, run_experiments

Counts = dict[str, NDArray[np.int64]]


def count(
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
