import numpy as np
import pytest

from counterplay.learn import Batch, LearnSettings, Network, Spec, initial_parameters
from counterplay.learn.advantages import (
    fitted_baseline,
    generalised_advantages,
    score_for_task,
    score_with_critic,
)

NETWORK = Network(Spec(1, continuous=1), (4,))


def batch_of(rewards, lengths, truncated, observations=None):
    zeros = np.zeros((len(rewards), 1), np.float32)
    seen = zeros if observations is None else observations
    ends = np.zeros((len(lengths), 1), np.float32)
    arrays = map(np.array, (rewards, lengths, truncated))
    return Batch(seen, zeros, zeros[:, 0], *arrays, ends, np.arange(len(lengths)))


def test_gae_by_hand_bootstraps_a_truncation_but_not_a_death():
    batch = batch_of([1, 2, 1, 2], lengths=[2, 0, 2], truncated=[False, False, True])
    advantages = generalised_advantages(batch, np.array([4, 6, 4, 6]), np.array([np.nan, 0, 10]), 0.5, 0.5)
    # The last steps' δ are 2 - 6 and 2 + 5 - 6; both first steps have δ = 1 + 3 - 4 = 0.
    assert advantages.tolist() == [-1, -4, 0.25, 1]


@pytest.mark.parametrize("score", [score_for_task, score_with_critic])
def test_a_batch_of_one_sample_is_scored_and_bootstrapped(score):
    parameters = initial_parameters(NETWORK.spec, (4,))
    parameters["value_moments"][0] = 10
    batch = batch_of([3.0], [1], [True])
    rows = score(NETWORK, NETWORK.flatten(parameters), batch, LearnSettings(discount=0.5)).rows
    assert (rows.advantages.tolist(), rows.returns.tolist()) == ([0], [8])


def test_the_baseline_recovers_what_time_observations_and_the_critic_explain():
    observations, values, noise = np.random.default_rng(0).normal(size=(3, 2000))
    explained = 5 - 0.001 * np.tile(np.arange(100), 20) ** 2 + observations**2 + 3 * values
    batch = batch_of(np.zeros(2000), [100] * 20, [False] * 20, observations[:, None])
    assert np.std(fitted_baseline(batch, values, explained + noise) - explained) < 0.12


def test_the_baseline_does_not_memorise_a_few_episodes_from_long_observations():
    random = np.random.default_rng(0)
    observations = np.repeat(random.normal(size=(10, 70)), 100, axis=0)
    returns = np.repeat(random.normal(size=10), 100)
    batch = batch_of(np.zeros(1000), [100] * 10, [False] * 10, observations)
    assert np.std(returns - fitted_baseline(batch, np.zeros(1000), returns)) > 0.99 * returns.std()
