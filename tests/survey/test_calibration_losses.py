"""The loss, its split among respondents, and the search, on numbers that need no survey."""

import numpy as np
import pytest
from scipy import stats

import opinion_abm as oa
from opinion_abm.measures.distances import density, distribution_loss, mean_distance, tally
from opinion_abm.studies.fits import Fit, split
from opinion_abm.studies.search import Search, edge, opinions_at, steps_up_to


def energy_loss(first, second):
    return stats.energy_distance(np.ravel(first), np.ravel(second)) ** 2 / 2


@pytest.mark.parametrize("sizes", [(1, 1), (3, 50), (28, 2800)])
@pytest.mark.parametrize("decimals", [-1, 9])
def test_the_loss_is_half_the_squared_energy_distance(sizes, decimals):
    rng = np.random.default_rng(1)
    first, second = (rng.uniform(0, 100, size).round(decimals) for size in sizes)
    assert distribution_loss(first, second) == pytest.approx(energy_loss(first, second))


def test_the_loss_by_hand():
    assert distribution_loss([0, 100], [50]) == 25
    assert distribution_loss([10], [40]) == 30
    assert distribution_loss([1, 2], [2, 1, 1, 2]) == 0
    assert mean_distance(np.array([0.0, 2, 9]), [1, 2, 6]) == pytest.approx([3, 5 / 3, 6])


@pytest.mark.parametrize("sample", [[], [1, np.nan]])
def test_the_loss_refuses_an_empty_or_blank_sample(sample):
    with pytest.raises(oa.InputError, match="observed must hold"):
        distribution_loss(sample, [1])


def test_a_density_is_the_gaussian_kernel_estimate():
    opinions, at = np.random.default_rng(2).normal(50, 10, (1, 500)), np.linspace(0, 100, 41)
    expected = stats.norm.pdf(at[:, None], opinions[0]).mean(axis=1)
    assert density(tally(opinions, (0, 100))[0], (0, 100), at, 1) == pytest.approx(
        expected, abs=1e-3
    )


def test_holding_out_costs_nothing_when_the_model_learns_nothing():
    rng = np.random.default_rng(3)
    observed, simulated = rng.uniform(0, 100, 23), rng.normal(60, 10, (8, 23))
    fit = Fit.of(observed, [(held, simulated) for held in split(23, 5, rng)])
    assert fit.loss == pytest.approx(energy_loss(observed, simulated))


def test_repeating_the_answers_is_perfect_only_in_sample():
    observed = np.array([0.0, 100.0])
    assert Fit.of(observed, [(np.ones(2, bool), observed[None])]).loss == 0
    held_out = [(held, observed[None, ~held]) for held in np.eye(2, dtype=bool)]
    # Each is 100 from the other, and 25 from the two together.
    assert Fit.of(observed, held_out).loss == 75


def test_two_simulations_of_one_model_seldom_differ():
    rng, everyone = np.random.default_rng(4), np.ones(200, bool)
    observed, misses = rng.normal(70, 10, 200), 0
    for _ in range(100):
        first, second = (Fit.of(observed, [(everyone, rng.normal(50, 10, (20, 30)))]) for _ in "ab")
        _, low, high = first.gain_over(second, 0.95)
        misses += not low <= 0 <= high
    assert misses <= stats.binom.ppf(0.999, 100, 0.05)


def test_the_search_serves_any_agent_type():
    study = oa.Study(oa.BoundedConfidence, 40, rng=5)
    design = study.sweep(steps=[0, 2, 9], radius=[0.05, 0.3, 1.5])._design
    search, observed = Search.run(design, 13, workers=2), np.linspace(-0.1, 0.1, 15)
    exact = [
        energy_loss(observed, opinions_at(design.at(search.point(at)), range(13), workers=1))
        for at in range(9)
    ]
    assert search.losses(observed) == pytest.approx(exact, abs=2e-4)
    assert search.point(search.best(observed, search.steps > 0))["radius"] == 1.5


def test_steps_and_edges():
    assert steps_up_to(1) == [0, 1]
    assert steps_up_to(45) == [0, 1, 2, 3, 5, 7, 10, 20, 30, 45]
    assert [edge({"a": value}, "a", [2, 3, 1]) for value in (1, 2, 3)] == ["lowest", "", "highest"]
    assert edge({"a": 1}, "a", [1]) == edge({"a": "x"}, "a", ["x", "y"]) == ""
