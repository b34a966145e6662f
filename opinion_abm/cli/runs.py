"""What ``opinion-abm run`` does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer
import xarray as xr

from ..errors import InputError
from ..files.jobs import Job, prepare
from ..files.outputs import Output
from ..files.scenarios import read_scenario
from ..plots.report import KINDS, in_the_way, overview, report
from ..studies.checkpoints import PLANNED, trials_in
from .bar import progress_bar
from .terminal import console

_INTERRUPTED = 130


def run_scenarios(
    names: list[str],
    changes: list[tuple[str, Any]],
    out: Path,
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Run each scenario from where its folder left off, and write the reports."""
    plan, results = _plan(names, changes, out, overwrite), {}
    with ExitStack() as stack:
        executor = stack.enter_context(_client(scheduler)) if scheduler else None
        for folder in {out, *(output.folder for _, output in plan)}:
            stack.enter_context(Output(folder).checkpoint().locked())
        for job, output in plan:
            result = results[output.folder.name] = _run(job, output, workers, executor)
            output.check_still_free(in_the_way(output.folder, job.scenario.analysis))
            page = report(result, output.folder)
            answer = KINDS[result.attrs["kind"]].contents(result).answer
            console().print(f"{job.title} (seed {job.study.seed})", style="bold")
            console().print(*answer, sep="\n", end="\n\n")
        if len(plan) > 1:
            Output(out, overwrite).check_still_free(in_the_way(out, "overview"))
            page = overview(results, out)
    console().print(f"Report: {page}")


def _plan(
    names: list[str], changes: list[tuple[str, Any]], out: Path, overwrite: bool
) -> list[tuple[Job, Output]]:
    """Check every scenario and every folder, so that no fault waits behind a long run."""

    def output_in(folder: Path, is_begun: bool = False) -> Output:
        output = Output(folder, overwrite, is_begun)
        output.check_writable()
        return output

    scenarios = [read_scenario(name, changes) for name in names]
    several = len(scenarios) > 1
    stems = [scenario.path.stem.casefold() for scenario in scenarios]
    for stem in stems:
        if stems.count(stem) > 1:
            raise InputError(f"Two scenarios are called {stem}, and would share a subfolder.")
    folders = [out / scenario.path.stem if several else out for scenario in scenarios]
    # Repeating a stopped command must not throw away the scenarios that it had finished.
    unfinished = [overwrite and output_in(one).checkpoint().seed() is not None for one in folders]
    plan = []
    for number, scenario in enumerate(scenarios):
        output = output_in(folders[number], is_begun=any(unfinished[number + 1 :]))
        job = prepare(scenario, seed=output.checkpoint().seed())
        output.check_free(job, in_the_way(output.folder, scenario.analysis))
        plan.append((job, output))
    if several:
        output_in(out).check_free(None, in_the_way(out, "overview"))
    for job, _ in plan:
        job.check()
    return plan


def _run(job: Job, output: Output, workers: int | None, executor: Any) -> xr.Dataset:
    checkpoint = output.checkpoint(job)
    try:
        with progress_bar(job.title) as progress:
            return job.run(
                workers=workers, executor=executor, checkpoint=checkpoint, progress=progress
            )
    except KeyboardInterrupt:
        kept, words = checkpoint.stored(), "Stopped before anything could be kept."
        if kept is not None and kept.attrs.get("identity") == job.identity:
            planned = f" of {kept.attrs[PLANNED]:,}" if PLANNED in kept.attrs else ""
            words = (
                f"Stopped. {checkpoint.path} holds {trials_in(kept):,}{planned} trials; "
                "the same command goes on from there."
            )
        console(stderr=True).print(words)
        raise typer.Exit(_INTERRUPTED) from None


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask; install it with pip install "opinion-abm[cluster]".'
        ) from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}; give the address that `dask scheduler` "
            "printed, such as tcp://node1:8786."
        ) from error
    with client:
        if not client.nthreads():
            console(stderr=True).print(f"The scheduler at {address} has no workers yet; waiting.")
        yield client
