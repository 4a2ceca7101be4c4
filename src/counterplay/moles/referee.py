"""Plays rounds and keeps the score, in memory that does not grow with them."""

import numpy as np

from counterplay.bandits import state
from counterplay.bandits.rounds import CHOOSE, CREDIT, WEIGH, perform
from counterplay.bandits.scratch import CHANCES, row_address
from counterplay.core.compiling import entry, inlined, kernel
from counterplay.core.jit.memory import array_at, run_at
from counterplay.core.records import Record
from counterplay.moles import board


class Score(Record):
    hits: float
    board_at: int
    player_at: int  # 0 when the caller strikes.
    is_layered: int
    # [segments, arms + 1]: the best total of a plan of s + 1 segments that ends on each arm, then on any.
    plans_at: int


SCORE = np.dtype(Score.dtype.descr)


@entry
def play(address: int, rounds: int, given_strike: int, weighs: bool) -> int:
    """Returns the last strike. With `weighs`, the board's chances are the player's before each draw."""
    score = array_at(address, (1,), SCORE)[0]
    head = board.head_at(score.board_at)
    moles, chances, _ = board.arrays_of(head)
    plans = array_at(score.plans_at, (head.segments, head.arms + 1), np.float64)
    for _ in range(rounds):
        if score.player_at:
            _brief_player(score.player_at, head, chances, weighs)
        run_at(head.routine, score.board_at, 0)
        strike, reward = given_strike, 0.0
        if score.player_at:
            perform(score.player_at, CHOOSE)
            strike = state.head_at(score.player_at).slot
        else:
            chances[strike] += 1.0
        for index in range(head.mole_count):
            reward += moles[index].reward * (moles[index].arm == strike)
        if score.player_at and (
            reward or score.is_layered or not state.head_at(score.player_at).charges_early
        ):
            _answer(score, head, moles, strike, reward)
        _extend_plans(plans, moles, head.mole_count)
        score.hits += reward
        head.last_strike = strike
        head.last_hole = moles[0].arm if head.mole_count else head.arms
        if head.slots > 1:
            head.last_hole //= head.slots
        head.round += 1
    if score.player_at:
        state.head_at(score.player_at).skips_probability = 0
    return head.last_strike


@inlined
def _brief_player(address: int, head: board.Head, chances: np.ndarray, weighs: bool) -> None:
    player = state.head_at(address)
    player.awake_count, player.skips_probability = 0, 1
    player.context = min(head.last_hole, player.width - 1)
    if weighs:
        perform(address, WEIGH)
        own = array_at(row_address(player, CHANCES), (player.count,), np.float64)
        for arm in range(head.arms):
            chances[arm] = own[arm]


@inlined
def _answer(score: Score, head: board.Head, moles: np.ndarray, strike: int, reward: float) -> None:
    player = state.head_at(score.player_at)
    player.reward = reward
    if score.is_layered:
        for_hole = for_slot = 0.0
        for index in range(head.mole_count):
            mole = moles[index]
            for_hole = max(for_hole, mole.reward * (mole.arm // head.slots == strike // head.slots))
            for_slot = max(for_slot, mole.reward * (mole.arm % head.slots == strike % head.slots))
        player.reward, player.layer_gap = for_hole, for_slot - for_hole
    perform(score.player_at, CREDIT)


@kernel
def _extend_plans(plans: np.ndarray, moles: np.ndarray, mole_count: int) -> None:
    """Arms without a mole need no visit: a plan loses nothing by switching to one only when it pays."""
    anywhere = plans.shape[1] - 1
    for segment in range(plans.shape[0] - 1, -1, -1):
        by_switching = plans[segment - 1, anywhere] if segment else 0.0
        for index in range(mole_count):
            earned = max(plans[segment, moles[index].arm], by_switching) + moles[index].reward
            plans[segment, moles[index].arm] = earned
            plans[segment, anywhere] = max(plans[segment, anywhere], earned)
