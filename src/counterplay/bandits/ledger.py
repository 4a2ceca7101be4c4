"""Issuing decisions and accepting their answers, each once, in fixed memory.

A decision carries all that its answer needs. The learner keeps one bit for each of its last
`max_delay` decisions.
"""

import numpy as np

from counterplay.bandits.rounds import CHOOSE, CREDIT, FOLLOW, perform
from counterplay.bandits.seals import make_seal, summarise
from counterplay.bandits.state import Head, State, arrays_of, head_at
from counterplay.core.compiling import entry, inlined
from counterplay.core.jit.memory import array_at

# A decision as compiled code knows it: `awake_count`, slot, probability, number and seal.
Ticket = tuple[int, int, float, int, int]


@entry
def issue(address: int, awake_count: int) -> Ticket:
    return _issue(address, awake_count)


@entry
def issue_many(
    address: int,
    awake_count: int,
    memos: np.ndarray,
    slots: np.ndarray,
    probabilities: np.ndarray,
    seals: np.ndarray,
) -> None:
    for place in range(len(slots)):
        _hold(address, memos, place)
        _, slots[place], probabilities[place], _, seals[place] = _issue(address, awake_count)


@entry
def follow(address: int, awake_count: int, slot: int, probability: float) -> int:
    """Enters a decision that was drawn elsewhere, and returns its number."""
    head = head_at(address)
    head.awake_count, head.slot, head.probability = awake_count, slot, probability
    perform(address, FOLLOW)
    _await_answer(head)
    return head.number


@entry
def settle(
    address: int, awake_count: int, slot: int, probability: float, number: int, reward: float, gap: float
) -> bool:
    """Learns from an answer if it is due. The decision's memo and available arms must be in memory."""
    return _settle(address, awake_count, slot, probability, number, reward, gap)


@entry
def settle_many(
    address: int,
    awake: int,
    memos: np.ndarray,
    slots: np.ndarray,
    probabilities: np.ndarray,
    first: int,
    rewards: np.ndarray,
) -> np.ndarray:
    counted = np.empty(len(slots), np.bool_)
    for place, slot in enumerate(slots):
        _hold(address, memos, place)
        counted[place] = _settle(
            address, awake, slot, probabilities[place], first + place, rewards[place], 0.0
        )
    return counted


@entry
def find_unanswered(address: int, bounds: np.ndarray) -> np.ndarray:
    """Whether any decision from each bound up to the next can still be answered."""
    head, found = head_at(address), np.zeros(len(bounds) - 1, np.bool_)
    for stretch in range(len(found)):
        number = max(bounds[stretch], head.rounds - head.max_delay)
        while number < bounds[stretch + 1] and not found[stretch]:
            bits, byte, bit = _unanswered_bit(head, number)
            found[stretch] = bits[byte] & bit
            number += 8 if bit == 1 and not bits[byte] and byte + 1 < len(bits) else 1
    return found


@inlined
def _hold(address: int, memos: np.ndarray, row: int) -> None:
    memo = array_at(head_at(address).memo_at, (head_at(address).memo_size,), np.float64)
    for place in range(min(len(memo), memos.shape[1])):
        memo[place] = memos[row, place]


@inlined
def _issue(address: int, awake_count: int) -> Ticket:
    head = head_at(address)
    state = State(head, *arrays_of(head))
    head.awake_count = awake_count
    perform(address, CHOOSE)
    _await_answer(head)
    key, serial = int(np.int64(head.key >> np.uint64(1))), state.arms[head.slot].serial
    seal = make_seal(
        key, head.life, head.number, head.probability, awake_count, summarise(state.memo), serial
    )
    return awake_count, head.slot, head.probability, head.number, seal


@inlined
def _settle(
    address: int, awake_count: int, slot: int, probability: float, number: int, reward: float, gap: float
) -> bool:
    head = head_at(address)
    bits, byte, bit = _unanswered_bit(head, number)
    if head.rounds - number > head.max_delay or not bits[byte] & bit:
        return False
    bits[byte] ^= bit
    head.awake_count, head.slot, head.probability = awake_count, slot, probability
    head.number, head.reward, head.layer_gap = number, reward, gap
    perform(address, CREDIT)
    return True


@inlined
def _await_answer(head: Head) -> None:
    bits, byte, bit = _unanswered_bit(head, head.number)
    bits[byte] |= bit


@inlined
def _unanswered_bit(head: Head, number: int) -> tuple[np.ndarray, int, int]:
    place = number % head.max_delay
    bits = array_at(head.unanswered_at, ((head.max_delay + 7) // 8,), np.uint8)
    return bits, place >> 3, 1 << (place & 7)
