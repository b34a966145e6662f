"""The report on how likely each outcome, or a yes to each question, is."""

import xarray as xr

from ..studies.results import tidy, with_axes
from . import wording
from .charts import charts
from .contents import Contents
from .estimates import Estimates

STEMS = ("likelihood",)


def contents(result: xr.Dataset) -> Contents:
    """Return what to say and show about a likelihood, swept or not."""
    frame = tidy(with_axes(result))
    estimates = Estimates.of(frame)
    subject = f"The probability of {'each outcome' if estimates.outcomes else 'a yes'}"
    return Contents(
        answer=wording.answer(estimates),
        summary=estimates,
        tables=[wording.table(estimates, f"{subject}.")],
        plates=charts(estimates, "likelihood", subject),
        sheets=lambda: {"likelihood": frame},
    )
