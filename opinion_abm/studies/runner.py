"""Runs independent blocks of trials on every core, and hands back their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from .experiment import Experiment

Result = TypeVar("Result")
Progress = Callable[[int, int], Any] | None
# Starting processes takes seconds, which is about this many compiled visits of a tie.
_WORTH_PROCESSES = 2**33


def run_experiments(
    experiments: Sequence[Experiment],
    work: Callable[[Experiment, range], Result],
    trials: int,
    workers: int,
    progress: Progress,
) -> Iterator[tuple[int, str, Result]]:
    """Yield, for each block in order, its experiment's number and tier, and what `work` gave."""
    # Compiling happens here, before threads compete for it.
    experiments = [
        replace(one, engine=one.tier(trials).name, workers=workers) for one in experiments
    ]
    report = progress or (lambda done, total: None)
    report(0, trials)
    for number, experiment in enumerate(experiments):
        size, in_python = experiment.block_size(trials, workers), experiment.engine == "python"
        blocks = (range(first, min(first + size, trials)) for first in range(0, trials, size))
        one_at_a_time = size >= trials or (
            in_python and trials * experiment.cost < _WORTH_PROCESSES
        )
        one_at_a_time |= experiment.shares_each_run
        results = _map_blocks(
            partial(work, experiment), blocks, 1 if one_at_a_time else workers, in_python
        )
        for block, result in results:
            yield number, str(experiment.engine), result
            report((number * trials + block.stop) // len(experiments), trials)


def _map_blocks(
    work: Callable[[range], Result], blocks: Iterable[range], workers: int, in_processes: bool
) -> Iterator[tuple[range, Result]]:
    """Yield each block with its result. Few are in flight, so that trials cost no memory."""
    if workers == 1:
        yield from ((block, work(block)) for block in blocks)
        return
    executor = _processes(workers) if in_processes else ThreadPoolExecutor(workers)
    waiting: deque[tuple[range, Future[Result]]] = deque()
    try:
        for block in blocks:
            waiting.append((block, executor.submit(work, block)))
            if len(waiting) > 2 * workers:
                done, future = waiting.popleft()
                yield done, future.result()
        while waiting:
            done, future = waiting.popleft()
            yield done, future.result()
    finally:
        # After an error or Ctrl-C, blocks that have started are of no use.
        abandon = (
            {"kill_workers": True} if in_processes else {"wait": False, "cancel_futures": True}
        )
        executor.shutdown(**abandon if waiting else {})


def _processes(workers: int) -> Executor:
    # Unlike the standard pool, loky can send a class from a notebook, and needs no main guard.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        workers, timeout=30
    )  # idle workers outlive no killed parent for long
