import math

import pytest

from counterplay.moles import Game, simulate

# Hit %, regret and its standard error, from an independent implementation over 200 to 400 seeds.
REFERENCE = {
    "exp3": [(11.10, 70, 4), (9.98, 861, 11), (2.77, 35, 2)],
    "ucb1": [(11.11, 68, 4), None, (2.76, 35, 2)],
    "thompson": [(11.13, 65, 3), (10.34, 361, 6), (2.76, 37, 2)],
    "random": [(11.10, 70, 3), (11.10, 1425, 16), (2.77, 34, 2)],
}


def agrees(estimate, expected, error):
    """Within about four standard errors of the two together."""
    return abs(estimate.mean - expected) < 4 * math.hypot((estimate.high - estimate.mean) / 2, error)


@pytest.mark.parametrize("player", REFERENCE)
def test_the_reference_table_is_reproduced(player):
    results = simulate(player, ["uniform", "anti-frequency", "worst-case"], repeats=30, threads=1)
    for result, expected in zip(results, REFERENCE[player], strict=True):
        if expected is None:
            assert 0.162 <= result.hit_rate.mean <= 0.166 and result.regret.mean < 0
        else:
            assert agrees(result.hit_rate, expected[0] / 100, 0.0002)
            assert agrees(result.regret, *expected[1:])


def test_regret_misleads_against_an_adaptive_mole_and_policy_regret_does_not():
    (result,) = simulate("round-robin", "anti-frequency", repeats=1)
    assert result.hit_rate.mean == pytest.approx(0.445, abs=0.001)
    assert result.regret.mean == 4413
    assert result.policy_regret.mean == pytest.approx(1 - result.hit_rate.mean * 20_000)


def test_policy_regret_replays_a_function():
    def lingers_only_in_the_last_hole(strikes, holes, random):
        return 2 if strikes[-1:] == [2] else None

    (result,) = simulate("round-robin", lingers_only_in_the_last_hole, holes=3, rounds=30, repeats=2)
    assert (result.hit_rate.mean, result.regret.mean, result.policy_regret.mean) == (0, 9, 29)


def test_the_holes_left_out_of_a_replay_could_not_be_best():
    hits = [Game(None, "anti-frequency").play(500, strike=hole).hits for hole in range(9)]
    assert hits == [1] + [0] * 8


def test_results_depend_on_the_seed_but_not_on_threads_curves_or_company():
    sizes = {"rounds": 500, "repeats": 5}
    (alone,) = simulate("exp3", "mind-reader", threads=1, **sizes)
    among = simulate(["ucb1", "exp3"], ["uniform", "mind-reader"], threads=3, curves=True, **sizes)[-1]
    assert alone.as_json() == among.as_json() != simulate("exp3", "mind-reader", seed=1, **sizes)[0].as_json()
    assert among.curve[-1] == (500, alone.regret, alone.bound)


def test_structure_helps_in_the_space_time_game():
    players = ["random", "exp3", "hierarchical", "hierarchical-layered", "contextual", "shared"]
    chance, flat, hierarchical, layered, contextual, shared = (
        result.hit_rate.mean for result in simulate(players, "space-time", repeats=4, threads=1)
    )
    assert chance == pytest.approx(2 / 54, abs=0.003)
    assert layered > hierarchical > flat > 2 * chance
    assert contextual > flat and shared > 2 * chance
