"""Forecasts of each side's next move, from the recent rounds.

A forecast is a column of departures from the uniform distribution, so all zeros means "no opinion".
Both sides are forecast alike: a forecast of my own move is what an opponent who studies me would believe.
The past is held as sets of rounds, a bit each, so searching it is a matter of AND and counting bits.
"""

from typing import NamedTuple

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.arithmetic import count_bits

WORDS = 16  # Of 64 bits: the last 1,024 rounds, the newest in the lowest bit.
THEM, ME = 0, 1
OUTCOMES = 3

# Each round adds a symbol to each of a side's series. The first three say what the side played:
# as it is, counted on from its own last move, and counted on from the other side's last move.
MOVE, STEP, OFFSET, OTHERS_MOVE, OUTCOME = range(5)
SERIES, TARGETS = 5, 3

# A model finds earlier stretches like the latest in two series, and counts what followed in a third.
MODELS = np.array(
    [
        (MOVE, MOVE, MOVE),
        (OTHERS_MOVE, OTHERS_MOVE, MOVE),
        (MOVE, OTHERS_MOVE, MOVE),
        (STEP, STEP, STEP),
        (OFFSET, OFFSET, OFFSET),
        (OUTCOME, OUTCOME, STEP),
        (OUTCOME, OUTCOME, OFFSET),
        (OUTCOME, STEP, STEP),
    ]
)
STRETCHES = np.array([1, 2, 3, 4, 6, 10])
LONGEST_STRETCH = int(STRETCHES[-1])
HABIT_DECAYS = np.array([0.999, 0.99, 0.95, 0.85, 0.6], np.float32)
LAGS = 8
PREDICTORS = 3 * len(MODELS) * len(STRETCHES) + TARGETS * (2 * len(HABIT_DECAYS) + LAGS)

# Added to whatever decays, which would otherwise sink to subnormal numbers that some processors are slow at.
TRACE = np.float32(1e-20)
ONE = np.uint64(1)


class History(NamedTuple):
    """One side's past."""

    marks: np.ndarray  # (SERIES, symbols, WORDS): the rounds that had each symbol
    sequels: np.ndarray  # (SERIES, LONGEST_STRETCH, WORDS): those that followed a stretch like the latest
    habits: np.ndarray  # (TARGETS, decays, moves): fading counts


def empty_history(moves: int, others_moves: int) -> History:
    return History(
        np.zeros((SERIES, max(moves, others_moves, OUTCOMES), WORDS), np.uint64),
        np.zeros((SERIES, LONGEST_STRETCH, WORDS), np.uint64),
        np.zeros((TARGETS, len(HABIT_DECAYS), moves), np.float32),
    )


@kernel
def remember(history: History, move: int, others_move: int, outcome: int) -> None:
    marks, sequels, habits = history
    moves = habits.shape[2]
    _, last_move, others_last_move = _origins(history)
    newest = (move, (move - last_move) % moves, (move - others_last_move) % moves, others_move, outcome)
    for series in range(len(marks)):
        # Read before the marks age by a round, each bit will stand for the round after the one it marks.
        alike = marks[series, newest[series]]
        for shorter in range(LONGEST_STRETCH - 2, -1, -1):
            for word in range(WORDS):
                sequels[series, shorter + 1, word] = sequels[series, shorter, word] & alike[word]
        for word in range(WORDS):
            sequels[series, 0, word] = alike[word]
        for symbol in range(marks.shape[1]):
            _age(marks[series, symbol], symbol == newest[series])
    for target in range(len(habits)):
        for pace in range(habits.shape[1]):
            for symbol in range(moves):
                habits[target, pace, symbol] = habits[target, pace, symbol] * HABIT_DECAYS[pace] + TRACE
            habits[target, pace, newest[target]] += 1


