"""The PettingZoo parallel environment: any tanks of one battle are learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from pettingzoo import ParallelEnv

from counterplay.core.errors import InputError
from counterplay.tanks.brain.pilot.state import FEATURE_LIMIT
from counterplay.tanks.engine.rules import START_ENERGY, TOP_SPEED
from counterplay.tanks.environments.battles import METADATA, Battles
from counterplay.tanks.environments.options import LEARNER, Options

ByAgent = dict[str, Any]

_STATE_PER_TANK = 10


class ParallelTanks(ParallelEnv):
    """Agent `tank_N` drives tank N, counting side by side from 0. It leaves `agents` when its tank dies.

    With `keep_dead=True` it stays until the round ends, seeing zeros, as libraries with a fixed batch need.

    `state()` has, for each tank: 1 if alive, x and y as shares of the field, the sine and cosine of its
    heading and of its gun's, speed / 8, energy / 100 and heat. Last comes the turn / 1,000.

    >>> env = ParallelTanks(sides=["learner,Walls", "Fire", "learner"])
    >>> observations, infos = env.reset(seed=0)
    >>> env.agents
    ['tank_0', 'tank_3']
    """

    metadata = METADATA | {"name": "counterplay_tanks_v0", "is_parallelizable": True}

    def __init__(self, keep_dead: bool = False, **options: Any) -> None:
        if keep_dead not in (True, False):
            raise InputError(f"keep_dead must be True or False, not {keep_dead!r}.")
        self.battles = Battles(Options.parse(options), LEARNER)
        self.render_mode = self.battles.options.render_mode
        self._places = {f"tank_{number}": place for place, number in enumerate(self.battles.learners)}
        self.possible_agents = list(self._places)
        self.agents: list[str] = []
        self.results: ByAgent = {}  # Of the round that has just ended, for the dead too.
        self._keeps_dead, self._alive = keep_dead, self.agents
        size = 1 + _STATE_PER_TANK * self.battles.tank_count
        self.state_space = Box(-FEATURE_LIMIT, FEATURE_LIMIT, (size,), np.float32)
        self.observation_spaces = {agent: self.battles.observation_space() for agent in self._places}
        self.action_spaces = {agent: self.battles.action_space() for agent in self._places}

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        self.battles.reset([seed], np.random.default_rng())
        self.agents, self._alive, self.results = list(self._places), list(self._places), {}
        observations = dict(zip(self.agents, self.battles.observations[0].copy(), strict=True))
        return observations, {agent: self.battles.start_info(0) for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Takes an action for each living agent. Those for dead ones are ignored."""
        battles, acting = self.battles, self._alive
        if not acting:
            raise ResetNeeded("No agent is playing. Call reset() to begin a round.")
        if not isinstance(actions, Mapping) or not {*acting} <= actions.keys() <= self._places.keys():
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise InputError(f"Actions must be a dictionary with the keys {acting}, not {given}.")
        for agent in acting:
            battles.put(actions[agent], battles.actions[0, self._places[agent]])
        over = battles.step() > 0
        infos: ByAgent = {}
        observations, rewards, terminated, truncated = {}, {}, {}, {}
        for agent in acting:
            place = self._places[agent]
            observations[agent] = battles.observations[0, place].copy()
            rewards[agent], terminated[agent], truncated[agent], *_ = battles.outcomes.item(place)
            infos[agent] = {}
        self._alive = [agent for agent in acting if not (terminated[agent] or truncated[agent])]
        if not self._keeps_dead:
            self.agents = list(self._alive)
        elif len(self._alive) < len(self.agents):
            for agent in self.agents:
                if agent not in acting:
                    observations[agent] = np.zeros(battles.observations.shape[-1], np.float32)
                    rewards[agent], truncated[agent], infos[agent] = 0.0, False, {}
                terminated[agent] = over and not truncated[agent]
        if over:
            self.agents = []
            self.results = {agent: battles.end_info(0, place) for agent, place in self._places.items()}
            infos = {agent: dict(self.results[agent]) for agent in infos}
        return observations, rewards, terminated, truncated, infos

    def state(self) -> np.ndarray:
        """The truth about every tank, for a centralised critic. A dead tank's numbers are zeros."""
        if not self.battles.ready:
            raise ResetNeeded("Call reset() before state().")
        battle = self.battles.arenas[0].battle
        tanks = battle.tanks[: battle.tank_count]
        columns = [tanks["alive"], tanks["x"] / battle.width, tanks["y"] / battle.height]
        columns += [part(tanks[name]) for name in ("heading", "gun_heading") for part in (np.sin, np.cos)]
        columns += [tanks["velocity"] / TOP_SPEED, tanks["energy"] / START_ENERGY, tanks["heat"]]
        numbers = np.append((np.array(columns) * tanks["alive"]).T, battle.time / 1000)
        return numbers.clip(-FEATURE_LIMIT, FEATURE_LIMIT).astype(np.float32)

    def render(self) -> np.ndarray | None:
        return self.battles.render(0) if self.render_mode else None
