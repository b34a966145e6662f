"""A scenario made ready to run: its `Study`, its analysis and the identity of its result."""

import hashlib
import json
import secrets
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import tomli_w
import xarray as xr

from ..errors import InputError, unknown, whole_number
from ..studies.results import as_dataset
from ..studies.runner import Running
from ..studies.study import Study
from ..survey.survey import Survey
from .arguments import Arguments, columns_of, has_own_labels
from .keywords import checked, keywords_of, within
from .names import Folder
from .populations import People, dataset
from .questionnaires import survey_of
from .scenarios import ANALYSES, Outline, Scenario
from .sweeps import axis_of
from .tables import read_table

_WORDS_ONLY = ("title", "description")
_HOW_MANY = ("trials", "precision", "confidence")


class _ChecksPassed(Exception):
    """Ends an analysis at its first report of progress, which comes before any trial."""


@dataclass(frozen=True)
class Job:
    """A scenario with its seed settled, its files read and its `Study` built."""

    scenario: Scenario
    study: Study
    keywords: dict[str, Any]
    folder: Folder
    #: The same for two jobs only if their settings, their files and their rule are. The number
    #: of trials may differ.
    identity: str

    @property
    def title(self) -> str:
        """The scenario's title, or else its file's name."""
        return self.scenario.settings.get("title") or self.scenario.path.stem

    def check(self) -> None:
        """Make the analysis's own checks, and run no trial."""

        def stop(done: int, total: int) -> None:
            raise _ChecksPassed

        with suppress(_ChecksPassed):
            self.run(progress=stop)

    @property
    def attributes(self) -> dict[str, str]:
        """What the result says about its scenario."""
        text = self.scenario.text
        takes_names = "name_respondents" in ANALYSES[self.scenario.analysis]
        if takes_names and not self.keywords.get("name_respondents"):
            text = _without_people(text, {str(node) for node in self.study.nodes})
        return {
            "title": self.title,
            "description": self.scenario.settings.get("description", "").strip(),
            "scenario": text,
            "identity": self.identity,
        }

    def run(self, **running: Unpack[Running]) -> xr.Dataset:
        """Run the analysis, and return its result with the scenario among its attrs."""
        analysis = getattr(self.study, self.scenario.analysis)
        with within(self.scenario.path.name), self.folder.blamed():
            result = analysis(**self.keywords, **running)
        return as_dataset(result).assign_attrs(self.attributes)


def _without_people(text: str, people: set[str]) -> str:
    """Return a scenario without its leaders, and without inputs that are given person by person."""
    settings, dropped = tomllib.loads(text), []
    for table in settings, settings.get("inputs", {}), settings.get("sweep", {}):
        for key, value in list(table.items()):
            if key == "leaders" or (isinstance(value, dict) and people <= value.keys()):
                dropped.append(key)
                del table[key]
    note = f"# Left out, as they name respondents: {', '.join(dropped)}. Add them before running.\n"
    return note + tomli_w.dumps(settings) if dropped else text


def prepare(scenario: Scenario, seed: int | None = None, folder: Folder | None = None) -> Job:
    """Import what a scenario names, read its files and check all that `Study` can.

    A scenario with no seed of its own gets `seed`, or else a drawn one.
    """
    folder = folder or Folder(scenario.path.parent)
    with within(scenario.path.name), folder.blamed():
        # A drawn seed is kept short enough to type.
        seed = secrets.randbits(32) if seed is None else seed
        seed = whole_number("rng", scenario.settings.get("rng", seed), 0)
        scenario = scenario.changed([("rng", seed)])
        outline, analysis = scenario.outline(), scenario.analysis
        agent_type = folder.agent_type(outline.agent_type)
        _check_places(scenario, agent_type)
        given = {key: value for key, value in scenario.settings.items() if key != analysis}
        for key in {*Outline.model_fields} - {"network", "population"}:
            given.pop(key, None)
        for key in given.keys() & outline.inputs.keys():
            raise InputError(f"{key} is given both above the first table and under [inputs].")
        given |= outline.inputs
        axes = {key: axis_of(key, values) for key, values in outline.sweep.items()}
        survey, people = _survey(folder, outline, agent_type, given, axes)
        people = people or _people(folder, outline, agent_type, given, axes)
        arguments = Arguments(folder, agent_type, people, seed, survey)
        study = _study(arguments, given, axes)
        with within(f"[{analysis}]"):
            for key in scenario.settings[analysis].keys() - {*ANALYSES[analysis]}:
                raise unknown("key", key, ANALYSES[analysis])
            keys = checked(getattr(Study, analysis), scenario.settings[analysis], ["self"])
            keywords = {key: arguments.of_analysis(key, value) for key, value in keys.items()}
    return Job(scenario, study, keywords, folder, _identity(scenario, study, folder))


