"""LinUCB and SquareCB."""

import copy
import math

import numpy as np
import pandas as pd
import pytest

from counterplay.bandits import LinUCB, SquareCB, from_bytes
from counterplay.bandits.ledger import follow, settle
from counterplay.bandits.linear import learners, places, ridge
from counterplay.core.compiling import entry
from counterplay.core.errors import InputError
from counterplay.core.jit.memory import array_at

both = pytest.mark.parametrize("kind", [LinUCB, SquareCB])


def problem(rounds=1500):
    random = np.random.default_rng(0)
    contexts = random.normal(size=(rounds, 4))
    return contexts, (contexts @ random.normal(size=(4, 3))).argmax(axis=1).tolist()


def hits(bandit, contexts, best):
    won = []
    for context, arm in zip(contexts, best, strict=True):
        decision = bandit.choose(context=context)
        won.append(decision.arm == arm)
        bandit.update(decision, float(won[-1]))
    return np.array(won)


def exact_weights(bandit, contexts, rewards, repeats=1):
    """One arm's, by least squares with the prior as further rows, as of the latest fit."""
    fitted = int(bandit._memory.work[places.LAST_FIT])
    terms = np.column_stack([np.ones(len(contexts)), contexts - contexts[0]])
    then = terms[:fitted]
    scales = np.sqrt(ridge.PENALTY * terms.shape[1] * then.std(axis=0) * np.ptp(then, axis=0))
    root, hope = ridge.IMAGINED_PLAYS**0.5, ridge.HOPE * math.log(fitted + 150)
    rows = np.vstack([terms * repeats**0.5, np.diag(scales), root * then.mean(axis=0)])
    targets = np.concatenate([rewards * repeats**0.5, 0 * scales, [hope / root]])
    sizes = np.linalg.norm(rows, axis=0)
    return np.linalg.lstsq(rows / sizes, targets)[0] / sizes


@both
def test_scales_and_offsets_change_nothing(kind):
    contexts, best = problem()
    plain = hits(kind(3, seed=0), contexts, best)
    wild = hits(kind(3, seed=0), contexts * [1e-9, 1, 1e12, 60] + [0, -1e6, 0, 1.7e9], best)
    assert plain[500:].mean() > 0.93 and (plain == wild).mean() > 0.99


@both
def test_a_vector_a_dict_and_a_row_in_any_order_are_alike(kind):
    contexts, best = problem(200)
    table = pd.DataFrame(contexts, columns=list("abcd"))
    rows = [row.iloc[:: 1 if place % 2 == 0 else -1] for place, row in table.iterrows()]
    forms = contexts.tolist(), list(map(pd.Series, contexts)), table.to_dict("records"), rows
    expected = hits(kind(3, seed=0), contexts, best).tolist()
    assert all(hits(kind(3, seed=0), form, best).tolist() == expected for form in forms)


@both
@pytest.mark.parametrize("joint", [None, 0])
def test_it_learns_from_strings_that_first_appear_late_among_thousands(kind, joint):
    bandit, random = kind(3, joint_features=joint, seed=0), np.random.default_rng(0)
    for first in (0, 30):
        cities = random.integers(first, first + 30, 1500).tolist()
        contexts = [{"city": f"c{city}", "visitor": str(random.integers(5000))} for city in cities]
        assert hits(bandit, contexts, [city % 3 for city in cities])[1000:].mean() > 0.85


def test_names_past_the_limit_share_places(monkeypatch):
    monkeypatch.setattr(learners, "MAX_NAMES", 40)
    bandit, sizes = LinUCB(2, seed=0), []
    for first in (0, 500):
        contexts = [{"side": number % 2, "visitor": str(number)} for number in range(first, first + 500)]
        assert hits(bandit, contexts, [0, 1] * 250).mean() > 0.9
        sizes.append(len(bandit.to_bytes()))
    assert sizes[0] == sizes[1]


def test_what_is_known_of_lone_features_follows_an_arm():
    bandit, contexts = LinUCB(3, joint_features=0, seed=0), [{"wants": str(arm)} for arm in range(3)]
    hits(bandit, contexts * 100, [0, 1, 2] * 100)
    bandit.remove_arm(0)
    assert [bandit.choose(context=context).arm for context in contexts[1:]] == [1, 2]
    for arm in (0, 3, 4):
        bandit.add_arm(arm)
    assert hits(bandit, contexts * 100, [0, 1, 2] * 100)[150:].mean() > 0.9


def test_late_and_missing_rewards_give_the_ridge_solution():
    bandit, random = LinUCB(1, seed=0), np.random.default_rng(0)
    contexts, rewards = random.normal(size=(256, 3)) * [1, 1e3, 1e-3], random.random(256).round(0)
    decisions = list(bandit.choose_many(contexts=contexts))
    for place in random.permutation(np.flatnonzero(rewards)):
        bandit.update(decisions[place], 1)
    learnt = bandit._memory.table[0, :4].copy()
    assert learnt == pytest.approx(exact_weights(bandit, contexts, rewards), rel=1e-9)


