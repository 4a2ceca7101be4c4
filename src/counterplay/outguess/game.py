"""What follows from the payoff matrix alone: the minimax strategy and each side's best replies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.errors import InputError

MAX_MOVES = 1000
TIE = 1e-9  # Payoffs this close, as a share of their range, count as equal.


class Reply(NamedTuple):
    """Maps one forecast to the next. Both are held as departures from the uniform distribution."""

    # A sparse matrix: the moves before, and their chances, from `starts[n]` on make move n after.
    starts: np.ndarray  # (moves after + 1,)
    moves: np.ndarray
    chances: np.ndarray
    offset: np.ndarray  # (moves after,)


class Game(NamedTuple):
    their_reply: Reply  # from a move of mine to their best answer
    second_guess: Reply  # from a move of theirs to their best answer to my best answer
    minimax: np.ndarray  # (mine,)
    gain: np.ndarray  # (mine, theirs): payoff above that of the minimax strategy, in payoff ranges
    outcome: np.ndarray  # (mine, theirs): 0, 1 or 2 for below, at or above the game's value


def checked_payoff(payoff: ArrayLike) -> np.ndarray:
    shape_rule = (
        "payoff must be a table of numbers, a row for each of my moves and a column for each of theirs"
    )
    try:
        table = np.array(payoff, float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{shape_rule}: {error}") from error
    if table.ndim != 2 or not table.size:
        raise InputError(f"{shape_rule}, not an array of shape {table.shape}.")
    if max(table.shape) > MAX_MOVES:
        raise InputError(f"Each side may have up to {MAX_MOVES:,} moves; payoff has shape {table.shape}.")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"Payoffs must be finite, but payoff[{row}][{column}] is {table[row, column]}.")
    return table


def solve_minimax(payoff: np.ndarray) -> np.ndarray:
    """The mixed strategy whose worst expected payoff is highest."""
    scaled = _scaled(payoff)
    mine, theirs = scaled.shape
    # If even play holds both sides to the same payoff it is optimal, and SciPy's slow import is saved.
    if scaled.mean(axis=1).max() - scaled.mean(axis=0).min() < TIE:
        return np.full(mine, 1 / mine)

    from scipy.optimize import linprog

    # With positive payoffs, x = strategy / value solves: minimise sum(x) subject to payoff.T @ x >= 1.
    weights = linprog(np.ones(mine), A_ub=-(scaled.T + 1), b_ub=-np.ones(theirs)).x.clip(min=0)
    return weights / weights.sum()


def analyse(payoff: np.ndarray, minimax: np.ndarray) -> Game:
    scaled = _scaled(payoff)
    secured = minimax @ scaled
    lead = scaled - secured.min()
    my_best = _evenly(scaled >= scaled.max(axis=0) - TIE)
    their_best = _evenly(scaled.min(axis=1) + TIE >= scaled.T)
    outcome = (lead > -TIE).astype(np.int64) + (lead > TIE)
    return Game(_reply(their_best), _reply(their_best @ my_best), minimax, scaled - secured, outcome)


def _scaled(payoff: np.ndarray) -> np.ndarray:
    shrunk = payoff / (np.abs(payoff).max() or 1)  # The range of huge payoffs would overflow.
    return (shrunk - shrunk.min()) / (np.ptp(shrunk) or 1)


def _evenly(chosen: np.ndarray) -> np.ndarray:
    return chosen / chosen.sum(axis=0)


def _reply(chances: np.ndarray) -> Reply:
    # Departures sum to zero, so a constant may be taken from each row. The median leaves the most zeros.
    sparse = chances - np.median(chances, axis=1, keepdims=True)
    answers, moves = np.nonzero(np.abs(sparse) >= TIE)
    starts = np.searchsorted(answers, np.arange(len(chances) + 1))
    offset = chances.mean(axis=1) - 1 / len(chances)
    return Reply(starts, moves.copy(), sparse[answers, moves].astype(np.float32), offset.astype(np.float32))
