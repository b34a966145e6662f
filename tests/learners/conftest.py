import pytest

import opinion_abm as oa


@pytest.fixture(params=["python", "compiled"])
def tier(request):
    """A row fills the lanes by itself, so a learner's two compiled tiers are one kernel."""
    return request.param


@pytest.fixture(scope="session")
def stepped():
    """Build a model of learners, and step it."""

    def run(steps, network, **options):
        model = oa.OpinionModel(oa.BayesianLearner, network, **{"rng": 1} | options)
        for _ in range(steps):
            model.step()
        return model

    return run
