"""HistoryBandit against opponents of kinds and sizes that it was not tuned on."""

import random
from collections import Counter

import pytest

from counterplay.bandits import HistoryBandit
from counterplay.moles import simulate


def late_hit_rate(holes, hide, rounds=6000):
    bandit, strikes, hits = HistoryBandit(holes, seed=0), [0] * 50, [False]
    for _ in range(rounds):
        mole, decision = hide(strikes, hits), bandit.choose()
        strikes.append(decision.arm)
        hits.append(decision.arm == mole)
        bandit.update(decision, hits[-1])
    return sum(hits[rounds // 2 :]) / (rounds // 2)


def test_it_hits_anti_frequency_nine_times_in_ten_and_uniform_by_chance():
    beaten, level = simulate("history", ["anti-frequency", "uniform"], repeats=2)
    assert beaten.hit_rate.mean > 0.9
    assert level.hit_rate.mean == pytest.approx(1 / 9, abs=0.005)


ROUTE = random.Random(0).choices(range(6), k=23)


@pytest.mark.parametrize(
    ("holes", "hide"),
    [
        pytest.param(6, lambda strikes, hits: ROUTE[len(strikes) % 23], id="cycle"),
        pytest.param(20, lambda strikes, hits: (3 * strikes[-1] + 7) % 20, id="answers the last move"),
        pytest.param(4, lambda strikes, hits: (strikes[-1] - strikes[-2] + 1) % 4, id="answers two moves"),
        pytest.param(11, lambda strikes, hits: strikes[-17], id="long echo"),
        pytest.param(
            7, lambda strikes, hits: (strikes[-1] + (2 if hits[-1] else 5)) % 7, id="answers outcomes"
        ),
        pytest.param(5, lambda strikes, hits: min(range(5), key=Counter(strikes[-9:]).__getitem__), id="shy"),
    ],
)
def test_it_learns_the_opponent(holes, hide):
    assert late_hit_rate(holes, hide) > 0.9


def test_it_follows_an_opponent_that_changes_its_rule():
    def hide(strikes, hits):
        return (strikes[-1] + 2) % 6 if len(strikes) < 4000 else ROUTE[len(strikes) % 11]

    assert late_hit_rate(6, hide, rounds=12_000) > 0.9
