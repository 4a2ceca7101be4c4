"""From many forecasts to one strategy.

Each predictor is second-guessed twice. Judges with memories of different lengths each blend the forecasts
that have been right, and propose the best reply. The proposals are put to a vote, weighted by what each
judge has earned. A bank of past winnings sets how far the winner is trusted over the minimax strategy.

Outer loops run to an array's length and not to a constant, or LLVM takes seconds to write out every pass.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from counterplay.bandits.vectors import summing
from counterplay.core.compiling import cached, kernel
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
FORECASTS = GROUPS * PREDICTORS
JUDGE_DECAYS = np.array([0.9995, 0.995, 0.98, 0.94, 0.85, 0.7], np.float32)
# Blends find the likeliest move but misjudge its odds, so one more judge follows the best Brier score.
ODDS_JUDGE = len(JUDGE_DECAYS)
ODDS_DECAY = np.float32(0.998)
_BRIER_SCALE, _PLACES = np.float32(2**36), 1 << FORECASTS.bit_length()
JUDGES = ODDS_JUDGE + 1
VOTE_DECAYS = np.array([0.9995, 0.98])
VOTE_SHARPNESS = 1.6
MAX_EXPONENT = 600.0

# In payoff ranges. The stake shrinks with the balance, so the bank is never overdrawn.
OPENING_BALANCE, FULL_TRUST, BANK_LIMIT = 20.0, 8.0, 40.0
ALLOWANCE = 0.1  # Round t pays ALLOWANCE / sqrt(t) into the bank, so trust can always be won back.


class Mind(NamedTuple):
    """Everything learned. Forecasts are of their next move, whichever side the predictor watched."""

    their_history: History
    my_history: History
    forecasts: np.ndarray  # (GROUPS, theirs, PREDICTORS)
    credit: np.ndarray  # (decays, FORECASTS): fading sum of what was forecast for the move made
    boldness: np.ndarray  # like credit: its variance under blind luck, times their number of moves
    brier: np.ndarray  # (FORECASTS,): fading Brier score, higher being better
    proposals: np.ndarray  # (JUDGES, mine)
    earnings: np.ndarray  # (vote decays, JUDGES)
    earnings_variance: np.ndarray  # (vote decays,)
    bank: np.ndarray  # (1,)
    strategy: np.ndarray  # (mine,)


class Scratch(NamedTuple):
    rounds: np.ndarray  # (WORDS,)
    counts: np.ndarray  # (the larger of mine and theirs,)
    my_forecasts: np.ndarray  # (mine, PREDICTORS)
    rightness: np.ndarray  # (FORECASTS,): what each forecast gave the move made
    squares: np.ndarray  # (FORECASTS,): its squared length
    weights: np.ndarray  # (FORECASTS,)
    beliefs: np.ndarray  # (JUDGES, theirs)
    votes: np.ndarray  # (mine,)


def new_mind(game: Game) -> Mind:
    mine, theirs = game.gain.shape
    return Mind(
        empty_history(theirs, mine),
        empty_history(mine, theirs),
        forecasts=np.zeros((GROUPS, theirs, PREDICTORS), np.float32),
        credit=np.zeros((len(JUDGE_DECAYS), FORECASTS), np.float32),
        boldness=np.zeros((len(JUDGE_DECAYS), FORECASTS), np.float32),
        brier=np.zeros(FORECASTS, np.float32),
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
        rightness=np.zeros(FORECASTS, np.float32),
        squares=np.zeros(FORECASTS, np.float32),
        weights=np.zeros(FORECASTS, np.float32),
        beliefs=np.zeros((JUDGES, theirs)),
        votes=np.zeros(mine),
    )


def unnamed(record: Any) -> Any:
    """Nested named tuples as plain ones, which Numba takes from Python three times faster."""
    return tuple(map(unnamed, record)) if isinstance(record, tuple) else record


@functools.cache
def compile_learn(parts: Any) -> Callable[..., None]:
    """`learn` for parts of this Numba type. Unlike an `entry`, it spends no time on checking each array."""
    compiled = cached(learn, nogil=True, allocates=False)
    return compiled.compile((parts, numba.float64[::1], numba.int64, numba.int64, numba.int64))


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
    _score_forecasts(mind, their_move, scratch)

    outcome = game.outcome[my_move, their_move]
    remember(mind.their_history, their_move, my_move, outcome)
    remember(mind.my_history, my_move, their_move, outcome)
    predict(mind.their_history, scratch.rounds, scratch.counts, mind.forecasts[THEM])
    predict(mind.my_history, scratch.rounds, scratch.counts, scratch.my_forecasts)
    _answer(game.their_reply, scratch.my_forecasts, mind.forecasts[ME])
    for group in range(SIDES, len(mind.forecasts)):
        _answer(game.second_guess, mind.forecasts[group - SIDES], mind.forecasts[group])

    for judge in range(len(mind.credit)):
        _blend(mind.forecasts, scratch.weights, _weigh(mind, judge, scratch), scratch.beliefs[judge])
    _follow_best_odds(mind, scratch.beliefs[ODDS_JUDGE])
    _propose(game, scratch.beliefs, mind.proposals)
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
    for pace in range(len(mind.earnings)):
        decay = VOTE_DECAYS[pace]
        mind.earnings_variance[pace] = mind.earnings_variance[pace] * decay * decay + TRACE
        for judge in range(len(mind.proposals)):
            gain = _gain(game, mind.proposals[judge], their_move)
            mind.earnings[pace, judge] = mind.earnings[pace, judge] * decay + gain + TRACE
            mind.earnings_variance[pace] += gain * gain / JUDGES


@kernel
def _score_forecasts(mind: Mind, their_move: int, scratch: Scratch) -> None:
    rightness, squares, brier = scratch.rightness, scratch.squares, mind.brier
    for group in range(len(mind.forecasts)):
        forecasts, first = mind.forecasts[group], group * PREDICTORS
        made, own_rightness, own_squares = forecasts[their_move], rightness[first:], squares[first:]
        for predictor in range(PREDICTORS):
            own_rightness[predictor], own_squares[predictor] = made[predictor], TRACE
        for move in range(len(forecasts)):
            for predictor in range(PREDICTORS):
                own_squares[predictor] += forecasts[move, predictor] * forecasts[move, predictor]
    for forecast in range(FORECASTS):
        brier[forecast] = (
            brier[forecast] * ODDS_DECAY + np.float32(2) * rightness[forecast] - squares[forecast]
        )


@kernel
def _answer(reply: Reply, before: np.ndarray, after: np.ndarray) -> None:
    for answer in range(len(after)):
        row, offset = after[answer], reply.offset[answer]
        for predictor in range(PREDICTORS):
            row[predictor] = offset
        for place in range(reply.starts[answer], reply.starts[answer + 1]):
            chance, source = reply.chances[place], before[reply.moves[place]]
            for predictor in range(PREDICTORS):
                row[predictor] += chance * source[predictor]


@summing
def _weigh(mind: Mind, judge: int, scratch: Scratch) -> np.float32:
    """Weighs each forecast by the eighth power of its lead over blind luck, in standard deviations.

    The last round's scores are taken in on the way. Returns the total weight.
    """
    credits, boldnesses, decay = mind.credit[judge], mind.boldness[judge], JUDGE_DECAYS[judge]
    prior, least, total = np.float32(1 / scratch.beliefs.shape[1]), np.float32(1e-4), np.float32(0)
    for forecast in range(FORECASTS):
        credit = credits[forecast] * decay + scratch.rightness[forecast] + TRACE
        boldness = boldnesses[forecast] * decay * decay + scratch.squares[forecast]
        squared = max(credit * abs(credit) / (boldness + prior), least)
        weight = (squared * squared) * (squared * squared)
        credits[forecast], boldnesses[forecast], scratch.weights[forecast] = credit, boldness, weight
        total += weight
    return total


@summing
def _blend(forecasts: np.ndarray, weights: np.ndarray, total: np.float32, belief: np.ndarray) -> None:
    for move in range(len(belief)):
        support = np.float32(0)
        for predictor in range(PREDICTORS):
            for group in range(GROUPS):
                support += weights[group * PREDICTORS + predictor] * forecasts[group, move, predictor]
        belief[move] = support / total


@kernel
def _follow_best_odds(mind: Mind, belief: np.ndarray) -> None:
    """The first of the best. Score and place share one integer, whose maximum takes vector instructions."""
    best = -(2**62)
    for forecast in range(FORECASTS):
        best = max(best, int(mind.brier[forecast] * _BRIER_SCALE) * _PLACES - forecast)
    group, predictor = divmod(-best % _PLACES % FORECASTS, PREDICTORS)
    for move in range(len(belief)):
        belief[move] = mind.forecasts[group, move, predictor]


@summing
def _propose(game: Game, beliefs: np.ndarray, proposals: np.ndarray) -> None:
    even = 1 / beliefs.shape[1]
    for move in range(len(game.gain)):  # Outermost, so that a large table is read from memory once.
        for judge in range(len(proposals)):
            expected = 0.0
            for their_move in range(beliefs.shape[1]):
                expected += game.gain[move, their_move] * (beliefs[judge, their_move] + even)
            proposals[judge, move] = expected
    for judge in range(len(proposals)):
        _share_among_best(proposals[judge])


@kernel
def _vote(mind: Mind, votes: np.ndarray) -> None:
    for move in range(len(votes)):
        votes[move] = 0
    for pace in range(len(mind.earnings)):
        scale = VOTE_SHARPNESS / math.sqrt(mind.earnings_variance[pace])
        for judge in range(len(mind.proposals)):
            weight = math.exp(min(scale * mind.earnings[pace, judge], MAX_EXPONENT))
            for move in range(len(votes)):
                votes[move] += weight * mind.proposals[judge, move]
    _share_among_best(votes)


@kernel
def _share_among_best(values: np.ndarray) -> None:
    """Turns `values` into the distribution that is even over the highest of them. A NaN ties with all."""
    best, leaders = -np.inf, 0
    for value in values:
        best = max(best, value)
    bar = best - TIE * abs(best)
    for value in values:
        leaders += not value < bar
    for index in range(len(values)):
        values[index] = (not values[index] < bar) / leaders
