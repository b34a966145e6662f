"""Fits stakeholders to their survey, beside the baselines that say what the fit is worth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..engine.columns import Floats
from ..errors import InputError
from ..measures.distances import distribution_loss
from ..survey.survey import Survey
from . import comparison, grounds
from .design import Design
from .experiment import Experiment
from .fits import Fit, split
from .runner import Progress
from .search import Point, Search, edge, opinions_at, range_of, steps_up_to, with_inputs, with_steps
from .sweeps import Swept, input_and_node

WITH, WITHOUT, STEP_0, NORMAL = "with T", "without T", "step 0", "plain normal"
IN_SAMPLE, HELD_OUT = SCORINGS = "in sample", "cross-validated"
CONFIDENCE = 0.95

#: The paper's grid. Its α runs up to the bound at which the largest step is 0.2.
GRID: Mapping[str, Sequence[float]] = {
    "distance_decay": [1, 2, 3],
    "largest_step": [step / 50 for step in range(1, 11)],
    "start_mean": [20, 30, 40],
    "start_sd": [10, 15],
}
_NO_TENDENCY = {"tendency_as": "none"}
_NOISE_RESAMPLES = 1000


def calibrate(
    design: Design,
    trials: int,
    folds: int,
    resamples: int,
    named: bool,
    workers: int,
    progress: Progress,
) -> xr.Dataset:
    """Search a design with and without the tendency T, and score the winners and the baselines.

    Returns
    -------
    xarray.Dataset
        ``fit_loss``, by fit and scoring, is exact and comes from fresh trials: those numbered
        from `trials` on. ``gain``, ``gain_low`` and ``gain_high`` say how much lower it is with T.
        ``survey_noise`` is the mean loss of the survey's resamples. ``best_steps`` and the like
        give each search's winner, and ``edge`` the ends of the grid that it lies on. ``loss``,
        ``loss_without_tendency`` and ``as_good`` (as the best) cover the whole grid.

    Notes
    -----
    To cross-validate, each fold's respondents are held out of the Bayesian network, its tables,
    the choice of setting, and the plain normal's mean and sd. They stay in the community, with
    the T that their attributes predict, and each is scored against that fold's simulation (see
    `Fit`). Pooling the folds first would not do: a model that only repeats the answers it was
    given would then have no loss. The grid is not run again for each fold, so the curves from
    which a fold picks its setting were made with everyone's T, which favours T a little.
    """
    survey = _survey_of(design)
    first, *elsewhere = (experiment.setup for experiment in design.experiments())
    if any(set(other.nodes) != set(first.nodes) for other in elsewhere):
        raise InputError("calibrate needs the same people in every network of the sweep.")
    has_own_start = bool(first.given & {"start", "views"})
    settled = first.given | (comparison.START.keys() if has_own_start else set())
    design = _on_grid(design if named else _without_names(design), settled)
    people = grounds.people(survey, first.example)
    answers = survey.opinions[survey.opinions.index.isin(first.nodes)].dropna()
    if len(answers) < max(folds, 3):
        raise InputError(
            f"{len(answers)} of the network's agents have an opinion in the survey; {folds} folds "
            f"need at least {max(folds, 3)}."
        )
    if has_own_start and _starts_at_answers(design.experiments()[0], answers):
        raise InputError(
            "The first opinions are the survey's own answers, so a fit to them would mean nothing; "
            "leave out opinion and views, or take them from an earlier survey."
        )
    observed, rng = answers.to_numpy(), np.random.default_rng(design.seed)
    held_outs = split(len(observed), folds, rng)
    resampled = rng.choice(observed, (_NOISE_RESAMPLES, len(observed)))
    stages = _stages(progress, trials, [0.4, 0.4, 0.1, 0.1])
    searches = {
        WITH: Search.run(design, trials, workers, stages[0]),
        WITHOUT: Search.run(_without_tendency(design), trials, workers, stages[1]),
    }
    models = _Models(searches, range(trials, 2 * trials), workers, rng)

    everyone = np.ones(len(observed), bool)
    scored: dict[str, list[Any]] = {IN_SAMPLE: [(everyone, models.fitted_to(observed))]}
    scored[HELD_OUT] = []
    for fold, held_out in enumerate(held_outs):
        others = survey.subset(survey.scores.index.drop(answers.index[held_out]).tolist())
        tendency = others.tendency(people)
        scored[HELD_OUT].append((held_out, models.fitted_to(observed[~held_out], tendency)))
        stages[2](fold + 1, folds)

    winners = {fit: models.winner(fit, observed) for fit in searches}
    (experiment,) = winners[WITH].experiments()
    restarted = with_inputs(winners[WITH], {} if has_own_start else comparison.START)
    pair = {WITH: restarted, WITHOUT: with_inputs(restarted, _NO_TENDENCY)}
    parts = [
        _losses(observed, scored, resampled),
        _surfaces(searches, models.best(WITH, observed), observed, resampled),
        _winners(design, {fit: models.point(fit, observed) for fit in (*searches, STEP_0)}),
        comparison.against_survey(winners, observed, max(design.horizons), models.trials, workers),
        comparison.densities(pair, trials, workers),
        grounds.of_survey(survey, resamples, design.seed),
        grounds.of_community(experiment, survey, named),
    ]
    stages[3](1, 1)
    attributes = {
        "kind": "calibration",
        "engine": ", ".join(sorted(searches[WITH].tiers | searches[WITHOUT].tiers)),
        "confidence": CONFIDENCE,
        "respondents": len(observed),
        "respondents_not_scored": len(survey.scores) - len(observed),
        "respondents_are": "named" if named else "numbered",
        "folds": folds,
        "resamples": resamples,
    }
    result = xr.merge(parts, join="exact", compat="identical").assign(trials=trials)
    return result.assign_attrs(attributes | design.attributes(experiment.setup))


def best_setting(result: xr.Dataset, searched: str = WITH) -> Point:
    """Return the setting that a search of a calibration found best, as `sel` takes it."""
    at = result.sel(searched=searched)
    return {name: at[f"best_{name}"].item() for name in result["setting"].values.tolist()}


@dataclass(frozen=True)
class _Models:
    """Fits the model and each baseline to some opinions, and draws from them afresh."""

    searches: Mapping[str, Search]
    trials: range
    workers: int
    rng: np.random.Generator
    _baselines: dict[tuple[str, int], Floats] = field(default_factory=dict)

    def _search(self, fit: str) -> Search:
        return self.searches[WITH if fit == STEP_0 else fit]

    def best(self, fit: str, observed: Floats) -> int:
        search = self._search(fit)
        return search.best(observed, (search.steps == 0) == (fit == STEP_0))

    def point(self, fit: str, observed: Floats) -> Point:
        return self._search(fit).point(self.best(fit, observed))

    def winner(self, fit: str, observed: Floats) -> Design:
        return self._search(fit).design.at(self.point(fit, observed))

    def fitted_to(self, observed: Floats, tendency: Any = None) -> dict[str, Floats]:
        """Return each one's opinions by trial and agent, with this tendency if one is given."""
        design = self.winner(WITH, observed)
        design = design if tendency is None else with_inputs(design, {"tendency": tendency})
        drawn = {WITH: opinions_at(design, self.trials, self.workers)[0]}
        for fit in WITHOUT, STEP_0:  # these ignore T, and folds often pick the same setting
            key = fit, self.best(fit, observed)
            if key not in self._baselines:
                winner = self.winner(fit, observed)
                self._baselines[key] = opinions_at(winner, self.trials, self.workers)[0]
            drawn[fit] = self._baselines[key]
        normal = self.rng.normal(observed.mean(), observed.std(ddof=1), drawn[WITH].shape)
        return drawn | {NORMAL: normal.clip(*range_of(design))}


