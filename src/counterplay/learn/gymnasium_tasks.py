"""Gymnasium environments as a family of tasks."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from counterplay.core.errors import InputError, check_range
from counterplay.learn.network import act
from counterplay.learn.tasks import Batch, Request, Spec

MOST_SIDE_BY_SIDE = 64


@dataclass
class _Episode:
    environment: gymnasium.Env
    observation: np.ndarray
    steps: list[tuple[np.ndarray, np.ndarray, float, float]] = field(default_factory=list)
    terminated: bool = False
    truncated: bool = False


class GymnasiumTasks:
    """Lasting tasks from `{name: make}`, or tasks drawn afresh from one `make(task_seed)`.

    Each `make` returns a new environment, or is its registered id. All must have the same spaces:
    any observations that Gymnasium can flatten, and Discrete, MultiDiscrete or Box actions. Where a Box has
    bounds, the policy's -1 to 1 is stretched over them and clipped. Episodes are truncated at `max_steps`.
    """

    def __init__(
        self,
        environments: Mapping[str, str | Callable[[], gymnasium.Env]] | Callable[[int], gymnasium.Env],
        max_steps: int = 10_000,
    ) -> None:
        check_range("max_steps", max_steps, 1, 10**7)
        self._environments, self._max_steps = environments, max_steps
        self.names = list(environments) if isinstance(environments, Mapping) else []
        if not self.names and not callable(environments):
            raise InputError('Give {"name": environment, ...}, or a function from a seed to an environment.')
        with self._make(0) as first:
            self._observation_space, self._action_space = first.observation_space, first.action_space
        if not self._observation_space.is_np_flattenable:
            raise InputError(f"Observations must have a fixed size, unlike {self._observation_space}.")
        self.spec = _spec(spaces.flatdim(self._observation_space), self._action_space)
        for task, name in enumerate(self.names):
            with self._make(task) as other:
                if (spaces.flatdim(other.observation_space), other.action_space) != (
                    self.spec.observation_size,
                    self._action_space,
                ):
                    raise InputError(f"{name} has other observations or actions than {self.names[0]}.")

    def collect(self, requests: Sequence[Request]) -> list[Batch]:
        return [self._collect(request) for request in requests]

    def _collect(self, request: Request) -> Batch:
        random, episodes = np.random.default_rng(request.seed), []
        for start in range(0, request.episodes, MOST_SIDE_BY_SIDE):
            episodes += self._play(request, min(MOST_SIDE_BY_SIDE, request.episodes - start), random)
        steps = itertools.chain.from_iterable(episode.steps for episode in episodes)
        observations, actions, log_probabilities, rewards = (
            np.array(column, np.float32) for column in zip(*steps, strict=True)
        )
        lengths = np.array([len(episode.steps) for episode in episodes])
        return Batch(
            observations,
            actions,
            log_probabilities,
            rewards,
            lengths,
            truncated=np.array([not episode.terminated for episode in episodes]),
            final_observations=np.array([episode.observation for episode in episodes]),
            episode=np.arange(len(episodes)),
            statistics={"length": lengths},
        )

    def _play(self, request: Request, count: int, random: np.random.Generator) -> list[_Episode]:
        """Side by side to share the policy's passes, in new environments that remember no other request."""
        with ExitStack() as stack:
            episodes = []
            for _ in range(count):
                environment = stack.enter_context(self._make(request.task))
                observation, _ = environment.reset(seed=int(random.integers(2**31)))
                episodes.append(_Episode(environment, self._flatten(observation)))
            running = episodes
            while running:
                observations = np.array([episode.observation for episode in running])
                actions, log_probabilities = act(request.parameters, self.spec, observations, random)
                for episode, action, log_probability, order in zip(
                    running, actions, log_probabilities, self._orders(actions), strict=True
                ):
                    observation, reward, episode.terminated, truncated, _ = episode.environment.step(order)
                    episode.steps.append((episode.observation, action, log_probability, float(reward)))
                    episode.observation = self._flatten(observation)
                    episode.truncated = truncated or len(episode.steps) == self._max_steps
                running = [episode for episode in running if not (episode.terminated or episode.truncated)]
        return episodes

    def _make(self, task: int) -> gymnasium.Env:
        if not isinstance(self._environments, Mapping):
            return self._environments(task)
        make = self._environments[self.names[task]]
        return gymnasium.make(make, disable_env_checker=True) if isinstance(make, str) else make()

    def _flatten(self, observation: Any) -> np.ndarray:
        return np.array(spaces.flatten(self._observation_space, observation), np.float32)

    def _orders(self, actions: np.ndarray) -> np.ndarray:
        space: Any = self._action_space
        shaped = actions.reshape(len(actions), *space.shape)
        if not isinstance(space, spaces.Box):
            return shaped.astype(space.dtype) + space.start
        bounded = space.bounded_below & space.bounded_above
        low, high = np.where(bounded, space.low, -1), np.where(bounded, space.high, 1)
        return np.clip((low + high) / 2 + shaped * (high - low) / 2, space.low, space.high).astype(
            space.dtype
        )


def _spec(observation_size: int, actions: gymnasium.Space) -> Spec:
    if isinstance(actions, spaces.Discrete):
        return Spec(observation_size, choices=(int(actions.n),))
    if isinstance(actions, spaces.MultiDiscrete):
        return Spec(observation_size, choices=tuple(actions.nvec.ravel()))
    if isinstance(actions, spaces.Box) and np.issubdtype(actions.dtype, np.floating):
        return Spec(observation_size, continuous=spaces.flatdim(actions))
    raise InputError(f"Actions must be Discrete, MultiDiscrete or a Box of floats, not {actions}.")
