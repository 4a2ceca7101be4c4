"""Describes the rounds before a decision, in the terms that the history model predicts from."""

from typing import NamedTuple

from counterplay.bandits.history import places as at
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel

AGES = 16  # How many rounds since the last hit can be told apart.
HIT = 0.5  # A reward above this is a hit.


class Past(NamedTuple):
    """Moves are slots, or -1 for none."""

    last: int
    second_last: int
    last_hit: int
    hit_before: int
    age: int  # Rounds since the last hit.
    pattern: int  # A bit for each of the last four rounds that hit, the latest lowest.


@inlined
def ring_place(number: int) -> int:
    return number & (at.RING - 1)


@inlined
def move(state: State, number: int, lag: int) -> int:
    slot = int(state.work[at.MOVES + ring_place(number - lag)]) if lag <= number else -1
    return slot if slot < state.head.count else -1


@inlined
def outcome(state: State, number: int, lag: int) -> float:
    return state.work[at.OUTCOMES + ring_place(number - lag)] if lag <= number else 0.0


@inlined
def context_column(state: State, context: int, row: int) -> int:
    return at.FIRST_CELL + at.CELL * (context * int(state.work[at.ROWS]) + row)


@inlined
def cycle_column(state: State, period: int, number: int) -> int:
    return context_column(state, at.CONTEXTS, period * (period - 1) // 2 + number % period)


@kernel
def survey(state: State, number: int) -> Past:
    """Fills the available arms' scratch columns, and selects the cell of each context and cycle."""
    work, table = state.work, state.table
    for slot in state.awake:
        table[slot, at.LAG_SCORE] = table[slot, at.SINCE_PLAYED] = table[slot, at.SINCE_PAID] = 0.0
    last_hit = hit_before = -1
    age = pattern = 0
    for lag in range(at.LAGS, 0, -1):
        slot, reward, place = move(state, number, lag), outcome(state, number, lag), lag - 1
        pattern = (2 * pattern + (reward > HIT)) & 0b1111
        if slot < 0:
            continue
        table[slot, at.LAG_SCORE] += (
            work[at.WEIGHTS + at.PLAYED + place]
            + work[at.WEIGHTS + at.PAID + place] * reward
            + work[at.WEIGHTS + at.SHORT_BLOCKS + place // at.SHORT_BLOCK]
            + work[at.WEIGHTS + at.LONG_BLOCKS + place // at.LONG_BLOCK]
        )
        table[slot, at.SINCE_PLAYED] = lag
        if reward > HIT:
            table[slot, at.SINCE_PAID] = lag
            last_hit, hit_before, age = slot, last_hit, lag
    past = Past(move(state, number, 1), move(state, number, 2), last_hit, hit_before, age, pattern)
    _select_contexts(state, number, past)
    _select_cycles(state, number)
    for place in range(len(past)):
        work[at.PAST + place] = past[place]
    return past


@inlined
def latest_survey(state: State) -> Past:
    kept = state.work[at.PAST :]
    return Past(int(kept[0]), int(kept[1]), int(kept[2]), int(kept[3]), int(kept[4]), int(kept[5]))


@inlined
def _select_contexts(state: State, number: int, past: Past) -> None:
    radix, rows = int(state.work[at.RADIX]), int(state.work[at.ROWS])
    pair, hit = (past.last + 1) * radix + past.second_last + 1, past.last_hit + 1
    keys = (
        0,
        0,
        (past.last + 1) * 2 + (past.pattern & 1),
        pair,
        pair * 4 + (past.pattern & 3),
        pair % rows * radix + move(state, number, 3) + 1,
        hit,
        hit * AGES + min(past.age, AGES - 1),
        hit * radix + past.hit_before + 1,
        past.pattern,
    )
    for context in range(at.CONTEXTS):
        key = keys[context] if context < len(keys) else move(state, number, context - len(keys) + 1) + 1
        state.work[at.COLUMNS + context] = context_column(state, context, key % rows)


@inlined
def _select_cycles(state: State, number: int) -> None:
    """The two periods that have lately predicted best."""
    work = state.work
    best = runner_up = 1
    highest = second_highest = -1e300
    for period in range(2, int(work[at.PERIODS]) + 1):
        merit = work[at.PERIOD_MERITS + period]
        if merit > highest:
            best, runner_up, highest, second_highest = period, best, merit, highest
        elif merit > second_highest:
            runner_up, second_highest = period, merit
    work[at.COLUMNS + at.CONTEXTS] = cycle_column(state, best, number)
    work[at.COLUMNS + at.CONTEXTS + 1] = cycle_column(state, runner_up, number)


@inlined
def relation_cells(state: State, slot: int, past: Past) -> tuple[int, ...]:
    """Where in `work` each relation's cell is, for this arm."""
    count = state.head.count
    played, paid = int(state.table[slot, at.SINCE_PLAYED]), int(state.table[slot, at.SINCE_PAID])
    step, from_hit = _steps(past.last, slot, count), _steps(past.last_hit, slot, count)
    return (
        _relation_cell(0, 2 * step + (past.pattern & 1)),
        _relation_cell(1, step * count + _steps(past.second_last, past.last, count)),
        _relation_cell(2, _steps(past.second_last, slot, count)),
        _relation_cell(3, from_hit * AGES + min(past.age, AGES - 1)),
        _relation_cell(4, 2 * from_hit + (0 < played < past.age)),
        _relation_cell(5, 2 * played + (paid == played)),
        _relation_cell(6, paid),
    )


@inlined
def _steps(start: int, end: int, count: int) -> int:
    return end - start + count * (end < start)


@inlined
def _relation_cell(relation: int, key: int) -> int:
    return at.RELATION_CELLS + at.CELL * (relation * at.MOST_ROWS + key % at.MOST_ROWS)
