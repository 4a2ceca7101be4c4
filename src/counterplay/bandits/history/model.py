"""An online logistic model of each arm's reward.

It takes two kinds of input. *Lags* say that the arm was played, or paid, so many rounds ago.
*Cells* hold the arm's mean reward in some setting, such as the last two moves or the round number
modulo 7, as log odds over the overall mean. The weights learn which settings deserve trust.
A plain model of the cells alone takes over while it predicts better.
"""

import numpy as np

from counterplay.bandits import vectors
from counterplay.bandits.history import places as at
from counterplay.bandits.history.past import (
    Past,
    context_column,
    cycle_column,
    latest_survey,
    move,
    outcome,
    relation_cells,
    ring_place,
    survey,
)
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel

FIRST_TRUST = 0.05  # Each cell's weight at the start.
PRIOR_PLAYS = 0.7  # A cell starts with this many plays at the overall mean.
OPTIMISM = 2.0
# Roughly how many of its own plays each count remembers.
RECENT_MEMORY, CELL_MEMORY, LONG_MEMORY, STEP_MEMORY = 20.0, 300.0, 1000.0, 10_000.0

_ONE = np.uint64(1)

BIAS_STEP = 0.5
STEPS = np.full(at.INPUTS, 0.1)
STEPS[: at.CELL_INPUTS], STEPS[at.CONSTANT : at.PAID], STEPS[at.PAID : at.SHORT_BLOCKS] = 0.12, 0.2, 0.05
STEPS[at.PLAIN :] = STEPS[: at.CONSTANT + 1]


@kernel
def score_arms(state: State, costs: np.ndarray) -> None:
    """Each available arm's cost is its log odds of not paying, lowered where evidence is thin."""
    past = survey(state, state.head.rounds)
    plain_share = _logistic(state.work[at.PLAIN_MERIT])
    for place, slot in enumerate(state.awake):
        full, plain, doubt = _predict(state, slot, past, 0.0)
        costs[place] = -(full + plain_share * (plain - full) + OPTIMISM * doubt)


@kernel
def train(state: State, plays: float, reward: float) -> None:
    """Learns from the decision in the head, unless it has left the ring.

    A prompt reward replaces the step that assumed a miss. A later one is a second example, which
    lowers every prediction but keeps their order.
    """
    head, work = state.head, state.work
    if head.rounds - head.number > at.RING - at.LAGS:
        return
    work[at.OUTCOMES + ring_place(head.number)] = reward
    _undo_or_note(state, plays)
    follows_the_draw = plays and head.charges_early
    past = latest_survey(state) if follows_the_draw else survey(state, head.number)
    full, plain, _ = _predict(state, head.slot, past, 1.0 - plays)
    _descend(state, reward - _logistic(full), reward - _logistic(plain))
    merit = reward * (plain - full) + np.logaddexp(0.0, full) - np.logaddexp(0.0, plain)
    work[at.PLAIN_MERIT] += merit - work[at.PLAIN_MERIT] / LONG_MEMORY
    _count_cycles(state, plays, reward)
    for context in range(at.CONTEXTS):
        memory = RECENT_MEMORY if context == at.RECENTLY else CELL_MEMORY
        _count(state.table[head.slot], int(work[at.COLUMNS + context]), plays, reward, memory)
    for cell in relation_cells(state, head.slot, past):
        _count(work, cell, plays, reward, CELL_MEMORY)
    _count(work, at.OVERALL_CELL, plays, reward, LONG_MEMORY)


@inlined
def _logistic(odds: float) -> float:
    return 1.0 / (1.0 + np.exp(-odds))


@inlined
def _overall_mean(state: State) -> float:
    plays, rewards = state.work[at.OVERALL_CELL], state.work[at.OVERALL_CELL + 1]
    return (rewards + 1.0 / (state.head.count + 1)) / (plays + 1.0)


@kernel
def _predict(state: State, slot: int, past: Past, own_play: float) -> tuple[float, float, float]:
    """Both models' log odds, and the doubt in them, leaving out `own_play`. Fills the cells' values."""
    work, row = state.work, state.table[slot]
    for place in range(at.CONTEXTS + at.CYCLES):
        column = np.uint64(np.int64(work[at.COLUMNS + place]))
        work[at.CELL_PLAYS + place], work[at.CELL_REWARDS + place] = row[column], row[column + _ONE]
    for place, cell in enumerate(relation_cells(state, slot, past), at.CONTEXTS + at.CYCLES):
        work[at.CELL_PLAYS + place], work[at.CELL_REWARDS + place] = work[cell], work[cell + 1]
    score, plain, doubt = _weigh_cells(work, _overall_mean(state), own_play)
    score += row[at.BIAS] + row[at.LAG_SCORE] + work[at.WEIGHTS + at.CONSTANT]
    return score, plain + work[at.WEIGHTS + at.PLAIN + at.CONSTANT], np.sqrt(doubt)


