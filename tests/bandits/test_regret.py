"""The theorems, on cases chosen to be hard, and long runs."""

import numpy as np
import pytest

from counterplay import bandits
from counterplay.moles import Game, simulate

HOLES, ROUNDS = 3, 30_000
BOUNDED = ["exp3", "exp3-anytime", "exp3-ix", "exp3-p", "exp3-s", "exp4", "tsallis-inf", "shared", "history"]


def hard_tables():
    """A leader that is overtaken, and arms that rarely pay."""
    coins = np.random.default_rng(0).random((ROUNDS, HOLES))
    late_bloomer = np.where(np.arange(ROUNDS)[:, None] < ROUNDS // 4, [0, 1, 1], [1, 1, 0])
    return {"late bloomer": late_bloomer, "high losses": coins < [1, 0.6, 1]}


@pytest.mark.parametrize("case", ["late bloomer", "high losses"])
@pytest.mark.parametrize("player", BOUNDED)
def test_regret_is_within_the_stated_bound(player, case):
    (result,) = simulate(player, hard_tables()[case], repeats=1 if player == "history" else 8, threads=1)
    assert result.regret.mean < result.bound < ROUNDS / 4


def test_the_hard_cases_would_catch_a_player_that_does_not_learn():
    for result in simulate("random", list(hard_tables().values()), repeats=1):
        assert result.regret.mean > ROUNDS / 4


@pytest.mark.parametrize("player", BOUNDED)
def test_it_finds_a_gap_so_small_that_random_play_only_just_breaks_its_bound(player):
    bound = Game(player, "uniform", holes=HOLES, rounds=ROUNDS).player.regret_bound(ROUNDS)
    gap = 1.25 * bound / ROUNDS * HOLES / (HOLES - 1)
    losses = np.random.default_rng(0).random((ROUNDS, HOLES)) < [0.5, 0.5, 0.5 - gap]
    learner, chance = simulate([player, "random"], losses, repeats=1 if player == "history" else 8, threads=1)
    assert learner.regret.mean < bound < chance.regret.mean


@pytest.mark.parametrize("has_horizon", [True, False])
@pytest.mark.parametrize(("holes", "rounds", "least"), [(9, 50, 0.16), (9, 200, 0.27), (40, 400, 0.06)])
def test_every_learner_learns_in_a_short_game(make, has_horizon, holes, rounds, least):
    def player(_, seed):
        tuned = {"exp3-gamma": {"gamma": None}, "exp3-s": {"segments": 5}}.get(make.name, {})
        return make(holes, seed=seed, horizon=rounds if has_horizon else None, **tuned)

    (result,) = simulate(player, [[1] * (holes - 1) + [0]], rounds=rounds, repeats=16, threads=1)
    assert result.hit_rate.mean > least


@pytest.mark.parametrize("kind", [bandits.Exp3IX, bandits.Exp3P])
def test_high_probability_bounds_hold_in_every_game_against_a_mind_reader(kind):
    for seed in range(20):
        game = Game(lambda setup, seed: kind(3, 20_000, seed=seed), "mind-reader", holes=3, seed=seed).play()
        assert game.regret < game.player.regret_bound(20_000)


def test_anytime_exp3ix_is_within_its_bound():
    (result,) = simulate(
        lambda _, seed: bandits.Exp3IX(3, seed=seed), hard_tables()["late bloomer"], repeats=4
    )
    assert result.regret.mean < result.bound


def test_exp3s_is_within_its_switching_bound_where_exp3_is_not():
    follower, plain = simulate(["exp3-s", "exp3"], "switching", holes=3, rounds=500_000, repeats=2)
    assert follower.switching_regret.mean < follower.bound < plain.switching_regret.mean


@pytest.mark.parametrize("player", ["tsallis-inf", "ucb1", "thompson"])
def test_regret_on_stochastic_arms_grows_far_slower_than_a_root(player):
    short, long = (simulate(player, "stochastic", holes=3, rounds=n, repeats=6)[0] for n in (5000, 125_000))
    assert long.regret.mean < 2.5 * short.regret.mean


def test_exp4_is_within_its_bound_of_an_expert_that_beats_every_arm():
    bandit, moles, hits = bandits.Exp4(4, 3000, experts=3, seed=0), np.eye(4), 0
    for hole in np.random.default_rng(0).integers(4, size=3000):
        decision = bandit.choose(advice=[moles[0], moles[hole - 1], moles[hole]])
        hits += decision.arm == hole
        bandit.update(decision, decision.arm == hole)
    assert 3000 - hits < bandit.regret_bound(3000) < 200


def test_contextual_exp3_is_within_its_bound_of_the_best_arm_for_each_context():
    game = Game("contextual", 1 - np.eye(3), rounds=ROUNDS, seed=0).play()
    assert ROUNDS - game.hits < game.player.regret_bound(ROUNDS) < ROUNDS / 20


def test_exp3_stays_finite_and_keeps_learning_for_a_hundred_million_rounds():
    game = Game(lambda _, seed: bandits.Exp3(2, gamma=0.1, seed=seed), [[1, 0]], segments=1, seed=0)
    assert game.play(10**8).hit_rate == pytest.approx(0.95, abs=1e-4)
    bandit = bandits.from_bytes(game.player.to_bytes())
    assert bandit.probabilities() == pytest.approx({0: 0.05, 1: 0.95})
    bandit.add_arm("new")
    for _ in range(1000):
        decision = bandit.choose()
        bandit.update(decision, decision.arm == "new")
    assert bandit.probabilities()["new"] > 0.9


@pytest.mark.parametrize("losses", [[1, 0], [1, 0.5], [1, 1], [0, 0]])
def test_every_learner_stays_finite_far_past_where_plain_weights_overflow(make, losses):
    game = Game(lambda *_: make(2), [losses], seed=0).play(30_000 if make.name == "history" else 300_000)
    assert game.regret < 0.06 * game.rounds
    assert sum(bandits.from_bytes(game.player.to_bytes()).probabilities().values()) == pytest.approx(1)


def test_log_weights_have_no_floor_to_erase_what_was_learnt():
    (result,) = simulate("exp3", [[1] * 8 + [0.5]], rounds=10**6, repeats=1)
    assert result.regret.mean < result.bound < 12_000
