"""Arms that come, go and sleep; settings; threads."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from counterplay import bandits
from counterplay.bandits import Exp3
from counterplay.core.errors import InputError


def test_a_bad_arm_does_not_gain_by_sleeping(make, play):
    bandit = make(3)
    awake = play(bandit, [0.6, 0.3, 0.3], 1500)[2]
    play(bandit, [0.6, 0.3, 0.3], 8000, available=[(0, 0), (1, 0)])
    assert play(bandit, [0.6, 0.3, 0.3], 600)[2] < awake + 0.07


def test_an_arm_absent_from_the_start_is_not_taken_for_the_best(make, play):
    bandit = make(2)
    assert play(bandit, [0.6, 0.3], 3000, available=[(0, 0)]) == [1, 0]
    assert play(bandit, [0.6, 0.3], 3000)[0] > 0.8


def test_the_best_arm_is_not_harmed_by_sleeping(make, play):
    bandit = make(3)
    play(bandit, [0.8, 0.4, 0.2], 1500)
    assert play(bandit, [0.8, 0.4, 0.2], 4000, available=[(1, 0), (2, 0)])[1] > 0.6
    assert play(bandit, [0.8, 0.4, 0.2], 1500)[0] > 0.7


def test_sleeping_through_a_falling_rate_does_not_lift_an_arm(play):
    bandit = Exp3([(0, 0), (1, 0)], seed=0)
    play(bandit, [0.6, 0.3], 500)
    before = bandit.probabilities()[1, 0]
    play(bandit, [0.6, 0.3], 20_000, available=[(0, 0)])
    assert bandit.probabilities()[1, 0] < 1.3 * before < 0.2  # Left alone, it would rise above 0.4.


def test_a_few_available_arms_among_many_keep_the_tree_right():
    bandit = Exp3(200, seed=0)
    for _ in range(500):
        decision = bandit.choose([3, 50, 199])
        bandit.update(decision, decision.arm == 50)
    for _ in range(50):
        chances, decision = bandit.probabilities(), bandit.choose()
        assert decision.probability == pytest.approx(chances[decision.arm])


def test_a_new_best_arm_is_tried_and_taken_up(make, play):
    bandit = make(2)
    play(bandit, [0.5, 0.2], 5000)
    bandit.add_arm((2, 0))
    assert play(bandit, [0.5, 0.2, 0.9], 2500)[2] > 0.75


def test_removing_an_arm_keeps_what_is_known_of_the_others(make, play):
    bandit = make(4)
    play(bandit, [0.2, 0.2, 0.2, 0.9], 3000)
    bandit.remove_arm((0, 0))
    assert bandit.arms == [(1, 0), (2, 0), (3, 0)]
    assert play(bandit, [0.2, 0.2, 0.2, 0.9], 60)[3] > 0.7


def test_a_late_reward_for_a_removed_arm_goes_to_no_other(make):
    bandit = make(3)
    decision = bandit.choose()
    bandit.remove_arm(decision.arm)
    assert bandit.update(decision, 1.0) is False
    bandit.add_arm(decision.arm)
    saved = bandit.to_bytes()
    assert bandit.update(decision, 1.0) is False
    assert bandit.to_bytes() == saved


def test_one_arm_only(make):
    bandit = make(1)
    for reward in [0, 1, 0.5] * 20:
        decision = bandit.choose()
        assert (decision.arm, decision.probability) == ((0, 0), pytest.approx(1))
        bandit.update(decision, reward)
    with pytest.raises(InputError, match="only arm"):
        bandit.remove_arm((0, 0))
    bandit.add_arm((1, 0))
    assert (1, 0) in {bandit.choose().arm for _ in range(50)}


def test_draws_follow_the_stated_probabilities(make, play):
    bandit = make(5, unanswered="ignore")
    play(bandit, [0.2, 0.3, 0.4, 0.5, 0.6], 150)
    drawn, expected = Counter(), Counter()
    for _ in range(3000):
        expected.update(bandit.probabilities())
        drawn[bandit.choose().arm] += 1
    assert all(abs(drawn[arm] - mean) < 4 * math.sqrt(mean) + 2 for arm, mean in expected.items())


def test_it_keeps_learning_far_past_its_horizon(make, play):
    assert play(make(3, horizon=10), [0.2, 0.7, 0.2], 5000)[1] > 0.7


def test_without_a_seed_two_learners_differ(make):
    plays = [[bandit.choose().arm for _ in range(60)] for bandit in (make(9, seed=None), make(9, seed=None))]
    assert (plays[0] != plays[1]) == (make.name != "ucb1")


def test_threads_can_share_one_learner(make):
    bandit = make(4)

    def work(worker):
        decisions = [bandit.choose() for _ in range(150)]
        bandit.add_arm((10 + worker, 0))
        return decisions

    with ThreadPoolExecutor(4) as pool:
        decisions = [decision for batch in pool.map(work, range(4)) for decision in batch]
        counted = pool.map(lambda _: sum(bandit.update(decision, 0.5) for decision in decisions), range(4))
        assert sum(counted) == 600
    assert sorted(decision.number for decision in decisions) == list(range(600))
    assert sum(bandit.probabilities().values()) == pytest.approx(1)


def test_names_and_availability_come_in_many_forms():
    bandit = Exp3(np.array(["a", "b", "c"]), horizon=1e4, seed=np.int64(3))
    bandit.add_arm(9.99)
    assert bandit.arms == ["a", "b", "c", 9.99] and type(bandit.arms[0]) is str
    for available in (["c", "a", "c"], {"a", "c"}, iter("ac"), np.array(["a", "c"])):
        assert bandit.choose(available).available == ("a", "c")
    assert bandit.choose(bandit.arms).available is None


def test_a_decision_read_back_from_a_table_counts():
    bandit = Exp3(3)
    decision = bandit.choose()
    assert bandit.update(decision._replace(arm=np.int8(decision.arm), number=np.int32(decision.number)), 1.0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Exp3(0), "arms"),
        (lambda: Exp3([]), "arms"),
        (lambda: Exp3(2.5), "whole number"),
        (lambda: Exp3("abc"), "list of names"),
        (lambda: Exp3(10**12), "10,000,000"),
        (lambda: Exp3(range(10**12)), "10,000,000"),
        (lambda: Exp3(["a", "a"]), "twice"),
        (lambda: Exp3([object()]), "name must be"),
        (lambda: Exp3([math.nan]), "name must be"),
        (lambda: Exp3(2, horizon=0), "horizon"),
        (lambda: Exp3(2, gamma=1.5), "gamma"),
        (lambda: Exp3(2, seed=-1), "seed"),
        (lambda: Exp3(2, reward_range=(1, 1)), "reward_range"),
        (lambda: Exp3(2, reward_range=(0, math.inf)), "reward_range"),
        (lambda: Exp3(2, reward_range=5), "reward_range"),
        (lambda: Exp3(2, unanswered="best"), "worst, ignore"),
        (lambda: Exp3(2).choose([]), "empty"),
        (lambda: Exp3(2).choose([2]), "no arm 2"),
        (lambda: Exp3(2).choose(1), "list of arms"),
        (lambda: Exp3(2).choose([True, True]), "not a mask"),
        (lambda: Exp3(4).choose([0, 0, 1, 1]), "not a mask"),
        (lambda: Exp3(3).probabilities(np.array([0.0, 1.0, 1.0])), "not a mask"),
        (lambda: Exp3(2).choose(np.array([0, 1], np.int8)), "not a mask"),
        (lambda: Exp3(2).choose_many(5, [np.False_, np.True_]), "not a mask"),
        (lambda: Exp3(["a", "b"]).choose([0, 1]), "not a mask"),
        (lambda: Exp3(["a", "b"]).choose({"a": False, "b": True}), "not a mask"),
        (lambda: Exp3(pd.DataFrame({"id": [7, 8], "price": [1, 2]})), "not a whole DataFrame"),
        (lambda: Exp3(2).choose(pd.DataFrame([[1, 1]])), "not a whole DataFrame"),
        (lambda: Exp3(2).choose(context=[1.0]), "takes no context"),
        (lambda: Exp3(2).add_arm(1), "already"),
        (lambda: Exp3(2).remove_arm("z"), "no arm 'z'"),
        (lambda: bandits.ContextualExp3(100_000, contexts=100_000), "can hold"),
        (lambda: bandits.ContextualExp3(2, contexts=2).choose(), "context="),
        (lambda: bandits.HierarchicalExp3(4), "pairs"),
        (lambda: bandits.SharedExp3(3, neighbours=[(0, 7)]), "pairs"),
        (lambda: bandits.SharedExp3(3, room=1.5), "room must be a whole number"),
        (lambda: Exp3(3).regret_bound(-1), "number of rounds"),
        (lambda: bandits.Exp3IX(3).regret_bound(math.nan), "number of rounds"),
        (lambda: bandits.Exp3IX(3).regret_bound(10, delta=0), "delta"),
        (lambda: bandits.Exp4(2).choose(advice=[[1, 0]]), "experts=N"),
        (lambda: bandits.Exp4(2, experts=2).choose(), "2 rows"),
        (lambda: bandits.Exp4(2, experts=1).choose(advice=[[0.5, 0.6]]), "summing to 1"),
        (lambda: bandits.Exp4(2, experts=1).choose(advice=[[math.nan, 1]]), "summing to 1"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
