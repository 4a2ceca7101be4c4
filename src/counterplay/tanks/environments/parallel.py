"""The PettingZoo parallel environment: any tanks of one battle are learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from counterplay.core.errors import InputError
from counterplay.tanks.environments.battles import METADATA, Battles
from counterplay.tanks.environments.options import LEARNER, Options

ByAgent = dict[str, Any]


class ParallelTanks(ParallelEnv):
    """Agent `tank_N` drives tank N, counting side by side from 0. It leaves `agents` when its tank dies."""

    metadata = METADATA | {"name": "counterplay_tanks_v0", "is_parallelizable": True}

    def __init__(self, **options: Any) -> None:
        self.battles = Battles(Options.parse(options), LEARNER)
        self.render_mode = self.battles.options.render_mode
        self._places = {f"tank_{number}": place for place, number in enumerate(self.battles.learners)}
        self.possible_agents = list(self._places)
        self.agents: list[str] = []
        self.observation_spaces = {agent: self.battles.observation_space() for agent in self._places}
        self.action_spaces = {agent: self.battles.action_space() for agent in self._places}

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        self.battles.reset([seed], np.random.default_rng())
        self.agents = list(self._places)
        observations = dict(zip(self.agents, self.battles.observations[0].copy(), strict=True))
        return observations, {agent: self.battles.start_info(0) for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Takes an action for each living agent. Those for dead ones are ignored."""
        battles, acting = self.battles, self.agents
        if not acting:
            raise ResetNeeded("No agent is playing. Call reset() to begin a round.")
        if not isinstance(actions, Mapping) or not {*acting} <= actions.keys() <= self._places.keys():
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise InputError(f"Actions must be a dictionary with the keys {acting}, not {given}.")
        for agent in acting:
            battles.put(actions[agent], battles.actions[0, self._places[agent]])
        over = battles.step() > 0
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        for agent in acting:
            place = self._places[agent]
            observations[agent] = battles.observations[0, place].copy()
            rewards[agent], terminated[agent], truncated[agent], *_ = battles.outcomes.item(place)
            infos[agent] = battles.end_info(0, place) if over else {}
        self.agents = [agent for agent in acting if not (terminated[agent] or truncated[agent])]
        return observations, rewards, terminated, truncated, infos

    def render(self) -> np.ndarray | None:
        return self.battles.render(0) if self.render_mode else None