@kernel
def predict(history: History, rounds: np.ndarray, counts: np.ndarray, forecasts: np.ndarray) -> None:
    """Fills `forecasts`, of shape (moves, PREDICTORS). `rounds` and `counts` are room to work in."""
    marks, sequels, habits = history
    moves, origins, column = len(forecasts), _origins(history), 0
    for model in range(len(MODELS)):
        first, second, target = MODELS[model, 0], MODELS[model, 1], MODELS[model, 2]
        for stretch in STRETCHES:
            matches = np.uint64(0)
            for word in range(WORDS):
                rounds[word] = sequels[first, stretch - 1, word] & sequels[second, stretch - 1, word]
                matches |= rounds[word]
            if matches:
                _write_sequels(forecasts, column, marks[target], rounds, counts, origins[target])
            else:
                for move in range(moves):
                    forecasts[move, column] = forecasts[move, column + 1] = forecasts[move, column + 2] = 0
            column += 3
    for target in range(len(habits)):
        for pace in range(habits.shape[1]):
            _write_counts(forecasts, column, habits[target, pace], origins[target])
            column += 2
        for lag in range(LAGS):
            symbol = _symbol_at(marks[target], moves, 0, ONE << np.uint64(lag))
            _write_symbol(forecasts, column, symbol, origins[target])
            column += 1


@inlined
def _age(rounds: np.ndarray, has_newest: bool) -> None:
    carry = np.uint64(has_newest)
    for word in range(WORDS):
        rounds[word], carry = rounds[word] << ONE | carry, rounds[word] >> np.uint64(63)


@inlined
def _origins(history: History) -> tuple[int, int, int]:
    """What each target series is counted on from."""
    marks, moves = history.marks, history.habits.shape[2]
    last_move = _symbol_at(marks[MOVE], moves, 0, ONE)
    others_last_move = _symbol_at(marks[OTHERS_MOVE], marks.shape[1], 0, ONE)
    return 0, max(last_move, 0), max(others_last_move, 0) % moves


@inlined
def _symbol_at(marks: np.ndarray, symbols: int, word: int, bit: np.uint64) -> int:
    """-1 for a round before the first."""
    found = -1
    for symbol in range(symbols):
        found = symbol if marks[symbol, word] & bit else found
    return found


@inlined
def _latest_symbol(marks: np.ndarray, symbols: int, rounds: np.ndarray) -> int:
    for word in range(WORDS):
        if rounds[word]:
            return _symbol_at(marks, symbols, word, rounds[word] & ~(rounds[word] - ONE))
    return -1


@inlined
def _write_sequels(
    forecasts: np.ndarray, column: int, marks: np.ndarray, rounds: np.ndarray, counts: np.ndarray, origin: int
) -> None:
    """Three forecasts from the symbols of `rounds`: those of `_write_counts`, and the latest."""
    for symbol in range(len(forecasts)):
        count = np.uint64(0)
        for word in range(WORDS):
            count += count_bits(rounds[word] & marks[symbol, word])
        counts[symbol] = np.int64(count)
    _write_counts(forecasts, column, counts, origin)
    _write_symbol(forecasts, column + 2, _latest_symbol(marks, len(forecasts), rounds), origin)


@inlined
def _write_counts(forecasts: np.ndarray, column: int, counts: np.ndarray, origin: int) -> None:
    """Two forecasts: in proportion to the counts, and all on the commonest symbols."""
    moves = len(forecasts)
    total, most, leaders = 0.0, 0.0, 0
    for symbol in range(moves):
        total += counts[symbol]
        most = max(most, counts[symbol])
    for symbol in range(moves):
        leaders += counts[symbol] == most
    per_count, per_leader, even = 1 / (total + 1), 1 / leaders, 1 / moves
    for symbol in range(moves):
        move = _counted_on(origin, symbol, moves)
        forecasts[move, column] = (counts[symbol] - total * even) * per_count
        forecasts[move, column + 1] = (counts[symbol] == most) * per_leader - even


@inlined
def _write_symbol(forecasts: np.ndarray, column: int, symbol: int, origin: int) -> None:
    moves = len(forecasts)
    for move in range(moves):
        forecasts[move, column] = -1 / moves if symbol >= 0 else 0
    if symbol >= 0:
        forecasts[_counted_on(origin, symbol, moves), column] += 1


@inlined
def _counted_on(origin: int, places: int, moves: int) -> int:
    return origin + places - moves * (origin + places >= moves)
