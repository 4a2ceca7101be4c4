"""The number by which a learner knows a decision as its own, after a trip through JSON or a table.

A seal is three short marks and a check. Each mark covers one field and the learner's lasting key, so a
refusal can say what changed. The check covers all of them and the life that made the decision, and has the
arm's serial added to it. Numbers are sealed by the cell of a fine grid that they fall in, so one that was
rounded is found again in a neighbouring cell. Seals find mistakes; they are not signatures.
"""

import math
import struct
from collections.abc import Iterator

import numpy as np

from counterplay.bandits.decision import Decision
from counterplay.core.compiling import entry, inlined
from counterplay.core.errors import InputError

MARKED = ("probability", "available", "memo")
# 49 bits in all, which is within the 15 digits that a spreadsheet keeps.
_MARK_BITS, _CHECK_BITS = 6, 31
SERIAL_LIMIT = 1 << _CHECK_BITS
_CELL_BITS = 32  # Dropping these from a float leaves six digits.
_ROUNDING = 5e-7  # To six decimals.
_MOST_CELLS = 2048
_ONE_BITS = int(np.float64(1).view(np.int64))
# In place of a life's key: one that is no longer told from others, and one of format version 1.
FORGOTTEN, VERSION_1 = 0, -1


@inlined
def stir(digest: np.uint64, bits: int) -> np.uint64:
    digest = (digest ^ np.uint64(bits)) * np.uint64(0xBF58476D1CE4E5B9)
    return (digest ^ (digest >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)


@inlined
def summarise(memo: np.ndarray) -> int:
    """The cell of a weighted sum of the memo's magnitudes, which rounding them barely moves."""
    total = 0.0
    for place in range(len(memo)):
        magnitude = np.float64(1.0 + abs(memo[place])).view(np.int64) - _ONE_BITS  # Nearly its logarithm.
        weight = 1.0 + (place * 40503 & 0xFFFF) / 0x10000
        total += math.copysign(magnitude * weight, memo[place])
    return int(np.int64(total * 2.0**-_CELL_BITS)) + (len(memo) << 44)


@inlined
def make_seal(
    key: int, life: int, number: int, probability: float, offered: int, memo: int, serial: int
) -> int:
    """`offered` counts the available arms, and `memo` is its summary."""
    start = stir(np.uint64(key), number)
    check, marks = stir(start, life), 0
    for field in (int(np.float64(probability).view(np.int64)) >> _CELL_BITS, offered, memo):
        start = stir(start, 1)
        marks = marks << _MARK_BITS | int(np.int64(stir(start, field) >> np.uint64(64 - _MARK_BITS)))
        check = stir(check, field)
    return marks << _CHECK_BITS | (int(np.int64(check >> np.uint64(33))) + serial) & (SERIAL_LIMIT - 1)


@entry
def seal_of(
    key: int, life: int, number: int, probability: float, offered: int, memo: int, serial: int
) -> int:
    return make_seal(key, life, number, probability, offered, memo, serial)


@entry
def _summary_of(memo: np.ndarray) -> int:
    return summarise(memo)


def unseal(decision: Decision, key: int, life: int, serials: int) -> tuple[int, float]:
    """The arm's serial, which is below `serials`, and the probability as it was before any rounding.

    The serial is -1 if all that can be told is that the decision is of another life, or a forgotten one.
    """
    _, given, number, seal, available, memo = decision
    offered, summary = len(available or ()), _summary_of(np.array(memo)) if memo else 0
    marks_fit = False
    for probability in _before_rounding(given):
        for cell in (summary, summary - 1, summary + 1) if memo else (0,):
            expected = seal_of(key, life, number, probability, offered, cell, 0)
            if (expected ^ seal) < SERIAL_LIMIT:
                if (serial := (seal - expected) % SERIAL_LIMIT) < serials:
                    return serial, probability
                marks_fit = True
    if marks_fit:
        return -1, given
    differences = (seal ^ seal_of(key, life, number, given, offered, summary, 0)) >> _CHECK_BITS
    wrong = [name for place, name in enumerate(MARKED[::-1]) if (differences >> place * _MARK_BITS) % 64]
    if len(wrong) == 1:
        raise InputError(f"This decision's `{wrong[0]}` was altered. Pass it back as choose() gave it.")
    raise InputError("This decision is another learner's, or its `number` or `seal` was altered.")


def _before_rounding(probability: float) -> Iterator[float]:
    """The probability itself, then the middles of the cells that it may have been rounded from."""
    yield probability
    (bits,) = struct.unpack("q", struct.pack("d", probability))
    middle = bits >> _CELL_BITS << _CELL_BITS | 1 << (_CELL_BITS - 1)
    reach = int(min(_MOST_CELLS, 2 + _ROUNDING / probability * 2 ** (53 - _CELL_BITS)))
    for cells in range(1, reach + 1):
        for step in (cells, -cells):
            yield min(1.0, *struct.unpack("d", struct.pack("q", middle + (step << _CELL_BITS))))
