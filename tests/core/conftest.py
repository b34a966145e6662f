import importlib.util
import sys
from functools import partial
from textwrap import dedent

import pytest

import opinion_abm as oa


@pytest.fixture(params=["FriedkinJohnsen", "BoundedConfidence", "ClassificationBased", "BEBA"])
def built_in(request):
    return getattr(oa, request.param)


@pytest.fixture(scope="session")
def after():
    """Step a model, and return its opinions as a list."""

    def step(model, steps=1):
        for _ in range(steps):
            model.step()
        return model.opinions.tolist()

    return step


@pytest.fixture(scope="session")
def seen():
    """Return the first and last opinions of each run of a study's method, as lists in order."""

    def record(method, **options):
        runs = []

        def note(first_opinion, opinion):
            runs.append((first_opinion.tolist(), opinion.tolist()))
            return True

        # Unlike a function, a partial is never compiled, so it can keep what it is shown.
        method(question=partial(note), workers=1, **options)
        return runs

    return record


@pytest.fixture
def module_of(tmp_path, monkeypatch):
    """Write source to `users_rules.py`, and import it afresh."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(source):
        path = tmp_path / "users_rules.py"
        path.write_text(dedent(source))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module

    return load