@vectors.summing
def _weigh_cells(work: np.ndarray, mean: float, own_play: float) -> tuple[float, float, float]:
    prior_wins, prior_losses = PRIOR_PLAYS * mean, PRIOR_PLAYS * (1.0 - mean)
    score = plain = doubt = 0.0
    for place in range(at.CELL_INPUTS):
        plays, rewards = work[at.CELL_PLAYS + place] - own_play, work[at.CELL_REWARDS + place]
        wins, losses = rewards + prior_wins, max(plays - rewards, 0.0) + prior_losses
        value = vectors.log(wins * prior_losses / (losses * prior_wins)) * (plays > 0.0)
        weight, work[at.VALUES + place] = work[at.WEIGHTS + place], value
        score += weight * value
        plain += work[at.WEIGHTS + at.PLAIN + place] * value
        doubt += weight * weight / (max(plays, 0.0) + 1.0)
    return score, plain, doubt


@inlined
def _undo_or_note(state: State, plays: float) -> None:
    work, row = state.work, state.table[state.head.slot]
    if plays:
        for place in range(at.UNDO_SIZE):
            work[at.UNDO + place] = work[at.WEIGHTS + place]
        work[at.UNDO_BIAS], work[at.UNDO_BIAS_SQUARES] = row[at.BIAS], row[at.BIAS_SQUARES]
    elif work[at.UNDO_NUMBER] == state.head.number:
        for place in range(at.UNDO_SIZE):
            work[at.WEIGHTS + place] = work[at.UNDO + place]
        row[at.BIAS], row[at.BIAS_SQUARES] = work[at.UNDO_BIAS], work[at.UNDO_BIAS_SQUARES]
    work[at.UNDO_NUMBER] = state.head.number if plays else -1


@kernel
def _descend(state: State, error: float, plain_error: float) -> None:
    """One AdaGrad step, which slowly forgets so that it can follow an opponent that changes."""
    head, work, row = state.head, state.work, state.table[state.head.slot]
    for place in range(at.CONSTANT, at.INPUTS):
        work[at.VALUES + place] = 0.0
    work[at.VALUES + at.CONSTANT] = 1.0
    for place in range(at.LAGS):
        played = 1.0 * (move(state, head.number, place + 1) == head.slot)
        work[at.VALUES + at.PLAYED + place] = played
        work[at.VALUES + at.PAID + place] = played * outcome(state, head.number, place + 1)
        work[at.VALUES + at.SHORT_BLOCKS + place // at.SHORT_BLOCK] += played
        work[at.VALUES + at.LONG_BLOCKS + place // at.LONG_BLOCK] += played
    for place in range(at.CONSTANT + 1):
        work[at.VALUES + at.PLAIN + place] = work[at.VALUES + place]
    kept = 1.0 - 1.0 / STEP_MEMORY
    for place in range(at.INPUTS):
        gradient = (error if place < at.PLAIN else plain_error) * work[at.VALUES + place]
        squares = work[at.SQUARES + place] * kept + gradient * gradient
        work[at.SQUARES + place] = squares
        work[at.WEIGHTS + place] += STEPS[place] * gradient / np.sqrt(squares + 1.0)
    row[at.BIAS_SQUARES] = row[at.BIAS_SQUARES] * kept + error * error
    row[at.BIAS] += BIAS_STEP * error / np.sqrt(row[at.BIAS_SQUARES] + 1.0)


@kernel
def _count_cycles(state: State, plays: float, reward: float) -> None:
    """A period's merit is how far its cells cut the squared error of the arm's usual mean."""
    work, row = state.work, state.table[state.head.slot]
    always = context_column(state, at.ALWAYS, 0)
    usual = (row[always + 1] + _overall_mean(state)) / max(1.0, row[always] + plays)
    kept = 1.0 - plays / LONG_MEMORY
    for period in range(2, int(work[at.PERIODS]) + 1):
        column = cycle_column(state, period, state.head.number)
        guess = (row[column + 1] + 2.0 * usual) / (max(row[column] - 1.0 + plays, 0.0) + 2.0)
        merit = plays * (usual * usual - guess * guess) + 2.0 * reward * (guess - usual)
        work[at.PERIOD_MERITS + period] = work[at.PERIOD_MERITS + period] * kept + merit
        _count(row, column, plays, reward, CELL_MEMORY)


@inlined
def _count(cells: np.ndarray, cell: int, plays: float, reward: float, memory: float) -> None:
    kept = 1.0 - plays / memory
    cells[cell + 1] = cells[cell + 1] * kept + reward
    cells[cell] = max(cells[cell] * kept + plays, cells[cell + 1])
