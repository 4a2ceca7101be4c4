import itertools
import math
import re

import numpy as np
import pytest
from scipy import stats

from counterplay.core.intervals import Estimate
from counterplay.study.comparison import _findings
from counterplay.study.statistics import (
    groups_alike,
    holm,
    interquartile_mean,
    rank_tests,
    relative_change,
    rounds_to_reach,
    seeds_needed,
    verdict,
)


def ordered_scores(seeds, entries):
    """Every seed ranks the entries alike, the first best."""
    return -np.outer(np.arange(1.0, seeds + 1), np.arange(1, entries + 1))


def test_holm_by_hand():
    # Sorted: 0.005 x 4, 0.01 x 3, 0.03 x 2, then 0.04 x 1 is lifted to 0.06.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]).tolist() == [1, 1]


def test_a_unanimous_order_by_hand():
    tests = rank_tests("abc", ordered_scores(7, 3))
    assert tests["mean_ranks"] == {"a": 1, "b": 2, "c": 3}
    # Exactly, p is 6 / 6⁷, where the χ² approximation gives 0.0009.
    assert tests["friedman"] == pytest.approx({"statistic": 14, "p": 6 / 6**7}, abs=1e-4)
    assert [(pair["p"], pair["holm_p"]) for pair in tests["pairs"]] == [(2 / 128, 6 / 128)] * 3
    assert tests["groups"] == []


@pytest.mark.parametrize(("entries", "needed"), [(2, 6), (3, 7), (4, 8), (5, 9), (6, 10), (10, 11)])
def test_one_seed_fewer_than_needed_can_show_nothing(entries, needed):
    assert seeds_needed(entries) == needed
    for seeds in (needed - 1, needed):
        pairs = rank_tests("abcdefghij"[:entries], ordered_scores(seeds, entries))["pairs"]
        assert {pair["significant"] for pair in pairs} == {seeds == needed}


def test_random_scores_agree_with_scipy_and_with_counting_signs():
    scores = np.random.default_rng(3).normal([0, 2, 0.3, 1], 1, (10, 4))
    tests = rank_tests("abcd", scores)
    assert tests["friedman"]["statistic"] == pytest.approx(stats.friedmanchisquare(*scores.T).statistic)
    signs = np.array(list(itertools.product([-1, 1], repeat=10)))
    for pair in tests["pairs"]:
        first, second = (scores[:, "abcd".index(pair[key])] for key in ("first", "second"))
        ranks = stats.rankdata(abs(first - second))
        assert pair["p"] == pytest.approx(np.mean(abs(signs @ ranks) >= abs(np.sign(first - second) @ ranks)))
        interval = stats.ttest_rel(first, second).confidence_interval()
        assert (pair["difference"]["low"], pair["difference"]["high"]) == pytest.approx(tuple(interval))


def test_friedmans_p_is_the_share_of_all_orders_that_are_as_extreme():
    ranks = np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2], [2, 1, 3]])
    orders = np.array(list(itertools.product(itertools.permutations([1, 2, 3]), repeat=4)))
    exact = np.mean(np.square(orders.sum(axis=1)).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum())
    assert exact == pytest.approx(0.125, abs=0.001)  # The χ² approximation gives 0.105.
    assert rank_tests("abc", ranks)["friedman"]["p"] == pytest.approx(exact, abs=0.005)


def test_the_interquartile_mean_drops_the_outer_quarters_and_resamples_within_opponents():
    assert interquartile_mean(np.array([[1.0, 2], [3, 1000]])) == (2.5, None, None)
    # Opponents that differ widely add nothing to the interval, as they would if all scores were pooled.
    assert interquartile_mean(np.tile([0.0, 10, 20, 90], (8, 1))) == (15, 15, 15)
    random = np.random.default_rng(0)
    intervals = [interquartile_mean(random.normal([-1, 0, 1], 1, (12, 3))) for _ in range(100)]
    assert 0.88 <= np.mean([low < 0 < high for _, low, high in intervals]) < 1


def test_tied_differences_still_give_the_exact_p():
    gaps = np.array([1.0, 1, 1, 2, 2, 3, -1, 4, 0])
    ranks, signs = stats.rankdata(abs(gaps[:8])), np.array(list(itertools.product([-1, 1], repeat=8)))
    (pair,) = rank_tests("ab", np.c_[gaps, 0 * gaps])["pairs"]
    assert pair["p"] == pytest.approx(np.mean(abs(signs @ ranks) >= np.sign(gaps[:8]) @ ranks))


def test_who_beats_whom_follows_the_pair_and_not_the_mean_ranks():
    noise = np.random.default_rng(0).random((30, 5))
    tests = rank_tests("ABCDE", noise + ([[400, 420, 300, 300, 300]] * 23 + [[402, 398, 400, 400, 400]] * 7))
    assert next(iter(tests["mean_ranks"])) == "A" and ["A", "B"] not in tests["groups"]
    assert [tests["pairs"][0][key] for key in ("first", "second", "significant")] == ["B", "A", True]
    assert tests["pairs"][0]["difference"]["mean"] > 0
    assert re.search(r"It beats [CDE, ]+\. Seed for seed, it loses to B\.", _findings(tests))


def test_identical_entries_do_not_differ():
    tests = rank_tests("abc", np.ones((9, 3)))
    assert tests["friedman"]["p"] == 1 and tests["groups"] == [["a", "b", "c"]]


def test_groups_may_overlap_and_are_never_nested():
    differing = {("a", "c"), ("a", "d"), *((name, "e") for name in "abcd")}
    assert groups_alike("abcde", differing) == [["a", "b"], ["b", "c", "d"]]


def test_relative_change_by_hand():
    # The residuals from +20% are -10, 0 and 10, so the standard error is 10 / sqrt(3) / 100.
    margin = stats.t.ppf(0.975, 2) * 0.1 / math.sqrt(3)
    assert relative_change([110, 120, 130], [100] * 3) == pytest.approx((0.2, 0.2 - margin, 0.2 + margin))


def test_relative_change_covers_the_truth_95_times_in_100():
    random = np.random.default_rng(0)
    blocks = random.normal(0, 20, (1000, 1, 10)) + random.normal([[440], [400]], 10, (1000, 2, 10))
    covered = [low <= 0.1 <= high for _, low, high in (relative_change(*pair) for pair in blocks)]
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.05, 0.12, "holds"),
        (0.2, 0.3, "holds"),
        (-0.05, 0.12, "undecided"),
        (0.01, 0.05, "does not hold: smaller"),
        (-0.01, 0.05, "does not hold"),
        (-0.2, -0.1, "does not hold: reversed"),
    ],
)
def test_verdicts_on_a_claimed_rise_and_fall(low, high, expected):
    assert verdict(0.1, Estimate(0, low, high), 10) == expected
    assert verdict(-0.1, Estimate(0, -high, -low), 10) == expected
    assert verdict(0.1, Estimate(0, low, high), 5) == "too few seeds"


def test_rounds_to_reach_by_hand():
    checkpoints, curve = [0, 100, 300, 400], np.array([10.0, 20, 40, 30])
    alike = np.tile(curve, (6, 1))
    assert rounds_to_reach(35, checkpoints, alike) == (250, 250, 250)
    assert rounds_to_reach(5, checkpoints, alike) == (0, 0, 0)
    assert rounds_to_reach(41, checkpoints, alike) == (None, None, None)
    assert rounds_to_reach(35, checkpoints, alike[:2]) == (250, None, None)
    rounds, low, high = rounds_to_reach(39, checkpoints, alike + np.linspace(-10, 10, 6)[:, None])
    assert rounds == pytest.approx(290) and low < 270 and high is None
