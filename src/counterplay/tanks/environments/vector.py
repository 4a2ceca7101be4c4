"""The Gymnasium vector environment: one learner in each of many battles, stepped by one compiled call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from counterplay.core.errors import InputError, match_name
from counterplay.core.whole_numbers import as_whole
from counterplay.tanks.environments.battles import METADATA, RESULTS, Battles, as_seed
from counterplay.tanks.environments.options import SCRIPTED, Options
from counterplay.tanks.play.rounds import NO_LIMIT

Info = dict[str, Any]


class VectorTanks(VectorEnv):
    """Gives what a `SyncVectorEnv` of single environments gives, in each of its autoreset modes.

    >>> envs = VectorTanks(num_envs=4, opponents="Walls")
    >>> observations, infos = envs.reset(seed=0)
    >>> observations, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
    >>> observations.shape
    (4, 86)
    >>> envs.close()
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            names = [mode.value for mode in AutoresetMode]
            autoreset_mode = AutoresetMode(match_name(str(autoreset_mode), names, "autoreset mode"))
        chosen = Options.parse(options)
        if max_episode_steps is not None:
            turns = as_whole("max_episode_steps", max_episode_steps, 1, 10**6) * chosen.pilot.period
            chosen = replace(chosen, turn_limit=min(turns, chosen.turn_limit or NO_LIMIT))
        self.battles = Battles(chosen, SCRIPTED, num_envs)
        self.battles.check_one_learner()
        num_envs = len(self.battles.slots)
        self.num_envs, self.render_mode, self.autoreset_mode = num_envs, chosen.render_mode, autoreset_mode
        self.metadata = METADATA | {"autoreset_mode": autoreset_mode}
        self.single_observation_space = self.battles.observation_space()
        self.single_action_space = self.battles.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Battle `i` takes `seed + i`, or its entry in a list. `options["reset_mask"]` resets only some."""
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a dictionary or None, not {options!r}.")
        chosen = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each battle.")
        seeds: Any = [None] * self.num_envs if seed is None else seed
        if np.ndim(seeds) == 0:
            first = as_seed(seeds)
            super().reset(seed=first)
            seeds = range(first, first + self.num_envs)
        if len(seeds) != self.num_envs:
            raise InputError(f"Give one seed, or one for each of {self.num_envs} battles, not {len(seeds)}.")
        self.battles.reset(seeds, self.np_random, chosen)
        return self.battles.observations[:, 0].copy(), self._start_info(chosen)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        battles, outcomes = self.battles, self.battles.outcomes[:, 0]
        battles.put(actions, battles.actions[:, 0])
        waiting = battles.slots["over"].copy()
        if self.autoreset_mode is AutoresetMode.DISABLED and waiting.any():
            raise ResetNeeded(
                f"The round in battle {waiting.argmax()} is over. With autoreset disabled, "
                "call reset(options={'reset_mask': terminated | truncated})."
            )
        battles.slots["wants_round"] = waiting
        changes = battles.step()
        rewards, terminated = outcomes["reward"].copy(), outcomes["terminated"].copy()
        truncated, info = outcomes["truncated"].copy(), {}
        if changes:
            ended = terminated | truncated
            info = self._start_info(waiting | ended) | self._end_info(ended)
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                finals = np.full(self.num_envs, None)
                for index in np.flatnonzero(ended):
                    finals[index] = battles.observations[index, 0].copy()
                battles.begin_rounds(ended)
                masks = {"_final_obs": ended.copy(), "_final_info": ended.copy()}
                info = {"final_obs": finals, "final_info": info} | masks | self._start_info(ended)
        return battles.observations[:, 0].copy(), rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self.battles.render, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.battles.close()

    def _start_info(self, mask: np.ndarray) -> Info:
        slots, names = self.battles.slots, np.empty(self.num_envs, object)
        names[mask] = self.battles.opponents[slots["opponent"][mask]]
        return _with_masks({"opponent": names, "round": slots["round"] * mask}, mask)

    def _end_info(self, mask: np.ndarray) -> Info:
        outcomes = self.battles.outcomes[:, 0]
        results = {name: outcomes[name] * mask for name in RESULTS}
        return _with_masks({"turns": self.battles.slots["turns"] * mask} | results, mask)


def _with_masks(columns: Info, mask: np.ndarray) -> Info:
    """Gymnasium's layout: beside each key, `_key` says which battles have it."""
    return columns | {f"_{name}": mask.copy() for name in columns} if mask.any() else {}
