"""The places where blocks run: this machine's threads or processes, an executor, or Dask."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..engine.teams import worker_count
from ..errors import InputError
from .experiment import Experiment
from .parcels import Parcel

# A task for another process should last this long, so that sending it costs next to nothing.
_SECONDS_A_TASK = 1.0


@dataclass(frozen=True)
class Job:
    """All that a worker needs, to run any block of `size` trials."""

    experiments: Sequence[Experiment]
    work: Callable[[Experiment, range], Any]
    size: int
    join: Callable[[Sequence[Any]], Any] | None

    def __call__(self, number: int, trials: range) -> Any:
        """Return the result of one block of an experiment, or of several joined."""
        starts = range(trials.start - trials.start % self.size, trials.stop, self.size)
        blocks = [range(max(at, trials.start), min(at + self.size, trials.stop)) for at in starts]
        results = [self.work(self.experiments[number], block) for block in blocks]
        return self.join(results) if self.join else results[0]


class Pool:
    """Runs each block in this thread, when its result is asked for."""

    #: How many tasks to hand over before waiting for the first.
    in_flight = 0

    def __init__(self, job: Job) -> None:
        self.job = job

    def stride(self, trials_left: int) -> int:
        """Return how many blocks the next task should hold."""
        return 1

    def submit(self, number: int, trials: range) -> Callable[[], Any]:
        """Start a task, and return the function that waits for its result."""
        return partial(self.job, number, trials)

    def close(self) -> None:
        """Drop the tasks that are left. After an error or Ctrl-C, they are of no use."""


class Threads(Pool):
    """Kernels release the GIL. A run that fills the cores by itself, or holds it, goes alone."""

    def __init__(self, job: Job, workers: int) -> None:
        self.job, self.in_flight, self._threads = job, 2 * workers, ThreadPoolExecutor(workers)

    def submit(self, number: int, trials: range) -> Callable[[], Any]:
        experiment = self.job.experiments[number]
        if experiment.shares_each_run or experiment.engine == "python":
            return super().submit(number, trials)
        return self._threads.submit(self.job, number, trials).result

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class Distant(Pool):
    """Sends tasks to other processes, each with the job. A process unpacks it only once."""

    def __init__(self, job: Job, parcel: Parcel, executor: Any, workers: int | None) -> None:
        self.job, self._executor, self._workers = job, executor, workers
        self._parcel: Any = parcel
        self._futures: set[Any] = set()
        self._seconds_a_block: dict[int, float] = {}
        self._stride = 1

    @property
    def in_flight(self) -> int:  # type: ignore[override]
        return 2 * worker_count(self._workers)

    def stride(self, trials_left: int) -> int:
        if self.job.join and self._seconds_a_block:
            worthwhile = _SECONDS_A_TASK / max(self._seconds_a_block.values())
            # Towards the end tasks shrink, so that all workers finish together.
            fair = trials_left * len(self.job.experiments) / (self.job.size * self.in_flight)
            self._stride = max(1, int(min(worthwhile, fair, 2 * self._stride)))
        return self._stride

    def submit(self, number: int, trials: range) -> Callable[[], Any]:
        future = self._send(number, trials)
        self._futures.add(future)

        def result() -> Any:
            seconds, found = future.result()
            self._futures.discard(future)
            self._seconds_a_block[number] = seconds * self.job.size / len(trials)
            return found

        return result

    def _send(self, number: int, trials: range) -> Any:
        return self._executor.submit(run_block, self._parcel, number, trials)

    def close(self) -> None:
        for future in self._futures:
            future.cancel()


class Dask(Distant):
    """The job is one task that all blocks depend on, so each worker fetches it once.

    Unlike scattered data, a task's result is made again if every worker that held it is lost.
    """

    def __init__(self, job: Job, parcel: Parcel, executor: Any, workers: int | None) -> None:
        super().__init__(job, parcel, executor, workers)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._parcel = executor.submit(_as_it_is, parcel, key=f"study-{parcel.name}")
        self._threads, self._asked_at = 1, -math.inf

    @property
    def in_flight(self) -> int:  # type: ignore[override]
        if time.monotonic() > self._asked_at + 1:  # workers come and go
            self._threads = max(1, sum(self._executor.nthreads().values()))
            self._asked_at = time.monotonic()
        return self._workers or 3 * self._threads

    def _send(self, number: int, trials: range) -> Any:
        return self._executor.submit(run_block, self._parcel, number, trials, pure=False)

    def close(self) -> None:
        for future in (*self._futures, self._parcel):
            future.release()


def run_block(parcel: Parcel, number: int, trials: range) -> tuple[float, Any]:
    """Run a task in a worker. Return the seconds that it took, and its result."""
    job = parcel.opened()
    began = time.perf_counter()
    result = job(number, trials)
    return max(time.perf_counter() - began, 1e-6), result


def _as_it_is(parcel: Parcel) -> Parcel:
    return parcel


def check_executor(executor: Any) -> None:
    """Refuse what cannot run blocks."""
    if not (isinstance(executor, Executor) or is_dask(executor)):
        raise InputError(
            f"executor is {executor!r:.60}; give a Dask Client, such as Client(address) or "
            "Client(cluster), or a concurrent.futures.Executor."
        )


def is_dask(executor: Any) -> bool:
    """Say whether this is a Dask `Client`, without importing Dask."""
    return hasattr(executor, "submit") and hasattr(executor, "nthreads")
