"""Adapting any policy to one task, for evaluation: by the meta-learners' step, or by PPO on the same data."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.learn.adaptation import take_step
from counterplay.learn.advantages import score_for_task
from counterplay.learn.chunks import Rows
from counterplay.learn.learner import check_finite
from counterplay.learn.network import Network
from counterplay.learn.objective import new_optimiser
from counterplay.learn.ppo import run_epochs
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Batch, Parameters, Spec, Tasks, check_batch
from counterplay.learn.update import Update


def adapt(parameters: Parameters, batch: Batch, spec: Spec, settings: LearnSettings) -> Parameters:
    """One adaptation step, as in meta-training, on a batch that `parameters` played."""
    network, vector, rows = _prepare(parameters, batch, spec, settings)
    adapted = take_step(network, vector, rows, settings).vector
    check_finite(adapted)
    return network.unflatten(adapted)


def fine_tune(
    parameters: Parameters, batch: Batch, spec: Spec, settings: LearnSettings, seed: int = 0
) -> Parameters:
    """One PPO update of the policy alone, with a fresh Adam, on the advantages that `adapt` would use."""
    network, vector, rows = _prepare(parameters, batch, spec, settings)
    policy_only = settings.model_copy(update={"value_weight": 0.0})
    random = np.random.default_rng(seed)
    tuned, *_ = run_epochs(
        network, vector, new_optimiser(vector), rows, policy_only, settings.learning_rate, random
    )
    check_finite(tuned)
    return network.unflatten(np.array(tuned))


def adapt_by(
    way: str, parameters: Parameters, batch: Batch, spec: Spec, settings: LearnSettings, seed: int = 0
) -> Parameters:
    """`way` is gradient or ppo."""
    given = (parameters, batch, spec, settings)
    return fine_tune(*given, seed) if way == "ppo" else adapt(*given)


def adaptation_stages(
    tasks: Tasks,
    chosen: Sequence[int],
    parameters: Parameters,
    settings: LearnSettings,
    *,
    episodes: int,
    steps: int,
    by: Literal["gradient", "ppo"] = "gradient",
    seed: int = 0,
) -> Iterator[list[tuple[Parameters, Batch]]]:
    """After 0, 1, ... `steps` steps: for each chosen task, its policy and `episodes` episodes of that policy.

    Each step learns from the episodes of the stage before, so a stage's episodes are a fair score for it.
    A task that is chosen several times is adapted to independently each time.
    """
    check_range("The number of episodes in a step", episodes, 1, 100_000)
    check_range("The number of adaptation steps", steps, 0, 100_000)
    way = match_name(by, ("gradient", "ppo"), "way to adapt")
    if tasks.names and not set(chosen) <= set(range(len(tasks.names))):
        raise InputError(
            f"Tasks are numbered from 0 to {len(tasks.names) - 1}, so {list(chosen)} will not do."
        )
    Network.of(parameters, tasks.spec)
    policies = [parameters] * len(chosen)
    for step in range(steps + 1):
        orders = [(task, policy, episodes) for task, policy in zip(chosen, policies, strict=True)]
        batches = Update(tasks, seed, step, episodes * len(chosen)).play("evaluation", orders)
        stage = list(zip(policies, batches, strict=True))
        yield stage
        if step < steps:
            policies = [adapt_by(way, *played, tasks.spec, settings, seed + step) for played in stage]


def _prepare(
    parameters: Parameters, batch: Batch, spec: Spec, settings: LearnSettings
) -> tuple[Network, np.ndarray, Rows]:
    check_batch(batch, spec)
    network = Network.of(parameters, spec)
    vector = network.flatten(parameters)
    return network, vector, score_for_task(network, vector, batch, settings).rows
