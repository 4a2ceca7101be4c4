"""What a learner needs from a game: a family of tasks that plays whole episodes on request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol

import numpy as np

from counterplay.core.errors import InputError

Parameters = dict[str, np.ndarray]


class DivergedError(InputError):
    """A NaN or an infinity reached the learner.

    >>> from counterplay.learn.learner import check_finite
    >>> try:
    ...     check_finite([1.0, float("nan")])
    ... except DivergedError as error:
    ...     print(str(error).split(".")[0])
    Learning gave NaN or infinite weights
    """


@dataclass(frozen=True)
class Spec:
    """What a policy sees and does. Give either `choices` or `continuous`.

    >>> spec = Spec(observation_size=66, choices=(9, 2, 9, 4))
    >>> spec.action_size, spec.output_size
    (4, 24)
    """

    observation_size: int
    choices: tuple[int, ...] = ()  # How many choices each discrete head has.
    continuous: int = 0  # How many Gaussian dimensions there are.

    def __post_init__(self) -> None:
        object.__setattr__(self, "choices", tuple(int(count) for count in self.choices))
        if bool(self.choices) == bool(self.continuous):
            raise InputError("A Spec needs either discrete `choices` or `continuous` dimensions, not both.")
        if min(self.observation_size, *(self.choices or [self.continuous])) < 1:
            raise InputError(f"Every size must be at least 1 in {self}.")

    @property
    def action_size(self) -> int:
        return len(self.choices) or self.continuous

    @property
    def output_size(self) -> int:
        return sum(self.choices) or self.continuous


class Request(NamedTuple):
    """An order for whole episodes of one task, played by one policy.

    >>> from counterplay.learn import Navigation, initial_parameters
    >>> request = Request(task=7, parameters=initial_parameters(Navigation.spec), episodes=3, seed=0)
    >>> [len(batch.lengths) for batch in Navigation().collect([request])]
    [3]
    """

    task: int  # An index into `Tasks.names` or, where there are none, the seed to draw a task from.
    parameters: Parameters
    episodes: int  # At least 1.
    seed: int  # Below 2**63; the source of all other randomness in these episodes.


@dataclass(frozen=True)
class Batch:
    """N samples in T trajectories, laid end to end. An episode gives one trajectory for each agent.

    >>> from counterplay.learn import Navigation, Request, initial_parameters
    >>> [batch] = Navigation().collect([Request(7, initial_parameters(Navigation.spec), episodes=3, seed=0)])
    >>> batch.episode_returns(3).shape, len(batch.rewards) == sum(batch.lengths.tolist())
    ((3,), True)
    """

    observations: np.ndarray  # [N, observation_size] float32
    actions: np.ndarray  # [N, action_size] float32: each head's choice, or the draw before any clipping
    log_probabilities: np.ndarray  # [N] of the whole action; a Gaussian's includes its constant
    rewards: np.ndarray  # [N]
    lengths: np.ndarray  # [T] integers that sum to N
    truncated: np.ndarray  # [T] bool: cut short by a limit, so its future is to be estimated
    final_observations: np.ndarray  # [T, observation_size], read only where truncated
    episode: np.ndarray  # [T] integers: which of the request's episodes, from 0
    statistics: Mapping[str, np.ndarray] = field(default_factory=dict)  # Each [episodes]

    def episode_returns(self, episodes: int) -> np.ndarray:
        """The undiscounted reward of each episode, summed over its agents."""
        return np.bincount(np.repeat(self.episode, self.lengths), self.rewards, minlength=episodes)


def joined(batches: Sequence[Batch]) -> dict[str, Any]:
    """The arrays of one batch that holds them all, for learning from. Episodes are not renumbered."""
    names = [field.name for field in fields(Batch) if field.name != "statistics"]
    return {name: np.concatenate([getattr(one, name) for one in batches]) for name in names}


class Tasks(Protocol):
    """A family of tasks. `Navigation` is the pattern for one of your own.

    >>> from counterplay.learn import Navigation
    >>> class ThreeGoals(Navigation):
    ...     names = ("first", "second", "third")
    >>> tasks: Tasks = ThreeGoals()
    >>> len(tasks.names), tasks.spec.continuous
    (3, 2)
    """

    @property
    def spec(self) -> Spec: ...

    @property
    def names(self) -> Sequence[str]:
        """The lasting tasks. Empty if tasks are drawn afresh."""

    def collect(self, requests: Sequence[Request]) -> Sequence[Batch]:
        """A batch for each request, which depends on that request alone."""


def collect_checked(tasks: Tasks, requests: Sequence[Request]) -> list[Batch]:
    batches = list(tasks.collect(requests))
    if len(batches) != len(requests):
        raise InputError(f"collect() returned {len(batches)} batches for {len(requests)} requests.")
    for request, batch in zip(requests, batches, strict=True):
        check_batch(batch, tasks.spec, request.episodes)
    return batches


def check_batch(batch: Batch, spec: Spec, episodes: int | None = None) -> None:
    lengths = batch.lengths
    if lengths.ndim != 1 or lengths.dtype.kind != "i" or lengths.sum() < 1 or lengths.min() < 0:
        raise InputError("Batch.lengths must be a row of signed integers, none negative and not all zero.")
    samples, trajectories = int(lengths.sum()), len(lengths)
    shapes = {
        "observations": (samples, spec.observation_size),
        "actions": (samples, spec.action_size),
        "log_probabilities": (samples,),
        "rewards": (samples,),
        "truncated": (trajectories,),
        "final_observations": (trajectories, spec.observation_size),
        "episode": (trajectories,),
    }
    for name, shape in shapes.items():
        if getattr(batch, name).shape != shape:
            raise InputError(f"Batch.{name} has shape {getattr(batch, name).shape}, but must have {shape}.")
    for name in ("observations", "actions", "log_probabilities", "rewards"):
        if not np.isfinite(getattr(batch, name)).all():
            raise DivergedError(f"The tasks returned NaN or infinite {name.replace('_', '-')}.")
    if episodes is None:
        return
    if batch.episode.min() < 0 or batch.episode.max() >= episodes:
        raise InputError(f"Batch.episode must count from 0 to {episodes - 1} within its request.")
    for name, values in batch.statistics.items():
        if np.shape(values) != (episodes,):
            raise InputError(f"The statistic {name!r} needs one value for each of {episodes} episodes.")
