"""The state that every learner's kernels work on, and the four kernels that make a learner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from counterplay.bandits.addresses import array_at
from counterplay.core.compiling import Record, inlined, kernel

# The part of the head that a saved file holds.
SAVED = [
    ("stream", np.uint64),
    ("key", np.uint64),  # Seals this learner's decisions.
    ("rounds", np.int64),  # Decisions made.
    ("serials", np.int64),  # Arms ever added.
    ("plan", np.int64),  # The T of the tuning: the horizon, or the end of this epoch.
    ("epoch_start", np.int64),
    ("partial_rounds", np.int64),  # Rounds of this epoch in which some arm was unavailable.
    ("rate", np.float64),  # η
    ("exploration", np.float64),  # γ, the share of uniform play.
]
HEAD = np.dtype(
    [
        *SAVED,
        ("count", np.int64),  # Arms now.
        ("width", np.int64),  # Columns of the table.
        ("loss_columns", np.int64),  # How many leading columns hold cumulative losses.
        ("rate_is_fixed", np.int64),
        ("charges_early", np.int64),  # Whether a decision counts as the worst reward until it is answered.
        ("max_delay", np.int64),
        ("skips_probability", np.int64),  # Set where nobody reads it, since it can cost more than the draw.
        # The decision being made or answered.
        ("number", np.int64),
        ("slot", np.int64),
        ("probability", np.float64),
        ("reward", np.float64),
        ("layer_gap", np.float64),  # A second layer's reward less `reward`.
        ("context", np.int64),
        ("awake_count", np.int64),  # 0 when every arm is available.
        # Where the compiled rules and the arrays are.
        ("routine", np.int64),
        *[
            (f"{name}_at", np.int64)
            for name in ("arms", "table", "tree", "work", "memo", "awake", "everyone")
        ],
        ("unanswered_at", np.int64),
        ("work_size", np.int64),
        ("memo_size", np.int64),
        ("tree_size", np.int64),
    ]
)
ARM = np.dtype(
    [
        ("serial", np.int64),  # Never reused, unlike the arm's slot or name.
        ("is_new", np.int64),
        ("woken", np.int64),  # In how many of the epoch's partial rounds it was available.
    ]
)
LOSS = 0  # The table's first column, in most learners.


class State(NamedTuple):
    head: Record
    arms: np.ndarray  # ARM [count]
    table: np.ndarray  # [count, width]; a row follows its arm.
    tree: np.ndarray  # [tree_size] partial sums, for drawing in O(log K).
    work: np.ndarray  # [work_size] whatever else the learner keeps.
    memo: np.ndarray  # [memo_size] travels with a decision, from `draw` to `learn`.
    awake: np.ndarray  # The slots of the available arms.


@kernel
def keep_tuning(state: State) -> None:
    """The `refresh` of a learner with nothing to retune."""


class Rules(NamedTuple):
    """A learner's kernels.

    weigh(state): fills `scratch.chances_of(state)`, and changes nothing that is learnt.
    draw(state): sets `head.slot` and `head.probability`. It may be `weights.WEIGH_THEN_DRAW`.
    learn(state, plays, reward): adds the loss `plays - reward` for the decision in the head. It is
        called with (1, 0) at a decision and (0, reward) at the answer, or once with (1, reward).
    refresh(state): retunes, after the arms have changed or an epoch has ended.
    """

    weigh: Callable[[State], None]
    draw: Callable[[State], None]
    learn: Callable[[State, float, float], None]
    refresh: Callable[[State], None] = keep_tuning


@inlined
def head_at(address: int) -> Record:
    return array_at(address, (1,), HEAD)[0]


@inlined
def arrays_of(head: Record) -> tuple[np.ndarray, ...]:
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
