import jax
import numpy as np
import pytest
from scipy import special, stats

from counterplay.learn import Network, Spec, act, initial_parameters
from counterplay.learn.chunks import BLOCK_SIZE, Rows, blocks_of
from counterplay.learn.network import outputs_of
from counterplay.learn.objective import Coefficients, clipped, objective_gradient
from counterplay.learn.policy import assess, divergences, values_of

DISCRETE, GAUSSIAN = Spec(3, choices=(4, 1, 2)), Spec(3, continuous=2)
OBSERVATIONS = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
jitted_assess, jitted_divergences = (
    jax.jit(function, static_argnums=0) for function in (assess, divergences)
)


def random_policy(spec, seed):
    network, random = Network(spec, (5,)), np.random.default_rng(seed)
    parameters = {name: random.normal(0, 0.5, shape).astype("f4") for name, shape in network.shapes().items()}
    parameters["value_moments"][:] = 10, 4
    return network, parameters, network.flatten(parameters)


def head_probabilities(parameters, observations=OBSERVATIONS):
    logits = outputs_of(parameters, observations).astype(float)
    return [special.softmax(head, axis=1) for head in np.split(logits, [4, 5], axis=1)]


def test_discrete_heads_agree_with_scipy_however_far_apart_their_logits_lie():
    network, parameters, _ = random_policy(DISCRETE, 1)
    _, other, other_vector = random_policy(DISCRETE, 2)
    parameters["b1"][:4] += 200
    actions, played = act(parameters, DISCRETE, OBSERVATIONS, np.random.default_rng(0))
    heads, vector = head_probabilities(parameters), network.flatten(parameters)
    chosen = sum(np.log(head[np.arange(50), actions[:, at].astype(int)]) for at, head in enumerate(heads))
    kl = sum(stats.entropy(*pair, axis=1) for pair in zip(heads, head_probabilities(other), strict=True))
    assessed = jitted_assess(network, vector, OBSERVATIONS, actions)
    assert played == pytest.approx(chosen, abs=1e-4)
    assert np.asarray(assessed.log_probabilities) == pytest.approx(chosen, abs=1e-4)
    assert np.asarray(assessed.entropies) == pytest.approx(
        sum(stats.entropy(h, axis=1) for h in heads), abs=1e-4
    )
    assert np.asarray(jitted_divergences(network, vector, other_vector, OBSERVATIONS)) == pytest.approx(
        kl, abs=1e-4
    )


def test_choices_are_drawn_with_their_probabilities():
    _, parameters, _ = random_policy(DISCRETE, 1)
    actions, _ = act(parameters, DISCRETE, OBSERVATIONS[[0] * 20_000], np.random.default_rng(0))
    shares = np.bincount(actions[:, 0].astype(int)) / 20_000
    assert shares == pytest.approx(head_probabilities(parameters)[0][0], abs=0.01)


def test_gaussians_agree_with_scipy():
    network, parameters, vector = random_policy(GAUSSIAN, 1)
    _, other, other_vector = random_policy(GAUSSIAN, 2)
    observations = OBSERVATIONS[[0] * 50_000]
    actions, played = act(parameters, GAUSSIAN, observations, np.random.default_rng(0))
    normal, other_normal = (
        stats.norm(outputs_of(one, observations[:1]), np.exp(one["log_std"])) for one in (parameters, other)
    )
    assessed = jitted_assess(network, vector, observations, actions)
    np.testing.assert_allclose(played, normal.logpdf(actions).sum(axis=1), atol=1e-4)
    np.testing.assert_allclose(assessed.log_probabilities, played, atol=1e-4)
    assert assessed.entropies[0] == pytest.approx(normal.entropy().sum(), abs=1e-5)
    sampled_kl = (played - other_normal.logpdf(actions).sum(axis=1)).mean()
    assert jitted_divergences(network, vector, other_vector, observations[:1])[0] == pytest.approx(
        sampled_kl, rel=0.03
    )


@pytest.mark.parametrize("samples", [1, 256, 257, BLOCK_SIZE, BLOCK_SIZE + 1])
def test_values_are_in_units_of_reward_for_any_number_of_samples(samples):
    network, parameters, vector = random_policy(GAUSSIAN, 1)
    observations = np.random.default_rng(0).normal(size=(samples, 3)).astype(np.float32)
    hidden = np.maximum(observations @ parameters["w0"] + parameters["b0"], 0)
    expected = 10 + 2 * (hidden @ parameters["value_w"] + parameters["value_b"])[:, 0]
    np.testing.assert_allclose(values_of(network, vector, observations), expected, rtol=1e-5)


def test_padding_changes_no_gradient():
    network, parameters, vector = random_policy(DISCRETE, 1)
    random = np.random.default_rng(0)
    actions, played = act(parameters, DISCRETE, OBSERVATIONS, random)
    rows = Rows(OBSERVATIONS, actions, played, *random.normal(size=(2, 50)), np.full(50, 0.02))
    [block] = blocks_of(rows, order=random.permutation(50))
    gradient = jax.jit(lambda rows: objective_gradient(network, vector, rows, Coefficients(0.2, 0.1, 0.5, 1)))
    for padded, plain in zip(
        gradient(Rows(*(array[0] for array in block.rows))), gradient(rows), strict=True
    ):
        np.testing.assert_allclose(padded, plain, atol=1e-5)


def test_clipping_removes_only_the_gain_from_going_further():
    gains = clipped(np.log([1.5, 1.5, 0.5, 0.5]), np.array([1, -1, 1, -1]), 0.2)
    assert np.asarray(gains) == pytest.approx([1.2, -1.5, 0.5, -0.8])


def test_an_untrained_policy_is_nearly_uniform():
    first, *_ = head_probabilities(initial_parameters(DISCRETE))
    assert first == pytest.approx(np.full((50, 4), 0.25), abs=0.01)
