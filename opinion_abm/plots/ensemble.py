"""The report on an ensemble of any agent type, with what `learners` adds for theirs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from ..measures.averages import mean_of_agents, share_of_agents
from ..studies.ensembles import Ensemble
from ..studies.learning import holds_learners
from ..studies.recorded import Recorded
from . import ensemble_figures, learners, wording
from .charts import charts, numbered
from .contents import Contents, Plate
from .estimates import Estimates, capital, spaced

STEMS = (
    *("summary", "trials", "agents", "distributions", "rows", "paths", "shares", "means"),
    *learners.STEMS,
)
CONFIDENCE = 0.95

# Writing a longer table as text takes minutes, and the stored result holds it.
MOST_SHEET_ROWS = 250_000
# An overview has a row for each setting of each result.
MOST_COMPARED = 12

_NOTE = (
    "The agents of one trial are not independent, so intervals count trials. A share of agents "
    "has Wilson's interval at the size that the spread between trials supports, a mean has "
    "Student's, and a single trial gives neither."
)


def contents(result: xr.Dataset) -> Contents:
    """Return what to say and show about an ensemble, swept or not."""
    seen = Recorded.of(result)
    general = _general(seen)
    whole = learners.added_to(general, seen, CONFIDENCE) if holds_learners(seen) else general
    if len(whole.summary) > MOST_COMPARED:
        whole = replace(whole, summary=whole.summary.take([]))
    return whole


def _general(seen: Recorded) -> Contents:
    end = seen.at_end()
    frame = _summary(seen)
    final = _summary(end) if seen.has_history else frame
    flags = {name: capital(spaced(name)) for name in seen.flags}
    shares = _estimates(final, flags, "Share of agents", True)
    means = _estimates(final, {name: capital(spaced(name)) for name in seen.numbers}, "Mean", False)
    # What is the same for everyone is an input, which the report states already.
    telling = [name for name in seen.numbers if ensemble_figures.varies(end[name])]
    answer = [
        wording.span(estimates, column, subject.format(words.lower()))
        for estimates, subject, names in (
            (shares, "the share of agents with a yes for “{}”", seen.flags),
            (means, "the mean of the agents' {}", telling or seen.numbers[:1]),
        )
        for column, words in enumerate(estimates.answers)
        if words in [capital(spaced(name)) for name in names]
    ]
    tables = {"The share of agents with a yes": shares, "The mean over agents and trials": means}
    sizes = {"trials": seen["steps_run"].size, "agents": seen["steps_run"].size * seen.agents}
    sheets = [name for name, size in sizes.items() if size <= MOST_SHEET_ROWS]
    notes = [
        f"The table of {name} has {size:,} rows, too many for a CSV file. In Python it is "
        f'Ensemble(load("results.nc")).{name}.'
        for name, size in sizes.items()
        if name not in sheets
    ]
    if not (seen.flags or seen.numbers):
        sheets = [name for name in sheets if name != "agents"]
    return Contents(
        answer=answer
        or [f"The ensemble holds each agent's {wording.listed(seen.rows or seen.numbers)}."],
        summary=shares,
        tables=[
            wording.table(estimates, f"{caption}, at the end.", "Recorded")
            for caption, estimates in tables.items()
            if estimates.answers
        ],
        plates=[*ensemble_figures.plates(seen), *_over_settings(seen, frame, flags)],
        sheets=lambda: {"summary": frame} | {n: getattr(Ensemble(seen.data), n) for n in sheets},
        notes=[_NOTE, *notes],
    )


def _summary(seen: Recorded) -> pd.DataFrame:
    """Return the share of agents with each yes, and the mean of each number."""
    found = {name: share_of_agents(seen[name], CONFIDENCE) for name in seen.flags}
    found |= {name: mean_of_agents(seen[name], CONFIDENCE) for name in seen.numbers}
    return seen.frame(found, "recorded")


def _estimates(
    frame: pd.DataFrame, names: dict[str, str], quantity: str, is_share: bool
) -> Estimates:
    if frame.empty:
        return Estimates(pd.DataFrame(), [], False, *np.empty((3, 0, 0)))
    return Estimates.of_statistics(frame, names, quantity, is_share)


def _over_settings(seen: Recorded, frame: pd.DataFrame, flags: dict[str, str]) -> list[Plate]:
    """Chart the shares, and each mean that a sweep moves."""
    shares = _estimates(frame, flags, "Share of agents", True)
    plates = charts(shares, "shares", "The share of agents with a yes")
    moved = []
    for name in seen.numbers:
        words = f"Mean {spaced(name)}"
        means = _estimates(frame, {name: words}, words, False)
        if name not in learners.CHARTED and ensemble_figures.varies(means.probability):
            moved.append(means)
    for number, means in enumerate(moved):
        plates += charts(means, numbered("means", number, len(moved)), means.quantity)
    return plates
