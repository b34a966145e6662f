"""The report on how the first outcome of a trial turns into its last."""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..studies.results import tidy, with_axes
from . import style, wording
from .charts import numbered
from .contents import Contents, Plate
from .estimates import Estimates, capital, spaced

STEMS = ("transitions",)


def contents(result: xr.Dataset) -> Contents:
    """Return what to say and show about a transition table, swept or not."""
    result = with_axes(result, "first_outcome")
    frame, counts = tidy(result), result["successes"]
    rows = Estimates.of(frame)
    firsts = rows.settings["first_outcome"].map(spaced)
    rows = replace(rows, settings=rows.settings.assign(first_outcome=firsts))

    def shares(successes: xr.DataArray) -> Estimates:
        variables = {"successes": successes, "trials": result["trials"]}
        return Estimates.of(tidy(xr.Dataset(variables, attrs=result.attrs)))

    last = shares(counts.sum("first_outcome"))
    changed = (counts * (counts["first_outcome"] != counts["outcome"])).sum(counts.dims[-2:])
    changes = shares(changed.expand_dims(outcome=["a change of outcome"], axis=-1))
    answer = [*wording.answer(changes), wording.after("At the end", " ".join(wording.answer(last)))]
    tables = counts.values.reshape(-1, *counts.shape[-2:])
    if len(tables) == 1:
        answer += [
            wording.after(
                f"Starting from {firsts[row]} ({wording.counted(total, 'trial')})",
                wording.verdict(rows, row),
            )
            for row, total in enumerate(tables[0].sum(axis=1))
            if total
        ]
    subject = "The probability of each last outcome, given the first"
    return Contents(
        answer=answer,
        summary=last,
        tables=[
            wording.table(rows, f"{subject}. A dash means that no trial began that way."),
            wording.table(last, "The probability of each last outcome, whatever the first."),
        ],
        plates=[
            Plate(
                numbered("transitions", number, len(tables)),
                f"{subject}{setting and ', at '}{setting}. Counts of trials are in brackets.",
                partial(_heat_map, part, tables[number], setting),
            )
            for number, (setting, part) in enumerate(rows.split(["first_outcome"]))
        ],
        sheets=lambda: {"transitions": frame},
    )


def _heat_map(rows: Estimates, counts: np.ndarray, title: str) -> Figure:
    figure = style.new_figure(7.2, 4.4, title)
    ax = style.plain_axes(figure.add_subplot())
    style.heat_map(ax, rows.probability)
    for (row, column), share in np.ndenumerate(rows.probability):
        text = "–" if np.isnan(share) else f"{wording.percent(share)}\n({counts[row, column]:,})"
        colour = "white" if 0.27 < share < 0.78 else style.INK
        ax.text(column, row, text, color=colour, ha="center", va="center", fontsize=9)
    firsts = [style.label(capital(first), 12) for first in rows.settings["first_outcome"]]
    ax.set_xticks(range(len(rows.answers)), [style.label(last, 12) for last in rows.headings])
    ax.set_yticks(range(len(firsts)), firsts)
    ax.set(xlabel="Last outcome", ylabel="First outcome")
    style.probability_bar(figure, [ax], "Probability, given the first outcome")
    return figure
