"""A league: standing opponents and snapshots of the learner, among which a bandit picks whom to play."""

import re
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from counterplay import bandits
from counterplay.learn.matchmaker import Matchmaker
from counterplay.learn.tasks import Parameters
from counterplay.training.settings import SELF

MOST_SNAPSHOTS = 6
_SNAPSHOT = re.compile(rf"{SELF}@(\d+)")


class League(Matchmaker):
    """A matchmaker that is paid the opponent's share of the score. A snapshot's name is `self@ROUNDS`."""

    def __init__(self, bandit: bandits.Bandit) -> None:
        super().__init__(bandit)
        self.snapshots: dict[str, Parameters] = {}

    @classmethod
    def of(cls, opponents: Sequence[str], parameters: Parameters, seed: int) -> Self:
        """`self` among the opponents becomes the first snapshot."""
        league = cls.among([f"{SELF}@0" if name == SELF else name for name in opponents], seed)
        league.snapshots = {f"{SELF}@0": parameters} if SELF in opponents else {}
        return league

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        league = super().from_arrays(arrays)
        for key in sorted(arrays.keys() - {"bandit"}):
            snapshot, _, name = key.partition("/")
            league.snapshots.setdefault(snapshot, {})[name] = arrays[key]
        return league

    def arrays(self) -> dict[str, np.ndarray]:
        kept = {
            f"{snapshot}/{name}": part[name] for snapshot, part in self.snapshots.items() for name in part
        }
        return kept | super().arrays()

    def report(self, pick: bandits.Decision, own_score: float, their_score: float) -> None:
        total = own_score + their_score
        self.pay(pick, their_score / total if total else 0.5)

    def task_of(self, arm: object) -> str:
        """In metrics, all snapshots are one opponent."""
        return SELF if arm in self.snapshots else str(arm)

    def add_snapshot(self, rounds: int, parameters: Parameters) -> None:
        """A full pool loses the one whose neighbours are closest for its age, so that it spans the run."""
        if not self.snapshots:
            return
        self.snapshots[f"{SELF}@{rounds}"] = parameters
        self._bandit.add_arm(f"{SELF}@{rounds}")
        if len(self.snapshots) > MOST_SNAPSHOTS:
            times = np.sort([_rounds_of(name) for name in self.snapshots])
            spare = times[1 + np.argmin((times[2:] - times[:-2]) / (rounds - times[1:-1]))]
            self._bandit.remove_arm(f"{SELF}@{spare}")
            del self.snapshots[f"{SELF}@{spare}"]

    def fits(self, fresh: "League") -> bool:
        """Whether this could have grown from `fresh`."""

        def layouts(league: League) -> set[frozenset[object]]:
            return {
                frozenset((name, array.dtype, array.shape) for name, array in snapshot.items())
                for snapshot in league.snapshots.values()
            }

        standing = set(fresh._bandit.arms) - fresh.snapshots.keys()
        return (
            set(self._bandit.arms) == standing | self.snapshots.keys()
            and all(map(_SNAPSHOT.fullmatch, self.snapshots))
            and layouts(self) == layouts(fresh)
        )


def _rounds_of(snapshot: str) -> int:
    return int(snapshot.rpartition("@")[2])
