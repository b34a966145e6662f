"""Counts the yes answers of a study's trials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .experiment import Experiment
from .questions import Measure
from .runner import map_blocks

Counts = dict[str, NDArray[np.int64]]
Progress = Callable[[int, int], Any] | None
# Starting processes takes seconds, which is about this many compiled visits of a tie.
_WORTH_PROCESSES = 2**33


def count(
    experiments: Sequence[Experiment],
    measure: Measure,
    trials: int,
    is_table: bool,
    workers: int,
    progress: Progress,
) -> tuple[list[Counts], set[str]]:
    """Return each experiment's counts by horizon, axes and label, and the tiers that ran."""
    # Whatever can fail at once does so now, and compiling happens before threads compete for it.
    experiments = [replace(one, engine=one.tier(trials).name) for one in experiments]
    for experiment in experiments:
        experiment.values(range(1))
    report = progress or (lambda done, total: None)
    report(0, trials)
    totals: list[Counts] = []
    for number, experiment in enumerate(experiments):
        size, in_python = experiment.block_size(trials, workers), experiment.engine == "python"
        blocks = (range(first, min(first + size, trials)) for first in range(0, trials, size))
        is_brief = in_python and trials * experiment.cost("python") < _WORTH_PROCESSES
        work = partial(_count_block, experiment, measure, is_table)
        total: Counts = {}
        for block, counts in map_blocks(work, blocks, 1 if is_brief else workers, in_python):
            for name, array in counts.items():
                total[name] = (
                    np.add(total[name], array, out=total[name]) if name in total else array
                )
            report((number * trials + block.stop) // len(experiments), trials)
        totals.append({name: np.moveaxis(array, 1, -1) for name, array in total.items()})
    return totals, {str(experiment.engine) for experiment in experiments}


def _count_block(experiment: Experiment, measure: Measure, is_table: bool, trials: range) -> Counts:
    seen = experiment.observe(trials, sorted(measure.needs), measure)
    yes = np.array([np.concatenate(answers, axis=1) for answers in seen])
    yes = yes.reshape(*yes.shape[:2], len(trials), *experiment.shape)
    counts = {"successes": yes.sum(axis=2)}
    if is_table:  # cells share draws, so pooled intervals need the spread between trials
        rows, columns = yes.sum(axis=-1), yes.sum(axis=-2)
        sums = {"row": rows, "column": columns, "global": rows.sum(axis=-1)}
        counts |= {f"{name}_squares": (total**2).sum(axis=2) for name, total in sums.items()}
    return counts
