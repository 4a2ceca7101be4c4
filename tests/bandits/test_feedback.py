"""Rewards that are late, lost, repeated or wrong."""

import json
import math
import random
from collections import deque

import numpy as np
import pytest

from counterplay.bandits import Decision, Exp3, Exp3IX, TsallisINF, from_bytes
from counterplay.core.errors import InputError


def chances(bandit):
    return list(bandit.probabilities().values())


def test_a_late_reward_is_weighted_by_the_probability_at_the_time():
    bandit = Exp3(2, gamma=0.5, seed=0)
    decisions = [bandit.choose() for _ in range(12)]
    assert len({decision.probability for decision in decisions}) > 6
    losses = np.zeros(2)
    for decision in reversed(decisions):
        bandit.update(decision, 0.25)
        losses[decision.arm] += 0.75 / decision.probability
    weights = np.exp(-0.25 * losses)
    assert chances(bandit) == pytest.approx(0.5 * weights / weights.sum() + 0.25)


@pytest.mark.parametrize("kind", [Exp3, Exp3IX, TsallisINF])
def test_the_order_of_answers_does_not_matter(kind):
    one = kind(4, seed=0)
    answers = [(one.choose(), reward) for reward in np.random.default_rng(0).random(200)]
    other = from_bytes(one.to_bytes())
    assert all([one.update(*answer) for answer in answers] + [other.update(*a) for a in answers[::-1]])
    assert chances(one) == pytest.approx(chances(other))


def test_learns_from_rewards_that_come_late_and_shuffled(make, play):
    bandit, waiting, shuffler = make(3), [], random.Random(0)

    def answer(decision, reward):
        waiting.append((decision, reward))
        if len(waiting) > 100:
            assert bandit.update(*waiting.pop(shuffler.randrange(len(waiting))))

    assert play(bandit, [0.2, 0.7, 0.2], 6000, answer=answer)[1] > 0.7


@pytest.mark.parametrize("form", [list, lambda d: d._asdict()], ids=["list", "mapping"])
def test_a_decision_survives_json_and_a_restart(make, play, form):
    bandit = make(4)
    play(bandit, [0.5] * 4, 30)
    decision = bandit.choose([(0, 0), (2, 0)])
    restarted, parsed = from_bytes(bandit.to_bytes()), json.loads(json.dumps(form(decision)))
    again = from_bytes(bandit.to_bytes())
    assert bandit.update(decision, 0.9) and restarted.update(parsed, 0.9)
    assert again.update(Decision(**parsed) if isinstance(parsed, dict) else Decision(*parsed), 0.9)
    assert bandit.to_bytes() == restarted.to_bytes() == again.to_bytes()


def test_reporting_only_successes_is_the_same_as_reporting_everything(make, play):
    told_all, told_wins = make(2), make(2)
    shares = play(told_all, [0.3, 0.6], 4000)
    assert shares == play(told_wins, [0.3, 0.6], 4000, answer=lambda d, won: won and told_wins.update(d, 1))
    assert shares[1] > 0.75


def test_an_arm_whose_rewards_are_lost_does_not_look_perfect(make, play):
    bandit, coin = make(2), random.Random(2).random

    def answer(decision, reward):
        if decision.arm[0] == 0 or coin() > 0.6:
            bandit.update(decision, reward)

    assert play(bandit, [0.6, 0.3], 4000, answer=answer)[0] > 0.8


def test_unanswered_decisions_can_be_ignored_instead(make, play):
    bandit = make(3, unanswered="ignore")
    assert play(bandit, [0.2, 0.7, 0.2], 4000)[1] > 0.7
    before = chances(bandit)
    for _ in range(20):
        bandit.choose()
    assert make.name in ("ucb1", "history") or chances(bandit) == pytest.approx(before, abs=0.02)


def test_a_reward_delivered_twice_counts_once(make):
    bandit = make(3)
    decision = bandit.choose()
    assert bandit.update(decision, 1.0) is True
    saved = bandit.to_bytes()
    assert bandit.update(decision, 1.0) is False
    assert bandit.to_bytes() == saved
    assert from_bytes(saved).update(decision, 1.0) is False


def test_memory_stays_bounded_when_no_reward_ever_comes(make):
    bandit, sizes = make(3, max_delay=100), []
    oldest, latest = bandit.choose(), deque(maxlen=101)
    for _ in range(2):
        latest.extend(bandit.choose() for _ in range(2000))
        sizes.append(len(bandit.to_bytes()))
    assert sizes[0] == sizes[1]
    assert not bandit.update(oldest, 1) and not bandit.update(latest.popleft(), 1)
    assert all(bandit.update(decision, 1) for decision in latest)


def test_a_bad_reward_raises_and_changes_nothing(make):
    bandit = make(3)
    decision, saved = bandit.choose(), bandit.to_bytes()
    for reward in (
        math.nan,
        math.inf,
        -math.inf,
        -1e-9,
        1.0000001,
        10**400,
        np.float32("nan"),
        "1",
        None,
        [1],
    ):
        with pytest.raises(ValueError, match="reward"):
            bandit.update(decision, reward)
    assert bandit.to_bytes() == saved
    assert bandit.update(decision, np.True_)


@pytest.mark.parametrize(("low", "high"), [(-5, -1), (0, 2**60), (-1e300, 1e300)])
def test_the_reward_range_changes_only_the_scale(make, play, low, high):
    scaled = make(3, reward_range=(low, high))
    shares = play(scaled, [0.2, 0.7, 0.2], 300, answer=lambda d, won: scaled.update(d, high if won else low))
    assert shares == play(make(3), [0.2, 0.7, 0.2], 300)


def test_an_altered_or_foreign_decision_raises_and_changes_nothing(make):
    bandit = make(3)
    decision, saved = bandit.choose(), bandit.to_bytes()
    changes = [{"probability": value} for value in (0.0, math.nan, 1e-300, "high")]
    changes += [{"number": -1}, {"number": 2**70}, {"seal": 5}, {"memo": (7.0,)}, {"available": 3}]
    wrong = [decision._replace(**change) for change in changes]
    for given in [*wrong, make(3, seed=1).choose(), decision.arm, 0, None, "text", {"arm": 0}]:
        with pytest.raises(InputError, match="decision"):
            bandit.update(given, 1.0)
    assert bandit.to_bytes() == saved


def test_a_decision_made_after_the_last_save_is_named_as_such():
    bandit = Exp3(3, seed=0)
    restarted = from_bytes(bandit.to_bytes())
    with pytest.raises(InputError, match="after this learner was saved"):
        restarted.update(bandit.choose(), 1.0)