def _survey_of(design: Design) -> Survey:
    survey = design.arguments.get("tendency")
    if not isinstance(survey, Survey) or "tendency" in design.swept:
        raise InputError(
            "calibrate fits stakeholders to one survey's answers, so the study needs it: "
            "Study(Stakeholder, ties, tendency=survey)."
        )
    uses = design.swept.get("tendency_as")
    if "none" in (uses.values if uses else [design.arguments.get("tendency_as")]):
        raise InputError('calibrate runs the model without T too; leave out tendency_as="none".')
    if max(design.horizons) == 0:
        raise InputError("calibrate compares the meetings with step 0; steps must be 1 or more.")
    return survey


def _starts_at_answers(experiment: Experiment, answers: pd.Series) -> bool:
    model = next(experiment.models(0))
    followers = answers[model.values("leader")[answers.index] == 0]
    return followers.nunique() > 1 and np.allclose(model.opinions[followers.index], followers)


def _on_grid(design: Design, settled: set[str]) -> Design:
    """Add the paper's grid for what the study leaves open, and the steps to look at."""
    grid = design.sweep({name: values for name, values in GRID.items() if name not in settled})
    is_swept = "steps" in design.swept
    steps = sorted({0, *design.horizons}) if is_swept else steps_up_to(design.horizons[0])
    return with_steps(grid, steps)


