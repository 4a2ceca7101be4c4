"""Learning from another's log, and judging a policy by it."""

import io

import numpy as np
import pandas as pd
import pytest

from counterplay import bandits
from counterplay.bandits import evaluate_offline
from counterplay.core.errors import InputError

RATES = np.array([0.5, 0.4, 0.2])
SMALL = {"arm": list("aaab"), "probability": [0.8, 0.8, 0.5, 0.25], "reward": [1, 0, 1, 0.5]}


def log_of(bandit, seed, rounds=600):
    log, coins = [], np.random.default_rng(seed).random(rounds).tolist()
    for coin in coins:
        decision = bandit.choose()
        log.append((decision.arm, decision.probability, float(coin < RATES[decision.arm])))
        bandit.update(decision, log[-1][2])
    return dict(zip(["arm", "probability", "reward"], zip(*log, strict=True), strict=True))


def with_contexts(rounds=2000):
    """Arm 1 pays the context, and arm 0 the rest. The logger leans to the wrong one."""
    random = np.random.default_rng(0)
    levels = random.random(rounds)
    of_one = 0.8 - 0.6 * levels
    arms = (random.random(rounds) < of_one).astype(int)
    return {
        "arm": arms,
        "probability": np.where(arms, of_one, 1 - of_one),
        "reward": np.where(arms, levels, 1 - levels),
        "context": [{"level": level} for level in levels.tolist()],
    }


def test_the_estimates_in_numbers():
    result = evaluate_offline({"a": 0.5, "b": 0.5}, SMALL)  # The weights are 5/8, 5/8, 1 and 2.
    assert result.importance_weighted.mean == pytest.approx(2.625 / 4)
    assert result.self_normalised.mean == pytest.approx(2.625 / 4.25)
    assert result.value == pytest.approx((2 / 3 + 1 / 2) / 2 + (5 / 24 - 10 / 24 + 1 / 3) / 4)
    assert result.effective_sample_size == pytest.approx(4.25**2 / (50 / 64 + 5))


@pytest.mark.parametrize(
    ("logger", "width"), [(bandits.UniformRandom, 0.15), (bandits.Exp3, 0.3), (bandits.Thompson, 0.5)]
)
def test_intervals_cover_the_truth_95_times_in_100(logger, width):
    logs = [log_of(logger(3, seed=seed), seed) for seed in range(150)]
    for policy in ({0: 1.0}, {0: 0.2, 1: 0.3, 2: 0.5}):
        truth = sum(RATES[arm] * chance for arm, chance in policy.items())
        lows, highs = np.array([evaluate_offline(policy, log).interval for log in logs]).T
        assert np.mean((lows < truth) & (truth < highs)) > 0.9 and np.median(highs - lows) < width


def test_contexts_narrow_the_interval_through_a_csv_file_too():
    def policy(context):
        return {int(context["level"] > 0.5): 1}

    result = evaluate_offline(policy, log := with_contexts())
    (low, high), weighted = result.interval, result.importance_weighted
    assert low < 0.75 < high and high - low < 0.3 * (weighted.high - weighted.low)
    table = pd.read_csv(io.StringIO(pd.DataFrame(log).rename(columns=str.title).to_csv()))
    for form in (table, table.to_dict("records")):
        assert evaluate_offline(policy, form).interval == pytest.approx(result.interval)


def test_a_learner_starts_from_a_log_and_is_judged_as_it_stands():
    bandit, log = bandits.LinUCB(2, seed=0), pd.DataFrame(with_contexts())
    bandit.learn_from(log[:1000])
    before = bandit.to_bytes()
    assert evaluate_offline(bandit, log[1000:]).value == pytest.approx(0.75, abs=0.015)
    assert bandit.to_bytes() == before


def test_a_learners_own_log_rebuilds_it(make):
    original, rebuilt, log = make(3), make(3), []
    for turn, reward in enumerate(np.random.default_rng(0).random(60)):
        decision = original.choose([(0, 0), (2, 0)] if turn % 4 == 0 else None)
        original.update(decision, reward)
        log.append(decision._asdict() | {"reward": reward})
    rebuilt.learn_from(log)
    assert rebuilt.summary() == original.summary()


def test_a_logger_that_favoured_a_bad_arm_does_not_mislead(make, play):
    bandit, random = make(3), np.random.default_rng(0)
    arms = random.choice(3, 3000, p=(shares := np.array([0.15, 0.15, 0.7])))
    rewards = random.random(3000) < np.array([0.8, 0.3, 0.4])[arms]
    bandit.learn_from({"arm": [(arm, 0) for arm in arms], "probability": shares[arms], "reward": rewards})
    assert play(bandit, [0.8, 0.3, 0.4], 60)[0] > 0.6


@pytest.mark.parametrize(
    ("policy", "change", "cause"),
    [
        ({"b": 1}, {"probability": [1] * 4}, "deterministic"),
        ({"a": 0.9, "z": 0.1}, {}, "arm 'z', which is never in the log"),
        ({"a": 0.5}, {}, "sum to 1"),
        ("a", {}, "A policy must be"),
        (lambda _: "a", {}, "must give"),
        ({"a": 1}, {"probability": [0.5, 0, 0.5, 0.5]}, "`probability`.*row 1"),
        ({"a": 1}, {"reward": [1, 0, None, 1]}, "`reward` is nan in row 2"),
        ({"a": 1}, {"reward": [1, 0, "yes", 1]}, "row 2: 'yes'"),
        ({"a": 1}, {"reward": [1]}, "but 1 of `reward`"),
    ],
)
def test_refusals_name_their_cause(policy, change, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_offline(policy, SMALL | change)


def test_a_logger_that_left_an_arm_out_in_some_contexts_is_found_out():
    contexts, coins = np.random.default_rng(0).integers(2, size=(2, 2000))
    log = {"arm": coins + contexts, "probability": [0.5] * 2000, "reward": coins, "context": contexts}
    assert evaluate_offline(lambda context: {2 * context: 1}, log).value == pytest.approx(0.5, abs=0.05)
    with pytest.raises(InputError, match="never or almost never"):
        evaluate_offline({0: 1}, log)


def test_a_log_that_cannot_be_learnt_from_changes_nothing():
    bandit = bandits.Exp3(["a", "b"], seed=0)
    before = bandit.to_bytes()
    for change, cause in [
        ({"arm": list("aaaz")}, "arm 'z'"),
        ({"reward": [1, 1, 1, 2]}, "reward 3"),
        ({"probability": [1] * 4}, "Every probability"),
    ]:
        with pytest.raises(InputError, match=cause):
            bandit.learn_from(SMALL | change)
    assert bandit.to_bytes() == before
