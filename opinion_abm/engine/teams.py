"""One large run on several cores: each takes some of the agents, and all meet after each stage."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from ..errors import whole_number
from .batches import Batch, Unsound
from .columns import ORDER, Columns, Floats, Layout, Wiring
from .kernels import ALL_STAGES, RAN, UNSOUND

_SHARES_A_WORKER = 2


def worker_count(workers: int | None) -> int:
    """Return how many workers to use: by default, as many as this process may have cores."""
    if workers is not None:
        return whole_number("workers", workers, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_share(layout: Layout) -> bool:
    """Say whether cores can usefully share one run. Meetings happen one after another."""
    return layout.is_large and ORDER not in layout.numbers


class Team:
    """Advances the run in `columns`, with exactly the result that one core gives."""

    def __init__(self, kernel: Any, stages: int, columns: Columns, workers: int) -> None:
        self.kernel, self.stages, self.columns, self.workers = kernel, stages, columns, workers

    def advance(self, wiring: Wiring, step: int, until: int, measures: int = 0) -> tuple[int, int]:
        """Do what the kernel does: return the step reached, and why."""
        memory, places, agents = self.columns.memory, self.columns.places, self.columns.agents

        def call(places: Any, share: tuple[int, int], *work: int) -> tuple[int, int]:
            return self.kernel(memory, places, *wiring, agents, *share, *work)

        if not can_share(self.columns.layout):
            return call(places, (0, agents), step, until, ALL_STAGES, measures)
        ends = np.linspace(0, agents, _SHARES_A_WORKER * self.workers + 1).astype(int).tolist()
        with ThreadPoolExecutor(self.workers) as threads:

            def is_sound(*work: int) -> bool:
                # Each share swaps the buffers in its own copy of the places.
                copies = [places.copy() for _ in ends[1:]]
                done = list(threads.map(lambda *a: call(*a, *work), copies, pairwise(ends)))
                places[:] = copies[0]
                return all(status != UNSOUND for _, status in done)

            status = RAN
            while step < until and status == RAN:
                step += 1
                if not all(is_sound(step - 1, step, 1 << stage, 0) for stage in range(self.stages)):
                    return step, UNSOUND
                status = call(places, (0, agents), step - 1, step, 0, 0)[1]
            return step, status if not measures or is_sound(step, step, 0, measures) else UNSOUND

    def run_batch(
        self, batch: Batch, steps: Sequence[int], wanted: Sequence[str]
    ) -> dict[str, Floats]:
        """Do what `batches.run_batch` does, a run at a time."""
        columns, shape = self.columns, (len(steps), len(batch.networks))
        results: Any = {name: np.empty((*shape, *columns[name].shape)) for name in wanted}
        results["steps_run"], measures = (
            np.empty(shape, np.int64),
            columns.layout.measure_bits(wanted),
        )
        for run, network in enumerate(batch.networks):
            for name, pool in batch.pools.items():
                columns[name] = pool[batch.picks[name][run]]
            skip, wiring = network * columns.agents, batch.wiring
            wiring = wiring._replace(
                start=wiring.start[skip * len(columns.layout.crowds) :],
                group_start=wiring.group_start[skip:],
            )
            step, status = 0, RAN
            for stop, until in enumerate(steps):
                if status == RAN:
                    step, status = self.advance(wiring, step, until, measures)
                if status == UNSOUND:
                    raise Unsound(run, step)
                results["steps_run"][stop, run] = step
                for name in wanted:
                    results[name][stop, run] = columns[name]
        return results
