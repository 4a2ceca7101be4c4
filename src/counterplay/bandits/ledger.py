"""Issuing decisions and accepting their answers, each once, in fixed memory.

A decision carries all that its answer needs. The learner keeps one bit for each of its last
`max_delay` decisions, and a seal lets it recognise a decision as its own and unaltered.
"""

import numpy as np

from counterplay.bandits.addresses import array_at
from counterplay.bandits.rounds import CHOOSE, CREDIT, perform
from counterplay.bandits.state import State, arrays_of, head_at
from counterplay.core.compiling import Record, entry, inlined

COUNTED, IGNORED, FOREIGN, NOT_YET_MADE = range(4)
# Seals and decision numbers stay below this, so any JSON reader keeps them exact.
SEAL_LIMIT = 2**52
# A decision as compiled code knows it: `awake_count`, slot, probability, number and seal.
Ticket = tuple[int, int, float, int, int]


@entry
def issue(address: int, awake_count: int) -> Ticket:
    head = head_at(address)
    state = State(head, *arrays_of(head))
    head.awake_count = awake_count
    perform(address, CHOOSE)
    bits, byte, bit = _unanswered_bit(head)
    bits[byte] |= bit
    seal = (_digest(state) + state.arms[head.slot].serial) % SEAL_LIMIT
    return awake_count, head.slot, head.probability, head.number, seal


@entry
def settle(
    address: int, awake_count: int, slot: int, probability: float, number: int, seal: int, reward: float
) -> int:
    """Learns from an answer if it is due. `slot` is -1 when no arm has the decision's name any more."""
    head = head_at(address)
    state = State(head, *arrays_of(head))
    head.awake_count, head.slot, head.probability = awake_count, slot, probability
    head.number, head.reward = number, reward
    serial = (seal - _digest(state)) % SEAL_LIMIT
    if serial >= head.serials or (slot >= 0 and state.arms[slot].serial < serial):
        return FOREIGN
    if number >= head.rounds:
        return NOT_YET_MADE
    bits, byte, bit = _unanswered_bit(head)
    arm_is_gone = slot < 0 or state.arms[slot].serial != serial
    if arm_is_gone or head.rounds - number > head.max_delay or not bits[byte] & bit:
        return IGNORED
    bits[byte] ^= bit
    perform(address, CREDIT)
    return COUNTED


@inlined
def _unanswered_bit(head: Record) -> tuple[np.ndarray, int, int]:
    place = head.number % head.max_delay
    bits = array_at(head.unanswered_at, ((head.max_delay + 7) // 8,), np.uint8)
    return bits, place >> 3, 1 << (place & 7)


@inlined
def _digest(state: State) -> np.int64:
    digest = _stir(state.head.key, np.uint64(state.head.number))
    digest = _stir(digest, np.float64(state.head.probability).view(np.uint64))
    for value in state.memo:
        digest = _stir(digest, np.float64(value).view(np.uint64))
    return np.int64(digest >> np.uint64(12))


@inlined
def _stir(digest: np.uint64, bits: np.uint64) -> np.uint64:
    digest = (digest ^ bits) * np.uint64(0xBF58476D1CE4E5B9)
    return (digest ^ (digest >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
