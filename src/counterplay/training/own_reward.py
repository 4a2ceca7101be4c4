"""A reward from a user's file, which defines `reward(steps)`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.user_files import run_file
from counterplay.tanks.brain.pilot.state import SIZE_WITH_MEMORY, View


@dataclass(frozen=True)
class Steps:
    """Many decisions, with an entry for each. A reward is an array with one too.

    def reward(steps):
        return steps.won - steps.given + (steps.is_last & steps.round_won) - 0.01 * steps.seen.own.was_hit
    """

    won: np.ndarray  # points until the tank's next decision, over 100, with the team's share
    given: np.ndarray  # the same for those given away
    actions: np.ndarray  # [steps, entries]
    observations: np.ndarray  # [steps, features], from which the actions were chosen
    is_last: np.ndarray  # of the tank's round
    round_won: np.ndarray  # whether its side went on to win that round

    @property
    def seen(self) -> np.recarray:
        """The observations by name: `own.energy`, `enemies.distance[:, 0]` and so on."""
        padded = np.zeros((len(self.observations), SIZE_WITH_MEMORY), np.float32)
        padded[:, : self.observations.shape[1]] = self.observations
        return padded.view(View.dtype)[:, 0].view(np.recarray)


class OwnReward:
    def __init__(self, path: str | Path) -> None:
        file = run_file(path, "reward")
        self._name, self._function, self.digest = (
            file.path.name,
            vars(file.module).get("reward"),
            file.digest(),
        )
        if not callable(self._function):
            raise InputError(f"{path} must define a function reward(steps).")

    def __call__(self, steps: Steps) -> np.ndarray:
        for array in vars(steps).values():
            array.flags.writeable = False  # The learner reads some of them next.
        rewards = np.asarray(self._function(steps))  # type: ignore[misc]
        if rewards.shape != steps.won.shape or rewards.dtype.kind not in "biuf":
            raise InputError(
                f"reward(steps) in {self._name} must give a number for each of {len(steps.won):,} steps, "
                f"not {rewards.dtype} of shape {rewards.shape}."
            )
        return rewards.astype(np.float32)
