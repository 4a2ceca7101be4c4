"""The short cuts that serve many arms change no result."""

import math
import random

import numba
import numpy as np
import pytest
from scipy import stats

from counterplay import bandits
from counterplay.bandits import vectors


def chances(bandit, available=None):
    return np.array(list(bandit.probabilities(available).values()))


def test_our_exp_and_log_agree_with_numpy():
    @numba.njit
    def both(powers, numbers):
        return [vectors.exp(power) for power in powers], [vectors.log(number) for number in numbers]

    powers = np.concatenate([np.linspace(-708, 708, 20_001), np.linspace(-1, 1, 2001), [1e-300]])
    exps, logs = both(np.append(powers, [-709, -np.inf]), np.exp(powers))
    np.testing.assert_allclose(exps, [*np.exp(powers), 0, 0], rtol=1e-15)
    np.testing.assert_allclose(logs, np.log(np.exp(powers)), rtol=1e-15)


@pytest.mark.parametrize("available", [None, range(1, 600, 2)])
def test_draws_among_hundreds_follow_the_stated_probabilities(available):
    bandit = bandits.SharedExp3(600, 10**5, seed=0, unanswered="ignore")
    for _ in range(3000):
        decision = bandit.choose()
        bandit.update(decision, decision.arm % 200 < 100)
    expected = 20_000 * chances(bandit, available)
    drawn = np.bincount([bandit.choose(available).arm for _ in range(20_000)], minlength=600)
    assert not drawn[expected == 0].any()
    assert stats.chisquare(drawn[expected > 0], expected[expected > 0]).pvalue > 0.001


@pytest.mark.parametrize(
    "groups",  # Each is how many arms, their plays and their wins.
    [
        [(1, 30, 29), (40, 0, 0), (200, 2, 1), (30, 6, 5), (100, 1, 0)],
        [(60, 40, 10), (1, 200, 90), (15, 10, 1), (3, 3, 0)],
    ],
)
def test_thompson_draws_from_groups_of_like_arms_as_if_from_each_arm(groups):
    sizes, plays, wins = np.array(groups).T
    group_of, draws = np.repeat(range(len(groups)), sizes), 20_000
    bandit = bandits.Thompson(len(group_of), seed=0, unanswered="ignore")
    for arm, group in enumerate(group_of):
        for play in range(plays[group]):
            bandit.update(bandit.choose([arm]), play < wins[group])
    grid = np.linspace(0.01, 1, 50_001)[:-1, None]
    belief = stats.beta(1 + wins, 1 + plays - wins)
    exact = (np.exp(belief.logcdf(grid) @ sizes)[:, None] * belief.pdf(grid) / belief.cdf(grid)).sum(axis=0)
    exact /= exact @ sizes
    decisions = [bandit.choose() for _ in range(draws)]
    drawn = np.bincount([decision.arm for decision in decisions], minlength=len(group_of))
    assert stats.chisquare(np.bincount(group_of, drawn), draws * exact * sizes).pvalue > 0.001
    assert stats.chisquare(drawn[group_of == 2]).pvalue > 0.001
    stated = chances(bandit)
    assert np.bincount(group_of, stated) == pytest.approx(exact * sizes, abs=0.01)
    assert all(math.isclose(decision.probability, stated[decision.arm]) for decision in decisions)


def test_ucb1_plays_the_highest_bound_among_many():
    bandit, coin = bandits.UCB1(50), random.Random(0).random
    plays, rewards = np.zeros(50), np.zeros(50)
    for number in range(3000):
        decision = bandit.choose()
        if plays.all():
            assert decision.arm == np.argmax(rewards / plays + np.sqrt(2 * math.log(number) / plays))
        reward = float(coin() < decision.arm / 50)
        bandit.update(decision, reward)
        plays[decision.arm] += 1
        rewards[decision.arm] += reward


def test_shared_patches_follow_changing_arms_and_leave_out_unavailable_ones():
    chance, bandit = random.Random(0), bandits.SharedExp3(12, seed=0)
    pairs = {(arm, arm + 1) for arm in range(11)}
    for arm in range(12, 60):
        neighbours = chance.sample(bandit.arms, 2)
        bandit.add_arm(arm, neighbours)
        pairs |= {(other, arm) for other in neighbours}
        bandit.remove_arm(chance.choice(bandit.arms))
        for available in (bandit.arms, chance.sample(bandit.arms, 7)):
            touching = [
                [one == other or (min(one, other), max(one, other)) in pairs for one in available]
                for other in available
            ]
            advice = np.array(touching) / np.sum(touching, axis=1, keepdims=True)
            stated = bandit.probabilities(available)
            assert [stated[one] for one in available] == pytest.approx(
                (1 + advice.sum(axis=0)) / 2 / len(advice)
            )


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda bandit, earlier: None,
        lambda bandit, earlier: bandit.probabilities(bandit.arms[:120]),
        lambda bandit, earlier: bandit.update(earlier, 1.0),
        lambda bandit, earlier: bandit.remove_arm((0, 0)),
        lambda bandit, earlier: (bandit.remove_arm((0, 0)), bandit.update(earlier, 1.0)),
    ],
)
def test_the_latest_decision_counts_as_its_copy_does_whatever_came_between(make, learnt, meanwhile):
    states = []
    for passed_back in (lambda decision: decision, list):
        bandit = make(150, **({"sized_for": 10**5} if make.name == "history" else {}))
        earlier, decision = bandit.choose(bandit.arms[1:9]), bandit.choose([*bandit.arms[:9:-1], (60, 0)])
        assert decision.available == tuple(bandit.arms[10:])
        meanwhile(bandit, earlier)
        assert bandit.update(passed_back(decision), 1.0)
        states.append(learnt(bandit))
    assert states[0] == states[1]
