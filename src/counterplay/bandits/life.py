"""What bandits and the Outguesser share: whose decision this is, fresh randomness for copies, and saving.

A *life* begins whenever a learner is made, loaded, copied or forked, and has a random key of its own. A
learner answers the decisions of its own life, and of those that it descends from.
"""

import hashlib
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from counterplay.bandits import storage
from counterplay.bandits.checks import as_seed
from counterplay.bandits.decision import Decision
from counterplay.bandits.forks import Guarded
from counterplay.bandits.seals import FORGOTTEN, VERSION_1, unseal
from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically

_REMEMBERED_LIVES = 64  # Of those that await no answer. A seeded learner saves none, so its files repeat.
Kind = TypeVar("Kind", bound="OnlineLearner")


class OnlineLearner(Guarded):
    def __init__(self, key: int, is_seeded: bool) -> None:
        self._key, self._is_seeded = key >> 1, is_seeded
        self._past = np.zeros((0, 2), np.int64)  # Each earlier life's first decision, and its key.
        self._birth, self._life = 0, new_life()
        self._origin: bytes | None = None  # A digest of what it was loaded from,
        self._seen: dict[
            str, tuple[bytes | None, bytes]
        ] = {}  # and of what it last found and wrote at a path.
        super().__init__()

    @property
    def rounds(self) -> int:
        raise NotImplementedError

    def reseed(self, seed: int | None = None) -> None:
        """Starts a new random stream. With None, each later copy takes a fresh one too."""
        with self._lock:
            self._start_stream(as_seed(seed))
            self._is_seeded = seed is not None

    def to_bytes(self) -> bytes:
        """The whole state. `from_bytes` restores it."""
        with self._lock:
            description, tensors = self._export()
            tensors["lives"] = self._lasting_lives()
        return storage.encode(description | {"is_seeded": self._is_seeded}, tensors)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """A crash leaves the old file or the new one, never a mixture.

        Unless told to `overwrite`, it refuses to replace a file that this learner neither loaded nor wrote.
        """
        target = os.path.realpath(path)

        def content() -> bytes:
            data, found = self.to_bytes(), _digest_of_file(target)
            written = hashlib.sha256(data).digest()
            known = self._seen.get(target, () if self._origin else (written,))
            if found and not overwrite and found != self._origin and found not in known:
                raise InputError(
                    f"{path} holds something that this learner has not seen, which saving would lose. Load"
                    " it first, or pass overwrite=True. Processes can share one bandit through open_shared."
                )
            self._seen[target] = found, written
            return data

        write_atomically(path, content)

    def __reduce__(self) -> tuple[Any, ...]:
        files = {"_origin": self._origin, "_seen": dict(self._seen)}
        return restore, (type(self)._from_parts, self.to_bytes(), "These bytes", "learner"), files

    def _begin_life(self, key: int) -> None:
        self._past, self._birth, self._life = self._all_lives(), self.rounds, key

    def _after_fork(self) -> None:
        self._begin_life(new_life())
        if not self._is_seeded:
            self._start_stream(as_seed(None))

    def _unseal(self, decision: Decision, serials: int) -> tuple[int, float]:
        """As `seals.unseal`, but -1 is only for a decision so old that its life has been forgotten."""
        number, life = decision.number, self._life
        if number < self._birth:
            place = self._past[:, 0].searchsorted(number, "right")
            life = self._past.item(place - 1, 1) if place else FORGOTTEN
        if life == VERSION_1:
            if (serial := self._serial_in_version_1(decision)) in range(serials):
                return serial, decision.probability
            raise InputError("This decision was altered or is another learner's. Pass it back as it came.")
        serial, probability = unseal(decision, self._key, life, serials)
        if life == FORGOTTEN:
            return -1, probability
        if serial < 0 or number >= self.rounds:
            raise InputError(
                f"By its `seal`, decision {number} was made after this learner was saved or forked, or by"
                " another with the same seed, so it cannot count here. Processes can share one bandit"
                " through open_shared."
            )
        return serial, probability

    def _all_lives(self) -> np.ndarray:
        return np.vstack([self._past, [self._birth, self._life]]) if self.rounds > self._birth else self._past

    def _lasting_lives(self) -> np.ndarray:
        lives = self._all_lives().copy()
        is_kept = self._awaits_answers(np.append(lives[:, 0], self.rounds)) | (lives[:, 1] == VERSION_1)
        is_kept[-_REMEMBERED_LIVES:] |= not self._is_seeded
        lives[~is_kept, 1] = FORGOTTEN
        return lives[np.diff(lives[:, 1], prepend=FORGOTTEN) != 0]

    def _resume_lives(self, description: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        if description["version"] == 1:  # It does not say whether it was seeded, and went on exactly.
            self._is_seeded, lives = True, np.array([[0, VERSION_1]][: self.rounds], np.int64)
        else:
            self._is_seeded, lives = bool(description["is_seeded"]), tensors["lives"].astype(np.int64)
        self._past, self._birth = lives.reshape(-1, 2), self.rounds
        if not (np.diff([-1, *self._past[:, 0].tolist(), self.rounds]) > 0).all():
            raise ValueError("its lives are out of order")
        self._after_fork()

    @staticmethod
    def _from_parts(description: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
        raise NotImplementedError

    def _export(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        raise NotImplementedError

    def _start_stream(self, seed: int) -> None:
        raise NotImplementedError

    def _awaits_answers(self, bounds: np.ndarray) -> np.ndarray:
        """Whether any decision from each bound up to the next can still be answered."""
        raise NotImplementedError

    def _serial_in_version_1(self, decision: Decision) -> int:
        raise NotImplementedError


def new_life() -> int:
    return 1 + secrets.randbits(62)


def restore(from_parts: Callable[..., Kind], data: bytes, source: str, what: str) -> Kind:
    try:
        description, tensors = storage.decode(data)
        learner = from_parts(description, tensors)
        learner._resume_lives(description, tensors)
    except storage.DAMAGE as error:
        raise InputError(f"{source} cannot be read as a saved {what}: {str(error).rstrip('.')}.") from None
    learner._origin = hashlib.sha256(data).digest()
    return learner


def _digest_of_file(path: str) -> bytes | None:
    """None if there is nothing to lose."""
    try:
        data = Path(path).read_bytes()
    except FileNotFoundError:
        return None
    return hashlib.sha256(data).digest() if data else None
