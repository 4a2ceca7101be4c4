from itertools import product

import numpy as np
import pytest

from counterplay.bandits import Exp3
from counterplay.core.errors import InputError
from counterplay.moles import ADVERSARIES, PLAYERS, Game


def moles(game, strikes):
    return [int(np.argmax(game.step(strike).rewards)) for strike in strikes]


@pytest.mark.parametrize("holes", [1, 2, 9, 31, 40])
def test_anti_frequency_follows_its_rule(holes):
    strikes = np.random.default_rng(0).integers(holes, size=200)
    strikes[100:140] = np.arange(40) % holes
    expected = [np.bincount(strikes[max(0, n - 30) : n], minlength=holes).argmin() for n in range(200)]
    assert moles(Game(None, "anti-frequency", holes=holes), strikes) == expected


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_no_adversary_sees_the_current_strike(adversary):
    for length in (0, 5, 40):
        games = [Game(None, adversary, seed=3) for _ in range(2)]
        for game in games:
            moles(game, np.arange(length) % 4)
        assert games[0].step(0).rewards == games[1].step(8).rewards


def test_player_and_adversary_share_a_seed_but_not_a_stream():
    assert Game("random", "uniform", seed=0).play().hit_rate == pytest.approx(1 / 9, abs=0.01)


def test_the_mind_reader_beats_deterministic_players_and_hides_from_the_others():
    assert Game("ucb1", "mind-reader", seed=0).play().hits == 0
    game = Game("thompson", "mind-reader", seed=0)
    for played in (game.step() for _ in range(100)):
        assert played.probabilities[np.argmax(played.rewards)] == min(played.probabilities)


def test_the_switching_mole_changes_its_favourite_each_segment():
    holes = np.reshape(moles(Game(None, "switching", rounds=800, segments=4, seed=0), [0] * 800), (4, 200))
    counts = np.array([np.bincount(segment, minlength=9) for segment in holes])
    assert np.all(np.diff(counts.argmax(axis=1)) != 0)
    assert counts.max(axis=1).mean() / 200 == pytest.approx(0.5 + 0.5 / 9, abs=0.06)


def test_the_stochastic_mole_has_one_best_hole():
    game = Game("random", "stochastic", seed=0).play()
    assert (game.regret + game.hits) / game.rounds == pytest.approx(0.2 + 0.8 / 9, abs=0.015)


def test_a_reaction_delay_means_striking_earlier_and_a_late_strike_misses():
    def paying_slots(delay):
        game = Game(None, "space-time", delay=delay, seed=0)
        return np.nonzero(
            np.sum([game.step(0).rewards for _ in range(200)], axis=0).reshape(9, 6).sum(axis=0)
        )[0]

    assert list(paying_slots(0)) == [2, 3, 4, 5]
    assert list(paying_slots(2)) == [0, 1, 2, 3]
    assert list(paying_slots(6)) == []


@pytest.mark.parametrize("player", PLAYERS)
def test_stepping_and_playing_are_the_same_game(player):
    stepped, played = (Game(player, "anti-frequency", holes=4, rounds=200, seed=1) for _ in range(2))
    hits = sum(stepped.step().reward for _ in range(200))
    assert hits == stepped.hits == played.play().hits
    assert stepped.player.to_bytes() == played.player.to_bytes()


@pytest.mark.parametrize("player", ["exp3", "exp3-s", "thompson", "history"])
def test_a_simulation_makes_the_choices_that_choose_and_update_do(player):
    game = Game(player, "stochastic", seed=1)
    bandit = PLAYERS[player](game.setup, 1)
    for played in (game.step() for _ in range(300)):
        decision = bandit.choose()
        assert decision.arm == played.strike
        assert decision.probability == pytest.approx(played.probabilities[played.strike])
        bandit.update(decision, played.reward)


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("holes", [1, 2, 50])
def test_every_pairing_plays_at_any_size(player, holes):
    for adversary in ADVERSARIES:
        game = Game(player, adversary, holes=holes, rounds=30, seed=0).play()
        assert 0 <= game.hits <= game.rounds == 30
        assert -30 <= game.regret <= game.switching_regret <= 30


def test_both_regrets_match_trying_every_plan():
    losses = np.random.default_rng(0).random((7, 3)).round(1) ** 0.5
    game = Game("round-robin", losses, segments=3).play()
    plans = np.array(list(product(range(3), repeat=7)))
    earned, changes = (1 - losses)[np.arange(7), plans].sum(axis=1), (np.diff(plans) != 0).sum(axis=1)
    assert game.hits == pytest.approx((1 - losses)[np.arange(7), np.arange(7) % 3].sum())
    assert game.regret + game.hits == pytest.approx(earned[changes == 0].max())
    assert game.switching_regret + game.hits == pytest.approx(earned[changes <= 2].max())


def test_a_person_can_be_the_mole():
    game = Game("exp3-anytime", None, seed=0)
    rounds = [game.step(mole=4) for _ in range(400)]
    assert rounds[0].probabilities == pytest.approx([1 / 9] * 9)
    assert rounds[-1].probabilities[4] > 0.9
    assert game.regret == 400 - game.hits


def test_a_function_may_return_a_hole_nothing_or_losses():
    game = Game(None, lambda strikes, holes, random: [2, None, [0.25, 1, 1]][len(strikes)], holes=3)
    assert [game.step(0).rewards for _ in range(3)] == [[0, 0, 1], [0, 0, 0], [0.75, 0, 0]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Game(None, "uniform").step(9), "0 to 8"),
        (lambda: Game(None, "uniform").step(), "Give `strike`"),
        (lambda: Game("exp3", "uniform").step(1), "Give `strike`"),
        (lambda: Game("exp3", "uniform").step(mole=1), "Give `mole`"),
        (lambda: Game("exp3", None).step(), "Give `mole`"),
        (lambda: Game("exp3", None).play(), "step"),
        (lambda: Game("exp3", None).step(mole=-1), "0 to 8"),
        (lambda: Game("exp3", None).step(mole=[0, 1]), "each of 9"),
        (lambda: Game("exp3", [[0, 2]]), "from 0 to 1"),
        (lambda: Game("exp3", [[0, 1], [0]]), "equal length"),
        (lambda: Game("exp3", [[0, 1]], holes=3), "2 holes"),
        (lambda: Game("exp3", lambda strikes: 0), r"hide\(strikes, holes, random\)"),
        (lambda: Game("exp3", lambda *_: [np.nan] * 9).play(), "from 0 to 1"),
        (lambda: Game(lambda *_: Exp3(20), "uniform").play(), "9 arms"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
