"""`choose_many`, `update_many` and `summary`."""

import copy

import numpy as np
import pandas as pd
import pytest

from counterplay import bandits
from counterplay.core.errors import InputError


@pytest.mark.parametrize("available", [None, [(0, 0), (3, 0)]])
def test_a_batch_is_exactly_that_many_single_calls(make, available):
    singly, together, rewards = make(4), make(4), np.random.default_rng(0).random(30)
    for form in (lambda batch: batch, list, pd.DataFrame):
        decisions, batch = [singly.choose(available) for _ in rewards], together.choose_many(30, available)
        assert [each._replace(seal=0) for each in batch] == [each._replace(seal=0) for each in decisions]
        assert batch[:] == list(batch) and batch.arms[-1] == batch[-1].arm
        assert (
            all(map(singly.update, decisions, rewards)) and together.update_many(form(batch), rewards).all()
        )
        assert not together.update_many(batch, rewards).any()
        assert together.to_bytes() == singly.to_bytes()


@pytest.mark.parametrize(
    ("bandit", "contexts"),
    [
        (lambda: bandits.SquareCB(3, seed=0), np.arange(20.0).reshape(10, 2) ** 2),
        (lambda: bandits.LinUCB(3, seed=0), pd.DataFrame({"age": range(10), "city": list("abcababcde")})),
        (lambda: bandits.ContextualExp3(3, contexts=["a", "b"], seed=0), list("ababbaabab")),
        (lambda: bandits.Exp4(2, experts=2, seed=0), [np.eye(2), np.eye(2)[::-1]] * 5),
    ],
)
def test_so_is_one_with_contexts(bandit, contexts):
    singly, together = bandit(), bandit()
    rows = [row for _, row in contexts.iterrows()] if isinstance(contexts, pd.DataFrame) else contexts
    singly.update_many([singly.choose(context=row) for row in rows], [0, 1] * 5)
    together.update_many(together.choose_many(contexts=contexts), [0, 1] * 5)
    assert together.to_bytes() == singly.to_bytes()


def test_a_table_of_features_is_checked_and_copied():
    bandit, table = bandits.LinUCB(3, seed=0), np.asfortranarray([[1.0, 2.0], [3.0, 5.0]])
    batch = bandit.choose_many(contexts=table)
    before, table[1, 0] = bandit.to_bytes(), np.nan
    assert [each.memo for each in batch] == [batch[0].memo, batch[1].memo] == [(1, 2), (3, 5)]
    for contexts, cause in [(table, "context 1.*feature 0 is NaN"), (np.ones((2, 3)), "context 0.*length 2")]:
        with pytest.raises(InputError, match=cause):
            bandit.choose_many(contexts=contexts)
    with pytest.raises(InputError, match="feature 0 is NaN"):
        bandit.choose(context=table[1])
    assert bandit.to_bytes() == before
    assert bandit.update_many(list(batch), [1, 0]).all()


def test_a_bad_batch_changes_nothing_and_a_removed_arms_answers_are_dropped():
    bandit = bandits.Exp3(3, seed=0)
    batch, stranger = bandit.choose_many(8), copy.copy(bandit).choose_many(8)
    before = bandit.to_bytes()
    for decisions, rewards, cause in [
        (batch, [1] * 7 + [np.nan], "reward 7"),
        (batch, [1] * 7 + ["1"], "reward 7"),
        (batch, [1] * 7, "7 rewards for 8"),
        (batch, 1, "must be a list"),
        ([*batch[:7], stranger[0]], [1] * 8, "decision 7"),
        (stranger, [1] * 8, "decision 0"),
    ]:
        with pytest.raises(InputError, match=cause):
            bandit.update_many(decisions, rewards)
    assert bandit.to_bytes() == before
    bandit.remove_arm(0)
    assert bandit.update_many(batch, [1] * 8).tolist() == [arm != 0 for arm in batch.arms]
    assert len(bandit.update_many(bandit.choose_many(0), [])) == 0


@pytest.mark.parametrize(("unanswered", "mean"), [("worst", 12.0), ("ignore", 14.0)])
def test_a_summary_in_numbers(unanswered, mean):
    bandit = bandits.UniformRandom(["gone", "b", "idle"], reward_range=(10, 20), unanswered=unanswered)
    bandit.choose(["gone"])
    bandit.update_many(bandit.choose_many(4, ["b"])[:2], [12, 16])
    bandit.remove_arm("gone")
    played, idle = copy.copy(bandit).summary()
    assert [played[key] for key in ("arm", "plays", "answered", "probability")] == ["b", 4, 2, 0.5]
    assert 10 <= played["low"] < played["mean_reward"] == pytest.approx(mean) and mean < played["high"] < 20
    assert (idle["plays"], idle["mean_reward"], idle["low"], idle["high"]) == (0, None, 10, 20)


def test_summary_intervals_hold_the_true_means():
    rates, covered = np.array([0.05, 0.3, 0.5]), []
    for seed in range(200):
        bandit, random = bandits.Exp3(3, seed=seed), np.random.default_rng(seed)
        for _ in range(20):
            batch = bandit.choose_many(15)
            bandit.update_many(batch, random.random(15) < rates[batch.arms])
        covered += [row["low"] <= rates[row["arm"]] <= row["high"] for row in bandit.summary()]
    assert 0.93 < np.mean(covered) < 0.99
