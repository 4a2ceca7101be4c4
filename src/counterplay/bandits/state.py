"""The state that every learner's kernels work on, and the kernels that make a learner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.memory import array_at
from counterplay.core.records import Record, UInt64


class SavedHead(Record):
    """The part of the head that a saved file holds."""

    stream: UInt64
    key: UInt64  # Seals this learner's decisions.
    rounds: int  # Decisions made.
    serials: int  # Arms ever added.
    plan: int  # The T of the tuning: the horizon, or the end of this epoch.
    epoch_start: int
    partial_rounds: int  # Rounds of this epoch in which some arm was unavailable.
    rate: float  # η
    exploration: float  # γ, the share of uniform play.


class Head(SavedHead):
    life: int  # Seals decisions too; see life.py.
    count: int  # Arms now.
    width: int  # Columns of the table.
    loss_columns: int  # How many leading columns hold cumulative losses.
    rate_is_fixed: int
    charges_early: int  # Whether a decision counts as the worst reward until it is answered.
    max_delay: int
    skips_probability: int  # Set where nobody reads it, since it can cost more than the draw.
    # The decision being made or answered.
    number: int
    slot: int
    probability: float
    reward: float
    layer_gap: float  # A second layer's reward less `reward`.
    context: int
    awake_count: int  # 0 when every arm is available.
    # Where the compiled rules and the arrays are.
    routine: int
    arms_at: int
    tallies_at: int
    table_at: int
    tree_at: int
    work_at: int
    memo_at: int
    awake_at: int
    everyone_at: int
    unanswered_at: int
    work_size: int
    memo_size: int
    tree_size: int


class ArmState(Record):
    serial: int  # Never reused, unlike the arm's slot or name.
    is_new: int
    woken: int  # In how many of the epoch's partial rounds it was available.


# Without np.record, whose fields Python reads several times more slowly.
HEAD, ARM = np.dtype(Head.dtype.descr), np.dtype(ArmState.dtype.descr)
# Columns of an arm's tally, which serves `summary` alone.
TALLY_SIZE = 4
PLAYED, ANSWERED, EARNED, EARNED_SQUARES = range(TALLY_SIZE)
LOSS = 0  # The table's first column, in most learners.


class State(NamedTuple):
    head: Head
    arms: np.ndarray  # ArmState [count]
    table: np.ndarray  # [count, width]; a row follows its arm.
    tree: np.ndarray  # [tree_size] partial sums, for drawing in O(log K).
    work: np.ndarray  # [work_size] whatever else the learner keeps.
    memo: np.ndarray  # [memo_size] travels with a decision, from `draw` to `learn`.
    awake: np.ndarray  # The slots of the available arms.


@kernel
def keep_tuning(state: State) -> None:
    """The `refresh` of a learner with nothing to retune."""


@kernel
def note_nothing(state: State) -> None:
    """The `follow` of a learner whose `draw` only picks."""


class Rules(NamedTuple):
    """A learner's kernels.

    weigh(state): fills `scratch.chances_of(state)`, and changes nothing that is learnt.
    draw(state): sets `head.slot` and `head.probability`. It may be `weights.WEIGH_THEN_DRAW`.
    learn(state, plays, reward): adds the loss `plays - reward` for the decision in the head. It is
        called with (1, 0) at a decision and (0, reward) at the answer, or once with (1, reward).
    refresh(state): retunes, after the arms have changed or an epoch has ended.
    follow(state): does all else that `draw` does, for a slot and a probability that come from a log.
    """

    weigh: Callable[[State], None]
    draw: Callable[[State], None]
    learn: Callable[[State, float, float], None]
    refresh: Callable[[State], None] = keep_tuning
    follow: Callable[[State], None] = note_nothing


@inlined
def head_at(address: int) -> Head:
    return array_at(address, (1,), HEAD)[0]


@inlined
def arrays_of(head: Head) -> tuple[np.ndarray, ...]:
    """The rest of a `State`. Numba cannot return a tuple that holds a record."""
    awake_at = head.awake_at if head.awake_count else head.everyone_at
    return (
        array_at(head.arms_at, (head.count,), ARM),
        array_at(head.table_at, (head.count, head.width), np.float64),
        array_at(head.tree_at, (head.tree_size,), np.float64),
        array_at(head.work_at, (head.work_size,), np.float64),
        array_at(head.memo_at, (head.memo_size,), np.float64),
        array_at(awake_at, (head.awake_count if head.awake_count else head.count,), np.int64),
    )
