"""The saved form of a learner: safetensors, with a JSON description and a checksum as two of its tensors.

description: UTF-8 JSON with `format`, `version`, `learner` (the class), `arms` (names, by row), `settings`
    (the constructor's keywords), `is_seeded`, and any named `features`.
head.*: the random stream, the key that seals decisions, counts of rounds and arms, and the current tuning.
arms.serial, arms.woken: each arm's place in the order added, and how often it was available in this epoch's
    restricted rounds.
table, tree, work: what is learnt: a row an arm, partial sums of weights, and the rest.
tallies: each arm's plays, answers, and the sum and sum of squares of its rewards.
lives: the first decision and the random key of each earlier life that awaits an answer. So seeded runs save
    equal bytes once all is answered.
unanswered: a ring of `max_delay` bits, compressed with zlib.
checksum: SHA-256 of each other tensor's name and bytes, in order of name.
"""

import hashlib
import json
import zlib
from typing import Any

import numpy as np
import safetensors.numpy

from counterplay.bandits.decision import Decision

FORMAT = "counterplay-bandit"
VERSION = 2
# What reading a file that is not as it should be may raise.
DAMAGE = KeyError, TypeError, ValueError, OverflowError, RecursionError, zlib.error


def encode(description: dict[str, Any], tensors: dict[str, np.ndarray]) -> bytes:
    text = json.dumps({"format": FORMAT, "version": VERSION, **description}, allow_nan=False)
    tensors = tensors | {"description": np.frombuffer(text.encode(), np.uint8)}
    return safetensors.numpy.save(tensors | {"checksum": _checksum(tensors)})


def decode(data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Raises ValueError, with a reason that completes "it cannot be read: ..."."""
    try:
        tensors = safetensors.numpy.load(data)
        checksum = tensors.pop("checksum")
        description = json.loads(tensors["description"].tobytes())
        is_ours, version = description["format"] == FORMAT, description["version"]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        is_ours = False
    if not is_ours:
        raise ValueError("it is cut short, damaged or another kind of file")
    if version not in (1, VERSION):
        raise ValueError(f"it has format version {version}, not {VERSION}, so it needs a newer counterplay")
    if not np.array_equal(checksum, _checksum(tensors)):
        raise ValueError("it is damaged (the checksum does not match)")
    return description, tensors


def serial_in_version_1(key: int, decision: Decision) -> int:
    """The arm's serial in a seal of version 1, which a file of that version may still await an answer to."""
    for bits in [decision.number, *np.array([decision.probability, *decision.memo]).view(np.uint64).tolist()]:
        key = (key ^ bits) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 29) * 0x94D049BB133111EB % 2**64
    return (decision.seal - (key >> 12)) % 2**52


def _checksum(tensors: dict[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).data)
    return np.frombuffer(digest.digest(), np.uint8)
