"""A survey's transition table, to set beside that of the trials."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..errors import InputError
from ..measures.outcomes import Classifier
from ..survey.waves import Waves


def observed_counts(
    observed: Any, labels: Mapping[str, list[str]], classifier: Classifier
) -> dict[str, xr.Variable]:
    """Return the variable `observed` of a result with these labels, unless there is none."""
    if observed is None:
        return {}
    table = observed.transitions(classifier) if isinstance(observed, Waves) else observed
    rows, columns = labels.values()
    if not isinstance(table, pd.DataFrame) or {*table.index} | {*table.columns} != {*rows}:
        raise InputError(
            "observed must be Waves, or a table of counts whose rows and columns are "
            f"{', '.join(rows)}."
        )
    counts = table.reindex(index=rows, columns=columns).apply(pd.to_numeric, errors="coerce").values
    if not ((counts >= 0) & (counts % 1 == 0)).all() or not counts.any():
        raise InputError("observed needs a count in every cell, and at least one pair of waves.")
    return {"observed": xr.Variable(list(labels), counts.astype(np.int64))}
