"""The ``opinion-abm`` command.

Importing the models takes seconds, so each command imports what it needs, and help needs none.
"""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .errors import InputError, RuleError

if TYPE_CHECKING:
    from rich.console import Console
    from xarray import Dataset

    from .files.jobs import Job
    from .files.outputs import Output

app = typer.Typer(
    help="Opinion dynamics: how likely is each outcome?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def run(
    scenarios: Annotated[
        list[str],
        typer.Argument(metavar="SCENARIO", help="TOML files, or names of bundled scenarios."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where to write the result and its report.")
    ],
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Run this many trials.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Use this seed.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Override a key, such as steps=100 or network.agents=50. May be repeated.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use this many cores, not all.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace whatever is in the way in FOLDER.")
    ] = False,
) -> None:
    """Run scenarios, and write their results and reports.

    Several scenarios each get a subfolder, and one report compares them.
    """
    with _messages():
        from .files.scenarios import parse_change
        from .plots.report import KINDS, overview, report
        from .studies.store import save

        options = [(key, n) for key, n in (("trials", trials), ("rng", seed)) if n is not None]
        out = out.expanduser()
        plan = _plan(scenarios, [*map(parse_change, changes or ()), *options], out, overwrite)
        results = {}
        for job, output in plan:
            result = results[output.folder.name] = _with_progress(job, workers)
            if not overwrite:
                output.check_same(result)
            save(result, output.result, overwrite=True)
            page = report(result, output.folder)
            answer = KINDS[result.attrs["kind"]].contents(result).answer
            _console().print(f"{job.title} (seed {job.study.seed})", style="bold")
            _console().print(*answer, sep="\n", end="\n\n")
        if len(plan) > 1:
            page = overview(results, out)
        _console().print(f"Report: {page}")


@app.command()
def init(
    survey: Annotated[
        Path, typer.Argument(metavar="SURVEY", help="A CSV, Excel, SPSS or Stata file.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write. By default, SURVEY's name with .toml."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text's encoding, such as cp1252.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read.")] = None,
    header_rows: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many rows the header takes.")
    ] = None,
) -> None:
    """Draft a scenario from a survey's columns, for you to finish. It never overwrites a file."""
    with _messages():
        from .files.drafts import write_draft

        out = (out or Path(f"{survey.stem}.toml")).expanduser()
        options = {"encoding": encoding, "sheet": sheet, "header_rows": header_rows}
        reading = {key: value for key, value in options.items() if value is not None}
        write_draft(survey.expanduser(), out, **reading)
        _console().print(f"Wrote {out}. Check its guesses, and name the file of ties in it.")


@app.command("list")
def list_() -> None:
    """Show the agent types, their inputs and measures, and the bundled scenarios."""
    with _messages():
        from rich.table import Table

        from .files.names import agent_types
        from .files.scenarios import bundled, read_scenario

        console = _console()
        for name, agent_type in agent_types().items():
            console.print(f"{name}: {_summary(agent_type)}", style="bold")
            traits = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
            traits.add_column(no_wrap=True)
            for row in _inputs_and_measures(agent_type):
                traits.add_row(*row)
            console.print(traits, "", soft_wrap=False)
        paths = bundled()
        for folder in {path.parent for path in paths.values()}:
            console.print(f"Bundled scenarios, in {folder}", style="bold")
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(no_wrap=True)
        for name, path in paths.items():
            table.add_row(name, read_scenario(path).outline().title)
        console.print(table, soft_wrap=False)


def _inputs_and_measures(agent_type: Any) -> Iterator[tuple[str, str, str]]:
    """Yield the name of each, what kind of value it is, and what it means."""
    from .agents.traits import Grid, Schedule, Setting
    from .sampling.sources import describe

    for name, one in agent_type.declared.items():
        is_flag = isinstance(one.default, bool)
        kind = "true or false" if is_flag else one.allowed
        if one.over:
            kind = f"a row over {one.over}, {kind}"
        elif isinstance(one, Grid):
            kind = f"a count, or points {kind}" if one.span else "a count, or names"
        elif isinstance(one, Schedule):
            kind = f"{kind} for each step"
        if isinstance(one, Setting):
            kind = f"shared: {kind}"
        if isinstance(one.default, float):
            kind += f"; default {one.default:.3g}"
        elif one.default is not None and not one.over:
            kind += (
                f"; default {describe(one.default).lower() if is_flag else describe(one.default)}"
            )
        yield name, kind, one.doc
    for name, expand in agent_type.shorthands.items():
        yield name, "shorthand", _summary(expand)
    for name in agent_type.measures:
        yield name, "measured", _summary(getattr(agent_type, name).fget)


def _summary(documented: Any) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


def _plan(
    names: list[str], changes: list[tuple[str, Any]], out: Path, overwrite: bool
) -> list[tuple["Job", "Output"]]:
    """Check every scenario and every folder, so that no fault waits behind a long run."""
    from .files.jobs import prepare
    from .files.outputs import Output
    from .files.scenarios import read_scenario
    from .plots.report import in_the_way

    def output_in(folder: Path) -> Output:
        output = Output(folder)
        output.check_writable()
        return output

    scenarios = [read_scenario(name, changes) for name in names]
    several = len(scenarios) > 1
    stems = [scenario.path.stem.casefold() for scenario in scenarios]
    for stem in stems:
        if stems.count(stem) > 1:
            raise InputError(f"Two scenarios are called {stem}, and would share a subfolder.")
    plan = []
    for scenario in scenarios:
        output = output_in(out / scenario.path.stem if several else out)
        job = prepare(scenario, seed=None if overwrite else output.earlier_seed())
        if not overwrite:
            output.check_free(job.identity, in_the_way(output.folder, scenario.analysis))
        plan.append((job, output))
    if several and not overwrite:
        output_in(out).check_free(None, in_the_way(out, "overview"))
    # The first makes its own checks in a moment, when it runs.
    for job, _ in plan[1:]:
        job.check()
    return plan


def _with_progress(job: "Job", workers: int | None) -> "Dataset":
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=_console(stderr=True),
    )
    with ExitStack() as shown:

        def advance(done: int, total: int) -> None:
            # The first call comes after the checks, so a refusal stands alone.
            if not bar.task_ids:
                shown.enter_context(bar).add_task(job.title, total=total)
            bar.update(bar.task_ids[0], completed=done)

        return job.run(workers=workers, progress=advance)


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    # Users' titles and the names of TOML tables hold brackets, which are not markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def _messages() -> Iterator[None]:
    """Show warnings and expected errors as plain messages."""

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        _console(stderr=True).print(f"Warning: {message}", style="yellow")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            yield
    except (InputError, RuleError, OSError, MemoryError) as error:
        _console(stderr=True).print(f"Error: {str(error) or 'Memory ran out.'}", style="red")
        raise typer.Exit(1) from error