def _check_places(scenario: Scenario, agent_type: Any) -> None:
    """Refuse unknown keys, and those that TOML's order of lines has put in the wrong table."""
    settings, analysis = scenario.settings, scenario.analysis
    of_study = [*agent_type.declared, *agent_type.shorthands, "shares", *keywords_of(Study)]
    known = list(dict.fromkeys([*Outline.model_fields, *of_study, analysis]))
    for key in settings.get("inputs", {}).keys() - agent_type.declared.keys():
        raise unknown("input", key, agent_type.declared)
    for key in settings:
        if key in ANALYSES[analysis]:
            raise InputError(f"{key} belongs under [{analysis}].")
        if key not in known:
            raise unknown("key", key, known)
    if "tendency" in agent_type.shorthands and "tendency" in settings:
        raise InputError("tendency is learned from the [survey]; leave it out.")
    if analysis == "calibrate" and not ("survey" in settings and "tendency" in of_study):
        raise InputError('[calibrate] needs a [survey], and agent_type = "Stakeholder".')
    for name in (analysis, "network", "population"):
        table = settings.get(name)
        if not isinstance(table, dict) or any(":" in str(value) for value in table.values()):
            continue
        for key in table.keys() & {*agent_type.declared, "steps", "rng"} - {*ANALYSES[analysis]}:
            raise InputError(f"{key} is under [{name}]; move it above the first table.")
    network = settings.get("network")
    if "weight" in settings and isinstance(network, dict) and "file" in network:
        raise InputError("weight names a column of the network's file; put it under [network].")


def _values(axis: list[Any] | dict[str, Any]) -> list[Any]:
    return list(axis.values()) if isinstance(axis, dict) else axis


def _is_numbered(outline: Outline, axes: dict[str, Any]) -> bool:
    return not has_own_labels([outline.network, *_values(axes.get("network", []))])


def _survey(
    folder: Folder, outline: Outline, agent_type: Any, given: dict[str, Any], axes: dict[str, Any]
) -> tuple[Survey, People] | tuple[None, None]:
    """Read the survey, if there is one, and add it to `given` as the tendency."""
    if outline.survey is None:
        return None, None
    if outline.population is not None:
        raise InputError("The [survey]'s respondents are the agents; leave out [population].")
    with within("[survey]"):
        survey, people = survey_of(folder, outline.survey, _is_numbered(outline, axes))
    if "tendency" in agent_type.shorthands:
        given["tendency"] = survey
    return survey, people


def _people(
    folder: Folder, outline: Outline, agent_type: Any, given: dict[str, Any], axes: dict[str, Any]
) -> People | None:
    """Read the table of agents, if there is one, and add to `given` what its columns hold."""
    if outline.population is None or "sampler" in outline.population:
        return None
    keys = dict(given.pop("population"))
    stated = {
        name: ([given[name]] if name in given else []) + _values(axes.get(name, []))
        for name in columns_of(agent_type)
    }
    columns = [
        column
        for values in stated.values()
        for value in values
        if isinstance(column := value.get("column") if isinstance(value, dict) else value, str)
    ]
    with within("[population]"):
        id_column = keys.pop("id", None)
        forms = ["file", "dataset", "sampler", "id", *keywords_of(read_table, ["path"])]
        for key in keys.keys() - {*forms}:
            raise unknown("key", key, forms)
        if "file" in keys:
            path = folder.file(keys.pop("file"))
            table = read_table(path, **checked(read_table, keys, ["path"]))
        elif keys.keys() == {"dataset"}:
            table = dataset(keys["dataset"])
        else:
            raise InputError("Give a file, a dataset or a sampler.")
        people = People.from_table(table, id_column, [*columns, *stated])
        if _is_numbered(outline, axes):
            people = people.numbered()
        unstated = {name: agent_type.declared[name] for name in stated if not stated[name]}
        given |= people.inputs(unstated, used=columns)
    return people


def _study(arguments: Arguments, given: dict[str, Any], axes: dict[str, Any]) -> Study:
    keywords = {key: arguments.of_study(key, value) for key, value in given.items()}
    with within("[sweep]"):
        swept = {
            key: {label: arguments.of_study(key, value) for label, value in axis.items()}
            if isinstance(axis, dict)
            else {value: arguments.of_study(key, value) for value in axis}
            if all(isinstance(value, str) for value in axis)
            else axis
            for key, axis in axes.items()
        }
    if "network" not in keywords:
        if not swept.get("network"):
            raise InputError(
                "[network] is missing; give it a file, a generator, a graph, agents or ties."
            )
        keywords["network"] = _values(swept["network"])[0]
    study = Study(arguments.agent_type, **checked(Study, keywords, ["agent_type"]))
    with within("[sweep]"):
        return study.sweep(**swept) if swept else study


def _identity(scenario: Scenario, study: Study, folder: Folder) -> str:
    settings = {key: value for key, value in scenario.settings.items() if key not in _WORDS_ONLY}
    asked = settings[scenario.analysis].items()
    settings[scenario.analysis] = {key: value for key, value in asked if key not in _HOW_MANY}
    files = {name: _digest(path) for name, path in folder.used.items()}
    parts = [settings, files, study.rule_identity]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
