"""The bandit that picks whom a learner meets next, in a league and in the adaptive method."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from counterplay import bandits

# EXP3.S then shares out a 200th of its weight at each pick, so that old results fade.
_HORIZON = 500


class Matchmaker:
    """It is paid for the learner's failure, so it seeks out what is hardest now."""

    def __init__(self, bandit: bandits.Bandit) -> None:
        self._bandit = bandit

    @classmethod
    def among(cls, arms: int | Sequence[str], seed: int) -> Self:
        return cls(bandits.Exp3S(arms, _HORIZON, segments=1, seed=seed))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(bandits.from_bytes(arrays["bandit"].tobytes()))

    def arrays(self) -> dict[str, np.ndarray]:
        """All of it, its random stream included, for a checkpoint."""
        return {"bandit": np.frombuffer(self._bandit.to_bytes(), np.uint8)}

    def pick(self) -> bandits.Decision:
        return self._bandit.choose()

    def pay(self, pick: bandits.Decision, hardness: float) -> None:
        """`hardness` is from 0 to 1."""
        self._bandit.update(pick, hardness)

    def chances(self) -> dict[Any, float]:
        return self._bandit.probabilities()