def _without_tendency(design: Design) -> Design:
    if "tendency_as" in design.swept:
        return replace(design, swept={**design.swept, "tendency_as": Swept(["none"], ["none"])})
    return with_inputs(design, _NO_TENDENCY)


def _without_names(design: Design) -> Design:
    """Relabel the sweeps that name respondents, since labels are stored."""
    for name in design.swept:
        if input_and_node(name)[1] is not None:
            raise InputError(
                f"The sweep of {name} names a respondent; say name_respondents=True to allow it."
            )
    if "leaders" not in design.swept:
        return design
    choices = design.swept["leaders"].values
    numbered = Swept([f"choice {at + 1}" for at in range(len(choices))], choices)
    return replace(design, swept={**design.swept, "leaders": numbered})


def _stages(progress: Progress, trials: int, shares: list[float]) -> list[Callable[..., None]]:
    """Return a reporter for each stage, which together count up to the trials."""
    ends = np.r_[0, np.cumsum(shares)]

    def stage(at: int) -> Callable[..., None]:
        def report(done: int, total: int) -> None:
            if progress:
                progress(round(trials * (ends[at] + shares[at] * done / total)), trials)

        return report

    return [stage(at) for at in range(len(shares))]


def _losses(observed: Floats, scored: Mapping[str, list[Any]], resampled: Floats) -> xr.Dataset:
    """Return each fit's loss, the gain of T over it, and the survey's noise."""
    names, rows = [WITH, WITHOUT, STEP_0, NORMAL], []
    for parts in scored.values():
        fits = [Fit.of(observed, ((held, drawn[fit]) for held, drawn in parts)) for fit in names]
        rows.append([(fit.loss, *fits[0].gain_over(fit, CONFIDENCE)) for fit in fits])
    columns = zip(("fit_loss", "gain", "gain_low", "gain_high"), np.transpose(rows), strict=True)
    noise = [distribution_loss(observed, resample) for resample in resampled]
    return xr.Dataset(
        {name: (("fit", "scoring"), values) for name, values in columns},
        {"fit": names, "scoring": list(scored)},
    ).assign(survey_noise=np.mean(noise), survey_noise_high=np.quantile(noise, CONFIDENCE))


def _surfaces(
    searches: Mapping[str, Search], best: int, observed: Floats, resampled: Floats
) -> xr.Dataset:
    search, without = searches[WITH], searches[WITHOUT]
    baseline = without.arranged(without.losses(observed))
    variables = {
        "loss": search.arranged(search.losses(observed)),
        "loss_without_tendency": baseline.isel(tendency_as=0, missing_dims="ignore"),
        "as_good": search.arranged(search.as_good_as(best, observed, resampled, CONFIDENCE)),
    }
    return xr.Dataset(variables, search.design.coordinates())


def _winners(design: Design, points: Mapping[str, Point]) -> xr.Dataset:
    """Return each search's best setting, and the edges of the grid that it lies on."""
    axes = design.coordinates() | {"steps": [step for step in design.horizons if step]}
    edges = [
        [edge(point, name, axes[name]) if fit != STEP_0 else "" for name in axes]
        for fit, point in points.items()
    ]
    bests = {f"best_{name}": ("searched", [one[name] for one in points.values()]) for name in axes}
    return xr.Dataset(
        bests | {"edge": (("searched", "setting"), edges)},
        {"searched": list(points), "setting": list(axes)},
    )
