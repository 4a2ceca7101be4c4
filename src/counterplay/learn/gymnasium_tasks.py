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
from counterplay.core.whole_numbers import as_whole
from counterplay.learn.network import act
from counterplay.learn.tasks import Batch, Request, Spec

MOST_SIDE_BY_SIDE = 64
EPISODES_IN_A_ROW = 10


@dataclass
class _Episode:
    number: int
    environment: gymnasium.Env
    observation: np.ndarray
    steps: list[tuple[np.ndarray, np.ndarray, float, float]] = field(default_factory=list)
    terminated: bool = False
    truncated: bool = False

    @property
    def is_over(self) -> bool:
        return self.terminated or self.truncated


class GymnasiumTasks:
    """Lasting tasks from `{name: make}`, or tasks drawn afresh from one `make(task_seed)`.

    Each `make` returns a new environment, or is its registered id. All must have the same spaces:
    any observations that Gymnasium can flatten, and Discrete, MultiDiscrete or Box actions. Where a Box has
    bounds, the policy's -1 to 1 is stretched over them and clipped. Episodes are truncated at `max_steps`.

    An environment is seeded once and then plays `episodes_in_a_row`, so whatever it remembers between them
    builds up. The default is its `metadata["episodes_in_a_row"]`, or else 10. If it remembers nothing, 1 is
    faster, as more environments then share each pass through the policy.

    >>> tasks = GymnasiumTasks({"pole": "CartPole-v1"})
    >>> tasks.names, tasks.spec.observation_size, tasks.spec.choices
    (['pole'], 4, (2,))
    """

    def __init__(
        self,
        environments: Mapping[str, str | Callable[[], gymnasium.Env]] | Callable[[int], gymnasium.Env],
        max_steps: int = 10_000,
        episodes_in_a_row: int | None = None,
    ) -> None:
        check_range("max_steps", max_steps, 1, 10**7)
        self._environments, self._max_steps = environments, max_steps
        self.names = list(environments) if isinstance(environments, Mapping) else []
        if not self.names and not callable(environments):
            raise InputError('Give {"name": environment, ...}, or a function from a seed to an environment.')
        with self._make(0) as first:
            self._observation_space, self._action_space = first.observation_space, first.action_space
            if episodes_in_a_row is None:
                episodes_in_a_row = first.metadata.get("episodes_in_a_row", EPISODES_IN_A_ROW)
        self._in_a_row = as_whole("episodes_in_a_row", episodes_in_a_row, 1, 10**9)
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
        at_once = MOST_SIDE_BY_SIDE * self._in_a_row
        for start in range(0, request.episodes, at_once):
            episodes += self._play(request, min(at_once, request.episodes - start), random)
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
            episodes: dict[int, _Episode] = {}

            def begin(number: int, environment: gymnasium.Env, seed: int | None) -> _Episode:
                observation, _ = environment.reset(seed=seed)
                episodes[number] = _Episode(number, environment, self._flatten(observation))
                return episodes[number]

            running = [
                begin(number, stack.enter_context(self._make(request.task)), int(random.integers(2**31)))
                for number in range(0, count, self._in_a_row)
            ]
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
                over = [episode for episode in running if episode.is_over]
                running = [episode for episode in running if not episode.is_over]
                for episode in over:
                    if (following := episode.number + 1) < count and following % self._in_a_row:
                        running.append(begin(following, episode.environment, None))
        return [episodes[number] for number in range(count)]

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
