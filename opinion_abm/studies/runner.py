"""Runs independent blocks of trials on every core, and hands back their results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar

from ..engine.teams import worker_count
from ..errors import InputError
from .checkpoints import Checkpoint
from .experiment import Experiment
from .parcels import packed
from .pools import Dask, Distant, Job, Pool, Threads, check_executor, is_dask

Result = TypeVar("Result")
Progress = Callable[[int, int], Any] | None
# Starting processes takes seconds, which is about this many compiled visits of a tie.
_WORTH_PROCESSES = 2**33


class Running(TypedDict, total=False):
    """The keywords that every analysis takes. None of them changes its result."""

    workers: int | None
    executor: Any
    checkpoint: str | PathLike[str] | Checkpoint | None
    progress: Progress
    watch: Callable[[Any], Any] | None


@dataclass(frozen=True)
class Runner:
    """Where trials run, and who hears of them. `Study.likelihood` describes the attributes."""

    workers: int | None = None
    executor: Any = None
    checkpoint: Checkpoint | None = None
    progress: Progress = None
    watch: Callable[[Any], Any] | None = None

    @classmethod
    def of(cls, running: Running) -> Self:
        """Check an analysis's keywords."""
        given: dict[str, Any] = {key: one for key, one in running.items() if one is not None}
        for key in running.keys() - Running.__annotations__.keys():
            raise TypeError(f"This analysis has no keyword {key!r}.")
        for key in given.keys() & {"progress", "watch"}:
            if not callable(given[key]):
                raise InputError(f"{key} is {given[key]!r:.60}; it must be a function.")
        if "workers" in given:
            given["workers"] = worker_count(given["workers"])
        if "executor" in given:
            check_executor(given["executor"])
        if isinstance(path := given.get("checkpoint"), str | PathLike):
            given["checkpoint"] = Checkpoint(Path(path).expanduser())
        elif not isinstance(path, Checkpoint | None):
            raise InputError(f'checkpoint is {path!r:.60}; name a file, such as "results.nc".')
        return cls(**given)

    def settled(self, experiments: Sequence[Experiment], trials: int) -> list[Experiment]:
        """Return the experiments in their tiers. This compiles, before threads compete for it."""
        workers = 1 if self.executor else worker_count(self.workers)
        return [replace(one, engine=one.tier(trials).name, workers=workers) for one in experiments]

    def rounds(
        self,
        experiments: Sequence[Experiment],
        work: Callable[[Experiment, range], Result],
        trials: range,
        join: Callable[[Sequence[Result]], Result] | None = None,
    ) -> Generator[tuple[range, list[Result]], None, None]:
        """Yield some trials at a time, in order, with what `work` gave for each experiment.

        The experiments must be `settled`. They keep pace, so that a whole result exists after
        every round. With `join`, a distant worker takes several blocks at once and joins them.
        """
        report = self.progress or (lambda done, total: None)
        report(trials.start, trials.stop)
        if not trials:
            return
        workers = worker_count(self.workers)
        size = min(one.block_size(len(trials), workers) for one in experiments)
        job = Job(experiments, work, size, join)
        with _pool_for(job, len(trials), self.workers, self.executor) as pool:
            results: list[Result] = []
            for block, result in _in_order(pool, job, trials):
                results.append(result)
                done = block.start + len(block) * len(results) // len(experiments)
                if len(results) == len(experiments):
                    yield block, results
                    results = []
                report(done, trials.stop)


@contextmanager
def _pool_for(job: Job, trials: int, workers: int | None, executor: Any) -> Iterator[Pool]:
    """Yield the pool on the user's executor, or else the best one on this machine."""
    cores, experiments = worker_count(workers), job.experiments
    in_python = sum(trials * one.cost for one in experiments if one.engine == "python")
    is_parallel = cores > 1 and (job.size < trials or len(experiments) > 1)
    with ExitStack() as stack:
        if executor is None and is_parallel and in_python >= _WORTH_PROCESSES:
            # Unlike the standard pool, loky needs no main guard.
            from loky import ProcessPoolExecutor

            # Idle workers do not outlive a killed parent for long.
            executor = ProcessPoolExecutor(cores, timeout=30)
            stack.callback(executor.shutdown, kill_workers=True)
        if executor is not None:
            kind = Dask if is_dask(executor) else Distant
            pool: Pool = kind(job, stack.enter_context(packed(job)), executor, workers)
        else:
            pool = Threads(job, cores) if is_parallel else Pool(job)
        stack.callback(pool.close)
        yield pool


def _in_order(pool: Pool, job: Job, trials: range) -> Iterator[tuple[range, Any]]:
    """Yield each block with its result. Few are in flight, so that trials cost no memory."""
    waiting: deque[tuple[range, Callable[[], Any]]] = deque()
    first = trials.start
    while first < trials.stop:
        # Blocks keep to one grid wherever a run starts, and so to whole chunks of SciPy's draws.
        end = first - first % job.size + job.size * pool.stride(trials.stop - first)
        block = range(first, min(end, trials.stop))
        for number in range(len(job.experiments)):
            waiting.append((block, pool.submit(number, block)))
            while len(waiting) > pool.in_flight:
                done, result = waiting.popleft()
                yield done, result()
        first = block.stop
    while waiting:
        done, result = waiting.popleft()
        yield done, result()


def run_experiments(
    experiments: Sequence[Experiment],
    work: Callable[[Experiment, range], Result],
    trials: int,
    runner: Any,
    progress: Progress,
) -> Iterator[tuple[int, str, Result]]:
    """Yield, for each block in order, its experiment's number and tier, and what `work` gave."""
    runner = replace(runner if isinstance(runner, Runner) else Runner(runner), progress=progress)
    experiments = runner.settled(experiments, trials)
    with closing(runner.rounds(experiments, work, range(trials))) as rounds:
        for _, results in rounds:
            for number, result in enumerate(results):
                yield number, str(experiments[number].engine), result