@entry
def _cycle(address, memo_at, contexts, rewards, repeats):
    memo = array_at(memo_at, (contexts.shape[1],), np.float64)
    for _ in range(repeats):
        for row in range(len(rewards)):
            for place in range(len(memo)):
                memo[place] = contexts[row, place]
            settle(address, 0, 0, 1.0, follow(address, 0, 0, 1.0), rewards[row], 0.0)


def test_it_stays_accurate_over_ten_million_updates_on_collinear_features_far_from_zero():
    bandit, random = LinUCB(1, seed=0), np.random.default_rng(0)
    level, noise = random.random((2, 1000))
    contexts, rewards = np.column_stack([1.7e9 + level, 1e-6 * level, noise]), 0.2 + 0.5 * level + 0.1 * noise
    bandit._enter(bandit._read_context(contexts[0]), learns=True)
    _cycle(bandit.address(), bandit._memory.memo.ctypes.data, contexts, rewards, 10_000)
    bandit = from_bytes(bandit.to_bytes())
    terms, weights = np.column_stack([np.ones(1000), contexts - contexts[0]]), bandit._memory.table[0, :4]
    assert bandit.rounds == 10**7
    assert terms @ weights == pytest.approx(
        terms @ exact_weights(bandit, contexts, rewards, 10_000), abs=1e-7
    )


def test_squarecb_weighs_by_inverse_gaps():
    bandit, (contexts, best) = SquareCB(3, seed=0), problem(100)
    won = hits(bandit, contexts, best)
    predicted = bandit._memory.table[:, :5] @ [1, *(contexts[7] - contexts[0])]
    greed = learners.GREED * math.sqrt(300 / ((100 * won.var() + 1) / 104))
    expected = 1 / (3 + greed * (predicted.clip(0, 1).max() - predicted.clip(0, 1)))
    expected[predicted.argmax()] += 1 - expected.sum()
    assert list(bandit.probabilities(context=contexts[7]).values()) == pytest.approx(expected)


def test_squarecb_holds_up_when_an_adversary_picks_the_context_it_is_worst_at():
    bandit, (contexts, _) = SquareCB(3, seed=0), problem(6)
    rates, coin, regrets = 0.5 + 0.15 * np.tanh(contexts[:, :3]), np.random.default_rng(1).random, []
    for _ in range(3000):
        chances = np.array([list(bandit.probabilities(context=each).values()) for each in contexts])
        losses = rates.max(axis=1) - (chances * rates).sum(axis=1)
        decision = bandit.choose(context=contexts[worst := losses.argmax()])
        bandit.update(decision, coin() < rates[worst, decision.arm])
        regrets.append(losses[worst])
    assert np.mean(regrets[1500:]) < 0.25 * regrets[0]


@both
@pytest.mark.parametrize(
    ("usual", "wrong", "cause"),
    [
        ([1, 2], [1, math.nan], "feature 1 is NaN"),
        ([1, 2], np.array([math.inf, 1]), "feature 0 is inf"),
        ([1, 2], [1, 2, 3], "length 2, not one of length 3"),
        ([1, 2], None, "length 2, not none"),
        ([1, 2], {"a": 1}, "not a dict"),
        ([1, 2], [[1, 2]], "flat vector"),
        ([1, 2], ["a", "b"], "flat vector"),
        ({"a": 1}, {"new": 1, "age": math.nan}, "'age' is NaN"),
        ({"a": 1}, pd.Series({"new": "x", "age": pd.NA}), "'age' is"),
        ({"a": 1}, {"age": 1e200}, "'age' is 1e"),
        ({"a": 1}, {"tags": ["x"]}, "'tags'"),
        ({"a": 1}, pd.Series([1, 2], ["b", "b"]), "'b' twice"),
        ({"a": 1}, [1], "named"),
        ({"a": 1}, pd.DataFrame({"a": [1]}), "one row"),
    ],
)
def test_a_bad_context_is_refused_by_name_and_changes_nothing(kind, usual, wrong, cause):
    fresh = kind(2, seed=0)
    used = copy.copy(fresh)
    used.choose(context=usual)
    before = fresh.to_bytes(), used.to_bytes()
    with pytest.raises(InputError, match=cause):
        used.choose(context=wrong)
    with pytest.raises(InputError, match=f"context 1: .*{cause}"):
        fresh.choose_many(contexts=[usual, wrong])
    with pytest.raises(InputError, match="no arm"):
        fresh.choose([7], context=usual)
    fresh.probabilities(context=usual), used.summary()
    assert (fresh.to_bytes(), used.to_bytes()) == before
    assert places.sizes_of(fresh._memory.work) == (1, 0, 2)
