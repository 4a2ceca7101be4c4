"""From many forecasts to one strategy.

Each predictor is second-guessed twice. Judges with memories of different lengths each blend the forecasts
that have been right, and propose the best reply. The proposals are put to a vote, weighted by what each
judge has earned. A bank of past winnings sets how far the winner is trusted over the minimax strategy.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from counterplay.core.compiling import entry, kernel
from counterplay.outguess.game import TIE, Game, Reply
from counterplay.outguess.predictors import (
    ME,
    PREDICTORS,
    THEM,
    TRACE,
    WORDS,
    History,
    empty_history,
    predict,
    remember,
)

SIDES, LEVELS = 2, 3
GROUPS = SIDES * LEVELS
JUDGE_DECAYS = np.array([0.9995, 0.995, 0.98, 0.94, 0.85, 0.7], np.float32)
# Blends find the likeliest move but misjudge its odds, so one more judge follows the best Brier score.
ODDS_JUDGE = len(JUDGE_DECAYS)
ODDS_DECAY = np.float32(0.998)
JUDGES = ODDS_JUDGE + 1
VOTE_DECAYS = np.array([0.9995, 0.98])
VOTE_SHARPNESS = 1.6
MAX_EXPONENT = 600.0

# In payoff ranges. The stake shrinks with the balance, so the bank is never overdrawn.
OPENING_BALANCE, FULL_TRUST, BANK_LIMIT = 20.0, 8.0, 40.0
ALLOWANCE = 0.1  # Round t pays ALLOWANCE / sqrt(t) into the bank, so trust can always be won back.

# Sums may be reordered here, which lets them use vector instructions.
summing = register_jitable(error_model="numpy", _nrt=False, fastmath={"reassoc", "nsz", "nnan", "arcp"})


class Mind(NamedTuple):
    """Everything learned. Forecasts are of their next move, whichever side the predictor watched."""

    their_history: History
    my_history: History
    forecasts: np.ndarray  # (GROUPS, theirs, PREDICTORS)
    credit: np.ndarray  # (decays, GROUPS, PREDICTORS): fading sum of what was forecast for the move made
    boldness: np.ndarray  # like credit: its variance under blind luck, times their number of moves
    brier: np.ndarray  # (GROUPS, PREDICTORS): fading Brier score, higher being better
    proposals: np.ndarray  # (JUDGES, mine)
    earnings: np.ndarray  # (vote decays, JUDGES)
    earnings_variance: np.ndarray  # (vote decays,)
    bank: np.ndarray  # (1,)
    strategy: np.ndarray  # (mine,)


class Scratch(NamedTuple):
    rounds: np.ndarray  # (WORDS,)
    counts: np.ndarray  # (the larger of mine and theirs,)
    my_forecasts: np.ndarray  # (mine, PREDICTORS)
    per_predictor: np.ndarray  # (PREDICTORS,)
    belief: np.ndarray  # (theirs,)
    votes: np.ndarray  # (mine,)


def new_mind(game: Game) -> Mind:
    mine, theirs = game.gain.shape
    return Mind(
        empty_history(theirs, mine),
        empty_history(mine, theirs),
        forecasts=np.zeros((GROUPS, theirs, PREDICTORS), np.float32),
        credit=np.zeros((len(JUDGE_DECAYS), GROUPS, PREDICTORS), np.float32),
        boldness=np.zeros((len(JUDGE_DECAYS), GROUPS, PREDICTORS), np.float32),
        brier=np.zeros((GROUPS, PREDICTORS), np.float32),
        proposals=np.tile(game.minimax, (JUDGES, 1)),
        earnings=np.zeros((len(VOTE_DECAYS), JUDGES)),
        earnings_variance=np.zeros(len(VOTE_DECAYS)),
        bank=np.array([OPENING_BALANCE]),
        strategy=game.minimax.copy(),
    )


def new_scratch(game: Game) -> Scratch:
    mine, theirs = game.gain.shape
    return Scratch(
        rounds=np.zeros(WORDS, np.uint64),
        counts=np.zeros(max(mine, theirs), np.float32),
        my_forecasts=np.zeros((mine, PREDICTORS), np.float32),
        per_predictor=np.zeros(PREDICTORS, np.float32),
        belief=np.zeros(theirs),
        votes=np.zeros(mine),
    )


def unnamed(record: Any) -> Any:
    """Nested named tuples as plain ones, which Numba takes from Python three times faster."""
    return tuple(map(unnamed, record)) if isinstance(record, tuple) else record


@entry
def learn(parts: Any, played: np.ndarray, my_move: int, their_move: int, rounds: int) -> None:
    """Takes in round number `rounds`, in which `my_move` was drawn from `played`, and plans the next.

    `parts` is `unnamed((game, mind, scratch))`.
    """
    game = Game(Reply(*parts[0][0]), Reply(*parts[0][1]), *parts[0][2:])
    mind = Mind(History(*parts[1][0]), History(*parts[1][1]), *parts[1][2:])
    scratch = Scratch(*parts[2])
    balance = mind.bank[0] + _gain(game, played, their_move) + ALLOWANCE / math.sqrt(rounds)
    mind.bank[0] = min(balance, BANK_LIMIT)
    _score_judges(game, mind, their_move)
    for group in range(GROUPS):
        _score_forecasts(mind, group, their_move, scratch.per_predictor)

    outcome = game.outcome[my_move, their_move]
    remember(mind.their_history, their_move, my_move, outcome)
    remember(mind.my_history, my_move, their_move, outcome)
    predict(mind.their_history, scratch.rounds, scratch.counts, mind.forecasts[THEM])
    predict(mind.my_history, scratch.rounds, scratch.counts, scratch.my_forecasts)
    _answer(game.their_reply, scratch.my_forecasts, mind.forecasts[ME])
    for group in range(SIDES, GROUPS):
        _answer(game.second_guess, mind.forecasts[group - SIDES], mind.forecasts[group])

    for judge in range(JUDGES):
        if judge == ODDS_JUDGE:
            _follow_best_odds(mind, scratch.belief)
        else:
            _blend(mind, judge, scratch.per_predictor, scratch.belief)
        _propose(game, scratch.belief, mind.proposals[judge])
    _vote(mind, scratch.votes)
    trust = min(max(mind.bank[0] / FULL_TRUST, 0.0), 1.0)
    for move in range(len(mind.strategy)):
        mind.strategy[move] = trust * scratch.votes[move] + (1 - trust) * game.minimax[move]


@kernel
def _gain(game: Game, strategy: np.ndarray, their_move: int) -> float:
    total = 0.0
    for move in range(len(strategy)):
        total += strategy[move] * game.gain[move, their_move]
    return total


@kernel
def _score_judges(game: Game, mind: Mind, their_move: int) -> None:
    for pace in range(len(VOTE_DECAYS)):
        decay = VOTE_DECAYS[pace]
        mind.earnings_variance[pace] = mind.earnings_variance[pace] * decay * decay + TRACE
        for judge in range(JUDGES):
            gain = _gain(game, mind.proposals[judge], their_move)
            mind.earnings[pace, judge] = mind.earnings[pace, judge] * decay + gain + TRACE
            mind.earnings_variance[pace] += gain * gain / JUDGES


@kernel
def _score_forecasts(mind: Mind, group: int, their_move: int, squares: np.ndarray) -> None:
    forecasts, brier = mind.forecasts[group], mind.brier[group]
    right = forecasts[their_move]
    for predictor in range(PREDICTORS):
        squares[predictor] = TRACE
    for move in range(len(forecasts)):
        for predictor in range(PREDICTORS):
            squares[predictor] += forecasts[move, predictor] * forecasts[move, predictor]
    for predictor in range(PREDICTORS):
        brier[predictor] = (
            brier[predictor] * ODDS_DECAY + np.float32(2) * right[predictor] - squares[predictor]
        )
    for judge in range(len(JUDGE_DECAYS)):
        credit, boldness, decay = mind.credit[judge, group], mind.boldness[judge, group], JUDGE_DECAYS[judge]
        for predictor in range(PREDICTORS):
            credit[predictor] = credit[predictor] * decay + right[predictor] + TRACE
            boldness[predictor] = boldness[predictor] * decay * decay + squares[predictor]


@kernel
def _answer(reply: Reply, before: np.ndarray, after: np.ndarray) -> None:
    for answer in range(len(after)):
        row, offset = after[answer], reply.offset[answer]
        for predictor in range(PREDICTORS):
            row[predictor] = offset
        for move in range(len(before)):
            chance = reply.matrix[answer, move]
            if chance != 0:
                for predictor in range(PREDICTORS):
                    row[predictor] += chance * before[move, predictor]


@summing
def _blend(mind: Mind, judge: int, weights: np.ndarray, belief: np.ndarray) -> None:
    """Weighs each forecast by the eighth power of its lead over blind luck, in standard deviations."""
    total = np.float32(0)
    prior, least = np.float32(1 / len(belief)), np.float32(1e-4)
    for move in range(len(belief)):
        belief[move] = 0
    for group in range(GROUPS):
        credit, boldness = mind.credit[judge, group], mind.boldness[judge, group]
        for predictor in range(PREDICTORS):
            squared = max(credit[predictor] * abs(credit[predictor]) / (boldness[predictor] + prior), least)
            weights[predictor] = (squared * squared) * (squared * squared)
            total += weights[predictor]
        for move in range(len(belief)):
            row, support = mind.forecasts[group, move], np.float32(0)
            for predictor in range(PREDICTORS):
                support += weights[predictor] * row[predictor]
            belief[move] += support
    for move in range(len(belief)):
        belief[move] /= total


@kernel
def _follow_best_odds(mind: Mind, belief: np.ndarray) -> None:
    best, best_group, best_predictor = -np.inf, 0, 0
    for group in range(GROUPS):
        for predictor in range(PREDICTORS):
            if mind.brier[group, predictor] > best:
                best, best_group, best_predictor = mind.brier[group, predictor], group, predictor
    for move in range(len(belief)):
        belief[move] = mind.forecasts[best_group, move, best_predictor]


@summing
def _propose(game: Game, belief: np.ndarray, proposal: np.ndarray) -> None:
    even = 1 / len(belief)
    for move in range(len(proposal)):
        expected = 0.0
        for their_move in range(len(belief)):
            expected += game.gain[move, their_move] * (belief[their_move] + even)
        proposal[move] = expected
    _share_among_best(proposal)


@kernel
def _vote(mind: Mind, votes: np.ndarray) -> None:
    for move in range(len(votes)):
        votes[move] = 0
    for pace in range(len(VOTE_DECAYS)):
        scale = VOTE_SHARPNESS / math.sqrt(mind.earnings_variance[pace])
        for judge in range(JUDGES):
            weight = math.exp(min(scale * mind.earnings[pace, judge], MAX_EXPONENT))
            for move in range(len(votes)):
                votes[move] += weight * mind.proposals[judge, move]
    _share_among_best(votes)


@kernel
def _share_among_best(values: np.ndarray) -> None:
    """Turns `values` into the distribution that is even over the highest of them."""
    best, leaders = -np.inf, 0
    for value in values:
        best = max(best, value)
    bar = best - TIE * abs(best)
    for value in values:
        leaders += value >= bar
    for index in range(len(values)):
        values[index] = (values[index] >= bar) / leaders
