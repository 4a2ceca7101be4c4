"""The Gymnasium environment: one learner in one battle."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from counterplay.tanks.environments.battles import METADATA, Battles
from counterplay.tanks.environments.options import SCRIPTED, Options


class Tanks(gymnasium.Env):
    """An episode is a round. A seeded reset begins a new battle; any other, the battle's next round.

    >>> env = Tanks(opponents="Walls")
    >>> observation, info = env.reset(seed=0)
    >>> observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
    >>> observation.shape, terminated
    ((86,), False)
    """

    metadata = METADATA

    def __init__(self, **options: Any) -> None:
        self.battles = Battles(Options.parse(options), SCRIPTED)
        self.battles.check_one_learner()
        self.metadata = METADATA | {"episodes_in_a_row": self.battles.options.battle_rounds}
        self.render_mode = self.battles.options.render_mode
        self.observation_space = self.battles.observation_space()
        self.action_space = self.battles.action_space()
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.battles.reset([seed], self.np_random)
        self._over = False
        return self.battles.observations[0, 0].copy(), self.battles.start_info(0)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise ResetNeeded("The round is over. Call reset() to begin the next.")
        battles = self.battles
        battles.put(action, battles.actions[0, 0])
        self._over = battles.step() > 0
        reward, terminated, truncated, *_ = battles.outcomes.item(0)
        info = battles.end_info(0, 0) if self._over else {}
        return battles.observations[0, 0].copy(), reward, terminated, truncated, info

    def render(self) -> Any:
        return self.battles.render(0) if self.render_mode else None
