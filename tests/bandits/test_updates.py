"""A few steps of each learner, worked from its equations."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from counterplay import bandits

REWARDS = [0.0, 1.0, 0.25, 0.0, 0.8, 0.5]


def chances(bandit, **extra):
    return np.array(list(bandit.probabilities(**extra).values()))


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


def steps(bandit, **extra):
    """Each step's arm, its probability and its reward, after the learner has heard it."""
    for reward in REWARDS:
        decision = bandit.choose(**extra)
        bandit.update(decision, reward)
        yield decision.arm, decision.probability, reward


def test_one_step_of_exp3_in_numbers():
    bandit = bandits.Exp3(2, gamma=0.2, seed=0)
    decision = bandit.choose()
    bandit.update(decision, 0.0)
    # The log weight falls by 0.1 × 1 / 0.5, so p = 0.8 / (1 + e^0.2) + 0.1.
    assert (decision.probability, chances(bandit)[decision.arm]) == pytest.approx((0.5, 0.460133), abs=1e-6)


@pytest.mark.parametrize(
    ("make_bandit", "rate", "gamma", "implicit"),
    [
        (
            lambda: bandits.Exp3(3, 100, seed=0),
            math.sqrt(math.log(3) / 300),
            math.sqrt(math.log(27) / 100),
            0,
        ),
        (lambda: bandits.Exp3(8, seed=0), math.sqrt(math.log(8)) / 8, 0, 0),
        (lambda: bandits.Exp3IX(3, 100, seed=0), math.sqrt(2 * math.log(3) / 300), 0, 0.5),
        (lambda: bandits.Exp4(3, 100, seed=0), math.sqrt(2 * math.log(3) / 300), 0, 0),
    ],
)
def test_exponential_weights(make_bandit, rate, gamma, implicit):
    bandit = make_bandit()
    losses = np.zeros(bandit.arm_count)
    for arm, probability, reward in steps(bandit):
        losses[arm] += (1 - reward) / (probability + implicit * rate)
        assert chances(bandit) == pytest.approx((1 - gamma) * softmax(-rate * losses) + gamma / len(losses))


def test_exp3p():
    bandit, gains, root = bandits.Exp3P(3, 100, delta=0.1, seed=0), np.zeros(3), math.sqrt(math.log(3) / 300)
    expected = np.full(3, 1 / 3)
    for arm, _, reward in steps(bandit):
        gains += (reward * np.eye(3)[arm] + math.sqrt(math.log(30) / 300)) / expected
        expected = (1 - 3.15 * root) * softmax(0.95 * root * gains) + 1.05 * root
        assert chances(bandit) == pytest.approx(expected)


def test_exp3s():
    bandit, weights = bandits.Exp3S(3, 1000, segments=2, seed=0), np.ones(3)
    gamma = math.sqrt(3 * (2 * math.log(3000) + math.e) / ((math.e - 1) * 1000))
    for arm, probability, reward in steps(bandit):
        weights = (
            weights * np.exp(gamma / 3 * reward / probability * np.eye(3)[arm])
            + math.e / 3000 * weights.sum()
        )
        assert chances(bandit) == pytest.approx((1 - gamma) * weights / weights.sum() + gamma / 3)


def test_tsallis():
    bandit, losses = bandits.TsallisINF(3, seed=0), np.zeros(3)
    for number, (arm, probability, reward) in enumerate(steps(bandit), 2):
        losses[arm] += (1 - reward) / probability

        def expected(x, rate=2 / number**0.5):
            return 4 / (rate * (losses - x)) ** 2

        root = optimize.brentq(lambda x: expected(x).sum() - 1, -100, losses.min() - 1e-6)
        assert chances(bandit) == pytest.approx(expected(root))


def test_ucb1_plays_the_highest_reward_bound():
    # After one play each the bounds are 1.48, 2.48, 1.73; then 1.67, 1.68, 1.92; then 1.7941, 1.7686, 1.7936.
    arms = [arm for arm, *_ in steps(bandits.UCB1(3))]
    assert arms == [0, 1, 2, 1, 2, 0]


@pytest.mark.parametrize(
    "records",
    [
        [(1, 1), (1, 0)],
        [(3, 0), (40, 12), (8, 3), (0, 0)],
        [(9000, 4500), (300, 140), (5, 1)],
        [(500, 500), (50, 50)],
    ],
)
def test_thompson_probabilities_match_the_integral(records):
    bandit = bandits.Thompson(len(records), seed=0)
    for arm, (plays, wins) in enumerate(records):
        for play in range(plays):
            bandit.update(bandit.choose([arm]), play < wins)
    grid = np.linspace(0, 1, 20_001)
    beliefs = [stats.beta(1 + wins, 1 + plays - wins) for plays, wins in records]
    below = np.array([belief.cdf(grid) for belief in beliefs])
    exact = [integrate.trapezoid(np.delete(below, arm, 0).prod(0), below[arm]) for arm in range(len(records))]
    assert chances(bandit) == pytest.approx(exact, abs=0.01)


def test_exp4_with_advice():
    advice = np.array([[1, 0, 0], [0.2, 0.3, 0.5]])
    bandit, losses = bandits.Exp4(3, 100, experts=2, seed=0), np.zeros(2)
    for arm, probability, reward in steps(bandit, advice=advice):
        losses += advice[:, arm] * (1 - reward) / probability
        trust = softmax(-math.sqrt(2 * math.log(2) / 300) * losses)
        assert chances(bandit, advice=advice) == pytest.approx(trust @ advice)


def test_shared_weights_are_exp4_over_smoothing_experts():
    advice = np.vstack([np.eye(3), [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3], [0, 1 / 2, 1 / 2]]])
    bandit, losses = bandits.SharedExp3(3, 100, seed=0), np.zeros(6)
    for arm, probability, reward in steps(bandit):
        losses += advice[:, arm] * (1 - reward) / probability
        assert chances(bandit) == pytest.approx(softmax(-math.sqrt(math.log(6) / 300) * losses) @ advice)


def test_contexts_learn_apart():
    bandit, losses = bandits.ContextualExp3(3, contexts=["day", "night"], seed=0), np.zeros(3)
    for number, (arm, probability, reward) in enumerate(steps(bandit, context="night"), 2):
        losses[arm] += (1 - reward) / probability
        assert chances(bandit, context="night") == pytest.approx(
            softmax(-losses * (math.log(3) / 3 / number) ** 0.5)
        )
        assert chances(bandit, context="day") == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("rewards", [0.25, (1.0, 0.25), (0.0, 1.0)])
def test_hierarchical_layers_are_two_exp3s(rewards):
    bandit = bandits.HierarchicalExp3(product(range(3), range(2)), 100, seed=0)
    losses, layers = [np.zeros(3), np.zeros(2)], [np.full(3, 1 / 3), np.full(2, 1 / 2)]
    for _ in range(5):
        decision = bandit.choose()
        bandit.update(decision, rewards)
        for layer, (half, reward) in enumerate(zip(decision.arm, np.broadcast_to(rewards, 2), strict=True)):
            losses[layer][half] += (1 - reward) / layers[layer][half]
            layers[layer] = softmax(-math.sqrt(math.log(3 - layer) / (100 * (3 - layer))) * losses[layer])
        assert chances(bandit) == pytest.approx(np.outer(*layers).ravel())
