"""How well it plays: exploiting patterns, and holding the game's value when there are none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from counterplay.outguess import Outguesser, predictors
from counterplay.outguess.game import solve_minimax

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
HAMMER = np.eye(9)
MOLE = -np.eye(9)
# Minimax plays row 0 with p = 3/7, where the first two columns pay the same: 5p - 2 = 1 - 2p.
LOPSIDED = np.array([[3, -1, 4], [-2, 1, 5]])


def chances(player):
    return np.array(list(player.probabilities().values()))


def play(payoff, opponent, rounds, player=None):
    """Each round's expected payoff. `opponent` gets the earlier (mine, theirs) and the strategy now."""
    player = player or Outguesser(payoff, seed=0)
    history, expected = [(0, 0)], []
    for _ in range(rounds):
        strategy, decision = chances(player), player.choose()
        their_move = int(opponent(history, strategy))
        player.observe(decision, their_move)
        history.append((decision.arm, their_move))
        expected.append(strategy @ payoff[:, their_move])
    return np.array(expected)


def mind_reader(payoff):
    return lambda history, strategy: np.argmin(strategy @ payoff)


PATTERNS = {
    "constant": lambda history, moves: 1,
    "cycle": lambda history, moves: [3, 1, 4, 1, 5, 8, 2, 6, 5, 3, 5][len(history) % 11] % moves,
    "copies me": lambda history, moves: history[-1][0] % moves,
    "copies me late": lambda history, moves: history[max(len(history) - 4, 0)][0] % moves,
    "moves on if matched": lambda history, moves: (history[-1][1] + (len(set(history[-1])) == 1)) % moves,
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("payoff", [RPS, HAMMER, MOLE, LOPSIDED, -LOPSIDED.T, HAMMER[:4]])
def test_finds_the_best_reply_to_a_pattern(payoff, pattern):
    best = []

    def opponent(history, strategy):
        move = PATTERNS[pattern](history, payoff.shape[1])
        best.append(payoff[:, move].max())
        return move

    earned = play(payoff, opponent, 500)
    assert np.mean((best - earned)[250:]) < 0.02 * np.ptp(payoff)


def test_second_guesses_an_opponent_who_counts_its_moves():
    def beats_my_favourite(history, strategy):
        return (np.bincount([mine for mine, _ in history]).argmax() + 1) % 3

    assert play(RPS, beats_my_favourite, 500).mean() > 0.85


def test_a_mole_hides_where_a_hammer_that_never_repeats_just_struck():
    random = np.random.default_rng(0)
    earned = play(MOLE, lambda history, _: (history[-1][1] + random.integers(1, 9)) % 9, 1500)
    assert earned[500:].mean() > -0.01


def test_answers_the_odds_rather_than_the_likeliest_move():
    # Against (0.6, 0.4) the rows are worth -0.2, 0.6 and 0.2, though row 0 is best against move 0.
    payoff, random = np.array([[1, -2], [0, 1.5], [0.2, 0.2]]), np.random.default_rng(0)
    assert play(payoff, lambda *_: random.random() < 0.4, 3000).mean() > 0.55


def test_minimax_worked_by_hand():
    assert Outguesser(LOPSIDED).minimax == pytest.approx({0: 3 / 7, 1: 4 / 7})
    assert Outguesser([[1, 2], [3, 4]]).probabilities() == {0: 0, 1: 1}


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=5), elements=st.integers(-5, 5)))
def test_both_sides_minimax_strategies_meet_at_one_value(payoff):
    secured, conceded = solve_minimax(payoff) @ payoff, payoff @ solve_minimax(-payoff.T)
    assert secured.min() == pytest.approx(conceded.max(), abs=1e-6)


@pytest.mark.parametrize("payoff", [RPS, HAMMER, MOLE, LOPSIDED])
def test_a_mind_reader_drives_it_to_minimax_within_the_bound(payoff):
    player = Outguesser(payoff, seed=0)
    minimax = chances(player)
    shortfall = ((minimax @ payoff).min() - play(payoff, mind_reader(payoff), 4000, player)).cumsum()
    assert shortfall[-1] > 0
    assert all(lost <= player.loss_bound(rounds) for rounds, lost in enumerate(shortfall, 1))
    assert chances(player) == pytest.approx(minimax, abs=0.02)


def test_long_success_buys_little_trust_and_lost_trust_returns():
    player = Outguesser(RPS, seed=0)
    assert play(RPS, lambda *_: 0, 2000, player).sum() > 1990
    assert play(RPS, mind_reader(RPS), 2000, player).sum() > -90
    assert play(RPS, lambda history, _: len(history) % 3, 400, player)[200:].mean() > 0.99


def test_late_observations_are_charged_at_the_probabilities_of_their_time():
    # The opponent punishes each strategy, but the news comes five rounds late.
    player, waiting, total = Outguesser(RPS, seed=0), [], 0
    for _ in range(3000):
        earnings = chances(player) @ RPS
        waiting.append((player.choose(), earnings.argmin()))
        total += earnings.min()
        if len(waiting) > 5:
            player.observe(*waiting.pop(0))
    assert total > -player.loss_bound(3000) - 2 * 5


@pytest.mark.parametrize("scale", [1e-300, 2.0**-20, 1.7e308])
def test_the_unit_of_payoff_does_not_matter(scale):
    player = Outguesser(RPS * scale, seed=0)
    assert play(RPS, lambda history, _: len(history) % 3, 200, player)[100:].min() == 1


def forecasts_after(their_moves):
    player = Outguesser(RPS, seed=0)
    for their_move in their_moves:
        player.observe(player.choose(), their_move)
    return player._mind.forecasts[predictors.THEM]


def test_counts_worked_by_hand():
    forecasts = forecasts_after([0, 1, 0, 1, 0, 2, 0])
    # After 0 came 1, 1 and 2: the counts with a third added to each, the commonest, and the latest.
    expected = [[1 / 12, 7 / 12, 4 / 12], [0, 1, 0], [0, 0, 1]]
    assert pytest.approx(np.array(expected), abs=1e-6) == forecasts[:, :3].T + 1 / 3
    assert not forecasts[:, 3:6].any()  # "2, 0" is new.


def test_the_search_of_the_past_agrees_with_a_plain_count_over_the_window():
    moves = np.random.default_rng(0).integers(3, size=1500).tolist()
    forecasts = forecasts_after(moves)
    for index, stretch in enumerate([1, 2, 3, 4]):
        followed = [
            moves[at] for at in range(1500 - 1024, 1500) if moves[at - stretch : at] == moves[-stretch:]
        ]
        expected = (np.bincount(followed, minlength=3) + 1 / 3) / (len(followed) + 1)
        assert forecasts[:, 3 * index] + 1 / 3 == pytest.approx(expected, abs=1e-6)
        assert forecasts[:, 3 * index + 2].argmax() == followed[-1]
